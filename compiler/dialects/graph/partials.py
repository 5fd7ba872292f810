"""The partials of the scalar ops. Where a function has a kink, they are torch's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from math import log, pi, sqrt
from typing import Any

from xdsl.dialects import arith, math
from xdsl.dialects.arith import NegfOp
from xdsl.ir import Operation, SSAValue

from .arithmetic import SpecialOp, constant
from .attributes import working_type
from .formulas import converted

Partial = Callable[..., Operation | SSAValue]
"""From the result's cotangent, the result and the operands, to one operand's cotangent."""


def _taking_numbers(op: Callable[..., Operation]) -> Callable[..., SSAValue]:
    """Python's floats stand for constants of the last other operand's type."""

    def build(*operands: Any) -> SSAValue:
        *_, like = (SSAValue.get(x) for x in operands if isinstance(x, Operation | SSAValue))
        values = (constant(x, like.type) if isinstance(x, int | float) else x for x in operands)
        return op(*values).results[0]

    return build


plus, minus, times, divided, choose, compare = map(
    _taking_numbers,
    (arith.AddfOp, arith.SubfOp, arith.MulfOp, arith.DivfOp, arith.SelectOp, arith.CmpfOp),
)


def _unless(condition: Operation | SSAValue, g: Operation | SSAValue) -> SSAValue:
    return choose(condition, 0, g)


def _extreme(loses: str) -> tuple[Partial, Partial]:
    """Half each at a tie, and all to both at NaN."""

    def share(g: SSAValue, own: SSAValue, other: SSAValue) -> SSAValue:
        shared = choose(compare(own, other, "oeq"), times(g, 0.5), g)
        return _unless(compare(own, other, loses), shared)

    return lambda g, _, a, b: share(g, a, b), lambda g, _, a, b: share(g, b, a)


_PICKED = (
    lambda g, y, a, _: choose(compare(y, a, "oeq"), g, 0),
    lambda g, y, a, _: _unless(compare(y, a, "oeq"), g),
)


def _of_base(g: SSAValue, _: SSAValue, x: SSAValue, power: SSAValue) -> SSAValue:
    slope = times(power, math.PowFOp(x, minus(power, 1)))
    return _unless(compare(power, 0, "oeq"), times(g, slope))


def _of_power(g: SSAValue, y: SSAValue, x: SSAValue, power: SSAValue) -> SSAValue:
    is_flat = arith.AndIOp(compare(x, 0, "oeq"), compare(power, 0, "oge"))
    return times(g, _unless(is_flat, times(y, math.LogOp(x))))


def _bell(x: SSAValue, sign: int) -> SSAValue:
    return times(math.ExpOp(NegfOp(times(x, x))), sign * 2 / sqrt(pi))


_SHIFTS = 10
_BERNOULLI = (1 / 12, -691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12)
"""B(2k) / 2k, from k = 7 down."""


def _digamma(x: SSAValue) -> SSAValue:
    """By its asymptotic series, some steps further on. Negative numbers are reflected."""
    is_negative = compare(x, 0, "olt")
    near = choose(is_negative, minus(1, x), x)
    far = plus(near, _SHIFTS)
    small = divided(1, times(far, far))
    series = reduce(lambda total, c: times(plus(total, c), small), _BERNOULLI, constant(0, x.type))
    steps = reduce(plus, (divided(1, plus(near, n)) for n in reversed(range(_SHIFTS))))
    value = minus(minus(minus(math.LogOp(far), divided(0.5, far)), series), steps)
    angle = times(minus(x, math.FloorOp(x)), pi)
    reflected = minus(value, divided(times(math.CosOp(angle), pi), math.SinOp(angle)))
    return choose(is_negative, reflected, value)


def _cast_back(g: SSAValue, _: SSAValue, x: SSAValue) -> SSAValue:
    return converted(g, working_type(x.type))


_PARTIALS: dict[type[Operation] | str, Sequence[Partial | None]] = {
    arith.AddfOp: (lambda g, *_: g, lambda g, *_: g),
    arith.SubfOp: (lambda g, *_: g, lambda g, *_: NegfOp(g)),
    arith.MulfOp: (lambda g, _, a, b: times(g, b), lambda g, _, a, b: times(g, a)),
    arith.DivfOp: (
        lambda g, _, a, b: divided(g, b),
        lambda g, y, _, b: divided(NegfOp(times(g, y)), b),
    ),
    arith.NegfOp: (lambda g, *_: NegfOp(g),),
    arith.MaximumfOp: _extreme("olt"),
    arith.MinimumfOp: _extreme("ogt"),
    arith.MaxnumfOp: _PICKED,
    arith.MinnumfOp: _PICKED,
    arith.SelectOp: (
        None,
        lambda g, _, holds, *__: choose(holds, g, 0),
        lambda g, _, holds, *__: _unless(holds, g),
    ),
    arith.ExtFOp: (_cast_back,),
    arith.TruncFOp: (_cast_back,),
    math.AbsFOp: (
        lambda g, _, x: choose(compare(x, 0, "ogt"), g, choose(compare(x, 0, "olt"), NegfOp(g), 0)),
    ),
    math.ExpOp: (lambda g, y, _: times(g, y),),
    math.Exp2Op: (lambda g, y, _: times(times(g, y), log(2)),),
    math.LogOp: (lambda g, _, x: divided(g, x),),
    math.Log1pOp: (lambda g, _, x: divided(g, plus(x, 1)),),
    math.SqrtOp: (lambda g, y, _: divided(g, times(y, 2)),),
    math.PowFOp: (_of_base, _of_power),
    math.TanhOp: (lambda g, y, _: times(g, minus(1, times(y, y))),),
    math.SinOp: (lambda g, _, x: times(g, math.CosOp(x)),),
    math.CosOp: (lambda g, _, x: NegfOp(times(g, math.SinOp(x))),),
    math.AsinOp: (lambda g, _, x: divided(g, math.SqrtOp(times(minus(1, x), plus(1, x)))),),
    math.ErfOp: (lambda g, _, x: times(g, _bell(x, 1)),),
    math.FloorOp: (None,),
    "erfc": (lambda g, _, x: times(g, _bell(x, -1)),),
    "lgamma": (lambda g, _, x: times(g, _digamma(x)),),
}


def partials_of(op: Operation) -> Sequence[Partial | None] | None:
    """One for each operand, which is None if it is 0. An op that has none is refused."""
    return _PARTIALS.get(op.function.data if isinstance(op, SpecialOp) else type(op))
