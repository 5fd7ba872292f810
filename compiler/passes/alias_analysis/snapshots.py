"""Decide which reads of writable memory need a copy.

Fusion moves a read down to the ops that use it. That is safe unless the memory is written on the
way. The one write that does no harm is a store of an elementwise function to the very window that
was read, since each tile is then read before it is overwritten.
"""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from functools import cache

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import graph
from ...dialects.effects import memories_read
from ...dialects.function import memories_written, memory_of
from ...dialects.graph import IndexedOp, Place
from ...dialects.recursion import recursively
from ..base import direct_stores, group_of, is_stored_whole, users

_Question = tuple[SSAValue, bool]


def _pin(op: IndexedOp) -> None:
    op.set_schedule(replace(op.schedule, place=Place.KERNEL))


class _Timeline:
    """Where each op of a block stands, and which of them write each memory."""

    def __init__(self, block: Block) -> None:
        self.block, self.position = block, {op: number for number, op in enumerate(block.ops)}
        self.writers: dict[object, list[Operation]] = defaultdict(list)
        for op in block.ops:
            for memory in memories_written(op):
                self.writers[memory].append(op)

    def next_writer(self, load: IndexedOp) -> Operation | None:
        writers = self.writers[memory_of(load.operands[0])]
        first = bisect(writers, self.position[load], key=self.position.__getitem__)
        return next(
            iter(writers[first + (isinstance(load, graph.LoadOp) and bool(load.apart)) :]), None
        )


@dataclass
class _Snapshot:
    """A load, and the first op of its block that overwrites what it read."""

    load: IndexedOp
    writer: Operation
    timeline: _Timeline
    reductions: list[IndexedOp] = field(default_factory=list)
    """Those to finish before the write. That is cheaper than copying what they read."""

    def is_late(self, op: Operation) -> bool:
        outer, position = self.timeline.block.find_ancestor_op_in_block(op), self.timeline.position
        return outer is not None and position[outer] >= position[self.writer]

    def is_safe(self, value: SSAValue, is_elementwise: bool) -> bool:
        """Whether a value that comes of the load is used up before the write."""
        return recursively(self._all_allow, (value, is_elementwise), {})

    def _all_allow(self, question: _Question) -> Generator[_Question, bool, bool]:
        for user in users(question[0]):
            if not (yield from self._allows(user, *question)):
                return False
        return True

    def _allows(
        self, user: Operation, value: SSAValue, is_elementwise: bool
    ) -> Generator[_Question, bool, bool]:
        if user is self.writer and isinstance(user, graph.StoreOp):
            return is_elementwise and user.memory is self.load.operands[0]
        if not isinstance(user, IndexedOp):
            return not self.is_late(user)
        if user.schedule.place is Place.JOINED and user.reduced:
            root = group_of(user)[-1]
            own = {indices for each, indices in user.accesses if each is value}
            if is_elementwise and value in root.inputs and own == {root.kept}:
                return True  # It sums the very tile that the root takes.
        is_elementwise &= isinstance(user, graph.MapOp) and user.keeps_positions_of(value)
        if is_stored_whole(user):
            for store in (store for each in group_of(user) for store in direct_stores(each)):
                if store is self.writer:
                    copy = store.value.owner
                    is_alike = isinstance(copy, IndexedOp) and copy.kept == user.kept
                    return is_elementwise and is_alike and store.memory is self.load.operands[0]
            return not self.is_late(user)
        for result in user.outputs:
            if not (yield result, is_elementwise):
                break
        else:
            return True
        is_smaller = user.reduced and len(user.kept) < len(self.load.kept)
        if not is_smaller or self.is_late(user):
            return False
        self.reductions.append(user)
        return True


def _protect(load: IndexedOp, timeline: _Timeline) -> None:
    if writer := timeline.next_writer(load):
        snapshot = _Snapshot(load, writer, timeline)
        is_safe = snapshot.is_safe(load.outputs[0], isinstance(load, graph.LoadOp))
        for pinned in snapshot.reductions if is_safe else [load]:
            _pin(pinned)


def protect_snapshots(function: FuncOp) -> None:
    open_ops = [
        op for op in function.walk() if isinstance(op, IndexedOp) and op.schedule.place is None
    ]
    for op in open_ops:
        if isinstance(op, graph.MapOp) and memories_read(op):
            _pin(op)
    timeline = cache(_Timeline)
    for op in open_ops:
        is_read = isinstance(op, graph.LoadOp | graph.GatherOp) and memories_read(op)
        if is_read and not is_stored_whole(op):
            _protect(op, timeline(op.parent))
