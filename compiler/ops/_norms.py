"""Normalisations along one axis."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from numbers import Integral
from string import ascii_lowercase
from typing import Any

from .. import component, intent
from ..errors import Error
from ..intent import language as I
from ._arguments import accumulator, compiled, float_array, float_kind, row_axes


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


@intent.fn
def _mean(values: Any, dtype: Any) -> Any:
    """Along the last axis, which stays."""
    return I.reduce.sum(values[..., None, :], axis=-1) / I.cast(values.shape[-1], dtype)


def _rms_norm(T: Any, W: Any, rank: int) -> Any:
    A, shape = accumulator(T), row_axes(rank)

    @intent.kernel
    def rms_norm(
        x: I.In[T, shape], weight: I.In[W, ("width",)], eps: A, out: I.Out[T, shape]
    ) -> None:
        values = I.cast(x, A)
        factor = I.rsqrt(_mean(values * values, A) + eps)
        out[...] = I.cast(values * factor * I.cast(weight, A), T)

    return rms_norm


def rms_norm(x: Any, weight: Any, eps: float = 1e-6, *, target: str | None = None) -> Any:
    """x / sqrt(mean(x^2) + eps) * weight, along the last axis."""
    rank, dtype = float_kind(x, "x")
    kernel = compiled(_rms_norm, dtype, float_kind(weight, "weight")[1], rank, target=target)
    return kernel.run(x, weight, eps)


def _layer_norm(T: Any, W: Any, B: Any, rank: int) -> Any:
    A, shape = accumulator(T), row_axes(rank)

    @intent.kernel
    def layer_norm(
        x: I.In[T, shape],
        weight: I.In[W, ("width",)],
        bias: I.In[B, ("width",)],
        eps: A,
        out: I.Out[T, shape],
    ) -> None:
        centred = I.cast(x, A) - _mean(I.cast(x, A), A)
        factor = I.rsqrt(_mean(centred * centred, A) + eps)
        out[...] = I.cast(centred * factor * I.cast(weight, A) + I.cast(bias, A), T)

    return layer_norm


def layer_norm(
    x: Any, weight: Any, bias: Any, eps: float = 1e-5, *, target: str | None = None
) -> Any:
    """(x - mean(x)) / sqrt(variance(x) + eps) * weight + bias, along the last axis."""
    rank, dtype = float_kind(x, "x")
    dtypes = dtype, float_kind(weight, "weight")[1], float_kind(bias, "bias")[1]
    return compiled(_layer_norm, *dtypes, rank, target=target).run(x, weight, bias, eps)
