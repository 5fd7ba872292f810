"""A program lowered for one target and one set of ranks, types and contiguous axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from ..errors import Error
from ..passes.guards import Call, Departure, Guards, asked
from ..targets.base import Form, Launch, Target
from .arrays import Shape
from .cache import cached_file
from .programs import Program, bind_extents, sole_function
from .recall import compiling, recalled

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp
    from xdsl.passes import ModulePass

    from ..passes.pipelines import Observer
    from .records import Choice
    from .trials import Tuning

UnitAxes = Sequence[int | None]
_OWN_DIALECTS = {"tt": "tenstorrent"}
"""Those that only one target reads."""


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


@dataclass(frozen=True)
class Pipeline:
    """A target, and what a user may decide in place of the compiler."""

    target: Target
    chunk: int | None = None
    form: Form | None = None
    first: tuple[ModulePass, ...] = ()
    """Passes to run before the target's."""
    observer: Observer | None = None
    tuning: Tuning | None = None
    """With this, a kernel's calls search for `chunk` and `tiles`."""
    tiles: tuple[tuple[str, int], ...] = ()
    """Sizes to put in place of those that the `schedule` pass picks, by their loops' names."""

    @property
    def key(self) -> str | None:
        """Equal only for pipelines that lower alike. None if it is watched, or runs users' code."""
        if self.first or self.observer or not type(self.target).__module__.startswith("kopt."):
            return None
        return repr((self.target.fingerprint(), self.chunk, self.form, self.tiles))

    def run(self, module: ModuleOp) -> None:
        from ..passes.pipelines import run_passes

        run_passes(module, self.first, self.observer)
        self._refuse_other_targets_ops(module)
        passes = self.target.passes(self.chunk, self.form)
        run_passes(module, passes, self._resize_and_observe if self.tiles else self.observer)

    def _refuse_other_targets_ops(self, module: ModuleOp) -> None:
        from ..dialects.text import locate

        for op in module.walk():
            if (owner := _OWN_DIALECTS.get(op.dialect_name())) not in (None, self.target.name):
                problem = f"{op.name} is for the {owner} target, not for {self.target.name}"
                raise Error(problem, locate(op))

    def _resize_and_observe(self, done: ModulePass, module: ModuleOp) -> None:
        from ..dialects.verify import verify_module
        from .schedules import resize_tiles

        resize_tiles(done, module, dict(self.tiles))
        verify_module(module)  # These sizes are no pass's own, and may break a rule of the IR.
        if self.observer:
            self.observer(done, module)


class Variant:
    def __init__(
        self,
        module: ModuleOp,
        pipeline: Pipeline,
        unit_axes: UnitAxes | None = None,
        call: Call | None = None,
    ) -> None:
        with compiling:
            from ..dialects.function import set_unit_stride_axes
            from ..passes.pipelines import run_passes
            from ..passes.sizes import set_typical_call
            from ..targets.describe import interface_of

            function = sole_function(module)
            if unit_axes is not None:
                set_unit_stride_axes(function, unit_axes)
            if call:
                set_typical_call(function, call)
            self.guards: Guards = {}
            """What a call must have in common with the typical one."""
            earlier = asked.set(self.guards if call else None)
            try:
                pipeline.run(module)
            finally:
                asked.reset(earlier)
            self.target = pipeline.target
            self.interface = interface_of(function)
            run_passes(module, self.target.final_passes(), pipeline.observer)
            self.source = self.target.emit(function)
        self._launch: Launch | None = None

    def sizes(self, program: Program, shapes: Sequence[Shape], threads: int) -> Sizes:
        bound = bind_extents(program, [buffer.shape for buffer in self.interface.inputs], shapes)
        outputs = [buffer.sized(bound) for buffer in self.interface.outputs]
        scratch = self.interface.scratch_bytes(bound, Call(shapes, self.target.workers(threads)))
        return Sizes(list(bound.values()), outputs, *scratch)

    def plan(self, call: Call) -> Plan:
        """For a call whose shapes fit."""
        axes = zip(self.interface.inputs, call.shapes, strict=True)
        sizes = {str(n): size for x, shape in axes for n, size in zip(x.shape, shape, strict=True)}
        shared, own = self.interface.scratch_bytes(sizes, call)
        return Plan(
            self.interface.kernels, shared + call.workers * (self.source.worker_bytes + own)
        )

    @property
    def launch(self) -> Launch:
        if self._launch is None:
            with compiling:
                self._launch = self._launch or self.target.load(
                    self.source, self.interface, cached_file
                )
        return self._launch


@dataclass(frozen=True)
class Recipe:
    """How to make a variant, which need not be done again if any process has."""

    module: Callable[[], ModuleOp]
    key: str | None
    """Equal only for equal modules, locations included."""
    pipeline: Pipeline
    unit_axes: UnitAxes | None = None
    call: Call | None = None

    def rescheduled(self, choice: Choice) -> Recipe:
        chunk = self.pipeline.chunk or choice.chunk
        return replace(self, pipeline=replace(self.pipeline, chunk=chunk, tiles=choice.tiles))

    def _build(self) -> Variant:
        return Variant(self.module(), self.pipeline, self.unit_axes, self.call)

    def variant(self) -> Variant:
        """The cache is a tree: a variant that the call departs from leads to the next."""
        key = self.key and (passes := self.pipeline.key) and f"{passes} {self.unit_axes} {self.key}"
        if not self.call:
            return recalled(key and f"general {key}", self._build)
        path: list[Departure] = []
        while True:
            variant = recalled(key and f"{path} {key}", self._build)
            if not (departure := self.call.departure(variant.guards)):
                return variant
            path.append(departure)
