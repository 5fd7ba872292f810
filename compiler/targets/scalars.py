"""Printing scalar ops as expressions, for any language that has infix operators and calls."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeGuard

from xdsl.dialects import arith
from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Operation, Region, SSAValue

from ..dialects.graph import ExtentOp, ReadOp, WorkersOp
from ..dialects.graph.arithmetic import constant_value, predicate_of
from ..dialects.graph.scalar import yielded
from .writer import Names, Writer

_MAX_INLINE = 60
_RELATIONS = {"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}
_OPPOSITES = {"eq": "ne", "gt": "le", "ge": "lt", "lt": "ge", "le": "gt"}
INTEGER_INFIX: dict[type[Operation], str] = {
    arith.AddiOp: "+",
    arith.SubiOp: "-",
    arith.MuliOp: "*",
    arith.AndIOp: "&",
    arith.OrIOp: "|",
    arith.XOrIOp: "^",
}
_INFIX = {
    arith.AddfOp: "+",
    arith.SubfOp: "-",
    arith.MulfOp: "*",
    arith.DivfOp: "/",
} | INTEGER_INFIX


def grouped(expression: str) -> str:
    """Parenthesised, unless it has no operator outside brackets."""
    depth = 0
    for character in expression:
        depth += (character in "([") - (character in ")]")
        if character in " -~" and depth == 0:
            return f"({expression})"
    return expression


class ScalarPrinter(ABC):
    """A value that is read once is written where it is read, until the line grows long."""

    workers: ClassVar[str]
    """The text of `graph.workers`."""

    def __init__(self, names: Names, out: Writer, sites: Mapping[Operation, int]) -> None:
        self.names, self.out, self.sites = names, out, sites

    @abstractmethod
    def literal(self, value: float, of: Attribute) -> str: ...

    @abstractmethod
    def call(self, op: Operation, operands: Sequence[str]) -> str:
        """Any op that is not a constant, a comparison or an infix operator."""

    @abstractmethod
    def read(self, op: ReadOp, indices: Sequence[str], guard: Sequence[str]) -> str:
        """`guard` is empty, or has the condition and the fill."""

    @abstractmethod
    def unsigned(self, operand: str, of: Attribute) -> str: ...

    @abstractmethod
    def negate(self, condition: str) -> str: ...

    @abstractmethod
    def define(self, name: str, of: Attribute, expression: str) -> None: ...

    def is_fused(self, op: object) -> TypeGuard[Operation]:
        """Whether it is a product whose factors `infix` gets, before the other term of its sum."""
        return False

    def infix(self, op: Operation, operator: str, operands: Sequence[str]) -> str:
        return f" {operator} ".join(map(grouped, operands))

    def text(self, value: SSAValue) -> str:
        """How to write a value that stands outside any body."""
        if (number := constant_value(value)) is not None:
            return self.literal(number, value.type)
        return self.names[op.symbol.data if isinstance(op := value.owner, ExtentOp) else value]

    def statement(self, op: Operation) -> None:
        (value,) = op.results
        if isinstance(op, WorkersOp):
            self.define(self.names[value], value.type, self.workers)
        elif op.operands:
            expression = self.expression(op, list(map(self.text, op.operands)))
            self.define(self.names[value], value.type, expression)

    def body(self, body: Region, elements: Sequence[str]) -> str:
        """Write the definitions that a body needs, and give the expression of its result."""
        known: dict[SSAValue, str] = dict(zip(body.block.args, elements, strict=True))
        (result,) = yielded(body)
        self.write(list(body.block.ops)[:-1], known, result)
        return known.get(result) or self.text(result)

    def write(self, ops: Sequence[Operation], known: dict[SSAValue, str], keep: SSAValue) -> None:
        """Add the text of these ops to `known`. However long that of `keep` is, it gets no name."""
        for op in (op for op in ops if op.operands and not self.is_fused(op)):
            (value,), first = op.results, op.operands[0].owner
            operands = [*first.operands, op.operands[1]] if self.is_fused(first) else op.operands
            known[value] = self.expression(op, [known.get(x) or self.text(x) for x in operands])
            is_long = len(known[value]) > _MAX_INLINE and value is not keep
            is_checked = isinstance(value.get_user_of_unique_use(), ReadOp)
            if value.has_more_than_one_use() or is_long or is_checked:
                name = self.names.fresh(value.name_hint)
                self.define(name, value.type, known[value])
                known[value] = name

    def expression(self, op: Operation, operands: list[str]) -> str:
        if type(op) in _INFIX:
            return self.infix(op, _INFIX[type(op)], operands)
        if isinstance(op, arith.NegfOp):
            return f"-{grouped(operands[0])}"
        if isinstance(op, arith.CmpfOp):
            predicate = predicate_of(op)
            return self._compare_floats(predicate, *map(grouped, operands))
        if isinstance(op, arith.CmpiOp):
            predicate = predicate_of(op)
            if predicate[0] == "u":
                operands = [self.unsigned(operand, op.lhs.type) for operand in operands]
            return self.infix(op, _RELATIONS[predicate[-2:]], operands)
        if isinstance(op, ReadOp):
            rank = len(op.indices)
            return self.read(op, operands[1 : 1 + rank], operands[1 + rank :])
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
