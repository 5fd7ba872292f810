"""The half of the `tenstorrent` target that needs xDSL."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from ...passes.pipelines import lowering
from ...passes.tt import FitTiles, NarrowScans, NestRuns, Screen, TileToTt, after_lowering
from ..base import Form
from ..interface import Source
from . import emitter


def passes(target: Any, chunk: int | None, form: Form | None) -> Sequence[ModulePass]:
    # The parallel form has a part for each core, and each part goes over all those before it.
    return lowering(
        "tenstorrent",
        [NestRuns()],
        chunk,
        "sequential",
        before_scans=[NarrowScans(), Screen()],
        after_fusion=[FitTiles()],
    )


def final_passes(target: Any) -> Sequence[ModulePass]:
    return TileToTt(target.chip, target.fidelity, target.f32_accumulation), *after_lowering()


def emit(target: Any, function: FuncOp) -> Source:
    return emitter.emit(function)
