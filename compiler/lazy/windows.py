"""Convolutions and pooling: a product or a reduction over the windows of the last axes."""

from __future__ import annotations

from math import inf, prod
from typing import Any

import numpy as np
from ml_dtypes import finfo, float8_e4m3fn

from ..errors import Error
from ..frontends.lazy.storage import Node
from ..frontends.lazy.variables import Size, as_size, is_one
from .dtypes import dtypes, kind_of, promoted

Pairs = list[tuple[Size, Size]]


def per_axis(value: Any, count: int, name: str, least: int = 1) -> list[Size]:
    """One number, or one for each axis."""
    given = list(value) if isinstance(value, tuple | list) else [value]
    sizes = list(map(as_size, given * count if len(given) == 1 else given))
    if len(sizes) != count or min(sizes) < least:
        raise Error(f"{name} takes 1 or {count} integers from {least} up, not {value}")
    return sizes


def _windows(x: Any, sizes: list[Size], strides: list[Size], dilations: list[Size]) -> Any:
    """The last axes count the windows, and new axes after them go through each."""
    first, counts = x.ndim - len(sizes), list[Size]()
    for length, size, stride, dilation in zip(
        x.shape[first:], sizes, strides, dilations, strict=True
    ):
        if length <= dilation * (size - 1) or size < 1:
            raise Error(f"a window of {tuple(sizes)} does not fit the padded shape {x.shape}")
        counts.append((length - dilation * (size - 1) - 1) // stride + 1)
    steps, lengths = tuple(map(int, (*strides, *dilations))), (*counts, *sizes)
    detail, shape = (steps, tuple(map(is_one, lengths))), (*x.shape[:first], *lengths)
    return x._computed(Node("windows", detail, x.dtype, shape, (x._read(),), lengths))


def _padded(x: Any, pairs: Pairs, fill: Any = 0) -> Any:
    if not any(size for pair in pairs for size in pair):
        return x
    return x.pad([*[None] * (x.ndim - len(pairs)), *pairs], fill)


def convolution(
    rank: int,
    x: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Any:
    """As torch's: `x` is ([batch,] channels, ...), and `weight` (out, channels / groups, ...)."""
    weight = x._operand(weight)
    if x.ndim == rank + 1:
        return convolution(rank, x[None], weight, bias, stride, padding, dilation, groups)[0]
    is_ranked = x.ndim == weight.ndim == rank + 2 and as_size(groups) > 0
    if not is_ranked or weight.shape[1] * groups != x.shape[1] or weight.shape[0] % groups:
        raise Error(f"cannot convolve {x.shape} with {weight.shape} in {groups} groups")
    sizes, strides = list(weight.shape[2:]), per_axis(stride, rank, "stride")
    dilations = per_axis(dilation, rank, "dilation")
    if padding == "same" and strides == [1] * rank:
        spans = [step * (size - 1) for step, size in zip(dilations, sizes, strict=True)]
        pairs = [(span // 2, span - span // 2) for span in spans]
    elif isinstance(padding, str) and padding != "valid":
        raise Error(f"padding is 'valid', numbers, or with no stride 'same', not {padding!r}")
    else:
        pairs = [(n, n) for n in per_axis(0 if padding == "valid" else padding, rank, "padding", 0)]
    dtype = promoted(x.dtype, weight.dtype)
    wide = x._as(promoted(dtype, dtypes.float32)) if kind_of(dtype) == 2 else x
    grouped = _padded(wide, pairs).unflatten(1, (groups, weight.shape[1]))
    filters = weight.unflatten(0, (groups, weight.shape[0] // groups))
    at, within = "xyz"[:rank], "uvw"[:rank]
    windows = _windows(grouped, sizes, strides, dilations)
    y = x.einsum(f"ngc{at}{within},goc{within}->ngo{at}", windows, filters).flatten(1, 2)
    if bias is not None:
        if (bias := x._operand(bias)).shape != weight.shape[:1]:
            raise Error(f"a bias of shape {bias.shape} does not fit the weight {weight.shape}")
        y = y + bias.reshape(-1, *[1] * rank)
    return y._as(dtype)


def pooled(
    rank: int, x: Any, window: tuple[Any, Any, Any, Any, bool], fill: Any, beyond: Any
) -> Any:
    """`fill` is the padding, and `beyond` what a last window may reach past that."""
    kernel_size, stride, padding, dilation, ceil_mode = window
    if x.ndim < rank:
        raise Error(f"cannot pool {rank} axes of {x.shape}")
    sizes, dilations = (
        per_axis(kernel_size, rank, "kernel_size"),
        per_axis(dilation, rank, "dilation"),
    )
    strides, pads = (
        per_axis(stride or kernel_size, rank, "stride"),
        per_axis(padding, rank, "padding", 0),
    )
    extras: Pairs = []
    for length, size, step, pad, gap in zip(
        x.shape[-rank:], sizes, strides, pads, dilations, strict=True
    ):
        if 2 * pad > (span := gap * (size - 1) + 1):
            raise Error(f"a padding of {padding} is more than half the window {kernel_size}")
        extra = (span - length - 2 * pad) % step if ceil_mode else 0
        extras.append((0, extra if extra and extra + pad < span else 0))
    x = _padded(_padded(x, [(pad, pad) for pad in pads], fill), extras, beyond)
    return _windows(x, sizes, strides, dilations)


def max_pool(
    rank: int,
    x: Any,
    kernel_size: Any = 2,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Any:
    """The maximum of each window of the last axes, as torch's."""
    least = (False, np.iinfo(x.dtype).min if kind_of(x.dtype) == 1 else 0, -inf)[kind_of(x.dtype)]
    least = float(finfo(x.dtype).min) if x.dtype == float8_e4m3fn else least  # It has no infinity.
    windows = pooled(rank, x, (kernel_size, stride, padding, dilation, ceil_mode), least, least)
    if not x.requires_grad:
        return windows.max(tuple(range(-rank, 0)))
    for _ in range(rank):  # As in torch, the first of equal elements gets all of the gradient.
        is_first = x.arange(windows.shape[-1]) == windows.argmax(-1, keepdim=True)
        windows = is_first.where(windows, 0).sum(-1)
    return windows


def avg_pool(
    rank: int,
    x: Any,
    kernel_size: Any = 2,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Any:
    """The mean of each window of the last axes, as torch's."""
    window, axes = (kernel_size, stride, padding, 1, ceil_mode), tuple(range(-rank, 0))
    wide = x._as(promoted(x.dtype, dtypes.float32))
    windows = pooled(rank, wide, window, 0, 0)
    count = prod(windows.shape[-rank:])
    if ceil_mode or not count_include_pad:
        ones = wide.ones(x.shape[-rank:], dtype=wide.dtype)
        count = pooled(rank, ones, window, int(count_include_pad), 0).sum(axes)
    means = windows.sum(axes) / count
    return means._as(x.dtype) if kind_of(x.dtype) == 2 else means
