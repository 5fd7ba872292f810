"""A `tile.fold` as a loop that merges each slice into a carried summary."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import tile
from ...dialects.graph.scalar import sole_function, yielded
from ..base import users


def _chunk(fold: tile.FoldOp) -> tile.ForOp:
    body, parts = fold.summarize.block, list(yielded(fold.summarize))
    starts = [
        tile.fill(start.value.data, start.type, tile.axes(part))
        for start, part in zip(fold.identities, parts, strict=True)
    ]
    carried = [body.insert_arg(part.type, len(body.args)) for part in parts]
    for start, state, summary in zip(starts, carried, fold.summaries, strict=True):
        start.result.name_hint = state.name_hint = summary.name_hint
    assert body.last_op
    Rewriter.erase_op(body.last_op)
    Rewriter.inline_block(fold.combine.block, InsertPoint.at_end(body), [*carried, *parts])
    region = Rewriter.move_region_contents_to_new_regions(fold.summarize)
    loop = tile.ForOp(fold.within, [start.result for start in starts], region)
    Rewriter.replace_op(fold, [*starts, loop])
    return loop


def _accumulate_in_dot(op: tile.MapOp) -> None:
    """c + dot(a, b) -> dot(a, b, c)"""
    if not isinstance(sole_function(op.body), arith.AddfOp):
        return
    addend, product = op.inputs
    dot = product.owner
    if (
        isinstance(dot, tile.DotOp)
        and dot.addend is None
        and dot.parent is op.parent
        and users(product) == {op}
        and addend is not product
        and tile.axes(addend) == tile.axes(product) == tuple(op.spans)
    ):
        Rewriter.replace_op(op, tile.DotOp([*dot.inputs, addend], op.spans))
        Rewriter.erase_op(dot)


def chunk_fold(fold: tile.FoldOp) -> None:
    for update in list(_chunk(fold).updated):
        if isinstance(update.owner, tile.MapOp) and update.owner.parent:
            _accumulate_in_dot(update.owner)
