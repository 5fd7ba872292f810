"""Python functions that are written while the program runs, since a loop over tables is too slow.

Nothing of the user's is put in their text but integers: all else is passed as a constant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import Any

from ..dialects.folding import FOLDS
from ..frontends.lazy.variables import Bound, Size
from ..frontends.lazy.views import View
from ..passes.guards import Questions

DECLINED = object()


def listed(items: Iterable[object]) -> str:
    """As a tuple."""
    return f"({''.join(f'{item}, ' for item in items)})"


class Script:
    def __init__(self, variables: Iterable[int] = ()) -> None:
        """Any other variable keeps the value that it has."""
        self.variables = set(variables)
        self.lasting: set[str] = set()
        """The memories that outlast the call, so that a view of one may too."""
        self._lines: list[str] = []
        self._constants: dict[str, Any] = {"DECLINED": DECLINED}
        self._names: dict[object, str] = {}

    def line(self, text: str) -> None:
        self._lines.append(text)

    def require(self, condition: str) -> None:
        self.line(f"if not ({condition}): return DECLINED")

    def constant(self, value: Any) -> str:
        name = self._names.setdefault(id(value), f"k{len(self._constants)}")
        self._constants[name] = value
        return name

    def fix(self, name: str, value: Any) -> None:
        self._constants[name] = value

    def fixed(self, name: str) -> Any:
        """Its value, or None if each call has its own."""
        return self._constants.get(name)

    def once(self, expression: str) -> str:
        """The name of an expression that always gives the same."""
        if expression not in self._names:
            self._names[expression] = f"e{len(self._names)}"
            self.line(f"{self._names[expression]} = {expression}")
        return self._names[expression]

    def size(self, size: Size) -> int | str:
        """A number, or a name."""
        if type(size) is not Bound:
            return size  # pyright: ignore[reportReturnType]
        if self.variables.isdisjoint(size.form.variables):
            return size.value
        terms: list[str] = []
        for monomial, factor in size.form.terms:
            named = [f"v{n}" if n in self.variables else str(size.bindings[n]) for n in monomial]
            terms.append(" * ".join(named if named and factor == 1 else [str(factor), *named]))
        return text if (text := " + ".join(terms)).isidentifier() else self.once(text)

    def value(self, value: Any) -> str:
        return str(self.size(value)) if type(value) in (int, Bound) else self.constant(value)

    def tree(self, value: Any, spelled: Callable[[Any], str]) -> str:
        """Of tuples, lists and dicts."""
        if (kind := type(value)) not in (tuple, list, dict):
            return spelled(value)
        if kind is dict:
            items = (f"{self.constant(k)}: {self.tree(x, spelled)}" for k, x in value.items())
            return f"{{{', '.join(items)}}}"
        items = listed(self.tree(item, spelled) for item in value)
        return items if kind is tuple else f"[{items[1:-1]}]"

    def view(self, view: View) -> str:
        if view.is_fixed:
            return self.constant(view)
        shape, strides, offset = view
        if View(shape, strides, 0).is_fixed:
            parts = self.once(repr(shape)), self.once(repr(strides)), self.size(offset)
            new = self.constant(tuple.__new__)
            return self.once(f"{new}({self.constant(View)}, {listed(parts)})")
        sizes = (listed(map(self.size, each)) for each in (shape, strides))
        return self.once(f"{self.constant(View.of)}({', '.join(sizes)}, {self.size(offset)})")

    def array(self, view: View, memory: str) -> str:
        if view.is_fixed and (known := self.fixed(memory)) is not None:
            return self.constant(view.onto(known))
        expression = f"{self.view(view)}.onto({memory})"
        return self.once(expression) if memory in self.lasting else expression

    def require_answers(
        self, questions: Questions, shapes: Sequence[Sequence[Size]], workers: int
    ) -> None:
        """What does not depend on a variable is known to hold."""

        def apply(name: str, a: int | str, b: int | str) -> int | str:
            if isinstance(a, int) and isinstance(b, int):
                return FOLDS[name](a, b)
            return self.once(f"{self.constant(FOLDS[name])}({a}, {b})")

        def leaf(formula: Any) -> int | str:
            if isinstance(formula, int) or formula[0] == "workers":
                return formula if isinstance(formula, int) else workers
            if formula[0] == "longest":
                sizes = {self.size(size) for shape in shapes for size in shape}
                return self.once(f"max({listed(sizes or [1])})")
            is_size = formula[0] == "size"
            return self.size(shapes[formula[1]][formula[2]] if is_size else sum(map(prod, shapes)))  # pyright: ignore

        for own, answer in dict.fromkeys(questions.paired(leaf, apply)):
            if isinstance(own, str):
                self.require(f"{own} == {answer}")

    def function(self, parameters: str) -> Callable[..., Any]:
        text = "\n    ".join([f"def script({parameters}):", *self._lines])
        exec(
            compile(text, "<kopt.jit>", "exec"), space := {**self._constants, "__name__": __name__}
        )
        return space.pop("script")
