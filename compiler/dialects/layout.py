"""How tiles lie in memory, for targets whose vectors run along it."""

from __future__ import annotations

from math import prod

from xdsl.ir import SSAValue

from . import tile
from .function import unit_stride_axis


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
