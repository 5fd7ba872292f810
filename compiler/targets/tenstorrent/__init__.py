"""The `tenstorrent` target: reader, compute and writer kernels in C++."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..base import Cache, Launch, Target
from ..interface import Interface, Source
from .launcher import load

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

    def final_passes(self) -> Sequence[Any]:
        return self._compiler.final_passes(self)

    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch:
        return load(source, CORES[self.chip], self.interpret)

    def fingerprint(self) -> str:
        return repr(self)

    def workers(self, threads: int) -> int:
        return CORES[self.chip]
