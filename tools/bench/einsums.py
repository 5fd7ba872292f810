"""The benchmark's rows that are written in einsum strings, with no schedule."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch.nn import functional

import kopt
from kopt import Component as i
from kopt import I

from .workload import Function, Workload, normal


def _row(
    name: str,
    program: i,
    shapes: Sequence[tuple[int, ...]],
    in_numpy: Function,
    in_torch: Sequence[Function],
    flops: int | None = None,
    constants: Sequence[float] = (),
    constants_at: int = 0,
) -> Workload:
    """The language has no literals, so `constants` are inputs, after `constants_at` arrays."""
    kernel = cache(lambda: kopt.compile(program, "c"))

    def run(*arrays: np.ndarray) -> Any:
        return kernel()(*arrays[:constants_at], *constants, *arrays[constants_at:])

    peers = [in_numpy], in_torch, in_torch
    return Workload(name, lambda: normal(*shapes), run, in_numpy, *peers, flops=flops)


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

    return _row(
        f"attention {heads}x{length}x{width}",
        weights >> "hij*hje~hije" >> "+hije~hie",
        [(heads, length, width)] * 3,
        lambda q, k, v: _numpy_softmax(q @ k.swapaxes(1, 2) * scale) @ v,
        [lambda q, k, v: torch.softmax(q @ k.mT * scale, -1) @ v, sdpa],
        flops=4 * heads * length * length * width,
        constants=(scale,),
        constants_at=2,
    )


def _matmul(m: int, k: int, n: int) -> Workload:
    program = i("ik*kj~ijk") >> "+ijk~ij"
    shapes: list[Any] = [(m, k), (k, n)]
    return _row(f"matmul {m}x{k}x{n}", program, shapes, np.matmul, [torch.matmul], 2 * m * k * n)


def _softmax(rows: int, width: int) -> Workload:
    return _row(
        f"softmax {rows}x{width}",
        _softmax_program("i"),
        [(rows, width)],
        _numpy_softmax,
        [lambda x: torch.softmax(x, -1)],
    )


def _layer_norm(rows: int, width: int, eps: float = 1e-5) -> Workload:
    square, mean = (I & I) >> "ij*ij~ij", i("+ij~i") >> "i/.~i"
    centred = (I & mean) >> "ij-i~ij"
    deviation = square >> mean >> "i+.~i" >> "i^.~i"
    normalised = centred >> (I & deviation) >> "ij/i~ij"

    def in_numpy(x: np.ndarray, gain: np.ndarray, bias: np.ndarray) -> np.ndarray:
        centred = x - x.mean(-1, keepdims=True)
        return centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + eps) * gain + bias

    return _row(
        f"layer norm {rows}x{width}",
        normalised >> "ij*j~ij" >> "ij+j~ij",
        [(rows, width), (width,), (width,)],
        in_numpy,
        [lambda x, gain, bias: functional.layer_norm(x, (width,), gain, bias, eps)],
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
