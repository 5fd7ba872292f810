"""The benchmark's rows for linear attention: Intent kernels beside chunked torch."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from functools import cache, partial
from typing import Any

import numpy as np
import torch

import kopt
from kopt import intent, ops
from kopt.intent import language as I

from .workload import BOTH, Workload, normal, on_one_thread

_CHUNKS = (64, 128)


def _in_chunks(size: int, *tensors: torch.Tensor) -> list[torch.Tensor]:
    return [x.float().unflatten(2, (-1, size)) for x in tensors]


def _before_each(totals: torch.Tensor) -> torch.Tensor:
    return totals.cumsum(2) - totals


def linear_at_once(size: int, *qkv: torch.Tensor) -> torch.Tensor:
    q, k, v = _in_chunks(size, *qkv)
    q, k = q.relu() + 1, k.relu() + 1
    recent = (q @ k.mT).tril()
    values = q @ _before_each(k.mT @ v) + recent @ v
    mass = (q * _before_each(k.sum(3, keepdim=True))).sum(4) + recent.sum(4)
    return (values / mass[..., None]).flatten(2, 3).to(qkv[0].dtype)


def _linear_in_turn(size: int, *qkv: torch.Tensor) -> torch.Tensor:
    pairs = torch.zeros(*qkv[0].shape[:2], qkv[0].shape[3], qkv[2].shape[3])
    keys, outputs = torch.zeros(*pairs.shape[:3], 1), []
    for parts in zip(*(x.split(size, 2) for x in qkv), strict=True):
        q, k, v = parts[0].float().relu() + 1, parts[1].float().relu() + 1, parts[2].float()
        recent = (q @ k.mT).tril()
        outputs.append((q @ pairs + recent @ v) / (q @ keys + recent.sum(3, keepdim=True)))
        pairs, keys = pairs + k.mT @ v, keys + k.sum(2)[..., None]
    return torch.cat(outputs, 2).to(qkv[0].dtype)


def _recurrence(q: np.ndarray, k: np.ndarray, v: np.ndarray, decay: np.ndarray) -> np.ndarray:
    """Token by token, to check the others by."""
    state, out = np.zeros((*q.shape[:2], q.shape[3], v.shape[3])), np.empty_like(v)
    for t in range(q.shape[2]):
        state = state * decay[:, :, t, None, None] + k[:, :, t, :, None] * v[:, :, t, None]
        out[:, :, t] = (q[:, :, t, None] @ state)[:, :, 0]
    return out


def _linear_expected(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    with_ones = np.concatenate([v, np.ones_like(v[..., :1])], axis=3)
    sums = _recurrence(np.maximum(q, 0) + 1, np.maximum(k, 0) + 1, with_ones, np.ones(q.shape[:3]))
    return sums[..., :-1] / sums[..., -1:]


def _least_flops(heads: int, length: int, width: int) -> int:
    """Of the recurrence. The chunked forms do about twice as many."""
    return 4 * heads * length * width * width


def _linear(dtype: str, heads: int, length: int, width: int) -> Workload:
    def run(*qkv: np.ndarray) -> np.ndarray:
        return ops.linear_attention(*qkv, target="c")[0]

    at_once = [partial(linear_at_once, size) for size in _CHUNKS]
    return Workload(
        f"linear attention {heads}x{length}x{width}",
        dtype,
        partial(normal, dtype, *[(1, heads, length, width)] * 3),
        run,
        _linear_expected,
        torch=[*at_once, *(partial(_linear_in_turn, size) for size in _CHUNKS)],
        compiled=at_once,
        baseline=("one thread", partial(on_one_thread, run)) if heads == 1 else None,
        flops=_least_flops(heads, length, width),
    )


@intent.fn
def _forget_and_learn(q: Any, k: Any, v: Any, gate: Any, at: Any) -> Any:
    total = I.reduce.sum(gate, axis=0)
    kept = I.exp(total - I.cumsum(gate, axis=0))[:, None]
    return I.record(
        kept=I.exp(total), learnt=I.matmul(k * kept, v, transpose_lhs=True, acc_dtype=I.f32)
    )


@intent.fn
def _step(change: Any, memory: Any) -> Any:
    return memory * change.kept + change.learnt


@intent.fn
def _one_after_another(first: Any, second: Any) -> Any:
    return I.record(kept=first.kept * second.kept, learnt=_step(second, first.learnt))


@intent.fn
def _answer(q: Any, k: Any, v: Any, gate: Any, at: Any, memory: Any) -> Any:
    age = I.cumsum(gate, axis=0)[:, None]
    kept = I.exp(I.mask(age - I.transpose(age), at[:, None] >= at, -I.inf))
    recent = I.matmul(q, k, transpose_rhs=True, acc_dtype=I.f32) * kept
    return I.matmul(q, memory, acc_dtype=I.f32) * I.exp(age) + I.matmul(recent, v, acc_dtype=I.f32)


def _gated_kernel(T: Any) -> Any:
    @intent.kernel
    def gated_linear_attention(
        q: I.In[T, ("B", "H", "N", "D")],
        k: I.In[T, ("B", "H", "N", "D")],
        v: I.In[T, ("B", "H", "N", "E")],
        gate: I.In[T, ("B", "H", "N")],
        out: I.Out[T, ("B", "H", "N", "E")],
    ) -> None:
        blank = I.zeros(("D", "E"), I.f32)
        no_change, at = I.record(kept=1.0, learnt=blank), I.indices(I.domain(0, q.shape[2]))
        for b, h in I.parallel((I.domain(0, q.shape[0]), I.domain(0, q.shape[1]))):
            qk = I.cast(q[b, h], I.f32), I.cast(k[b, h], I.f32)
            sources = (qk[0], qk[1], I.cast(v[b, h], I.f32), I.cast(gate[b, h], I.f32), at)
            answers, _ = I.region_scan(
                sources, 0, _forget_and_learn, _one_after_another, no_change, blank, _step, _answer
            )
            out[b, h] = I.cast(answers, T)

    return gated_linear_attention


def _gated_in_torch(size: int, *tensors: torch.Tensor) -> torch.Tensor:
    q, k, v, gate = _in_chunks(size, *tensors)
    age = gate.cumsum(3)[..., None]
    learnt, kept = (k * (age[..., -1:, :] - age).exp()).mT @ v, age[..., -1:, :].exp()
    memories = [torch.zeros_like(learnt[:, :, 0])]
    for chunk in range(q.shape[2] - 1):
        memories.append(torch.addcmul(learnt[:, :, chunk], memories[-1], kept[:, :, chunk]))
    recent = q @ k.mT * (age - age.mT).tril().exp().tril()
    return (
        (q @ torch.stack(memories, 2) * age.exp() + recent @ v).flatten(2, 3).to(tensors[0].dtype)
    )


def _gated(dtype: str, heads: int, length: int, width: int) -> Workload:
    def inputs() -> list[np.ndarray]:
        *qkv, gate = normal(dtype, *[(1, heads, length, width)] * 3, (1, heads, length))
        return [*qkv, (-np.abs(gate) / 32).astype(gate.dtype)]

    kernel = cache(lambda: kopt.compile(_gated_kernel(I.dtype(dtype)), "c"))
    chunked = [partial(_gated_in_torch, size) for size in _CHUNKS]
    return Workload(
        f"gated linear attention {heads}x{length}x{width}",
        dtype,
        inputs,
        lambda *arrays: kernel()(*arrays),
        lambda q, k, v, gate: _recurrence(q, k, v, np.exp(gate)),
        torch=chunked,
        compiled=chunked[-1:],
        flops=_least_flops(heads, length, width),
    )


WORKLOADS = [
    *(_linear(dtype, 8, 4096, 64) for dtype in (*BOTH, "f16")),
    _linear("f16", 1, 32768, 64),
    *(_gated(dtype, 8, 4096, 64) for dtype in BOTH),
]
