"""Give each op that ends a kernel its buffers and its loop nest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.function import is_ein, return_op
from ..dialects.graph.arithmetic import extent_value
from ..dialects.graph.scalar import attach, identity
from .base import FunctionPass, give_stores_kernels, is_stored_whole, sole_store, tensor_ops, whole
from .builders import GraphBuilder
from .cleanup import erase_unused
from .tiler import Tiler, complete_loops, span_type


def _copy_aliased_outputs(function: FuncOp) -> None:
    """Each output needs a buffer of its own, even one that is an input or is returned twice."""
    op, builder = return_op(function), GraphBuilder()
    seen: set[SSAValue] = set(function.args)
    for position, value in enumerate(op.arguments):
        if value in seen or isinstance(value.owner, graph.ViewOp):
            op.operands[position] = builder.map("copy", identity, whole(value)).value
        seen.add(value)
    Rewriter.insert_op(builder.ops, InsertPoint.before(op))


def _results_lacking_axes(op: graph.IndexedOp) -> list[tuple[tuple[str, ...], list[int]]]:
    """Where an axis that only some results have is empty, the others need their own loops."""
    if not isinstance(op, graph.FoldOp):
        return []
    may_be_empty = [i for i in op.kept if isinstance(op.extents[i], str) or not op.extents[i]]
    groups: dict[tuple[str, ...], list[int]] = {}
    for number, indices in enumerate(op.output_indices.data):
        groups.setdefault(tuple(i for i in may_be_empty if i not in indices), []).append(number)
    return [
        (lacking, op.with_dependencies(numbers)) for lacking, numbers in groups.items() if lacking
    ]


def _make_kernel(op: graph.IndexedOp) -> None:
    schedule, extents = op.schedule, op.extents
    named = {loop.index for loop in (*(schedule.grid or ()), *(schedule.loops or ()))}
    parallel = [index for index in op.shared if index not in named and schedule.grid is None]
    grid = complete_loops(
        op, schedule.grid or (), [x.index for x in schedule.grid or ()] + parallel
    )
    looped = {loop.index for loop in schedule.loops or ()}
    in_grid = {loop.index for loop in grid}
    sequential = [i for i in op.kept + op.reduced if i in looped or i not in in_grid]
    body = Block(
        arg_types=[span_type(extents[x.index], x, None, x.index == schedule.lanes) for x in grid]
    )
    spans: dict[str, SSAValue] = {}
    for loop, span in zip(grid, body.args, strict=True):
        span.name_hint, spans[loop.index] = loop.index, span
    store = sole_store(op)
    allocs = [] if store else [graph.AllocOp(result.type) for result in op.outputs]
    buffers = [store.memory] if store else [alloc.buffer for alloc in allocs]
    loops = complete_loops(op, schedule.loops or (), sequential)

    def fill(block: Block, results: Sequence[int]) -> None:
        tiler = Tiler(op, results, frozenset(filter(None, [schedule.lanes])))
        own = set(op.reduced).union(*(output.indices for output in tiler.outputs))
        tiler.nest(
            block, spans, [x for x in loops if x.index in own], [buffers[n] for n in results]
        )

    fill(body, range(len(buffers)))
    for lacking, results in _results_lacking_axes(op):
        sizes = [extent_value(extents[index]) for index in lacking]
        is_filled = arith.CmpiOp(reduce(arith.MinSIOp, sizes), extent_value(0), "sgt")
        once = Block(arg_types=[tile.SpanType(tile.Span(1, 1))])
        once.args[0].name_hint = "once"
        attach(tile.SkipOp(is_filled.result), once)
        fill(once, results)
        body.add_op(tile.ForOp(None, [], Region(once)))
    if store:
        Rewriter.erase_op(store)
    results = [None] if store else buffers
    Rewriter.replace_op(op, [*allocs, tile.KernelOp(Region(body))], results)


def _make_grid(op: graph.ParallelOp) -> None:
    (position,) = op.body.block.args
    body = Block(arg_types=[tile.SpanType(tile.Span(op.extent, 1))])
    body.add_op(first := tile.FirstOp(body.args[0]))
    body.args[0].name_hint = first.result.name_hint = position.name_hint
    Rewriter.inline_block(op.body.block, InsertPoint.at_end(body), [first.result])
    Rewriter.replace_op(op, tile.KernelOp(Region(body)))


@dataclass(frozen=True)
class TilePass(FunctionPass):
    """Turn each op that ends a kernel, and each parallel loop, into a grid over tiles."""

    name = "tile"

    def run(self, function: FuncOp) -> None:
        if is_ein(function) or any(isinstance(op, graph.ChunkedOp) for op in function.walk()):
            return
        _copy_aliased_outputs(function)
        erase_unused(function)
        give_stores_kernels(function)
        for op in [op for op in tensor_ops(function) if is_stored_whole(op)]:
            _make_kernel(op)
        for op in [op for op in function.walk() if isinstance(op, graph.ParallelOp)]:
            _make_grid(op)
