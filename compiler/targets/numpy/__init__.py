"""The `numpy` target: standalone Python that loops over tiles."""

from __future__ import annotations

from dataclasses import dataclass

from ..base import Cache, Launch, Target
from ..interface import Interface, Source
from .launcher import load


@dataclass(frozen=True)
class NumPy(Target):
    name = "numpy"

    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch:
        return load(source.text, interface)
