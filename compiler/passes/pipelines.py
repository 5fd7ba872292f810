"""The passes by name, and the order in which a target runs them."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialects.text import new_context
from .chunk_scans import ChunkScans
from .ein_to_graph import EinToGraph
from .fuse import Fuse
from .merge_maps import MergeMaps
from .pack_operands import PackOperands
from .plan_buffers import PlanBuffers
from .schedule import SchedulePass
from .simplify import Simplify
from .stream_reductions import StreamReductions
from .tile import TilePass

Observer = Callable[[ModulePass, ModuleOp], None]


def lowering(target: str, *after_fusion: ModulePass) -> tuple[ModulePass, ...]:
    """From any stage to `tile`, with a target's own passes near the end."""
    return (
        EinToGraph(),
        Simplify(),
        StreamReductions(),
        SchedulePass(target),
        TilePass(),
        Fuse(),
        ChunkScans(),
        MergeMaps(),
        *after_fusion,
        PlanBuffers(),
    )


PASSES: dict[str, type[ModulePass]] = {
    each.name: type(each) for each in lowering("c", PackOperands())
}


def run_passes(
    module: ModuleOp, passes: Iterable[ModulePass], observer: Observer | None = None
) -> None:
    context = new_context()
    for each in passes:
        each.apply(context, module)
        if observer:
            observer(each, module)
