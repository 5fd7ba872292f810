"""What exists before any tracing: annotations and decorated functions."""

from __future__ import annotations

import ast
import builtins
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, update_wrapper
from typing import Any, NamedTuple, NoReturn

from ...errors import Error, Location


class CompilationStageError(Error):
    """A kernel could not be compiled."""


class FrontendError(CompilationStageError):
    """A kernel breaks a rule of the language."""


class LanguageUseError(Error):
    """Python was asked to run what only has a meaning inside a kernel."""


@dataclass(frozen=True)
class Constraints:
    strides: Sequence[int | str | None] | None = None
    alias: str | None = None
    noalias: bool = False


@dataclass(frozen=True)
class Annotation:
    """`I.In[...]`, `I.Out[...]`, `I.InOut[...]` or `I.Constexpr[...]`. The tracer checks it."""

    role: str
    items: tuple[Any, ...] = ()

    def __getitem__(self, items: Any) -> Annotation:
        return Annotation(self.role, items if isinstance(items, tuple) else (items,))


class Builtin:
    """A function of the language, such as `I.exp`, or a group of them, such as `I.atomic`."""

    def __init__(self, name: str) -> None:
        self.name = self.__name__ = name

    def __get__(self, instance: object, owner: object = None) -> Builtin:
        """With this, `help` shows it as a function."""
        return self

    def __reduce__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"I.{self.name}"

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise LanguageUseError(f"{self} can only be called inside a kernel or its helpers")


class _Fixed(NamedTuple):
    names: Mapping[str, Any]
    annotations: Mapping[str, Any]
    signature: inspect.Signature


class Definition:
    """A function under `@intent.kernel` or `@intent.fn`."""

    def __init__(self, function: Callable[..., Any], defined_among: Mapping[str, Any]) -> None:
        if not inspect.isfunction(function) or function.__name__ == "<lambda>":
            raise LanguageUseError(f"expected a function made by def, not {function!r}")
        update_wrapper(self, function)
        self.function, self.name = function, function.__name__
        self._defined_among = (
            dict(defined_among) if defined_among is not function.__globals__ else {}
        )
        # Now, since the file or the notebook's cell may change before the first compilation.
        try:
            self._lines, self._first_line = inspect.getsourcelines(function)
        except OSError:
            self._lines, self._first_line = [], 0
        self._fixed: _Fixed | None = None
        self._own_attributes = {*vars(self), "tree", "_own_attributes"} - set(vars(function))

    def __call__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise LanguageUseError(f"Python cannot call {self.name}: pass a kernel to kopt.compile")

    def fix(
        self, names: Mapping[str, Any], annotations: Mapping[str, Any], signature: inspect.Signature
    ) -> None:
        """From now on see these, in place of the function's own, which may change."""
        self._fixed = _Fixed(names, annotations, signature)

    @property
    def has_users_attributes(self) -> bool:
        return not self._own_attributes.issuperset(vars(self))

    @property
    def identity(self) -> tuple[object, ...]:
        """All that the tracer takes from the function itself, its errors' locations included."""
        code = self.function.__code__
        return self.name, code.co_filename, self._first_line, self._lines, code.co_varnames

    @property
    def signature(self) -> inspect.Signature:
        return self._fixed.signature if self._fixed else inspect.signature(self.function)

    @cached_property
    def tree(self) -> ast.FunctionDef:
        """Its line numbers count from a line before the function's first."""
        if not self._lines:
            raise FrontendError(f"{self.name} has no source: define it in a file or a notebook")
        is_indented = self._lines[0][0].isspace()
        (statement,) = ast.parse(
            "".join(["if True:\n" if is_indented else "\n", *self._lines])
        ).body
        tree = statement.body[0] if isinstance(statement, ast.If) else statement
        if not isinstance(tree, ast.FunctionDef):
            raise FrontendError("a kernel or a helper cannot be async", self.locate(tree))
        return tree

    def locate(self, node: ast.stmt | ast.expr | ast.arg) -> Location:
        text = self._lines[node.lineno - 2].rstrip("\r\n")
        column = len(text.encode()[: node.col_offset].decode()) + 1
        origin = self.function.__code__.co_filename
        return Location(origin, self._first_line + node.lineno - 2, column, text)

    def look_up(self, name: str) -> Any:
        """A value of the closure, the module or Python itself; KeyError if there is none."""
        if self._fixed:
            return self._fixed.names[name]
        function = self.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if name not in cells:  # Python makes no cell for a name that only annotations use.
            scopes = (function.__globals__, self._defined_among)
            return next((scope for scope in scopes if name in scope), vars(builtins))[name]
        try:
            return cells[name].cell_contents
        except ValueError:
            raise KeyError(name) from None

    def annotation(self, parameter: str) -> Any:
        if self._fixed:
            return self._fixed.annotations[parameter]
        stated = self.function.__annotations__.get(parameter)
        if isinstance(stated, str):
            return eval(stated, self.function.__globals__, self._defined_among)
        return stated


class KernelDefinition(Definition):
    def allocation_names(self) -> dict[str, str]:
        """The `alias` of each parameter that has one, for a kernel that is known to be valid."""
        return {
            name: item.alias
            for name in self.signature.parameters
            for item in getattr(self.annotation(name), "items", ())
            if isinstance(item, Constraints) and item.alias is not None
        }


class Helper(Definition):
    pass
