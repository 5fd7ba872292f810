"""What a fold's summary comes to when a mask is the same everywhere.

Values that are not known are taken to be finite, and so are the inverses of divisors: 0 times one
is 0, and -inf plus one is -inf. A shift that the program computes for each row is the exception,
since the peak of a row that is wholly hidden is infinite, and makes that row's own sums NaN.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection
from math import isinf
from typing import Any, Protocol

import numpy as np
from xdsl.dialects import arith, math
from xdsl.ir import Operation, SSAValue

from ...dialects import tile
from ...dialects.function import is_writable, memory_of
from ...dialects.graph import Monoid
from ...dialects.graph.arithmetic import constant_value, predicate_of
from ...dialects.graph.scalar import sole_function, yielded
from ...dialects.recursion import reachable

Known = dict[SSAValue, float | None]
_Read = tile.LoadOp | tile.GatherOp

_FOLDS: dict[type[Operation], Callable[..., Any]] = {
    arith.AddfOp: operator.add,
    arith.SubfOp: operator.sub,
    arith.MulfOp: operator.mul,
    arith.DivfOp: np.divide,
    arith.NegfOp: operator.neg,
    arith.MaximumfOp: np.maximum,
    arith.MaxnumfOp: np.fmax,
    arith.MinimumfOp: np.minimum,
    arith.MinnumfOp: np.fmin,
    arith.AndIOp: operator.and_,
    arith.OrIOp: operator.or_,
    arith.XOrIOp: operator.xor,
    math.ExpOp: np.exp,
    math.Exp2Op: np.exp2,
}
_EXACT = (0, 1, -np.inf, np.inf)
"""What every type holds alike, so that neither rounding nor a cast matters."""
_CASTS = (arith.ExtFOp, arith.TruncFOp, arith.ExtUIOp, arith.UIToFPOp)


def _absorbed(op: Operation, a: float | None, b: float | None) -> float | None:
    """The result of a binary op of which one operand is known."""
    known = b if a is None else a
    if known is None:
        return None
    if isinstance(op, arith.MulfOp | arith.AndIOp) and not known:
        return known
    if isinstance(op, arith.OrIOp) and known is True:
        return known
    if isinstance(op, arith.DivfOp) and (a == 0 or isinf(b or 0)):
        return 0
    is_added = isinstance(op, arith.AddfOp) or (isinstance(op, arith.SubfOp) and b is None)
    if isinstance(op, arith.SubfOp) and a is None and isinf(known):
        return -known
    return known if is_added and isinf(known) else None


def _evaluate(op: Operation, operands: list[Any]) -> float | None:
    if isinstance(op, arith.SelectOp):
        condition, chosen, otherwise = operands
        if condition is None:
            return chosen if chosen == otherwise else None
        return chosen if condition else otherwise
    if None in operands:
        return _absorbed(op, *operands) if len(operands) == 2 else None
    if isinstance(op, arith.CmpfOp | arith.CmpiOp):
        relation = getattr(operator, predicate_of(op)[-2:], None)
        return relation(*operands) if relation and all(x in _EXACT for x in operands) else None
    if isinstance(op, _CASTS):
        result = operands[0] + 0
    elif type(op) in _FOLDS:
        with np.errstate(all="ignore"):
            result = _FOLDS[type(op)](*operands)
    else:
        return None
    return result if result in _EXACT else None


def _scaled_infinity(op: Operation, scalars: Known) -> tuple[float, SSAValue] | None:
    """An infinity that stays as it is if the other operand is positive."""
    orders = {arith.MulfOp: (op.operands, op.operands[::-1]), arith.DivfOp: (op.operands,)}
    for value, factor in orders.get(type(op), ()):
        if isinf(number := scalars[value] or 0) and scalars[factor] is None:
            return number, factor
    return None


Assume = Callable[[SSAValue], bool]
"""Takes a tile or a scalar to be positive, if that can be checked."""


def body_value(
    op: tile.BodyOp, known: Known, assume: Assume = lambda _: False
) -> tuple[SSAValue, Known]:
    """A body's result, and what is known of each scalar in it."""
    tiles: dict[SSAValue, SSAValue] = dict(zip(op.body.block.args, op.inputs, strict=True))
    scalars: Known = {element: known.get(each) for element, each in tiles.items()}
    for each in op.body.block.ops:
        scalars.update({x: constant_value(x) for x in each.operands if scalars.get(x) is None})
        for result in each.results:
            scalars[result] = _evaluate(each, [scalars[operand] for operand in each.operands])
            if scaled := _scaled_infinity(each, scalars):
                factor = tiles.get(scaled[1], scaled[1])
                scalars[result] = (
                    scaled[0] if not op.is_ancestor(factor.owner) and assume(factor) else None
                )
    return yielded(op.body)[0], scalars


def _tile_value(op: Operation, known: Known, assume: Assume) -> float | None:
    if isinstance(op, tile.DotOp):
        is_zero = op.addend is None and 0 in map(known.get, op.factors)
        return 0 if is_zero else None
    if not isinstance(op, tile.BodyOp):
        return None
    result, scalars = body_value(op, known, assume)
    value = scalars[result]
    if isinstance(op, tile.ReduceOp) and op.monoid in (Monoid.ADD, Monoid.MUL):
        return value if value == op.monoid.identity(tile.element(op.result)) else None
    return value


def _adds_nothing(store: tile.StoreOp, known: Known) -> bool:
    op = store.tile.owner
    function = sole_function(op.body) if isinstance(op, tile.MapOp) else None
    if not isinstance(op, tile.MapOp) or function is None:
        return False
    load, term, element = op.inputs[0].owner, op.inputs[-1], tile.element(op.result)
    is_same = isinstance(load, tile.LoadOp) and tuple(load.operands) == tuple(store.operands)[1:]
    return is_same and any(
        isinstance(function, each.op(element)) and known.get(term) == each.identity(element)
        for each in Monoid
    )


def _is_identity(fold: tile.FoldOp, known: Known) -> bool:
    # An i1 that is true is stored as -1.
    starts = [start.value.data for start in fold.identities]
    return all(
        known.get(part) == (bool(start) if isinstance(known.get(part), bool) else start)
        for part, start in zip(yielded(fold.summarize), starts, strict=True)
    )


def _may_be_peak(value: SSAValue, fold: tile.FoldOp, along: set[object]) -> bool:
    """Whether a tile is the same for all steps, and may come of an earlier pass over them.

    That pass is a reduction, or has been stored, or is unrolled and so reads the memory that the
    steps go `along`.
    """

    def inputs(each: SSAValue) -> Collection[SSAValue]:
        return each.owner.inputs if isinstance(each.owner, tile.MapOp) else ()

    return fold.span not in tile.axes(value) and any(
        is_writable(op.source) or memory_of(op.source) in along
        if isinstance(op := each.owner, _Read)
        else isinstance(op, tile.FoldOp | tile.ReduceOp) and not fold.is_ancestor(op)
        for each in reachable([value], inputs)
    )


def _shifts(fold: tile.FoldOp, known: Known) -> dict[SSAValue, list[SSAValue]]:
    """Each infinite tile that has taken a possible peak to be finite, with those peaks."""
    reads = (op for op in fold.walk() if isinstance(op, _Read))
    along = {memory_of(op.source) for op in reads if fold.span in tile.axes(op.result)}
    ops = (op for op in fold.summarize.walk() if isinstance(op, tile.BodyOp))
    found = {
        op.result: [x for x in op.inputs if known.get(x) is None and _may_be_peak(x, fold, along)]
        for op in ops
        if any(isinf(known.get(x) or 0) for x in (op.result, *op.inputs))
    }
    return {result: peaks for result, peaks in found.items() if peaks}


def _propagate(fold: tile.FoldOp, known: Known, assume: Assume) -> Known:
    for op in fold.summarize.walk(region_first=True):
        if isinstance(op, tile.FoldOp) and _is_identity(op, known):
            known.update(
                zip(op.summaries, (start.value.data for start in op.identities), strict=True)
            )
        elif isinstance(op, tile.ComputeOp):
            known.setdefault(op.result, _tile_value(op, known, assume))
    return known


class Tests(Protocol):
    """Conditions on all of a tile, or None where they cannot be checked."""

    def is_positive(self, value: SSAValue) -> SSAValue | None: ...
    def is_finite(self, value: SSAValue) -> SSAValue | None: ...


def conditions_for_identity(
    fold: tile.FoldOp, value: SSAValue, number: float, tests: Tests
) -> list[SSAValue] | None:
    """What else must hold, if anything can, for a step to do nothing where a tile is `number`."""
    conditions: dict[SSAValue, SSAValue | None] = {}

    def assume(factor: SSAValue) -> bool:
        return conditions.setdefault(factor, tests.is_positive(factor)) is not None

    known = _propagate(fold, {value: number}, assume)
    stores = (op for op in fold.summarize.walk() if isinstance(op, tile.StoreOp))
    if not _is_identity(fold, known) or not all(_adds_nothing(op, known) for op in stores):
        return None
    found, shifts = list(filter(None, conditions.values())), _shifts(fold, known)
    doubting: Known = {**dict.fromkeys(shifts), value: number}
    if not shifts or _is_identity(fold, _propagate(fold, doubting, assume)):
        return found
    finite = [tests.is_finite(peak) for peaks in shifts.values() for peak in peaks]
    return [*found, *filter(None, finite)] if all(finite) else None
