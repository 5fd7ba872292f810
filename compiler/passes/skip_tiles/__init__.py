"""Bound each mask over the tiles of a fold: drop those that are dead, and unmask the live ones."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph, tile
from ...dialects.graph.scalar import attach
from ..base import FunctionPass, users
from .bounds import BoundsAnalysis, drop_unattached, negated
from .constants import body_value, is_identity_when


def _passed_through(op: tile.MapOp, mask: SSAValue, holds: bool) -> SSAValue | None:
    """The operand that a map merely selects, wherever the mask has this value."""
    result, scalars = body_value(op, {mask: holds})
    select = result.owner
    if not isinstance(select, arith.SelectOp) or scalars[select.cond] is None:
        return None
    chosen = select.lhs if scalars[select.cond] else select.rhs
    if not isinstance(chosen, BlockArgument) or chosen.block is not op.body.block:
        return None
    operand = op.inputs[chosen.index]
    return operand if tile.axes(operand) == tuple(op.spans) and operand is not mask else None


def _unmask(op: tile.MapOp, operand: SSAValue, is_needless: SSAValue) -> None:
    """Put a select, and the maps that only serve it, in a loop of one trip that may be skipped."""
    assert op.parent
    moved: list[Operation] = [op]
    for earlier in reversed(op.parent.ops):
        if isinstance(earlier, tile.MapOp | tile.IotaOp) and earlier.result is not operand:
            readers = users(earlier.result)
            moved[:0] = [earlier] if readers and readers <= set(moved) else []
    body = Block(arg_types=[tile.SpanType(tile.Span(1, 1)), operand.type])
    body.args[0].name_hint, body.args[1].name_hint = "once", operand.name_hint
    loop = tile.ForOp(None, [operand], Region(body))
    Rewriter.insert_op(loop, InsertPoint.after(op))
    op.result.replace_all_uses_with(loop.final[0])
    for each in moved:
        each.detach()
    body.add_ops([tile.SkipOp(is_needless), *moved, graph.YieldOp(op.result)])
    operand.replace_uses_with_if(body.args[1], lambda use: use.operation in moved)


def _skip_tiles(fold: tile.FoldOp) -> None:
    block, header, analysis = fold.summarize.block, Block(), BoundsAnalysis()
    maps = [op for op in block.ops if isinstance(op, tile.MapOp)]
    unmaskings: list[tuple[tile.MapOp, SSAValue, bool, SSAValue]] = []
    for mask in (op.result for op in maps if tile.element(op.result) == i1):
        readers = [op for op in maps if mask in op.inputs and tile.element(op.result) != i1]
        bounds = analysis.of(mask) if readers and fold.span in tile.axes(mask) else None
        if bounds is None:
            continue
        for holds, is_everywhere in ((False, negated(bounds.high)), (True, bounds.low)):
            if is_identity_when(fold, mask, holds):
                is_everywhere.name_hint = "is_dead"
                attach(tile.SkipOp(is_everywhere), header)
            else:
                unmaskings += [(op, mask, holds, is_everywhere) for op in readers]
    # These come last, since they hide their selects from the search for dead tiles.
    for op, mask, holds, is_everywhere in unmaskings:
        if op.parent is block and (operand := _passed_through(op, mask, holds)):
            is_everywhere.name_hint = "is_live"
            attach(is_everywhere.owner, header)
            _unmask(op, operand, is_everywhere)
    Rewriter.inline_block(header, InsertPoint.at_start(block))


@dataclass(frozen=True)
class SkipTiles(FunctionPass):
    """Skip the tiles of a fold that a mask of coordinates hides, and unmask those that it shows."""

    name = "skip-tiles"

    def run(self, function: FuncOp) -> None:
        for fold in [op for op in function.walk() if isinstance(op, tile.FoldOp)]:
            if not any(isinstance(op, tile.SkipOp) for op in fold.walk()):
                _skip_tiles(fold)
        drop_unattached(function)
