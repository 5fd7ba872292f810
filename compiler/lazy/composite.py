"""The ops of `Tensor` that are formulas of others. Each computes in f32 or f64, and rounds once."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce, wraps
from math import inf, pi, sqrt
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

import numpy as np

from ..errors import Error
from ..frontends.lazy.variables import Size
from ..frontends.lazy.views import count_of
from .dtypes import dtypes, kind_of, promoted

if TYPE_CHECKING:
    from .tensor import Tensor

_P = ParamSpec("_P")


def _wide(x: Tensor) -> Tensor:
    return x._as(promoted(x.dtype, dtypes.float32))


def _rounded_once(
    formula: Callable[Concatenate[Tensor, _P], Tensor],
) -> Callable[Concatenate[Tensor, _P], Tensor]:
    @wraps(formula)
    def method(x: Tensor, /, *arguments: _P.args, **keywords: _P.kwargs) -> Tensor:
        result = formula(_wide(x), *arguments, **keywords)
        return result._as(x.dtype) if kind_of(x.dtype) == 2 else result

    return method


def _count(x: Tensor, axis: Any) -> Size:
    return count_of([x.shape[each] for each in x._axes(axis)])


def _spread(x: Tensor, axis: Any) -> tuple[Tensor, Tensor, Tensor]:
    """The first element of each row, the mean's distance from it, and all distances from the mean.

    These are exact in a row that is constant, or whose mean dwarfs its spread.
    """
    first = x if _count(x, axis) else x.sum(axis, keepdim=True)
    for each in x._axes(axis):
        first = first._sliced(each, 0, 1)
    first = first.detach()  # No distance depends on it.
    shifted = x - first
    mean = shifted.mean(axis, keepdim=True)
    return first, mean, shifted - mean


def _peak(x: Tensor, axis: Any) -> Any:
    return x.max(axis, keepdim=True) if _count(x, axis) else 0


@_rounded_once
def rsqrt(x: Tensor) -> Tensor:
    """`1 / sqrt(x)`."""
    return 1 / x.sqrt()


@_rounded_once
def leaky_relu(x: Tensor, neg_slope: Any = 0.01) -> Tensor:
    """`x`, times the slope where it is negative."""
    if x.requires_grad:  # At 0 the gradient is the slope.
        return (x > 0).where(x, x * neg_slope)
    return (x < 0).where(x * neg_slope, x)


@_rounded_once
def sigmoid(x: Tensor) -> Tensor:
    """`1 / (1 + exp(-x))`."""
    return 1 / (1 + (-x).exp())


@_rounded_once
def silu(x: Tensor) -> Tensor:
    """`x * sigmoid(x)`."""
    return x / (1 + (-x).exp())


@_rounded_once
def gelu(x: Tensor, approximate: str = "tanh") -> Tensor:
    """By default the approximation, as in tinygrad. torch's default is "none"."""
    if approximate not in ("none", "tanh"):
        raise Error(f"approximate is 'none' or 'tanh', not {approximate!r}")
    if approximate == "none":
        return x * 0.5 * (1 + (x * sqrt(0.5)).erf())
    # (1 + tanh(y)) / 2 is sigmoid(2y), which does not cancel where y is negative.
    return x / (1 + (-2 * sqrt(2 / pi) * (x + 0.044715 * x * x * x)).exp())


@_rounded_once
def softplus(x: Tensor, beta: Any = 1.0, threshold: Any = 20.0) -> Tensor:
    """`log(1 + exp(beta * x)) / beta`, or `x` where `beta * x` is above `threshold`."""
    scaled = x * beta
    return (scaled > threshold).where(x, (scaled.maximum(0) + (-scaled.abs()).exp().log1p()) / beta)


@_rounded_once
def logsumexp(x: Tensor, axis: Any = None, keepdim: bool = False) -> Tensor:
    """`log(sum(exp(x)))`, without overflow."""
    if not _count(x, axis):
        return x.sum(axis, keepdim).log()
    largest = float(np.finfo(x.dtype).max)
    shift = x.max(axis, keepdim=True).maximum(-largest).minimum(largest)
    totals = (x - shift).exp().sum(axis, keepdim=True).log() + shift
    return totals if keepdim else totals._arranged(sorted({*range(x.ndim)} - {*x._axes(axis)}))


@_rounded_once
def mean(x: Tensor, axis: Any = None, keepdim: bool = False) -> Tensor:
    """Along an axis, several, or by default all."""
    return x.sum(axis, keepdim) / _count(x, axis)


@_rounded_once
def var(x: Tensor, axis: Any = None, keepdim: bool = False, correction: float = 1) -> Tensor:
    """The sum of squared distances from the mean, over their count less `correction`."""
    freedom = _count(x, axis) - correction
    return _spread(x, axis)[2].square().sum(axis, keepdim) / (freedom if freedom > 0 else 0)


@_rounded_once
def std(x: Tensor, axis: Any = None, keepdim: bool = False, correction: float = 1) -> Tensor:
    """The root of `var`."""
    variance = x.var(axis, keepdim, correction)
    # Where it is 0 the root's infinite slope must not reach it.
    return ((variance == 0).where(0, variance) if x.requires_grad else variance).sqrt()


@_rounded_once
def layernorm(x: Tensor, axis: Any = -1, eps: Any = 1e-5) -> Tensor:
    """`(x - mean) / sqrt(variance + eps)`, with no weight and no correction."""
    first, gap, distances = _spread(x, axis)
    mean = first + gap
    # What rounding left of the mean. It shows in each element, though hardly in a variance.
    rest = (first - mean) + gap + distances.mean(axis, keepdim=True)
    return (x - mean - rest.detach()) * (distances.square().mean(axis, keepdim=True) + eps).rsqrt()


@_rounded_once
def softmax(x: Tensor, axis: int = -1) -> Tensor:
    """`exp(x) / sum(exp(x))`, without overflow."""
    weights = (x - _peak(x, axis)).exp()
    return weights / weights.sum(axis, keepdim=True)


@_rounded_once
def log_softmax(x: Tensor, axis: int = -1) -> Tensor:
    """The logarithm of `softmax`, without underflow."""
    shifted = x - _peak(x, axis)
    return shifted - shifted.exp().sum(axis, keepdim=True).log()


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight + bias`. As in tinygrad, and unlike in torch, `weight` is (in, out)."""
    weight = x._operand(weight)
    if bias is None:
        return x @ weight
    dtype = reduce(promoted, (x.dtype, weight.dtype, x._operand(bias).dtype))
    return ((_wide(x) if kind_of(dtype) == 2 else x) @ weight + bias)._as(dtype)


@_rounded_once
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    is_causal: bool = False,
) -> Tensor:
    """As torch's: a causal mask aligns the first query with the first key.

    A query that sees no key gives zeros.
    """
    scores = query @ query._operand(key).mT * max(int(query.shape[-1]), 1) ** -0.5
    if is_causal:
        scores = (scores._diagonals() <= 0).where(scores, -inf)
    if attn_mask is not None:
        mask = query._operand(attn_mask)
        scores = mask.where(scores, -inf) if mask.dtype == dtypes.bool else scores + mask
    if scores.shape[-1] == 0:
        return scores @ value
    # With a finite shift, a row of -inf weighs nothing. Any other row weighs 1 or more.
    shift = scores.max(-1, keepdim=True).maximum(float(np.finfo(scores.dtype).min))
    weights = (scores - shift).exp()
    total = weights.sum(-1, keepdim=True)
    return weights @ value / (total == 0).where(1, total)
