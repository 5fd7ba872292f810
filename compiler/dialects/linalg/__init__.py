"""The part of upstream MLIR's `linalg` and `tensor` that kopt imports.

xDSL's own `linalg` lacks `batch_matmul` and mixed precisions, and cannot read all that `mlir-opt`
prints.
"""

from xdsl.dialects import affine, arith, builtin, math
from xdsl.dialects.func import FuncOp
from xdsl.ir import Dialect

from ..graph.arithmetic import PURE_SCALAR_OPS
from .attributes import IteratorTypeAttr, TypeFnAttr
from .ops import (
    NAMED_OPS,
    BatchMatmulOp,
    BroadcastOp,
    FillOp,
    GenericOp,
    IndexOp,
    MatmulOp,
    ReduceOp,
    StructuredOp,
    TransposeOp,
    YieldOp,
)
from .structure import element_of, indexing_maps, shape_of
from .tensor import Tensor

__all__ = [
    "NAMED_OPS",
    "SCALAR_OPS",
    "Affine",
    "IndexOp",
    "Linalg",
    "StructuredOp",
    "Tensor",
    "YieldOp",
    "element_of",
    "indexing_maps",
    "is_linalg",
    "shape_of",
]

Linalg = Dialect(
    "linalg",
    [
        *(GenericOp, MatmulOp, BatchMatmulOp, FillOp, TransposeOp, BroadcastOp, ReduceOp),
        *(IndexOp, YieldOp, *NAMED_OPS),
    ],
    [IteratorTypeAttr, TypeFnAttr],
)
Affine = Dialect("affine", [affine.ApplyOp])

SCALAR_OPS = (
    *(op for op in PURE_SCALAR_OPS if not op.name.startswith("graph.")),
    *(arith.DivSIOp, arith.RemSIOp, arith.RemUIOp, arith.CeilDivSIOp, math.AbsIOp),
    *(math.RsqrtOp, math.FmaOp, math.FPowIOp, math.CeilOp, math.TanOp, math.Log2Op, math.Log10Op),
    *(math.CopySignOp, math.TruncOp, math.RoundOp, math.RoundEvenOp, math.ExpM1Op),
    *(math.SinhOp, math.CoshOp, math.AtanOp, math.AcosOp, math.AtanhOp, affine.ApplyOp),
)
"""Those of `graph`, and some that `linalg-to-graph` spells with them."""


def is_linalg(function: FuncOp) -> bool:
    return any(
        op.dialect_name() in ("linalg", "tensor")
        or (op.dialect_name() in ("arith", "math") and isinstance(result.type, builtin.TensorType))
        for block in function.body.blocks
        for op in block.ops
        for result in op.results or op.operands
    )
