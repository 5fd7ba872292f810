"""The `tile` dialect: kernels over a grid, whose workers compute on tiles of static size."""

from xdsl.ir import Dialect

from .compute import BodyOp, ComputeOp, DotOp, MapOp, ReduceOp, fill
from .loops import FoldOp, ForOp, KernelOp, kernels
from .memory import AllocOp, LoadOp, StoreOp, enclosing_kernel, stored_buffers, tensors_used
from .values import Span, SpanLoop, Spans, SpanType, all_axes, axes, element, lineage, span_of

__all__ = [
    "AllocOp",
    "BodyOp",
    "ComputeOp",
    "DotOp",
    "FoldOp",
    "ForOp",
    "KernelOp",
    "LoadOp",
    "MapOp",
    "ReduceOp",
    "Span",
    "SpanLoop",
    "SpanType",
    "Spans",
    "StoreOp",
    "Tile",
    "all_axes",
    "axes",
    "element",
    "enclosing_kernel",
    "fill",
    "kernels",
    "lineage",
    "span_of",
    "stored_buffers",
    "tensors_used",
]

Tile = Dialect(
    "tile",
    [KernelOp, ForOp, FoldOp, AllocOp, LoadOp, StoreOp, MapOp, ReduceOp, DotOp],
    [SpanType],
)
