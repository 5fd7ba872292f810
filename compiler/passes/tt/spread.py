"""Deal a program's grid out to cores in turn, and give each core buffers of its own in DRAM."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph, tt
from ..base import fresh_name, symbols_around, users
from .base import ProgramPass
from .builder import Builder, named


def _deal(grid: tt.GridOp, work: SSAValue, core: SSAValue, cores: SSAValue) -> None:
    build = Builder()
    with build.loop(core, work, cores, "item") as rest:
        positions: list[SSAValue] = []
        for count in reversed(grid.counts[1:]):
            outer = build.over(rest, count)
            positions.insert(0, build.value(build.minus(rest, build.times(outer, count))))
            rest = outer
        positions.insert(0, build.value(rest))
        for position, old in zip(positions, grid.body.block.args, strict=True):
            named(position, old.name_hint)
        Rewriter.inline_block(grid.body.block, InsertPoint.at_end(build.block), positions)
    Rewriter.inline_block(build.close(), InsertPoint.before(grid))
    Rewriter.erase_op(grid)


def _share_out(alloc: graph.AllocOp, host: Builder, symbol: str, core: SSAValue) -> None:
    """The core's number is a new first axis, in front of the two that lie in tiles."""
    tensor = alloc.buffer.type
    ones = (1,) * max(0, 2 - len(tensor.shape))
    whole = graph.TensorType.of((symbol, *ones, *tensor.shape), tensor.element)
    shared = host.add(graph.AllocOp(whole), alloc.buffer.name_hint).buffer
    for op in users(alloc.buffer):
        assert isinstance(op, tt.TransferOp)
        origin = [core, *(host.value(0) for _ in ones), *op.origin]
        sides = [side._replace(steps=(0,) * (1 + len(ones)) + side.steps) for side in op.sides]
        Rewriter.replace_op(op, type(op)(shared, origin, sides, op.buffer, op.pitch.data))
    Rewriter.erase_op(alloc)


@dataclass(frozen=True)
class Spread(ProgramPass):
    """Run each program on one core for each point of its grid, or on all that the chip has."""

    name = "tt-spread"

    def run_on(self, program: tt.ProgramOp) -> None:
        kernel, launch = program.kernels.get(tt.Role.WHOLE), program.parent_op()
        if program.cores or not kernel or not launch:
            return
        host, core, cores = Builder(), tt.CoreOp(), None
        core.result.name_hint = "core"
        grids = [op for op in kernel.body.block.ops if isinstance(op, tt.GridOp)]
        if grids:
            work = host.value(named(reduce(host.times, grids[0].counts), "work"))
            cores = host.value(named(host.least(work, host.hoisted(graph.WorkersOp)), "cores"))
            _deal(grids[0], work, core.result, cores)
        program.operands = [cores := cores or host.value(1)]
        if allocs := [op for op in kernel.walk() if isinstance(op, graph.AllocOp)]:
            binds = (
                op for op in program.get_toplevel_object().walk() if isinstance(op, graph.BindOp)
            )
            symbol = fresh_name("cores", symbols_around(program) | {op.symbol.data for op in binds})
            host.add(graph.BindOp(symbol, cores))
            for alloc in allocs:
                _share_out(alloc, host, symbol, core.result)
        if core.result.uses:
            Rewriter.insert_op(core, InsertPoint.at_start(kernel.body.block))
        Rewriter.inline_block(host.close(), InsertPoint.before(launch))
