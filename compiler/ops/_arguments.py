"""What the ops share: reading their arguments, and keeping their compiled kernels."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from .. import api
from ..calling.kernel import Kernel
from ..compiling.options import Options
from ..errors import BadTypeError, Error
from ..intent import language as I
from ..runtime import arrays
from ..runtime.settings import find_target, target_for, target_settings
from ..targets import Target

_DTYPES: dict[tuple[type, Any], Any] = {}
"""Intent's dtype for each type and dtype of array that has been seen to hold floats."""
_MASK_DTYPES: dict[tuple[type, Any], Any] = {}


def float_array(value: Any, name: str, axes: str | None = None) -> tuple[arrays.Array, Any]:
    """An argument's memory, and its dtype in the Intent language. `axes` names them, by commas."""
    array = arrays.memory(value, name)
    if (element := arrays.own_element(value, array)) is None:
        raise BadTypeError(f"{name} must be an array of f16, bf16, f32 or f64")
    if axes and array.ndim != len(axes.split(",")):
        raise Error(f"{name} must have the axes ({axes}), but has shape {array.shape}")
    return array, I.dtype(element)


def float_kind(value: Any, name: str) -> tuple[int, Any]:
    """The rank and the dtype alone, with no view made. The kernel's call checks the rest."""
    kind = type(value), getattr(value, "dtype", None)
    if dtype := _DTYPES.get(kind):
        return value.ndim, dtype
    array, dtype = float_array(value, name)
    if kind[0] is np.ndarray or arrays.is_torch(value):
        _DTYPES[kind] = dtype
    return array.ndim, dtype


def shape_and_dtype(value: Any, name: str, axes: str) -> tuple[tuple[int, ...], Any]:
    """Of four axes. Making a view takes as long as a small call, so this does without if it can."""
    if (type(value) is np.ndarray or arrays.is_torch(value)) and value.ndim == 4:
        return tuple(value.shape), float_kind(value, name)[1]
    array, dtype = float_array(value, name, axes)
    return array.shape, dtype


def mask_kind(mask: Any) -> tuple[tuple[int, ...], Any]:
    """The shape and the dtype of an array of bool or of floats."""
    kind = type(mask), getattr(mask, "dtype", None)
    if dtype := _MASK_DTYPES.get(kind):
        return tuple(mask.shape), dtype
    array = arrays.memory(mask, "mask")
    element = "bool" if array.dtype == np.bool_ else arrays.own_element(mask, array)
    if element is None or not arrays.is_array(mask):
        raise BadTypeError("mask must be an array of bool, or of floats to add to the scores")
    dtype = I.bool if element == "bool" else I.dtype(element)
    if kind[0] is np.ndarray or arrays.is_torch(mask):
        _MASK_DTYPES[kind] = dtype
    return array.shape, dtype


def accumulator(dtype: Any) -> Any:
    return I.f64 if dtype == I.f64 else I.f32


def factor_type(dtype: Any, beside: Any, target: str | None) -> Any:
    """What to round a factor to, for a product with an array of `dtype` that lies beside this one.

    Rounding to 16 bits loses a little, so it is done only where the product is then faster.
    """
    if dtype not in (I.f16, I.bf16):
        return dtype
    is_on_host = isinstance(beside, arrays.Deferred) or getattr(beside, "is_cpu", False)
    device = [] if is_on_host else [arrays.memory(beside, "q")]
    is_faster = target_for(device, find_target(target)).multiplies(
        "f16" if dtype == I.f16 else "bf16"
    )
    return dtype if is_faster else I.f32


@cache
def _compiled(make: Callable[..., Any], arguments: tuple[Any, ...], target: Target) -> Kernel:
    return api.as_kernel(api.as_program(make(*arguments)), Options(target))


@lru_cache(1024)
def _chosen(make: Callable[..., Any], arguments: Any, target: str | None, settings: Any) -> Kernel:
    return _compiled(make, arguments, find_target(target))


def compiled(make: Callable[..., Any], *arguments: Any, target: str | None) -> Kernel:
    """The kernel for the program that `make` gives for these arguments."""
    name = target if target is None or isinstance(target, str) else repr(target)
    return _chosen(make, arguments, name, target_settings())
