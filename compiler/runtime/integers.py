"""Inputs whose declared type is an integer, which must hold each of their values."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import BadValueError
from . import arrays
from .arrays import Array

_EXACT_BELOW = 2**53
"""A float past this may have been rounded already, as when a list mixes it with integers."""


def _limits(dtype: np.dtype, is_unsigned: bool) -> tuple[int, int]:
    if dtype.kind == "b":
        return 0, 1
    half = 2 ** (8 * dtype.itemsize - 1)
    return -half, half * (1 + is_unsigned) - 1


def _misfit(values: np.ndarray, least: int, most: int) -> Any:
    if values.dtype.kind not in "biu":
        with np.errstate(all="ignore"):
            values = values.astype(np.promote_types(values.dtype, np.float64))
            is_whole = (np.floor(values) == values) & (np.abs(values) < _EXACT_BELOW)
        if not is_whole.all():
            return values[~is_whole][0]
    ends = (int(values.min()), int(values.max())) if values.size else ()
    return next((end for end in ends if not least <= end <= most), None)


def fitted(array: Array, element: str, role: str, is_unsigned: bool) -> Array:
    """The same values as integers of any type, unless `element` cannot hold one of them."""
    dtype = arrays.DTYPES[element]
    if array.dtype.kind in "biu" and np.can_cast(array.dtype, dtype):
        return array
    if (misfit := _misfit(arrays.on_host(array, role), *_limits(dtype, is_unsigned))) is not None:
        raise BadValueError(f"{role} is declared as {element}, which cannot hold {misfit}")
    return array if array.dtype.kind in "biu" else arrays.copied(array, np.dtype(np.int64))
