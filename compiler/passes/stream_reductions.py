"""Compute a reduction and the sums that depend on it in one pass over their axis.

Two rules remove the dependence. With c constant along the axis:

    sum(exp(x - c) * y)  =  sum(exp(x - m) * y) * exp(m - c)    where m = max(x)
    sum(w / c * y)       =  sum(w / m * y) * (m / c)            where m = max(|w|)

The weights that stay in a sum are at most 1, so it keeps the formula's range. Each slice can use
its own maximum, because the rules also rescale its sums to any other.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import f32
from xdsl.dialects.func import FuncOp
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import tile
from ..dialects.graph import (
    Access,
    ContractOp,
    FoldOp,
    Indices,
    MapOp,
    Monoid,
    Place,
    ReduceOp,
    Schedule,
    YieldOp,
    chunk_type,
)
from ..dialects.graph.arithmetic import constant, number_attr
from ..dialects.graph.formulas import zero_if_empty
from ..dialects.scope import free_values
from .base import FunctionPass, fresh_name, symbols_around, tensor_ops
from .builders import GraphBuilder, spread_schedule
from .cleanup import erase_repeats, erase_unused
from .dependent_sums import DependentSum, Factor, find_companions, find_dependent_sums, source_of


def _finite_shift(peak: SSAValue) -> Operation:
    """A slice of -inf alone must weigh nothing, where subtracting its maximum would give NaN."""
    lowest = np.finfo(np.float32 if peak.type == f32 else np.float64).min
    return arith.MaximumfOp(peak, constant(float(lowest), peak.type))


def _weight(x: SSAValue, shift: SSAValue) -> Operation:
    """The largest weight is 1, so `afn` may flush those too small to matter."""
    return math.ExpOp(arith.SubfOp(x, shift), arith.FastMathFlagsAttr([FastMathFlag.APPROX_FUNC]))


def _usable_scale(largest: SSAValue) -> Operation:
    """A number near it whose reciprocal is normal too."""
    tiny = float(np.finfo(np.float32 if largest.type == f32 else np.float64).tiny)
    above = arith.MaximumfOp(largest, constant(tiny, largest.type))
    return arith.MinimumfOp(above, constant(1 / tiny, largest.type))


def _reciprocal(largest: SSAValue) -> Operation:
    return arith.DivfOp(constant(1, largest.type), _usable_scale(largest))


def _rescaled_sum(a: SSAValue, a_weight: SSAValue, b: SSAValue, b_weight: SSAValue) -> Operation:
    return arith.AddfOp(arith.MulfOp(a, a_weight), arith.MulfOp(b, b_weight))


def _apply(builder: GraphBuilder, value: Access, factor: Factor) -> Access:
    name, op = ("quotient", arith.DivfOp) if factor.divides else ("product", arith.MulfOp)
    return builder.map(name, op, value, factor.access)


@dataclass
class _Stream:
    """The fold for one leading reduction and its dependent sums, all in the leader's indices."""

    leader: ReduceOp
    sums: list[DependentSum]
    companions: list[ReduceOp]
    """Left outside, these would need the source to be stored."""
    sources: list[Access] = field(init=False)

    def __post_init__(self) -> None:
        factors = [factor for total in self.sums for side in total.sides for factor in side]
        self.sources = list(dict.fromkeys([source_of(self.leader), *(f.access for f in factors)]))

    @property
    def is_shifted(self) -> bool:
        return self.leader.monoid is Monoid.MAX

    @property
    def is_scaled(self) -> bool:
        """Whether the weights are divided by the largest, which is then the last result."""
        return not self.is_shifted and any(total.moved_out for total in self.sums)

    @property
    def outputs(self) -> list[Indices]:
        others = (op.result.indices for op in [*self.companions, *[self.leader] * self.is_scaled])
        return [self.leader.result.indices, *(total.indices for total in self.sums), *others]

    def fold(self) -> FoldOp:
        axis, element = self.leader.reduced[0], self.leader.result.element
        chunk = fresh_name("chunk", symbols_around(self.leader))
        starts = [self.leader.monoid.identity(element), *(0.0 for _ in self.sums)]
        starts += [op.monoid.identity(element) for op in self.companions] + [0.0] * self.is_scaled
        summarize = self._summarize(axis, chunk)
        assert summarize.block.last_op
        combine = self._combine(summarize.block.last_op.operands)
        identities = [number_attr(start, element) for start in starts]
        return FoldOp(self.sources, self.outputs, axis, chunk, identities, summarize, combine)

    def _summarize(self, axis: str, chunk: str) -> Region:
        block = Block(arg_types=[chunk_type(source, axis, chunk) for source in self.sources])
        part: dict[Access, Access] = {}
        for source, argument in zip(self.sources, block.args, strict=True):
            argument.name_hint = "part"
            part[source] = Access(argument, source.indices)
        builder = GraphBuilder()
        x = part[source_of(self.leader)]

        def of_slice(op: ReduceOp) -> Access:
            terms, each = x, op.inputs[0].owner
            if op.inputs[0] is not source_of(self.leader).value:
                assert isinstance(each, MapOp)
                terms = builder.add("terms", MapOp([x], x.indices, each.body.clone()))
            name = "peak" if op.monoid is Monoid.MAX else "total"
            return builder.add(name, ReduceOp(op.monoid, terms, op.result.indices))

        lead = of_slice(self.leader)
        weight, largest = x, []
        if self.is_shifted:
            weight = builder.map("weight", _weight, x, builder.map("shift", _finite_shift, lead))
        elif self.is_scaled:
            sizes = builder.map("size", math.AbsFOp, x)
            largest = [builder.add("largest", ReduceOp(Monoid.MAX, sizes, lead.indices))]
            scale = builder.map("scale", _reciprocal, *largest)
            weight = builder.map("weight", arith.MulfOp, x, scale)
        summaries = [lead]
        for total in self.sums:
            sides = [
                reduce(
                    lambda value, f: _apply(builder, value, replace(f, access=part[f.access])),
                    side[1:],
                    weight if side[0].is_weight else part[side[0].access],
                )
                for side in total.sides
            ]
            op = (
                ContractOp(sides[0], sides[1], total.indices)
                if len(sides) == 2
                else ReduceOp(Monoid.ADD, sides[0], total.indices)
            )
            summaries.append(builder.add("total", op))
        summaries += [*map(of_slice, self.companions), *largest]
        block.add_ops([*builder.ops, YieldOp(*(summary.value for summary in summaries))])
        return Region(block)

    def _combine(self, summaries: Iterable[SSAValue]) -> Region:
        block = Block(arg_types=[summary.type for summary in summaries] * 2)
        states = list(map(Access, block.args, self.outputs * 2))
        earlier, later = states[: len(self.outputs)], states[len(self.outputs) :]
        for a, b in zip(earlier, later, strict=True):
            a.value.name_hint, b.value.name_hint = "earlier", "later"
        builder, pairs = GraphBuilder(), list(zip(earlier, later, strict=True))
        streamed, others = pairs[: 1 + len(self.sums)], pairs[1 + len(self.sums) :]
        largest: list[Access] = []
        if self.is_shifted:
            peak = builder.map("peak", arith.MaximumfOp, earlier[0], later[0])
            shift = builder.map("shift", _finite_shift, peak)
            a_weight, b_weight = (
                builder.map("rescale", _weight, side[0], shift) for side in (earlier, later)
            )
            merged = [peak] + [
                builder.map("total", _rescaled_sum, a, a_weight, b, b_weight)
                for a, b in streamed[1:]
            ]
        elif self.is_scaled:
            largest = [builder.map("largest", arith.MaximumfOp, *others.pop())]
            scale = builder.map("scale", _reciprocal, *largest)
            a_weight, b_weight = (
                builder.map(
                    "rescale", lambda x, y: arith.MulfOp(_usable_scale(x), y), side[-1], scale
                )
                for side in (earlier, later)
            )
            merged = [builder.map("total", arith.AddfOp, *streamed[0])] + [
                builder.map("total", _rescaled_sum, a, a_weight, b, b_weight)
                for a, b in streamed[1:]
            ]
        else:
            merged = [builder.map("total", arith.AddfOp, a, b) for a, b in streamed]
        for op, (a, b) in zip(self.companions, others, strict=True):
            merged.append(builder.map("total", op.monoid.op(a.element), a, b))
        merged += largest
        block.add_ops([*builder.ops, YieldOp(*(state.value for state in merged))])
        return Region(block)

    def finish(self, total: DependentSum, streamed: Access, fold: FoldOp) -> GraphBuilder:
        """What was moved out goes to the largest weight first, as it does in the formula."""
        builder, value = GraphBuilder(), streamed
        if total.shift or self.is_scaled:
            largest = (
                builder.map("correction", total.shift.formula, fold.produced[0], total.shift.access)
                if total.shift
                else builder.map("largest", _usable_scale, fold.produced[-1])
            )
            for factor in total.moved_out:
                largest = _apply(builder, largest, factor)
            value = _apply(builder, value, Factor(largest))
        extents = [total.op.extents[index] for index in total.op.reduced] if builder.ops else []
        name = total.op.result.value.name_hint or "total"
        builder.map(name, lambda x: reduce(zero_if_empty, extents, x), value)
        return builder

    def schedule(self, fold: FoldOp) -> Schedule:
        """The last sum's written loops, with those that not all results share moved outward."""
        last = self.sums[-1]
        place = last.op.schedule.place and Place.FUSED
        if last.schedule.loops is None:
            return Schedule(place)
        loops = [loop for loop in last.schedule.loops if loop.index in fold.kept + fold.reduced]
        loops.sort(key=lambda loop: loop.index in fold.shared + fold.reduced)
        return Schedule(place, loops=tuple(loops))


def _stream(leader: ReduceOp, sums: list[DependentSum]) -> None:
    stream = _Stream(leader, sums, find_companions(leader, sums))
    fold = stream.fold()
    fold.set_schedule(stream.schedule(fold))
    lead, *streamed = fold.produced
    Rewriter.insert_op(fold, InsertPoint.before(leader))
    for total, partial in zip(sums, streamed, strict=False):
        partial.value.name_hint = "streamed"
        ops = stream.finish(total, partial, fold).ops
        spread_schedule(ops, total.schedule)
        Rewriter.insert_op(ops, InsertPoint.before(total.op))
    # Only now, so that factors which name an earlier sum are redirected too.
    for total in sums:
        assert total.op.prev_op
        Rewriter.replace_op(total.op, [], total.op.prev_op.results)
    for op, result in zip(stream.companions, streamed[len(sums) :], strict=False):
        Rewriter.replace_op(op, [], [result.value])
    Rewriter.replace_op(leader, [], [lead.value])


def _sort_topologically(block: Block) -> None:
    """A fold reads what its last sum read, but its first result is needed earlier."""
    placed: dict[Operation, None] = {}
    for root in block.ops:
        pending = [root]
        while pending:
            owners = (value.owner for value in free_values(pending[-1]))
            here = (op for op in owners if isinstance(op, Operation) and op.parent is block)
            waiting = [op for op in here if op not in placed]
            if waiting:
                pending.extend(reversed(waiting))
            else:
                placed[pending.pop()] = None
    for op in placed:
        op.detach()
        block.add_op(op)


@dataclass(frozen=True)
class StreamReductions(FunctionPass):
    """Merge a reduction and the sums that depend on it into one fold, as in online softmax."""

    name = "stream-reductions"

    def run(self, function: FuncOp) -> None:
        if any(tile.kernels(function)):
            return  # Its loops are already fixed.
        for op in tensor_ops(function):
            block = op.parent
            if isinstance(op, ReduceOp) and block and (sums := find_dependent_sums(op)):
                _stream(op, sums)
                _sort_topologically(block)
                erase_unused(function)
                erase_repeats(function)
