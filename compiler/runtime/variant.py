"""A program lowered for one target and one set of ranks, types and contiguous axes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialects.function import set_unit_stride_axes
from ..passes.pipelines import Observer, run_passes
from ..targets.base import Form, Launch, Target
from ..targets.describe import interface_of
from .cache import cached_file
from .programs import Program, Shape, bind_extents, sole_function


class Sizes(NamedTuple):
    """What follows from one call's input shapes."""

    extents: list[int]
    outputs: list[Shape]
    arena_bytes: int
    local_bytes: int


@dataclass(frozen=True)
class Pipeline:
    """A target, and what a user may decide in place of the compiler."""

    target: Target
    chunk: int | None = None
    form: Form | None = None
    first: tuple[ModulePass, ...] = ()
    """Passes to run before the target's."""
    observer: Observer | None = None

    def run(self, module: ModuleOp) -> None:
        passes = self.target.passes(self.chunk, self.form or "sequential")
        run_passes(module, (*self.first, *passes), self.observer)


class Variant:
    def __init__(
        self, module: ModuleOp, pipeline: Pipeline, unit_axes: Sequence[int | None] | None = None
    ) -> None:
        function = sole_function(module)
        if unit_axes is not None:
            set_unit_stride_axes(function, unit_axes)
        pipeline.run(module)
        self.target = pipeline.target
        self.interface = interface_of(function)
        run_passes(module, self.target.final_passes(), pipeline.observer)
        self.source = self.target.emit(function)

    def sizes(self, program: Program, shapes: Sequence[Shape]) -> Sizes:
        bound = bind_extents(program, [buffer.shape for buffer in self.interface.inputs], shapes)
        outputs = [buffer.sized(bound) for buffer in self.interface.outputs]
        longest = max((size for shape in shapes for size in shape), default=1)
        scratch = self.interface.arena_bytes(bound), self.interface.local_bytes(bound, longest)
        return Sizes(list(bound.values()), outputs, *scratch)

    @cached_property
    def has_lookalike_output(self) -> bool:
        """Whether an input passed twice by mistake would fit an output, and be overwritten."""
        shapes = {buffer.shape for buffer in self.interface.inputs}
        return any(buffer.shape in shapes for buffer in self.interface.outputs)

    @cached_property
    def launch(self) -> Launch:
        return self.target.load(self.source, self.interface, cached_file)
