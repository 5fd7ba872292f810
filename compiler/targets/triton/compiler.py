"""The half of the `triton` target that needs xDSL."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from ...passes.fuse_epilogues import FuseEpilogues
from ...passes.hoist_tiles import HoistTiles
from ...passes.narrow_buffers import NarrowBuffers
from ...passes.pipelines import lowering
from ...passes.separate_host import SeparateHost
from ..base import Form
from ..interface import Source
from . import emitter


def passes(target: Any, chunk: int | None, form: Form | None) -> Sequence[ModulePass]:
    return lowering(
        "triton",
        [HoistTiles(), SeparateHost()],
        chunk,
        form,
        after_fusion=[FuseEpilogues(), NarrowBuffers()],
        tf32=target.tf32,
    )


def emit(target: Any, function: FuncOp) -> Source:
    return emitter.emit(function, target.tf32)
