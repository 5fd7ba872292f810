"""The loops over a tile's elements: which maps share one, and how a reduction's are ordered."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...dialects import tile
from ...dialects.effects import memories_read
from ...dialects.function import memory_of
from ...dialects.graph.arithmetic import is_math_function
from ...dialects.graph.scalar import has_reads
from ...dialects.layout import alike_spans, has_windows, only_moves
from ...dialects.nesting import inner_blocks
from ...dialects.tile.choices import Choice, forget, lies_in_memory
from ..base import FunctionPass, users
from .decoding import decoded_factor
from .lanes import vector_span
from .products import Product, long_spans, size_of

_MOST_MAPS = 8
"""More would run out of registers, and of the streams that a processor prefetches."""
_MOST_STEPS, _MOST_SUMS = 12, 3
_LARGE_TILE = 2**14
_MOST_SLID = 15
"""So many terms are written out for each row of a block."""


def _own_store(op: tile.MapOp) -> tile.StoreOp | None:
    is_stored = lies_in_memory(op) and not Choice.NARROW.holds(op)
    return op.next_op if is_stored and isinstance(op.next_op, tile.StoreOp) else None


def _has_no_loop(op: Operation) -> bool:
    if isinstance(op, tile.StoreOp):
        return isinstance(op.prev_op, tile.MapOp) and _own_store(op.prev_op) is op
    is_view = isinstance(op, tile.LoadOp) or Choice.NARROW.holds(op)
    return isinstance(op, tile.IotaOp) or (is_view and lies_in_memory(op))


def _can_share(op: tile.MapOp) -> bool:
    """A copy may transpose, unless it only stores a map's tile, and a read may fail."""
    if only_moves(op):
        source = op.inputs[0]
        is_computed = isinstance(source.owner, tile.MapOp) and not lies_in_memory(source.owner)
        return is_computed and tile.axes(source) == tuple(op.spans) and bool(_own_store(op))
    return not has_reads(op.body) and not Choice.BLANK.holds(op)


def _windows(op: tile.MapOp) -> set[tuple[SSAValue, ...]]:
    loads = [value.owner for value in op.inputs if isinstance(value.owner, tile.LoadOp)]
    windows = {(load.source, *load.spans) for load in loads}
    return windows | {(store.buffer, *store.spans)} if (store := _own_store(op)) else windows


def _are_compatible(maps: list[tile.MapOp]) -> bool:
    """Whether their loops agree, and all see each memory that they write by one window."""
    loops = {(*long_spans(op.spans), vector_span(op)) for op in maps}
    written = {memory_of(store.buffer) for store in map(_own_store, maps) if store}
    seen = [memory_of(tensor) for tensor, *_ in set().union(*map(_windows, maps))]
    return len(loops) == 1 and all(seen.count(memory) == 1 for memory in written)


def _can_take_in(op: tile.ReduceOp, maps: list[tile.MapOp]) -> bool:
    """A reduction's loop is printed several times, so mostly only plain arithmetic may join it."""
    lanes, steps = vector_span(op), [each for x in maps for each in x.body.ops]
    is_light = len(steps) <= _MOST_STEPS and not any(map(is_math_function, steps))
    is_alike = set(long_spans(maps[0].spans)) == set(long_spans((*op.spans, *op.reduced)))
    is_plain = not has_reads(op.body) and not any(map(has_windows, op.inputs))
    is_plain &= not decoded_factor(op) and vector_span(maps[0]) is lanes
    # With narrower elements in its loop, a compiler would halve the vectors.
    tiles = (x for each in maps for x in (*each.inputs, each.result) if lanes in tile.axes(x))
    is_alike &= all(tile.element(value) == tile.element(op.result) for value in tiles)
    if stores := [store for store in map(_own_store, maps) if store]:
        # Apart, it would be a second pass over memory.
        is_apart = all(memories_read(x.owner).isdisjoint(map(_memory, stores)) for x in _tiles(op))
        return is_alike and is_plain and is_apart and Choice.IN_STRIPS.holds(op)
    has_vectors = lanes in long_spans(op.reduced) or Choice.IN_STRIPS.holds(op)
    return is_light and is_alike and has_vectors and is_plain and not any(map(lies_in_memory, maps))


def _memory(store: tile.StoreOp) -> object:
    return memory_of(store.buffer)


def _tiles(op: tile.ReduceOp) -> list[OpResult]:
    return [
        value for value in op.inputs if isinstance(value, OpResult) and lies_in_memory(value.op)
    ]


def _can_follow(op: tile.ReduceOp, maps: list[tile.MapOp], sums: list[tile.ReduceOp]) -> bool:
    """Reductions in strips share a loop, as far as their totals fit in registers."""
    if not (is_taken := _can_take_in(op, maps)) or not sums:
        return is_taken
    is_alike = (op.spans, set(op.reduced)) == (sums[0].spans, set(sums[0].reduced))
    is_free = not any(each.result in op.inputs for each in sums) and len(sums) < _MOST_SUMS
    return is_alike and is_free and all(map(Choice.IN_STRIPS.holds, (op, sums[0])))


def _loops_in(block: Block) -> Iterator[list[tile.BodyOp]]:
    """The maps that can share each loop, so that their streams overlap, and then its reductions."""
    maps, sums = list[tile.MapOp](), list[tile.ReduceOp]()
    for op in (op for op in block.ops if not _has_no_loop(op)):
        own = [op] if isinstance(op, tile.MapOp) and _can_share(op) else []
        if own and not sums and 0 < len(maps) < _MOST_MAPS and _are_compatible(maps + own):
            maps += own
        elif isinstance(op, tile.ReduceOp) and maps and _can_follow(op, maps, sums):
            sums.append(op)
        else:
            yield [*maps, *sums]
            maps, sums = own, []
    yield [*maps, *sums]


def _share_loops(block: Block) -> None:
    for ops in _loops_in(block):
        for op in ops[1:]:
            Choice.SHARES_LOOP.set(op)
        for op in ops[:-1]:
            is_plain = isinstance(op, tile.MapOp) and not only_moves(op) and not lies_in_memory(op)
            if is_plain and not Choice.NARROW.holds(op) and users(op.result) <= set(ops):
                Choice.UNSTORED.set(op)


def _is_far(value: SSAValue, lanes: SSAValue) -> bool:
    """A tile that comes from memory is better read row by row. Windows overlap, and so are near."""
    return lies_in_memory(value.owner) and lanes in tile.axes(value) and not has_windows(value)


def _can_slide(op: tile.ReduceOp, rows: SSAValue, terms: SSAValue) -> bool:
    extent, size, _ = tile.span_of(terms)
    is_whole = isinstance(extent, int) and 1 < extent <= min(size, _MOST_SLID)
    return rows in long_spans(op.spans[:-1]) and terms in op.reduced and is_whole


def _order_reduction(op: tile.ReduceOp) -> None:
    lanes = vector_span(op)
    assert lanes
    Choice.LANES.set_numbers(op, [(*op.spans, *op.reduced).index(lanes)])
    is_across = op.spans[-1:] == (lanes,) and long_spans((lanes,)) and long_spans(op.reduced)
    if is_across and not has_reads(op.body) and not any(_is_far(x, lanes) for x in op.inputs):
        Choice.IN_STRIPS.set(op)
        pairs = (pair for value in op.inputs for pair in alike_spans(value))
        if pair := next((x for x in pairs if _can_slide(op, *x)), None):
            Choice.SLIDES.set_numbers(op, map((*op.spans, *op.reduced).index, pair))


def _even_out(kernel: tile.KernelOp) -> None:
    """Large tiles are few, so that a short one or an odd one would leave a worker idle."""
    dot = next((op for op in kernel.walk() if isinstance(op, tile.DotOp)), None)
    # A position can stand for the number of its tile.
    if not dot or any(isinstance(op, tile.BoundOp) for op in kernel.walk()):
        return
    edges, grid = ((product := Product(dot)).rows, product.columns), list[SSAValue](kernel.grid)
    if set(edges) <= set(grid) and size_of(tuple(dot.spans)) >= _LARGE_TILE:
        Choice.EVEN.set_numbers(kernel, map(grid.index, edges))


@dataclass(frozen=True)
class PlanLoops(FunctionPass):
    """Record which maps share a loop over elements, and how each reduction goes through its own."""

    name = "plan-loops"

    def run(self, function: FuncOp) -> None:
        forget(function, Choice.SHARES_LOOP, Choice.LANES, Choice.IN_STRIPS)
        forget(function, Choice.SLIDES, Choice.EVEN, Choice.UNSTORED)
        for kernel in tile.kernels(function):
            _even_out(kernel)
            for op in kernel.walk(region_first=True):
                if isinstance(op, tile.ReduceOp):
                    _order_reduction(op)
                elif not isinstance(op, tile.MapOp):
                    for block in inner_blocks(op):
                        _share_loops(block)
