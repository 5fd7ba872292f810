"""Printing a scalar body as expressions, for any language that has infix operators and calls."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, i1
from xdsl.ir import Attribute, Operation, Region, SSAValue

from ..dialects.graph import ExtentOp
from ..dialects.graph.scalar import yielded
from .writer import Names

_MAX_INLINE = 60
_RELATIONS = {"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}
_OPPOSITES = {"eq": "ne", "gt": "le", "ge": "lt", "lt": "ge", "le": "gt"}
_INFIX = {
    arith.AddfOp: "+",
    arith.SubfOp: "-",
    arith.MulfOp: "*",
    arith.DivfOp: "/",
    arith.AndIOp: "&",
    arith.OrIOp: "|",
    arith.XOrIOp: "^",
}


def _grouped(expression: str) -> str:
    """Parenthesised, unless it has no operator outside brackets."""
    depth = 0
    for character in expression:
        depth += (character in "([") - (character in ")]")
        if character in " -" and depth == 0:
            return f"({expression})"
    return expression


class ScalarPrinter(ABC):
    """A value that is read once is written where it is read, until the line grows long."""

    def __init__(self, names: Names) -> None:
        self.names = names

    @abstractmethod
    def literal(self, value: float, of: Attribute) -> str: ...

    @abstractmethod
    def call(self, op: Operation, operands: Sequence[str]) -> str:
        """Any op that is not a constant, a comparison or an infix operator."""

    @abstractmethod
    def negate(self, condition: str) -> str: ...

    @abstractmethod
    def define(self, name: str, of: Attribute, expression: str) -> None: ...

    def body(self, body: Region, elements: Sequence[str]) -> str:
        """Write the definitions that a body needs, and give the expression of its result."""
        text: dict[SSAValue, str] = dict(zip(body.block.args, elements, strict=True))
        (result,) = yielded(body)
        for op in list(body.block.ops)[:-1]:
            (value,) = op.results
            text[value] = self._expression(op, [text[operand] for operand in op.operands])
            is_long = len(text[value]) > _MAX_INLINE and value is not result
            if op.operands and (value.has_more_than_one_use() or is_long):
                name = self.names.fresh(value.name_hint)
                self.define(name, value.type, text[value])
                text[value] = name
        return text[result]

    def _expression(self, op: Operation, operands: list[str]) -> str:
        if isinstance(op, arith.ConstantOp):
            assert isinstance(op.value, FloatAttr | IntegerAttr)
            return self.literal(op.value.value.data, op.result.type)
        if isinstance(op, ExtentOp):
            return self.names[op.symbol.data]
        grouped = [_grouped(operand) for operand in operands]
        if type(op) in _INFIX:
            return f" {_INFIX[type(op)]} ".join(grouped)
        if isinstance(op, arith.NegfOp):
            return f"-{grouped[0]}"
        if isinstance(op, arith.CmpfOp):
            predicate = arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data]
            return self._compare_floats(predicate, *grouped)
        if isinstance(op, arith.CmpiOp):
            predicate = arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]
            return f" {_RELATIONS[predicate[-2:]]} ".join(grouped)
        return self.call(op, operands)

    def _compare_floats(self, predicate: str, a: str, b: str) -> str:
        if predicate in ("false", "true"):
            return self.literal(predicate == "true", i1)
        if predicate == "ord":
            return f"({a} == {a}) & ({b} == {b})"
        if predicate == "one":
            return f"({a} < {b}) | ({a} > {b})"
        if predicate[0] == "o" or predicate == "une":
            return f"{a} {_RELATIONS[predicate[1:]]} {b}"
        opposite = "ord" if predicate == "uno" else "o" + _OPPOSITES[predicate[1:]]
        return self.negate(f"({self._compare_floats(opposite, a, b)})")
