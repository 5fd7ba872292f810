"""What a fold's summary comes to when a mask is the same everywhere.

Values that are not known are taken to be finite, and so are the inverses of divisors: 0 times one
is 0, and -inf plus one is -inf.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from math import isinf
from typing import Any

import numpy as np
from xdsl.dialects import arith, math
from xdsl.ir import Operation, SSAValue

from ...dialects import tile
from ...dialects.graph import Monoid
from ...dialects.graph.arithmetic import constant_value, predicate_of
from ...dialects.graph.scalar import sole_function, yielded

Known = dict[SSAValue, float | None]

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


def conditions_for_identity(
    fold: tile.FoldOp,
    value: SSAValue,
    number: float,
    is_positive: Callable[[SSAValue], SSAValue | None],
) -> list[SSAValue] | None:
    """What else must hold, if anything can, for a step to do nothing where a tile is `number`."""
    known: Known = {value: number}
    conditions: dict[SSAValue, SSAValue | None] = {}

    def assume(factor: SSAValue) -> bool:
        return conditions.setdefault(factor, is_positive(factor)) is not None

    for op in fold.summarize.walk(region_first=True):
        if isinstance(op, tile.StoreOp) and not _adds_nothing(op, known):
            return None
        if isinstance(op, tile.FoldOp) and _is_identity(op, known):
            known.update(
                zip(op.summaries, (start.value.data for start in op.identities), strict=True)
            )
        elif isinstance(op, tile.ComputeOp):
            known.setdefault(op.result, _tile_value(op, known, assume))
    return list(filter(None, conditions.values())) if _is_identity(fold, known) else None
