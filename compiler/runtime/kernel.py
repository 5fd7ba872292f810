"""What every compiled program offers, however its calls pass their arguments."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from ..errors import Error
from ..passes.guards import Call
from ..targets.base import HostLaunch
from .arrays import Deferred, Shape
from .family import Family
from .inference import output_shapes
from .programs import Program
from .recall import compiling
from .recording import recorder
from .settings import thread_count
from .shortcuts import DECLINED, Passed, Route, Shortcuts
from .torch_tensors import untraced
from .tuner import Tuner
from .variant import Pipeline, Plan, Recipe, Sizes, Variant

if TYPE_CHECKING:
    from .explanation import Explanation


@cache
def _physical_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _out_of_memory(outputs: Sequence[Shape], sizes: Sizes) -> Error:
    return Error(
        f"out of memory for outputs of shapes {list(outputs)} "
        f"and {sizes.arena_bytes + sizes.local_bytes:,} bytes or more of temporaries"
    )


@contextmanager
def enough_memory(outputs: Sequence[Shape], sizes: Sizes) -> Iterator[None]:
    try:
        if sizes.arena_bytes > _physical_memory():
            raise MemoryError
        yield
    except MemoryError:
        raise _out_of_memory(outputs, sizes) from None


def joined(arguments: tuple[Any, ...], out: Any) -> tuple[tuple[Any, ...], int | None]:
    """A call's values, and where among them those begin that were given as `out`."""
    if out is None:
        return arguments, None
    return arguments + (tuple(out) if isinstance(out, (list, tuple)) else (out,)), len(arguments)


class Kernel(ABC):
    """A compiled program, from `kopt.compile`. It takes inputs of any sizes and strides."""

    def __init__(self, program: Program, pipeline: Pipeline) -> None:
        self._program, self._pipeline = program, pipeline
        self._shortcuts = Shortcuts()
        self._source: str | None = None
        self._tuner = pipeline.tuning and Tuner(pipeline.tuning, pipeline.target)
        self._recipes: dict[Variant, Recipe] = {}

    def __deepcopy__(self, copies: object) -> Kernel:
        return self  # It never changes, and native code cannot be copied.

    def __reduce__(self) -> tuple[Any, ...]:
        """What it has built stays behind, and is found again in the cache."""
        return type(self), (self._program, self._pipeline)

    @property
    def target(self) -> str:
        return self._pipeline.target.name

    @property
    def source(self) -> str:
        """Standalone source for the target, right for all sizes."""
        if self._source is None:
            general = Recipe(self._program.module, self._program.key, self._pipeline)
            self._source = general.variant().source.text
        return self._source

    @property
    def mlir(self) -> str:
        """The program as IR, before any pass. `kopt.compile` takes it back."""
        with compiling:
            from ..dialects.text import print_module

            return print_module(self._program.module())

    def plan(self, *inputs: Any) -> Plan:
        """Describe a call with these inputs, without building or running anything."""
        variant, shapes = self._choose(inputs)
        return variant.plan(Call(shapes, variant.target.workers(thread_count())))

    def explain(self, *inputs: Any) -> Explanation:
        """What the compiler does for a call with these inputs, or with none for any call."""
        from .explanation import explain

        if not inputs:
            return explain(Recipe(self._program.module, None, self._pipeline))
        variant, shapes = self._choose(inputs)
        call = Call(shapes, variant.target.workers(thread_count()))
        return explain(replace(self._recipes[variant], call=call))

    def as_torch_op(self, name: str | None = None) -> Any:
        """Register `run` as the PyTorch operator "namespace::name". It has no backward."""
        from .torch_ops import register_torch_op

        return register_torch_op(name, self)

    def run(self, *arguments: Any, out: Any = None) -> Any:
        """Compute the outputs: one array, or a tuple of several, of the inputs' kind.

        Arrays for the outputs may be given as `out`, or except for a `Component` as arguments.
        """
        values, split = (arguments, None) if out is None else joined(arguments, out)
        if (result := self._shortcuts.follow(values, split, thread_count())) is DECLINED:
            if (record := recorder.get()) and any(isinstance(x, Deferred) for x in values):
                return record(Kernel.run, output_shapes, (self, *arguments), {"out": out})
            return untraced(Kernel._run_and_remember)(self, values, split)
        return result

    __call__ = run

    def _run_and_remember(self, values: tuple[Any, ...], split: int | None) -> Any:
        result, route = self._run(values, split)
        if route:
            self._shortcuts.add(route, values, split)
        return result

    def _sized(
        self, family: Family, shapes: Sequence[Shape], threads: int
    ) -> tuple[Variant, Sizes]:
        recipe, variant = family.choose(shapes, threads)
        self._recipes[variant] = recipe
        try:
            return variant, variant.sizes(self._program, shapes, threads)
        except Error as error:
            refusal = error
        family.general.sizes(self._program, shapes, threads)  # It knows which axes must be equal.
        raise refusal

    def _launch(
        self, variant: Variant, sizes: Sizes, tensors: Sequence[Passed], returned: Sequence[int]
    ) -> Route:
        passed, count = [tensor.array for tensor in tensors], len(variant.interface.inputs)
        threads = thread_count()
        if self._tuner:
            recipe = self._recipes[variant]
            variant = self._tuner.best(recipe, variant, threads, sizes.extents, tensors)
        if isinstance(variant.launch, HostLaunch):
            self._shortcuts.open()
        variant.launch(threads, sizes.extents, passed[:count], passed[count:])
        refusal = partial(_out_of_memory, [passed[number].shape for number in returned], sizes)
        return Route(variant.launch, threads, sizes.extents, tensors, returned, refusal)

    @abstractmethod
    def _run(self, values: tuple[Any, ...], split: int | None) -> tuple[Any, Route | None]:
        """A call with all its checks: its result, and its route if others may follow that."""

    @abstractmethod
    def _choose(self, inputs: Sequence[Any]) -> tuple[Variant, Sequence[Shape]]:
        """The variant for these inputs, and the shapes of all its arguments."""
