"""Spread a kernel's only inner kernel over the workers too."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.effects import is_pure
from ..dialects.scope import symbols_used
from .base import FunctionPass


def _merge(kernel: tile.KernelOp) -> bool:
    """What precedes the inner kernel is then repeated for each of its tiles, so it must be pure."""
    block = kernel.body.block
    *before, inner = list(block.ops) or [None]
    if not isinstance(inner, tile.KernelOp):
        return False
    bound = {op.symbol.data for op in before if isinstance(op, graph.BindOp)}
    is_repeatable = all(op and (is_pure(op) or isinstance(op, graph.BindOp)) for op in before)
    if not is_repeatable or not bound.isdisjoint(symbols_used(inner)):
        return False
    spans = [block.insert_arg(span.type, len(block.args)) for span in inner.grid]
    for span, old in zip(spans, inner.grid, strict=True):
        span.name_hint = old.name_hint
    Rewriter.inline_block(inner.body.block, InsertPoint.at_end(block), spans)
    Rewriter.erase_op(inner)
    return True


@dataclass(frozen=True)
class MergeGrids(FunctionPass):
    """Merge the grids of a kernel and of the one kernel that it holds."""

    name = "merge-grids"

    def run(self, function: FuncOp) -> None:
        for kernel in list(tile.kernels(function)):
            while _merge(kernel):
                pass
