"""The least and the greatest element of a tile of coordinates, or of data, as scalars."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IndexType, i1
from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.graph.arithmetic import constant, constant_value, predicate_of
from ...dialects.graph.attributes import INTEGER_TYPES
from ...dialects.graph.formulas import converted
from ...dialects.graph.scalar import yielded

_RISING = (arith.AddiOp, arith.MaxSIOp, arith.MinSIOp)
_SIGNED_CASTS = (arith.IndexCastOp, arith.ExtSIOp, arith.TruncIOp)
_RISING_FLOATS = (arith.ExtFOp, arith.TruncFOp, arith.SIToFPOp, arith.MaximumfOp, arith.MinimumfOp)
_OPPOSITES = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}


class Bounds(NamedTuple):
    """For a mask, `low` says that all of it holds, and `high` that some of it may."""

    low: SSAValue
    high: SSAValue
    provided: tuple[SSAValue, ...] = ()
    """They hold if these do: that no integer has wrapped, and no sum of floats is infinite."""

    @property
    def ends(self) -> tuple[SSAValue, SSAValue]:
        return self.low, self.high

    @property
    def is_uniform(self) -> bool:
        return self.low is self.high


def _of(low: Operation | SSAValue, high: Operation | SSAValue) -> Bounds:
    return Bounds(SSAValue.get(low), SSAValue.get(high))


def _again(op: Operation, *operands: SSAValue) -> Operation:
    return op.create(operands=operands, result_types=op.result_types, properties=op.properties)


def negated(condition: SSAValue) -> SSAValue:
    return arith.XOrIOp(condition, constant(1, i1)).result


def all_of(*conditions: SSAValue | Operation) -> SSAValue:
    return SSAValue.get(reduce(arith.AndIOp, conditions))


def are_finite(low: SSAValue, high: SSAValue) -> SSAValue:
    return arith.CmpfOp(arith.SubfOp(high, low), constant(float("inf"), low.type), "olt").result


def _inverted(mask: Bounds) -> Bounds:
    return Bounds(negated(mask.high), negated(mask.low))


def _compare(op: arith.CmpiOp | arith.CmpfOp, a: Bounds, b: Bounds) -> Bounds | None:
    """A bound of floats is NaN if any of them is, and then decides nothing."""
    predicate, is_float = predicate_of(op), isinstance(op, arith.CmpfOp)

    def holds(relation: str, x: SSAValue, y: SSAValue) -> SSAValue:
        return (
            arith.CmpfOp(x, y, f"o{relation}") if is_float else arith.CmpiOp(x, y, f"s{relation}")
        ).result

    relation = predicate[-2:]
    if relation in _OPPOSITES and (is_float or predicate.startswith("s")):
        surest, best = ((a.low, b.high), (a.high, b.low))[:: 1 if relation[0] == "g" else -1]
        may = negated(holds(_OPPOSITES[relation], *best)) if is_float else holds(relation, *best)
        return Bounds(holds(relation, *surest), may)
    if relation not in ("eq", "ne"):
        return None
    apart = arith.OrIOp(holds("gt", a.low, b.high), holds("gt", b.low, a.high)).result
    equal = Bounds(all_of(holds("le", a.high, b.low), holds("le", b.high, a.low)), negated(apart))
    return equal if relation == "eq" else _inverted(equal)


def _logic(op: Operation, operands: list[Bounds | None]) -> Bounds | None:
    if isinstance(op, arith.XOrIOp):
        return _inverted(mask) if (mask := operands[0]) and constant_value(op.rhs) else None
    if not isinstance(op, arith.AndIOp | arith.OrIOp) or not any(operands):
        return None
    a, b = (each or Bounds(constant(0, i1), constant(1, i1)) for each in operands)
    return _of(_again(op, a.low, b.low), _again(op, a.high, b.high))


def _as_index(bounds: Bounds) -> Bounds:
    """Integers are bounded in 64 bits, where narrower ones show that they would wrap."""
    if bounds.low.type not in INTEGER_TYPES:
        return bounds
    low = converted(bounds.low, IndexType())
    return Bounds(low, low if bounds.is_uniform else converted(bounds.high, IndexType()))


def _integers(op: Operation, known: list[Bounds]) -> Bounds | None:
    a, b = known[0], known[-1]
    if isinstance(op, _SIGNED_CASTS):
        return a
    if isinstance(op, arith.ExtUIOp) and op.input.type == i1:
        one, zero = constant(1, IndexType()), constant(0, IndexType())
        return _of(*(arith.SelectOp(x, one, zero) for x in a.ends))
    if isinstance(op, arith.ExtUIOp):
        return a._replace(provided=(arith.CmpiOp(a.low, constant(0, IndexType()), "sge").result,))
    if isinstance(op, arith.SubiOp):
        return _of(arith.SubiOp(a.low, b.high), arith.SubiOp(a.high, b.low))
    if isinstance(op, arith.SelectOp):
        return _of(arith.MinSIOp(known[1].low, b.low), arith.MaxSIOp(known[1].high, b.high))
    is_scaling = isinstance(op, arith.MuliOp | arith.FloorDivSIOp) and b.is_uniform
    is_scaling |= isinstance(op, arith.MuliOp) and a.is_uniform
    if not is_scaling and not isinstance(op, _RISING):
        return None
    pairs = zip(a.ends, b.ends, strict=True)
    low, high = (op.create(operands=each, result_types=[IndexType()]) for each in pairs)
    return _of(arith.MinSIOp(low, high), arith.MaxSIOp(low, high)) if is_scaling else _of(low, high)


def _floats(op: Operation, known: list[Bounds]) -> Bounds | None:
    a, b, element = known[0], known[-1], op.results[0].type
    if isinstance(op, _RISING_FLOATS):
        ends = (
            [converted(x.ends[end], y.type) for x, y in zip(known, op.operands, strict=True)]
            for end in (0, 1)
        )
        return _of(*(_again(op, *each) for each in ends))
    if isinstance(op, arith.UIToFPOp) and op.input.type == i1:
        return _of(_again(op, a.low), _again(op, a.high))
    if isinstance(op, arith.NegfOp):
        return _of(_again(op, a.high), _again(op, a.low))
    if isinstance(op, math.AbsFOp):
        least = arith.MaximumfOp(
            arith.MaximumfOp(a.low, arith.NegfOp(a.high)), constant(0, element)
        )
        return _of(least, arith.MaximumfOp(a.high, arith.NegfOp(a.low)))
    if not isinstance(op, arith.AddfOp | arith.SubfOp):
        return None
    b = Bounds(b.high, b.low) if isinstance(op, arith.SubfOp) else b
    low, high = _of(_again(op, a.low, b.low), _again(op, a.high, b.high)).ends
    return Bounds(low, high, (are_finite(low, high),))


class BoundsAnalysis:
    """Its results are ops in no block. `drop_unattached` erases those that stay so."""

    def __init__(self, of_data: Callable[[tile.LoadOp], Bounds | None], may_wrap: bool) -> None:
        self._known: dict[SSAValue, Bounds | None] = {}
        self._of_data, self._may_wrap = of_data, may_wrap

    def of(self, value: SSAValue) -> Bounds | None:
        if value not in self._known:
            self._known[value] = self._find(value)
        return self._known[value]

    def _find(self, value: SSAValue) -> Bounds | None:
        op = value.owner
        if isinstance(op, tile.IotaOp):
            return _of(tile.FirstOp(op.span), tile.LastOp(op.span))
        if isinstance(op, tile.LoadOp):
            return self._of_data(op)
        if not isinstance(op, tile.MapOp):
            return None
        tiles: dict[SSAValue, SSAValue] = dict(zip(op.body.block.args, op.inputs, strict=True))
        inner: dict[SSAValue, Bounds | None] = {}

        def look_up(scalar: SSAValue) -> Bounds | None:
            if scalar in tiles:
                return self.of(tiles[scalar])
            return inner.get(scalar, Bounds(scalar, scalar))

        for each in list(op.body.block.ops)[:-1]:
            inner[each.results[0]] = self._scalar(each, list(map(look_up, each.operands)))
        return look_up(yielded(op.body)[0])

    def _scalar(self, op: Operation, operands: list[Bounds | None]) -> Bounds | None:
        known = [each for each in operands if each]
        is_known = len(known) == len(operands) and not isinstance(op, graph.ReadOp)
        if is_known and all(each.is_uniform for each in known):
            same = _again(op, *(each.low for each in known))
            return _of(same, same)
        if op.results[0].type == i1 and all(operand.type == i1 for operand in op.operands):
            return _logic(op, operands)
        if not is_known:
            return None
        provided = tuple(dict.fromkeys(x for each in known for x in each.provided))
        known, element = list(map(_as_index, known)), op.results[0].type
        if isinstance(op, arith.CmpiOp | arith.CmpfOp):
            mask = _compare(op, *known)
            if not mask or not provided:
                return mask
            return _of(
                all_of(mask.low, *provided), arith.OrIOp(mask.high, negated(all_of(*provided)))
            )
        found = (_integers if element in INTEGER_TYPES else _floats)(op, known)
        if found and element in INTEGER_TYPES and ELEMENT_BYTES[element] < 8 and self._may_wrap:
            edge = 2 ** (8 * ELEMENT_BYTES[element] - 1)
            provided += (
                arith.CmpiOp(found.low, constant(-edge, IndexType()), "sge").result,
                arith.CmpiOp(found.high, constant(edge, IndexType()), "slt").result,
            )
        return found and found._replace(provided=found.provided + provided)


def drop_unattached(around: Operation) -> None:
    """Erase the ops in no block that use values from inside an op, or that such ops use."""
    used = {value for op in around.walk() for value in (*op.operands, *op.results)}
    pending = list(used)
    while pending:
        for op in {use.operation for use in pending.pop().uses if use.operation.parent is None}:
            pending += [*op.results, *op.operands]
            op.drop_all_references()
