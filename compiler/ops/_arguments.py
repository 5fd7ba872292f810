"""What the ops share: reading their arguments, and keeping their compiled kernels."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from numbers import Real
from typing import Any

import numpy as np

from .. import api
from ..calling.interception import recorder
from ..calling.kernel import Kernel
from ..compiling.options import Options
from ..errors import BadTypeError, Error
from ..frontends.lazy.variables import value_of
from ..intent import language as I
from ..runtime import arrays
from ..runtime.arrays import Shape
from ..runtime.settings import find_target, target_for, target_settings
from ..targets import Target

_DTYPES: dict[tuple[type, Any], Any] = {}
"""Intent's dtype for each type and dtype of array that has been seen to hold floats."""
_MASK_DTYPES: dict[tuple[type, Any], Any] = {}

ABSENT = I.Constexpr[bool]
"""The annotation of a parameter that one form of a kernel has no use for. Calls leave it out."""


def _described(value: Any, name: str) -> tuple[Shape, np.dtype, str | None]:
    """Its shape, its dtype and its `own_element`. Reading a lazy tensor would prevent a replay."""
    if arrays.is_distributed(value):
        return (tuple(value.shape), *_described(value.to_local(), name)[1:])
    if not isinstance(value, arrays.Deferred):
        array = arrays.memory(value, name)
        return array.shape, array.dtype, arrays.own_element(value, array)
    # Where `jit` records an op's kernel and not the op, `int` ties the recording to these sizes.
    shape, element = arrays.outline(value, name)
    sizes = tuple(int(n) if recorder.get() else value_of(n, {}) for n in shape)
    return sizes, np.dtype(arrays.dtype_of(value)), element


def float_array(value: Any, name: str) -> tuple[Shape, Any]:
    """An argument's shape, and its dtype in the Intent language."""
    shape, _, element = _described(value, name)
    if element is None:
        raise BadTypeError(f"{name} must be an array of f16, bf16, f32 or f64")
    return shape, I.dtype(element)


def float_kind(value: Any, name: str) -> tuple[int, Any]:
    """The rank and the dtype alone, with no view made. The kernel's call checks the rest."""
    kind = type(value), getattr(value, "dtype", None)
    if dtype := _DTYPES.get(kind):
        return value.ndim, dtype
    shape, dtype = float_array(value, name)
    if kind[0] is np.ndarray or arrays.is_tensor(value):
        _DTYPES[kind] = dtype
    return len(shape), dtype


def shape_and_dtype(value: Any, name: str, axes: str) -> tuple[Shape, Any]:
    """Of four axes. Making a view takes as long as a small call, so this does without if it can."""
    if (type(value) is np.ndarray or arrays.is_torch(value)) and value.ndim == 4:
        return tuple(value.shape), float_kind(value, name)[1]
    shape, dtype = float_array(value, name)
    if len(shape) != 4:
        raise Error(f"{name} must have the axes ({axes}), but has shape {shape}")
    return shape, dtype


def is_split(value: Any, axis: int) -> bool:
    """Whether it is a DTensor of which ranks hold parts of this axis."""
    placements = value.placements if arrays.is_distributed(value) else ()
    return any(getattr(each, "dim", None) == axis for each in placements)


def mask_kind(mask: Any) -> tuple[Shape, Any]:
    """The shape and the dtype of an array of bool or of floats."""
    kind = type(mask), getattr(mask, "dtype", None)
    if dtype := _MASK_DTYPES.get(kind):
        return tuple(mask.shape), dtype
    shape, own, element = _described(mask, "mask")
    if not (element or own == np.bool_) or not arrays.is_array(mask):
        raise BadTypeError("mask must be an array of bool, or of floats to add to the scores")
    dtype = I.dtype(element) if element else I.bool
    if kind[0] is np.ndarray or arrays.is_torch(mask):
        _MASK_DTYPES[kind] = dtype
    return shape, dtype


def integer_dtype(value: Any, name: str) -> Any:
    if (dtype := arrays.dtype_of(value)) is None:
        dtype = arrays.memory(value, name).dtype
    if not arrays.is_array(value) or dtype.kind not in "iu":
        raise BadTypeError(f"{name} must be an array of integers")
    return I.dtype(f"{dtype.kind}{8 * dtype.itemsize}")


def scalar_kind(value: Any, name: str) -> tuple[Any, Any]:
    """A number and None, or an array of no axes, which autograd may follow, and its dtype."""
    if isinstance(value, (float, Real)):
        return float(value), None
    if not arrays.is_array(value) or (kind := float_kind(value, name))[0]:
        raise Error(f"{name} must be a number, an array of floats with no axes, or None")
    return value, kind[1]


def row_axes(rank: int) -> tuple[str, ...]:
    if not rank:
        raise Error("x needs at least one axis")
    return (*(f"rows{axis}" for axis in range(rank - 1)), "width")


def accumulator(dtype: Any) -> Any:
    return I.f64 if dtype == I.f64 else I.f32


def factor_type(dtype: Any, beside: Any, target: str | None) -> Any:
    """What to round a factor to, for a product with an array of `dtype` that lies beside this one.

    Rounding to 16 bits loses a little, so it is done only where the product is then faster.
    """
    if dtype not in (I.f16, I.bf16):
        return dtype
    beside = beside.to_local() if arrays.is_distributed(beside) else beside
    is_on_host = isinstance(beside, arrays.Deferred) or getattr(beside, "is_cpu", False)
    device = [] if is_on_host else [arrays.memory(beside, "q")]
    is_faster = target_for(device, find_target(target)).multiplies(
        "f16" if dtype == I.f16 else "bf16"
    )
    return dtype if is_faster else I.f32


@cache
def _compiled(make: Callable[..., Any], arguments: tuple[Any, ...], target: Target) -> Kernel:
    program = make(*arguments)
    declared = getattr(program, "__annotations__", {})
    absent = {name: False for name, annotation in declared.items() if annotation is ABSENT}
    return api.as_kernel(api.as_program(program, absent), Options(target))


@lru_cache(1024)
def _chosen(make: Callable[..., Any], arguments: Any, target: str | None, settings: Any) -> Kernel:
    return _compiled(make, arguments, find_target(target))


def compiled(make: Callable[..., Any], *arguments: Any, target: str | None) -> Kernel:
    """The kernel for the program that `make` gives for these arguments."""
    name = target if target is None or isinstance(target, str) else repr(target)
    return _chosen(make, arguments, name, target_settings())
