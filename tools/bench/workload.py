"""One row of the benchmark: a function, as kopt and as each of its peers compute it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Function = Callable[..., Any]


@dataclass(frozen=True)
class Workload:
    name: str
    inputs: Callable[[], list[np.ndarray]]
    kopt: Function
    expected: Function
    """In float64, to check every contestant by."""
    numpy: Sequence[Function] = ()
    """A peer may have several ways, of which its fastest counts."""
    torch: Sequence[Function] = ()
    compiled: Sequence[Function] = ()
    """What `torch.compile` is given. The first call is timed on the first."""
    baseline: tuple[str, Function] | None = None
    """One more call to compare with, by name. Its result is not checked."""
    flops: int | None = None
    """Those of the matrix products, where these dominate."""
    compared: Function = np.asarray
    """The part of a result that all contestants compute."""


def normal(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [random.standard_normal(shape, np.float32) for shape in shapes]
