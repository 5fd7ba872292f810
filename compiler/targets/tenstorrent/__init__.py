"""The `tenstorrent` target: reader, compute and writer kernels in C++."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..base import Cache, Form, Launch, Target
from ..interface import Interface, Source

if TYPE_CHECKING:
    from xdsl.dialects.func import FuncOp
    from xdsl.passes import ModulePass

CORES = {"any": 64, "blackhole": 130, "wormhole": 64}
"""For plans and for the interpreter. A launch asks its device."""


@dataclass(frozen=True)
class Tenstorrent(Target):
    name = "tenstorrent"
    shares_memory = False

    chip: str = field(default="any", metadata={"choices": tuple(CORES)})
    fidelity: str = field(
        default="HiFi4", metadata={"choices": ("LoFi", "HiFi2", "HiFi3", "HiFi4")}
    )
    f32_accumulation: bool = True
    interpret: bool = False

    def passes(self, chunk: int | None, form: Form | None) -> Sequence[ModulePass]:
        from ...passes.chunk_scans import ChunkScans
        from ...passes.fuse import Fuse
        from ...passes.pipelines import lowering
        from ...passes.tt import FitTiles, NarrowScans, NestRuns, Screen

        # The parallel form has a part for each core, and each part goes over all those before it.
        passes = list(lowering(self.name, [NestRuns()], chunk, "sequential"))
        passes.insert(passes.index(Fuse()) + 1, FitTiles())
        first_scans = list(map(type, passes)).index(ChunkScans)
        passes[first_scans:first_scans] = NarrowScans(), Screen()
        return passes

    def final_passes(self) -> Sequence[ModulePass]:
        from ...passes.tt import TileToTt, after_lowering

        return TileToTt(self.chip, self.fidelity, self.f32_accumulation), *after_lowering()

    def emit(self, function: FuncOp) -> Source:
        from .emitter import emit

        return emit(function)

    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch:
        from .launcher import load

        return load(source, CORES[self.chip], self.interpret)

    def fingerprint(self) -> str:
        return repr(self)

    def workers(self, threads: int) -> int:
        return CORES[self.chip]
