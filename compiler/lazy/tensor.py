"""`kopt.Tensor`: its constructors, and the operations that combine elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import BadTypeError, Error
from ..frontends.lazy.variables import as_size
from . import composite
from .base import Number
from .dtypes import accumulator, as_dtype, default_for, dtypes, holds, kind_of, promoted
from .elementwise import Elementwise, broadcast_shape
from .movement import as_shape
from .randomness import stream, uniform
from .realize import forbid_replay


class Tensor(Elementwise):
    """A lazy tensor. A result is what eager execution gives, or else a `kopt.Error`."""

    rsqrt = composite.rsqrt
    leaky_relu = composite.leaky_relu
    sigmoid = composite.sigmoid
    silu = swish = composite.silu
    gelu = composite.gelu
    mean = composite.mean
    var = composite.var
    std = composite.std
    layernorm = composite.layernorm
    softmax = composite.softmax
    log_softmax = composite.log_softmax
    linear = composite.linear
    scaled_dot_product_attention = composite.scaled_dot_product_attention

    @staticmethod
    def full(shape: Any, fill_value: Any, dtype: Any = None) -> Tensor:
        number = fill_value.item() if isinstance(fill_value, np.generic) else fill_value
        if not isinstance(number, Number):
            raise BadTypeError(f"a fill is a number, not {type(number).__name__}")
        dtype = default_for(number) if dtype is None else as_dtype(dtype)
        return Tensor._mapped("cast", dtype, as_shape([shape]), Tensor._scalar(number, dtype))

    @staticmethod
    def zeros(*shape: Any, dtype: Any = None) -> Tensor:
        return Tensor.full(as_shape(shape), 0.0, dtype)

    @staticmethod
    def ones(*shape: Any, dtype: Any = None) -> Tensor:
        return Tensor.full(as_shape(shape), 1.0, dtype)

    empty = zeros

    def full_like(self, fill_value: Any, dtype: Any = None) -> Tensor:
        return Tensor.full(self.shape, fill_value, self.dtype if dtype is None else dtype)

    def zeros_like(self, dtype: Any = None) -> Tensor:
        return self.full_like(0, dtype)

    def ones_like(self, dtype: Any = None) -> Tensor:
        return self.full_like(1, dtype)

    @staticmethod
    def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Tensor:
        start, stop = (0, start) if stop is None else (start, stop)
        is_whole = not any(isinstance(each, float | np.floating) for each in (start, stop, step))
        if step == 0:
            raise Error("the step of arange cannot be 0")
        length = as_size(stop - start if is_whole and step == 1 else int(-((start - stop) // step)))
        working = dtypes.int64 if is_whole else dtypes.float64
        positions = Tensor._computed("iota", "", working, {0: length if length >= 0 else 0})
        default = dtypes.int32 if is_whole else dtypes.float32
        default = default if holds(default, start, stop) else dtypes.int64
        return (positions * step + start).cast(default if dtype is None else dtype)

    @staticmethod
    def eye(n: int, dtype: Any = dtypes.float32) -> Tensor:
        return (Tensor.arange(n)[:, None] == Tensor.arange(n)).cast(dtype)

    @staticmethod
    def manual_seed(seed: int = 0) -> None:
        forbid_replay()
        stream.seed(seed)

    @staticmethod
    def rand(*shape: Any, dtype: Any = dtypes.float32) -> Tensor:
        """Uniform from 0 to below 1. The numbers are NumPy's, and are drawn at once."""
        return Tensor(uniform(tuple(map(int, as_shape(shape))), as_dtype(dtype)), dtype)

    @staticmethod
    def randn(*shape: Any, dtype: Any = dtypes.float32) -> Tensor:
        return Tensor(stream.generator.standard_normal(tuple(map(int, as_shape(shape)))), dtype)

    def _reduced(self, kind: str, axis: Any, keepdim: bool) -> Tensor:
        axes, working = self._axes(axis), accumulator(self.dtype)
        if kind == "sum" and kind_of(working) < 2:
            working = dtypes.int64
        if kind != "sum" and any(self.shape[each] == 0 for each in axes):
            raise Error(f"{kind} of an empty axis of {self.shape}")
        if kind != "sum" and self.dtype == dtypes.uint64:
            top = self._scalar(2**63, self.dtype)
            return (self ^ top).cast(dtypes.int64)._reduced(kind, axis, keepdim).cast(
                self.dtype
            ) ^ top
        sizes = {n: size for n, size in enumerate(self.shape) if n not in axes}
        result = self._computed(kind, "", working, sizes, (self._as(working), range(self.ndim)))
        if kind != "sum" or kind_of(self.dtype) == 2 or self.dtype == dtypes.uint64:
            result = result._as(self.dtype)
        for each in sorted(axes) if keepdim else ():
            result = result.unsqueeze(each)
        return result

    def sum(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        return self._reduced("sum", axis, keepdim)

    def max(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        return self._reduced("max", axis, keepdim)

    def min(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        return self._reduced("min", axis, keepdim)

    def any(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        return (self != 0).sum(axis, keepdim) > 0

    def all(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        return (self == 0).sum(axis, keepdim) == 0

    def _position(self, kind: str, axis: Any, keepdim: bool) -> Tensor:
        """NaN wins, and then the lowest position."""
        if axis is None:
            flat = self.flatten()._position(kind, 0, keepdim=False)
            return flat.reshape([1] * self.ndim) if keepdim else flat
        axis = self._axis(axis)
        is_best = (self == self._reduced(kind, axis, keepdim=True)) | (self != self)
        positions = Tensor.arange(self.shape[axis]).reshape(-1, *[1] * (self.ndim - axis - 1))
        return is_best.where(positions, self.shape[axis] - 1).min(axis, keepdim)

    def argmax(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        return self._position("max", axis, keepdim)

    def argmin(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        return self._position("min", axis, keepdim)

    def matmul(self, other: Any) -> Tensor:
        other = self._operand(other)
        if not self.shape or not other.shape or self.shape[-1] != other.shape[-min(2, other.ndim)]:
            raise Error(f"cannot multiply the shapes {self.shape} and {other.shape}")
        if self.ndim == 1 or other.ndim == 1:
            product = (self[None] if self.ndim == 1 else self).matmul(
                other[:, None] if other.ndim == 1 else other
            )
            return product[
                ..., 0 if self.ndim == 1 else slice(None), 0 if other.ndim == 1 else slice(None)
            ]
        dtype, batch = (
            promoted(self.dtype, other.dtype),
            broadcast_shape(self.shape[:-2], other.shape[:-2]),
        )
        working, rank, depth = accumulator(dtype), len(batch), self.shape[-1]
        rows, columns, inner = rank, rank + 1, rank + 2
        left = self._as(working).expand(*batch, self.shape[-2], depth), (*range(rank), rows, inner)
        right = (
            other._as(working).expand(*batch, depth, other.shape[-1]),
            (*range(rank), inner, columns),
        )
        sizes = dict(enumerate((*batch, self.shape[-2], other.shape[-1])))
        return self._computed("contract", "", working, sizes, left, right)._as(dtype)

    __matmul__ = dot = matmul

    def __rmatmul__(self, other: Any) -> Tensor:
        return self._operand(other).matmul(self)

    def outer(self, other: Any) -> Tensor:
        if self.ndim != 1 or (other := self._operand(other)).ndim != 1:
            raise Error("an outer product takes two vectors")
        return self[:, None] * other

    def _diagonals(self) -> Tensor:
        rows, columns = self.shape[self._axis(-2)], self.shape[-1]
        return Tensor.arange(columns) - Tensor.arange(rows)[:, None]

    def tril(self, diagonal: Any = 0) -> Tensor:
        return (self._diagonals() <= diagonal).where(self, False)

    def triu(self, diagonal: Any = 0) -> Tensor:
        return (self._diagonals() >= diagonal).where(self, False)

    def _gathered(self, axis: int, positions: Any, places: list[Tensor]) -> Tensor:
        """`places` has the positions along the other axes, shaped to broadcast with these."""
        if kind_of(positions.dtype) != 1:
            raise BadTypeError(f"positions are integers, not {positions.dtype}")
        wide = positions.cast(dtypes.int64)
        places.insert(axis, (wide < 0).where(wide + self.shape[axis], wide))
        shape = broadcast_shape(*(place.shape for place in places))
        operands = [(place.expand(shape), range(len(shape))) for place in places]
        source = self._viewed(self._view._replace(axes=None))
        return self._computed(
            "gather", "", self.dtype, dict(enumerate(shape)), (source, ()), *operands
        )

    @staticmethod
    def _along(size: Any, later: int) -> Tensor:
        return Tensor._computed("iota", "", dtypes.int64, {0: size})[(..., *[None] * later)]

    def _take(self, axis: int, positions: Any) -> Tensor:  # pyright: ignore[reportIncompatibleMethodOverride]
        positions, after = self._operand(positions), self.ndim - axis - 1
        places = [
            self._along(size, self.ndim - n - 1 + (positions.ndim - 1) * (n < axis))
            for n, size in enumerate(self.shape)
            if n != axis
        ]
        return self._gathered(axis, positions[(..., *[None] * after)], places)

    def gather(self, dim: int, index: Any) -> Tensor:
        """As torch's: the result has the shape of `index`."""
        axis, index = self._axis(dim), self._operand(index)
        if index.ndim != self.ndim:
            raise Error(f"an index of shape {index.shape} cannot gather from {self.shape}")
        places = [
            self._along(size, self.ndim - n - 1) for n, size in enumerate(index.shape) if n != axis
        ]
        return self._gathered(axis, index, places)


OWN_MEMBERS = {id(member): member for base in Tensor.__mro__ for member in vars(base).values()}
"""`kopt.jit` watches any other, which a user has added."""
