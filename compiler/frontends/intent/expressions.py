"""Evaluating one function's expressions, and saying where a refusal belongs."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from ...errors import Location
from ..common.dtypes import BOOL, Number
from ..common.refusal import Refusal
from . import indexing, pointwise
from .builder import Builder
from .definitions import Builtin, Definition, FrontendError, Helper
from .functions import PYTHONS, call_builtin
from .values import Domain, Ragged, Record, Scalar, Tensor, View, map_leaves

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.And: "and",
    ast.Or: "or",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_UNSUPPORTED: dict[type[ast.AST], str] = {
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), "a comprehension"),
    **dict.fromkeys((ast.In, ast.NotIn), "'in'"),
    **dict.fromkeys((ast.Is, ast.IsNot), "'is'"),
    ast.MatMult: "'@' (use I.matmul)",
    ast.Invert: "'~' (use 'not')",
    ast.Starred: "unpacking with '*'",
    ast.NamedExpr: "':='",
    ast.AnnAssign: "an annotation without a value",
    ast.Delete: "'del'",
    ast.JoinedStr: "an f-string",
    ast.FunctionDef: "a nested function (use @intent.fn)",
}


def unsupported(node: ast.AST) -> Refusal:
    what = _UNSUPPORTED.get(type(node), f"'{type(node).__name__.lower()}'")
    return Refusal(f"{what} is not supported in a kernel")


def operator_of(node: ast.AST) -> str:
    if type(node) not in OPERATORS:
        raise unsupported(node)
    return OPERATORS[type(node)]


@dataclass(frozen=True)
class Unavailable:
    """Stands for a name that has no value here, with the reason."""

    reason: str


@dataclass(frozen=True)
class Call:
    helper: Definition
    location: Location | None


class ExpressionTracer(ABC):
    def __init__(self, b: Builder, definition: Definition, calls: Sequence[Call]) -> None:
        self.b, self.definition, self.calls = b, definition, calls
        self.names: dict[str, Any] = {}

    @abstractmethod
    def call_helper(
        self, helper: Helper, arguments: Sequence[Any], keywords: dict[str, Any]
    ) -> Any: ...

    @contextmanager
    def at(self, node: ast.stmt | ast.expr | ast.arg) -> Iterator[None]:
        outer, self.b.location = self.b.location, self.definition.locate(node)
        try:
            yield
        except Refusal as refusal:
            error = FrontendError(str(refusal), self.definition.locate(node))
            chain = (
                call.location.annotate(f"in this call to {call.helper.name}")
                for call in reversed(self.calls)
                if call.location
            )
            raise FrontendError("\n".join([str(error), *chain])) from None
        finally:
            self.b.location = outer

    def evaluate(self, node: ast.expr) -> Any:
        with self.at(node):
            value = self._evaluate(node)
            return value.item() if isinstance(value, np.generic) else value

    def _evaluate(self, node: ast.expr) -> Any:
        b, evaluate = self.b, self.evaluate
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._look_up(name)
            case ast.Tuple(items) | ast.List(items):
                return tuple(map(evaluate, items))
            case ast.Slice(lower, upper, step):
                return slice(*(part and evaluate(part) for part in (lower, upper, step)))
            case ast.Attribute(owner, name):
                return self._attribute(evaluate(owner), name)
            case ast.Subscript(owner, index):
                return self._subscript(evaluate(owner), evaluate(index))
            case ast.Call(function, arguments, keywords):
                if not all(keyword.arg for keyword in keywords):
                    raise Refusal("unpacking with '**' is not supported in a kernel")
                callee = evaluate(function)
                self._require_callable(callee, ast.unparse(function))
                given = list(map(evaluate, arguments))
                return self.call(
                    callee, *given, **{str(k.arg): evaluate(k.value) for k in keywords}
                )
            case ast.BinOp(left, operator, right):
                return pointwise.binary(b, operator_of(operator), evaluate(left), evaluate(right))
            case ast.BoolOp(operator, items):
                return self._joined(operator_of(operator), list(map(evaluate, items)))
            case ast.Compare(first, operators, rest):
                sides = list(map(evaluate, [first, *rest]))
                links = zip(map(operator_of, operators), sides, sides[1:], strict=False)
                return self._joined("and", [pointwise.binary(b, *link) for link in links])
            case ast.UnaryOp(operator, operand):
                return self._unary(operator, evaluate(operand))
            case ast.IfExp(test, chosen, otherwise):
                if isinstance(condition := evaluate(test), Number):
                    return evaluate(chosen if condition else otherwise)
                select = partial(pointwise.select, b, condition)
                return map_leaves(select, evaluate(chosen), evaluate(otherwise))
            case _:
                raise unsupported(node)

    def _look_up(self, name: str) -> Any:
        if name not in self.names and name in self.definition.function.__code__.co_varnames:
            raise Refusal(f"'{name}' has no value yet")
        try:
            value = self.names[name] if name in self.names else self.definition.look_up(name)
        except KeyError:
            raise Refusal(f"'{name}' is not defined") from None
        if isinstance(value, Unavailable):
            raise Refusal(f"'{name}' has no value here: {value.reason}")
        return tuple(value) if isinstance(value, list) else value

    def _joined(self, operator: str, values: Sequence[Any]) -> Any:
        return reduce(lambda left, right: pointwise.binary(self.b, operator, left, right), values)

    def _unary(self, operator: ast.unaryop, value: Any) -> Any:
        if isinstance(operator, ast.USub):
            return pointwise.negative(self.b, value)
        if isinstance(operator, ast.UAdd):
            return pointwise.operand(self.b, value)
        if not isinstance(operator, ast.Not):
            raise unsupported(operator)
        if isinstance(value, Number):
            return not value
        value = pointwise.with_dtype(self.b, value, BOOL, "the operand of 'not'")
        return pointwise.binary(self.b, "^", value, True)

    def _attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Tensor | View) and name == "shape":
            return tuple(map(Scalar.of_size, owner.shape))
        if isinstance(owner, Ragged) and name == "outer":
            return owner.outer
        if isinstance(owner, Record):
            if name not in owner.fields:
                raise Refusal(f"this record has no '{name}', only {', '.join(owner.fields)}")
            return owner.fields[name]
        if isinstance(owner, Scalar | Tensor | View | Domain | Ragged | Number | tuple):
            raise Refusal(f"{self.b.describe(owner)} has no '{name}': values have no methods")
        if not hasattr(owner, name):
            spelled = owner if isinstance(owner, Builtin) else getattr(owner, "__name__", owner)
            raise Refusal(f"{spelled} has no '{name}'")
        return getattr(owner, name)

    def _subscript(self, owner: Any, index: Any) -> Any:
        b = self.b
        if isinstance(owner, Tensor | View):
            return indexing.read(b, owner, indexing.terms_of(b, owner, index))
        if isinstance(owner, Domain) and isinstance(index, slice) and index.step in (None, 1):
            return Domain(*indexing.slice_bounds(b, index, owner.start, owner.stop), owner.members)
        if isinstance(owner, Domain):
            raise Refusal("a domain takes one slice, with a step of 1")
        if isinstance(owner, Ragged):
            group = pointwise.size(b, index)
            ends = (indexing.read(b, owner.offsets, [at]) for at in (group, group + 1))
            start, stop = (pointwise.size(b, end) for end in ends)
            return Domain(start, stop, owner.indices)
        if not isinstance(owner, tuple):
            raise Refusal(f"{b.describe(owner)} takes no subscript")
        try:
            return owner[index]
        except (IndexError, TypeError, ValueError):
            raise Refusal(f"expected a constant index into this tuple of {len(owner)}") from None

    def _require_callable(self, callee: Any, spelling: str) -> None:
        is_pythons = any(callee is each for each in PYTHONS.values())
        if not isinstance(callee, Helper | Builtin) and not is_pythons:
            raise Refusal(f"a kernel calls only I.* and @intent.fn helpers, not {spelling}")

    def call(self, callee: Any, /, *arguments: Any, **keywords: Any) -> Any:
        self._require_callable(callee, self.b.describe(callee))
        if isinstance(callee, Helper):
            return self.call_helper(callee, arguments, keywords)
        name = callee.name if isinstance(callee, Builtin) else callee.__name__
        return call_builtin(name, self.b, self.call, arguments, keywords)
