"""The benchmark's rows that time a forward and its backward together."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

import kopt
from kopt import intent, ops
from kopt.intent import language as I
from kopt.runtime.arrays import to_torch

from .workload import Function, Workload, normal

_CAP = 5.0
_CHECKED_ROWS = 256


def with_gradients(forward: Function) -> Function:
    """It takes the inputs and then a cotangent, and gives the result and each input's gradient."""

    def step(*given: Any) -> tuple[Tensor, ...]:
        *inputs, cotangent = (x if isinstance(x, Tensor) else to_torch(x) for x in given)
        leaves = [x.detach().requires_grad_() for x in inputs]
        with torch.enable_grad():
            result = forward(*leaves)
            return result.detach(), *torch.autograd.grad(result, leaves, cotangent)

    return step


def _row(what: str, inputs: Function, ours: Function, theirs: Function, flops: int = 0) -> Workload:
    """`flops` are the forward's. Each of its products has two more in the backward."""
    return Workload(
        f"train {what}",
        "f32",
        inputs,
        ours,
        theirs,
        torch=[theirs],
        compiled=[theirs],
        flops=3 * flops,
        step=with_gradients,
    )


def _causal_flops(heads: int, length: int, width: int) -> int:
    return 2 * heads * length * (length + 1) * width


def _attention(heads: int, length: int, width: int) -> Workload:
    return _row(
        f"attention {heads}x{length}x{width} causal",
        partial(normal, "f32", *[(1, heads, length, width)] * 4),
        partial(ops.attention, causal=True, target="c"),
        partial(functional.scaled_dot_product_attention, is_causal=True),
        _causal_flops(heads, length, width),
    )


@intent.kernel
def _sloped(
    q: I.In[I.f32, ("H", "T", "D")],
    k: I.In[I.f32, ("H", "T", "D")],
    v: I.In[I.f32, ("H", "T", "E")],
    slopes: I.In[I.f32, ("H",)],
    scale: I.f32,
    out: I.Out[I.f32, ("H", "T", "E")],
) -> None:
    at = I.indices(I.domain(0, q.shape[1]))
    for h in I.parallel(I.domain(0, q.shape[0])):
        scores = I.matmul(q[h], k[h], transpose_rhs=True, acc_dtype=I.f32)
        scores = _CAP * I.tanh(scores * (scale / _CAP))
        scores = scores - slopes[h] * (I.cast(at, I.f32)[:, None] - I.cast(at, I.f32))
        scores = I.select(at <= at[:, None], scores, -I.inf)
        weights = I.exp(scores - I.reduce.max(scores, axis=1)[:, None])
        out[h] = I.matmul(weights, v[h], acc_dtype=I.f32) / I.reduce.sum(weights, axis=1)[:, None]


def _sloped_attention(heads: int, length: int, width: int) -> Workload:
    kernel = cache(lambda: kopt.compile(_sloped, "c"))

    def inputs() -> list[np.ndarray]:
        q, k, v, cotangent = normal("f32", *[(heads, length, width)] * 4)
        return [q, k, v, 0.5 ** np.linspace(1, 8, heads, dtype=np.float32), cotangent]

    def formula(q: Tensor, k: Tensor, v: Tensor, slopes: Tensor) -> Tensor:
        at = torch.arange(length, dtype=q.dtype)
        scores, age = _CAP * torch.tanh(q @ k.mT * (width**-0.5 / _CAP)), at[:, None] - at
        scores = (scores - slopes[:, None, None] * age).masked_fill(age < 0, -torch.inf)
        return scores.softmax(-1) @ v

    row = _row(
        f"attention {heads}x{length}x{width} with a cap and slopes",
        inputs,
        lambda *tensors: kernel()(*tensors, width**-0.5),
        formula,
        _causal_flops(heads, length, width),
    )
    return replace(row, shows_memory=True)


def _cross_entropy(rows: int, width: int, vocabulary: int) -> Workload:
    classes = torch.from_numpy(np.random.default_rng(1).integers(vocabulary, size=rows))

    def inputs() -> list[np.ndarray]:
        x, weight = normal("f32", (rows, width), (vocabulary, width))
        return [x, weight * np.float32(width**-0.5), np.array(0.75, np.float32)]

    def formula(x: Tensor, weight: Tensor, classes: Tensor = classes) -> Tensor:
        return functional.cross_entropy(functional.linear(x, weight), classes)

    def in_blocks(x: Tensor, weight: Tensor) -> Tensor:
        """All the logits and their gradients would take gigabytes in float64."""
        blocks = zip(x.split(_CHECKED_ROWS), classes.split(_CHECKED_ROWS), strict=True)
        run: Function = partial(checkpoint, formula, use_reentrant=False)
        return torch.stack([run(x, weight, own) * len(own) for x, own in blocks]).sum() / rows

    def chunked(x: Tensor, weight: Tensor) -> Tensor:
        options = torch.nn.LinearCrossEntropyOptions()
        return functional.linear_cross_entropy(x, weight, classes, options=options)

    row = _row(
        f"linear and cross-entropy {rows}x{width}x{vocabulary}",
        inputs,
        lambda x, weight: ops.linear_cross_entropy(x, weight, classes, target="c"),
        formula,
        2 * rows * width * vocabulary,
    )
    baseline = "torch's chunked op", with_gradients(chunked)
    return replace(row, expected=in_blocks, baseline=baseline, shows_memory=True)


def _norms(rows: int, width: int) -> Sequence[Workload]:
    def row(what: str, vectors: int, ours: Function, theirs: Function) -> Workload:
        shapes = (rows, width), *[(width,)] * vectors, (rows, width)
        inputs = partial(normal, "f32", *shapes)
        return _row(f"{what} {rows}x{width}", inputs, partial(ours, target="c"), theirs)

    return [
        row("softmax", 0, ops.softmax, lambda x: x.softmax(-1)),
        row("layer norm", 2, ops.layer_norm, lambda x, *w: functional.layer_norm(x, (width,), *w)),
        row("rms norm", 1, ops.rms_norm, lambda x, w: functional.rms_norm(x, (width,), w, 1e-6)),
    ]


WORKLOADS = [
    _attention(8, 2048, 64),
    _sloped_attention(8, 2048, 64),
    _cross_entropy(2048, 576, 49152),
    *_norms(4096, 1024),
]
