"""A program lowered for one target and one set of ranks, types, layouts and size classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from ..passes.guards import Call, Formula, Questions
from ..targets.base import Launch, Target
from ..targets.interface import Interface, Source, sized
from . import cache
from .arrays import Shape
from .cache import slow_work
from .shapes import Clash, bound_sizes


@dataclass(frozen=True)
class Artifact:
    """What compiling gives. The cache has it as JSON."""

    interface: Interface
    source: Source
    guards: list[tuple[Formula, int]]
    """The questions about sizes that the passes asked, in order, with their answers."""


class Sizes(NamedTuple):
    """What follows from one call's input shapes."""

    extents: list[int]
    outputs: list[Shape]
    arena_bytes: int
    local_bytes: int


@dataclass(frozen=True)
class Plan:
    """What one call does."""

    kernels: int
    """How many kernels it has. One inside a loop counts once."""
    scratch_bytes: int
    """The memory that it needs besides inputs and outputs: temporaries, and each worker's tiles."""


class Variant:
    def __init__(self, artifact: Artifact, target: Target) -> None:
        self.interface, self.source, self.target = artifact.interface, artifact.source, target
        self.questions = Questions(artifact.guards)
        self._launch: Launch | None = None

    def sizes(self, call: Call, refuse: Callable[[Clash], NoReturn] | None = None) -> Sizes:
        bound = bound_sizes((x.shape for x in self.interface.inputs), call.shapes, refuse)
        outputs = [sized(buffer.shape, bound) for buffer in self.interface.outputs]
        return Sizes(list(bound.values()), outputs, *self.interface.scratch_bytes(bound, call))

    def call(self, shapes: Sequence[Shape], threads: int) -> Call:
        return Call(shapes, self.target.workers(threads))

    def plan(self, call: Call) -> Plan:
        """For a call whose shapes fit."""
        _, _, shared, own = self.sizes(call)
        tiles = self.source.worker_bytes
        return Plan(self.interface.kernels, shared + call.workers * (tiles + own))

    @property
    def launch(self) -> Launch:
        if self._launch is None:
            with slow_work:
                self._launch = self._launch or self.target.load(self.source, self.interface, cache)
        return self._launch
