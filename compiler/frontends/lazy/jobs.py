"""From recorded storages to jobs: one write each, with its inlined expression as plain tuples.

Two jobs that differ only in their buffers and sizes have equal steps, and so share a kernel.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .firsts import first_as_map
from .storage import Expression, Read, Site, Storage, Write
from .variables import Size, is_one
from .views import View

Operand = tuple[int, tuple[int, ...]]
"""A step's number, and a name for each of its axes."""

_EXTENT = Storage((), np.dtype(np.int8), np.zeros(1, np.int8), constant=0)
"""Viewed with a stride of 0, it gives a kernel a size that no operand has."""


class Step(NamedTuple):
    kind: str
    """An expression's, or `read`, whose `function` is the position of the read."""
    function: str | int
    dtype: np.dtype
    operands: tuple[Operand, ...]
    axes: tuple[int, ...]


class Job:
    """Makes one version of a storage: 0 from its definition, a later one from a write."""

    def __init__(self, storage: Storage, version: int) -> None:
        self.storage, self.version = storage, version
        self.overwrites = self.is_cancelled = False
        """Whether it changes a tensor that has a value already, or would have."""
        self.reads: list[Read] = []
        self.inlined: dict[Storage, int] = {}
        self.sites: list[Site] = []
        self._steps: list[Step] = []
        self._read_steps: dict[Read, int] = {}
        if version:
            self._write(storage.writes[version - storage.done - 1])
        else:
            assert storage.definition
            self.site, self.born = storage.definition.site, storage.born
            self._define(storage, storage.definition)
            self.view = View.whole(storage.shape).without_ones()
        self.steps = tuple(self._steps)

    def _write(self, write: Write) -> None:
        self.site, self.born, self.view = write.site, write.born, write.view.without_ones()
        self.overwrites, self.is_cancelled = not write.is_defining, write.is_cancelled
        axes = tuple(range(len(write.view.shape)))
        copy = Expression("map", "cast", ((write.value, axes),), axes, write.site)
        self._compute(copy, self.storage.dtype, dict(enumerate(write.view.shape)))

    def _add(self, step: Step, site: Site) -> int:
        self._steps.append(step)
        self.sites.append(site)
        return len(self._steps) - 1

    def _read(self, read: Read) -> int:
        if (read := read.resolved()) not in self._read_steps:
            axes = tuple(range(len(read.view.shape)))
            self._read_steps[read] = self._add(
                Step("read", len(self.reads), read.storage.dtype, (), axes), self.site
            )
            self.reads.append(read)
        return self._read_steps[read]

    def _extent(self, size: Size, name: int) -> Operand:
        """Each use has a read of its own, or sizes that happen to be equal would share one."""
        self.reads.append(Read(_EXTENT, 0, View((size,), (0,), 0, None)))
        return self._add(Step("extent", len(self.reads) - 1, _EXTENT.dtype, (), (0,)), self.site), (
            name,
        )

    def _operand(self, read: Read, names: tuple[int, ...]) -> Operand:
        storage, view = read.storage, read.view
        if not storage.is_inlined(read):
            varying = view.varying
            squeezed = view.arranged(varying)._replace(axes=None)
            return self._read(read._replace(view=squeezed)), tuple(names[axis] for axis in varying)
        assert storage.definition and view.axes is not None
        if storage not in self.inlined:
            self.inlined[storage] = self._define(storage, storage.definition)
        named = sorted(
            (axis, name) for axis, name in zip(view.axes, names, strict=True) if axis is not None
        )
        return self.inlined[storage], tuple(name for _, name in named)

    def _define(self, storage: Storage, expression: Expression) -> int:
        if expression.kind == "first":
            expression = first_as_map(expression, storage.shape)
        sizes = dict(zip(expression.axes, storage.shape, strict=True))
        for read, names in expression.operands[expression.kind == "gather" :]:
            sizes = dict(zip(names, read.view.shape, strict=True)) | sizes
        return self._compute(expression, storage.dtype, sizes)

    def _compute(self, expression: Expression, dtype: np.dtype, sizes: dict[int, Size]) -> int:
        is_gather, operands = expression.kind == "gather", list[Operand]()
        for position, (read, names) in enumerate(expression.operands):
            if is_gather and not position:
                operands.append((self._read(read._replace(view=read.view._replace(axes=None))), ()))
            else:
                operands.append(self._operand(read, names))
        present = {name for _, names in operands for name in names}
        real = [name for name, size in sizes.items() if not is_one(size)]
        operands += [
            self._extent(sizes[name], name) for name in sorted(real) if name not in present
        ]
        axes = tuple(name for name in expression.axes if name in real)
        return self._add(
            Step(expression.kind, expression.function, dtype, tuple(operands), axes),
            expression.site,
        )


def _discover(wanted: Iterable[tuple[Storage, int]]) -> list[Job]:
    jobs: dict[tuple[Storage, int], Job] = {}
    pending = list(wanted)
    while pending:
        key = storage, version = pending.pop()
        is_in_memory = version <= storage.done and (version > 0 or storage.definition is None)
        if key not in jobs and not is_in_memory:
            job = jobs[key] = Job(storage, version)
            pending += [read[:2] for read in job.reads] + [(storage, version - 1)] * (version > 0)
    return sorted(jobs.values(), key=lambda job: job.born)


def find_jobs(storages: Iterable[Storage], older_than: int = -1) -> list[Job]:
    """Those that bring these storages up to date, in the order in which they were recorded.

    An expression is kept in memory, not repeated, if it holds a reduction and is needed again, or
    was made before `older_than`.
    """
    wanted = [(storage, storage.version) for storage in storages]
    while True:
        jobs = _discover(wanted)
        uses = Counter(storage for job in jobs for storage in job.inlined)
        uses.update(job.storage for job in jobs if not job.version and job.storage in uses)
        shared = {
            s
            for s, n in uses.items()
            if s.born < older_than or (s.is_costly and n + s.was_inlined > 1)
        }
        if not shared:
            return jobs
        # The outermost suffice: what they are made of may then be needed only once.
        covered = {
            read.storage for s in shared if s.definition for read, _ in s.definition.operands
        }
        for storage in shared - covered:
            storage.is_boundary = True
