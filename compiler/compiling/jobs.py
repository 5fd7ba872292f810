"""What to compile, and the variants that come of it for different sizes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..passes.guards import Call, Departure
from ..runtime.arrays import Shape
from ..runtime.cache import slow_work
from ..runtime.variants import Artifact, Variant
from .cache import cached, compiler
from .options import Options

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

UnitAxes = Sequence[int | None]


@dataclass(frozen=True)
class Job:
    """It need not be done again if any process has done it."""

    module: Callable[[], ModuleOp]
    key: str | None
    """Equal only for equal modules, locations included."""
    options: Options
    unit_axes: UnitAxes | None = None
    call: Call | None = None
    """A typical one. With None the code is right for all sizes."""

    def _lower(self) -> Artifact:
        return compiler().lower(self.module(), self.options, self.unit_axes, self.call)

    def variant(self) -> Variant:
        """The cache is a tree: an artifact whose guards the call departs from leads to the next."""
        key = self.key and (passes := self.options.key) and f"{passes} {self.unit_axes} {self.key}"
        path: list[Departure] = []
        while True:
            place = path if self.call else "general"
            artifact = cached(key and f"{place} {key}", Artifact, self._lower)
            variant = Variant(artifact, self.options.target)
            if not (departure := self.call and variant.questions.departure(self.call)):
                return variant
            path.append(departure)


class Chosen(NamedTuple):
    job: Job
    variant: Variant


class Variants:
    """Those of one job."""

    def __init__(self, job: Job) -> None:
        self._job, self._known = job, list[Chosen]()

    @cached_property
    def general(self) -> Variant:
        return self._job.variant()

    def choose(self, shapes: Sequence[Shape], threads: int) -> Chosen:
        call = Call(shapes, self._job.options.target.workers(threads))
        if chosen := self._serving(call):
            return chosen
        with slow_work:
            if not (chosen := self._serving(call)):
                job = replace(self._job, call=call)
                self._known.append(chosen := Chosen(job, job.variant()))
            return chosen

    def _serving(self, call: Call) -> Chosen | None:
        return next((x for x in self._known if not x.variant.questions.departure(call)), None)
