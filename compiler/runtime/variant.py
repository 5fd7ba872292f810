"""A program lowered for one target and one set of ranks, types and contiguous axes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ..dialects.function import set_unit_stride_axes
from ..passes.pipelines import Observer, run_passes
from ..targets.base import Interface, Launch, Target
from .cache import cached_file
from .programs import Program, Shape, bind_extents, sole_function


class Sizes(NamedTuple):
    """What follows from one call's input shapes."""

    extents: list[int]
    outputs: list[Shape]
    arena_bytes: int


class Variant:
    def __init__(
        self,
        module: ModuleOp,
        target: Target,
        unit_axes: Sequence[int | None] | None = None,
        observer: Observer | None = None,
    ) -> None:
        function = sole_function(module)
        if unit_axes is not None:
            set_unit_stride_axes(function, unit_axes)
        run_passes(module, target.passes, observer)
        self._target = target
        self.interface = Interface.of(function)
        self.source = target.emit(function)

    def sizes(self, program: Program, shapes: Sequence[Shape]) -> Sizes:
        bound = bind_extents(program, [buffer.shape for buffer in self.interface.inputs], shapes)
        outputs = [buffer.sized(bound) for buffer in self.interface.outputs]
        return Sizes(list(bound.values()), outputs, self.interface.arena_bytes(bound))

    @cached_property
    def has_lookalike_output(self) -> bool:
        """Whether an input passed twice by mistake would fit an output, and be overwritten."""
        shapes = {buffer.shape for buffer in self.interface.inputs}
        return any(buffer.shape in shapes for buffer in self.interface.outputs)

    @cached_property
    def launch(self) -> Launch:
        return self._target.load(self.source.text, self.interface, cached_file)
