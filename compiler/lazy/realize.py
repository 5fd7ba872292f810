"""Running what is recorded: one plan, one compiled function, one launch."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

import numpy as np

from ..frontends.lazy.plans import Plan
from ..frontends.lazy.storage import Node, Storage
from ..frontends.lazy.views import View
from ..runtime.settings import find_target
from ..targets.cores import at_fork
from .interrupts import uninterrupted
from .launches import Launch, RunError, allocate, job_for
from .tracing import tracing

lock = threading.RLock()
_changes = count()
_last_change = next(_changes)
"""Tells a realize that a signal's handler has run another in the middle of it."""


def _hold_lock() -> None:
    uninterrupted(lock.acquire)  # Python would ignore an interrupt here, and fork without it.


# A child has no other threads, so it must not inherit a write that one of them has half done.
at_fork(before=_hold_lock, after_in_parent=lock.release, after_in_child=lock.release)


def _note_change() -> None:
    global _last_change
    _last_change = next(_changes)


def copy_of(storage: Storage, view: View) -> tuple[Storage, View]:
    """What a view holds now, in memory of its own. The view has no element twice."""
    assert storage.memory is not None
    memory, dense = allocate(view.shape, storage.dtype), View.whole(view.shape)
    dense.at({}).onto(memory)[...] = view.at({}).onto(storage.memory)
    return Storage(view.shape, storage.dtype, memory), dense


def _move_to_copies(storage: Storage, readers: Sequence[Node]) -> None:
    views = {node.detail.view.key: node for node in readers}
    if sum(node.size for node in views.values()) > storage.size:
        whole, _ = copy_of(storage, View.whole(storage.shape))
        copies = {key: (whole, node.detail.view) for key, node in views.items()}
    else:
        copies = {key: copy_of(storage, node.detail.view) for key, node in views.items()}
    for node in readers:
        copy, view = copies[node.detail.view.key]
        node.read(copy, 0, view)


def _is_traced(born: int) -> bool:
    """What was already waiting when a jitted call began is no part of that call."""
    return (trace := tracing.get()) is not None and born > trace.began


def save_readers(overwritten: Iterable[Storage]) -> None:
    """Before a write that is in no plan, give the values that still read that memory a copy."""
    for storage in overwritten:
        if storage.readers and (readers := storage.live_readers()):
            with lock:
                _realize({}, [node for node in readers if _is_traced(node.born)])
                _move_to_copies(
                    storage, [node for node in readers if node.detail.storage is storage]
                )
                _note_change()


def _outdated(plan: Plan) -> list[Node]:
    """The reads of versions that a plan overwrites, if anything may ask for them after it."""
    readers = [
        node
        for storage, version in plan.versions.items()
        for node in storage.live_readers()
        if node.detail.version < version and node not in plan.kept
    ]
    needed = plan.needed_later() if any(node in plan.numbers for node in readers) else ()
    return sorted(
        (x for x in readers if x in needed or x not in plan.numbers), key=lambda x: x.born
    )


def _plan_for(versions: Mapping[Storage, int], nodes: Sequence[Node]) -> tuple[Plan, list[Node]]:
    """With the reads that have to be moved to copies before it runs."""
    plan = Plan(versions, nodes)
    if reused := plan.worth_keeping():
        plan = Plan(versions, nodes := [*nodes, *reused])
    outdated = _outdated(plan)
    # The plan itself saves a version that it also makes, and all that a replay has to save again.
    inside = [x for x in outdated if x.detail.version > x.detail.storage.done or _is_traced(x.born)]
    if inside:
        plan = Plan(versions, [*nodes, *inside])
    return plan, [node for node in outdated if node not in plan.kept]


def _wanted(storages: Sequence[Storage]) -> tuple[dict[Storage, int], list[Node]]:
    nodes = dict.fromkeys(storage.definition for storage in storages if storage.definition)
    return {storage: storage.version for storage in storages}, list(nodes)


def plan_of(storages: Sequence[Storage]) -> tuple[Plan, list[Node]]:
    return _plan_for(*_wanted(storages))


def _commit(plan: Plan, memories: Mapping[Storage, np.ndarray]) -> None:
    for node in plan.numbers:
        node.was_inlined = True
    for storage, version in plan.versions.items():
        last = storage.writes[version - storage.done - 1]
        if last.is_defining and last.value.operands:
            last.value.read(storage, version, last.view)
        del storage.writes[: version - storage.done]
        storage.memory, storage.done = memories[storage], version
    for node, storage in plan.kept.items():
        storage.memory, storage.definition = memories[storage], None
        node.read(storage, storage.done, View.whole(node.shape))
    _note_change()


def _run(plan: Plan, outdated: Sequence[Node]) -> bool:
    """False if a handler has realized something meanwhile, so that the plan no longer holds."""
    change, launch = _last_change, Launch(plan, find_target(None))
    storages = [storage for storage, _ in plan.arguments]
    memories = {s: allocate(s.shape, s.dtype) if s.memory is None else s.memory for s in storages}
    kernels = launch.bound([view.at({}) for view in launch.views], [memories[s] for s in storages])
    for storage in {node.detail.storage for node in outdated} if change == _last_change else ():
        _move_to_copies(storage, [node for node in outdated if node.detail.storage is storage])

    if (trace := tracing.get()) and trace.saved is not None:
        trace.save(plan.versions)
        trace.jobs.append(job_for(plan, find_target(None)))

    def finish() -> bool:
        if is_current := change == _last_change:
            if launch.overwritten:
                kernels()
            _commit(plan, memories)
        return is_current

    if not launch.overwritten:  # Otherwise no signal may come between the write and its commit.
        kernels()
    if not uninterrupted(finish):
        return False
    if trace:
        trace.actions.append((launch, storages))
        trace.can_replay &= not plan.relies_on_offsets
    return True


def _one_by_one(plan: Plan, nodes: Sequence[Node]) -> None:
    """A write that fails is dropped, as eager code would never have made it. The rest are done."""
    failures: list[RunError] = []
    jobs = [({storage: write.version}, []) for storage, write in plan.writes]
    for versions, wanted in [*jobs, *(({}, [node]) for node in nodes)]:
        writes = Plan(versions, wanted).writes
        if len(writes) > len(versions):  # It needs a tensor that could not be given its value.
            for storage in (each for each in versions if not each.writes[0].is_defining):
                uninterrupted(_drop, storage)
            continue
        try:
            _realize(versions, wanted)
        except RunError as failure:
            failures.append(failure)
    if failures:
        raise failures[0]


def _drop(storage: Storage) -> None:
    storage.done = storage.writes.pop(0).version
    _note_change()


def _realize(versions: Mapping[Storage, int], nodes: Sequence[Node]) -> None:
    while versions or nodes:
        plan, outdated = _plan_for(versions, nodes)
        if not plan.steps:
            return
        writes, trace = plan.writes, tracing.get()
        if trace and (earlier := {s: x.version for s, x in writes if x.born < trace.began}):
            token = tracing.set(None)
            try:
                _realize(earlier, [])
            finally:
                tracing.reset(token)
            continue
        is_several = len(writes) + len(nodes) > 1
        if is_several and not find_target(None).shares_memory and plan.has_aliases:
            _one_by_one(plan, nodes)
            return
        try:
            if _run(plan, outdated):
                return
        except RunError:
            if is_several:
                _one_by_one(plan, nodes)
                return
            if writes and not writes[0][1].is_defining:
                uninterrupted(_drop, writes[0][0])
            raise
        nodes = [node for node in nodes if not (node.home and node.kind == "read")]


def realize(storages: Sequence[Storage]) -> None:
    """A refusal comes before any kernel runs."""
    if not [storage for storage in storages if storage.writes or storage.definition]:
        return
    with lock:
        trace = tracing.get()
        try:
            for storage in storages if trace else ():
                settle_if_old(storage)
            _realize(*_wanted(storages))
        except BaseException:
            if trace:  # The function may catch it, and go on without some of its kernels.
                trace.can_replay = False
            raise


def settle_if_old(storage: Storage) -> None:
    """A jitted call reads from memory what was defined before it."""
    if (trace := tracing.get()) and storage.born < trace.began:
        storage.settle()
