"""Do neighbouring elementwise stores in one pass over memory."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.function import memories_written, memory_of
from ..dialects.graph.scalar import has_reads
from .base import FunctionPass
from .cleanup import erase_repeats


def _is_elementwise(kernel: tile.KernelOp) -> bool:
    """Kernels that fill buffers are left alone: a schedule has put their boundaries there."""
    return all(
        isinstance(graph.root_of(op.buffer), BlockArgument)
        if isinstance(op, tile.StoreOp)
        else isinstance(op, tile.LoadOp | tile.IotaOp)
        or (isinstance(op, tile.MapOp) and not has_reads(op.body))
        for op in kernel.body.block.ops
    )


class _Run:
    """Kernels that have become one. Each worker touches only its own tile of what any writes."""

    def __init__(self, kernel: tile.KernelOp) -> None:
        self.kernel, self.is_elementwise = kernel, _is_elementwise(kernel)
        self.written = memories_written(kernel)
        self.windows: dict[object, set[object]] = {}
        for op in kernel.body.block.ops:
            if isinstance(op, tile.LoadOp | tile.StoreOp):
                tensor = op.source if isinstance(op, tile.LoadOp) else op.buffer
                spans = tuple(span.index for span in op.spans if isinstance(span, BlockArgument))
                self.windows.setdefault(memory_of(tensor), set()).add((tensor, spans))
        self.is_elementwise &= all(len(self.windows.get(each, ())) < 2 for each in self.written)

    def can_take(self, other: _Run) -> bool:
        return (
            self.is_elementwise
            and other.is_elementwise
            and other.kernel.prev_op is self.kernel
            and self.kernel.body.block.arg_types == other.kernel.body.block.arg_types
            and all(
                len(windows | self.windows.get(memory, windows)) == 1
                for memory, windows in other.windows.items()
                if memory in self.written or memory in other.written
            )
        )

    def take(self, other: _Run) -> None:
        end = InsertPoint.at_end(self.kernel.body.block)
        Rewriter.inline_block(other.kernel.body.block, end, self.kernel.grid)
        Rewriter.erase_op(other.kernel)
        self.written |= other.written
        for memory, windows in other.windows.items():
            self.windows.setdefault(memory, set()).update(windows)


@dataclass(frozen=True)
class MergeKernels(FunctionPass):
    """Merge neighbouring elementwise kernels that write arguments over the same grid."""

    name = "merge-kernels"

    def run(self, function: FuncOp) -> None:
        current: _Run | None = None
        grown: set[tile.KernelOp] = set()
        for kernel in [op for op in function.walk() if isinstance(op, tile.KernelOp)]:
            following = _Run(kernel)
            if current and current.can_take(following):
                current.take(following)
                grown.add(current.kernel)
            else:
                current = following
        for kernel in grown:
            erase_repeats(kernel)
