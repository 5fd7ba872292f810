"""The benchmark's rows for softmax attention."""

from __future__ import annotations

from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

import kopt
from kopt import Component, ops

from .norms import softmax_program
from .workload import BOTH, Function, Workload, in_torch, normal, on_one_thread


def by_head(attend: Function) -> Function:
    """In float64, where torch makes all the scores of what it is given."""

    def run(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        group = q.shape[1] // k.shape[1]
        parts = zip(q.split(group, 1), k.split(1, 1), v.split(1, 1), strict=True)
        return torch.cat([attend(*part) for part in parts], 1)

    return in_torch(run)


def _formula(heads: int, length: int, width: int) -> Workload:
    """Written as einsum strings, from which the compiler has to find FlashAttention."""
    scores = Component("hik*hjk~hijk") >> "+hijk~hij" >> "hij*.~hij"
    program = scores >> softmax_program("hi") >> "hij*hje~hije" >> "+hije~hie"
    kernel = cache(lambda: kopt.compile(program, "c"))

    def run(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> Any:
        return kernel()(q, k, width**-0.5, v)

    def formula(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        return torch.softmax(q @ k.mT * width**-0.5, -1) @ v

    def sdpa(*qkv: torch.Tensor) -> torch.Tensor:
        q, k, v = (x[None] for x in qkv)  # Only 4-D inputs take the fused path.
        return functional.scaled_dot_product_attention(q, k, v)[0]

    return Workload(
        f"attention formula {heads}x{length}x{width}",
        "f32",
        partial(normal, "f32", *[(heads, length, width)] * 3),
        run,
        in_torch(formula),
        torch=[sdpa],
        compiled=[formula],
        baseline=("one thread", partial(on_one_thread, run)),
        flops=4 * heads * length * length * width,
    )


def _attention(
    dtype: str,
    shape: tuple[int, int, int, int],
    *,
    key_heads: int | None = None,
    causal: bool = False,
    window: int | None = None,
) -> Workload:
    batch, heads, length, width = shape
    of_keys = (batch, key_heads or heads, length, width)

    @cache
    def band() -> torch.Tensor:
        return torch.ones(length, length, dtype=torch.bool).tril().triu(1 - (window or length))

    def sdpa(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        mask, is_causal = (band(), False) if window else (None, causal)
        return functional.scaled_dot_product_attention(q, k, v, mask, 0, is_causal, enable_gqa=True)

    @cache
    def band_blocks() -> Any:
        reach = window or length
        return create_block_mask(
            lambda b, h, i, j: (j <= i) & (i - j < reach), None, None, length, length, "cpu"
        )

    blocks: Any = torch.compiler.disable(band_blocks)

    def flex(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> Any:
        return flex_attention(q, k, v, block_mask=blocks())

    seen = np.minimum(np.arange(1, length + 1), window or length).sum() if causal else length**2
    kinds = [
        f"window {window}" if window else "causal" * causal,
        f"on {key_heads}" * bool(key_heads),
    ]
    return Workload(
        " ".join(filter(None, ["attention", "x".join(map(str, shape)), *kinds])),
        dtype,
        partial(normal, dtype, shape, of_keys, of_keys),
        partial(ops.attention, causal=causal, window=window, target="c"),
        by_head(sdpa),
        torch=[sdpa],
        compiled=[flex if window else sdpa],
        flops=4 * batch * heads * int(seen) * width,
    )


def _decoding(dtype: str, heads: int, key_heads: int, length: int, width: int) -> Workload:
    def sdpa(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        return functional.scaled_dot_product_attention(q, k, v, enable_gqa=True)

    def regrouped(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        return sdpa(q.view(1, key_heads, -1, width), k, v).reshape(q.shape)

    return Workload(
        f"decoding {heads} on {key_heads}x{length}x{width}",
        dtype,
        partial(normal, dtype, (1, heads, 1, width), *[(1, key_heads, length, width)] * 2),
        partial(ops.attention, target="c"),
        by_head(sdpa),
        torch=[sdpa, regrouped],
        compiled=[sdpa],
        flops=4 * heads * length * width,
    )


WORKLOADS = [
    _formula(8, 2048, 64),
    *(
        row
        for dtype in BOTH
        for row in (
            _attention(dtype, (1, 8, 2048, 64)),
            _attention(dtype, (1, 8, 2003, 64)),
            _attention(dtype, (16, 12, 128, 64)),
            _attention(dtype, (1, 8, 1024, 80)),
            _attention(dtype, (1, 1, 8192, 128)),
            _attention(dtype, (1, 8, 2048, 64), causal=True),
            _attention(dtype, (1, 16, 1024, 128), key_heads=4, causal=True),
            _attention(dtype, (1, 2, 8192, 64), causal=True, window=256),
            _decoding(dtype, 32, 8, 16384, 128),
        )
    ),
]
