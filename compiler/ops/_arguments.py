"""What the ops share: reading their arguments, and keeping their compiled kernels."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from .. import api
from ..errors import BadTypeError, Error
from ..intent import language as I
from ..runtime import arrays
from ..runtime.settings import find_target
from ..runtime.variant import Pipeline
from ..targets import Target

if TYPE_CHECKING:
    from ..runtime.kernel import Kernel


def float_array(value: Any, name: str, axes: str | None = None) -> tuple[arrays.Array, Any]:
    """An argument's memory, and its dtype in the Intent language. `axes` names them, by commas."""
    array = arrays.memory(value, name)
    if (element := arrays.own_element(value, array)) is None:
        raise BadTypeError(f"{name} must be an array of f16, bf16, f32 or f64")
    if axes and array.ndim != len(axes.split(",")):
        raise Error(f"{name} must have the axes ({axes}), but has shape {array.shape}")
    return array, I.dtype(element)


def accumulator(dtype: Any) -> Any:
    return I.f64 if dtype == I.f64 else I.f32


@cache
def _compiled(make: Callable[..., Any], arguments: tuple[Any, ...], target: Target) -> Kernel:
    return api.as_kernel(api.as_program(make(*arguments)), Pipeline(target))


def compiled(make: Callable[..., Any], *arguments: Any, target: str | None) -> Kernel:
    """The kernel for the program that `make` gives for these arguments."""
    return _compiled(make, arguments, find_target(target))
