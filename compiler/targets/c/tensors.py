"""Tensors as C parameters. Arguments and views come with their strides; buffers are row-major."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ...dialects.function import is_writable
from ...dialects.graph import AllocOp, TensorType
from ..describe import buffer_of
from ..writer import Names
from .support import C_TYPES, STORED_TYPES


def strides_of(tensor: SSAValue, names: Names) -> list[str | int]:
    """In elements, for each axis."""
    buffer = buffer_of(tensor)
    strides: list[str | int] = [1] * len(buffer.shape)
    for axis in buffer.strided_axes:
        if not isinstance(tensor.owner, AllocOp):
            strides[axis] = f"{names[tensor]}_stride{axis}"
        else:
            strides[axis] = " * ".join(wide(extent, names) for extent in buffer.shape[axis + 1 :])
    return strides


def wide(extent: str | int, names: Names) -> str:
    """An extent that is safe to multiply by another."""
    return f"{extent}LL" if isinstance(extent, int) else names[extent]


def parameters_of(value: SSAValue, names: Names) -> dict[str, str]:
    """The C type of each parameter that passes a scalar or a tensor, by name."""
    if not isinstance(value.type, TensorType):
        return {names[value]: f"{C_TYPES[value.type]} "}
    pointer = f"{'' if is_writable(value) else 'const '}{STORED_TYPES[value.type.element]} *"
    own = () if isinstance(value.owner, AllocOp) else strides_of(value, names)
    return {names[value]: pointer} | {
        stride: "int64_t " for stride in own if isinstance(stride, str)
    }
