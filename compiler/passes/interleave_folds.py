"""Give vector lanes to a fold that merges one element at a time, and may do so in any order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ..dialects import graph
from ..dialects.function import unit_stride_axis
from ..dialects.graph import Access, Affine, Extent, FoldOp, Indices, Loop, MapOp, Monoid, Place
from ..dialects.graph.arithmetic import extent_value as index
from ..dialects.graph.element_folds import element_fold, elementwise_combine
from ..dialects.graph.scalar import yielded
from .base import FunctionPass, fresh_name, rewrite, sources_of, symbols_around
from .cleanup import erase_unused
from .sizes import Sizes
from .windows import Window, WindowBuilder

_FEW_LANES, _MANY_LANES = 32, 256
"""More lanes make fewer steps, but must be merged at the end."""
_LENGTH_FOR_FEW, _LENGTH_FOR_MANY = 128, 2**15
_VECTOR = 8
_ROWS = 64


def _is_element(summary: SSAValue, part: SSAValue, fold: FoldOp) -> bool:
    op = summary.owner
    return (
        isinstance(op, graph.ReduceOp)
        and op.monoid is Monoid.MAX
        and op.accesses == [Access(part, fold.input_indices.data[0])]
        and op.kept == fold.kept
    )


def _scalar_bodies(fold: FoldOp) -> list[Region] | None:
    """Those of its `combine`, if the fold is as `element_fold` builds it."""
    kept, summaries, parts = fold.kept, yielded(fold.summarize), fold.summarize.block.args
    halves = [Access(half, kept) for half in fold.combine.block.args]
    merges = [op for value in yielded(fold.combine) if isinstance(op := value.owner, MapOp)]
    is_plain = (
        len(merges) == len(summaries) == len(parts)
        and len(set(fold.input_indices.data)) == len(set(fold.output_indices.data)) == 1
        and all(op.accesses == halves and op.kept == kept for op in merges)
        and all(_is_element(x, part, fold) for x, part in zip(summaries, parts, strict=True))
    )
    return [op.body for op in merges] if is_plain else None


def _indices_along_memory(fold: FoldOp) -> set[str]:
    found = (x for source in fold.accesses for x in sources_of(source))
    stored = (x for x in found if not isinstance(x.value.owner, MapOp | graph.LoadOp))
    return {x.indices[unit] for x in stored if (unit := unit_stride_axis(x.value)) is not None}


class _Interleaver(WindowBuilder):
    """No lane is ever empty, since a `combine` that divides by a count fails on two identities."""

    def __init__(self, fold: FoldOp, bodies: Sequence[Region], taken: set[str]) -> None:
        super().__init__()
        self.fold, self.bodies, self.taken = fold, bodies, taken
        self.axis, self.kept = fold.axis.data, fold.kept
        self.extents = {name: fold.extents[name] for name in self.kept}

    def _bind(self, stem: str, size: Operation | SSAValue, limit: int | None = None) -> str:
        symbol = fresh_name(stem, self.taken)
        self.block.add_op(graph.BindOp(symbol, self.add(size), limit))
        return symbol

    def _windows(self, position: Affine, extents: dict[str, Extent]) -> list[Access]:
        def window(source: Access) -> Access:
            at = tuple(position if x == self.axis else Affine.of(x) for x in source.indices)
            gather = Window(at, self.extents | extents).gather(source.value)
            self.add(gather, source.value.name_hint)
            return gather.result

        return list(map(window, self.fold.accesses))

    def _folded(self, sources: Sequence[Access], axis: str, rows: Indices = ()) -> FoldOp:
        kept = tuple(name for name in sources[0].indices if name != axis)
        merge, one = elementwise_combine(sources, kept, self.bodies), fresh_name("one", self.taken)
        fold = element_fold(sources, axis, one, self.fold.identities.data, merge)
        _size_rows(fold, rows)
        self.block.add_op(fold)
        return fold

    def _with_rest(self, totals: Sequence[Access], first: SSAValue, count: str) -> list[SSAValue]:
        at = Affine.of(self.axis) + self.term(first)
        rest = self._folded(self._windows(at, {self.axis: count}), self.axis, self.kept).produced
        has_rest, results = self.add(arith.CmpiOp(index(count), index(0), "sgt")), list[SSAValue]()
        for total, body in zip(totals, self.bodies, strict=True):
            self.add(both := MapOp([*totals, *rest], self.kept, body.clone()), "summary")
            chosen = MapOp([both.result, total], self.kept, lambda *x: arith.SelectOp(has_rest, *x))
            results.append(self.add(chosen, "summary"))
        return results

    def interleave(self, width: int) -> Sequence[SSAValue]:
        extent = self.fold.extents[self.axis]
        lane, length = fresh_name("lane", set(self.fold.extents)), self.add(index(extent))
        if isinstance(extent, int) and extent % width == 0:
            return self._in_lanes(lane, width, width, extent // width).outputs
        filled = self.add(arith.MinSIOp(length, index(width)))
        steps = self.add(arith.FloorDivSIOp(length, arith.MaxSIOp(filled, index(1))))
        totals = self._in_lanes(
            lane, width, self._bind("lanes", filled, width), self._bind("steps", steps)
        )
        first = self.add(arith.MuliOp(steps, filled), "first")
        rest = self._bind("rest", arith.SubiOp(length, first), width)
        return self._with_rest(totals.produced, first, rest)

    def _in_lanes(self, lane: str, width: int, lanes: Extent, steps: Extent) -> FoldOp:
        at = Affine.of(self.axis) * Affine.size(width) + Affine.of(lane)
        wide = self._folded(self._windows(at, {self.axis: steps, lane: lanes}), self.axis)
        # Fused, it would be computed for one lane at a time.
        wide.set_schedule(replace(wide.schedule, place=Place.KERNEL))
        return self._folded(wide.produced, lane, self.kept)


def _size_rows(fold: FoldOp, rows: Indices) -> None:
    """Where the folded index runs along memory, the lanes go across it."""
    loops = (*(Loop(name, _ROWS) for name in rows[-1:]), Loop(fold.axis.data, 1))
    fold.set_schedule(replace(fold.schedule, loops=loops))


@dataclass
class InterleaveFold(RewritePattern):
    sizes: Sizes
    taken: set[str]

    def _is_at_least(self, fold: FoldOp, name: str, least: int, unknown: bool) -> bool:
        return bool((self.sizes.of(fold.extents[name], fold) >= least).decide(unknown))

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: FoldOp, rewriter: PatternRewriter, /) -> None:
        if op.each and op.schedule.loops is None:
            _size_rows(op, ())
        if not op.commutes or op.schedule.place or not (bodies := _scalar_bodies(op)):
            return
        axis, along = op.axis.data, _indices_along_memory(op) or {op.input_indices.data[0][-1]}
        if axis not in along and all(self._is_at_least(op, x, _VECTOR, True) for x in along):
            return
        if not self._is_at_least(op, axis, _LENGTH_FOR_FEW, True):
            _size_rows(op, op.kept)
            return
        is_long = self._is_at_least(op, axis, _LENGTH_FOR_MANY, False)
        builder = _Interleaver(op, bodies, self.taken)
        results = builder.interleave(_MANY_LANES if is_long else _FEW_LANES)
        ops = list(builder.block.ops)
        for each in ops:
            each.detach()
            each.location = op.location
        rewriter.replace(op, ops, results)


@dataclass(frozen=True)
class InterleaveFolds(FunctionPass):
    """Deal the elements of each fold that commutes to lanes, unless a kept axis can give those.

    One fold merges whole rows of lanes, a second the lanes, and a third what is left of the axis.
    """

    name = "interleave-folds"

    def run(self, function: FuncOp) -> None:
        if any(isinstance(op, FoldOp) and op.each for op in function.walk()):
            rewrite(function, InterleaveFold(Sizes(function), symbols_around(function)))
            erase_unused(function)
