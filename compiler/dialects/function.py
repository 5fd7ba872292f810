"""The function that holds a program, and how its arguments lie in memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, ModuleOp, TensorType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, BlockArgument, SSAValue
from xdsl.utils.exceptions import VerifyException

from .graph import tensor_type

_UNIT_STRIDE = "kopt.unit_stride"
_NO_AXIS = -1


def functions(module: ModuleOp) -> Iterator[FuncOp]:
    return (op for op in module.ops if isinstance(op, FuncOp))


def return_op(function: FuncOp) -> ReturnOp:
    op = function.body.block.last_op
    assert isinstance(op, ReturnOp)
    return op


def declared_type(tensor: SSAValue) -> tuple[int, Attribute]:
    """The rank and element type of a tensor, before or after it has symbolic extents."""
    if isinstance(tensor.type, TensorType):
        return tensor.type.get_num_dims(), tensor.type.element_type
    return len(tensor_type(tensor).shape), tensor_type(tensor).element


def unit_stride_axis(tensor: SSAValue) -> int | None:
    """The axis whose elements are adjacent in memory: the last, unless an argument says not."""
    rank = declared_type(tensor)[0]
    function = tensor.block.parent_op() if isinstance(tensor, BlockArgument) else None
    stated = None
    if isinstance(tensor, BlockArgument) and isinstance(function, FuncOp) and function.arg_attrs:
        stated = function.arg_attrs.data[tensor.index].data.get(_UNIT_STRIDE)
    if stated is None:
        return rank - 1 if rank else None
    if not isinstance(stated, IntegerAttr) or not _NO_AXIS <= stated.value.data < rank:
        raise VerifyException(f"{_UNIT_STRIDE} must be an axis of its argument, or {_NO_AXIS}")
    return None if stated.value.data == _NO_AXIS else stated.value.data


def set_unit_stride_axes(function: FuncOp, axes: Sequence[int | None]) -> None:
    function.arg_attrs = None
    attributes = [
        {}
        if axis == unit_stride_axis(argument)
        else {_UNIT_STRIDE: IntegerAttr(_NO_AXIS if axis is None else axis, 64)}
        for argument, axis in zip(function.args, axes, strict=True)
    ]
    if any(attributes):
        function.arg_attrs = ArrayAttr(map(DictionaryAttr, attributes))
