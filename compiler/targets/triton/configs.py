"""How a kernel is launched: its warps and stages, and the few alternatives that are timed."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.graph.scalar import has_reads
from ...dialects.narrow import narrow_factors
from ...dialects.scope import largest_extent
from ...passes.machines.gpu import CARD
from .spans import block_size

_WARP_THREADS = 32
_WARP_GROUP, _WARP_ROWS = 4, 16
_ACCUMULATORS_PER_THREAD, _STREAMED_PER_THREAD = 128, 16
_LEAST_TUNED = 64


class Config(NamedTuple):
    blocks: Mapping[SSAValue, int]
    warps: int
    stages: int


def _products(kernel: tile.KernelOp) -> list[tile.DotOp]:
    return [op for op in kernel.walk() if isinstance(op, tile.DotOp)]


def tunable_spans(kernel: tile.KernelOp) -> list[SSAValue]:
    """Those of the grid that a product has, and whose size nothing else depends on."""
    if any(isinstance(op, graph.AllocOp) and op.buffer.type.shape for op in kernel.walk()):
        return []  # The host counts the points of such a grid, to share out the buffers.
    return [
        span
        for span in kernel.grid
        if isinstance(tile.span_of(span).extent, str)
        and tile.span_of(span).size == block_size(span) >= _LEAST_TUNED
        and any(span in op.spans for op in _products(kernel))
        and not any(isinstance(use.operation, tile.SpanLoop) for use in span.uses)
    ]


def _elements(value: SSAValue, blocks: Mapping[SSAValue, int]) -> int:
    return prod(blocks.get(span) or block_size(span) for span in tile.axes(value))


def _repeats(op: Operation) -> bool:
    if not isinstance(op, tile.ForOp):
        return isinstance(op, scf.ForOp)
    extent, size, _ = tile.span_of(op.span)
    return (largest_extent(extent, op) or size + 1) > size


def _is_streamed(value: SSAValue) -> bool:
    """Whether a tile comes from memory in each iteration of a loop, so that stages overlap."""
    op = value.owner
    if isinstance(op, tile.MapOp) and not has_reads(op.body):
        return any(map(_is_streamed, op.inputs))
    around = op.parent_op() if isinstance(op, tile.LoadOp | tile.MapOp) else None
    while around and not _repeats(around):
        around = around.parent_op()
    return around is not None


def _stages(kernel: tile.KernelOp, blocks: Mapping[SSAValue, int], shared_bytes: int) -> int:
    """As many as fit. The factors of products pass through shared memory."""
    sizes = {
        factor: _elements(factor, blocks)
        * ELEMENT_BYTES[narrow_factors(op) or tile.element(factor)]
        for op in _products(kernel)
        for factor in op.inputs[:2]
    }
    streamed = sum(size for factor, size in sizes.items() if _is_streamed(factor))
    room = shared_bytes - (sum(sizes.values()) - streamed)
    return max(1, min(CARD.stages, room // streamed)) if streamed else 1


def _warps(kernel: tile.KernelOp, blocks: Mapping[SSAValue, int]) -> int:
    products = _products(kernel)
    if not products:
        tiles = (op.result for op in kernel.walk() if isinstance(op, tile.ComputeOp | tile.LoadOp))
        largest = max((_elements(value, blocks) for value in tiles), default=1)
        return min(CARD.warps, max(1, largest // (_WARP_THREADS * _STREAMED_PER_THREAD)))
    results = {frozenset(op.spans): op.result for op in products}
    words = sum(
        _elements(t, blocks) * ELEMENT_BYTES[tile.element(t)] // 4 for t in results.values()
    )
    each = _ACCUMULATORS_PER_THREAD // (2 if len(products) > 1 else 1)
    each //= 1 if all(map(narrow_factors, products)) else 4
    # With under 16 rows each, warps would pass one product to the next through shared memory.
    is_short = blocks and max(blocks.values()) < CARD.warps * _WARP_ROWS
    if is_short and products[1:] and all(map(narrow_factors, products)):
        return _WARP_GROUP
    return CARD.warps if words > _WARP_GROUP * _WARP_THREADS * each else _WARP_GROUP


def configs(kernel: tile.KernelOp) -> list[Config]:
    """The first is the schedule's own. The last is for cards with 64 kB of shared memory."""
    blocks = {span: block_size(span) for span in tunable_spans(kernel)}
    halved = dict(blocks)
    if blocks:
        halved[max(reversed(blocks), key=blocks.__getitem__)] //= 2
    wishes = [(blocks, CARD.shared_bytes), (halved, CARD.shared_bytes // 2)]
    found: list[Config] = []
    for sizes, shared_bytes in (*wishes, (halved, CARD.least_shared_bytes)):
        config = Config(sizes, _warps(kernel, sizes), _stages(kernel, sizes, shared_bytes))
        found += [config] * (config not in found)
    return found
