"""Timing: contestants side by side, the machine's peak, and first calls in fresh processes."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from math import ceil
from pathlib import Path
from timeit import repeat, timeit
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import torch

from kopt.runtime import cache as kernel_cache
from kopt.runtime.arrays import empty, to_torch
from kopt.runtime.settings import thread_count
from kopt.targets.c import toolchain
from kopt.targets.c.support import support_for
from kopt.targets.interface import Unit

from . import (
    attention,
    functions,
    norms,
    pairs,
    products,
    recurrences,
    sequences,
    sparsity,
    training,
    updates,
    windows,
)
from .workload import Function, Workload, as_tuple

_GROUPS = (
    products,
    recurrences,
    windows,
    attention,
    pairs,
    sequences,
    sparsity,
    norms,
    functions,
    updates,
    training,
)
WORKLOADS = [row for group in _GROUPS for row in group.WORKLOADS]

PAUSE_SECONDS = 0.25
"""Thread pools spin after a call, and would take the next contestant's cores."""
TURN_SECONDS = 0.2
BATCH_SECONDS = 2e-4
"""Calls shorter than this are timed in batches, beside which reading the clock is nothing."""
PEAK_STEPS, STREAMED_FLOATS = 2_000_000, 2**27


def _compiled(function: Function) -> Function:
    return torch.compile(lambda *tensors: function(*tensors), dynamic=False)


def contestant(workload: Workload, name: str, arrays: list[np.ndarray]) -> list[Callable[[], Any]]:
    """Each of its ways to compute the row."""
    if name == "kopt":
        return [partial(workload.step(workload.kopt), *arrays)]
    if name == "numpy":
        return [
            partial(function, *arrays) for function in workload.numpy if workload.dtype == "f32"
        ]
    eager = {"torch": workload.torch, "keops": workload.keops}
    ways = eager[name] if name in eager else map(_compiled, workload.compiled)
    return [partial(workload.step(function), *map(to_torch, arrays)) for function in ways]


def check(workload: Workload, contestants: Mapping[str, list[Callable[[], Any]]]) -> int:
    """Gives the bytes of the inputs and the results."""

    def parts(result: Any) -> list[np.ndarray]:
        return list(map(workload.compared, as_tuple(result)))

    arrays = workload.inputs()
    expected = parts(workload.step(workload.expected)(*(x.astype(np.float64) for x in arrays)))
    eps = float(ml_dtypes.finfo(arrays[0].dtype).eps)
    # In bf16 every contestant rounds some values on the way.
    share = eps if workload.dtype == "bf16" else 1e-5
    for name, ways in contestants.items():
        for run in ways:
            for number, (ours, exact) in enumerate(zip(parts(run()), expected, strict=True)):
                message, absolute = (
                    f"{name} on {workload.name}, result {number}",
                    share * np.abs(exact).max(),
                )
                np.testing.assert_allclose(ours, exact, max(1e-4, eps), absolute, err_msg=message)
    return sum(x.nbytes for x in arrays) + sum(x.size for x in expected) * arrays[0].itemsize


def best_of_turn(run: Callable[[], Any]) -> float:
    time.sleep(PAUSE_SECONDS)
    times: list[float] = []
    batch, end = 1, time.perf_counter() + TURN_SECONDS
    while len(times) < 2 or time.perf_counter() < end:
        times.append(timeit(run, number=batch) / batch)
        batch = ceil(BATCH_SECONDS / min(times))
    return min(times)


class Limits(NamedTuple):
    """For each second."""

    flops: float
    bf16_flops: float
    bytes: float

    def least_seconds(self, workload: Workload, traffic: int) -> float:
        peak = self.bf16_flops if workload.dtype == "bf16" else self.flops
        return max(workload.flops / peak, (workload.traffic or traffic) / self.bytes)


def best_limits(samples: Iterable[Limits]) -> Limits:
    return Limits(*map(max, zip(*samples, strict=True)))


@cache
def _probes() -> tuple[ctypes.CDLL, np.ndarray]:
    source = Path(__file__).with_name("peak.c").read_text()
    memory = empty((STREAMED_FLOATS,), np.dtype(np.float32))
    memory[:] = 0
    return toolchain.load_library([Unit(support_for(source) + source)], kernel_cache), memory


def measure_limits(threads: int) -> Limits:
    """Quickly, since a shared processor's clock drifts and each row needs its own."""
    library, memory = _probes()

    def rate(loop: Any, count: int) -> float:
        loop.restype = ctypes.c_double
        run = partial(loop, threads, ctypes.c_int64(count), ctypes.c_void_p(memory.ctypes.data))
        return run() / min(repeat(run, number=1, repeat=4))

    flops = rate(library.kopt_run, PEAK_STEPS)
    narrow = max(flops, rate(library.in_pairs, PEAK_STEPS))
    return Limits(flops, narrow, rate(library.read_all, STREAMED_FLOATS))


def first_call_seconds(workload_name: str, name: str) -> float:
    """Compile and call once, in a new process whose caches are empty."""
    with tempfile.TemporaryDirectory() as folder:
        caches = dict.fromkeys(("KOPT_CACHE", "TORCHINDUCTOR_CACHE_DIR", "TMPDIR"), folder)
        command = [sys.executable, "-m", __name__, workload_name, name]
        return float(subprocess.check_output(command, env=os.environ | caches))


def _time_first_call(workload_name: str, name: str) -> None:
    workload = next(each for each in WORKLOADS if each.name == workload_name)
    torch.set_num_threads(thread_count())
    arrays = workload.inputs()
    start = time.perf_counter()
    contestant(workload, name, arrays)[0]()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    _time_first_call(*sys.argv[1:])
