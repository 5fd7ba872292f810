"""The `c` target: standalone, vectorised and threaded C."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..base import Cache, Form, Launch, Target
from ..host import has_bf16_products
from ..interface import Interface, Source
from .launcher import load

if TYPE_CHECKING:
    from xdsl.dialects.func import FuncOp
    from xdsl.passes import ModulePass


@dataclass(frozen=True)
class C(Target):
    name = "c"
    prints_one_file = True

    bf16: bool = has_bf16_products()
    """Multiply bf16 factors as they are. By default, if the processor has instructions for that."""

    def passes(self, chunk: int | None, form: Form | None) -> Sequence[ModulePass]:
        from ...passes.hoist_tiles import HoistTiles
        from ...passes.pack_operands import PackOperands
        from ...passes.pipelines import lowering

        return lowering(self.name, [PackOperands(self.bf16), HoistTiles()], chunk, form)

    def emit(self, function: FuncOp) -> Source:
        from .emitter import emit
        from .standalone import standalone_files

        source = emit(function, self.bf16)
        return replace(source, files=standalone_files(function, source.text))

    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch:
        return load(source.text, interface, cache)

    def multiplies(self, element: str) -> bool:
        return self.bf16 and element == "bf16"

    def workers(self, threads: int) -> int:
        return threads
