"""The `graph` dialect: whole tensors with symbolic extents, and their contact with memory."""

from xdsl.ir import Dialect

from .affine import Affine
from .arithmetic import ExtentOp, Monoid, SpecialOp
from .attributes import (
    ELEMENT_BYTES,
    Extent,
    ExtentsAttr,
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
from .gather import GatherOp
from .indexed import Access, IndexedOp
from .memory import AllocOp, Cut, CutOp, ElementOp, ReadOp, Run, StoreOp, ViewOp, WriteOp, root_of
from .movement import (
    Composite,
    ConcatOp,
    Movement,
    PadOp,
    ReshapeOp,
    Scatter,
    ScatterAddOp,
    ScatterOp,
    SliceOp,
)
from .ops import ContractOp, IotaOp, LoadOp, MapOp, ReduceOp
from .ordered import ArgsortOp, CumulativeOp
from .scalar import YieldOp
from .scan import ChunkedOp, ScanOp

__all__ = [
    "ELEMENT_BYTES",
    "Access",
    "Affine",
    "AllocOp",
    "ArgsortOp",
    "AtomicOp",
    "BindOp",
    "ChunkedOp",
    "Composite",
    "ConcatOp",
    "ContractOp",
    "CumulativeOp",
    "Cut",
    "CutOp",
    "ElementOp",
    "Extent",
    "ExtentOp",
    "FoldOp",
    "GatherOp",
    "Graph",
    "IndexedOp",
    "Indices",
    "IndicesAttr",
    "IotaOp",
    "LoadOp",
    "Loop",
    "MapOp",
    "Monoid",
    "Movement",
    "PadOp",
    "ParallelOp",
    "Place",
    "ReadOp",
    "ReduceOp",
    "ReshapeOp",
    "Run",
    "ScanOp",
    "Scatter",
    "ScatterAddOp",
    "ScatterOp",
    "Schedule",
    "SliceOp",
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
        *(SliceOp, PadOp, ConcatOp, ReshapeOp, GatherOp, ScatterAddOp, ScatterOp),
        *(CumulativeOp, ArgsortOp),
        *(AllocOp, ViewOp, LoadOp, StoreOp, ReadOp, WriteOp, AtomicOp),
        *(ParallelOp, BindOp, ExtentOp, WorkersOp, SpecialOp, YieldOp),
    ],
    [TensorType, IndicesAttr, ExtentsAttr, ScheduleAttr],
)
