"""The benchmark's rows: one function each, written for kopt, for NumPy and for torch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from kopt import Component as i
from kopt import I


@dataclass(frozen=True)
class Workload:
    name: str
    program: i
    shapes: list[tuple[int, ...]]
    numpy: Callable[..., np.ndarray]
    torch: Callable[..., torch.Tensor]
    flops: int | None = None
    """Those of the matrix products, where these dominate."""
    constants: tuple[float, ...] = ()
    """Scalars that the einsum program takes as inputs, since it has no literals."""
    constants_at: int = 0
    """How many arrays come before them."""

    def inputs(self) -> list[np.ndarray]:
        random = np.random.default_rng(0)
        return [random.standard_normal(shape, np.float32) for shape in self.shapes]

    def with_constants(self, arrays: list[np.ndarray]) -> list[Any]:
        return [*arrays[: self.constants_at], *self.constants, *arrays[self.constants_at :]]


def _softmax_program(row: str) -> i:
    both = row + "j"
    shifted = (I & f">{both}~{row}") >> f"{both}-{row}~{both}"
    return shifted >> f"^{both}~{both}" >> (I & f"+{both}~{row}") >> f"{both}/{row}~{both}"


def _numpy_softmax(x: np.ndarray) -> np.ndarray:
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def _attention(heads: int, length: int, width: int) -> Workload:
    scale = width**-0.5
    scores = i("hik*hjk~hijk") >> "+hijk~hij"
    weights = scores >> "hij*.~hij" >> _softmax_program("hi")

    def sdpa(*qkv: torch.Tensor) -> torch.Tensor:
        # Only 4-D inputs take the fused path.
        q, k, v = (x[None] for x in qkv)
        return functional.scaled_dot_product_attention(q, k, v)[0]

    return Workload(
        f"attention {heads}x{length}x{width}",
        weights >> "hij*hje~hije" >> "+hije~hie",
        [(heads, length, width)] * 3,
        lambda q, k, v: _numpy_softmax(q @ k.swapaxes(1, 2) * scale) @ v,
        sdpa,
        flops=4 * heads * length * length * width,
        constants=(scale,),
        constants_at=2,
    )


def _matmul(m: int, k: int, n: int) -> Workload:
    program = i("ik*kj~ijk") >> "+ijk~ij"
    shapes: list[Any] = [(m, k), (k, n)]
    return Workload(f"matmul {m}x{k}x{n}", program, shapes, np.matmul, torch.matmul, 2 * m * k * n)


def _softmax(rows: int, width: int) -> Workload:
    return Workload(
        f"softmax {rows}x{width}",
        _softmax_program("i"),
        [(rows, width)],
        _numpy_softmax,
        lambda x: torch.softmax(x, -1),
    )


def _layer_norm(rows: int, width: int, eps: float = 1e-5) -> Workload:
    square, mean = (I & I) >> "ij*ij~ij", i("+ij~i") >> "i/.~i"
    centred = (I & mean) >> "ij-i~ij"
    deviation = square >> mean >> "i+.~i" >> "i^.~i"
    normalised = centred >> (I & deviation) >> "ij/i~ij"

    def in_numpy(x: np.ndarray, gain: np.ndarray, bias: np.ndarray) -> np.ndarray:
        centred = x - x.mean(-1, keepdims=True)
        return centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + eps) * gain + bias

    return Workload(
        f"layer norm {rows}x{width}",
        normalised >> "ij*j~ij" >> "ij+j~ij",
        [(rows, width), (width,), (width,)],
        in_numpy,
        lambda x, gain, bias: functional.layer_norm(x, (width,), gain, bias, eps),
        constants=(width, width, eps, 0.5),
        constants_at=1,
    )


WORKLOADS = [
    _attention(8, 2048, 64),
    _matmul(1024, 1024, 1024),
    _matmul(1000, 1100, 900),
    _softmax(4096, 1024),
    _layer_norm(4096, 1024),
]
