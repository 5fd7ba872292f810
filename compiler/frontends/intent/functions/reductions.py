"""Reductions by a built-in operation."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects import math

from ....dialects.graph import Access, Monoid, ReduceOp
from ...common.dtypes import BOOL, F32, I32, INDEX, U32, DType
from ...common.refusal import Refusal
from .. import pointwise
from ..builder import Builder
from ..pointwise import binary
from ..values import Scalar, Tensor
from .registry import axes_argument, axis_argument, builtin, dtype_argument


def working_dtype(dtype: DType) -> DType:
    """What a dtype is summed in: nothing narrower than 32 bits."""
    if dtype.bits >= 32:
        return dtype
    return F32 if dtype.is_float else U32 if dtype.kind == "unsigned" else I32


def extreme(dtype: DType, is_greatest: bool) -> float:
    if dtype.name == "f8e4m3fn":  # It has no infinity.
        return 448.0 if is_greatest else -448.0
    if dtype.is_float:
        return float("inf" if is_greatest else "-inf")
    if dtype == BOOL:
        return is_greatest
    return dtype.integers[-1 if is_greatest else 0]


def accumulated(b: Builder, value: Any, acc_dtype: Any, widens: bool) -> Tensor:
    """A reduction's operand, in the dtype of its result."""
    value = pointwise.tensor(b, value)
    if acc_dtype is not None:
        dtype = dtype_argument(b, acc_dtype)
    elif widens and value.dtype == BOOL:
        raise Refusal("a sum of bool needs an acc_dtype")
    else:
        dtype = working_dtype(value.dtype) if widens else value.dtype
    return in_dtype(b, value, dtype)


def in_signed_order(b: Builder, value: Tensor) -> Tensor:
    """The IR orders integers as signed. Flipping the top bit carries one order into the other."""
    is_unsigned = value.dtype.kind == "unsigned"
    return binary(b, "^", value, 2 ** (value.dtype.bits - 1)) if is_unsigned else value


def in_dtype(b: Builder, value: Tensor, dtype: DType) -> Tensor:
    return pointwise.tensor(b, pointwise.cast(b, value, dtype))


def floats(b: Builder, value: Tensor) -> Tensor:
    if not value.dtype.is_float:
        raise Refusal(f"expected floats, got {b.describe(value)}: use I.cast")
    return value


def reduced(b: Builder, monoid: Monoid, value: Tensor, axes: Sequence[int]) -> Tensor:
    dtype, names = value.dtype, pointwise.axis_names(len(value.shape))
    kept = [axis for axis in range(len(names)) if axis not in axes]
    if all(value.axes[axis] is None for axis in axes):
        return value.arranged(kept)
    working, is_ordering = working_dtype(dtype), monoid in (Monoid.MAX, Monoid.MIN)
    source = in_dtype(b, value, working)
    source = in_signed_order(b, source) if is_ordering else source
    indices = tuple(names[axis] for axis in kept if value.axes[axis] is not None)
    op = ReduceOp(monoid, Access(source.value, source.indices(names)), indices)
    result: Any = Tensor.in_order(working, [value.shape[axis] for axis in kept], b.emit(op))
    result = in_signed_order(b, result) if is_ordering else result
    if dtype == BOOL:
        return binary(b, ">", result, 0)
    if is_ordering and dtype.is_integer and dtype != working:  # An empty axis gave a wider extreme.
        is_max = monoid is Monoid.MAX
        result = binary(b, "maximum" if is_max else "minimum", result, extreme(dtype, not is_max))
    return in_dtype(b, result, dtype)


def settled(b: Builder, result: Tensor) -> Scalar | Tensor:
    """With no axis left, the result of a reduction is a scalar."""
    return result if result.shape else pointwise.scalar(b, result)


def reduce_by(b: Builder, monoid: Monoid, value: Tensor, axis: Any) -> Scalar | Tensor:
    return settled(b, reduced(b, monoid, value, axes_argument(b, axis, len(value.shape))))


@builtin("reduce.sum")
def _sum(b: Builder, value: Any, axis: Any, acc_dtype: Any = None) -> Any:
    return reduce_by(b, Monoid.ADD, accumulated(b, value, acc_dtype, widens=True), axis)


def _extreme(monoid: Monoid, b: Builder, value: Any, axis: Any, acc_dtype: Any = None) -> Any:
    return reduce_by(b, monoid, accumulated(b, value, acc_dtype, widens=False), axis)


def _truths(b: Builder, value: Any) -> Tensor:
    return pointwise.tensor(b, pointwise.with_dtype(b, value, BOOL, "the operand"))


@builtin("reduce.any")
def _any(b: Builder, value: Any, axis: Any) -> Any:
    return reduce_by(b, Monoid.MAX, _truths(b, value), axis)


@builtin("reduce.all")
def _all(b: Builder, value: Any, axis: Any) -> Any:
    return reduce_by(b, Monoid.MIN, _truths(b, value), axis)


def _restored(result: Tensor, axes: Sequence[int]) -> Tensor:
    """With each reduced axis back as one of size 1, so that it broadcasts to the operand."""
    kept, rank = iter(range(len(result.shape))), len(result.shape) + len(axes)
    return result.arranged([None if axis in axes else next(kept) for axis in range(rank)])


def _arg_extreme(monoid: Monoid, b: Builder, value: Any, axis: Any, acc_dtype: Any = None) -> Any:
    """Two reductions that vectorise: the extreme, then the least position that has it."""
    value = accumulated(b, value, acc_dtype, widens=False)
    rank = len(value.shape)
    axis = axis_argument(b, axis, rank)
    peak = reduced(b, monoid, value, [axis])
    is_peak = binary(b, "==", value, _restored(peak, [axis]))
    if value.dtype.is_float:
        is_peak = binary(b, "|", is_peak, binary(b, "!=", value, value))
    positions = pointwise.positions(b, value.shape[axis]).arranged([0, *[None] * (rank - axis - 1)])
    candidates = pointwise.select(b, is_peak, positions, extreme(INDEX, is_greatest=True))
    return settled(b, peak), reduce_by(b, Monoid.MIN, pointwise.tensor(b, candidates), axis)


for _monoid in (Monoid.MAX, Monoid.MIN):
    builtin(f"reduce.{_monoid.value}")(partial(_extreme, _monoid))
    builtin(f"arg_reduce.{_monoid.value}")(partial(_arg_extreme, _monoid))


@builtin("logsumexp")
def _logsumexp(b: Builder, value: Any, axis: Any, acc_dtype: Any = None) -> Any:
    value = floats(b, accumulated(b, value, acc_dtype, widens=False))
    axes, working = axes_argument(b, axis, len(value.shape)), working_dtype(value.dtype)
    wide, largest = in_dtype(b, value, working), float(np.finfo(f"float{working.bits}").max)
    # A finite shift keeps inf - inf out of a row whose maximum is infinite.
    peak = reduced(b, Monoid.MAX, wide, axes)
    shift = binary(b, "minimum", binary(b, "maximum", peak, -largest), largest)
    shifted = binary(b, "-", wide, _restored(shift, axes))
    terms = pointwise.tensor(b, pointwise.apply(b, math.ExpOp, working, (shifted, working)))
    total = reduced(b, Monoid.ADD, terms, axes)
    result = binary(b, "+", pointwise.apply(b, math.LogOp, working, (total, working)), shift)
    return settled(b, in_dtype(b, result, value.dtype))
