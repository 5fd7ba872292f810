"""The `graph` dialect: whole tensors with symbolic extents, and no side effects."""

from xdsl.ir import Dialect

from .attributes import (
    ELEMENT_BYTES,
    Extent,
    Indices,
    IndicesAttr,
    Loop,
    Place,
    Schedule,
    ScheduleAttr,
    TensorType,
    tensor_type,
)
from .fold import FoldOp, chunk_type, slices_read
from .indexed import Access, IndexedOp
from .ops import ContractOp, MapOp, ReduceOp
from .scalar import ExtentOp, Monoid, YieldOp

__all__ = [
    "ELEMENT_BYTES",
    "Access",
    "ContractOp",
    "Extent",
    "ExtentOp",
    "FoldOp",
    "Graph",
    "IndexedOp",
    "Indices",
    "Loop",
    "MapOp",
    "Monoid",
    "Place",
    "ReduceOp",
    "Schedule",
    "TensorType",
    "YieldOp",
    "chunk_type",
    "slices_read",
    "tensor_type",
]

Graph = Dialect(
    "graph",
    [MapOp, ReduceOp, ContractOp, FoldOp, ExtentOp, YieldOp],
    [TensorType, IndicesAttr, ScheduleAttr],
)
