"""Running a call many times, under many schedules, without touching what the caller passed."""

from __future__ import annotations

import ctypes
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf
from numbers import Real

import ml_dtypes
import numpy as np

from ..compiling.jobs import Job
from ..errors import Error
from ..runtime import arrays
from ..runtime.shortcuts import Passed
from ..runtime.variants import Variant
from ..targets.addresses import address, regions_of
from .store import Choice

_SAMPLE_SECONDS = 0.01
_LINE_BYTES = 64


def rescheduled(job: Job, choice: Choice) -> Job:
    chunk = job.options.chunk or choice.chunk
    return replace(job, options=replace(job.options, chunk=chunk, tiles=choice.tiles))


class Bench:
    """A call's tensors, with a copy of the memory that it writes. Strides and overlaps are kept."""

    def __init__(self, tensors: Sequence[Passed], threads: int, extents: Sequence[int]) -> None:
        self._tensors, self._threads, self._extents = tensors, threads, extents
        self._passed = [tensor.array for tensor in tensors]
        self._copies: list[tuple[np.ndarray, range]] = []
        for region in regions_of({n: x for n, x in enumerate(self._passed) if x.size}):
            whole, inside = range(region.low, region.high), region.numbers
            if any(tensors[number].is_written for number in inside):
                padded = np.empty(len(whole) + _LINE_BYTES, np.uint8)
                memory = padded[(whole.start - address(padded)) % _LINE_BYTES :]
                self._copies.append((memory, whole))
                for number in inside:
                    x = self._passed[number]
                    offset = address(x) - whole.start
                    self._passed[number] = np.ndarray(x.shape, x.dtype, memory, offset, x.strides)

    def prepared(self, variant: Variant) -> Callable[[], None]:
        """A launch, with memory as the caller gave it."""
        for memory, whole in self._copies:
            ctypes.memmove(address(memory), whole.start, len(whole))
        launch, count = variant.launch, len(variant.interface.inputs)
        arguments = self._threads, self._extents, self._passed[:count], self._passed[count:]
        return lambda: launch(*arguments)

    def results(self, variant: Variant) -> list[np.ndarray]:
        self.prepared(variant)()
        pairs = zip(self._passed, self._tensors, strict=True)
        return [array.copy() for array, tensor in pairs if tensor.is_written]


def agrees(result: np.ndarray, expected: np.ndarray) -> bool:
    """Floats may differ as sums in another order do, by a third of their digits."""
    if expected.dtype not in arrays.ELEMENTS:
        return np.array_equal(result, expected)
    tolerance = float(ml_dtypes.finfo(expected.dtype).eps) ** (2 / 3)
    wide = np.float64 if expected.itemsize == 8 else np.float32
    with np.errstate(all="ignore"):
        result, expected = result.astype(wide, copy=False), expected.astype(wide, copy=False)
        sizes = np.abs(expected[np.isfinite(expected) & (expected != 0)])
        typical = float(np.median(sizes)) if sizes.size else 0.0
        return np.allclose(result, expected, tolerance, tolerance * typical, equal_nan=True)


@dataclass(frozen=True)
class Trial:
    choice: Choice
    variant: Variant
    bench: Bench


def fastest_run(trial: Trial, clock: Callable[[], float]) -> float:
    """Of as many as fit in a moment, and at least one."""
    began, fastest = clock(), inf
    while True:
        launch = trial.bench.prepared(trial.variant)
        start = clock()
        launch()
        fastest = min(fastest, (stop := clock()) - start)
        if stop - began >= _SAMPLE_SECONDS:
            return fastest


@dataclass(frozen=True)
class Tuning:
    """How long each search may take, and how it tells the time."""

    seconds: float = 30.0
    clock: Callable[[], float] = time.perf_counter
    measure: Callable[[Trial, Callable[[], float]], float] = fastest_run

    @staticmethod
    def of(tune: object) -> Tuning | None:
        """From what a user writes: a bool, or a number of seconds."""
        if tune is None or isinstance(tune, bool | np.bool_):
            return Tuning() if tune else None
        if not isinstance(tune, Real) or not 0 < float(tune) < inf:
            raise Error(f"tune must be True, False or a positive number of seconds, not {tune!r}")
        return Tuning(float(tune))
