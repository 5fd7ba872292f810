"""Where a state comes from and where it goes, past the buffer that its loop keeps it in."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from ...dialects import graph
from ...dialects.effects import memories_read
from ...dialects.function import memories_written, memory_of
from ..base import users
from ..builders import BlockBuilder


class Ends(NamedTuple):
    first: SSAValue
    last: SSAValue | None
    """The memory for the last state, if that is wanted."""
    spared: Operation | None = None
    """The store that would copy it there."""


def _from_loop_to(loop: scf.ForOp, end: Operation) -> list[Operation]:
    ops: list[Operation] = [loop]
    while (following := ops[-1].next_op) and following is not end:
        ops.append(following)
    return ops


def _destination(new: BlockBuilder, store: graph.StoreOp, loop: scf.ForOp) -> SSAValue | None:
    """A store's memory, if it can be written while the loop runs."""
    passed, memory = _from_loop_to(loop, store), store.memory
    if any(memory_of(memory) in memories_read(op) | memories_written(op) for op in passed):
        return None
    if not isinstance(view := memory.owner, Operation) or view not in passed:
        return memory
    is_known = isinstance(view, graph.ViewOp) and not any(x.owner in passed for x in view.operands)
    return new.add(view.clone()) if is_known else None


def ends_of(new: BlockBuilder, memory: SSAValue, loop: scf.ForOp, may_skip: bool) -> Ends:
    """If the scan may be skipped, the buffer has to hold the first state already."""
    plain = Ends(new.add(graph.LoadOp(memory), memory.name_hint), memory)
    others = [
        op for op in users(memory) if not loop.is_ancestor(op) and op is not plain.first.owner
    ]
    is_own = isinstance(memory.owner, graph.AllocOp) and memory.owner.parent is loop.parent
    if may_skip or not is_own or any(op.parent is not loop.parent for op in others):
        return plain
    earlier = [op for op in others if op.is_before_in_block(loop)]
    if len(earlier) != 1 or not isinstance(start := earlier[0], graph.StoreOp):
        return plain
    later = [op for op in others if op is not start]
    if len(later) == 1 and isinstance(load := later[0], graph.LoadOp):
        store = load.outputs[0].get_user_of_unique_use()
        if (
            isinstance(store, graph.StoreOp)
            and store.parent is loop.parent
            and (last := _destination(new, store, loop))
        ):
            return Ends(start.value, last, store)
    return Ends(start.value, memory if later else None)
