"""The `graph` dialect: whole tensors with symbolic extents, and their contact with memory."""

from xdsl.ir import Dialect

from .arithmetic import ExtentOp, Monoid, SpecialOp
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
from .control import AtomicOp, BindOp, ParallelOp, WorkersOp
from .fold import FoldOp, chunk_type, slices_read
from .indexed import Access, IndexedOp
from .memory import AllocOp, Cut, ElementOp, ReadOp, StoreOp, ViewOp, WriteOp, root_of
from .ops import ContractOp, IotaOp, LoadOp, MapOp, ReduceOp
from .scalar import YieldOp
from .scan import ChunkedOp, ScanOp

__all__ = [
    "ELEMENT_BYTES",
    "Access",
    "AllocOp",
    "AtomicOp",
    "BindOp",
    "ChunkedOp",
    "ContractOp",
    "Cut",
    "ElementOp",
    "Extent",
    "ExtentOp",
    "FoldOp",
    "Graph",
    "IndexedOp",
    "Indices",
    "IotaOp",
    "LoadOp",
    "Loop",
    "MapOp",
    "Monoid",
    "ParallelOp",
    "Place",
    "ReadOp",
    "ReduceOp",
    "ScanOp",
    "Schedule",
    "SpecialOp",
    "StoreOp",
    "TensorType",
    "ViewOp",
    "WorkersOp",
    "WriteOp",
    "YieldOp",
    "chunk_type",
    "root_of",
    "slices_read",
    "tensor_type",
]

Graph = Dialect(
    "graph",
    [
        *(MapOp, IotaOp, ReduceOp, ContractOp, FoldOp, ScanOp),
        *(AllocOp, ViewOp, LoadOp, StoreOp, ReadOp, WriteOp, AtomicOp),
        *(ParallelOp, BindOp, ExtentOp, WorkersOp, SpecialOp, YieldOp),
    ],
    [TensorType, IndicesAttr, ScheduleAttr],
)
