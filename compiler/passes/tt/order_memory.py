"""Keep the reader and the writer in the program's order, where they touch the same memory.

They run freely but for their buffers. So before a read of what may have been written, the reader
waits for a signal that the writer sends at that point of its own; and the other way round.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph, tt
from ...dialects.function import memory_of
from ...dialects.tt import Role
from .base import ProgramPass


def _touched(around: Operation, kind: type[tt.TransferOp]) -> set[object]:
    return {memory_of(op.tensor) for op in around.walk() if isinstance(op, kind)}


class _Ordering:
    """Makes each transfer of the `later` kind wait for those of the `earlier` kind before it."""

    def __init__(self, earlier: type[tt.TransferOp], later: type[tt.TransferOp]) -> None:
        self.earlier, self.later = earlier, later
        self.signals = tt.BufferOp(1, 1, tt.Format.WORD, earlier.ROLES[0], later.ROLES[0])
        self.signals.result.name_hint = "written" if earlier is tt.WriteOp else "read"

    def block(self, block: Block, pending: set[object]) -> set[object]:
        """Takes and gives the memory that transfers may still be under way on."""
        for op in list(block.ops):
            if pending & _touched(op, self.later):
                steps = (tt.ReserveOp, tt.PushOp, tt.WaitOp, tt.PopOp)
                Rewriter.insert_op([s(self.signals.result) for s in steps], InsertPoint.before(op))
                pending = set()
            if isinstance(op, tt.Control):
                pending = pending | self.block(op.body.block, pending | self.carried(op))
            else:
                pending = pending | _touched(op, self.earlier)
        return pending

    def carried(self, op: tt.Control) -> set[object]:
        """What one iteration leaves to the next. A grid's share only their own buffers."""
        touched = set() if isinstance(op, tt.IfOp) else _touched(op, self.earlier)
        if isinstance(op, tt.GridOp):
            own = (memory for memory in touched if isinstance(memory, SSAValue))
            return {
                m for m in own if isinstance(m.owner, graph.AllocOp) and op.is_ancestor(m.owner)
            }
        return touched


@dataclass(frozen=True)
class OrderMemory(ProgramPass):
    """Add signals between the reader and the writer, where one must wait for the other."""

    name = "tt-order-memory"

    def run_on(self, program: tt.ProgramOp) -> None:
        is_ordered = any(buffer.format is tt.Format.WORD for buffer in program.buffers)
        if is_ordered or not (kernel := program.kernels.get(Role.WHOLE)):
            return
        for ordering in (_Ordering(tt.WriteOp, tt.ReadOp), _Ordering(tt.ReadOp, tt.WriteOp)):
            ordering.block(kernel.body.block, set())
            if ordering.signals.result.uses:
                Rewriter.insert_op(ordering.signals, InsertPoint.before(kernel))
