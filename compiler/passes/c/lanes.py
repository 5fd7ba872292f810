"""The span that an op's vectors lie along."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.layout import adjacent_span, has_windows
from .products import long_spans, size_of

_SHORT_WINDOW = 16
"""Vectors along a shorter one would be mostly idle, so they go across the windows."""


def vector_span(op: tile.ComputeOp) -> SSAValue | None:
    """Its result's last, or for a reduction of several terms that of its largest operand."""
    if not isinstance(op, tile.ReduceOp) or (op.spans and not long_spans(op.reduced)):
        return adjacent_span(op.result)
    largest = max(op.inputs, key=lambda each: size_of(tile.axes(each)))
    along = adjacent_span(largest)
    is_short = along is None or tile.span_of(along).size < _SHORT_WINDOW
    if has_windows(largest) and is_short and long_spans(op.spans[-1:]):
        return op.spans[-1]
    return along or (tile.axes(largest) or op.reduced)[-1]
