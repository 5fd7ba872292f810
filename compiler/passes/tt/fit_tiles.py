"""Fit a kernel's tiles to the hardware's, which have two axes of 32.

Each tile keeps at most two wide spans, of a multiple of 32 positions. Its other spans are cut to
one position. The spans of products come first, and then those that lie along tiles in memory.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects import graph, tile, tt
from ...dialects.graph.scalar import sole_function
from ...dialects.tile.values import tile_type
from ..base import FunctionPass, users
from .indexing import Access, Indexing, is_wide, wide


def _values(around: Operation) -> Iterator[SSAValue]:
    for op in around.walk():
        for region in op.regions:
            for block in region.blocks:
                yield from block.args
        yield from op.results


def _takes_single_elements(fold: tile.FoldOp) -> bool:
    """A fold `as one each` reads its element as a maximum, but merges in some other way."""
    inside = (op for op in fold.summarize.block.ops if isinstance(op, tile.ComputeOp))
    merges = (op for op in fold.combine.block.ops if isinstance(op, tile.MapOp))
    along = [op for op in inside if fold.span in op.reduced]
    return (
        tile.span_of(fold.span).size == 1
        and bool(along)
        and all(isinstance(op, tile.ReduceOp) and op.monoid is graph.Monoid.MAX for op in along)
        and not all(isinstance(sole_function(op.body), arith.MaximumfOp) for op in merges)
    )


def _is_fixed(span: SSAValue) -> bool:
    """Whether the results may depend on where its axis is cut."""
    loop = span.owner.parent_op()
    if isinstance(loop, tile.ForOp) and loop.initial:
        return True
    if isinstance(loop, tile.FoldOp) and _takes_single_elements(loop):
        return True
    return any(isinstance(op, tile.BoundOp) for op in users(span))


def _irregular_spans(op: Operation, indexing: Indexing) -> set[SSAValue]:
    """Those along which only a processor can compute an integer, a position at a time."""
    if isinstance(op, graph.ReadOp) and not tt.is_table(op.tensor):
        indices = (slopes or {} for slopes in indexing.index_slopes(op))
        return {span for slopes in indices for span, slope in slopes.items() if slope is None}
    if isinstance(op, tile.LoadOp | graph.ReadOp | arith.FloorDivSIOp):
        return set(indexing.slopes(op.results[0]) or ())
    return set()


def _choose_wide(kernel: tile.KernelOp, spans: list[SSAValue], fixed: set[SSAValue]) -> set[object]:
    indexing, ops = Indexing(), list(kernel.walk())
    tiles = {tile.axes(value) for value in _values(kernel) if isinstance(value.type, TensorType)}
    tiles |= {tile.all_axes(op.inputs) for op in ops if isinstance(op, tile.ReduceOp)}
    narrow = {span for span in spans if span in fixed or tile.span_of(span).extent == 1}
    votes = Counter[SSAValue]()
    for op in ops:
        # With two such spans a tile would be one element, and lowering refuses that instead.
        if len(wide(irregular := _irregular_spans(op, indexing))) < 2:
            narrow |= irregular
        if isinstance(op, Access):
            votes.update(span for span, steps in indexing.steps(op).items() if any(steps[-2:]))
    ranked = sorted(spans, key=lambda span: (votes[span], is_wide(span)))[::-1]
    ranked = [span for span in ranked if span not in narrow]
    first: list[SSAValue] = []
    for op in ops:
        if isinstance(op, tile.DotOp):
            left, right = (set(tile.axes(factor)) for factor in op.factors)
            for part in (left - right, right - left, set(op.reduced)):
                first += [span for span in ranked if span in part][:1]
    chosen: set[object] = set(wide(fixed))
    for span in (*first, *(span for span in ranked if votes[span] or is_wide(span))):
        if all(len(chosen.union([span]).intersection(axes)) <= 2 for axes in tiles if span in axes):
            chosen.add(span)
    return chosen


def _fit(kernel: tile.KernelOp, limits: dict[graph.Extent, int]) -> None:
    spans = [value for value in _values(kernel) if isinstance(value.type, tile.SpanType)]
    fixed = set(filter(_is_fixed, spans))
    for op in kernel.walk():
        if isinstance(op, tile.ComputeOp):
            loops = {span: span.owner.parent_op() for span in op.reduced}
            fixed |= {span for span, loop in loops.items() if not isinstance(loop, tile.FoldOp)}
    chosen = _choose_wide(kernel, spans, fixed)
    for span in (span for span in spans if span not in fixed):
        extent, size, lanes = tile.span_of(span)
        size = min(size, extent if isinstance(extent, int) else limits.get(extent, size))
        size = max(1, -(-size // tt.EDGE)) * tt.EDGE if span in chosen else 1
        Rewriter.replace_value_with_new_type(span, tile.SpanType(tile.Span(extent, size, lanes)))
    for value in [value for value in _values(kernel) if isinstance(value.type, TensorType)]:
        fitted = tile_type(tile.axes(value), tile.element(value))
        if fitted != value.type:
            Rewriter.replace_value_with_new_type(value, fitted)


@dataclass(frozen=True)
class FitTiles(FunctionPass):
    """Give each tile at most two wide spans, in multiples of the hardware's 32."""

    name = "tt-fit-tiles"

    def run(self, function: FuncOp) -> None:
        binds = (op for op in function.walk() if isinstance(op, graph.BindOp))
        limits: dict[graph.Extent, int] = {op.symbol.data: op.largest for op in binds}
        for kernel in list(tile.kernels(function)):
            _fit(kernel, limits)
