"""Which ops can be moved or repeated, and what memory the others read."""

from __future__ import annotations

from functools import cache

from xdsl.ir import Operation, SSAValue
from xdsl.traits import (
    IsTerminator,
    MemoryReadEffect,
    MemoryWriteEffect,
    NoMemoryEffect,
    OpTrait,
)

from .function import is_writable, memories_written, memory_of
from .graph.arithmetic import PURE_SCALAR_OPS
from .traits import ComputesInRegions


@cache
def _has(kind: type[Operation], *traits: type[OpTrait]) -> bool:
    """Any of them. xDSL would search the op's traits anew each time."""
    return any(kind.has_trait(trait) for trait in traits)


@cache
def _only_computes(kind: type[Operation]) -> bool:
    if issubclass(kind, PURE_SCALAR_OPS):  # xDSL does not say so of all, such as arith.extsi.
        return True
    computes = _has(kind, NoMemoryEffect, MemoryReadEffect, ComputesInRegions)
    return computes and not _has(kind, IsTerminator, MemoryWriteEffect)


def only_computes(op: Operation) -> bool:
    """Whether an op does nothing but give results. It may read memory."""
    return _only_computes(type(op))


def memories_read(op: Operation) -> set[object]:
    """The writable memory that an op, or any op inside it, reads. It is a first operand."""
    tensors = (each.operands[0] for each in op.walk() if _has(type(each), MemoryReadEffect))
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
    return only_computes(op) and not memories_read(op)
