"""MLIR's affine expressions, as arithmetic and as `graph`'s subscripts."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import affine, arith
from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)
from xdsl.rewriter import Rewriter

from ...dialects.graph import Affine
from ...dialects.graph.arithmetic import extent_value
from ...dialects.graph.formulas import remainder
from ...dialects.graph.scalar import Formula, attach
from ...dialects.limits import MAX_EXTENT
from .scalars import ceiling_division

_FORMULAS: dict[AffineBinaryOpKind, Formula] = {
    AffineBinaryOpKind.Add: arith.AddiOp,
    AffineBinaryOpKind.Mul: arith.MuliOp,
    AffineBinaryOpKind.FloorDiv: arith.FloorDivSIOp,
    AffineBinaryOpKind.CeilDiv: ceiling_division,
    AffineBinaryOpKind.Mod: remainder(arith.FloorDivSIOp),
}


def formula_of(expression: AffineBinaryOpExpr) -> Formula:
    return _FORMULAS[expression.kind]


def linear(expression: AffineExpr) -> Affine | None:
    """Its variables are the loops."""
    match expression:
        case AffineDimExpr(loop):
            return Affine.of(loop)
        case AffineConstantExpr(number):
            return Affine.size(number) if abs(number) <= MAX_EXTENT else None
        case AffineBinaryOpExpr(AffineBinaryOpKind.Add | AffineBinaryOpKind.Mul as kind, a, b):
            if (a := linear(a)) and (b := linear(b)):
                is_sum = kind is AffineBinaryOpKind.Add
                return a + b if is_sum else None if b.variables else a * b
    return None


def _value(
    expression: AffineExpr, dims: Sequence[SSAValue], symbols: Sequence[SSAValue]
) -> SSAValue:
    if isinstance(expression, AffineDimExpr | AffineSymExpr):
        return (dims if isinstance(expression, AffineDimExpr) else symbols)[expression.position]
    if isinstance(expression, AffineConstantExpr):
        return extent_value(expression.value)
    assert isinstance(expression, AffineBinaryOpExpr)
    operands = (_value(each, dims, symbols) for each in (expression.lhs, expression.rhs))
    return SSAValue.get(formula_of(expression)(*operands))


def expand_applies(around: Operation) -> None:
    for op in [each for each in around.walk() if isinstance(each, affine.ApplyOp)]:
        count, block = op.map.data.num_dims, Block()
        value = _value(op.map.data.results[0], op.operands[:count], op.operands[count:])
        if value not in op.operands:
            attach(value.owner, block)  # pyright: ignore[reportArgumentType]
        ops = [block.detach_op(each) for each in list(block.ops)]
        for each in ops:
            each.location = op.location
        Rewriter.replace_op(op, ops, [value])
