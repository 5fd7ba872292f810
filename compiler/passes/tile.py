"""Give each op that ends a kernel its buffers and its loop nest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.function import is_ein, return_op
from ..dialects.graph.arithmetic import extent_value
from ..dialects.graph.scalar import attach, identity
from ..dialects.locations import locate
from ..errors import Error
from .base import (
    FunctionPass,
    direct_stores,
    give_stores_kernels,
    group_of,
    is_stored_whole,
    tensor_ops,
    whole,
)
from .builders import GraphBuilder
from .cleanup import erase_unused
from .tiler import Spans, Tiler, complete_loops, span_type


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


def _destinations(op: graph.IndexedOp) -> tuple[list[graph.AllocOp], list[SSAValue]]:
    if stores := direct_stores(op):
        return [], [store.memory for store in stores]
    allocs = [graph.AllocOp(result.type) for result in op.outputs]
    for alloc, result in zip(allocs, op.outputs, strict=True):
        alloc.buffer.name_hint, alloc.attributes = result.name_hint, dict(op.attributes)
    return allocs, [alloc.buffer for alloc in allocs]


def _only_once(block: Block, is_repeat: SSAValue) -> Block:
    """The body of a loop of one trip, which may be skipped."""
    once = Block(arg_types=[tile.SpanType(tile.Span(1, 1))])
    once.args[0].name_hint = "once"
    attach(tile.SkipOp(is_repeat), once)
    block.add_op(tile.ForOp(None, [], Region(once)))
    return once


@dataclass
class _Joined:
    """An op in another's loops. Where it reduces along one of those, it adds to its buffers."""

    op: graph.IndexedOp
    root: graph.IndexedOp
    buffers: list[SSAValue]

    def __post_init__(self) -> None:
        op, root = self.op, self.root
        lanes = frozenset(filter(None, [root.schedule.lanes]))
        self.tiler = Tiler(op, range(len(op.outputs)), lanes)
        self.lacking = [index for index in root.kept + root.reduced if index not in op.extents]
        self.accumulates = any(index in root.extents for index in op.reduced)
        self.is_per_row = not op.reduced and bool(self.lacking)
        """Then it comes before the loops along what it lacks, which may be empty."""
        extents = [] if self.is_per_row else [root.extents[index] for index in self.lacking]
        is_fitting = (
            all(isinstance(n, int) and n for n in extents)
            and (self.is_per_row or set(root.reduced).isdisjoint(self.lacking))
            and all(root.extents.get(index, n) == n for index, n in op.extents.items())
            and all(x.index in op.kept or self._is_one_tile(x) for x in root.schedule.grid or ())
            and op.kept == op.shared
            and not set(op.outputs) & set(root.inputs)
        )
        if not is_fitting:
            raise Error("this op cannot share the loops of the kernel that it joins", locate(op))

    def _is_one_tile(self, loop: graph.Loop) -> bool:
        extent = self.root.extents[loop.index]
        return self.is_per_row and isinstance(extent, int) and 0 < extent <= (loop.size or 0)

    def start(self, block: Block, spans: Spans) -> None:
        if self.is_per_row:
            self._nest(block, spans)
        elif self.accumulates:
            sized = (*(self.op.schedule.loops or ()), *(self.root.schedule.loops or ()))
            first = {loop.index: loop for loop in reversed(sized)}.values()
            loops = complete_loops(self.op, first, [i for i in self.op.kept if i not in spans])
            self.tiler.reset(
                block, spans, sorted(loops, key=lambda x: self.op.kept.index(x.index)), self.buffers
            )

    def step(self, block: Block, spans: Spans) -> None:
        if self.is_per_row:
            return
        lacking = [spans[index] for index in self.lacking]
        if repeating := [x for x in lacking if int(tile.span_of(x).extent) > tile.span_of(x).size]:
            firsts = reduce(arith.AddiOp, map(tile.FirstOp, repeating))
            block = _only_once(block, arith.CmpiOp(firsts, extent_value(0), "ne").result)
        self._nest(block, spans)

    def _nest(self, block: Block, spans: Spans) -> None:
        own = [index for index in self.op.kept + self.op.reduced if index not in spans]
        loops = complete_loops(self.op, self.op.schedule.loops or (), own)
        self.tiler.nest(block, spans, loops, self.buffers, self.accumulates)


def _make_kernel(op: graph.IndexedOp) -> None:
    group = group_of(op)
    homes = {each: _destinations(each) for each in group}
    stores = [store for each in group for store in direct_stores(each)]
    joined = [_Joined(each, op, homes[each][1]) for each in group[:-1]]
    schedule, extents = op.schedule, op.extents
    named = {loop.index for loop in (*(schedule.grid or ()), *(schedule.loops or ()))}
    parallel = [index for index in op.shared if index not in named and schedule.grid is None]
    parallel = [index for index in parallel if all(index in each.op.kept for each in joined)]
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
    buffers, loops = homes[op][1], complete_loops(op, schedule.loops or (), sequential)

    def join(is_late: bool, block: Block, inner: Spans) -> None:
        """A map that goes straight to its store needs no tile, so sums come after that."""
        for each in joined:
            if is_late == (each.accumulates and not op.reduced):
                each.step(block, inner)

    def fill(block: Block, results: Sequence[int]) -> None:
        tiler = Tiler(op, results, joined=partial(join, False), afterwards=partial(join, True))
        own = set(op.reduced).union(*(output.indices for output in tiler.outputs))
        tiler.nest(
            block, spans, [x for x in loops if x.index in own], [buffers[n] for n in results]
        )

    for each in joined:
        each.start(body, spans)
    fill(body, range(len(buffers)))
    for lacking, results in _results_lacking_axes(op):
        sizes = [extent_value(extents[index]) for index in lacking]
        is_filled = arith.CmpiOp(reduce(arith.MinSIOp, sizes), extent_value(0), "sgt")
        fill(_only_once(body, is_filled.result), results)
    allocs = [alloc for each in group for alloc in homes[each][0]]
    Rewriter.insert_op([*allocs, tile.KernelOp(Region(body))], InsertPoint.before(group[0]))
    for store in stores:
        Rewriter.erase_op(store)
    for each in group:
        Rewriter.replace_op(each, [], homes[each][1])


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
            if group_of(op)[-1] is op:
                _make_kernel(op)

        for op in [op for op in function.walk() if isinstance(op, graph.ParallelOp)]:
            _make_grid(op)
