"""What the vector unit's functions compute, on tiles of NumPy's f32."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np

from ...dialects.tt.hardware import EDGE

TILE = (EDGE, EDGE)
_DOWN, _ACROSS = np.indices(TILE, np.float32, sparse=True)
_MONOIDS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def rounded(tile: np.ndarray, dtype: Any = ml_dtypes.bfloat16) -> np.ndarray:
    return tile.astype(dtype).astype(np.float32)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("abs", "cos", "exp", "exp2", "floor", "log", "log1p")},
    **{name: getattr(np, name) for name in ("negative", "sin", "sqrt", "tanh", "transpose")},
    "asin": np.arcsin,
    "erf": np.vectorize(math.erf, [np.float32]),
    "erfc": np.vectorize(math.erfc, [np.float32]),
    **_MONOIDS,
    "sub": np.subtract,
    "div": np.divide,
    "pow": np.power,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "add_scalar": np.add,
    "sub_scalar": np.subtract,
    "mul_scalar": np.multiply,
    "where": np.where,
    "fill": np.asarray,
    "move": np.asarray,
    "round_bf16": rounded,
    "round_f16": partial(rounded, dtype=np.float16),
    "iota_down": _DOWN.__add__,
    "iota_across": _ACROSS.__add__,
    "mask": lambda x, rows, columns, fill: np.where((rows > _DOWN) & (columns > _ACROSS), x, fill),
    "spread_down": lambda x: x[:1],
    "spread_across": lambda x: x[:, :1],
    **{
        f"{name}_{way}": partial(monoid.reduce, axis=axis, keepdims=True)
        for name, monoid in _MONOIDS.items()
        for axis, way in enumerate(("down", "across"))
    },
}
"""A result may be any array that broadcasts to a tile."""
