"""The numbers of a schedule that the tuner may change, as it finds them in the IR."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialects.graph import Extent, Loop, ScanOp
from ..passes.schedule import SchedulePass
from ..passes.schedule.overrides import named_loops


class Tile(NamedTuple):
    size: int
    extent: Extent


class Survey:
    """Observes a lowering, to learn what was left to the compiler."""

    def __init__(self) -> None:
        self.tiles: dict[str, Tile] = {}
        self.has_scan = False
        self._written: set[Loop] = set()

    def __call__(self, done: ModulePass, module: ModuleOp) -> None:
        loops = [(op, *each) for op, named in named_loops(module) for each in named.items()]
        if done.name == SchedulePass.name:
            self.tiles = {
                name: Tile(loop.size, op.extents[loop.index])
                for op, name, loop in loops
                if loop.size and loop not in self._written
            }
        self._written = {loop for _, _, loop in loops}
        self.has_scan |= any(isinstance(op, ScanOp) for op in module.walk())
