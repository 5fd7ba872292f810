"""The module `tinygrad`. Its names are imported on first use, since they need xDSL."""

from importlib import import_module
from typing import Any

_NAMES = {"Variable": "Variable", "dtypes": "dtypes", "TinyJit": "jit"}


def __getattr__(name: str) -> Any:
    if name == "GlobalCounters":
        return import_module("..lazy.launches", __package__).GlobalCounters
    if name == "Tensor":
        return import_module("..lazy.tensor", __package__).StrictTensor
    if name not in _NAMES:
        raise AttributeError(f"kopt's tinygrad has no {name!r}")
    return getattr(import_module("..", __package__), _NAMES[name])
