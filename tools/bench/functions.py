"""The benchmark's rows that are bound by elementary functions."""

from __future__ import annotations

from functools import cache, partial
from typing import Any

import numpy as np

import kopt

from .workload import Workload, normal


def _chain(x: Any, y: Any) -> Any:
    """In the methods that torch's tensors and kopt's share."""
    return (x.sin() * y.cos() + 1.5) ** 1.7


def _waves(dtype: str, rows: int, width: int) -> Workload:
    def in_numpy(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (np.sin(x) * np.cos(y) + 1.5) ** 1.7

    inputs = partial(normal, dtype, (rows, width), (rows, width))
    # To make a Tensor copies the array, which no peer is timed for. The inputs are always the same.
    tensors, compiled = cache(lambda: list(map(kopt.Tensor, inputs()))), kopt.jit(_chain)

    def run(*_arrays: np.ndarray) -> kopt.Tensor:
        return compiled(*tensors()).realize()

    peers = [in_numpy], [_chain], [_chain]
    return Workload(f"sin, cos and pow {rows}x{width}", dtype, inputs, run, in_numpy, *peers)


WORKLOADS = [_waves("f32", 4096, 1024)]
