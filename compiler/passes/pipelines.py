"""The passes by name, and the order in which a target runs them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialects.function import functions
from ..dialects.linalg import is_linalg
from ..dialects.locations import locate
from ..dialects.text import new_context
from ..errors import Error
from .alias_analysis import AliasAnalysis
from .c import Bufferize, PackOperands, PlanLoops, Prefetch, SelectMicrokernels
from .chunk_scans import ChunkScans
from .decode_factors import DecodeFactors
from .distribute import Distribute
from .expand_gathers import ExpandGathers
from .find_recurrences import FindRecurrences
from .fold_movement import FoldMovement
from .form import Form
from .fuse import Fuse
from .fuse_epilogues import FuseEpilogues
from .gradient import Gradient, LazyGradient
from .hoist_tiles import HoistTiles
from .interleave_folds import InterleaveFolds
from .join_results import JoinResults
from .linalg_to_graph import LinalgToGraph
from .machines import machine_of
from .merge_grids import MergeGrids
from .merge_maps import MergeMaps
from .narrow_buffers import NarrowBuffers
from .plan_buffers import PlanBuffers
from .schedule import SchedulePass
from .separate_host import SeparateHost
from .simplify import Simplify
from .skip_tiles import SkipTiles
from .specialize import Specialize
from .split_folds import SplitFolds
from .spread_grids import SpreadGrids
from .stream_reductions import StreamReductions
from .strip_pairs import StripPairs
from .tile import TilePass
from .to_graph import to_graph
from .tt import TT_PASSES
from .upstream import UPSTREAM_PASSES

Observer = Callable[[ModulePass, ModuleOp], None]


def lowering(
    target: str,
    own: Sequence[ModulePass],
    chunk: int | None = None,
    form: Form | None = None,
    *,
    before_scans: Sequence[ModulePass] = (),
    after_fusion: Sequence[ModulePass] = (),
    cache: int | None = None,
    strip: int | None = None,
    tf32: bool = False,
) -> tuple[ModulePass, ...]:
    """From any stage to `tile`, with a target's own passes near the end."""
    return (
        *to_graph(target),
        LazyGradient(target),
        InterleaveFolds(),
        DecodeFactors(target),
        Simplify(target),
        FoldMovement(target),
        Specialize(target=target),
        FindRecurrences(target, form, chunk, strip=strip),
        FoldMovement(target, unroll=True),
        *before_scans,
        ChunkScans(chunk, form, target),
        Simplify(target),
        StripPairs(),
        StreamReductions(),
        JoinResults(target),
        AliasAnalysis(),
        SchedulePass(target, cache, tf32),
        SplitFolds(form, target),
        TilePass(),
        Fuse(),
        *after_fusion,
        *[ExpandGathers()] * (not machine_of(target).prints_gathers),
        SkipTiles(target),
        MergeGrids(),
        SpreadGrids(target),
        MergeGrids(),
        ChunkScans(target=target),
        MergeMaps(),
        *own,
        PlanBuffers(),
    )


def for_c(bf16: bool) -> tuple[ModulePass, ...]:
    return HoistTiles(), SelectMicrokernels(bf16), PackOperands(bf16)


FINAL_FOR_C = (Bufferize(), PlanLoops(), Prefetch())
_EVERY = (
    *lowering(
        "numpy", [*for_c(False), SeparateHost()], after_fusion=[FuseEpilogues(), NarrowBuffers()]
    ),
    *FINAL_FOR_C,
    Gradient(),
    Distribute(),
)
PASSES: dict[str, type[ModulePass]] = {
    each.name: each for each in (*map(type, _EVERY), *TT_PASSES, *UPSTREAM_PASSES)
}


def run_passes(
    module: ModuleOp, passes: Sequence[ModulePass], observer: Observer | None = None
) -> None:
    function = next(filter(is_linalg, functions(module)), None)
    first = next((each for each in passes if not isinstance(each, UPSTREAM_PASSES)), None)
    if first and function and not isinstance(first, LinalgToGraph | Gradient | Distribute):
        raise Error(f"run linalg-to-graph before {first.name}", locate(function))
    context = new_context()
    for each in passes:
        each.apply(context, module)
        if observer:
            observer(each, module)
