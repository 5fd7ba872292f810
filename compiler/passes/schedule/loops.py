"""Loop order for one kernel, and which of its loops run in parallel."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from ...dialects.graph import FoldOp, Loop, Place, Schedule
from ..machines import Machine
from .boundaries import Axis, Kernel, Member
from .sizes import Tiles


def arrange_loops(kernel: Kernel, tiles: Tiles, machine: Machine) -> None:
    root, *fused = kernel.members
    loops, parallel = _all_loops(root, tiles), {root.axes[index] for index in root.op.shared}
    # One tile repeats nothing, and in the grid it lets all results of a fold be computed together.
    axes = (root.axes[index] for index in root.op.kept)
    whole = {x for x in axes if isinstance(x.extent, int) and 0 < x.extent <= tiles.sizes[x]}
    for member in [member for member in fused if member.op.schedule.place is Place.JOINED]:
        own = (loop for loop in _all_loops(member, tiles) if loop.index not in root.axes)
        member.op.set_schedule(Schedule(Place.JOINED, loops=tuple(own) or None))
        parallel &= member.result_axes | (set() if member.op.reduced else whole)
        fused.remove(member)
        loops.sort(key=lambda loop: root.axes[loop.index] not in parallel)
    if all(loop.index in root.op.reduced for loop in root.op.schedule.loops or ()):
        loops.sort(key=lambda loop: root.axes[loop.index] not in kernel.outer)
    order = list(dict.fromkeys(root.axes[index] for index, _ in loops if index in root.op.kept))
    for member in fused:
        op = member.op
        if isinstance(fold := op.parent_op(), FoldOp) and op.schedule.loops is None:
            uncut = [index for index in op.reduced if op.extents[index] != fold.chunk.data]
            sized = tuple(Loop(index, tiles.sizes[member.axes[index]]) for index in uncut)
            op.set_schedule(replace(op.schedule, loops=sized or None))
        if not op.reduced or op.parent is not root.op.parent:
            continue
        own = member.result_axes
        is_per_output = own <= set(order)
        if is_per_output:
            parallel &= own | whole
        own_loops = _all_loops(member, tiles)
        if is_per_output and (_reduces_outside(member, own_loops) or set(order[: len(own)]) != own):
            op.set_schedule(Schedule(Place.STAGED, loops=tuple(own_loops)))
            parallel &= {member.axes[index] for index in op.shared}
        elif op.schedule.place is not Place.STAGED:
            reduced = tuple(loop for loop in own_loops if loop.index in op.reduced)
            op.set_schedule(Schedule(Place.FUSED, loops=reduced))
    grid, loops = _split_grid(root, loops, parallel, machine)
    lanes = next((index for index, axis in kernel.axes.items() if axis is tiles.lanes), None)
    root.op.set_schedule(
        replace(root.op.schedule, grid=tuple(grid), loops=tuple(loops), lanes=lanes)
    )
    for op, axes in () if lanes else kernel.members:
        for index in (index for index in op.reduced if axes[index] is tiles.lanes):
            op.set_schedule(replace(op.schedule, lanes=index))


def _all_loops(member: Member, tiles: Tiles) -> list[Loop]:
    """The written loops, with sizes; before them any result index that they omit, and so on."""
    op, axes = member
    written = [loop for loop in op.schedule.loops or () if loop.index in axes]
    named = {index for index, _ in written}
    loops = [
        *(Loop(index) for index in op.kept if index in axes and index not in named),
        *written,
        *(Loop(index) for index in op.reduced if index not in named),
    ]
    loops = [Loop(index, size or tiles.sizes[axes[index]]) for index, size in loops]
    finest = dict(loops)
    # A written tile that is too large for the machine is worked through in smaller ones.
    too_large = [i for i, size in finest.items() if size and size > tiles.sizes[axes[i]]]
    extra = [Loop(index, tiles.sizes[axes[index]]) for index in too_large]
    outermost = [loop for loop in extra if loop.index not in op.shared + op.reduced]
    first = next((n for n, loop in enumerate(loops) if loop.index in op.reduced), len(loops))
    return [*loops[:first], *outermost, *loops[first:], *(x for x in extra if x not in outermost)]


def _reduces_outside(member: Member, loops: list[Loop]) -> bool:
    is_reduced = [loop.index in member.op.reduced for loop in loops]
    return is_reduced != sorted(is_reduced)


def _split_grid(
    root: Member, loops: list[Loop], parallel: set[Axis], machine: Machine
) -> tuple[list[Loop], list[Loop]]:
    """The leading parallel loops. With none, each worker runs the whole order on its own share."""
    grid: list[Loop] = []
    for loop in takewhile(lambda loop: root.axes[loop.index] in parallel, loops):
        if any(loop.index == outer.index for outer in grid):
            break
        grid.append(loop)
    first = next((loop for loop in loops if root.axes[loop.index] in parallel), None)
    if grid or first is None:
        return grid, loops[len(grid) :]
    assert first.size
    return [Loop(first.index, first.size * max(1, machine.share // first.size))], loops
