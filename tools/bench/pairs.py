"""The benchmark's rows for formulas over all pairs of rows, written naively on lazy tensors."""

from __future__ import annotations

from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from math import inf
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

from kopt import Tensor

from .workload import Function, Workload, in_torch, normal

_BLOCKS = (64, 512)


def _on_tensors(formula: Function, inputs: Function) -> Function:
    tensors = cache(lambda: list(map(Tensor, inputs())))
    return lambda *_: formula(*tensors()).realize()


def _in_blocks(formula: Function, rows: int) -> Function:
    """Of the first argument's rows, so that eager torch keeps its pairs in a cache."""
    return lambda x, *others: torch.cat([formula(part, *others) for part in x.split(rows)])


def _row(
    what: str,
    inputs: Function,
    formula: Function,
    keops: Function,
    *tricks: Function,
    flops: int = 0,
) -> Workload:
    """The formula is the same text for lazy tensors and for torch."""

    def symbolic(*tensors: torch.Tensor) -> Any:
        return keops(import_module("pykeops.torch").LazyTensor, *tensors)

    return Workload(
        what,
        "f32",
        inputs,
        _on_tensors(formula, inputs),
        in_torch(_in_blocks(formula, _BLOCKS[0])),
        torch=[_in_blocks(each, rows) for each in (formula, *tricks) for rows in _BLOCKS],
        compiled=[formula],
        keops=[symbolic] if find_spec("pykeops") else [],
        flops=flops,
    )


def _sigmoid_attention(length: int, width: int) -> Workload:
    def keops(lazy: Any, q: Any, k: Any, v: Any) -> Any:
        scores = (lazy(q[:, None]) | lazy(k[None])) * width**-0.5 - 8
        return (lazy(v[None]) / (1 + (-scores).exp())).sum(1)

    return _row(
        f"sigmoid attention {length}x{width}",
        partial(normal, "f32", *[(length, width)] * 3),
        lambda q, k, v: (q @ k.T * width**-0.5 - 8).sigmoid() @ v,
        keops,
        flops=4 * length * length * width,
    )


def _distances(x: Any, y: Any) -> Any:
    return (x[:, None] - y[None]).square().sum(-1)


def _nearest(count: int) -> Workload:
    return _row(
        f"nearest neighbour {count}x3",
        partial(normal, "f32", *[(count, 3)] * 2),
        lambda x, y: _distances(x, y).argmin(1),
        lambda lazy, x, y: lazy(x[:, None]).sqdist(lazy(y[None])).argmin(1)[:, 0],
    )


def _gaussian(count: int) -> Workload:
    return _row(
        f"gaussian kernel product {count}x3",
        partial(normal, "f32", (count, 3), (count, 3), (count, 1)),
        lambda x, y, b: (-_distances(x, y)).exp() @ b,
        lambda lazy, x, y, b: (-lazy(x[:, None]).sqdist(lazy(y[None]))).exp() @ b,
        lambda x, y, b: (2 * x @ y.T - x.square().sum(1, True) - y.square().sum(1)).exp() @ b,
    )


def _bodies(count: int) -> Workload:
    def inputs() -> list[np.ndarray]:
        positions, masses = normal("f32", (count, 3), (count,))
        return [positions, positions, np.abs(masses)]

    def formula(x: Any, y: Any, mass: Any) -> Any:
        gap = y[None] - x[:, None]
        return (gap * (mass * (gap.square().sum(-1) + 0.01).rsqrt() ** 3)[..., None]).sum(1)

    def keops(lazy: Any, x: Any, y: Any, mass: Any) -> Any:
        gap = lazy(y[None]) - lazy(x[:, None])
        return (gap * (lazy(mass[None, :, None]) * (gap.sqnorm2() + 0.01).rsqrt() ** 3)).sum(1)

    return _row(f"n bodies {count}x3", inputs, formula, keops)


def _documents(heads: int, length: int, width: int, count: int) -> Workload:
    """Causal attention within documents. Only `flex_attention` is told of the tiles beforehand."""
    ids = np.searchsorted(
        np.sort(np.random.default_rng(0).integers(0, length, count - 1)), range(length)
    )
    inputs = partial(normal, "f32", *[(1, heads, length, width)] * 3)
    documents, of_torch = cache(lambda: Tensor(ids)), torch.from_numpy(ids)

    def formula(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        at, document = Tensor.arange(length), documents()
        is_seen = (at[None] <= at[:, None]) & (document[None] == document[:, None])
        return is_seen.where(q @ k.mT * width**-0.5, -inf).softmax() @ v

    def is_seen(b: Any, h: Any, i: Any, j: Any) -> Any:
        return (j <= i) & (of_torch[i] == of_torch[j])

    def dense(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        at = torch.arange(length)
        return functional.scaled_dot_product_attention(q, k, v, is_seen(0, 0, at[:, None], at))

    blocks: Any = torch.compiler.disable(
        cache(lambda: create_block_mask(is_seen, None, None, length, length, "cpu"))
    )
    sizes = np.bincount(ids)
    return Workload(
        f"attention {heads}x{length}x{width} in {count} documents",
        "f32",
        inputs,
        _on_tensors(formula, inputs),
        in_torch(dense),
        torch=[dense],
        compiled=[lambda q, k, v: flex_attention(q, k, v, block_mask=blocks())],
        flops=2 * heads * width * int((sizes * (sizes + 1)).sum()),
    )


WORKLOADS = [
    _sigmoid_attention(4096, 64),
    _nearest(8192),
    _gaussian(8192),
    _bodies(8192),
    _documents(8, 4096, 64, 12),
]
