"""The benchmark's dense products, written in einsum strings with no schedule."""

from __future__ import annotations

from functools import cache, partial
from math import prod
from typing import Any

import numpy as np
import torch
from torch.nn import functional

import kopt
from kopt import Component, Tensor

from .workload import BOTH, Workload, in_torch, normal, on_one_thread, product_ways


def _matmul(dtype: str, left: str, right: str, **sizes: int) -> Workload:
    batch = "b" * ("b" in sizes)
    every = f"{batch}mnk"
    program = Component(f"{left}*{right}~{every}") >> f"+{every}~{batch}mn"
    kernel = cache(lambda: kopt.compile(program, "c"))
    shapes = [tuple(sizes[letter] for letter in operand) for operand in (left, right)]

    def product(a: Any, b: Any) -> Any:
        return (a.T if left == "km" else a) @ (b.T if right == "nk" else b)

    def run(*arrays: np.ndarray) -> Any:
        return kernel()(*arrays)

    is_largest = prod(sizes.values()) == 2048**3
    ways = product_ways(product, dtype, 2 * prod(sizes.values()))
    return Workload(
        f"matmul {left},{right} {'x'.join(map(str, sizes.values()))}",
        dtype,
        partial(normal, dtype, *shapes),
        run,
        product,
        numpy=[product],
        torch=ways,
        compiled=ways,
        baseline=("one thread", partial(on_one_thread, run)) if is_largest else None,
        flops=2 * prod(sizes.values()),
    )


def _mlp(dtype: str, tokens: int, width: int, hidden: int) -> Workload:
    """The gated kind that Llama has, with the weights as `torch.nn.Linear` keeps them."""

    @cache
    def inputs() -> list[np.ndarray]:
        x, *weights = normal(dtype, (tokens, width), *[(hidden, width)] * 2, (width, hidden))
        return [x, *((w * w.shape[1] ** -0.5).astype(x.dtype) for w in weights)]

    @kopt.jit
    def layer(x: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
        return ((x @ gate.T).silu() * (x @ up.T)) @ down.T

    def formula(x: torch.Tensor, gate: torch.Tensor, up: torch.Tensor, down: torch.Tensor) -> Any:
        return (functional.silu(x @ gate.T) * (x @ up.T)) @ down.T

    def in_numpy(x: np.ndarray, gate: np.ndarray, up: np.ndarray, down: np.ndarray) -> np.ndarray:
        opened = x @ gate.T
        return (opened / (1 + np.exp(-opened)) * (x @ up.T)) @ down.T

    tensors = cache(lambda: [Tensor(array).realize() for array in inputs()])
    ways = product_ways(formula, dtype, 6 * tokens * width * hidden)
    return Workload(
        f"gated MLP {tokens}x{width}x{hidden}",
        dtype,
        inputs,
        lambda *_: layer(*tensors()),
        in_torch(formula),
        numpy=[in_numpy],
        torch=ways,
        compiled=ways,
        flops=6 * tokens * width * hidden,
    )


WORKLOADS = [
    row
    for dtype in BOTH
    for row in (
        _matmul(dtype, "mk", "kn", m=2048, k=2048, n=2048),
        _matmul(dtype, "mk", "kn", m=2001, k=2099, n=1999),
        _matmul(dtype, "mk", "nk", m=1024, k=1024, n=1024),
        _matmul(dtype, "km", "kn", m=1024, k=1024, n=1024),
        _matmul(dtype, "bmk", "bkn", b=64, m=256, k=64, n=256),
        _matmul(dtype, "mk", "nk", m=1, k=4096, n=8192),
        _matmul(dtype, "mk", "kn", m=4, k=4096, n=8192),
        _matmul(dtype, "mk", "nk", m=32, k=4096, n=4096),
        _mlp(dtype, 512, 1024, 2816),
    )
] + [
    _matmul("f32", "mk", "kn", m=512, k=512, n=512),
    _matmul("f32", "km", "nk", m=512, k=512, n=512),
]
