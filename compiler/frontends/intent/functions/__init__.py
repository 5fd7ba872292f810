"""The functions of the language. Each module enters its own in `registry`."""

from . import elementary, memory, products, random, reductions, scans, shapes  # noqa: F401
from .registry import call_builtin

__all__ = ["call_builtin"]
