"""kopt: write the mathematics of a tensor kernel once, and get fused, tiled code.

The public surface is what `__all__` names here, and the modules `kopt.intent`, `kopt.ops`,
`kopt.sparse`, `kopt.reference` and `kopt.compat`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .api import compile, einsum
from .component import Component, I
from .errors import Error

if TYPE_CHECKING:
    from .runtime.kernel import Kernel, Plan

__all__ = ["Component", "Error", "I", "Kernel", "Plan", "compile", "einsum"]


def __getattr__(name: str) -> Any:
    """Importing xDSL is slow, so what needs it is imported on first use."""
    if name in ("Kernel", "Plan"):
        return getattr(import_module(".runtime.kernel", __name__), name)
    if name in ("compat", "intent", "ops", "reference", "sparse"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
