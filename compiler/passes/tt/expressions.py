"""Tiles as expressions, which are evaluated in DST only once something needs them in a buffer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from xdsl.ir import SSAValue

from ...dialects import tt
from .indexing import Layout


@dataclass(frozen=True, eq=False)
class Expression:
    @cached_property
    def registers(self) -> int:
        """Roughly how many its evaluation takes."""
        return 1

    @cached_property
    def cost(self) -> int:
        """Roughly how many operations it is."""
        return 1


@dataclass(frozen=True, eq=False)
class Number(Expression):
    """The same in every element: a constant, an integer, or a float from the host."""

    value: float | SSAValue


@dataclass(frozen=True, eq=False)
class Positions(Expression):
    span: SSAValue


@dataclass(frozen=True, eq=False)
class Held(Expression):
    """The block at the front of a buffer."""

    buffer: SSAValue
    layout: Layout
    read: tt.ReadOp | None = None
    """What filled it, if it is from memory. Only then is it not repeated where it has no span."""


@dataclass(frozen=True, eq=False)
class Call(Expression):
    function: str
    operands: tuple[Expression, ...]
    scalar: float | SSAValue | None = None

    @cached_property
    def registers(self) -> int:
        needs = sorted((operand.registers for operand in self.operands), reverse=True)
        return max(need + held for held, need in enumerate(needs))

    @cached_property
    def cost(self) -> int:
        return 1 + sum(COSTLY if isinstance(x, Held) else x.cost for x in self.operands)


@dataclass(frozen=True, eq=False)
class Compound(Expression):
    """It has a loop of its own, in which tiles lie as `layout` says."""

    layout: Layout

    @cached_property
    def cost(self) -> int:
        return COSTLY


@dataclass(frozen=True, eq=False)
class Reduction(Compound):
    monoid: str
    operand: Expression
    reduced: frozenset[SSAValue]

    @cached_property
    def registers(self) -> int:
        return 1 + self.operand.registers


@dataclass(frozen=True, eq=False)
class Product(Compound):
    left: Held
    right: Held
    addend: Expression

    @cached_property
    def registers(self) -> int:
        return self.addend.registers


COSTLY = 8
"""Anything cheaper is computed again wherever it is used."""


def call(function: str, *operands: Expression) -> Expression:
    if function in ("add", "mul") and isinstance(operands[0], Number):
        operands = operands[::-1]
    if function in ("add", "sub", "mul") and isinstance(number := operands[1], Number):
        return Call(f"{function}_scalar", operands[:1], number.value)
    return Call(function, operands)


def unrounded(expression: Expression) -> Expression | None:
    """What an expression rounds to bf16, which the packer can do in its place."""
    is_rounded = isinstance(expression, Call) and expression.function == "round_bf16"
    return expression.operands[0] if isinstance(expression, Call) and is_rounded else None
