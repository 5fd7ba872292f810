"""The passes from `tile` to `tt`."""

from xdsl.passes import ModulePass

from .allocate_dst import AllocateDst
from .fit_tiles import FitTiles
from .insert_inits import InsertInits
from .narrow_scans import NarrowScans
from .nest_runs import NestRuns
from .order_memory import OrderMemory
from .screen import Screen
from .size_buffers import SizeBuffers
from .split import Split
from .spread import Spread
from .tile_to_tt import TileToTt

__all__ = [
    "TT_PASSES",
    "FitTiles",
    "NarrowScans",
    "NestRuns",
    "Screen",
    "TileToTt",
    "after_lowering",
]


def after_lowering() -> tuple[ModulePass, ...]:
    """From what `tile-to-tt` gives to programs that are ready."""
    return OrderMemory(), Spread(), Split(), SizeBuffers(), AllocateDst(), InsertInits()


TT_PASSES: tuple[type[ModulePass], ...] = (
    NarrowScans,
    Screen,
    FitTiles,
    NestRuns,
    TileToTt,
    *map(type, after_lowering()),
)
