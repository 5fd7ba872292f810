"""The span that an op's vectors lie along."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.layout import adjacent_span
from .products import long_spans, size_of


def vector_span(op: tile.ComputeOp) -> SSAValue | None:
    """Its result's last, or for a reduction of several terms that of its largest operand."""
    if not isinstance(op, tile.ReduceOp) or (op.spans and not long_spans(op.reduced)):
        return adjacent_span(op.result)
    largest = max(op.inputs, key=lambda each: size_of(tile.axes(each)))
    return adjacent_span(largest) or (tile.axes(largest) or op.reduced)[-1]
