"""Where a program's threads must wait for each other.

Triton spreads a tile over threads as it likes, so an element that one thread stores may be loaded,
or stored again, by any other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.function import is_writable, memory_of
from ...dialects.graph.memory import Writes
from ...dialects.nesting import inner_blocks

_Access = tuple[object, Operation]
_BRANCHING = (scf.ForOp, scf.WhileOp, scf.IfOp, tile.ForOp, tile.KernelOp)


class Barriers:
    def __init__(self, kernel: tile.KernelOp, is_in_memory: Callable[[SSAValue], bool]) -> None:
        self._is_in_memory = is_in_memory
        self.before: set[Operation] = set()
        self._visit(kernel, set())

    def are_inside(self, loop: Operation) -> bool:
        return any(op in self.before for op in loop.walk() if op is not loop)

    def _accesses(self, around: Operation) -> Iterator[_Access]:
        for op in around.walk():
            if isinstance(op, tile.LoadOp | graph.ReadOp | Writes):
                tensor = op.destination if isinstance(op, Writes) else op.operands[0]
                if is_writable(tensor) and self._is_in_memory(graph.root_of(tensor)):
                    yield memory_of(tensor), op

    def _visit(self, op: Operation, pending: set[_Access]) -> set[_Access]:
        """Give the accesses that no barrier has followed by the end of an op."""
        if not isinstance(op, _BRANCHING):
            own = set(self._accesses(op))
            if any(_clash(earlier, later) for earlier in pending for later in own):
                self.before.add(op)
                return own
            return pending | own
        entering = set(pending)
        if not isinstance(op, scf.IfOp) and (op.parent_op() and tile.enclosing_kernel(op)):
            # A tile loop's store goes to another window in each iteration.
            is_tiled = isinstance(op, tile.ForOp) or (
                isinstance(op, tile.KernelOp) and not any(tile.kernels(op))
            )
            accesses = set(self._accesses(op))
            if not is_tiled or len({memory for memory, _ in accesses}) < len(accesses):
                entering |= accesses
        for block in inner_blocks(op):
            inside = entering
            for inner in block.ops:
                inside = self._visit(inner, inside)
            pending = pending | inside
        return pending


def _clash(earlier: _Access, later: _Access) -> bool:
    ops = (earlier[1], later[1])
    if any(isinstance(op, graph.AtomicOp) for op in ops):
        return True  # One thread does it, and it orders the accesses of all.
    return earlier[0] == later[0] and any(isinstance(op, Writes) for op in ops)
