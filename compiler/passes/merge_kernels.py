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


def _can_merge(first: tile.KernelOp, second: tile.KernelOp) -> bool:
    """Each worker must touch only its own tile of whatever either kernel writes."""
    is_alike = first.body.block.arg_types == second.body.block.arg_types
    if not is_alike or not _is_elementwise(first) or not _is_elementwise(second):
        return False
    written, windows = memories_written(first) | memories_written(second), dict[object, object]()
    for op in (*first.body.block.ops, *second.body.block.ops):
        if isinstance(op, tile.LoadOp | tile.StoreOp):
            tensor = op.source if isinstance(op, tile.LoadOp) else op.buffer
            window = tensor, [span.index for span in op.spans if isinstance(span, BlockArgument)]
            memory = memory_of(tensor)
            if memory in written and windows.setdefault(memory, window) != window:
                return False
    return True


@dataclass(frozen=True)
class MergeKernels(FunctionPass):
    """Merge neighbouring elementwise kernels that write arguments over the same grid."""

    name = "merge-kernels"

    def run(self, function: FuncOp) -> None:
        for kernel in [op for op in function.walk() if isinstance(op, tile.KernelOp)]:
            if isinstance(first := kernel.prev_op, tile.KernelOp) and _can_merge(first, kernel):
                Rewriter.inline_block(
                    kernel.body.block, InsertPoint.at_end(first.body.block), first.grid
                )
                Rewriter.erase_op(kernel)
                erase_repeats(first)
