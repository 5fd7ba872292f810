"""Matrix products, and attention."""

from __future__ import annotations

from math import inf
from typing import Any

import numpy as np

from ...lazy.dtypes import kind_of
from ...lazy.tensor import Tensor
from .table import Reshaped, Value, aten, forced, lowers, require, reshaped, wide


def _factored(x: Value) -> list[list[Any]] | None:
    """The sizes that each of its axes was merged from."""
    if isinstance(x, Reshaped) and (groups := x.groups):
        return [[x.base.shape[axis] for axis in group] for group in groups]
    return None


def _as(x: Value, sizes: list[list[Any]]) -> Tensor:
    return forced(reshaped(x, [size for group in sizes for size in group]))


@lowers(aten.bmm.default, defers=True)
def _bmm(_: np.dtype, a: Value, b: Value) -> Value:
    """It keeps the axes that its batch was merged from, so that no pairs are reshaped."""
    found = [each[0] for each in map(_factored, (a, b)) if each]
    batch = max(found, key=len, default=[a.shape[0]])
    left, right = (_as(x, [batch, list(x.shape[1:])]) for x in (a, b))
    return reshaped(left @ right, (*a.shape[:2], b.shape[2]))


lowers(aten.mm.default)(lambda _, a, b: a @ b)


@lowers(aten.addmm.default)
def _addmm(
    dtype: np.dtype, bias: Tensor, a: Tensor, b: Tensor, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    require(kind_of(dtype) == 2 or not any(isinstance(x, float) for x in (alpha, beta)))
    product, bias = a._as(wide(dtype)) @ b._as(wide(dtype)), bias._as(wide(dtype))
    product = product if alpha == 1 else product * alpha
    return product if beta == 0 else product + (bias if beta == 1 else bias * beta)


def _grouped(x: Tensor, heads: Any) -> Tensor:
    """With an axis for the heads that share their keys."""
    return (
        x.unsqueeze(1) if x.shape[1] == 1 != heads else x.unflatten(1, (heads, x.shape[1] // heads))
    )


def _scores(q: Tensor, k: Tensor, is_causal: bool, mask: Tensor | None, scale: float) -> Tensor:
    scores = q @ k.mT * scale
    if is_causal:
        scores = (scores._diagonals() <= 0).where(scores, -inf)
    if mask is None:
        return scores
    mask = mask._arranged([*[None] * (4 - mask.ndim), *range(mask.ndim)])
    return scores + _grouped(mask._as(q.dtype), k.shape[1])


def _operands(dtype: np.dtype, heads: Any, *tensors: Tensor) -> list[Tensor]:
    require(all(x.numel() != 0 for x in tensors))
    return [_grouped(x._as(wide(dtype)), heads) for x in tensors]


def _by_key_heads(k: Value, v: Value) -> list[Tensor]:
    """With two axes of heads. Merged ones are kept apart, so repeated keys are not stored."""
    first, second = map(_factored, (k, v))
    if first and second and first[1] == second[1] and len(first[1]) == 2:
        return [_as(x, [[x.shape[0]], first[1], list(x.shape[2:])]) for x in (k, v)]
    return [forced(x).unsqueeze(2) for x in (k, v)]


def _factor(x: Tensor, dtype: np.dtype, on_gpu: bool) -> Tensor:
    """As in torch's own kernels, tensor cores take it in the inputs' type."""
    return x._as(dtype)._as(x.dtype) if on_gpu else x


@lowers(aten._scaled_dot_product_flash_attention_for_cpu, defers=True, is_placed=True)
def _attention(
    dtype: np.dtype,
    q: Value,
    k: Value,
    v: Value,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
    on_gpu: bool = False,
) -> Any:
    require(not dropout_p)
    factor = int(q.shape[-1]) ** -0.5 if scale is None else scale
    require(0 not in (*k.shape, *v.shape))
    is_plain = q.shape[1] == k.shape[1]
    k, v = (x._as(wide(dtype)) for x in _by_key_heads(k if is_plain else forced(k), v))
    (q,) = _operands(dtype, k.shape[1], forced(q))
    scores = _scores(q, k, is_causal, attn_mask, factor)
    shift = scores.max(-1, keepdim=True).maximum(float(np.finfo(scores.dtype).min))
    weights = (scores - shift).exp()
    total = weights.sum(-1, keepdim=True)
    out = _factor(weights, dtype, on_gpu) @ v / (total == 0).where(1, total)
    logarithm = (total == 0).where(0, total.log() + shift)[..., 0]
    return tuple(
        reshaped(x, (x.shape[0], x.shape[1] * x.shape[2], *x.shape[3:])) for x in (out, logarithm)
    )


@lowers(aten._scaled_dot_product_flash_attention_for_cpu_backward, is_placed=True)
def _attention_backward(
    dtype: np.dtype,
    *given: Any,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
    on_gpu: bool = False,
) -> Any:
    *tensors, dropout, is_causal = given
    require(not dropout)
    shapes = [x.shape for x in tensors[1:4]]
    factor = int(shapes[0][-1]) ** -0.5 if scale is None else scale
    g, q, k, v, out, logarithm = _operands(dtype, shapes[1][1], *tensors)
    weights = (_scores(q, k, is_causal, attn_mask, factor) - logarithm[..., None]).exp()
    dv = Tensor.einsum("bhgij,bhgie->bhje", _factor(weights, dtype, on_gpu), g)
    ds = _factor(weights * (g @ v.mT - (g * out).sum(-1, keepdim=True)), dtype, on_gpu)
    dk = Tensor.einsum("bhgij,bhgid->bhjd", ds, q) * factor
    return reshaped(ds @ k * factor, shapes[0]), dk, dv
