"""The random numbers of `Tensor.rand` and `Tensor.randn`. Each process has a stream of its own."""

from __future__ import annotations

from multiprocessing import current_process, parent_process
from numbers import Integral
from typing import Any

import ml_dtypes
import numpy as np

from ..errors import Error
from ..targets.cores import at_fork
from .dtypes import kind_of


class _Stream:
    def __init__(self) -> None:
        self.seed(None)

    def seed(self, seed: Any) -> None:
        try:
            seeds = np.random.SeedSequence(int(seed) if isinstance(seed, Integral) else seed)
        except (TypeError, ValueError):
            raise Error(f"a seed is an integer that is not negative, unlike {seed!r}") from None
        self._start(seeds, may_be_inherited=parent_process() is None)

    def _start(self, seeds: np.random.SeedSequence, may_be_inherited: bool = False) -> None:
        self._seeds, self._generator = seeds, np.random.default_rng(seeds)
        self._forks, self._may_be_inherited = 0, may_be_inherited

    def _branch(self, *key: int) -> None:
        entropy, path = self._seeds.entropy, self._seeds.spawn_key
        self._start(np.random.SeedSequence(entropy, spawn_key=(*path, *key)))

    def count_fork(self) -> None:
        self._forks += 1

    def enter_child(self) -> None:
        self._branch(self._forks)

    @property
    def generator(self) -> np.random.Generator:
        # A spawned worker runs the main module, and so its seeding, before it has a parent.
        if self._may_be_inherited and parent_process() is not None:
            self._branch(*current_process().name.encode())
        return self._generator


stream = _Stream()
at_fork(before=stream.count_fork, after_in_child=stream.enter_child)


def uniform(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """In f32, but cut to the digits of `dtype`, since rounding to those could give 1."""
    numbers = stream.generator.random(shape, np.float32)
    steps = 2 ** (ml_dtypes.finfo(dtype).nmant + 1) if kind_of(dtype) == 2 else 1
    return np.floor(numbers * steps) / steps if steps < 2**24 else numbers
