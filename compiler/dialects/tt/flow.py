"""The proof that a program's kernels neither hang nor miscount, whatever its sizes are.

The kernels are run on counts alone. Kernels that share a buffer inside a loop or a branch must have
the same bounds or condition there. They enter it together, run its body once, and must leave every
buffer as they found it, so that any number of iterations does too. That is only one order of
events, but a kernel can do nothing but wait on a queue, so if one order ends then all do.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from xdsl.ir import Operation, SSAValue

from .buffers import (
    BufferOp,
    BufferUser,
    PopOp,
    PushOp,
    QueueOp,
    ReceiveOp,
    ReserveOp,
    SendOp,
    WaitOp,
    buffer_of,
)
from .control import Control, KernelOp
from .hardware import Role
from .rules import fail

_Positions = dict[Role, Operation | None]


@dataclass(frozen=True)
class _Queue:
    blocks: int = 0
    is_reserved: bool = False
    is_awaited: bool = False


class _Run:
    def __init__(self, buffers: Sequence[BufferOp], is_split: bool) -> None:
        self.queues, self.is_split = dict.fromkeys(buffers, _Queue()), is_split
        self.words: dict[BufferOp, list[Hashable]] = {buffer: [] for buffer in buffers}
        self.meanings: dict[SSAValue, Hashable] = {}
        self.numbers: dict[Hashable, int] = {}

    def meaning(self, value: SSAValue) -> Hashable:
        """Equal for scalars that are equal in every run, whichever kernels compute them."""
        return self.meanings.get(value, value)

    def expression(self, op: Operation) -> int:
        key = op.name, tuple(op.properties.items()), tuple(map(self.meaning, op.operands))
        return self.numbers.setdefault(key, len(self.numbers))

    def run(self, at: _Positions) -> None:
        while any(at.values()):
            if not any(self.advance(role, at) for role in at):
                stuck = [op for op in at.values() if op]
                self.report(min(stuck, key=lambda op: not isinstance(op, WaitOp)))

    def advance(self, role: Role, at: _Positions) -> bool:
        start = at[role]
        while op := at[role]:
            if isinstance(op, Control):
                if not self.enter(role, at):
                    break
            elif self.step(op):
                at[role] = op.next_op
            else:
                break
        return at[role] is not start

    def partners(self, op: Operation) -> set[Role]:
        queued = (each for each in op.walk() if isinstance(each, QueueOp) and self.is_split)
        buffers = {buffer_of(each.buffer) for each in queued}
        return {role for buffer in buffers for role in (buffer.producer, buffer.consumer)}

    def enter(self, role: Role, at: _Positions) -> bool:
        group: dict[Role, Control] = {}
        pending = {role}
        while pending:
            op = at.get(other := pending.pop())
            if not isinstance(op, Control):
                return False
            group[other] = op
            pending |= self.partners(op) - group.keys()
        if len(set(map(self.expression, group.values()))) > 1:
            return False
        for positions in zip(*(op.body.block.args for op in group.values()), strict=True):
            self.meanings |= dict.fromkeys(positions, positions[0])
        before = dict(self.queues)
        self.run({other: op.body.block.first_op for other, op in group.items()})
        self.require_unchanged(before, group[role], "its body")
        at |= {other: op.next_op for other, op in group.items()}
        return True

    def require_unchanged(self, before: Mapping[BufferOp, _Queue], op: Operation, by: str) -> None:
        for buffer, queue in self.queues.items():
            if gained := queue.blocks - before[buffer].blocks:
                more, fewer = ("pushed", "popped") if gained > 0 else ("popped", "pushed")
                fail(op, f"{buffer.label} is {more} more often than it is {fewer} in {by}")
            if queue.is_reserved != before[buffer].is_reserved:
                fail(op, f"the reserves and pushes of {buffer.label} do not pair up in {by}")
            if queue.is_awaited != before[buffer].is_awaited:
                fail(op, f"the waits and pops of {buffer.label} do not pair up in {by}")

    def step(self, op: Operation) -> bool:
        """Whether the op could run."""
        if isinstance(op, QueueOp):
            return self.queue_step(op, buffer_of(op.buffer))
        if isinstance(op, BufferUser):
            for buffer in map(buffer_of, op.backs):
                if not self.queues[buffer].is_reserved:
                    fail(op, f"no block of {buffer.label} is reserved")
            for buffer in map(buffer_of, op.fronts):
                if not self.queues[buffer].is_awaited:
                    fail(op, f"no block of {buffer.label} has been waited for")
        if isinstance(op, SendOp):
            self.words[buffer_of(op.buffer)][-1] = self.meaning(op.value)
        elif isinstance(op, ReceiveOp):
            self.meanings[op.result] = self.words[buffer_of(op.buffer)][0]
        elif op.results and op.name not in ("tt.register", "graph.alloc"):
            self.meanings[op.results[0]] = self.expression(op)
        return True

    def queue_step(self, op: QueueOp, buffer: BufferOp) -> bool:
        queue = self.queues[buffer]
        match op:
            case ReserveOp():
                if queue.is_reserved:
                    fail(op, f"the last block of {buffer.label} was reserved but never pushed")
                if queue.blocks == buffer.depth.data:
                    return False
                queue = replace(queue, is_reserved=True)
                self.words[buffer].append(op)
            case PushOp():
                if not queue.is_reserved:
                    fail(op, f"no block of {buffer.label} is reserved")
                queue = replace(queue, blocks=queue.blocks + 1, is_reserved=False)
            case WaitOp():
                if queue.is_awaited:
                    fail(op, f"the last block of {buffer.label} was waited for but never popped")
                if not queue.blocks:
                    return False
                queue = replace(queue, is_awaited=True)
            case PopOp():
                if not queue.is_awaited:
                    fail(op, f"no block of {buffer.label} has been waited for")
                queue = replace(queue, blocks=queue.blocks - 1, is_awaited=False)
                self.words[buffer].pop(0)
        self.queues[buffer] = queue
        return True

    def report(self, op: Operation) -> None:
        if isinstance(op, WaitOp):
            fail(op, f"it can never be met: nothing pushes {buffer_of(op.buffer).label} in time")
        if isinstance(op, ReserveOp):
            fail(op, f"it can never be met: nothing pops {buffer_of(op.buffer).label} in time")
        fail(op, "the kernels at the other ends of its buffers have nothing with the same bounds")


def verify_flow(program: Operation, buffers: Sequence[BufferOp], kernels: list[KernelOp]) -> None:
    run = _Run(buffers, is_split=all(kernel.role is not Role.WHOLE for kernel in kernels))
    empty = dict(run.queues)
    run.run({kernel.role: kernel.body.block.first_op for kernel in kernels})
    run.require_unchanged(empty, program, "the program")
