"""From `lazy` to `graph`, once `alias-analysis` has put the assigns in order."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, lazy
from ..dialects.function import is_writable
from .base import FunctionPass


@dataclass(frozen=True)
class LazyToGraph(FunctionPass):
    """Turn each assign, where it stands, into loads, its body and a store."""

    name = "lazy-to-graph"

    def run(self, function: FuncOp) -> None:
        for op in [op for op in function.body.block.ops if isinstance(op, lazy.AssignOp)]:
            loads = {view: graph.LoadOp(view) for view in op.sources if is_writable(view)}
            values = [loads[view].outputs[0] if view in loads else view for view in op.sources]
            body = op.body.block
            assert body.last_op
            Rewriter.replace_op(body.last_op, graph.StoreOp(body.last_op.operands[0], op.target))
            Rewriter.insert_op(list(loads.values()), InsertPoint.before(op))
            Rewriter.inline_block(body, InsertPoint.before(op), values)
            Rewriter.erase_op(op)
