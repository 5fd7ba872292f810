"""A rough count of what a kernel does, by which a launch decides whether threads are worth it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from xdsl.dialects import math, scf
from xdsl.ir import Operation

from ...dialects import graph, tile
from ...dialects.nesting import inner_ops
from ...dialects.scope import free_symbols
from ..writer import Names

_PER_PRODUCT, _PER_FUNCTION = 1 / 4, 4
"""Against one pass over an element."""


def _cost(op: Operation) -> float:
    if isinstance(op, tile.DotOp):
        return _PER_PRODUCT
    is_slow = any(each.dialect_name() == math.Math.name for each in op.walk())
    return _PER_FUNCTION if is_slow else isinstance(op, tile.ComputeOp | graph.ElementOp)


def _terms(
    op: Operation, around: tuple[graph.Extent | None, ...]
) -> Iterator[tuple[tuple[graph.Extent | None, ...], float]]:
    """The extents of the loops around each piece of work, and its cost. None is any extent."""
    if isinstance(op, tile.KernelOp):
        around += tuple(tile.span_of(span).extent for span in op.grid)
    elif isinstance(op, tile.ForOp):
        around += () if op.within else (tile.span_of(op.span).extent,)
    elif isinstance(op, scf.ForOp | scf.WhileOp):
        around += (None,)
    elif not isinstance(op, scf.IfOp):
        yield around, _cost(op)
        return
    for inner in inner_ops(op):
        yield from _terms(inner, around)


def effort(kernel: tile.KernelOp, names: Names) -> str:
    """A C expression, in passes over one element."""
    known, costs = free_symbols(kernel), defaultdict[tuple[graph.Extent, ...], float](float)
    for extents, cost in _terms(kernel, ()):
        sized = [n for n in extents if isinstance(n, int) or (n and n in known)]
        if cost and len(sized) < len(extents):
            return "__builtin_inf()"
        costs[tuple(sorted((n for n in sized if n != 1), key=str))] += cost
    terms = [
        " * ".join([repr(cost), *(names[n] for n in sized)])
        for sized, cost in costs.items()
        if cost
    ]
    return " + ".join(terms) or "0"
