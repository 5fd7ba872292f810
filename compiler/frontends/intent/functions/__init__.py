"""The functions of the language. Each module enters its own in `registry`."""

from . import (  # noqa: F401
    einsums,
    elementary,
    memory,
    ordering,
    products,
    random,
    reductions,
    scans,
    scatters,
    shapes,
    windows,
)
from .registry import call_builtin

__all__ = ["call_builtin"]
