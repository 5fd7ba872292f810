"""The `numpy` target: standalone Python that loops over tiles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..base import Cache, Form, Launch, Target
from ..interface import Interface, Source
from .launcher import load

if TYPE_CHECKING:
    from xdsl.dialects.func import FuncOp
    from xdsl.passes import ModulePass


@dataclass(frozen=True)
class NumPy(Target):
    name = "numpy"

    def passes(self, chunk: int | None, form: Form | None) -> Sequence[ModulePass]:
        from ...passes.pipelines import lowering

        return lowering(self.name, (), chunk, form)

    def emit(self, function: FuncOp) -> Source:
        from .emitter import emit

        return emit(function)

    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch:
        return load(source.text, interface)
