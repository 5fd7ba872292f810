"""Keep memory busy while a kernel works on what is already cached.

A product fetches its factors' next tiles. Where a kernel makes several passes over its rows, the
reductions share out the fetching of the next rows to read, and of the rows about to be
written, in proportion to how long each takes.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from xdsl.dialects import math
from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.function import unit_stride_axis
from ...dialects.layout import adjacent_span, is_own_buffer, vector_span
from .storage import View, times

PARTS = 8
_FUNCTION_COST = 12


class Fetch(NamedTuple):
    """Parts `first` up to `last` of a row of a tensor, whose other axes lie in the grid."""

    tensor: SSAValue
    spans: tile.Spans
    is_next_tile: bool
    first: int
    last: int


def _cost(op: tile.ReduceOp) -> int:
    slow = (math.ExpOp, math.LogOp, math.PowFOp, math.TanhOp)
    return sum(_FUNCTION_COST if isinstance(each, slow) else 1 for each in op.body.block.ops)


def plan_fetches(kernel: tile.KernelOp) -> dict[tile.ReduceOp, list[Fetch]]:
    if any(tile.kernels(kernel)):
        return {}
    grid = set(kernel.grid)
    rows: dict[SSAValue, tuple[tile.Spans, SSAValue, bool]] = {}
    passes: list[tile.ReduceOp] = []
    for op in kernel.walk():
        if isinstance(op, tile.LoadOp | tile.StoreOp):
            tensor = op.source if isinstance(op, tile.LoadOp) else op.buffer
            axis = unit_stride_axis(tensor)
            if axis is not None and grid and set(op.spans) == grid | {op.spans[axis]} != grid:
                rows[tensor] = tuple(op.spans), op.spans[axis], isinstance(op, tile.LoadOp)
        elif isinstance(op, tile.ReduceOp) and set(op.spans) == grid:
            passes += [op] * (op.reduced == (vector_span(op),))
    done = [0, *accumulate(map(_cost, passes))]
    # Passes of plain arithmetic are so short that the requests would come in bursts, and stall.
    if len(passes) < 2 or done[-1] <= _FUNCTION_COST:
        return {}
    cuts = pairwise(round(PARTS * cost / done[-1]) for cost in done)
    return {
        op: [
            Fetch(tensor, spans, is_load, first, last)
            for tensor, (spans, along, is_load) in rows.items()
            if first < last and tile.span_of(along).extent == tile.span_of(op.reduced[0]).extent
        ]
        for op, (first, last) in zip(passes, cuts, strict=True)
    }


def _loads_behind(op: tile.DotOp) -> list[tile.LoadOp]:
    values = list(op.factors)
    seen = set(values)
    for value in values:
        if isinstance(value.owner, tile.MapOp):
            values += (new := [x for x in dict.fromkeys(value.owner.inputs) if x not in seen])
            seen.update(new)
    owners = (value.owner for value in values)
    return [x for x in owners if isinstance(x, tile.LoadOp) and not is_own_buffer(x.source)]


def tiles_ahead(
    op: tile.DotOp, views: Mapping[SSAValue, View], length: Callable[[SSAValue], str]
) -> list[str]:
    """Each tile behind the factors, as the next iteration of the loop around will load it."""
    if not isinstance(loop := op.parent_op(), tile.ForOp):
        return []
    tiles: list[str] = []
    for load in _loads_behind(op):
        view, columns = views[load.result], adjacent_span(load.result)
        rows = [s for s in load.spans if s is not columns and tile.span_of(s).size > 1]
        if columns and len(rows) == 1 and loop.span in load.spans and not view.is_scratch:
            step = times(str(tile.span_of(loop.span).size), view.strides[loop.span])
            shape = f"{length(rows[0])}, {view.strides[rows[0]]}, {length(columns)}"
            tiles.append(f"KOPT_AHEAD({view.pointer}, {step}, {shape})")
    return tiles
