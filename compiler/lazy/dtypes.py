"""The element types of lazy tensors, which are NumPy's, and how they mix."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np

from ..dialects.float8s import FLOAT8S
from ..errors import BadTypeError


class dtypes:
    float8_e4m3fn = FLOAT8S["f8e4m3fn"]
    float8_e5m2 = FLOAT8S["f8e5m2"]
    float16 = half = np.dtype(np.float16)
    bfloat16 = np.dtype(ml_dtypes.bfloat16)
    float32 = float = default_float = np.dtype(np.float32)
    float64 = double = np.dtype(np.float64)
    int8, int16, int64 = map(np.dtype, ("i1", "i2", "i8"))
    int32 = int = default_int = np.dtype(np.int32)
    uint8, uint16, uint32, uint64 = map(np.dtype, ("u1", "u2", "u4", "u8"))
    bool = np.dtype(np.bool_)


_ALL = {value for value in vars(dtypes).values() if isinstance(value, np.dtype)}
_NOT_IN_NUMPY = (dtypes.bfloat16, *FLOAT8S.values())
_LIMITS = {each: (np.iinfo(each).min, np.iinfo(each).max) for each in _ALL if each.kind in "iu"}


def as_dtype(value: Any) -> np.dtype:
    try:
        dtype = np.dtype(value)
        dtype = dtype if dtype in _NOT_IN_NUMPY else dtype.newbyteorder("=")
    except TypeError:
        dtype = None
    if dtype is None or dtype not in _ALL:
        raise BadTypeError(f"a tensor holds floats, integers or bool, not {value!r}")
    return dtype


def kind_of(dtype: np.dtype) -> int:
    """0 for bool, 1 for integers and 2 for floats."""
    return {"b": 0, "i": 1, "u": 1}.get(dtype.kind, 2)


def holds(dtype: np.dtype, *numbers: Any) -> bool:
    """Whether no number is outside the range of an integer dtype."""
    if kind_of(dtype) != 1:
        return True
    low, high = _LIMITS[dtype]
    return all(low <= number <= high for number in numbers)


def default_for(number: Any) -> np.dtype:
    if isinstance(number, bool):
        return dtypes.bool
    return dtypes.float32 if isinstance(number, float) else dtypes.int32


def promoted(a: np.dtype, b: np.dtype) -> np.dtype:
    """As in torch, a float beside an integer keeps its width."""
    if a == b or kind_of(a) != kind_of(b):
        return max(a, b, key=kind_of)
    return np.promote_types(*(dtypes.float32 if each in _NOT_IN_NUMPY else each for each in (a, b)))


def accumulator(dtype: np.dtype) -> np.dtype:
    """What a dtype is reduced in. The IR orders integers as signed."""
    if kind_of(dtype) == 2:
        return promoted(dtype, dtypes.float32)
    return dtypes.int32 if dtype.itemsize < 4 or dtype == dtypes.int32 else dtypes.int64
