"""The benchmark's block-sparse rows. Their peers do the dense work."""

from __future__ import annotations

import warnings
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

import kopt
from kopt import ops, sparse

from .workload import BOTH, Workload, as_array, normal, product_ways


def _layout(density: float, *shape: int) -> np.ndarray:
    return np.random.default_rng(1).random(shape) < density


def _product(dtype: str, expression: str, size: int, block: int, density: float) -> Workload:
    patterns = expression.replace("->", ",").split(",")
    (pattern,) = (each for each in patterns if each.isupper())
    blocks, layout = dict.fromkeys(pattern, block), _layout(density, size // block, size // block)
    form = layout, blocks

    @cache
    def inputs() -> list[np.ndarray]:
        mask = layout.repeat(block, 0).repeat(block, 1)
        dense = normal(dtype, (size, size), (size, size))
        return [
            x * mask.astype(x.dtype) if p == pattern else x
            for p, x in zip(patterns, dense, strict=False)
        ]

    @cache
    def operands() -> list[np.ndarray]:
        pairs = zip(patterns, inputs(), strict=False)
        return [sparse.pack(p, x, *form) if p == pattern else x for p, x in pairs]

    @cache
    def bsr() -> torch.Tensor:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # That it is in beta.
            return sparse.to_torch_bsr(operands()[0], layout)

    def live_part(result: Any) -> np.ndarray:
        array = as_array(result)
        is_sampled = patterns[2] == pattern and array.ndim == 2
        return sparse.pack(pattern, array, *form) if is_sampled else array

    def in_bsr(_: np.ndarray, right: np.ndarray) -> torch.Tensor:
        return bsr() @ torch.from_numpy(right)

    return Workload(
        f"sparse {expression} {size}^3 {density:.0%}",
        dtype,
        inputs,
        lambda *_: kopt.einsum(expression, *operands(), {pattern: layout}, blocks, target="c"),
        np.matmul,
        numpy=[np.matmul],
        torch=product_ways(torch.matmul, dtype, 2 * size**3),
        compiled=product_ways(torch.matmul, dtype, 2 * size**3),
        baseline=("torch's BSR", in_bsr) if (patterns[0], dtype) == (pattern, "f32") else None,
        is_sparse=True,
        flops=2 * int(layout.sum()) * block * block * size,
        compared=live_part,
    )


def _attention(
    dtype: str, heads: int, length: int, width: int, block: int, density: float
) -> Workload:
    layout = _layout(density, heads, length // block, length // block)
    layout[:, :, 0] |= ~layout.any(axis=2)

    def expected(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
        out = np.empty_like(v)
        for head, row in np.ndindex(layout.shape[:2]):
            rows, seen = slice(row * block, (row + 1) * block), layout[head, row].repeat(block)
            weights = np.exp(q[0, head, rows] @ k[0, head, seen].T * width**-0.5)
            out[0, head, rows] = weights @ v[0, head, seen] / weights.sum(1, keepdims=True)
        return out

    def dense(*qkv: np.ndarray) -> torch.Tensor:
        q, k, v = map(torch.from_numpy, qkv)
        return functional.scaled_dot_product_attention(q, k, v)

    @cache
    def mask() -> torch.Tensor:
        return torch.from_numpy(layout.repeat(block, 1).repeat(block, 2))[None]

    @cache
    def live_blocks() -> Any:
        live = mask()[0]
        return create_block_mask(
            lambda b, h, i, j: live[h, i, j], 1, heads, length, length, "cpu", block
        )

    blocks: Any = torch.compiler.disable(live_blocks)

    return Workload(
        f"sparse attention {heads}x{length}x{width} {density:.0%}",
        dtype,
        lambda: normal(dtype, *[(1, heads, length, width)] * 3),
        partial(ops.attention, layout=layout, block=block, target="c"),
        expected,
        torch=[lambda q, k, v: functional.scaled_dot_product_attention(q, k, v, mask())],
        compiled=[lambda q, k, v: flex_attention(q, k, v, block_mask=blocks())],
        baseline=("unmasked SDPA", dense),
        is_sparse=True,
        flops=4 * int(layout.sum()) * block * block * width,
    )


WORKLOADS = [
    *(
        _product(dtype, expression, 2048, 32, density)
        for dtype in BOTH
        for density in (0.5, 0.1)
        for expression in ("MK,kn->mn", "mk,KN->mn", "mk,kn->MN")
    ),
    _attention("f32", 8, 4096, 64, 64, 0.25),
]
