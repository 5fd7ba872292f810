"""How tiles lie in memory."""

from __future__ import annotations

from itertools import permutations

from xdsl.ir import SSAValue

from . import graph, tile
from .effects import is_overwritten
from .footprints import footprint, slides_evenly
from .function import unit_stride_axis
from .graph.scalar import is_copy, yielded
from .narrow import WIDENINGS, narrow_type


def adjacent_span(value: SSAValue) -> SSAValue | None:
    """The span along which a tile's elements are adjacent. A loaded tile stays where it is."""
    spans = tile.axes(value)
    if isinstance(load := value.owner, tile.LoadOp):
        axis = unit_stride_axis(load.source)
        return None if axis is None else spans[axis]
    if sides := footprint(value):
        last = next(side.steps for side in reversed(sides) if side.steps)
        adjacent = (span for span, step in last.items() if step == 1)
        return max(adjacent, key=lambda span: tile.span_of(span).size, default=None)
    return spans[-1] if spans else None


def only_moves(op: tile.MapOp) -> bool:
    """Whether a map gives its operand in some layout, with no new span."""
    return is_copy(op.body) and set(tile.axes(op.inputs[0])) == set(op.spans)


def is_own_buffer(tensor: SSAValue) -> bool:
    """Whether the worker that reads a tensor has allocated it, and so has it in its cache."""
    op = tensor.owner
    return isinstance(op, graph.AllocOp) and tile.enclosing_kernel(op) is not None


def is_sliding(tensor: SSAValue) -> bool:
    """Whether several of its axes go along one of the memory's."""
    op = tensor.owner
    if isinstance(op, graph.LoadOp):
        return is_sliding(op.inputs[0])
    if isinstance(op, graph.GatherOp):
        return bool(op.padded) and slides_evenly(op)
    return isinstance(op, graph.ViewOp) and any(cut and cut.runs[1:] for cut in op.cuts)


def has_windows(value: SSAValue) -> bool:
    """The same of a tile."""
    load = value.owner
    return is_sliding(load.source) if isinstance(load, tile.LoadOp) else bool(footprint(value))


def alike_spans(value: SSAValue) -> list[tuple[SSAValue, SSAValue]]:
    """The pairs of a tile's spans, in both orders, that take equal steps along one axis."""
    load, sides = value.owner, enumerate(footprint(value) or ())
    steps: list[tuple[SSAValue, object]]
    steps = [(span, (axis, step)) for axis, side in sides for span, step in side.steps.items()]
    if isinstance(load, tile.LoadOp) and isinstance(view := load.source.owner, graph.ViewOp):
        steps = list(zip(load.spans, view.kept_axes, strict=True))
    return [(first, second) for (first, a), (second, b) in permutations(steps, 2) if a == b]


def is_window(op: object) -> bool:
    """Whether a gather's tile is just a strided part of a tensor that stays as it is."""
    if not isinstance(op, tile.GatherOp) or op.padded or op.guard:
        return False
    is_even = all(tile.span_of(span).size == 1 for span in tile.all_axes(op.inputs))
    return is_even and not is_overwritten(op.source, op, op.result)


def widened_load(value: SSAValue) -> SSAValue | None:
    """The loaded tile that a map does nothing to but widen, if its memory stays for the readers."""
    op = value.owner
    if not isinstance(op, tile.MapOp) or not narrow_type(value) or len(op.inputs) != 1:
        return None
    load, last = op.inputs[0].owner, yielded(op.body)[0].owner
    is_plain = isinstance(last, WIDENINGS) and last.input is op.body.block.args[0]
    is_whole = is_plain and set(op.spans) == set(tile.axes(op.inputs[0]))
    if not is_whole or not isinstance(load, tile.LoadOp | tile.GatherOp):
        return None
    if isinstance(load, tile.GatherOp) and not is_window(load):
        return None
    return None if is_overwritten(load.source, load, load.result, value) else load.result
