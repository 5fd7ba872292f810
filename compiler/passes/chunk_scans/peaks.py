"""Weigh a slice by the peak so far, in place of its own, so that its sums need no rescaling.

With p the slice's peak and P the merged one, a fold's loop adds sum(exp(x - p) y) exp(p - P). That
is sum(exp(x - P) y), and such a product can go straight into the tile that the loop carries.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects import arith, math
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects import tile
from ...dialects.graph import Monoid
from ...dialects.graph.arithmetic import constant_value, limits_of
from ...dialects.graph.scalar import is_copy, yielded
from ..base import users
from ..cleanup import erase_unused
from ..ordering import sort_topologically

_Operand = SSAValue | float


class _Step(NamedTuple):
    """A map of one function, with each operand as a tile or as a number."""

    function: type[Operation] | None
    operands: tuple[_Operand, ...] = ()


def _step(op: object) -> _Step:
    if not isinstance(op, tile.MapOp) or not isinstance(
        last := yielded(op.body)[0].owner, Operation
    ):
        return _Step(None)
    tiles: dict[SSAValue, SSAValue] = dict(zip(op.body.block.args, op.inputs, strict=True))
    found = [tiles.get(value, constant_value(value)) for value in last.operands]
    operands = tuple(each for each in found if each is not None)
    return _Step(type(last), operands) if len(operands) == len(found) else _Step(None)


def _readers(value: SSAValue) -> Iterator[tuple[SSAValue, _Step]]:
    for op in dict.fromkeys(use.operation for use in value.uses):
        if (step := _step(op)).function:
            yield op.results[0], step


def _made_finite(peak: SSAValue) -> SSAValue | None:
    """A tile that is the peak wherever that is finite, and is never infinite."""
    largest = float(limits_of(tile.element(peak)).max)
    found: SSAValue | None = peak
    for function, limit in ((arith.MaximumfOp, -largest), (arith.MinimumfOp, largest)):
        wanted = _Step(function, (found, limit)) if found else None
        found = found and next((x for x, step in _readers(found) if step == wanted), None)
    return found


def _exponential(gap: SSAValue) -> tuple[SSAValue, tuple[object, ...]] | None:
    """The one use of a difference, if that is exp(a gap), with its function and its a."""
    slope: _Operand = 1.0
    while gap.has_one_use() and (reader := next(_readers(gap), None)):
        result, (function, (first, *others)) = reader
        if function in (math.ExpOp, math.Exp2Op):
            return result, (function, slope)
        if function is not arith.MulfOp or first is not gap or isinstance(others[0], SSAValue):
            break
        gap, slope = result, slope * others[0]
    return None


def _is_linear(op: Operation, weighed: SSAValue) -> bool:
    """In this operand, but for rounding."""
    if list(op.operands).count(weighed) != 1:
        return False
    if isinstance(op, tile.DotOp):
        return op.addend is None
    if isinstance(op, tile.BodyOp) and is_copy(op.body):
        return not isinstance(op, tile.ReduceOp) or op.monoid is Monoid.ADD
    function, operands = _step(op)
    if function is arith.SelectOp:
        return 0 in operands[1:]
    return function in (arith.ExtFOp, arith.TruncFOp, arith.MulfOp)


def _rescalings(weights: SSAValue, factor: SSAValue) -> dict[Operation, SSAValue] | None:
    """The products with the factor that all uses of the weights end in, each with its sum."""
    weighed, ends, seen = [weights], dict[Operation, SSAValue](), set[Operation]()
    for value in weighed:
        for op in users(value):
            if op in seen or op.parent is not weights.owner.parent or not _is_linear(op, value):
                return None
            seen.add(op)
            if _step(op) != _Step(arith.MulfOp, (value, factor)):
                weighed.append(op.results[0])
            elif tile.axes(op.results[0]) == tile.axes(value):
                ends[op] = value
    return ends if ends.keys() == users(factor) else None


def _carry(own: tile.ReduceOp, merged: SSAValue) -> bool:
    peak, source = own.result, own.inputs[0]
    shift, common = _made_finite(peak), _made_finite(merged)
    if not shift or not common or not shift.has_one_use():
        return False
    gaps = [
        next((x for x, step in _readers(b) if step == _Step(arith.SubfOp, (a, b))), None)
        for a, b in ((source, shift), (peak, common))
    ]
    weights, factor = (gap and _exponential(gap) for gap in gaps)
    if not weights or not factor or weights[1] != factor[1]:
        return False
    if not (ends := _rescalings(weights[0], factor[0])):
        return False
    shift.replace_all_uses_with(common)
    for op, total in ends.items():
        Rewriter.replace_op(op, [], [total])
    return True


def carry_peaks(loop: tile.ForOp) -> None:
    for carried, merged in zip(loop.carried, loop.updated, strict=True):
        function, operands = _step(merged.owner)
        own = operands[-1].owner if operands and isinstance(operands[-1], SSAValue) else None
        if (
            isinstance(own, tile.ReduceOp)
            and is_copy(own.body)
            and own.monoid in (Monoid.MAX, Monoid.MIN)
            and (function, operands[0]) == (own.monoid.op(tile.element(merged)), carried)
            and _carry(own, merged)
        ):
            erase_unused(loop)
            sort_topologically(loop.body.block)
