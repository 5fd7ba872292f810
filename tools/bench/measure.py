"""Timing: contestants side by side, the machine's peak, and first calls in fresh processes."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from kopt.runtime.cache import cached_file
from kopt.runtime.settings import thread_count
from kopt.targets.c import toolchain
from kopt.targets.c.support import support_for

from . import einsums, sequences, sparsity, updates
from .workload import Function, Workload

WORKLOADS = [row for rows in (einsums, sequences, sparsity, updates) for row in rows.WORKLOADS]

PAUSE_SECONDS = 0.25
"""Thread pools spin after a call, and would take the next contestant's cores."""
TURN_SECONDS = 0.25
PEAK_STEPS = 4_000_000


def _compiled(function: Function) -> Function:
    return torch.compile(lambda *tensors: function(*tensors), dynamic=False)


def contestant(workload: Workload, name: str, arrays: list[np.ndarray]) -> list[Callable[[], Any]]:
    """Each of its ways to compute the row."""
    if name in ("kopt", "numpy"):
        return [
            partial(f, *arrays) for f in (workload.numpy if name == "numpy" else [workload.kopt])
        ]
    functions = workload.torch if name == "torch" else map(_compiled, workload.compiled)
    return [partial(function, *map(torch.from_numpy, arrays)) for function in functions]


def check(workload: Workload, contestants: Mapping[str, list[Callable[[], Any]]]) -> None:
    arrays = workload.inputs()
    expected = workload.expected(*(array.astype(np.float64) for array in arrays))
    expected = workload.compared(expected)
    relative, absolute = max(1e-4, np.finfo(arrays[0].dtype).eps), 1e-5 * np.abs(expected).max()
    for name, ways in contestants.items():
        for run in ways:
            message = f"{name} on {workload.name}"
            np.testing.assert_allclose(
                workload.compared(run()), expected, relative, absolute, err_msg=message
            )


def best_of_turn(run: Callable[[], Any]) -> float:
    time.sleep(PAUSE_SECONDS)
    times: list[float] = []
    while len(times) < 2 or sum(times) < TURN_SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_flops(threads: int) -> float:
    source = Path(__file__).with_name("peak.c").read_text()
    source = support_for(source) + source
    compiler = toolchain.require_compiler()
    key = toolchain.fingerprint(compiler) + source
    library = cached_file(key, lambda path: toolchain.build(compiler, source, path))
    loop = ctypes.CDLL(str(library)).kopt_run
    loop.restype = ctypes.c_double

    def run() -> float:
        return loop(threads, ctypes.c_int64(PEAK_STEPS), (ctypes.c_float * threads)())

    return run() / best_of_turn(run)


def first_call_seconds(workload: Workload, name: str) -> float:
    """Compile and call once, in a new process whose caches are empty."""
    with tempfile.TemporaryDirectory() as folder:
        caches = dict.fromkeys(("KOPT_CACHE", "TORCHINDUCTOR_CACHE_DIR", "TMPDIR"), folder)
        command = [sys.executable, "-m", __name__, workload.name, name]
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
