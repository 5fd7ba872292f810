"""The one mechanism behind `tile` and `fuse`: compute a slice of a graph op from tiles.

An op's operands come in as `tile.load`s of the slices that it needs. Fusing a producer replaces
each such load by the computation of that slice, which leaves loads of the producer's operands.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.function import unit_stride_axis
from ..dialects.graph import Extent, IndexedOp, Loop
from ..dialects.graph.arithmetic import NumberAttr, extent_value
from ..dialects.graph.attributes import FLOAT_TYPES
from ..dialects.graph.scalar import attach, yielded
from .base import identities_of
from .machines import FEW_ROWS
from .slices import Evaluation, merge_requests

_DEFAULT_SIZE = 32
"""For the innermost loops that no schedule sizes."""

Spans = Mapping[str, SSAValue]


def complete_loops(op: IndexedOp, loops: Iterable[Loop], indices: Sequence[str]) -> list[Loop]:
    """The given loops over `indices`, and default loops for those that they omit."""
    loops = [loop for loop in loops if loop.index in indices]
    missing = [Loop(index) for index in indices if all(index != loop.index for loop in loops)]
    ordered = [
        *(loop for loop in missing if loop.index not in op.reduced),
        *loops,
        *(loop for loop in missing if loop.index in op.reduced),
    ]
    innermost = (*op.kept[-2:], *op.reduced[-1:])
    return [Loop(i, size or (_DEFAULT_SIZE if i in innermost else 1)) for i, size in ordered]


def span_type(extent: Extent, loop: Loop, within: SSAValue | None, lanes: bool) -> tile.SpanType:
    assert loop.size
    if within is None:
        return tile.SpanType(tile.Span(extent, loop.size, lanes))
    outer = tile.span_of(within)
    return tile.SpanType(outer._replace(size=min(loop.size, outer.size)))


def _laid_out(spans: Iterable[SSAValue]) -> list[SSAValue]:
    return sorted(spans, key=lambda s: (tile.span_of(s).size > 1, tile.span_of(s).lanes))


def _by_side(kept: Sequence[SSAValue], sides: Sequence[Sequence[SSAValue]]) -> list[SSAValue]:
    """A product's result. Each factor's own spans lie together, and a few rows are not last."""

    def rank(span: SSAValue) -> tuple[bool, bool, int]:
        side = next((side for side in sides if span in side), ())
        if not side or tile.span_of(span).size == 1:
            return bool(side), False, 0
        size = prod(tile.span_of(each).size for each in side)
        return True, size > FEW_ROWS, max(map(kept.index, side))

    return sorted(kept, key=rank)


def _emit(block: Block, op: Operation, name: str | None) -> SSAValue:
    block.add_op(op)
    op.results[0].name_hint = name
    return op.results[0]


def _load(block: Block, source: SSAValue, spans: Sequence[SSAValue]) -> SSAValue:
    return _emit(block, tile.LoadOp(source, spans), source.name_hint)


def _map(
    block: Block,
    op: graph.MapOp,
    needs: Sequence[tuple[SSAValue, tile.Spans]],
    spans: Sequence[SSAValue],
) -> tile.MapOp:
    """An operand that only lends its extents is not loaded: a tile's spans say as much."""
    body, inputs = op.body.clone(), list[SSAValue]()
    for element, need in zip(body.block.args, needs, strict=True):
        if element.uses:
            inputs.append(_load(block, *need))
        else:
            body.block.erase_arg(element)
    return tile.MapOp(inputs, spans, body)


def _gather(op: graph.GatherOp, given: Mapping[Any, SSAValue], spans: list[SSAValue]) -> Operation:
    """Its rows run along the source's memory, as a load's do."""
    subscripts = [each.substituted(given.__getitem__) for each in op.subscripts]
    unit = unit_stride_axis(op.source)
    along = [] if unit is None else subscripts[unit].variables
    order = sorted(spans, key=lambda span: span in along and tile.span_of(span).size > 1)
    guard = op.guard and given[op.guard]
    gather = tile.GatherOp(op.source, subscripts, order, guard, bool(op.padded))
    gather.location = op.location
    return gather


def _term(a: SSAValue, b: SSAValue) -> Operation:
    """Nothing else sees a contraction's products, so each may be fused with its sum."""
    if a.type not in FLOAT_TYPES:
        return arith.MuliOp(a, b)
    return arith.MulfOp(a, b, arith.FastMathFlagsAttr([FastMathFlag.ALLOW_CONTRACT]))


def loads_of(values: Iterable[SSAValue]) -> list[tile.LoadOp]:
    uses = [use.operation for value in values for use in value.uses]
    return [op for op in uses if isinstance(op, tile.LoadOp)]


def _replace_loads(loads: Sequence[tile.LoadOp], tiles: Mapping[SSAValue, SSAValue]) -> None:
    for load in loads:
        load.result.replace_all_uses_with(tiles[load.source])
        Rewriter.erase_op(load)


def prepend(source: Block, destination: Block) -> None:
    Rewriter.inline_block(source, InsertPoint.at_start(destination))


@dataclass
class Tiler:
    """Builds the tile ops for some results of one op."""

    op: IndexedOp
    results: Sequence[int]
    lanes: frozenset[str] = frozenset()
    joined: Callable[[Block, Spans], None] = lambda *_: None
    """Adds the work of other ops, inside all of this one's loops."""
    afterwards: Callable[[Block, Spans], None] = lambda *_: None
    """The same, after each store."""

    @property
    def outputs(self) -> list[graph.Access]:
        produced = self.op.produced
        return [produced[number] for number in self.results]

    @property
    def identities(self) -> list[NumberAttr]:
        identities = identities_of(self.op)
        return [identities[number] for number in self.results]

    def _open_loop(self, loop: Loop, spans: Spans) -> tuple[Block, Spans]:
        extent, within = self.op.extents[loop.index], spans.get(loop.index)
        is_lanes = loop.index in (*self.lanes, self.op.schedule.lanes)
        body = Block(arg_types=[span_type(extent, loop, within, is_lanes)])
        body.args[0].name_hint = loop.index
        return body, {**spans, loop.index: body.args[0]}

    def nest(
        self,
        block: Block,
        spans: Spans,
        loops: Sequence[Loop],
        buffers: Sequence[SSAValue],
        is_accumulating: bool = False,
    ) -> None:
        """Fill the buffers. Under a reduced loop, they hold the running result."""
        if all(loop.index in self.op.reduced for loop in loops):
            tiles = self.compute(block, spans, loops)
            if is_accumulating:
                earlier = [_load(block, *window) for window in self._windows(buffers, spans)]
                tiles = self._combine(block, spans, earlier, tiles)
            self._store(block, tiles, buffers, spans)
            self.afterwards(block, spans)
            return
        if loops[0].index in self.op.reduced and not is_accumulating:
            self.reset(block, spans, [x for x in loops if x.index in self.op.kept], buffers)
            is_accumulating = True
        body, inner = self._open_loop(loops[0], spans)
        self.nest(body, inner, loops[1:], buffers, is_accumulating)
        block.add_op(tile.ForOp(spans.get(loops[0].index), [], Region(body)))

    def reset(
        self, block: Block, spans: Spans, loops: Sequence[Loop], buffers: Sequence[SSAValue]
    ) -> None:
        if loops:
            body, inner = self._open_loop(loops[0], spans)
            self.reset(body, inner, loops[1:], buffers)
            block.add_op(tile.ForOp(spans.get(loops[0].index), [], Region(body)))
            return
        starts = [
            _emit(block, tile.fill(start.value.data, start.type, window), "start")
            for start, (_, window) in zip(
                self.identities, self._windows(buffers, spans), strict=True
            )
        ]
        self._store(block, starts, buffers, spans)

    def _windows(
        self, buffers: Sequence[SSAValue], spans: Spans
    ) -> list[tuple[SSAValue, list[SSAValue]]]:
        return [
            (buffer, [spans[index] for index in output.indices])
            for buffer, output in zip(buffers, self.outputs, strict=True)
        ]

    def _store(
        self, block: Block, tiles: Sequence[SSAValue], buffers: Sequence[SSAValue], spans: Spans
    ) -> None:
        for value, window in zip(tiles, self._windows(buffers, spans), strict=True):
            block.add_op(tile.StoreOp(value, *window))

    def compute(self, block: Block, spans: Spans, loops: Sequence[Loop]) -> list[SSAValue]:
        """The result tiles, with one `tile.fold` for each of the reduced `loops`."""
        if not loops:
            tiles = self._summarize(block, spans)
            self.joined(block, spans)
            return tiles
        body, inner = self._open_loop(loops[0], spans)
        body.add_op(graph.YieldOp(*self.compute(body, inner, loops[1:])))
        fold = tile.FoldOp(spans.get(loops[0].index), self.identities, Region(body))
        merge, count = fold.combine.block, len(self.results)
        for state in merge.args:
            state.name_hint = "earlier" if state.index < count else "later"
        merged = self._combine(merge, spans, merge.args[:count], merge.args[count:])
        merge.add_op(graph.YieldOp(*merged))
        block.add_op(fold)
        for summary, output in zip(fold.summaries, self.outputs, strict=True):
            summary.name_hint = output.value.name_hint
        return list(fold.summaries)

    def _summarize(self, block: Block, spans: Spans) -> list[SSAValue]:
        op = self.op
        if isinstance(op, graph.FoldOp):
            given: dict[Extent, SSAValue] = {op.chunk.data: spans[op.axis.data]}
            tiles = self._inline(block, op.summarize, spans, given, {})
            for source, part in zip(op.inputs, op.summarize.block.args, strict=True):
                for load in loads_of([part]):
                    load.operands[0] = source
                    load.result.name_hint = source.name_hint
            return tiles
        needs, kept = op.needs(spans), _laid_out(spans[index] for index in op.result.indices)
        if isinstance(op, graph.MapOp):
            return [_emit(block, _map(block, op, needs, kept), op.result.value.name_hint)]
        inputs = [_load(block, *need) for need in needs]
        if isinstance(op, graph.LoadOp):
            return inputs
        if isinstance(op, graph.GatherOp):
            computed = _gather(op, {**spans, **dict(zip(op.accesses, inputs, strict=True))}, kept)
        elif isinstance(op, graph.IotaOp):
            computed = tile.IotaOp(kept[0])
        elif isinstance(op, graph.ReduceOp):
            computed = tile.ReduceOp(inputs, kept, monoid=op.monoid)
        elif isinstance(op, graph.ContractOp) and op.is_matrix_product:
            sides = [[spans[index] for index in side] for side in op.free]
            computed = tile.DotOp(inputs, _by_side(kept, sides))
        else:
            computed = tile.ReduceOp(inputs, kept, _term, graph.Monoid.ADD)
        return [_emit(block, computed, op.result.value.name_hint)]

    def _combine(
        self, block: Block, spans: Spans, earlier: Sequence[SSAValue], later: Sequence[SSAValue]
    ) -> list[SSAValue]:
        op = self.op
        if isinstance(op, graph.FoldOp):
            numbers = [*self.results, *(len(op.outputs) + number for number in self.results)]
            arguments = [op.combine.block.args[number] for number in numbers]
            states = dict(zip(arguments, [*earlier, *later], strict=True))
            return self._inline(block, op.combine, spans, {}, states)
        assert isinstance(op, graph.ReduceOp | graph.ContractOp)
        merged = tile.MapOp(
            [*earlier, *later], tile.axes(later[0]), op.monoid.op(op.result.element)
        )
        return [_emit(block, merged, op.result.value.name_hint)]

    def _inline(
        self,
        block: Block,
        region: Region,
        spans: Spans,
        given: Mapping[Extent, SSAValue],
        states: Mapping[Any, SSAValue],
    ) -> list[SSAValue]:
        """Ask a fold's region for its results' slices, and fuse all of it.

        `states` has the tiles for those of the region's arguments that are not in memory.
        """
        scope = Block()
        values = [yielded(region)[number] for number in self.results]
        results = graph.YieldOp(*(_load(scope, *w) for w in self._windows(values, spans)))
        scope.add_op(results)
        for op in reversed(region.block.ops):
            if isinstance(op, IndexedOp):
                fuse_in_place(op, loads_of(op.outputs), scope, given)
        _replace_loads(loads_of(states), states)
        for op in [op for op in scope.walk() if isinstance(op, graph.ExtentOp)]:
            if span := given.get(op.symbol.data):
                steps = arith.SubiOp(tile.LastOp(span), tile.FirstOp(span))
                attach(length := arith.AddiOp(steps, extent_value(1)), header := Block())
                prepend(header, scope)
                Rewriter.replace_op(op, [], [length.result])
        tiles = list(results.values)
        Rewriter.erase_op(results)
        Rewriter.inline_block(scope, InsertPoint.at_end(block))
        return tiles


def evaluations_for(
    op: IndexedOp, loads: Sequence[tile.LoadOp]
) -> list[tuple[Evaluation[SSAValue], list[tile.LoadOp]]]:
    merged = merge_requests(op, [(load.source, load.spans) for load in loads])
    return [(evaluation, [loads[n] for n in evaluation.requests]) for evaluation in merged]


def _outermost_home(load: tile.LoadOp, floor: Block) -> Block:
    """The outermost block, no further out than `floor`, that sees all of a load's spans."""
    owners = {floor, *(span.owner for span in load.spans)}
    block = load.parent
    while block is not None and block not in owners:
        block = block.parent_block()
    assert block is not None
    return block


def fuse_in_place(
    op: IndexedOp, loads: Sequence[tile.LoadOp], floor: Block, given: Mapping[Extent, SSAValue]
) -> None:
    """Replace loads of an op's results by their computation, outside every loop it can be.

    Consumers are fused before their producers, so the start of a block is always early enough.
    `given` has the span of a fold's slice, over which a reduction needs no loop of its own.
    """
    by_home: dict[Block, list[tile.LoadOp]] = defaultdict(list)
    for load in loads:
        by_home[_outermost_home(load, floor)].append(load)
    extents = op.extents
    sliced = {index: given[extents[index]] for index in op.reduced if extents[index] in given}
    loops = complete_loops(op, op.schedule.loops or (), [i for i in op.reduced if i not in sliced])
    for home, here in by_home.items():
        for evaluation, served in evaluations_for(op, here):
            block, results = Block(), evaluation.results
            tiles = Tiler(op, results).compute(block, evaluation.axes | sliced, loops)
            prepend(block, home)
            _replace_loads(served, {op.outputs[n]: t for n, t in zip(results, tiles, strict=True)})
