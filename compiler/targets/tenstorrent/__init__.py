"""The `tenstorrent` target: reader, compute and writer kernels in C++."""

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
class Tenstorrent(Target):
    name = "tenstorrent"

    def passes(self, chunk: int | None, form: Form) -> Sequence[ModulePass]:
        from ...passes.pipelines import lowering

        return lowering(self.name, (), chunk, form)

    def emit(self, function: FuncOp) -> Source:
        from .emitter import emit

        return emit(function)

    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch:
        from .launcher import load

        return load(source, interface, cache)
