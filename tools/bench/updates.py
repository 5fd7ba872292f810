"""The benchmark's rows for lazy tensors, which update memory in place."""

from __future__ import annotations

from functools import cache
from itertools import count
from typing import Any

import numpy as np
import torch

import kopt
from kopt import Tensor, Variable
from kopt.runtime.arrays import to_torch

from .workload import BOTH, DTYPES, Workload, normal

_RATE, _BETAS, _EPS = 1e-3, (0.9, 0.999), 1e-8


def _adam(dtype: str, size: int) -> Workload:
    """Each contestant keeps its own state, so the check is of its first step."""

    @cache
    def inputs() -> list[np.ndarray]:
        return normal(dtype, (size,), (size,))

    @cache
    def lazy_state() -> tuple[list[Tensor], Any]:
        return [*map(Tensor, inputs()), *map(Tensor, np.zeros((2, size), DTYPES[dtype]))], count(1)

    def in_kopt(*_: np.ndarray) -> Tensor:
        (p, g, m, v), steps = lazy_state()
        step, (first, second) = next(steps), _BETAS
        g = g.float()  # As torch does, for in bf16 the second beta would round to 1.
        m.assign((first * m.float() + (1 - first) * g).cast(m.dtype))
        v.assign((second * v.float() + (1 - second) * g * g).cast(v.dtype))
        spread = (v.float() / (1 - second**step)).sqrt() + _EPS
        p.assign((p.float() - _RATE / (1 - first**step) * m.float() / spread).cast(p.dtype))
        return p.realize(m, v)

    @cache
    def torch_state() -> tuple[torch.Tensor, torch.optim.Adam]:
        p, gradient = (to_torch(array.copy()) for array in inputs())
        p.grad = gradient
        return p, torch.optim.Adam([p], _RATE, _BETAS, _EPS, fused=True)

    def in_torch(*_: torch.Tensor) -> torch.Tensor:
        p, optimiser = torch_state()
        optimiser.step()
        return p

    def first_step(p: np.ndarray, g: np.ndarray) -> np.ndarray:
        return p - _RATE * g / (np.abs(g) + _EPS)

    return Workload(
        f"adam {size >> 20}M",
        dtype,
        inputs,
        in_kopt,
        first_step,
        torch=[in_torch],
        traffic=7 * size * np.dtype(DTYPES[dtype]).itemsize,
    )


def _append(context: int, shorter: int, width: int) -> Workload:
    @kopt.jit
    def append(keys: Tensor, row: Tensor, position: Any) -> Tensor:
        return keys[position : position + 1].assign(row)

    @cache
    def state(length: int) -> tuple[Tensor, Tensor]:
        return Tensor.zeros(length, width).realize(), Tensor(normal("f32", (1, width))[0])

    def at_end(length: int) -> Tensor:
        return append(*state(length), Variable("position", 0, length - 1).bind(length - 1))

    keys = cache(lambda: torch.zeros(context, width))
    return Workload(
        f"cache append {context}x{width}",
        "f32",
        lambda: normal("f32", (1, width)),
        lambda _: at_end(context),
        lambda row: row,
        torch=[lambda row: keys()[context - 1 :].copy_(row)],
        baseline=(f"context {shorter}", lambda _: at_end(shorter)),
        is_overhead=True,
    )


WORKLOADS = [*(_adam(dtype, 16 << 20) for dtype in BOTH), _append(100_000, 1_000, 1024)]
