"""The numbers of a schedule that the tuner may change, as it finds and sets them in the IR."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialects.graph import Extent, IndexedOp, Loop, ScanOp
from ..passes.schedule import SchedulePass


class Tile(NamedTuple):
    size: int
    extent: Extent


def _loops(op: IndexedOp) -> tuple[Loop, ...]:
    return (*(op.schedule.grid or ()), *(op.schedule.loops or ()))


def _named_loops(module: ModuleOp) -> Iterator[tuple[IndexedOp, dict[str, Loop]]]:
    """`2.k` is the loop over `k` of the third op that has loops, and `2.k'` subdivides it."""
    ops = (op for op in module.walk() if isinstance(op, IndexedOp) and _loops(op))
    for number, op in enumerate(ops):
        named: dict[str, Loop] = {}
        for loop in _loops(op):
            name = f"{number}.{loop.index}"
            while name in named:
                name += "'"
            named[name] = loop
        yield op, named


def resize_tiles(done: ModulePass, module: ModuleOp, sizes: Mapping[str, int]) -> None:
    """To be called after each pass."""
    if not isinstance(done, SchedulePass):
        return
    for op, named in _named_loops(module):
        new = tuple(Loop(loop.index, sizes.get(name, loop.size)) for name, loop in named.items())
        old, parallel = op.schedule, len(op.schedule.grid or ())
        grid, loops = old.grid and new[:parallel], old.loops and new[parallel:]
        op.set_schedule(replace(old, grid=grid, loops=loops))


class Survey:
    """Observes a lowering, to learn what was left to the compiler."""

    def __init__(self) -> None:
        self.tiles: dict[str, Tile] = {}
        self.has_scan = False
        self._written: set[Loop] = set()

    def __call__(self, done: ModulePass, module: ModuleOp) -> None:
        loops = [(op, *each) for op, named in _named_loops(module) for each in named.items()]
        if isinstance(done, SchedulePass):
            self.tiles = {
                name: Tile(loop.size, op.extents[loop.index])
                for op, name, loop in loops
                if loop.size and loop not in self._written
            }
        self._written = {loop for _, _, loop in loops}
        self.has_scan |= any(isinstance(op, ScanOp) for op in module.walk())
