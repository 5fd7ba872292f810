"""Convolutions and pooling. What runs backward through windows is derived from the forward."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import inf
from typing import Any

import numpy as np

from ...frontends.lazy.views import count_of
from ...lazy import windows
from ...lazy.dtypes import kind_of
from ...lazy.tensor import Tensor
from .table import aten, lowers, pulled_back, require, wide


def _convolved(x: Tensor, weight: Tensor, options: Sequence[Any]) -> Tensor:
    stride, padding, dilation, is_transposed, extra, groups = options
    rank = weight.ndim - 2
    require(x.numel() != 0)

    def forward(image: Tensor) -> Tensor:
        return windows.convolution(rank, image, weight, None, stride, padding, dilation, groups)

    if not is_transposed:
        return forward(x)
    steps = windows.per_axis(stride, rank, "stride")
    pads = windows.per_axis(padding, rank, "padding", 0)
    gaps = windows.per_axis(dilation, rank, "dilation")
    extras = windows.per_axis(extra, rank, "output_padding", 0)
    axes = zip(x.shape[2:], weight.shape[2:], steps, pads, gaps, extras, strict=True)
    sizes = [(n - 1) * s - 2 * p + d * (k - 1) + more + 1 for n, k, s, p, d, more in axes]
    require(all(more < step for more, step in zip(extras, steps, strict=True)))
    image = x.zeros(x.shape[0], weight.shape[1] * groups, *sizes, dtype=x.dtype)
    return pulled_back(forward, x, image)[0]


@lowers(aten.convolution)
def _convolution(dtype: np.dtype, x: Tensor, weight: Tensor, bias: Any, *options: Any) -> Tensor:
    require(kind_of(dtype) == 2)
    y = _convolved(x._as(wide(dtype)), weight._as(wide(dtype)), options)
    return y if bias is None else y + bias._as(y.dtype).reshape(-1, *[1] * (weight.ndim - 2))


@lowers(aten.convolution_backward)
def _convolution_backward(
    _: np.dtype, g: Tensor, x: Tensor, weight: Tensor, __: Any, *others: Any
) -> Any:
    *options, wanted = others
    g, x, weight = (each._as(wide(g.dtype)) for each in (g, x, weight))
    bias = g.sum([0, *range(2, g.ndim)])
    if not options[3]:
        found = [*pulled_back(partial(_convolved, options=options), g, x, weight), bias]
    else:  # That is the input's gradient of a plain one, with the roles changed.
        plain = [*options[:3], False, *options[4:]]
        (dw,) = pulled_back(partial(_convolved, g, options=plain), x, weight)
        found = [_convolved(g, weight, plain), dw, bias]
    return [each if is_wanted else None for each, is_wanted in zip(found, wanted, strict=True)]


def _average(
    rank: int,
    dtype: np.dtype,
    x: Tensor,
    size: Any,
    stride: Any = (),
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor: int | None = None,
) -> Tensor:
    require(kind_of(dtype) == 2)
    if divisor is None:
        return windows.avg_pool(rank, x, size, stride, padding, ceil_mode, count_include_pad)
    parts = windows.pooled(rank, x._as(wide(dtype)), (size, stride, padding, 1, ceil_mode), 0, 0)
    return parts.sum(tuple(range(-rank, 0))) / divisor


def _adaptive_average(rank: int, dtype: np.dtype, x: Tensor, sizes: Sequence[Any]) -> Tensor:
    """Along each axis in turn, a product with a matrix of the windows."""
    x = x._as(wide(dtype))
    for axis, count in zip(range(-rank, 0), sizes, strict=True):
        require(count != 0)
        length, x = x.shape[axis], x.transpose(axis, -1)
        window, at = x._positions(count)[:, None], x._positions(length)
        first, stop = window * length // count, ((window + 1) * length + count - 1) // count
        inside = ((at >= first) & (at < stop)).where(x.unsqueeze(-2), 0)
        x = (inside.sum(-1) / (stop - first)[:, 0]).transpose(axis, -1)
    return x


def _largest(
    rank: int,
    dtype: np.dtype,
    x: Tensor,
    size: Any,
    stride: Any = (),
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Any:
    """Of equal elements the first counts, and of NaNs the last."""
    require(kind_of(dtype) == 2)
    window, axes = (size, stride, padding, dilation, ceil_mode), tuple(range(-rank, 0))
    beyond = count_of(plane := x.shape[-rank:])
    parts, at = windows.pooled(rank, x, window, -inf, -inf), x._positions(beyond).reshape(plane) + 1
    at, peak = windows.pooled(rank, at, window, 0, 0) - 1, parts.max(axes, keepdim=True)
    first = ((parts == peak) & (at >= 0)).where(at, beyond).min(axes)
    last = (parts != parts).where(at, -1).max(axes)
    return peak.reshape(first.shape), (last >= 0).where(last, first)


def _largest_backward(rank: int, _: np.dtype, g: Tensor, x: Tensor, *options: Any) -> Tensor:
    flat = x.zeros_like().flatten(-rank)
    return flat.scatter_add(-1, options[-1].flatten(-rank), g.flatten(-rank)).reshape(x.shape)


def _backward(forward: Any, dtype: np.dtype, g: Tensor, x: Tensor, *options: Any) -> Tensor:
    sizes = options or [g.shape[-forward.args[0] :]]
    return pulled_back(lambda x: forward(x.dtype, x, *sizes), g, x._as(wide(dtype)))[0]


for _rank in (2, 3):
    for _name, _forward in (("avg_pool", _average), ("_adaptive_avg_pool", _adaptive_average)):
        lowers(getattr(aten, f"{_name}{_rank}d"))(_own := partial(_forward, _rank))
        lowers(getattr(aten, f"{_name}{_rank}d_backward"))(partial(_backward, _own))
    lowers(getattr(aten, f"max_pool{_rank}d_with_indices"))(partial(_largest, _rank))
    lowers(getattr(aten, f"max_pool{_rank}d_with_indices_backward"))(
        partial(_largest_backward, _rank)
    )
