"""Running jobs: have `alias-analysis` order them, then launch a kernel for each."""

from __future__ import annotations

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from math import prod
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from ..dialects.lazy import AssignOp, Version
from ..errors import Error
from ..frontends.lazy.jobs import Job, find_jobs
from ..frontends.lazy.storage import Storage, clock, waiting
from ..frontends.lazy.to_lazy import Assign, to_lazy
from ..frontends.lazy.variables import Bindings, value_of
from ..frontends.lazy.views import Shape, View
from ..passes.alias_analysis import AliasAnalysis
from ..runtime import arrays
from ..runtime.family import Family
from ..runtime.programs import sole_function
from ..runtime.settings import find_target, thread_count
from ..runtime.variant import Pipeline, Recipe
from .failures import RunError, abandon
from .interrupts import uninterrupted
from .launches import BoundAction, Launch

_T = TypeVar("_T")
_REMEMBERED, _LARGEST_GROUP = 1024, 8
_remembered = OrderedDict[Hashable, Any]()
lock = threading.RLock()
# A child has no other threads, so it must not inherit a write that one of them has half done.
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


class Action(Protocol):
    """A launch, or a call to a kernel or an op."""

    views: list[View]
    overwritten: Sequence[int]
    """The views that must be written wholly or not at all."""

    def outline(self, bindings: Bindings) -> Any:
        """What it does, apart from its views."""

    @staticmethod
    def operand(view: View, memory: np.ndarray) -> Any: ...

    def bind(self, operands: list[Any], threads: int) -> BoundAction: ...


@dataclass
class Trace:
    """What happens during one call of a jitted function."""

    began: int = field(default_factory=clock.__next__)
    actions: list[tuple[Action, list[Storage]]] = field(default_factory=list)
    """Each with the storages of its views, and then those that it makes."""
    written: set[Storage] = field(default_factory=set)
    exported: set[Storage] = field(default_factory=set)
    """Those that it used as they lie, although another library shares them."""
    can_replay: bool = True
    reaches_arrays: bool = False
    is_in_call: bool = False
    """Whether a call that is being recorded is what reads memory, and not the function."""


tracing: ContextVar[Trace | None] = ContextVar("tracing", default=None)


def forbid_replay() -> None:
    if (trace := tracing.get()) and not trace.is_in_call:
        trace.can_replay = False


def allocate(shape: Shape, dtype: np.dtype, bindings: Bindings) -> np.ndarray:
    try:
        return arrays.empty((prod(value_of(size, bindings) for size in shape),), dtype)
    except MemoryError:
        raise RunError(f"out of memory for a tensor of shape {shape}") from None


def _memoised(key: Hashable, make: Callable[[], _T]) -> _T:
    if key not in _remembered:
        _remembered[key] = make()
        if len(_remembered) > _REMEMBERED:
            _remembered.popitem(last=False)
    _remembered.move_to_end(key)
    return _remembered[key]


def _in_memory(storage: Storage) -> int:
    """The version that memory holds, which is -1 until the definition has run."""
    return -1 if storage.definition else storage.done


def _is_apart(a: View, b: View, storage: Storage) -> bool:
    if (trace := tracing.get()) and not (a.is_fixed and b.is_fixed):
        trace.can_replay = False
    # Only the addresses are compared, so the memory is never touched.
    memory = allocate(storage.shape, np.dtype(np.uint8), {})
    return not np.shares_memory(a.at({}).onto(memory), b.at({}).onto(memory))


def _describe(jobs: Sequence[Job]) -> tuple[tuple[Assign, ...], list[tuple[Storage, View]]]:
    """The jobs without their buffers, and the view that each argument is."""
    buffers: dict[Storage, str] = {}
    numbers: dict[Hashable, int] = {}
    views: list[tuple[Storage, View]] = []

    def access(storage: Storage, number: int, view: View, fact: str) -> tuple[int, Version]:
        key = object() if storage.constant is not None and view.shape else (storage, view)
        if key not in numbers:
            numbers[key] = len(views)
            views.append((storage, view))
        name = buffers.setdefault(storage, f"tensor{len(buffers)}")
        return numbers[key], Version(name, number - _in_memory(storage), fact)

    assigns: list[Assign] = []
    for job in jobs:
        repeats = len(job.view.varying) < len(job.view.shape) and 0 not in job.view.shape
        accesses = [access(job.storage, job.version, job.view, "repeats" * repeats)]
        for storage, version, view, _ in job.reads:
            is_apart = (
                storage is job.storage and view != job.view and _is_apart(view, job.view, storage)
            )
            accesses.append(access(storage, version, view, "apart" * is_apart))
        assigns.append(Assign(job.steps, *map(tuple, zip(*accesses, strict=True))))  # pyright: ignore
    return tuple(assigns), views


def _ordered(jobs: Sequence[Job]) -> list[Job]:
    assigns, _ = _describe(jobs)

    def analyse() -> list[int]:
        function = sole_function(to_lazy(assigns, [job.sites for job in jobs], share_shape=False))
        numbers = {op: number for number, op in enumerate(function.body.block.ops)}
        AliasAnalysis(annotate=True).run(function)
        return [numbers[op] for op in function.body.block.ops if isinstance(op, AssignOp)]

    return [jobs[number] for number in _memoised(assigns, analyse)]


def _is_traced(job: Job) -> bool:
    """What was already waiting when a jitted call began is no part of that call."""
    return (trace := tracing.get()) is not None and job.born > trace.began


def _can_join(group: Sequence[Job], job: Job) -> bool:
    """Assigns of one shape go in one program, if each storage that they write has one view."""
    jobs = [*group, job]
    if len(jobs) > _LARGEST_GROUP or not all(each.version and each.view.is_fixed for each in jobs):
        return False
    # Before a gather, which may fail halfway, every target of the program is saved.
    if any(each.is_cancelled or any(s.kind == "gather" for s in each.steps) for each in jobs):
        return False
    if _is_traced(job) != _is_traced(group[0]):
        return False
    targets = {each.storage: each.view for each in jobs}
    accesses = [(each.storage, each.view) for each in jobs] + [
        (r.storage, r.view) for each in jobs for r in each.reads
    ]
    return job.view.shape == group[0].view.shape and all(
        targets.get(s, view) == view for s, view in accesses
    )


def _grouped(jobs: Sequence[Job]) -> list[list[Job]]:
    groups: list[list[Job]] = []
    for job in jobs:
        if groups and _can_join(groups[-1], job):
            groups[-1].append(job)
        else:
            groups.append([job])
    return groups


def _unit_axis(view: View) -> int | None:
    adjacent = [
        axis for axis, stride in enumerate(view.strides) if isinstance(stride, int) and stride == 1
    ]
    return adjacent[-1] if adjacent else None


def _commit(group: Sequence[Job], memories: Mapping[Storage, np.ndarray | None]) -> None:
    for job in group:
        storage = job.storage
        storage.memory, storage.definition, storage.done = memories[storage], None, job.version
        del storage.writes[: bool(job.version)]
        for inlined in job.inlined:
            inlined.was_inlined = True
        if not storage.writes:
            waiting.discard(storage)


def _run(group: Sequence[Job]) -> None:
    if group[0].is_cancelled:
        uninterrupted(_commit, group, {job.storage: job.storage.memory for job in group})
        return
    (assigns, accesses), target = _describe(group), find_target(None)
    storages, views = [storage for storage, _ in accesses], [view for _, view in accesses]
    unit_axes = tuple(map(_unit_axis, views))

    def find_family() -> Family:
        module = partial(to_lazy, assigns, None, share_shape=len(group) > 1)
        return Family(Recipe(module, f"lazy {assigns}", Pipeline(target), unit_axes))

    family, shapes = _memoised((assigns, unit_axes, target), find_family), [x.shape for x in views]
    if all(isinstance(size, int) for shape in shapes for size in shape):
        _, variant = family.choose(cast("list[arrays.Shape]", shapes), thread_count())
    else:  # A replay gives the variables other values.
        variant = family.general

    sites = [site for job in group for site in job.sites]
    targets = {
        each.arguments[0] for each, job in zip(assigns, group, strict=True) if job.overwrites
    }
    launch = Launch(variant, views, sites, sorted(targets))
    memories = {
        s: allocate(s.shape, s.dtype, {}) if s.memory is None else s.memory for s in storages
    }
    launch.run(map(memories.__getitem__, storages), partial(_commit, group, memories))
    if (trace := tracing.get()) and _is_traced(group[0]):
        trace.actions.append((launch, storages))


def _endangered(overwritten: set[Storage], running: set[Storage]) -> list[Storage]:
    """The other waiting storages that read what is about to be overwritten, and could be saved."""
    found: list[Storage] = []
    for storage in sorted({*waiting.listed()} - running, key=lambda storage: storage.born):
        reads = [read for job in find_jobs([storage]) for read in job.reads]
        if any(read.storage in overwritten for read in reads) and all(
            r.version >= r.storage.done for r in reads
        ):
            found.append(storage)
    return found


def save_readers(overwritten: set[Storage]) -> None:
    """Before a write that is not a job. What cannot be saved is refused when it is used."""
    for storage in _endangered(overwritten, set()) if waiting else ():
        try:
            realize([storage])
        except RunError:
            raise  # A write was cancelled, which must not go unsaid.
        except Error:
            continue


def _with_saved(storages: Sequence[Storage], others: list[Storage], began: int) -> list[Job]:
    """The jobs of these storages, and of as many of the others as can be ordered with them."""
    with suppress(Error):
        return _ordered(find_jobs([*storages, *others], began))
    wanted, jobs = list(storages), list[Job]()
    for other in others:
        with suppress(Error):
            jobs = _ordered(find_jobs([*wanted, other], began))
            wanted.append(other)
    return jobs


def _run_all(groups: list[list[Job]]) -> None:
    while groups:
        group = groups.pop(0)
        try:
            _run(group)
        except RunError:
            if len(group) == 1:
                uninterrupted(abandon, group[0], [job for later in groups for job in later])
                raise
            groups[:0] = [[job] for job in group]  # Only the one that fails is lost.


def realize(storages: Sequence[Storage]) -> None:
    """A refusal comes before any kernel runs."""
    if not [storage for storage in storages if storage.writes or storage.definition]:
        return
    with lock:
        trace = tracing.get()
        began = trace.began if trace else -1
        if not (jobs := find_jobs(storages, began)):
            return
        jobs = _ordered(jobs)
        overwritten = {
            job.storage for job in jobs if job.version and job.storage.memory is not None
        }
        if others := _endangered(overwritten, {*storages}) if overwritten else []:
            jobs = _with_saved(storages, others, began) or jobs
        groups = _grouped(jobs)
        del jobs, others  # A finished job must let go of its temporaries.
        try:
            _run_all(groups)
        except BaseException:
            if trace:  # The function may catch it, and go on without some of its kernels.
                trace.can_replay = False
            raise
