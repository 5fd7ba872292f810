"""Putting an axis in order. NaN is the greatest, and equal elements always keep their order."""

from __future__ import annotations

from typing import Any

from ....dialects.graph import ArgsortOp
from ...common.dtypes import INDEX
from ...common.polynomials import Size
from .. import indexing, pointwise
from ..builder import Builder
from ..values import Tensor
from .reductions import in_dtype, in_signed_order, working_dtype
from .registry import axis_argument, builtin, flag_argument


def _order(b: Builder, value: Tensor, axis: int, count: Size, is_descending: bool) -> Tensor:
    """Where the first `count` elements are."""
    keys = in_signed_order(b, in_dtype(b, value, working_dtype(value.dtype)))
    keys = pointwise.laid_out(b, keys, keys.dtype, keys.shape, [axis])
    own_axis = keys.axes[axis]
    assert own_axis is not None
    op = ArgsortOp(keys.value, own_axis, b.extent(count), is_descending)
    shape = (*value.shape[:axis], count, *value.shape[axis + 1 :])
    return indexing.without_unit_axes(b, Tensor(INDEX, shape, b.emit(op), keys.axes))


def _taken(b: Builder, value: Tensor, axis: int, positions: Tensor) -> Tensor:
    places = indexing.own_positions(b, positions.shape)
    return indexing.read(b, value, [*places[:axis], positions, *places[axis + 1 :]])


@builtin("argsort")
def _argsort(
    b: Builder, value: Any, axis: Any = -1, descending: Any = False, stable: Any = True
) -> Tensor:
    value, _ = pointwise.tensor(b, value), flag_argument(b, stable)
    axis = axis_argument(b, axis, len(value.shape))
    return _order(b, value, axis, value.shape[axis], flag_argument(b, descending))


@builtin("sort")
def _sort(
    b: Builder, value: Any, axis: Any = -1, descending: Any = False, stable: Any = True
) -> tuple[Tensor, Tensor]:
    positions = _argsort(b, value := pointwise.tensor(b, value), axis, descending, stable)
    return _taken(b, value, axis_argument(b, axis, len(value.shape)), positions), positions


@builtin("topk")
def _topk(
    b: Builder, value: Any, k: Any, axis: Any = -1, largest: Any = True, sorted: Any = True
) -> tuple[Tensor, Tensor]:
    value, count, _ = pointwise.tensor(b, value), pointwise.bound(b, k), flag_argument(b, sorted)
    axis = axis_argument(b, axis, len(value.shape))
    b.require_sizes(0, "sle", count, "k cannot be negative")
    message = f"axis {axis} of {b.spell(value.shape)} has fewer than k elements"
    b.require_sizes(count, "sle", value.shape[axis], message)
    positions = _order(b, value, axis, count, flag_argument(b, largest))
    return _taken(b, value, axis, positions), positions
