"""The benchmark's rows that normalise along an axis."""

from __future__ import annotations

from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

import kopt
from kopt import Component as i
from kopt import I, ops

from .workload import BOTH, Workload, normal


def softmax_program(row: str) -> i:
    both = row + "j"
    shifted = (I & f">{both}~{row}") >> f"{both}-{row}~{both}"
    return shifted >> f"^{both}~{both}" >> (I & f"+{both}~{row}") >> f"{both}/{row}~{both}"


def _softmax(dtype: str, rows: int, width: int, is_overhead: bool = False) -> Workload:
    def in_numpy(x: np.ndarray) -> np.ndarray:
        weights = np.exp(x - x.max(-1, keepdims=True))
        return weights / weights.sum(-1, keepdims=True)

    def in_torch(x: torch.Tensor) -> torch.Tensor:
        return torch.softmax(x, -1)

    kernel = cache(lambda: kopt.compile(softmax_program("i"), "c"))
    return Workload(
        f"softmax {rows}x{width}",
        dtype,
        partial(normal, dtype, (rows, width)),
        lambda x: kernel()(x),
        in_numpy,
        *([in_numpy], [in_torch], [in_torch]),
        is_overhead=is_overhead,
    )


def _layer_norm(dtype: str, rows: int, width: int, eps: float = 1e-5) -> Workload:
    """The strings have no literals and no sizes, so those are inputs."""
    square, mean = (I & I) >> "ij*ij~ij", i("+ij~i") >> "i/.~i"
    centred = (I & mean) >> "ij-i~ij"
    scale = square >> mean >> "i+.~i" >> "i^.~i"
    program = centred >> (I & scale) >> "ij*i~ij" >> "ij*j~ij" >> "ij+j~ij"
    kernel = cache(lambda: kopt.compile(program, "c"))

    def in_numpy(x: np.ndarray, gain: np.ndarray, bias: np.ndarray) -> np.ndarray:
        centred = x - x.mean(-1, keepdims=True)
        return centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + eps) * gain + bias

    def in_torch(x: torch.Tensor, gain: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(x, (width,), gain, bias, eps)

    def run(x: np.ndarray, gain: np.ndarray, bias: np.ndarray) -> Any:
        return kernel()(x, width, width, eps, -0.5, gain, bias)

    inputs = partial(normal, dtype, (rows, width), (width,), (width,))
    peers = [in_numpy], [in_torch], [in_torch]
    return Workload(f"layer norm {rows}x{width}", dtype, inputs, run, in_numpy, *peers)


def _rms_norm(dtype: str, rows: int, width: int, eps: float = 1e-6) -> Workload:
    def in_numpy(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * weight

    def in_torch(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return functional.rms_norm(x, (width,), weight, eps)

    inputs, run = (
        partial(normal, dtype, (rows, width), (width,)),
        partial(ops.rms_norm, eps=eps, target="c"),
    )
    peers = [in_numpy], [in_torch], [in_torch]
    return Workload(f"rms norm {rows}x{width}", dtype, inputs, run, in_numpy, *peers)


WORKLOADS = [
    *(row(dtype, 4096, 1024) for dtype in BOTH for row in (_softmax, _layer_norm, _rms_norm)),
    _softmax("f32", 16, 16, is_overhead=True),
]
