"""GGUF's formats for weights: the fields of a block, and the formula that decodes them."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import intent
from ..intent import language as I
from ..lazy.tensor import Tensor


class Format(NamedTuple):
    weights: int
    """In a block."""
    block: np.dtype


FORMATS = {
    "q8_0": Format(32, np.dtype([("scale", "<f2"), ("codes", "i1", 32)])),
    "q4_0": Format(32, np.dtype([("scale", "<f2"), ("codes", "u1", 16)])),
    "q4_k": Format(
        256,
        np.dtype(
            [
                ("scale", "<f2"),
                ("least", "<f2"),
                ("fine", "u1", (3, 2, 2)),
                ("codes", "u1", (2, 2, 32)),
            ]
        ),
    ),
}


def _formulas(helper: Any, real: Any, first: Any, select: Any) -> dict[str, Any]:
    """In what Intent and lazy tensors share. Each gives the axes of the blocks, and a block's."""

    @helper
    def nibbles(codes: Any) -> Any:
        return real(select(first()[:, None], codes[..., None, :] & 15, codes[..., None, :] >> 4))

    @helper
    def six_bits(whole: Any, low: Any) -> Any:
        whole, low = whole[..., None, :, :], low[..., None, :, :]
        return real(select(first()[:, None, None], whole & 63, low | (whole >> 6) << 4))

    @helper
    def q8_0(fields: Any) -> Any:
        scale, codes = fields
        return real(codes) * real(scale)[..., None]

    @helper
    def q4_0(fields: Any) -> Any:
        scale, codes = fields
        return (nibbles(codes) - 8.0) * real(scale)[..., None, None]

    @helper
    def q4_k(fields: Any) -> Any:
        scale, least, fine, codes = fields
        steps = six_bits(fine[..., 0, :, :], fine[..., 2, :, :] & 15)
        floors = six_bits(fine[..., 1, :, :], fine[..., 2, :, :] >> 4)
        steps = steps * real(scale)[..., None, None, None]
        floors = floors * real(least)[..., None, None, None]
        return nibbles(codes) * steps[..., None] - floors[..., None]

    return {"q8_0": q8_0, "q4_0": q4_0, "q4_k": q4_k}


@intent.fn
def _real(x: Any) -> Any:
    return I.cast(x, I.f32)


@intent.fn
def _first() -> Any:
    return I.indices(I.domain(0, 2)) == 0


IN_INTENT = _formulas(intent.fn, _real, _first, I.select)
ON_TENSORS: dict[str, Callable[[Any], Tensor]] = _formulas(
    lambda function: function, Tensor.float, lambda: Tensor._positions(2) == 0, Tensor.where
)


@intent.fn
def _inverse(scale: Any) -> Any:
    return I.select(scale == 0.0, 0.0, 1.0 / scale)[..., None]


def encoder(name: str, T: Any) -> Any:
    """It rounds as llama.cpp does."""
    Weights, Scales = I.In[T, ("rows", "blocks", 32)], I.Out[I.f16, ("rows", "blocks")]

    @intent.kernel
    def q8_0(weights: Weights, scales: Scales, codes: I.Out[I.i8, ("rows", "blocks", 32)]) -> None:
        values = _real(weights)
        scale = I.reduce.max(I.abs(values), axis=2) / 127.0
        size = I.abs(values * _inverse(scale))
        rounded = I.floor(size) + I.floor(2.0 * (size - I.floor(size)))
        scales[...] = I.cast(scale, I.f16)
        codes[...] = I.cast(I.select(values < 0.0, -rounded, rounded), I.i8)

    @intent.kernel
    def q4_0(weights: Weights, scales: Scales, codes: I.Out[I.u8, ("rows", "blocks", 16)]) -> None:
        values, (_, at) = _real(weights), I.arg_reduce.max(I.abs(_real(weights)), axis=2)
        is_largest = I.indices(I.domain(0, 32)) == I.cast(at, I.index)[..., None]
        scale = I.reduce.max(I.select(is_largest, values, -I.inf), axis=2) / -8.0
        whole = I.cast(I.minimum(values * _inverse(scale) + 8.5, 15.0), I.u8)
        scales[...] = I.cast(scale, I.f16)
        codes[...] = whole[:, :, :16] | whole[:, :, 16:] << 4

    return {"q8_0": q8_0, "q4_0": q4_0}[name]
