"""Ops along axes: sums, extremes, sorts and norms."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import inf
from typing import Any

import numpy as np

from ...frontends.lazy.views import count_of
from ...lazy.tensor import Tensor
from .table import aten, axes_of, lowers, prims, require, wide


def _reduced(
    name: str, kind: np.dtype, x: Tensor, dims: Any = None, keepdim: bool = False, **_: Any
) -> Tensor:
    return getattr(x._as(kind)._as(wide(kind)), name)(axes_of(x, dims), keepdim)


for _op, _name in ((aten.sum, "sum"), (aten.prod, "prod"), (aten.mean, "mean")):
    lowers(_op)(partial(_reduced, _name))
lowers(aten.amax, aten.max.default)(partial(_reduced, "max"))
lowers(aten.amin, aten.min.default)(partial(_reduced, "min"))


@lowers(aten.any)
def _any(_: np.dtype, x: Tensor, dims: Any = None, keepdim: bool = False) -> Tensor:
    return x.any([] if dims == [] else axes_of(x, dims), keepdim)


def _position(name: str, _: Any, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    return x._position(name, dim if x.ndim else None, keepdim)


def _with_position(name: str, kind: np.dtype, x: Tensor, dim: int, keepdim: bool = False) -> Any:
    return _reduced(name, kind, x, dim, keepdim), _position(name, kind, x, dim, keepdim)


for _name in ("max", "min"):
    lowers(getattr(aten, f"arg{_name}"))(partial(_position, _name))
    lowers(getattr(aten, _name).dim)(partial(_with_position, _name))


@lowers(aten.var.correction, prims.var)
def _var(
    kind: np.dtype, x: Tensor, dims: Any = None, correction: Any = None, keepdim: bool = False
) -> Tensor:
    return x._as(wide(kind)).var(axes_of(x, dims), keepdim, 1 if correction is None else correction)


@lowers(aten.var.dim)
def _var_dim(
    kind: np.dtype, x: Tensor, dims: Any, unbiased: bool = True, keepdim: bool = False
) -> Any:
    return _var(kind, x, dims, int(unbiased), keepdim)


@lowers(aten.var_mean.correction)
def _var_mean(kind: np.dtype, x: Tensor, dims: Any = None, **options: Any) -> Any:
    return _var(kind, x, dims, **options), _reduced("mean", kind, x, dims, **options)


for _name in ("cumsum", "cumprod"):
    lowers(getattr(aten, _name).default)(
        lambda kind, x, dim, name=_name, **_: getattr(x._as(kind), name)(dim if x.ndim else 0)
    )


@lowers(aten.sort.default, aten.sort.stable)
def _sort(_: np.dtype, x: Tensor, dim: int = -1, descending: bool = False, **__: Any) -> Any:
    return x.sort(dim, descending)


@lowers(aten.topk)
def _topk(_: np.dtype, x: Tensor, k: Any, dim: int = -1, largest: bool = True, *__: Any) -> Any:
    require(x.ndim)
    return x.topk(k, dim, largest)


@lowers(aten.native_layer_norm)
def _layer_norm(
    kind: np.dtype, x: Tensor, shape: Sequence[Any], weight: Any, bias: Any, eps: float
) -> Any:
    require(count_of(shape) != 0)
    x, axes = x._as(wide(kind)), list(range(-len(shape), 0))
    mean = x.mean(axes, keepdim=True)
    factor = ((x - mean).square().mean(axes, keepdim=True) + eps).rsqrt()
    y = (x - mean) * factor
    y = y if weight is None else y * weight._as(x.dtype)
    return y if bias is None else y + bias._as(x.dtype), mean, factor


def _distances(a: Tensor, b: Tensor, power: float) -> Tensor:
    gaps = (a - b).abs()
    if power == 0:
        return (gaps != 0).sum(-1)
    if power == inf:
        return gaps.max(-1)
    if power in (1, 2):
        return gaps.sum(-1) if power == 1 else gaps.square().sum(-1).sqrt()
    return (gaps**power).sum(-1) ** (1 / power)


@lowers(aten._cdist_forward)
def _cdist(_: np.dtype, a: Tensor, b: Tensor, power: float, *__: Any) -> Tensor:
    return _distances(a.unsqueeze(-2), b.unsqueeze(-3), power)


@lowers(aten._pdist_forward)
def _pdist(_: np.dtype, x: Tensor, power: float = 2) -> Tensor:
    count = int(x.shape[0])
    require(count > 1)
    rows, at = x._positions(count), x._positions(count * (count - 1) // 2)
    starts = rows * (2 * count - 1 - rows) // 2
    first = (starts <= at[:, None]).sum(-1) - 1
    return _distances(x[first], x[at - starts[first] + first + 1], power)
