"""Reading a lowered function's interface from its IR."""

from __future__ import annotations

from collections import defaultdict

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from ..dialects import tile
from ..dialects.function import return_op, unit_stride_axis
from ..dialects.graph import ELEMENT_BYTES, AllocOp, tensor_type
from ..passes.sizes import Sizes
from .faults import checks_after_writing, sites_of
from .interface import Buffer, Interface, Temporary


def buffer_of(value: SSAValue) -> Buffer:
    tensor = tensor_type(value)
    element = tensor.element
    return Buffer(tensor.shape, str(element), ELEMENT_BYTES[element], unit_stride_axis(value))


def symbols_of(function: FuncOp) -> list[str]:
    """The run-time extents, in the order in which a launch passes them."""
    extents = (extent for value in function.args for extent in tensor_type(value).shape)
    return list(dict.fromkeys(extent for extent in extents if isinstance(extent, str)))


def arena_slots(function: FuncOp) -> list[list[SSAValue]]:
    slots: dict[int, list[SSAValue]] = defaultdict(list)
    for op in function.body.block.ops:
        if isinstance(op, AllocOp) and op.slot is not None:
            slots[op.slot.data].append(op.buffer)
    return list(slots.values())


def _temporary(op: AllocOp, sizes: Sizes) -> Temporary:
    buffer = buffer_of(op.buffer)
    size = sizes.product(buffer.shape, op) * buffer.item_bytes
    return Temporary(size.formula, tile.enclosing_kernel(op) is not None)


def interface_of(function: FuncOp) -> Interface:
    results, sizes = return_op(function).arguments, Sizes(function)
    allocs = (op for op in function.walk() if isinstance(op, AllocOp))
    return Interface(
        symbols_of(function),
        [buffer_of(value) for value in function.args],
        [buffer_of(value) for value in results],
        [[buffer_of(value) for value in slot] for slot in arena_slots(function)],
        len(list(tile.kernels(function))),
        sites_of(function),
        [_temporary(op, sizes) for op in allocs if op.slot is None and op.buffer not in results],
        checks_after_writing(function),
    )
