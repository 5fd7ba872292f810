"""The functions of the language. Each module enters its own in `registry`."""

from . import (  # noqa: F401
    einsums,
    elementary,
    memory,
    ordering,
    products,
    quantized,
    random,
    reductions,
    scaled_products,
    scans,
    scatters,
    shapes,
    sparse_products,
    windows,
)
from .registry import PYTHONS, call_builtin

__all__ = ["PYTHONS", "call_builtin"]
