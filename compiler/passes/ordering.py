"""Putting a block's ops in an order that their operands allow."""

from __future__ import annotations

from collections import defaultdict

from xdsl.ir import Block, Operation

from ..dialects.scope import free_values


def sort_topologically(block: Block) -> None:
    """An op that stands before one that it needs moves behind that. The others keep their order."""
    placed: dict[Operation, None] = {}
    waiting: dict[Operation, list[Operation]] = defaultdict(list)
    for first in block.ops:
        pending = [first]
        while pending:
            op = pending.pop()
            owners = (value.owner for value in free_values(op))
            here = (each for each in owners if isinstance(each, Operation) and each.parent is block)
            if missing := next((each for each in here if each not in placed), None):
                waiting[missing].append(op)
            else:
                placed[op] = None
                pending += reversed(waiting.pop(op, ()))
    assert not waiting, "some ops need each other"
    for op in placed:
        op.detach()
        block.add_op(op)
