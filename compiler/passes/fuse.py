"""Compute producers inside the kernels that load them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from .base import FunctionPass, tensor_ops
from .cleanup import erase_repeats, erase_unused
from .slices import Evaluation
from .tiler import Tiler, complete_loops, evaluations_for, fuse_in_place, loads_of, prepend


def _stage(
    kernel: tile.KernelOp, evaluation: Evaluation[SSAValue], loads: list[tile.LoadOp]
) -> bool:
    """Have each worker fill its share of a buffer first, if the grid gives it one of its own."""
    op, results = evaluation.op, evaluation.results
    share = {
        index: outer
        for index, span in evaluation.axes.items()
        for outer in tile.lineage(span)
        if outer in kernel.grid and index in op.shared
    }
    if len(share) != len(kernel.grid):
        return False
    allocs = [graph.AllocOp(op.outputs[number].type) for number in results]
    buffers = {op.outputs[n]: alloc.buffer for n, alloc in zip(results, allocs, strict=True)}
    for output, buffer in buffers.items():
        buffer.name_hint = output.name_hint
    lanes = frozenset(i for i, span in evaluation.axes.items() if tile.span_of(span).lanes)
    loops = complete_loops(op, op.schedule.loops or (), [*evaluation.axes, *op.reduced])
    block = Block()
    Tiler(op, results, lanes).nest(block, share, loops, list(buffers.values()))
    prepend(block, kernel.body.block)
    Rewriter.insert_op(allocs, InsertPoint.before(kernel))
    for load in loads:
        load.operands[0] = buffers[load.source]  # pyright: ignore[reportArgumentType]
    return True


def _fuse(op: graph.IndexedOp, kernel: tile.KernelOp, loads: list[tile.LoadOp]) -> None:
    if op.schedule.place is graph.Place.STAGED:
        loads = [
            load
            for evaluation, served in evaluations_for(op, loads)
            if not _stage(kernel, evaluation, served)
            for load in served
        ]
    fuse_in_place(op, loads, kernel.body.block, {})


@dataclass(frozen=True)
class Fuse(FunctionPass):
    """Replace each load of a tensor that no kernel stores by the computation of that tile."""

    name = "fuse"

    def run(self, function: FuncOp) -> None:
        changed: dict[tile.KernelOp, None] = {}
        for op in reversed(tensor_ops(function)):
            if op.schedule.place is graph.Place.KERNEL:
                continue
            by_kernel: dict[tile.KernelOp, list[tile.LoadOp]] = defaultdict(list)
            for load in loads_of(op.outputs):
                kernel = tile.enclosing_kernel(load)
                assert kernel
                by_kernel[kernel].append(load)
            for kernel, loads in by_kernel.items():
                _fuse(op, kernel, loads)
                changed[kernel] = None
        erase_unused(function)
        for kernel in changed:
            erase_repeats(kernel)
