"""Which ops can be moved or repeated, and what memory the others read."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from . import graph, tile
from .function import is_writable, memories_written, memory_of
from .graph.arithmetic import SCALAR_OPS

COMPUTING_OPS = (
    *SCALAR_OPS,
    *(graph.IndexedOp, graph.Movement, graph.ViewOp, graph.WorkersOp),
    *(tile.ComputeOp, tile.LoadOp, tile.GatherOp, tile.IotaOp, tile.BoundOp),
)
"""Ops that do nothing but give results."""


def memories_read(op: Operation) -> set[object]:
    """The writable memory that an op, or any op inside it, reads."""
    readers = (
        graph.LoadOp,
        graph.ReadOp,
        graph.AtomicOp,
        graph.GatherOp,
        tile.LoadOp,
        tile.GatherOp,
    )
    tensors = (each.operands[0] for each in op.walk() if isinstance(each, readers))
    return {memory_of(tensor) for tensor in tensors if is_writable(tensor)}


def is_overwritten(tensor: SSAValue, read: Operation, *values: SSAValue) -> bool:
    """Whether a tensor may be written between an op and the last use of some values."""
    if not is_writable(tensor) or (block := read.parent) is None:
        return False
    uses = (use.operation for value in values for use in value.uses)
    readers, op = {block.find_ancestor_op_in_block(each) for each in uses}, read
    while readers and (op := op.next_op):
        if memory_of(tensor) in memories_written(op):
            return True
        readers.discard(op)
    return False


def is_pure(op: Operation) -> bool:
    """Whether an op gives the same results wherever its operands are in scope."""
    return isinstance(op, COMPUTING_OPS) and not memories_read(op)
