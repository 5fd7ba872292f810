"""Normalisations along one axis."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from numbers import Integral
from string import ascii_lowercase
from typing import Any

from .. import component, intent
from ..errors import Error
from ..intent import language as I
from ._arguments import accumulator, compiled, float_array, float_kind


def _softmax(rank: int, axis: int) -> component.Component:
    every = ascii_lowercase[:rank]
    rest = every.replace(every[axis], "") or "."
    shifted = (component.I & f">{every}~{rest}") >> f"{every}-{rest}~{every}"
    weights = shifted >> f"^{every}~{every}"
    return weights >> (component.I & f"+{every}~{rest}") >> f"{every}/{rest}~{every}"


def softmax(x: Any, axis: int = -1, *, target: str | None = None) -> Any:
    rank, _ = float_kind(x, "x")
    if not isinstance(axis, (int, Integral)) or not -rank <= axis < rank:
        raise Error(f"x has rank {rank}, so it has no axis {axis!r}")
    if rank > len(ascii_lowercase):
        raise Error(f"softmax takes at most {len(ascii_lowercase)} axes")
    try:
        return compiled(_softmax, rank, int(axis) % rank, target=target).run(x)
    except Error as error:
        refusal = error
    float_array(x, "x")  # If x is at fault, this says so by its name.
    raise refusal


def _rms_norm(T: Any, W: Any, rank: int) -> Any:
    A, shape = accumulator(T), (*(f"rows{axis}" for axis in range(rank - 1)), "width")

    @intent.kernel
    def rms_norm(
        x: I.In[T, shape], weight: I.In[W, ("width",)], eps: A, out: I.Out[T, shape]
    ) -> None:
        values = I.cast(x, A)
        squares = I.reduce.sum((values * values)[..., None, :], axis=-1)
        factor = I.rsqrt(squares / I.cast(x.shape[-1], A) + eps)
        out[...] = I.cast(values * factor * I.cast(weight, A), T)

    return rms_norm


def rms_norm(x: Any, weight: Any, eps: float = 1e-6, *, target: str | None = None) -> Any:
    """x / sqrt(mean(x^2) + eps) * weight, along the last axis."""
    rank, dtype = float_kind(x, "x")
    if not rank:
        raise Error("x needs at least one axis")
    kernel = compiled(_rms_norm, dtype, float_kind(weight, "weight")[1], rank, target=target)
    return kernel.run(x, weight, eps)
