"""`kopt.Tensor`: its constructors, and the operations that combine elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import BadTypeError, Error
from ..frontends.lazy.storage import Node
from ..frontends.lazy.variables import as_size, is_one
from ..frontends.lazy.views import Shape
from . import composite
from .base import Number, expansion, is_same_size
from .dtypes import accumulator, as_dtype, default_for, dtypes, holds, kind_of, promoted
from .elementwise import Elementwise, broadcast_shape
from .movement import as_shape
from .randomness import stream, uniform
from .tracing import forbid_replay


class Tensor(Elementwise):
    """A lazy tensor. A result is what eager execution gives."""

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

    @classmethod
    def full(cls, shape: Any, fill_value: Any, dtype: Any = None) -> Tensor:
        number = fill_value.item() if isinstance(fill_value, np.generic) else fill_value
        if not isinstance(number, Number):
            raise BadTypeError(f"a fill is a number, not {type(number).__name__}")
        dtype = default_for(number) if dtype is None else as_dtype(dtype)
        fill, shape = cls._scalar(number, dtype)._told()._read(), as_shape([shape])
        return cls._computed(
            expansion(fill, shape) if shape else Node("map", "cast", dtype, (), (fill,))
        )

    @classmethod
    def zeros(cls, *shape: Any, dtype: Any = None) -> Tensor:
        return cls.full(as_shape(shape), 0.0, dtype)

    @classmethod
    def ones(cls, *shape: Any, dtype: Any = None) -> Tensor:
        return cls.full(as_shape(shape), 1.0, dtype)

    empty = zeros

    def full_like(self, fill_value: Any, dtype: Any = None) -> Tensor:
        return self.full(self.shape, fill_value, self.dtype if dtype is None else dtype)

    def zeros_like(self, dtype: Any = None) -> Tensor:
        return self.full_like(0, dtype)

    def ones_like(self, dtype: Any = None) -> Tensor:
        return self.full_like(1, dtype)

    @classmethod
    def _positions(cls, length: Any, dtype: np.dtype) -> Tensor:
        if is_one(length):
            return cls.full((1,), 0, dtype)
        return cls._computed(Node("iota", None, dtype, (length,), (), (length,)))

    @classmethod
    def arange(cls, start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Tensor:
        start, stop = (0, start) if stop is None else (start, stop)
        is_whole = not any(isinstance(each, float | np.floating) for each in (start, stop, step))
        if step == 0:
            raise Error("the step of arange cannot be 0")
        length = as_size(stop - start if is_whole and step == 1 else int(-((start - stop) // step)))
        working = dtypes.int64 if is_whole else dtypes.float64
        positions = cls._positions(length if length >= 0 else 0, working)
        default = dtypes.int32 if is_whole else dtypes.float32
        default = default if holds(default, start, stop) else dtypes.int64
        positions = positions if is_same_size(step, 1) else positions * step
        positions = positions if is_same_size(start + 1, 1) else positions + start
        return positions.cast(default if dtype is None else dtype)

    @classmethod
    def eye(cls, n: int, dtype: Any = dtypes.float32) -> Tensor:
        return (cls.arange(n)[:, None] == cls.arange(n)).cast(dtype)

    @staticmethod
    def manual_seed(seed: int = 0) -> None:
        forbid_replay()
        stream.seed(seed)

    @classmethod
    def rand(cls, *shape: Any, dtype: Any = dtypes.float32) -> Tensor:
        """Uniform from 0 to below 1. The numbers are NumPy's, and are drawn at once."""
        return cls(uniform(tuple(map(int, as_shape(shape))), as_dtype(dtype)), dtype)

    @classmethod
    def randn(cls, *shape: Any, dtype: Any = dtypes.float32) -> Tensor:
        return cls(stream.generator.standard_normal(tuple(map(int, as_shape(shape)))), dtype)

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
        shape = tuple(
            [1 if n in axes else x for n, x in enumerate(self.shape) if keepdim or n not in axes]
        )
        detail = kind, tuple(sorted(axes)), bool(keepdim)
        result = self._computed(
            Node("reduce", detail, working, shape, (self._as(working)._read(),))
        )
        is_narrowed = kind != "sum" or kind_of(self.dtype) == 2 or self.dtype == dtypes.uint64
        return result._as(self.dtype) if is_narrowed else result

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
        working, rank = accumulator(dtype), len(batch)
        rows, columns, inner = rank, rank + 1, rank + 2
        left, right = (x._as(working)._read_for((*batch, *x.shape[-2:])) for x in (self, other))
        detail = (
            (*range(rank + 2 - len(left.shape), rank), rows, inner),
            (*range(rank + 2 - len(right.shape), rank), inner, columns),
            (*range(rank), rows, columns),
        )
        shape = (*batch, self.shape[-2], other.shape[-1])
        return self._computed(Node("contract", detail, working, shape, (left, right)))._as(dtype)

    __matmul__ = dot = matmul

    def __rmatmul__(self, other: Any) -> Tensor:
        return self._operand(other).matmul(self)

    def outer(self, other: Any) -> Tensor:
        if self.ndim != 1 or (other := self._operand(other)).ndim != 1:
            raise Error("an outer product takes two vectors")
        return self[:, None] * other

    def _diagonals(self) -> Tensor:
        rows, columns = self.shape[self._axis(-2)], self.shape[-1]
        return self._positions(columns, dtypes.int64) - self._positions(rows, dtypes.int64)[:, None]

    def tril(self, diagonal: Any = 0) -> Tensor:
        return (self._diagonals() <= diagonal).where(self, False)

    def triu(self, diagonal: Any = 0) -> Tensor:
        return (self._diagonals() >= diagonal).where(self, False)

    def _gathered(
        self, shape: Shape, stop: int, subscripts: tuple[Any, ...], *tensors: Any
    ) -> Tensor:
        for each in tensors:
            if kind_of(each.dtype) != 1:
                raise BadTypeError(f"positions are integers, not {each.dtype}")
        operands = self._read(), *(each._read_for(shape[:stop]) for each in tensors)
        return self._computed(
            Node("gather", (stop, len(shape), subscripts), self.dtype, shape, operands)
        )

    def _take(self, axis: int, positions: Any) -> Tensor:  # pyright: ignore[reportIncompatibleMethodOverride]
        positions = self._operand(positions)
        shape = (*self.shape[:axis], *positions.shape, *self.shape[axis + 1 :])
        subscripts = tuple(
            0 if n == axis else (n + (positions.ndim - 1) * (n > axis), True)
            for n in range(self.ndim)
        )
        return self._gathered(shape, axis + positions.ndim, subscripts, positions)

    def gather(self, dim: int, index: Any) -> Tensor:
        """As torch's: the result has the shape of `index`."""
        axis, index = self._axis(dim), self._operand(index)
        others = (n for n in range(self.ndim) if n != axis)
        if index.ndim != self.ndim or any(index.shape[n] > self.shape[n] for n in others):
            raise Error(f"an index of shape {index.shape} cannot gather from {self.shape}")
        subscripts = tuple(0 if n == axis else (n, False) for n in range(self.ndim))
        return self._gathered(index.shape, self.ndim, subscripts, index)


class StrictTensor(Tensor):
    """tinygrad's: a write that would need a copy is refused."""

    _is_strict = True


PLAIN_TENSORS = (Tensor, StrictTensor)
OWN_MEMBERS = {
    id(member): member for base in StrictTensor.__mro__ for member in vars(base).values()
}
"""`kopt.jit` watches any other, which a user has added."""
