"""From `lazy` to `graph`, once `alias-analysis` has put the reads and writes in order."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ..dialects import graph, lazy
from ..dialects.function import is_writable, set_buffers
from .alias_analysis.versions import split_assigns
from .base import FunctionPass, rewrite


class LowerAccess(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, lazy.ReadOp) and not is_writable(op.view):
            rewriter.replace(op, [], [op.view])
        elif isinstance(op, lazy.ReadOp | lazy.WriteOp):
            is_read = isinstance(op, lazy.ReadOp)
            new = (
                graph.LoadOp(op.view, op.version.fact == "apart")
                if is_read
                else graph.StoreOp(*op.operands)
            )
            new.location = op.location
            rewriter.replace(op, new)


@dataclass(frozen=True)
class LazyToGraph(FunctionPass):
    """Turn reads and writes, where they stand, into loads and stores."""

    name = "lazy-to-graph"

    def run(self, function: FuncOp) -> None:
        split_assigns(function.body.block)
        accesses = [
            op for op in function.body.block.ops if isinstance(op, lazy.ReadOp | lazy.WriteOp)
        ]
        if not accesses:
            return
        views: dict[str, set[int]] = defaultdict(set)
        for op in accesses:
            views[op.version.buffer].update(
                [op.view.index] if isinstance(op.view, BlockArgument) else []
            )
        written = {op.version.buffer for op in accesses if isinstance(op, lazy.WriteOp)}
        set_buffers(
            function, {n: name for name in written if len(views[name]) > 1 for n in views[name]}
        )
        rewrite(function, LowerAccess())
