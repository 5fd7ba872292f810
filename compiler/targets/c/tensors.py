"""Tensors as C parameters. Inputs come with their strides; other buffers are row-major."""

from __future__ import annotations

from xdsl.ir import BlockArgument, SSAValue

from ...dialects.graph import tensor_type
from ..base import Buffer
from ..writer import Names
from .support import C_TYPES


def strides_of(tensor: SSAValue, names: Names) -> list[str | int]:
    """In elements, for each axis."""
    buffer = Buffer.of(tensor)
    strides: list[str | int] = [1] * len(buffer.shape)
    for axis in buffer.strided_axes:
        if isinstance(tensor, BlockArgument):
            strides[axis] = f"{names[tensor]}_stride{axis}"
        else:
            strides[axis] = " * ".join(wide(extent, names) for extent in buffer.shape[axis + 1 :])
    return strides


def wide(extent: str | int, names: Names) -> str:
    """An extent that is safe to multiply by another."""
    return f"{extent}LL" if isinstance(extent, int) else names[extent]


def parameters_of(tensor: SSAValue, names: Names) -> dict[str, str]:
    """The C type of each parameter that passes a tensor, by name."""
    pointer = f"{C_TYPES[tensor_type(tensor).element]} *"
    if not isinstance(tensor, BlockArgument):
        return {names[tensor]: pointer}
    strides = [stride for stride in strides_of(tensor, names) if isinstance(stride, str)]
    return {names[tensor]: f"const {pointer}", **dict.fromkeys(strides, "int64_t ")}
