"""Convolutions and pooling, as torch's: a product or a reduction over windows of the last axes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ....dialects import graph
from ....dialects.graph import Affine, Monoid
from ....dialects.limits import MAX_EXTENT
from ...common.dtypes import Number
from ...common.polynomials import Size, long_quotient, product
from ...common.refusal import Refusal
from .. import indexing, pointwise
from ..builder import Builder
from ..pointwise import binary
from ..values import Scalar, Tensor
from .products import contracted, product_dtype
from .reductions import extreme, floats, in_dtype, reduced, working_dtype
from .registry import builtin, flag_argument
from .shapes import full, reshaped


@dataclass(frozen=True)
class _Sliding:
    """How a window moves along one axis."""

    size: Size
    stride: int
    dilation: int
    before: Size = 0
    after: Size = 0

    @property
    def span(self) -> Size:
        return (self.size - 1) * self.dilation + 1


def _each(b: Builder, value: Any, count: int, name: str, least: int = 1) -> list[int]:
    """One number, or one for each axis."""
    given = value if isinstance(value, tuple) else (value,)
    items = [item.value if isinstance(item, Scalar) else item for item in given]
    numbers = [n for n in items if type(n) is int and least <= n <= MAX_EXTENT]
    if len(numbers) < len(items) or len(items) not in (1, count):
        raise Refusal(f"{name} is a compile-time integer from {least} up, or one for each axis")
    return numbers * (count // len(numbers))


def _padded(b: Builder, x: Tensor, slidings: Sequence[_Sliding], fill: Number) -> Tensor:
    last = enumerate(slidings, len(x.shape) - len(slidings))
    padded = {axis: each for axis, each in last if (each.before, each.after) != (0, 0)}
    if not padded:
        return x
    x = pointwise.laid_out(b, x, x.dtype, x.shape, list(padded))
    shape, offsets = list(x.shape), list[Any]([None] * len(x.shape))
    for axis, each in padded.items():
        shape[axis], offsets[axis] = each.before + shape[axis] + each.after, b.index(each.before)
    extents = indexing.in_ir_order(x, list(map(b.extent, shape)))
    element = b.value(pointwise.scalar(b, fill, x.dtype))
    op = graph.PadOp(x.value, indexing.in_ir_order(x, offsets), extents, element)
    return indexing.without_unit_axes(b, replace(x, shape=tuple(shape), value=b.emit(op)))


def _windows(b: Builder, x: Tensor, slidings: Sequence[_Sliding], fill: Number) -> Tensor:
    """The last axes count the windows, and new axes after them go through each."""
    x, rank = _padded(b, x, slidings, fill), len(slidings)
    first, sizes = len(x.shape) - rank, tuple(each.size for each in slidings)
    message = f"a window of {b.spell(sizes)} does not fit the padded {b.spell(x.shape[first:])}"
    counts: list[Size] = []
    for length, each in zip(x.shape[first:], slidings, strict=True):
        b.require_sizes(1, "sle", each.size, "a window cannot be empty")
        b.require_sizes(each.span, "sle", length, message)
        counts.append(b.quotient(length - each.span, each.stride) + 1)
    shape = (*x.shape[:first], *counts, *sizes)
    names = pointwise.axis_names(len(shape))
    extents = {name: b.extent(size) for name, size in zip(names, shape, strict=True) if size != 1}
    at = [Affine.of(name) if name in extents else Affine({}) for name in names]
    subscripts = at[:first] + [
        at[axis] * Affine.size(each.stride) + at[axis + rank] * Affine.size(each.dilation)
        for axis, each in enumerate(slidings, first)
    ]
    op = graph.GatherOp(x.value, indexing.in_ir_order(x, subscripts), tuple(extents), extents)
    return Tensor.in_order(x.dtype, shape, b.emit(op))


def _filter_slidings(
    b: Builder, sizes: Sequence[Size], stride: Any, padding: Any, dilation: Any
) -> list[_Sliding]:
    rank = len(sizes)
    strides, dilations = _each(b, stride, rank, "stride"), _each(b, dilation, rank, "dilation")
    slidings = list(map(_Sliding, sizes, strides, dilations))
    if padding == "same" and strides == [1] * rank:
        halves = [(each, b.quotient(each.span - 1, 2)) for each in slidings]
        return [replace(each, before=half, after=each.span - 1 - half) for each, half in halves]
    if isinstance(padding, str) and padding != "valid":
        raise Refusal(f"padding is 'valid', numbers, or with no stride 'same', not {padding!r}")
    pads = _each(b, 0 if padding == "valid" else padding, rank, "padding", least=0)
    return [replace(each, before=n, after=n) for each, n in zip(slidings, pads, strict=True)]


def _in_groups(b: Builder, x: Tensor, weight: Tensor, groups: Size) -> tuple[Tensor, Tensor]:
    """As (batch, group, channel, ...) and (group, filter, channel, ...)."""
    (batch, channels, *lengths), (filters, own, *sizes) = x.shape, weight.shape
    message = f"cannot convolve {b.spell(x.shape[1:])} with {b.spell(weight.shape)}"
    if groups == 1 and channels != own:
        raise Refusal(f"{message}: the channels must be provably equal")
    message += f" in {b.spell((groups,))[1:-1]} groups"
    b.require_sizes(1, "sle", groups, message)
    share = long_quotient(filters, groups) or pointwise.quotient(b, filters, groups)
    b.require_sizes(groups * own, "eq", channels, message)
    b.require_sizes(groups * share, "eq", filters, message)
    return (
        reshaped(b, x, (batch, groups, own, *lengths)),
        reshaped(b, weight, (groups, share, own, *sizes)),
    )


def _convolution(
    rank: int,
    b: Builder,
    value: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: Any = 1,
    *,
    acc_dtype: Any = None,
) -> Tensor:
    """`value` is ([batch,] channels, ...), and `weight` (filters, channels / groups, ...)."""
    x, weight = pointwise.tensor(b, value), pointwise.tensor(b, weight)
    if len(weight.shape) != rank + 2 or len(x.shape) not in (rank + 1, rank + 2):
        raise Refusal(
            f"expected a weight of rank {rank + 2}, and an input of that rank or one less, "
            f"got {b.describe(weight)} and {b.describe(x)}"
        )
    working = working_dtype(dtype := product_dtype(b, [x, weight], acc_dtype))
    slidings = _filter_slidings(b, weight.shape[2:], stride, padding, dilation)
    batch = x.shape[: -rank - 1]
    batched = in_dtype(b, x if batch else x.arranged([None, *range(rank + 1)]), working)
    grouped, filters = _in_groups(
        b, batched, in_dtype(b, weight, working), pointwise.bound(b, groups)
    )
    at, within = "xyz"[:rank], "uvw"[:rank]
    windows = _windows(b, grouped, slidings, 0), f"ngc{at}{within}"
    y = contracted(b, windows, (filters, f"goc{within}"), f"ngo{at}", working)
    y = reshaped(b, y, (*batch, weight.shape[0], *y.shape[3:]))
    if bias is not None:
        bias = pointwise.tensor(b, pointwise.with_dtype(b, bias, x.dtype, "the bias"))
        if bias.shape != weight.shape[:1]:
            raise Refusal(f"a bias of {b.spell(bias.shape)} does not fit {b.spell(weight.shape)}")
        y = binary(b, "+", y, in_dtype(b, bias, working).arranged([0, *[None] * rank]))
    return in_dtype(b, y, dtype)


def _pool_slidings(
    b: Builder, rank: int, x: Tensor, window: tuple[Any, Any, Any, Any], ceil_mode: Any
) -> list[_Sliding]:
    kernel_size, stride, padding, dilation = window
    if len(x.shape) < rank:
        raise Refusal(f"expected rank {rank} or more, got {b.describe(x)}")
    slidings: list[_Sliding] = []
    for size, step, pad, gap in zip(
        _each(b, kernel_size, rank, "kernel_size"),
        _each(b, kernel_size if stride is None else stride, rank, "stride"),
        _each(b, padding, rank, "padding", least=0),
        _each(b, dilation, rank, "dilation"),
        strict=True,
    ):
        if 2 * pad > (span := gap * (size - 1) + 1):
            raise Refusal(f"a padding of {pad} is more than half a window of {span}")
        # Room for a last window that overhangs, so long as it starts before the padding.
        overhang = min(step - 1, span - pad - 1) if flag_argument(b, ceil_mode) else 0
        slidings.append(_Sliding(size, step, gap, pad, pad + overhang))
    return slidings


def _pooled(
    b: Builder, monoid: Monoid, x: Tensor, slidings: Sequence[_Sliding], fill: Number
) -> Tensor:
    windows = _windows(b, x, slidings, fill)
    return reduced(b, monoid, windows, range(len(x.shape), len(windows.shape)))


def _max_pool(
    rank: int,
    b: Builder,
    value: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: Any = False,
) -> Tensor:
    x = pointwise.tensor(b, value)
    slidings = _pool_slidings(b, rank, x, (kernel_size, stride, padding, dilation), ceil_mode)
    return _pooled(b, Monoid.MAX, x, slidings, extreme(x.dtype, is_greatest=False))


def _average_pool(
    rank: int,
    b: Builder,
    value: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: Any = False,
    count_include_pad: Any = True,
) -> Tensor:
    x = floats(b, pointwise.tensor(b, value))
    slidings = _pool_slidings(b, rank, x, (kernel_size, stride, padding, 1), ceil_mode)
    wide = in_dtype(b, x, working_dtype(x.dtype))
    lengths, uncounted = x.shape[-rank:], slidings
    if flag_argument(b, count_include_pad):
        lengths = [n + each.before * 2 for n, each in zip(lengths, slidings, strict=True)]
        uncounted = [replace(each, before=0, after=each.after - each.before) for each in slidings]
    count: Any = product(each.size for each in slidings)
    if any(each.after != 0 for each in uncounted):
        ones = full(b, tuple(map(Scalar.of_size, lengths)), 1, wide.dtype)
        count = _pooled(b, Monoid.ADD, ones, uncounted, 0)
    return in_dtype(b, binary(b, "/", _pooled(b, Monoid.ADD, wide, slidings, 0), count), x.dtype)


for _rank in (1, 2, 3):
    builtin(f"conv{_rank}d")(partial(_convolution, _rank))
    builtin(f"max_pool{_rank}d")(partial(_max_pool, _rank))
    builtin(f"avg_pool{_rank}d")(partial(_average_pool, _rank))
