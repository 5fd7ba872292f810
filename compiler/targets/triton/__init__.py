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

    def passes(self, chunk: int | None, form: Form) -> Sequence[ModulePass]:
        from ...passes.pipelines import lowering

        return lowering(self.name, (), chunk, form)

    def emit(self, function: FuncOp) -> Source:
        from .emitter import emit

        return emit(function)

    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch:
        from .launcher import load

        return load(source, interface, cache)
