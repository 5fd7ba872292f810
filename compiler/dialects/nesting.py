"""What stands around an op, and directly inside it. xDSL's walks go on to every depth."""

from collections.abc import Iterator

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation


def inner_blocks(op: Operation) -> Iterator[Block]:
    return (block for region in op.regions for block in region.blocks)


def inner_ops(op: Operation) -> Iterator[Operation]:
    return (inner for block in inner_blocks(op) for inner in block.ops)


def ops_around(op: Operation, within: Operation | None = None) -> Iterator[Operation]:
    """From the inside out, and without `within` itself."""
    while (parent := op.parent_op()) and parent is not within:
        yield (op := parent)


def function_around(op: Operation) -> Operation:
    """Or the outermost op, for one that is in no function yet."""
    while not isinstance(op, FuncOp) and (parent := op.parent_op()):
        op = parent
    return op
