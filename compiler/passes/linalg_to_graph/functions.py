"""The functions of `math` that `graph` lacks, as formulas of those that it has."""

from __future__ import annotations

from math import pi

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import f32, i32, i64
from xdsl.ir import Operation, SSAValue

from ...dialects.graph.arithmetic import constant
from ...dialects.graph.formulas import nearest_even
from ...dialects.graph.scalar import Formula

_Float = SSAValue | Operation


def _like(x: _Float, number: float) -> SSAValue:
    return constant(number, SSAValue.get(x).type)


def _times(x: _Float, number: float) -> Operation:
    return arith.MulfOp(x, _like(x, number))


def _from(number: float, x: _Float) -> Operation:
    return arith.SubfOp(_like(x, number), x)


def _is(x: _Float, order: str, number: float) -> Operation:
    return arith.CmpfOp(x, _like(x, number), order)


def _signed(size: _Float, x: SSAValue) -> Operation:
    bits = arith.BitcastOp(x, kind := i32 if x.type == f32 else i64)
    return arith.SelectOp(arith.CmpiOp(bits, constant(0, kind), "slt"), arith.NegfOp(size), size)


def _odd(of_size: Formula) -> Formula:
    """Negating, unlike `absf`, keeps the slope at 0."""
    return lambda x: _signed(of_size(_signed(x, x).results[0]), x)


def _nearest_or_above(size: SSAValue) -> Operation:
    low = math.FloorOp(size)
    goes_up = _is(arith.SubfOp(size, low), "oge", 0.5)
    return arith.SelectOp(goes_up, arith.AddfOp(low, _like(low, 1)), low)


def _near_zero(x: SSAValue, near: Formula, far: Formula) -> Operation:
    """Each formula gets only arguments at which it is finite, so that its slope is too."""
    is_near = _is(math.AbsFOp(x), "olt", 1)
    small, large = arith.SelectOp(is_near, x, _like(x, 0)), arith.SelectOp(is_near, _like(x, 1), x)
    return arith.SelectOp(is_near, near(small.result), far(large.result))


def _small_expm1(x: SSAValue) -> Operation:
    half = math.TanhOp(_times(x, 0.5))
    return arith.DivfOp(_times(half, 2), _from(1, half))


def _small_sinh(x: SSAValue) -> Operation:
    half = math.TanhOp(_times(x, 0.5))
    return arith.DivfOp(_times(half, 2), _from(1, arith.MulfOp(half, half)))


def _hyperbolic(x: SSAValue, merge: Formula) -> _Float:
    """exp(x) itself would overflow before half of it does."""
    roots = (math.ExpOp(_times(x, sign / 2)) for sign in (1, -1))
    return merge(*(arith.MulfOp(_times(root, 0.5), root).result for root in roots))


def _small_atan(x: SSAValue) -> Operation:
    length = math.SqrtOp(arith.AddfOp(_like(x, 1), arith.MulfOp(x, x)))
    return math.AsinOp(arith.DivfOp(x, length))


def _large_atan(x: SSAValue) -> Operation:
    return _from(pi / 2, _small_atan(arith.DivfOp(_like(x, 1), x).result))


def _acos(x: SSAValue) -> Operation:
    angle = _times(math.AsinOp(math.SqrtOp(_times(_from(1, _signed(x, x)), 0.5))), 2)
    return arith.SelectOp(_is(x, "olt", 0), _from(pi, angle), angle)


def _atanh(x: SSAValue) -> Operation:
    return _times(math.Log1pOp(arith.DivfOp(_times(x, 2), _from(1, x))), 0.5)


FUNCTIONS: dict[type[Operation], Formula] = {
    math.CopySignOp: lambda a, b: _signed(math.AbsFOp(a), b),
    math.TruncOp: _odd(math.FloorOp),
    math.RoundOp: _odd(_nearest_or_above),
    math.RoundEvenOp: nearest_even,
    math.ExpM1Op: lambda x: _near_zero(
        x, _small_expm1, lambda x: arith.SubfOp(math.ExpOp(x), _like(x, 1))
    ),
    math.SinhOp: lambda x: _near_zero(x, _small_sinh, lambda x: _hyperbolic(x, arith.SubfOp)),
    math.CoshOp: lambda x: _hyperbolic(x, arith.AddfOp),
    math.AtanOp: _odd(lambda x: _near_zero(x, _small_atan, _large_atan)),
    math.AcosOp: _acos,
    math.AtanhOp: _odd(_atanh),
}
