"""One launch of a plan's compiled function."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache, partial
from math import prod
from struct import Struct, pack
from typing import Any

import numpy as np

from ..compiling.cache import compiler
from ..compiling.jobs import Job, Variants
from ..compiling.options import Options
from ..errors import Error
from ..frontends.lazy.plans import STEP_ORIGIN, Plan
from ..frontends.lazy.storage import Site, locate_site
from ..frontends.lazy.variables import Bindings, value_of
from ..frontends.lazy.views import Shape, View
from ..passes.guards import Call
from ..runtime import arrays
from ..runtime.settings import thread_count
from ..runtime.shortcuts import REMEMBERED_SHAPES
from ..runtime.variants import Variant
from ..targets.addresses import address
from ..targets.base import HostLaunch, Target, new_fault
from .interrupts import uninterrupted
from .scripts import Script, listed

_AT_STEP = re.compile(rf"{re.escape(STEP_ORIGIN)}:(\d+):\d+: (.*)(?:\n.*\n *\^)?")


class RunError(Error):
    """An index was out of range, or memory ran out. No tensor is partly written."""


def allocate(shape: Shape, dtype: np.dtype) -> np.ndarray:
    try:
        return arrays.empty((prod([value_of(size, {}) for size in shape]),), dtype)
    except MemoryError:
        raise RunError(f"out of memory for a tensor of shape {shape}") from None


def _unit_axis(view: View) -> int | None:
    strides = view.strides
    if strides and type(strides[-1]) is int and strides[-1] == 1:
        return len(strides) - 1
    adjacent = [n for n, stride in enumerate(strides) if type(stride) is int and stride == 1]
    return adjacent[-1] if adjacent else None


def job_for(plan: Plan, target: Target) -> Job:
    """With the user's lines, for those who want to look at it."""
    views = [view for _, view in plan.arguments]
    call = Call([view.at({}).shape for view in views], target.workers(thread_count()))  # pyright: ignore
    module = partial(compiler().to_lazy, plan.steps, plan.sites)
    return Job(module, None, Options(target), list(map(_unit_axis, views)), call)


class GlobalCounters:
    kernel_count = 0
    """The kernels that lazy tensors have launched."""

    @staticmethod
    def reset() -> None:
        GlobalCounters.kernel_count = 0


class _Program:
    """All that plans with equal steps and contiguous axes share."""

    def __init__(
        self, steps: tuple[Any, ...], axes: tuple[int | None, ...], target: Target
    ) -> None:
        job = Job(lambda: compiler().to_lazy(steps), f"lazy {steps}", Options(target), axes)
        self.variants = Variants(job)
        self.written = sorted({step[4] for step in steps if step[0] == "write"})
        self.prepared = lru_cache(REMEMBERED_SHAPES // 8)(self._prepared)

    def _prepared(self, layouts: tuple[Any, ...], threads: int) -> tuple[Variant, list[int], bytes]:
        """From each argument's shape and strides: its variant, sizes and what is fixed for that."""
        shapes = [shape for shape, _ in layouts]
        variant = self.variants.choose(shapes, threads).variant
        sizes, words = _sizes(variant, shapes), list[int]()
        if isinstance(launch := variant.launch, HostLaunch):
            words = launch.words(threads, sizes, [strides for _, strides in layouts])
        return variant, sizes, pack(f"{len(words)}q", *words)


_program = lru_cache(1024)(_Program)


def _sizes(variant: Variant, shapes: Sequence[Sequence[Any]]) -> list[Any]:
    return [shapes[number][axis] for number, axis in variant.interface.symbol_places]


def _whole_or_not_at_all(kernel: Callable[[], None], targets: Sequence[np.ndarray]) -> None:
    saved = [target.copy("K") for target in targets]
    try:
        kernel()
    except BaseException:
        for target, old in zip(targets, saved, strict=True):
            target[...] = old
        raise


class Launch:
    def __init__(self, plan: Plan, target: Target) -> None:
        self.views = [view for _, view in plan.arguments]
        self._program = _program(tuple(plan.steps), tuple(map(_unit_axis, self.views)), target)
        self._sites: Sequence[Site] = plan.sites
        """The user's line for each step. Graphs from other lines share the program."""
        self.overwritten = [
            number
            for number in self._program.written
            if plan.arguments[number][0].memory is not None
        ]
        """The views that it writes in tensors that have a value already."""
        self._item_bytes = [storage.dtype.itemsize for storage, _ in plan.arguments]

    def summary(self, bindings: Bindings) -> Hashable:
        return self._program

    def _at_sites(self, error: Error, kind: type[Error] = Error) -> Error:
        """With the user's lines in place of the steps' numbers."""
        text, count = _AT_STEP.subn(
            lambda at: locate_site(self._sites[int(at[1]) - 1]).annotate(at[2]), str(error)
        )
        return kind(text) if count or not isinstance(error, kind) else error

    def _prepared(self, views: Sequence[View], threads: int) -> tuple[Variant, list[int], bytes]:
        try:
            return self._program.prepared(tuple([view[:2] for view in views]), threads)
        except Error as error:
            raise self._at_sites(error) from None

    def _is_direct(self, variant: Variant) -> bool:
        """Native code allocates before it writes, so only a check can stop it halfway."""
        may_stop = self.overwritten and variant.interface.checks_after_writing
        return isinstance(variant.launch, HostLaunch) and not may_stop

    def _failure(self, error: Exception) -> Exception:
        if isinstance(error, MemoryError):
            return RunError("out of memory for a kernel's temporaries")
        return self._at_sites(error, RunError) if isinstance(error, Error) else error

    @cached_property
    def _pointers(self) -> Callable[..., bytes]:
        return Struct(f"{len(self.views)}P").pack

    def bound(self, views: Sequence[View], memories: Sequence[np.ndarray]) -> Callable[[], None]:
        """All that can be refused has been, and the kernels are built."""
        variant, sizes, fixed = self._prepared(views, threads := thread_count())
        launch = variant.launch
        if isinstance(launch, HostLaunch):
            triples = zip(memories, views, self._item_bytes, strict=True)
            pointers = self._pointers(*[address(x) + view[2] * size for x, view, size in triples])
            kernel = partial(launch.call, fixed, pointers)
        else:
            operands = list(map(arrays.signless, map(View.onto, views, memories)))
            kernel = partial(launch, threads, sizes, operands, [])
        if self.overwritten and not self._is_direct(variant):
            targets = [views[number].onto(memories[number]) for number in self.overwritten]
            kernel = partial(_whole_or_not_at_all, kernel, targets)
        return partial(self._run, kernel, variant.interface.kernels, memories)

    def on_arrays(self, views: Sequence[View], threads: int, operands: Sequence[Any]) -> None:
        variant, sizes, _ = self._prepared(views, threads)
        kernel = partial(variant.launch, threads, sizes, list(map(arrays.signless, operands)), [])
        self._run(kernel, variant.interface.kernels, None)

    def _run(self, kernel: Callable[[], None], count: int, kept_alive: object) -> None:
        try:
            kernel()
        except (Error, MemoryError) as error:
            raise self._failure(error) from None
        GlobalCounters.kernel_count += count

    def _run_whole(self, views: Sequence[View], memories: Sequence[np.ndarray]) -> None:
        kernels = self.bound(views, memories)
        uninterrupted(kernels) if self.overwritten else kernels()

    def _variant_at(self, bindings: Bindings, threads: int) -> Variant:
        return self._prepared([view.at(bindings) for view in self.views], threads)[0]

    def write_guards(self, script: Script, bindings: Bindings, threads: int) -> None:
        variant = self._variant_at(bindings, threads)
        shapes = [view.shape for view in self.views]
        script.require_answers(variant.questions, shapes, variant.target.workers(threads))

    def write(
        self, script: Script, memories: Sequence[str], bindings: Bindings, threads: int
    ) -> None:
        variant, name = self._variant_at(bindings, threads), script.constant
        launch = variant.launch
        if not isinstance(launch, HostLaunch) or not self._is_direct(variant):
            views = listed(map(script.view, self.views))
            script.line(f"{name(self._run_whole)}({views}, {listed(memories)})")
            return
        sizes = _sizes(variant, [view.shape for view in self.views])
        words = list(map(script.size, launch.words(threads, sizes, [x[1] for x in self.views])))
        packer = Struct(f"{len(words)}q").pack
        is_fixed = all(isinstance(word, int) for word in words)
        fixed = name(packer(*words)) if is_fixed else f"{name(packer)}{listed(words)}"
        starts = [
            (f"{memory}_at", script.size(view.offset * size))
            for memory, view, size in zip(memories, self.views, self._item_bytes, strict=True)
        ]
        known = [x + n for at, n in starts if (x := script.fixed(at)) and isinstance(n, int)]
        pointers = (
            name(self._pointers(*known))
            if len(known) == len(starts)
            else name(self._pointers) + listed(f"{at} + {n}" if n else at for at, n in starts)
        )
        enter = name(launch.enter_whole if self.overwritten else launch.enter)
        script.line(f"fault = {f'{name(new_fault)}()' if variant.interface.sites else None}")
        script.line(f"if site := {enter}({fixed}, {pointers}, fault):")
        script.line(f"    raise {name(self._failure)}({name(launch.failure)}(site, fault))")
        script.line(f"{name(GlobalCounters)}.kernel_count += {variant.interface.kernels}")


def in_one_call(
    launches: Sequence[Launch], views: Sequence[Sequence[View]], threads: int
) -> Callable[[bytes], None] | None:
    """What takes the address of each view of each launch, if the target runs on those."""
    prepared = [each._prepared(own, threads) for each, own in zip(launches, views, strict=True)]
    natives = [x.launch for x, _, _ in prepared if isinstance(x.launch, HostLaunch)]
    if not natives:
        return None
    fixed = [np.frombuffer(words, np.int64) for _, _, words in prepared]
    calls = zip(natives, fixed, views, strict=True)
    words = [word for x, own, some in calls for word in (x.entry, address(own), len(some))]
    table, kernels = (
        pack(f"{len(words)}qq", *words, 0),
        sum(x[0].interface.kernels for x in prepared),
    )

    def run(addresses: bytes, kept_alive: object = fixed) -> None:
        if site := natives[0].enter_each(table, addresses, fault := new_fault(), at := new_fault()):
            raise launches[at[0]]._failure(natives[at[0]].failure(site, fault))
        GlobalCounters.kernel_count += kernels

    return run
