"""The `triton` target: a Python module of GPU kernels and their launcher."""

from __future__ import annotations

from dataclasses import dataclass

from ...passes.machines.gpu import CARD
from ..base import Cache, Launch, Target
from ..interface import Interface, Source
from .launcher import load


@dataclass(frozen=True)
class Triton(Target):
    name = "triton"

    tf32: bool = False
    """Let tensor cores round the factors of f32 products to 10 bits."""

    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch:
        return load(source.text, interface)

    def multiplies(self, element: str) -> bool:
        return element in ("f16", "bf16")

    def workers(self, threads: int) -> int:
        return CARD.processors
