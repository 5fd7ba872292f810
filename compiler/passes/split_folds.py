"""Share a kernel's fold among workers, for when its grid has too few points to occupy them.

One kernel summarises a part of the axis at each point of a larger grid. In the original kernel,
the fold then only merges those summaries.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.effects import is_pure, memories_read
from ..dialects.function import memories_written
from ..dialects.graph.arithmetic import extent_value as index
from ..dialects.graph.scalar import attach
from ..dialects.scope import free_values
from ..dialects.tile.positions import is_counter
from .base import FunctionPass, fresh_name, symbols_around
from .builders import BlockBuilder, ceil_div
from .cleanup import erase_unused
from .machines import Machine, machine_of

_PARTS_PER_WORKER = 2


def _first_fold(kernel: tile.KernelOp) -> tile.FoldOp | None:
    """If all before it can be repeated, and what it reads stays as it is."""
    if not memories_written(kernel).isdisjoint(memories_read(kernel)):
        return None
    first = next((op for op in kernel.body.block.ops if not _is_repeatable(op)), None)
    return first if isinstance(first, tile.FoldOp) else None


def _is_repeatable(op: Operation) -> bool:
    return isinstance(op, tile.ComputeOp | tile.LoadOp) or is_pure(op)


def _windows(
    builder: BlockBuilder, buffers: list[SSAValue], counters: list[SSAValue]
) -> list[SSAValue]:
    """The buffers at the counters' positions, which are their first axes."""
    if not counters:
        return buffers
    cuts = [graph.Cut(builder.add(tile.FirstOp(span), span.name_hint)) for span in counters]
    rest = [None] * (len(graph.tensor_type(buffers[0]).shape) - len(cuts))
    return [builder.add(graph.ViewOp(each, [*cuts, *rest]), each.name_hint) for each in buffers]


def _summarize_part(
    kernel: tile.KernelOp, fold: tile.FoldOp, parts: str, step: SSAValue, buffers: list[SSAValue]
) -> tile.KernelOp:
    builder, given = BlockBuilder(), dict[SSAValue, SSAValue]()
    builder.block = block = Block(arg_types=[*kernel.body.block.arg_types])
    for old, new in zip(kernel.grid, block.args, strict=True):
        given[old], new.name_hint = new, old.name_hint
    part = block.insert_arg(tile.SpanType(tile.Span(parts, 1)), len(block.args))
    part.name_hint = "part"
    start = builder.add(arith.MuliOp(tile.FirstOp(part), step), "start")
    stop = builder.add(arith.AddiOp(start, step), "stop")
    for op in kernel.body.block.ops:
        block.add_op(copy := op.clone(given))
        if op is fold:
            break
    assert isinstance(copy, tile.FoldOp)  # pyright: ignore[reportPossiblyUnboundVariable]
    header, first = Block(), tile.FirstOp(copy.span)
    is_outside = arith.OrIOp(arith.CmpiOp(first, start, "slt"), arith.CmpiOp(first, stop, "sge"))
    attach(tile.SkipOp(is_outside.result), header)
    Rewriter.inline_block(header, InsertPoint.at_start(copy.summarize.block))
    counters = [given[span] for span in kernel.grid if is_counter(span)]
    spans = [part, *(given[span] for span in kernel.grid if not is_counter(span))]
    for summary, window in zip(copy.summaries, _windows(builder, buffers, counters), strict=True):
        spread = builder.add(tile.MapOp([summary], spans), summary.name_hint)
        block.add_op(tile.StoreOp(spread, window, spans))
    return tile.KernelOp(Region(block))


def _merge_parts(
    kernel: tile.KernelOp, fold: tile.FoldOp, parts: str, buffers: list[SSAValue]
) -> None:
    counters = [span for span in kernel.grid if is_counter(span)]
    spans = [span for span in kernel.grid if span not in counters]
    builder = BlockBuilder()
    windows = _windows(builder, buffers, list(counters))
    Rewriter.inline_block(builder.block, InsertPoint.before(fold))
    builder.block = body = Block(arg_types=[tile.SpanType(tile.Span(parts, 1))])
    body.args[0].name_hint = "part"
    summaries: list[SSAValue] = []
    for window, summary in zip(windows, fold.summaries, strict=True):
        stored = builder.add(tile.LoadOp(window, [body.args[0], *spans]), summary.name_hint)
        # It is the same all along the spans that the summary lacks, so any element will do.
        kept = tile.ReduceOp([stored], tile.axes(summary), monoid=graph.Monoid.MAX)
        summaries.append(builder.add(kept, summary.name_hint))
    body.add_op(graph.YieldOp(*summaries))
    combine = Rewriter.move_region_contents_to_new_regions(fold.combine)
    Rewriter.replace_op(fold, tile.FoldOp(None, fold.identities.data, Region(body), combine))


def _whole_levels(tiles: SSAValue, machine: Machine) -> SSAValue:
    """The largest unit of levels that is no more than this, so that parts merge as levels do."""
    unit = index(machine.run)
    for level in range(1, machine.levels):
        larger = index(machine.run * 16**level)
        unit = arith.SelectOp(arith.CmpiOp(larger, tiles, "sle"), larger, unit).result
    return unit


def _split(kernel: tile.KernelOp, fold: tile.FoldOp, machine: Machine) -> None:
    extent, size, _ = tile.span_of(fold.span)
    builder, grid = BlockBuilder(), [tile.span_of(span) for span in kernel.grid]
    points = reduce(arith.MuliOp, (ceil_div(index(n), index(by)) for n, by, _ in grid), index(1))
    busy = arith.MuliOp(graph.WorkersOp(), index(_PARTS_PER_WORKER))
    wanted = ceil_div(busy, builder.add(arith.MaxSIOp(points, index(1)), "points"))
    length = builder.add(index(extent))
    tiles = ceil_div(length, builder.add(arith.MuliOp(wanted, index(size))))
    each = builder.add(arith.MaxSIOp(tiles, index(1)))
    each = _whole_levels(each, machine) if machine.splits_by_levels else each
    step = builder.add(arith.MuliOp(each, index(size)), "step")
    parts = fresh_name("parts", symbols_around(kernel))
    builder.block.add_op(graph.BindOp(parts, builder.add(ceil_div(length, step))))
    counters = [tile.span_of(span).extent for span in kernel.grid if is_counter(span)]
    others = [tile.span_of(span).extent for span in kernel.grid if not is_counter(span)]
    buffers = [
        builder.add(
            graph.AllocOp(graph.TensorType.of((*counters, parts, *others), tile.element(summary))),
            f"{summary.name_hint or 'summary'}_parts",
        )
        for summary in fold.summaries
    ]
    builder.block.add_op(_summarize_part(kernel, fold, parts, step, buffers))
    Rewriter.inline_block(builder.block, InsertPoint.before(kernel))
    _merge_parts(kernel, fold, parts, buffers)


def _is_split(fold: tile.FoldOp) -> bool:
    """Whether it goes through a part, or through the parts, already."""
    sized = (value.owner for value in free_values(fold))
    return tile.span_of(fold.span).size == 1 or any(map(_follows_from_workers, sized))


def _follows_from_workers(op: Operation | Block) -> bool:
    if not isinstance(op, Operation) or op.regions:
        return False
    return isinstance(op, graph.WorkersOp) or (
        isinstance(op, arith.SignlessIntegerBinaryOperation | arith.SelectOp | arith.CmpiOp)
        and any(_follows_from_workers(value.owner) for value in op.operands)
    )


@dataclass(frozen=True)
class SplitFolds(FunctionPass):
    """Give the parts of each kernel's first fold to workers, and merge their summaries."""

    name = "split-folds"

    kernels: tuple[int, ...] | None = None
    """Only these, counted from 0."""
    target: str = "c"

    def run(self, function: FuncOp) -> None:
        for number, kernel in enumerate(list(tile.kernels(function))):
            fold = _first_fold(kernel) if self.kernels is None or number in self.kernels else None
            if fold is None or _is_split(fold):
                continue
            extent, size, _ = tile.span_of(fold.span)
            if isinstance(extent, str) or extent > size:
                _split(kernel, fold, machine_of(self.target))
        erase_unused(function)
