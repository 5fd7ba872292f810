"""The benchmark's rows for token loops, beside the PyTorch that `transformers` runs on a CPU."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from kopt import ops

from .training import with_gradients
from .workload import Function, Workload, normal, on_one_thread

_STRETCH = 64
_STEP_OPERATIONS, _EXP_OPERATIONS = 4, 12
"""For each element of the state. An exponential is its range reduction, polynomial and scaling."""


def _token_by_token(step: Function, state: Tensor, *sequences: Tensor) -> Tensor:
    """Along their last axis but one. A state for each token would not fit in memory."""

    def stretch(state: Tensor, *parts: Tensor) -> tuple[Tensor, Tensor]:
        rows = []
        for token in zip(*(part.unbind(-2) for part in parts), strict=True):
            state, row = step(state, *token)
            rows.append(row)
        return state, torch.stack(rows, -2)

    outputs = []
    for parts in zip(*(each.split(_STRETCH, -2) for each in sequences), strict=True):
        state, rows = checkpoint(stretch, state, *parts, use_reentrant=False)  # pyright: ignore
        outputs.append(rows)
    return torch.cat(outputs, -2)


def _delta_rule_exactly(*inputs: Any) -> Tensor:
    def step(S: Tensor, q: Tensor, k: Tensor, v: Tensor, g: Tensor, beta: Tensor) -> Any:
        S = S * g.exp()[..., None]
        S = S + k[..., None] * (beta[..., None] * (v[..., None, :] - k[..., None, :] @ S))
        return S, (q[..., None, :] @ S)[..., 0, :]

    q, k, v, g, beta = map(torch.as_tensor, inputs)
    state = q.new_zeros(*q.shape[:2], q.shape[3], v.shape[3])
    return _token_by_token(step, state, q, k, v, g[..., None], beta[..., None])


def _delta_rule_in_chunks(q: Tensor, *others: Tensor) -> Tensor:
    """It scales the queries, and has the tokens before the heads."""
    from transformers.models.qwen3_next.modeling_qwen3_next import torch_chunk_gated_delta_rule

    tensors = (each.transpose(1, 2) for each in (q * q.shape[3] ** 0.5, *others))
    return torch_chunk_gated_delta_rule(*tensors)[0].transpose(1, 2)


def _delta_rule(heads: int, length: int, width: int) -> Workload:
    def inputs() -> list[np.ndarray]:
        q, k, v, g, beta = normal(
            "f32", *[(1, heads, length, width)] * 3, *[(1, heads, length)] * 2
        )
        q, k = (x / np.linalg.norm(x, axis=3, keepdims=True) for x in (q, k))
        return [q, k, v, -np.abs(g) / 8, 1 / (1 + np.exp(beta))]

    def run(*arrays: Any) -> Any:
        return ops.gated_delta_rule(*arrays, target="c")[0]

    return Workload(
        f"gated delta rule {heads}x{length}x{width}",
        "f32",
        inputs,
        run,
        _delta_rule_exactly,
        torch=[_delta_rule_in_chunks],
        compiled=[_delta_rule_in_chunks] * (heads > 1),
        baseline=("one thread", partial(on_one_thread, run)) if heads == 1 else None,
        flops=2 * _STEP_OPERATIONS * heads * length * width * width,
    )


def _selective_exactly(*inputs: Any) -> Tensor:
    u, delta, A, B, C, D, z, bias = map(torch.as_tensor, inputs)

    def step(h: Tensor, x: Tensor, dt: Tensor, b: Tensor, c: Tensor) -> Any:
        h = (dt[..., None] * A).exp() * h + (dt * x)[..., None] * b[:, None]
        return h, (h * c[:, None]).sum(2)

    sequences = (x.mT for x in (u, functional.softplus(delta + bias[:, None]), B, C))
    y = _token_by_token(step, u.new_zeros(len(u), *A.shape), *sequences).mT
    return (y + u * D[:, None]) * functional.silu(z)


def _selective_in_torch(*tensors: Tensor) -> Any:
    from transformers.models.mamba.modeling_mamba import mamba_selective_scan

    return mamba_selective_scan(*tensors, delta_softplus=True)


def _selective(channels: int, length: int, states: int) -> Workload:
    def inputs() -> list[np.ndarray]:
        series, projections = (1, channels, length), (1, states, length)
        u, delta, z, B, C, D, bias = normal(
            "f32", *[series] * 3, *[projections] * 2, *[(channels,)] * 2
        )
        A = -np.tile(np.arange(1, states + 1, dtype=np.float32), (channels, 1))
        return [u, delta, A, B, C, D, z, bias - 4]

    return Workload(
        f"selective scan {channels}x{length}x{states}",
        "f32",
        inputs,
        lambda *arrays: ops.selective_scan(*arrays, delta_softplus=True, target="c"),
        _selective_exactly,
        torch=[_selective_in_torch],
        flops=2 * (_STEP_OPERATIONS + _EXP_OPERATIONS) * channels * length * states,
    )


def _trained(row: Workload, like: int) -> Workload:
    """The cotangent has the shape of the input with this number."""

    def inputs() -> list[np.ndarray]:
        return [*(given := row.inputs()), *normal("f32", given[like].shape)]

    alone = partial(on_one_thread, with_gradients(row.kopt))
    return replace(
        row,
        what=f"train {row.what}",
        inputs=inputs,
        baseline=row.baseline and (row.baseline[0], alone),
        flops=3 * row.flops,
        step=with_gradients,
        shows_memory=True,
    )


WORKLOADS = [
    *(_delta_rule(heads, length, 128) for heads, length in ((4, 4096), (1, 16384))),
    _selective(1536, 2048, 16),
    *(_trained(_delta_rule(heads, length, 128), 2) for heads, length in ((4, 4096), (1, 16384))),
    _trained(_selective(1536, 256, 16), 0),
]
