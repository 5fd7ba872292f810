"""One row of the benchmark: a function, as kopt and as each of its peers compute it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
import torch

from kopt.targets.host import has_bf16_products

Function = Callable[..., Any]
DTYPES = {"f32": np.float32, "bf16": ml_dtypes.bfloat16, "f16": np.float16}
BOTH = ("f32", "bf16")
_FEW_FLOPS = 2**28


def as_array(result: Any) -> np.ndarray:
    return np.asarray(result.double() if isinstance(result, torch.Tensor) else result, np.float64)


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def _unchanged(function: Function) -> Function:
    return function


@dataclass(frozen=True)
class Workload:
    what: str
    dtype: str
    inputs: Callable[[], list[np.ndarray]]
    kopt: Function
    expected: Function
    """In float64, to check every contestant by."""
    numpy: Sequence[Function] = ()
    """A peer may have several ways, of which its fastest counts. NumPy runs only in f32."""
    torch: Sequence[Function] = ()
    compiled: Sequence[Function] = ()
    """What `torch.compile` is given. The first call is timed on the first."""
    keops: Sequence[Function] = ()
    baseline: tuple[str, Function] | None = None
    """One more call to compare with, by name. Its result is not checked."""
    flops: int = 0
    """Those of the matrix products."""
    traffic: int | None = None
    """The bytes that it must move, if not just those of its inputs and its result."""
    compared: Function = as_array
    """The part of a result that all contestants compute."""
    step: Function = _unchanged
    """Makes of each function what is run and checked. `torch.compile` sees only the function."""
    shows_memory: bool = False
    is_sparse: bool = False
    """Its peers do more work, so it is left out of the mean."""
    is_overhead: bool = False
    """It measures the cost of a call, and is left out of the mean."""

    @property
    def name(self) -> str:
        return f"{self.what} {self.dtype}"


def normal(dtype: str, *shapes: tuple[int, ...]) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [random.standard_normal(shape, np.float32).astype(DTYPES[dtype]) for shape in shapes]


def in_torch(function: Function) -> Function:
    """For NumPy's arrays of float64."""
    return lambda *arrays: function(*map(torch.from_numpy, arrays))


def product_ways(function: Function, dtype: str, flops: int) -> list[Function]:
    """With no bf16 instructions torch is faster in f32, and can take a minute for one product."""
    if dtype != "bf16" or has_bf16_products():
        return [function]

    def widened(*tensors: torch.Tensor) -> torch.Tensor:
        return function(*(each.float() for each in tensors)).bfloat16()

    return [widened, *[function] * (flops <= _FEW_FLOPS)]


def on_one_thread(run: Function, *arrays: np.ndarray) -> Any:
    before = os.environ.get("KOPT_THREADS", "")
    os.environ["KOPT_THREADS"] = "1"
    try:
        return run(*arrays)
    finally:
        os.environ["KOPT_THREADS"] = before
