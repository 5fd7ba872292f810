"""Compute once, before a loop, the tiles that do not change in it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from xdsl.dialects.builtin import TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import tile
from ..dialects.effects import memories_read
from ..dialects.function import memories_written
from ..dialects.graph.arithmetic import SCALAR_OPS
from ..dialects.graph.scalar import has_reads, is_copy, uniform_value
from ..dialects.scope import free_values
from .base import FunctionPass, users
from .cleanup import erase_repeats, erase_unused

_IN_LOOPS = (*SCALAR_OPS, tile.TileOp, tile.StoreOp, tile.BoundOp)


def _is_whole(loop: tile.ForOp) -> bool:
    """Whether a loop runs its body exactly once."""
    extent, size, _ = tile.span_of(loop.span)
    skips = any(isinstance(op, tile.SkipOp) for op in loop.body.block.ops)
    return isinstance(extent, int) and 0 < extent <= size and not loop.within and not skips


def _inline(loop: tile.ForOp, span: SSAValue) -> None:
    end = loop.body.block.last_op if loop.carried else None
    Rewriter.inline_block(loop.body.block, InsertPoint.before(loop), [span, *loop.initial])
    Rewriter.replace_op(loop, [], list(end.operands) if end else [])
    if end:
        Rewriter.erase_op(end)


def _twin(loop: tile.ForOp) -> SSAValue | None:
    """An equal span from further out that the loop does not use. With it, tiles can be shared."""
    values = [value for op in loop.walk() for value in op.operands]
    used = {*values, *tile.all_axes(x for x in values if isinstance(x.type, TensorType))}
    around: Operation = loop
    while isinstance(parent := around.parent_op(), tile.ForOp):
        around = parent
        if _is_whole(parent) and parent.span.type == loop.span.type and parent.span not in used:
            return parent.span
    return None


def _lift(loop: tile.ForOp) -> None:
    """Put a loop of one trip around the rest of its kernel, so that its span is known there."""
    if twin := _twin(loop):
        _inline(loop, twin)
        return
    first: Operation = loop
    while isinstance(parent := first.parent_op(), tile.ForOp) and not (
        _is_whole(parent) and not parent.carried and isinstance(parent.parent_op(), tile.KernelOp)
    ):
        first = parent
    rest: list[Operation] = [first]
    while following := rest[-1].next_op:
        rest.append(following)
    if (first is loop and not loop.carried) or not all(isinstance(op, _IN_LOOPS) for op in rest):
        return
    body = Block(arg_types=[loop.span.type])
    body.args[0].name_hint = loop.span.name_hint
    Rewriter.insert_op(tile.ForOp(None, [], Region(body)), InsertPoint.before(first))
    for op in rest:
        op.detach()
    body.add_ops(rest)
    _inline(loop, body.args[0])


def _sink_fills(loop: tile.ForOp) -> None:
    """A loop can update in place only a tile from its own block."""
    for start in loop.initial:
        fill = start.owner
        if (
            isinstance(fill, tile.MapOp)
            and not fill.inputs
            and not has_reads(fill.body)
            and start.has_one_use()
        ):
            fill.detach()
            Rewriter.insert_op(fill, InsertPoint.before(loop))


def _drop_zero_addend(dot: tile.DotOp) -> None:
    start = dot.addend and dot.addend.owner
    if isinstance(start, tile.MapOp) and uniform_value(start.body) == 0:
        dot.set_inputs(dot.inputs[:2])


def _drop_copy(op: tile.MapOp) -> None:
    """So that a sum of products is seen to go straight to its store."""
    (source,) = op.inputs
    if isinstance(source.owner, tile.ForOp | tile.DotOp) and tile.axes(source) == tuple(op.spans):
        Rewriter.replace_op(op, [], [source])


def _hoist(loop: tile.ForOp) -> None:
    """A fill costs less than keeping its tile, and a gather may fail where the loop would not."""
    written = memories_written(loop)
    for op in list(loop.body.block.ops):
        is_movable = isinstance(op, tile.LoadOp | tile.IotaOp) or (
            isinstance(op, tile.MapOp) and op.inputs and not has_reads(op.body)
        )
        varies = any(loop.is_ancestor(value.owner) for value in free_values(op))
        if is_movable and not varies and written.isdisjoint(memories_read(op)):
            op.detach()
            Rewriter.insert_op(op, InsertPoint.before(loop))


def _raise_to_sibling(op: tile.ReduceOp) -> None:
    """Next to an earlier reduction of the same computed tile, it can share a pass over that."""
    assert op.parent
    computed = [x for x in op.inputs if isinstance(x.owner, tile.MapOp) and x.owner.inputs]
    readers = (x for each in computed for x in users(each) if x.parent is op.parent)
    siblings = [x for x in readers if isinstance(x, tile.ReduceOp) and x.is_before_in_block(op)]
    if not (last := max(siblings, key=op.parent.get_operation_index, default=None)):
        return
    between = list(takewhile(lambda x: x is not op, _following(last)))
    moved = [x for x in between if x.results and x.results[0] in free_values(op)] + [op]
    written = {memory for each in between for memory in memories_written(each)}
    needed = {x.owner for each in moved for x in free_values(each)}.intersection(between)
    is_free = all(isinstance(x, tile.LoadOp) for x in moved[:-1]) and needed <= set(moved)
    if is_free and all(written.isdisjoint(memories_read(each)) for each in moved):
        for each in moved:
            each.detach()
        Rewriter.insert_op(moved, InsertPoint.after(last))


def _following(op: Operation) -> Iterator[Operation]:
    while following := op.next_op:
        yield (op := following)


@dataclass(frozen=True)
class HoistTiles(FunctionPass):
    """Move loops of one trip outwards, and then the tiles that no iteration changes."""

    name = "hoist-tiles"

    def run(self, function: FuncOp) -> None:
        for op in list(function.walk()):
            if isinstance(op, tile.ForOp) and _is_whole(op):
                _lift(op)
        for op in list(function.walk(region_first=True)):
            if isinstance(op, tile.DotOp):
                _drop_zero_addend(op)
            elif isinstance(op, tile.MapOp) and is_copy(op.body):
                _drop_copy(op)
            elif isinstance(op, tile.ReduceOp):
                _raise_to_sibling(op)
            elif isinstance(op, tile.ForOp) and tile.span_of(op.span).extent != 1:
                _hoist(op)
                _sink_fills(op)
        erase_unused(function)
        for kernel in tile.kernels(function):
            erase_repeats(kernel)
