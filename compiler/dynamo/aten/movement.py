"""Views, joins, and reads and writes by position."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...frontends.lazy.variables import is_one
from ...lazy.dtypes import dtypes, kind_of
from ...lazy.elementwise import broadcast_shape
from ...lazy.tensor import Tensor
from .table import (
    TABLE,
    Reshaped,
    Value,
    aten,
    axes_of,
    base_of,
    cast,
    forced,
    lowers,
    prims,
    require,
    reshaped,
)

_BEYOND = 2**62
"""torch's end of a slice that has none."""

SAME = aten.alias, aten.clone, aten.detach, aten.lift_fresh_copy, aten.lift_fresh
lowers(*SAME, defers=True)(lambda _, x, **__: x)


@lowers(aten.view.default, aten._unsafe_view, aten.reshape, defers=True)
def _view(_: np.dtype, x: Value, shape: Sequence[Any]) -> Value:
    total, rest = base_of(x).numel(), 1
    is_open = [type(size) is int and size == -1 for size in shape]
    for size, is_left in zip(shape, is_open, strict=True):
        rest *= 1 if is_left else size
    return reshaped(x, [total // rest if o else n for n, o in zip(shape, is_open, strict=True)])


@lowers(aten.permute, defers=True)
def _permute(_: np.dtype, x: Value, order: Sequence[int]) -> Value:
    if isinstance(x, Reshaped) and (groups := x.groups):
        moved = x.base._arranged([axis for each in order for axis in groups[each]])
        own = reshaped(moved, [x.shape[each] for each in order])
        return replace(own, permutes=(x, order)) if isinstance(own, Reshaped) else own
    return forced(x).permute(list(order))


@lowers(aten.expand, defers=True)
def _expand(_: np.dtype, x: Value, shape: Sequence[Any], implicit: bool = False) -> Value:
    pairs = zip(shape, x.shape, strict=False)
    is_same = len(shape) == len(x.shape) and all(new in (-1, old) for new, old in pairs)
    return x if is_same else forced(x).expand(list(shape))


@lowers(prims.broadcast_in_dim)
def _broadcast(_: np.dtype, x: Tensor, shape: Sequence[Any], places: list[int]) -> Tensor:
    order = [places.index(axis) if axis in places else None for axis in range(len(shape))]
    return x._arranged(order).expand(list(shape))


@lowers(aten.squeeze)
def _squeeze(_: np.dtype, x: Tensor, dims: Any = None) -> Tensor:
    dropped = [axis for axis in axes_of(x, dims) if x.shape[axis] == 1 and dims != []]
    return x._arranged(axis for axis in range(x.ndim) if axis not in dropped)


def _at(x: Tensor, dim: int, term: Any) -> Tensor:
    return x[(*[slice(None)] * x._axis(dim), term)]


@lowers(aten.slice.Tensor)
def _slice(
    _: Any, x: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: Any = 1
) -> Any:
    return _at(x, dim, slice(start, None if type(end) is int and end >= _BEYOND else end, step))


lowers(aten.unsqueeze)(lambda _, x, dim: x.unsqueeze(dim))
lowers(aten.select.int)(lambda _, x, dim, index: _at(x, dim, index))
lowers(aten.split_with_sizes)(lambda _, x, sizes, dim=0: x.split(list(sizes), dim))
lowers(aten.flip)(lambda _, x, dims: x.flip(axes_of(x, dims)) if dims else x)
lowers(aten.repeat)(lambda _, x, counts: x.repeat(list(counts)))


@lowers(aten.diagonal.default)
def _diagonal(_: np.dtype, x: Tensor, offset: Any = 0, first: int = 0, second: int = 1) -> Tensor:
    pair = x._axis(first), x._axis(second)
    x = x._arranged([*(axis for axis in range(x.ndim) if axis not in pair), *pair])
    x = x[..., max(-offset, 0) :, max(offset, 0) :]
    return x[..., (at := x._positions(min(x.shape[-2:]))), at]


@lowers(aten.cat.default)
def _cat(dtype: np.dtype, tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    real = [x for x in tensors if x.ndim > 1 or x.shape[0] != 0] or tensors[:1]
    first, *others = [x._as(dtype) for x in real if x.shape[dim] != 0] or [real[0]]
    return first.cat(*others, dim=dim) if others else first


@lowers(aten.constant_pad_nd)
def _pad(dtype: np.dtype, x: Tensor, margins: Sequence[Any], value: Any = 0) -> Tensor:
    pairs = list(zip(margins[::2], margins[1::2], strict=True))
    fill = (bool, int, float)[kind_of(dtype)](value)
    return x.pad([*[None] * (x.ndim - len(pairs)), *reversed(pairs)], fill)


@lowers(aten.slice_scatter)
def _slice_scatter(
    dtype: np.dtype, x: Tensor, part: Tensor, dim: int = 0, *window: Any, **named: Any
) -> Tensor:
    start, _, step = (*window, *(None, None, 1)[len(window) :])
    start, step, size = named.get("start", start) or 0, named.get("step", step), x.shape[dim]
    start = max(start + size, 0) if start < 0 else min(start, size)
    axis, part = x._axis(dim), part._as(dtype)
    if part.shape[axis] == 0:
        return x
    if not is_one(step):
        return x._scattered(
            [axis], [x._positions(part.shape[axis]) * step + start], _first(part, axis), False
        )
    margins = (
        [None] * axis + [(start, size - start - part.shape[axis])] + [None] * (x.ndim - axis - 1)
    )
    at = x._along(axis, x.ndim, size)
    return ((at >= start) & (at < start + part.shape[axis])).where(part.pad(margins, False), x)


def _first(x: Tensor, axis: int) -> Tensor:
    return x._arranged([axis, *(each for each in range(x.ndim) if each != axis)])


@lowers(aten.select_scatter)
def _select_scatter(dtype: np.dtype, x: Tensor, part: Tensor, dim: int, at: Any) -> Tensor:
    axis = x._axis(dim)
    is_there = x._along(axis, x.ndim, x.shape[axis]) == (at + x.shape[axis] if at < 0 else at)
    return is_there.where(part._as(dtype).unsqueeze(axis), x)


@lowers(aten.diagonal_scatter)
def _diagonal_scatter(
    dtype: np.dtype, x: Tensor, part: Tensor, offset: Any = 0, first: int = 0, second: int = 1
) -> Tensor:
    if part.shape[-1] == 0:
        return x
    pair, start = (x._axis(first), x._axis(second)), max(-offset, 0)
    margins = start, x.shape[pair[0]] - start - part.shape[-1]
    by_row = part._as(dtype).pad([*[None] * (part.ndim - 1), margins], False)
    order = [*(axis for axis in range(x.ndim) if axis not in pair), *pair]
    row, column = (x._along(axis, x.ndim, x.shape[axis]) for axis in pair)
    spread = by_row.unsqueeze(-1)._arranged(map(order.index, range(x.ndim)))
    return (column - row == offset).where(spread, x)


def _unwrapped(positions: Tensor) -> Tensor:
    """For the ops to which a negative position is an error. This one is out of range still."""
    return (positions < 0).where(-_BEYOND, positions._as(dtypes.int64))


def _with_axis(x: Any) -> Any:
    return x[None] if isinstance(x, Tensor) and not x.ndim else x


@lowers(aten.embedding)
def _embedding(_: np.dtype, table: Tensor, ids: Tensor, *__: Any) -> Tensor:
    return table[_unwrapped(_with_axis(ids))].reshape(*ids.shape, table.shape[1])


@lowers(aten.index_select)
def _index_select(_: np.dtype, x: Tensor, dim: int, at: Tensor) -> Tensor:
    picked = _with_axis(x).index_select(dim, _unwrapped(_with_axis(at)))
    return picked if x.ndim else picked.reshape(())


@lowers(aten.gather.default)
def _gather(_: np.dtype, x: Tensor, dim: int, at: Tensor, sparse_grad: bool = False) -> Tensor:
    return _with_axis(x).gather(dim, _unwrapped(_with_axis(at))).reshape(at.shape)


def _is_one_a_row(at: Tensor, x: Tensor, axis: int) -> bool:
    """Then a scatter is a comparison, and needs no memory."""
    return at.shape == (*x.shape[:axis], 1, *x.shape[axis + 1 :]) and x.numel() != 0


def _scatter(is_added: bool, x: Tensor, dim: int, at: Tensor, source: Any) -> Tensor:
    if not isinstance(source, Tensor):
        source = (bool, int, float)[kind_of(x.dtype)](source)
    at, source = _unwrapped(_with_axis(at)), cast(_with_axis(source), x.dtype)
    if not isinstance(source, Tensor) and x.ndim > 1 and _is_one_a_row(at, x, axis := x._axis(dim)):
        checked = x._positions(x.shape[axis])[at]
        return (x._along(axis, x.ndim, x.shape[axis]) == checked).where(source, x)
    return _with_axis(x)._scatter(dim, at, source, is_added).reshape(x.shape)


lowers(aten.scatter.src, aten.scatter.value)(lambda _, *given: _scatter(False, *given))
lowers(aten.scatter_add.default)(lambda _, *given: _scatter(True, *given))


@lowers(aten.scatter_reduce.two)
def _scatter_reduce(
    _: np.dtype,
    x: Tensor,
    dim: int,
    at: Tensor,
    source: Tensor,
    how: str,
    include_self: bool = True,
) -> Tensor:
    require(how == "sum" or (how == "mean" and kind_of(x.dtype) == 2))
    total = _scatter(True, x if include_self else _scatter(False, x, dim, at, 0), dim, at, source)
    if how == "sum":
        return total
    counts = _scatter(True, x.full_like(int(include_self), dtypes.int64), dim, at, 1)
    return total / counts.maximum(1)


def _subscripts(indices: Sequence[Tensor | None]) -> tuple[list[int], list[Tensor], int]:
    """The axes that are indexed, their positions, and where their axes start in what is picked."""
    axes = [axis for axis, each in enumerate(indices) if each is not None]
    positions = [each for each in indices if each is not None]
    require(axes and all(each.dtype in (dtypes.int32, dtypes.int64) for each in positions))
    return axes, positions, axes[0] if axes[-1] - axes[0] < len(axes) else 0


@lowers(aten.index.Tensor, aten._unsafe_index.Tensor)
def _index(_: np.dtype, x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    _subscripts(indices)
    return x[tuple(slice(None) if each is None else each for each in indices)]


@lowers(aten.index_put.default, aten._unsafe_index_put)
def _index_put(
    dtype: np.dtype, x: Tensor, indices: Sequence[Any], values: Tensor, accumulate: bool = False
) -> Tensor:
    first = indices[0]
    if not indices[1:] and first.dtype == dtypes.bool and not values.ndim:
        mask = first._arranged([*range(first.ndim), *[None] * (x.ndim - first.ndim)])
        return mask.where(x + values._as(dtype) if accumulate else values._as(dtype), x)
    axes, positions, start = _subscripts(indices)
    rows = x._as_rows(values._as(dtype), axes, positions, start)
    return x._scattered(axes, positions, rows, accumulate)


@lowers(aten.masked_scatter)
def _masked_scatter(_: np.dtype, x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    require(source.numel() != 0)
    shape = broadcast_shape(x.shape, mask.shape)
    flat = mask.expand(shape).flatten()
    at = flat.where(flat.cumsum() - 1, 0)
    return mask.where(source.flatten()[at].reshape(shape), x)


@lowers(aten.embedding_dense_backward)
def _embedding_backward(
    _: np.dtype, g: Tensor, ids: Tensor, count: Any, padding: Any, by_frequency: bool
) -> Tensor:
    require(not by_frequency)
    rows = (ids == padding)[..., None].where(0, g) if padding >= 0 else g
    return g.zeros(count, g.shape[-1], dtype=g.dtype)._scattered([0], [ids], rows, True)


def _put_in_place(x: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> bool:
    if any(each is not None and each.dtype == dtypes.bool for each in indices):
        return False
    axes, positions, start = _subscripts(indices)
    rows = x._as_rows(values._as(x.dtype), axes, positions, start)
    x._scatter_in_place(axes, positions, rows, accumulate)
    return True


def _assign_in_place(
    view: Callable[..., Any], x: Tensor, part: Tensor, *at: Any, **named: Any
) -> bool:
    view(x.dtype, x, *at, **named).assign(part._as(x.dtype)._copy())
    return True


IN_PLACE: dict[Any, Callable[..., bool]] = {
    aten.index_put.default: _put_in_place,
    aten.slice_scatter.default: partial(_assign_in_place, _slice),
    aten.select_scatter.default: partial(_assign_in_place, TABLE[aten.select.int].formula),
}
"""The ops that change a part of their first operand, as writes to it. Each says if it could."""
