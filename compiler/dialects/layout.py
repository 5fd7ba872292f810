"""How tiles lie in memory, for targets whose vectors run along it."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import bf16
from xdsl.ir import SSAValue

from . import graph, tile
from .effects import is_overwritten
from .function import unit_stride_axis
from .graph import ELEMENT_BYTES
from .graph.scalar import yielded
from .narrow import narrow_factors, narrow_type

FEW_ROWS = 8
PANEL_BYTES = 256
"""The most of a row that a register block covers, on any processor."""
_LANES = 16
"""The most floats that a vector holds."""


def adjacent_span(value: SSAValue) -> SSAValue | None:
    """The span along which a tile's elements are adjacent. A loaded tile stays where it is."""
    spans = tile.axes(value)
    if isinstance(load := value.owner, tile.LoadOp):
        axis = unit_stride_axis(load.source)
        return None if axis is None else spans[axis]
    return spans[-1] if spans else None


def vector_span(op: tile.ComputeOp) -> SSAValue | None:
    """The span of an op's innermost loop: its result's last, or a reduction's largest operand's."""
    if not isinstance(op, tile.ReduceOp):
        return adjacent_span(op.result)
    largest = max(op.inputs, key=lambda t: prod(tile.span_of(s).size for s in tile.axes(t)))
    return adjacent_span(largest) or (tile.axes(largest) or op.reduced)[-1]


class Edges(NamedTuple):
    """The spans of a product that its micro-kernel goes through. Any others get plain loops."""

    rows: SSAValue
    columns: SSAValue
    depth: SSAValue


def edges_of(op: tile.DotOp) -> Edges:
    def longest(spans: tile.Spans) -> SSAValue:
        return max(reversed(spans), key=lambda span: tile.span_of(span).size)

    rows = tuple(span for span in op.spans if span not in tile.axes(op.factors[1]))
    return Edges(longest(rows), op.spans[-1], longest(op.reduced))


def is_own_buffer(tensor: SSAValue) -> bool:
    """Whether the worker that reads a tensor has allocated it, and so has it in its cache."""
    op = tensor.owner
    return isinstance(op, graph.AllocOp) and tile.enclosing_kernel(op) is not None


def has_whole_vectors(factor: SSAValue, columns: SSAValue) -> bool:
    """Whether its rows are aligned and padded. A product reads past the edge of any other array."""
    if not isinstance(load := factor.owner, tile.LoadOp):
        return True
    extent, size, _ = tile.span_of(columns)
    is_whole = isinstance(extent, int) and extent % _LANES == size % _LANES == 0
    loop = columns.owner.parent_op()
    is_shifted = isinstance(loop, tile.ForOp) and loop.within is not None
    return is_whole and not is_shifted and is_own_buffer(load.source)


def is_window(op: object) -> bool:
    """Whether a gather's tile is just a strided part of a tensor that stays as it is."""
    if not isinstance(op, tile.GatherOp) or op.padded or op.guard:
        return False
    is_even = all(tile.span_of(span).size == 1 for span in tile.all_axes(op.inputs))
    return is_even and not is_overwritten(op.source, op, op.result)


def widened_load(value: SSAValue) -> SSAValue | None:
    """The loaded tile that a map does nothing to but widen, if its memory stays for the readers."""
    op = value.owner
    if not isinstance(op, tile.MapOp) or not narrow_type(value) or len(op.inputs) != 1:
        return None
    load, last = op.inputs[0].owner, yielded(op.body)[0].owner
    is_plain = isinstance(last, arith.ExtFOp) and last.input is op.body.block.args[0]
    is_whole = is_plain and set(op.spans) == set(tile.axes(op.inputs[0]))
    if not is_whole or not isinstance(load, tile.LoadOp | tile.GatherOp):
        return None
    if isinstance(load, tile.GatherOp) and not is_window(load):
        return None
    return None if is_overwritten(load.source, load, load.result, value) else load.result


def _lies_along(value: SSAValue, spans: tile.Spans) -> bool:
    """Whether a tile can stay in memory, where it is contiguous along one of these."""
    load = value.owner
    is_in_place = isinstance(load, tile.LoadOp) and not is_overwritten(load.source, load, value)
    return is_in_place and adjacent_span(value) in spans


def streamed_factor(op: tile.DotOp) -> SSAValue | None:
    """With few rows, a product uses its second factor too little to copy it: this loaded tile."""
    factor, edges = op.factors[1], edges_of(op)
    loaded = (factor.has_one_use() and widened_load(factor)) or factor
    is_few = tile.span_of(edges.rows).size <= FEW_ROWS
    return loaded if is_few and _lies_along(loaded, edges[1:]) else None


def is_in_panels(op: tile.DotOp) -> bool:
    """Whether the second factor is loaded, and so wide that it is best copied a part at a time."""
    factor, edges = op.factors[1], edges_of(op)
    width = tile.span_of(edges.columns).size * ELEMENT_BYTES[tile.element(factor)]
    return _lies_along(factor, edges[1:]) and width > PANEL_BYTES and not streamed_factor(op)


def is_in_pairs(op: tile.DotOp) -> bool:
    """Whether the instructions that multiply pairs of bf16 fit a product."""
    is_private = all(factor.has_one_use() for factor in op.factors)
    has_whole_tiles = tile.span_of(edges_of(op).rows).size % 16 == 0
    return narrow_factors(op) == bf16 and is_private and has_whole_tiles
