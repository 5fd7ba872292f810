"""A linear layer, whose weights may be quantised."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from math import prod
from typing import Any

import numpy as np

from .. import intent
from ..errors import BadValueError
from ..intent import language as I
from ..lazy.tensor import Tensor
from ..runtime import arrays
from ._arguments import ABSENT, accumulator, compiled, float_kind, row_axes
from ._calling import public
from ._formats import FORMATS
from ._quantized import Quantized, decoder, field_types


@intent.fn
def _as_it_is(weight: Any, _b: Any, _c: Any, _d: Any) -> Any:
    return weight


def _kernel(T: Any, W: Any, Added: Any, rank: int) -> Any:
    """`W` is a dtype, or a format's name."""
    is_dense, Wide, has_bias = not isinstance(W, str), accumulator(T), Added is not None
    A, B, C, D = [I.In[W, ("rows", "width")], *[ABSENT] * 3] if is_dense else field_types(W)
    width = "width" if is_dense else f"blocks * {FORMATS[W].weights}"
    tokens, Bias = (*row_axes(rank)[:-2], "tokens"), I.In[Added, ("rows",)] if has_bias else ABSENT
    X, Y = I.In[T, (*tokens, width)], I.Out[T, (*tokens, "rows")]
    decoded = _as_it_is if is_dense else decoder(W)

    @intent.kernel
    def linear(x: X, a: A, b: B, c: C, d: D, bias: Bias, out: Y) -> None:
        weight = I.cast(decoded(a, b, c, d), Wide)
        total = I.matmul(I.cast(x, Wide), weight, transpose_rhs=True, acc_dtype=Wide)
        if has_bias:
            total = total + I.cast(bias, Wide)
        out[...] = I.cast(total, T)

    return linear


def _on_arrays(x: Any, format: str | None, fields: Any, bias: Any, target: str | None) -> Any:
    kind = format or float_kind(fields[0], "weight")[1]
    added = None if bias is None else float_kind(bias, "bias")[1]
    kernel = compiled(_kernel, float_kind(x, "x")[1], kind, added, len(x.shape), target=target)
    return kernel(x, *fields, *[bias] * (bias is not None))


_product = public(_on_arrays, lambda x, _, fields, *__: [(x.shape[0], fields[0].shape[0])])


def linear(x: Any, weight: Any, bias: Any = None, *, target: str | None = None) -> Any:
    """x @ weight.T + bias, in the dtype of `x`. `weight` is (out, in), dense or `Quantized`.

    On lazy tensors it is part of their program, and runs when they do.
    """
    is_dense, (rank, _) = not isinstance(weight, Quantized), float_kind(x, "x")
    if (
        (is_dense and float_kind(weight, "weight")[0] != 2)
        or not rank
        or x.shape[-1] != weight.shape[1]
    ):
        shapes = f"{tuple(x.shape)} and {tuple(weight.shape)}"
        raise BadValueError(f"x and weight must be (..., in) and (out, in), but are {shapes}")
    if bias is not None and (float_kind(bias, "bias")[0] != 1 or bias.shape[0] != weight.shape[0]):
        raise BadValueError(f"bias must be ({weight.shape[0]},), but is {tuple(bias.shape)}")
    format, fields = (None, (weight,)) if is_dense else weight
    given = [x, *fields, *[bias] * (bias is not None)]
    if target is None and all(isinstance(each, Tensor) for each in given):
        wide, dense = (
            np.result_type(np.float32, x.dtype),
            weight if is_dense else weight.dequantize(),
        )
        total = x._as(wide) @ dense._as(wide).T
        return (total if bias is None else total + bias._as(wide))._as(x.dtype)
    if rank == 2 or (rank > 2 and arrays.is_distributed(x)):  # To merge its axes may gather it.
        return _product(x, format, fields, bias, target)
    rows = x.reshape(prod(x.shape[:-1]), x.shape[-1])
    return _product(rows, format, fields, bias, target).reshape(*x.shape[:-1], weight.shape[0])
