"""Bodies that reduce by a monoid: which they are, and their `graph.reduce`."""

from __future__ import annotations

from collections.abc import Callable
from math import isnan
from typing import Any, NamedTuple

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Operation, SSAValue

from ...dialects.graph import Extent, Monoid
from ...dialects.graph.arithmetic import constant, constant_value, predicate_of
from ...dialects.graph.attributes import ACCUMULATOR_TYPES
from .scalars import lowest_bit
from .terms import Term, TermBuilder

_MONOIDS: dict[type[Operation], Monoid] = {
    **dict.fromkeys((arith.AddfOp, arith.AddiOp), Monoid.ADD),
    **dict.fromkeys((arith.MulfOp, arith.MuliOp), Monoid.MUL),
    **dict.fromkeys((arith.MaximumfOp, arith.MaxnumfOp, arith.MaxSIOp), Monoid.MAX),
    **dict.fromkeys((arith.MinimumfOp, arith.MinnumfOp, arith.MinSIOp), Monoid.MIN),
}
_OF_BITS = {arith.AndIOp: Monoid.MIN, arith.OrIOp: Monoid.MAX, arith.XOrIOp: Monoid.ADD}


class Reduction(NamedTuple):
    """A body that merges the product of some factors into a total."""

    monoid: Monoid
    factors: tuple[SSAValue, ...]
    merge: Callable[[SSAValue, SSAValue], Operation]
    """Takes the total, and what is merged into it."""
    skips_nan: bool = False


def _chosen(op: arith.SelectOp, total: SSAValue) -> Reduction | None:
    """select(a > b, a, b), and its like."""
    test, taken, other = op.operands[0].owner, op.operands[1], op.operands[2]
    if not isinstance(test, arith.CmpfOp | arith.CmpiOp) or set(test.operands) != {taken, other}:
        return None
    is_float = isinstance(test, arith.CmpfOp)
    kind, order = (name := predicate_of(test))[0], name[1:]
    if order not in ("gt", "ge", "lt", "le") or total not in (taken, other):
        return None
    if not is_float and kind == "u":
        return None
    monoid = Monoid.MAX if (order[0] == "g") == (test.lhs is taken) else Monoid.MIN

    def merge(ours: SSAValue, new: SSAValue) -> Operation:
        lhs, rhs, *choices = (ours if x is total else new for x in (*test.operands, taken, other))
        return arith.SelectOp(type(test)(lhs, rhs, name), *choices)

    skips_nan = is_float and (kind == "u") == (taken is total)
    return Reduction(monoid, (other if taken is total else taken,), merge, skips_nan)


def match_reduction(new: SSAValue, total: SSAValue) -> Reduction | None:
    """How `new` follows from `total`. The caller checks that the factors depend on no total."""
    op: Any = new.owner
    if isinstance(op, arith.SelectOp) and total.type != i1:
        return _chosen(op, total)
    if isinstance(op, math.FmaOp) and op.operands[2] is total:
        return Reduction(Monoid.ADD, tuple(op.operands[:2]), arith.AddfOp)
    if isinstance(op, arith.SubfOp | arith.SubiOp) and op.lhs is total and total.type != i1:
        return Reduction(Monoid.ADD, (op.rhs,), type(op))
    monoid = (_OF_BITS if total.type == i1 else _MONOIDS).get(type(op))
    if monoid is None or total not in op.operands:
        return None
    merge: Any = type(op)
    other = op.operands[op.operands[0] is total]
    return Reduction(monoid, (other,), merge, merge in (arith.MaxnumfOp, arith.MinnumfOp))


def _is_number(x: SSAValue) -> Operation:
    return arith.SelectOp(arith.CmpfOp(x, x, "ord"), constant(1, x.type), constant(0, x.type))


def _nan_unless(x: SSAValue, count: SSAValue) -> Operation:
    is_some = arith.CmpfOp(count, constant(0, x.type), "ogt")
    return arith.SelectOp(is_some, x, constant(float("nan"), x.type))


def lower_reduction(
    builder: TermBuilder, how: Reduction, terms: Term, start: Term, loops: dict[int, Extent]
) -> Term:
    monoid, element, first = how.monoid, terms.element, constant_value(start.value)
    if element not in ACCUMULATOR_TYPES:
        wide = builder.convert(arith.ExtUIOp if element == i1 else arith.ExtSIOp, terms, i32)
        total = builder.reduce(monoid, wide, loops)
        # The identity, which an empty axis gives, must survive the narrowing.
        if monoid in (Monoid.MAX, Monoid.MIN):
            limit = int(monoid is Monoid.MIN) if element == i1 else monoid.identity(element)
            total = builder.apply("total", monoid.op(i32), total, builder.constant(limit, i32))
        is_bit = element == i1
        total = (
            lowest_bit(builder, total)
            if is_bit
            else builder.convert(arith.TruncIOp, total, element)
        )
    elif how.skips_nan:
        guard = arith.MaxnumfOp if monoid is Monoid.MAX else arith.MinnumfOp
        identity = monoid.identity(element)
        numbers = builder.apply("numbers", lambda x: guard(x, constant(identity, x.type)), terms)
        total = builder.reduce(monoid, numbers, loops)
        if first is None or isnan(first):
            found = builder.reduce(Monoid.ADD, builder.apply("is_number", _is_number, terms), loops)
            total = builder.apply("total", _nan_unless, total, found)
    else:
        total = builder.reduce(monoid, terms, loops)
    subtracts = how.merge in (arith.SubfOp, arith.SubiOp)
    if element != i1 and first == monoid.identity(element) and not subtracts:
        return total
    return builder.apply("total", how.merge, start, total)
