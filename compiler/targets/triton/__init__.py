"""The `triton` target: a Python module of GPU kernels and their launcher."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..base import Cache, Form, Launch, Target
from ..interface import Interface, Source

if TYPE_CHECKING:
    from xdsl.dialects.func import FuncOp
    from xdsl.passes import ModulePass


@dataclass(frozen=True)
class Triton(Target):
    name = "triton"

    tf32: bool = False
    """Let tensor cores round the factors of f32 products to 10 bits."""

    def passes(self, chunk: int | None, form: Form | None) -> Sequence[ModulePass]:
        from ...passes.hoist_tiles import HoistTiles
        from ...passes.pipelines import lowering
        from ...passes.separate_host import SeparateHost

        return lowering(self.name, [HoistTiles(), SeparateHost()], chunk, form)

    def emit(self, function: FuncOp) -> Source:
        from .emitter import emit

        return emit(function, self.tf32)

    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch:
        from .launcher import load

        return load(source.text, interface)

    def multiplies(self, element: str) -> bool:
        return element in ("f16", "bf16")

    def workers(self, threads: int) -> int:
        from ...passes.machines.gpu import CARD

        return CARD.processors
