"""Reading a lowered function's interface from its IR."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable, Generator

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ..dialects import tile
from ..dialects.function import return_op, unit_stride_axis
from ..dialects.graph import ELEMENT_BYTES, AllocOp, BindOp, WorkersOp, tensor_type
from ..dialects.graph.arithmetic import constant_value
from ..dialects.recursion import recursively
from .faults import sites_of
from .interface import Buffer, Interface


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


_COUNTING: dict[type, Callable[[int, int], int]] = {
    arith.AddiOp: operator.add,
    arith.SubiOp: operator.sub,
    arith.MuliOp: operator.mul,
    arith.MaxSIOp: max,
}


def _with_one_worker(size: SSAValue) -> Generator[SSAValue, int | None, int | None]:
    """A size that follows from constants and the number of workers alone."""
    op = size.owner
    if isinstance(op, WorkersOp):
        return 1
    if isinstance(op, Operation) and type(op) in _COUNTING:
        a, b = (yield op.operands[0]), (yield op.operands[1])
        return None if a is None or b is None else _COUNTING[type(op)](a, b)
    return None if (number := constant_value(size)) is None else int(number)


def _limit(op: BindOp) -> int | None:
    size = recursively(_with_one_worker, op.size, {})
    return op.limit.data if op.limit else size and max(0, size)


def interface_of(function: FuncOp) -> Interface:
    results = return_op(function).arguments
    allocs = (op for op in function.walk() if isinstance(op, AllocOp))
    binds = (op for op in function.walk() if isinstance(op, BindOp))
    return Interface(
        symbols_of(function),
        [buffer_of(value) for value in function.args],
        [buffer_of(value) for value in results],
        [[buffer_of(value) for value in slot] for slot in arena_slots(function)],
        len(list(tile.kernels(function))),
        sites_of(function),
        [buffer_of(op.buffer) for op in allocs if op.slot is None and op.buffer not in results],
        {op.symbol.data: _limit(op) for op in binds},
    )
