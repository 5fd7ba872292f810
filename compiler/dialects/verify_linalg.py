"""What a function of upstream `linalg` may hold, for kopt to import it."""

from __future__ import annotations

from xdsl.dialects import builtin, cf, func, tensor
from xdsl.ir import Operation, SSAValue

from . import graph, linalg
from .assembly import require
from .function import is_writable, unit_stride_axis
from .limits import MAX_EXTENT, MAX_RANK


def verify_op(op: Operation) -> None:
    parent = op.parent_op()
    assert parent
    if isinstance(parent, func.FuncOp):
        allowed = (linalg.StructuredOp, *linalg.Tensor.operations, cf.AssertOp, func.ReturnOp)
        require(isinstance(op, allowed + linalg.SCALAR_OPS), "not supported beside linalg ops")
    else:
        allowed = (
            linalg.IndexOp,
            linalg.YieldOp,
            tensor.YieldOp,
            tensor.ExtractOp,
            tensor.DimOp,
            cf.AssertOp,
        )
        require(isinstance(op, allowed + linalg.SCALAR_OPS), f"not supported inside {parent.name}")
    require(all(len(each.blocks) == 1 for each in op.regions), "expected a body of one block")
    if isinstance(op, tensor.ExtractOp):
        is_whole = len(op.indices) == len(linalg.shape_of(op.tensor))
        require(is_whole, "expected one position for each axis")
    for value in (*op.operands, *op.results):
        _verify_type(value)
    if isinstance(op, linalg.SCALAR_OPS):
        is_scalar = not any(isinstance(each, builtin.TensorType) for each in op.operand_types)
        require(is_scalar, "not supported on tensors: use a linalg.generic")


def _verify_type(value: SSAValue) -> None:
    kind = value.type
    is_plain = not isinstance(kind, builtin.TensorType) or kind.encoding == builtin.NoneAttr()
    require(
        is_plain and linalg.element_of(value) in graph.ELEMENT_BYTES,
        f"expected a tensor or a scalar of {', '.join(map(str, graph.ELEMENT_BYTES))}, got {kind}",
    )
    verify_shape(value)


def verify_function(function: func.FuncOp) -> None:
    last = function.body.block.last_op
    require(isinstance(last, func.ReturnOp) and last.arguments, "a function must return a tensor")
    require(not any(map(is_writable, function.args)), "linalg on tensors writes no argument")
    for argument in function.args:
        _verify_type(argument)
        unit_stride_axis(argument)


def verify_shape(value: SSAValue) -> None:
    shape = linalg.shape_of(value)
    require(len(shape) <= MAX_RANK, f"a tensor has at most {MAX_RANK} axes")
    require(max(shape, default=0) <= MAX_EXTENT, f"a size is at most {MAX_EXTENT}")
