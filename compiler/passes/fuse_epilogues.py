"""Apply a map where its operand is made, if the operand is stored only for that map's kernel.

`fuse` leaves such kernels behind a fold with several results, each of which has its own reader.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.effects import is_pure, memories_read
from ..dialects.function import Mark, has_mark, memories_written, memory_of
from ..dialects.graph.scalar import has_reads
from ..dialects.scope import free_values
from .base import FunctionPass, users


def _only_maps(kernel: tile.KernelOp) -> tuple[tile.LoadOp, list[tile.MapOp], tile.StoreOp] | None:
    """Its parts, if it takes each element of one tensor to one element of another."""
    load, *between = list(kernel.body.block.ops) or [None]
    store = between.pop() if between else None
    maps = [op for op in between if isinstance(op, tile.MapOp) and not has_reads(op.body)]
    if not isinstance(load, tile.LoadOp) or not isinstance(store, tile.StoreOp) or maps != between:
        return None
    is_whole = all(
        len(op.spans) == len(kernel.grid) and set(op.spans) == set(kernel.grid)
        for op in (load, store)
    )
    return (load, maps, store) if is_whole else None


def _between(first: Operation, last: Operation) -> list[Operation]:
    """With the first."""
    assert first.parent
    ops = list(first.parent.ops)
    return list(takewhile(lambda op: op is not last, ops[ops.index(first) :]))


def _needed(kernel: tile.KernelOp, ops: list[Operation]) -> list[Operation]:
    """Those of the ops that the kernel's free values come of."""
    wanted, found = set(free_values(kernel)), list[Operation]()
    for op in reversed(ops):
        if not wanted.isdisjoint(op.results):
            wanted.update(free_values(op))
            found.insert(0, op)
    return found


def _fuse(kernel: tile.KernelOp) -> None:
    if not (parts := _only_maps(kernel)) or not (block := kernel.parent):
        return
    load, maps, store = parts
    buffer, destination = load.source, store.buffer
    if not isinstance(alloc := buffer.owner, graph.AllocOp) or alloc.parent is not block:
        return
    others = users(buffer) - {load}
    writes = [op for op in others if isinstance(op, tile.StoreOp)]
    maker, *more = {block.find_ancestor_op_in_block(op) for op in writes} or [None]
    if len(writes) < len(others) or more or not isinstance(maker, tile.KernelOp):
        return
    # A check that fails meanwhile must find the caller's own data as it was.
    if not maker.is_before_in_block(kernel) or has_mark(graph.root_of(destination), Mark.INOUT):
        return
    passed, memory = _between(maker, kernel), memory_of(destination)
    needed = _needed(kernel, passed)
    is_movable = all(
        isinstance(op, graph.AllocOp) or (is_pure(op) and not op.regions) for op in needed
    )
    is_touched = any(memory in memories_read(op) | memories_written(op) for op in passed)
    if is_touched or not is_movable or any(isinstance(op, graph.BindOp) for op in passed):
        return
    for op in needed:
        op.detach()
    Rewriter.insert_op(needed, InsertPoint.before(maker))
    for write in writes:
        given: dict[SSAValue, SSAValue] = dict(zip(load.spans, write.spans, strict=True))
        given[load.result] = write.tile
        for op in maps:
            inputs, spans = ([given[x] for x in each] for each in (op.inputs, op.spans))
            Rewriter.insert_op(
                new := tile.MapOp(inputs, spans, op.body.clone()), InsertPoint.before(write)
            )
            new.location, given[op.result] = op.location, new.result
        spans = [given[span] for span in store.spans]
        Rewriter.replace_op(write, tile.StoreOp(given[store.tile], destination, spans))
    Rewriter.erase_op(kernel)
    Rewriter.erase_op(alloc)


@dataclass(frozen=True)
class FuseEpilogues(FunctionPass):
    """Move a kernel that only maps a temporary into the kernel that fills the temporary."""

    name = "fuse-epilogues"

    def run(self, function: FuncOp) -> None:
        for op in list(function.walk()):
            if isinstance(op, tile.KernelOp):
                _fuse(op)
