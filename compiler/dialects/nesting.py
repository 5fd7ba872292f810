"""What stands directly inside an op. xDSL's walks go on to every depth."""

from collections.abc import Iterator

from xdsl.ir import Block, Operation


def inner_blocks(op: Operation) -> Iterator[Block]:
    return (block for region in op.regions for block in region.blocks)


def inner_ops(op: Operation) -> Iterator[Operation]:
    return (inner for block in inner_blocks(op) for inner in block.ops)
