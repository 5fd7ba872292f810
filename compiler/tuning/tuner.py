"""Giving a call the best schedule for its class of sizes: from a record, or else by a search."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from ..compiling.cache import OWN_CODE, cached, compiler
from ..compiling.jobs import Job
from ..errors import Error
from ..runtime.cache import digest, slow_work
from ..runtime.shortcuts import Passed
from ..runtime.variants import Variant
from ..targets import C, NumPy, Target
from ..targets.c import toolchain
from ..targets.host import processor
from .store import Choice, Result, Subject, add_result, read_record
from .trials import Bench, Trial, Tuning, rescheduled


def _require_host(target: Target) -> None:
    if not isinstance(target, C | NumPy):
        raise Error(f"the tuner measures on the host, so it cannot tune for {target.name}")


def _program_hash(job: Job) -> str:
    """Of the IR, which stays the same when the user's text only moves."""

    def work_out() -> str:
        return digest(compiler().print_module(job.module()).encode())

    return cached(job.key and f"hash {job.key}", str, work_out)


def _subject(job: Job, threads: int, sizes: Sequence[int]) -> Subject:
    chosen = job.options
    options = (
        f"unit_axes={list(job.unit_axes or ())} chunk={chosen.chunk} form={chosen.form} "
        f"passes={list(map(str, chosen.first))}"
    )
    name = chosen.target.name
    return Subject(processor(), _program_hash(job), name, options, threads, list(sizes))


def _compiler_hash(target: Target) -> str:
    tools = toolchain.fingerprint(toolchain.require_compiler()) if isinstance(target, C) else ""
    return digest(f"{OWN_CODE} {tools}".encode(errors="replace"))


class Tuner:
    def __init__(self, tuning: Tuning, target: Target) -> None:
        _require_host(target)
        self._tuning = tuning
        self._winners: dict[Hashable, Variant] = {}

    def best(
        self,
        job: Job,
        default: Variant,
        threads: int,
        extents: Sequence[int],
        tensors: Sequence[Passed],
    ) -> Variant:
        _require_host(default.target)
        if not any(tensor.array.size for tensor in tensors if tensor.is_written):
            return default
        classes = tuple(extent and 1 << (extent - 1).bit_length() for extent in extents)
        key = default, default.target.workers(threads), classes
        if key not in self._winners:
            with slow_work:
                if key not in self._winners:
                    job = replace(job, options=replace(job.options, observer=None))
                    subject = _subject(job, *key[1:])
                    self._winners[key] = self._find(subject, job, default, extents, tensors)
        return self._winners[key]

    def _find(
        self,
        subject: Subject,
        job: Job,
        default: Variant,
        extents: Sequence[int],
        tensors: Sequence[Passed],
    ) -> Variant:
        results, tools = read_record(subject), _compiler_hash(default.target)
        for result in results:
            if result.compiler == tools and result.budget >= self._tuning.seconds:
                return _recorded(subject, rescheduled(job, result.choice))
        from .search import Search

        for tensor in (tensor for tensor in tensors if tensor.position is None):
            np.copyto(tensor.array, 0, "unsafe")  # A kernel need not fill all of a new array.
        trial = Trial(Choice(), default, Bench(tensors, subject.threads, extents))
        sizes = dict(zip(default.interface.symbols, extents, strict=True))
        earlier = [result.choice for result in reversed(results) if result.choice != Choice()]
        winner, speedup = Search(job, trial, self._tuning).run(sizes, earlier)
        add_result(subject, Result(tools, self._tuning.seconds, speedup, winner.choice))
        return winner.variant


def _recorded(subject: Subject, job: Job) -> Variant:
    try:
        return job.variant()
    except Error as error:
        raise Error(
            f"the schedule in {subject.path} is refused: delete it to tune again\n{error}"
        ) from None
