"""A rough count of what a kernel does: whether threads are worth it, and how often to poll."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from math import prod

from xdsl.dialects import scf
from xdsl.ir import Block, Operation

from ...dialects import graph, tile
from ...dialects.graph.arithmetic import is_math_function
from ...dialects.nesting import inner_blocks, inner_ops
from ...dialects.scope import free_symbols
from ..writer import Names

_PER_PRODUCT, _PER_FUNCTION = 1 / 4, 4
_PER_ITERATION, _PER_LAUNCH = 64, 2**22
"""Against one pass over an element."""


def _cost(op: Operation) -> float:
    if isinstance(op, tile.DotOp):
        return _PER_PRODUCT
    is_slow = any(map(is_math_function, op.walk()))
    return (
        _PER_FUNCTION
        if is_slow
        else isinstance(op, tile.ComputeOp | tile.GatherOp | graph.ElementOp)
    )


def iteration_cost(block: Block) -> int:
    """In passes over one element, apart from the loops inside, which count for themselves."""
    total = _PER_ITERATION
    for op in block.ops:
        if isinstance(op, tile.KernelOp) and not tile.enclosing_kernel(op):
            total += _PER_LAUNCH
        elif isinstance(op, scf.IfOp):
            total += sum(map(iteration_cost, inner_blocks(op)))
        elif isinstance(op, tile.ComputeOp):
            total += _cost(op) * prod(tile.span_of(s).size for s in (*op.spans, *op.reduced))
    return int(total)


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
    for inner in op.body.block.ops if isinstance(op, tile.ForOp) else inner_ops(op):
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
