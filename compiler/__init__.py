"""kopt: write the mathematics of a tensor kernel once, and get fused, tiled code.

The public surface is what `__all__` names here, and the modules `kopt.intent`, `kopt.ops`,
`kopt.sparse`, `kopt.distributed`, `kopt.reference`, `kopt.transformers` and `kopt.compat`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .api import compile, constant, einsum
from .calling.kernel import Kernel
from .component import Component, I
from .errors import Error
from .runtime.variants import Plan

if TYPE_CHECKING:
    from .frontends.lazy.variables import Variable
    from .lazy.dtypes import dtypes
    from .lazy.jit import jit
    from .lazy.tensor import Tensor

__all__ = [
    "Component",
    "Error",
    "I",
    "Kernel",
    "Plan",
    "Tensor",
    "Variable",
    "compile",
    "constant",
    "dtypes",
    "einsum",
    "jit",
]

_HOMES = {
    "Tensor": ".lazy.tensor",
    "Variable": ".frontends.lazy.variables",
    "dtypes": ".lazy.dtypes",
    "jit": ".lazy.jit",
}


def __getattr__(name: str) -> Any:
    """Importing xDSL is slow, so what needs it is imported on first use."""
    if name in _HOMES:
        return getattr(import_module(_HOMES[name], __name__), name)
    if name in ("compat", "distributed", "intent", "ops", "reference", "sparse", "transformers"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
