"""The least and the greatest element of a tile that is built from coordinates, as scalars."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, i1, i64
from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.function import is_writable
from ...dialects.graph.arithmetic import constant, constant_value, predicate_of
from ...dialects.graph.scalar import yielded

_WIDE = (IndexType(), i64)
"""Narrower integers may wrap, which would break the order of the bounds."""
_RISING = (arith.AddiOp, arith.MaxSIOp, arith.MinSIOp, arith.IndexCastOp)


class Bounds(NamedTuple):
    """For a mask, `low` says that all of it holds, and `high` that some of it may."""

    low: SSAValue
    high: SSAValue

    @property
    def is_uniform(self) -> bool:
        return self.low is self.high


def _of(low: Operation, high: Operation) -> Bounds:
    return Bounds(low.results[0], high.results[0])


def _again(op: Operation, *operands: SSAValue) -> Operation:
    return op.create(operands=operands, result_types=op.result_types, properties=op.properties)


def negated(condition: SSAValue) -> SSAValue:
    return arith.XOrIOp(condition, constant(1, i1)).result


def _inverted(mask: Bounds) -> Bounds:
    return Bounds(negated(mask.high), negated(mask.low))


def _compare(op: arith.CmpiOp, a: Bounds, b: Bounds) -> Bounds | None:
    predicate = predicate_of(op)
    if predicate in ("sgt", "sge"):
        return _of(_again(op, a.low, b.high), _again(op, a.high, b.low))
    if predicate in ("slt", "sle"):
        return _of(_again(op, a.high, b.low), _again(op, a.low, b.high))
    if predicate not in ("eq", "ne"):
        return None
    overlap = arith.AndIOp(arith.CmpiOp(a.low, b.high, "sle"), arith.CmpiOp(b.low, a.high, "sle"))
    equal = Bounds(constant(0, i1), overlap.result)
    return equal if predicate == "eq" else _inverted(equal)


def _logic(op: Operation, operands: list[Bounds | None]) -> Bounds | None:
    if isinstance(op, arith.XOrIOp):
        return _inverted(mask) if (mask := operands[0]) and constant_value(op.rhs) else None
    if not isinstance(op, arith.AndIOp | arith.OrIOp) or not any(operands):
        return None
    a, b = (each or Bounds(constant(0, i1), constant(1, i1)) for each in operands)
    return _of(_again(op, a.low, b.low), _again(op, a.high, b.high))


def _scalar_bounds(op: Operation, operands: list[Bounds | None]) -> Bounds | None:
    known = [each for each in operands if each]
    is_known = len(known) == len(operands) and not isinstance(op, graph.ReadOp)
    if is_known and all(each.is_uniform for each in known):
        same = _again(op, *(each.low for each in known))
        return _of(same, same)
    if all(operand.type == i1 for operand in op.operands):
        return _logic(op, operands)
    if not is_known or not all(operand.type in _WIDE for operand in op.operands):
        return None
    if isinstance(op, arith.CmpiOp):
        return _compare(op, *known)
    if isinstance(op, arith.SubiOp):
        a, b = known
        return _of(_again(op, a.low, b.high), _again(op, a.high, b.low))
    is_scaling = isinstance(op, arith.MuliOp | arith.FloorDivSIOp)
    if op.results[0].type in _WIDE and (isinstance(op, _RISING) or is_scaling):
        ends = _of(_again(op, *(x.low for x in known)), _again(op, *(x.high for x in known)))
        if not is_scaling:
            return ends
        if known[1].is_uniform or (isinstance(op, arith.MuliOp) and known[0].is_uniform):
            return _of(arith.MinSIOp(*ends), arith.MaxSIOp(*ends))
    return None


class BoundsAnalysis:
    """Its results are ops in no block. `drop_unattached` erases those that stay so."""

    def __init__(self) -> None:
        self._known: dict[SSAValue, Bounds | None] = {}

    def of(self, value: SSAValue) -> Bounds | None:
        if value not in self._known:
            self._known[value] = self._find(value)
        return self._known[value]

    def _find(self, value: SSAValue) -> Bounds | None:
        op = value.owner
        if isinstance(op, tile.IotaOp):
            return _of(tile.FirstOp(op.span), tile.LastOp(op.span))
        if isinstance(op, tile.LoadOp):
            if is_writable(op.source) or any(tile.span_of(span).size > 1 for span in op.spans):
                return None
            read = graph.ReadOp(op.source, [tile.FirstOp(span).result for span in op.spans])
            return _of(read, read)
        if not isinstance(op, tile.MapOp):
            return None
        inner: dict[SSAValue, Bounds | None] = dict(
            zip(op.body.block.args, map(self.of, op.inputs), strict=True)
        )

        def look_up(scalar: SSAValue) -> Bounds | None:
            return inner.get(scalar, Bounds(scalar, scalar))

        for each in list(op.body.block.ops)[:-1]:
            inner[each.results[0]] = _scalar_bounds(each, list(map(look_up, each.operands)))
        return look_up(yielded(op.body)[0])


def drop_unattached(around: Operation) -> None:
    """Erase the ops in no block that use values from inside an op, or that such ops use."""
    used = {value for op in around.walk() for value in (*op.operands, *op.results)}
    pending = list(used)
    while pending:
        for op in {use.operation for use in pending.pop().uses if use.operation.parent is None}:
            pending += [*op.results, *op.operands]
            op.drop_all_references()
