"""Keep memory busy while a kernel works on what is already cached.

A product fetches its factors' next tiles. Where a kernel makes several passes over its rows, the
reductions share out the fetching of the next rows to read, and of the rows about to be
written, in proportion to how long each takes.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate, pairwise

from xdsl.dialects import math
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ...dialects import tile
from ...dialects.function import unit_stride_axis
from ...dialects.layout import adjacent_span, is_own_buffer
from ...dialects.recursion import reachable
from ...dialects.tile.choices import Choice, forget, lies_in_memory
from ..base import FunctionPass
from .lanes import vector_span
from .products import long_spans
from .select_microkernels import microkernel_of

_PARTS = 8
"""Of a row, as the C counts them."""
_FUNCTION_COST = 12


class _Streams(dict[Operation, int]):
    def __missing__(self, op: Operation) -> int:
        Choice.STREAM.set_numbers(op, [number := len(self)])
        return self.setdefault(op, number)


def _cost(op: tile.ReduceOp) -> int:
    slow = (math.ExpOp, math.LogOp, math.PowFOp, math.TanhOp)
    return sum(_FUNCTION_COST if isinstance(each, slow) else 1 for each in op.body.block.ops)


def _fetch_rows(kernel: tile.KernelOp, streams: _Streams) -> None:
    """The rows are the grid's, or else those of the loop that the reductions stand in."""
    along_rows = [
        op
        for op in kernel.walk()
        if isinstance(op, tile.ReduceOp) and op.spans and op.reduced == (vector_span(op),)
    ]
    spans = [set(op.spans) for op in along_rows]
    grid = set(kernel.grid) if set(kernel.grid) in spans or not spans else spans[0]
    passes = [op for op in along_rows if set(op.spans) == grid]
    rows: dict[SSAValue, tuple[Operation, SSAValue]] = {}
    for op in kernel.walk():
        if isinstance(op, tile.LoadOp | tile.StoreOp):
            tensor = op.source if isinstance(op, tile.LoadOp) else op.buffer
            axis = unit_stride_axis(tensor)
            if axis is not None and grid and set(op.spans) == grid | {op.spans[axis]} != grid:
                rows[tensor] = op, op.spans[axis]
    done = [0, *accumulate(map(_cost, passes))]
    # Two passes of plain arithmetic are so short that the requests would come in bursts, and stall.
    # Rows that are not in the grid are also added up, which gives the requests time.
    is_short = len(passes) == 2 and done[-1] <= _FUNCTION_COST and grid == set(kernel.grid)
    if len(passes) < 2 or is_short:
        return
    cuts = pairwise(round(_PARTS * cost / done[-1]) for cost in done)
    for op, (first, last) in zip(passes, cuts, strict=True):
        extent = tile.span_of(op.reduced[0]).extent
        alike = [row for row, along in rows.values() if tile.span_of(along).extent == extent]
        if alike and first < last:
            Choice.FETCHES.set_numbers(op, (n for x in alike for n in (streams[x], first, last)))


def _reads_behind(op: tile.DotOp) -> list[tile.LoadOp | tile.GatherOp]:
    makers = reachable(
        (factor.owner for factor in op.factors),
        lambda x: (value.owner for value in x.inputs) if isinstance(x, tile.MapOp) else (),
    )
    reads = (x for x in makers if isinstance(x, tile.LoadOp | tile.GatherOp))
    return [x for x in reads if not is_own_buffer(x.source) and lies_in_memory(x)]


def _moves_on(read: tile.LoadOp | tile.GatherOp, span: SSAValue) -> bool:
    """Whether it is a matrix whose place in a loop's next iteration is known."""
    columns = adjacent_span(read.result)
    if not columns or len(set(long_spans(read.spans)) - {columns}) != 1:
        return False
    if isinstance(read, tile.LoadOp):
        return span in read.spans
    tables = [each.owner for each in read.inputs]
    are_loaded = all(isinstance(x, tile.LoadOp) and lies_in_memory(x) for x in tables)
    return are_loaded and span in tile.all_axes(read.inputs)


def _read_again(op: tile.DotOp) -> list[tile.LoadOp | tile.GatherOp]:
    loop = op.parent_op()
    return [
        x for x in _reads_behind(op) if isinstance(loop, tile.ForOp) and _moves_on(x, loop.span)
    ]


@dataclass(frozen=True)
class Prefetch(FunctionPass):
    """Record on products and reductions the loads and stores that they fetch ahead for."""

    name = "prefetch"

    def run(self, function: FuncOp) -> None:
        forget(function, Choice.STREAM, Choice.FETCHES)
        for kernel in tile.kernels(function):
            streams = _Streams()
            if not any(tile.kernels(kernel)):
                _fetch_rows(kernel, streams)
            for op in (op for op in kernel.walk() if isinstance(op, tile.DotOp)):
                can_fetch = "ahead" in microkernel_of(op).parameters
                if can_fetch and (reads := _read_again(op)):
                    Choice.FETCHES.set_numbers(op, [streams[read] for read in reads])
