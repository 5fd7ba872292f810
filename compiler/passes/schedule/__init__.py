"""Decide kernel boundaries, loop order and tile sizes, and record them on each op."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from ...dialects.function import is_ein
from ..base import FunctionPass, give_stores_kernels
from ..machines import machine_of
from ..sizes import Sizes
from .boundaries import draw_boundaries
from .loops import arrange_loops
from .overrides import apply_tile_sizes
from .registers import Registers
from .sizes import choose_tiles


@dataclass(frozen=True)
class SchedulePass(FunctionPass):
    """Choose kernel boundaries, loops and tile sizes, wherever no written schedule does."""

    name = "schedule"

    target: str = "c"
    cache: int | None = None
    """The bytes of the cache that a product's second factor stays in while its first passes."""
    tf32: bool = False
    """Whether tensor cores take products of f32 too."""

    def run(self, function: FuncOp) -> None:
        if is_ein(function):
            return
        machine, sizes = machine_of(self.target), Sizes(function)
        registers = Registers(machine, self.tf32)
        give_stores_kernels(function)
        for kernel in draw_boundaries(function, machine):
            if kernel.root.schedule.grid is None:
                tiles = registers.whole_tiles(kernel) or choose_tiles(
                    kernel, machine, sizes, self.cache
                )
                arrange_loops(kernel, tiles, machine)
        apply_tile_sizes(function)
