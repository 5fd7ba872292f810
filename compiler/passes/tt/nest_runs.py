"""A loop with runs as a loop over its runs, around one over their tiles."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Region
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import tile
from ...dialects.limits import MAX_EXTENT
from ..base import FunctionPass


def _nest(loop: tile.ForOp, runs: tile.Runs) -> None:
    span = tile.span_of(loop.span)
    run = tile.SpanType(span._replace(size=min(span.size * runs.length, MAX_EXTENT)))
    body = Block(arg_types=[run, *loop.initial.types])
    body.args[0].name_hint = "run"
    starts = [
        tile.fill(start, tile.element(initial), tile.axes(initial))
        for start, initial in zip(runs.identities, loop.initial, strict=True)
    ]
    tiles = Rewriter.move_region_contents_to_new_regions(loop.body)
    inner = tile.ForOp(body.args[0], [start.result for start in starts], tiles)
    body.add_ops([*starts, inner])
    Rewriter.inline_block(runs.merge, InsertPoint.at_end(body), [*body.args[1:], *inner.final])
    Rewriter.replace_op(loop, tile.ForOp(loop.within, loop.initial, Region(body)))


@dataclass(frozen=True)
class NestRuns(FunctionPass):
    """Give the runs of each long sum a loop of their own, which merges them in one level."""

    name = "tt-nest-runs"

    def run(self, function: FuncOp) -> None:
        for op in list(function.walk(region_first=True)):
            if isinstance(op, tile.ForOp) and (runs := op.runs):
                _nest(op, runs)
