"""The passes that only the `triton` target runs."""

from xdsl.passes import ModulePass

from ..hoist_tiles import HoistTiles
from ..specialize import Specialize
from ..split_folds import SplitFolds
from ..spread_grids import SpreadGrids
from .separate_host import SeparateHost

GPU_PASSES: tuple[type[ModulePass], ...] = (
    *(Specialize, SpreadGrids, SplitFolds, HoistTiles, SeparateHost),
)
