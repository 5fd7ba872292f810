"""The `tile` dialect: kernels over a grid, whose workers compute on tiles of static size."""

from xdsl.ir import Dialect

from .choices import HomeAttr
from .compute import BodyOp, ComputeOp, DotOp, MapOp, ReduceOp, fill
from .loops import FoldOp, ForOp, KernelOp, Runs, SkipOp, kernels
from .memory import GatherOp, LoadOp, StoreOp, enclosing_kernel
from .positions import BoundOp, FirstOp, IotaOp, LastOp
from .values import (
    Span,
    SpanLoop,
    Spans,
    SpanType,
    TileOp,
    all_axes,
    axes,
    element,
    lineage,
    span_of,
)

__all__ = [
    "BodyOp",
    "BoundOp",
    "ComputeOp",
    "DotOp",
    "FirstOp",
    "FoldOp",
    "ForOp",
    "GatherOp",
    "IotaOp",
    "KernelOp",
    "LastOp",
    "LoadOp",
    "MapOp",
    "ReduceOp",
    "Runs",
    "SkipOp",
    "Span",
    "SpanLoop",
    "SpanType",
    "Spans",
    "StoreOp",
    "Tile",
    "TileOp",
    "all_axes",
    "axes",
    "element",
    "enclosing_kernel",
    "fill",
    "kernels",
    "lineage",
    "span_of",
]

Tile = Dialect(
    "tile",
    [
        *(KernelOp, ForOp, FoldOp, SkipOp, LoadOp, GatherOp, StoreOp),
        *(MapOp, ReduceOp, DotOp, IotaOp, FirstOp, LastOp),
    ],
    [SpanType, HomeAttr],
)
