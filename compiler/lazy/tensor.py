"""`kopt.Tensor`: its constructors, and the operations that combine elements."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from inspect import isfunction, signature
from typing import Any

import numpy as np

from ..errors import BadTypeError, Error
from ..frontends.lazy.storage import Node
from ..frontends.lazy.variables import as_size
from . import composite, products, windows
from .base import Number, expansion, is_same_size
from .dtypes import accumulator, as_dtype, default_for, dtypes, holds, kind_of
from .gradients import Gradients
from .movement import as_shape
from .randomness import stream, uniform
from .tracing import forbid_replay


def _over(rank: int, function: Callable[..., Any]) -> Callable[..., Any]:
    """A method for this many axes."""

    def method(*arguments: Any, **keywords: Any) -> Any:
        return function(rank, *arguments, **keywords)

    given = signature(function)
    method.__signature__ = given.replace(parameters=list(given.parameters.values())[1:])  # pyright: ignore
    method.__doc__ = function.__doc__
    return method


class Tensor(Gradients):
    """A lazy tensor. A result is what eager execution gives."""

    rsqrt = composite.rsqrt
    leaky_relu = composite.leaky_relu
    sigmoid = composite.sigmoid
    silu = swish = composite.silu
    gelu = composite.gelu
    softplus = composite.softplus
    logsumexp = composite.logsumexp
    mean = composite.mean
    var = composite.var
    std = composite.std
    layernorm = composite.layernorm
    softmax = composite.softmax
    log_softmax = composite.log_softmax
    linear = composite.linear
    scaled_dot_product_attention = composite.scaled_dot_product_attention
    conv1d, conv2d, conv3d = (_over(rank, windows.convolution) for rank in (1, 2, 3))
    max_pool1d, max_pool2d, max_pool3d = (_over(rank, windows.max_pool) for rank in (1, 2, 3))
    avg_pool1d, avg_pool2d, avg_pool3d = (_over(rank, windows.avg_pool) for rank in (1, 2, 3))

    @classmethod
    def full(
        cls, shape: Any, fill_value: Any, dtype: Any = None, requires_grad: bool = False
    ) -> Tensor:
        """A tensor that has one number everywhere."""
        number = fill_value.item() if isinstance(fill_value, np.generic) else fill_value
        if not isinstance(number, Number):
            raise BadTypeError(f"a fill is a number, not {type(number).__name__}")
        dtype = default_for(number) if dtype is None else as_dtype(dtype)
        fill, shape = cls._scalar(number, dtype)._told()._read(), as_shape([shape])
        return cls._computed(
            expansion(fill, shape) if shape else Node("map", "cast", dtype, (), (fill,))
        )._requiring(requires_grad)

    @classmethod
    def zeros(cls, *shape: Any, dtype: Any = None, requires_grad: bool = False) -> Tensor:
        """A tensor of zeros."""
        return cls.full(as_shape(shape), 0.0, dtype, requires_grad)

    @classmethod
    def ones(cls, *shape: Any, dtype: Any = None, requires_grad: bool = False) -> Tensor:
        """A tensor of ones."""
        return cls.full(as_shape(shape), 1.0, dtype, requires_grad)

    empty = zeros

    def full_like(self, fill_value: Any, dtype: Any = None) -> Tensor:
        """`full`, with this tensor's shape, and by default its dtype."""
        return self.full(self.shape, fill_value, self.dtype if dtype is None else dtype)

    def zeros_like(self, dtype: Any = None) -> Tensor:
        """`zeros`, with this tensor's shape, and by default its dtype."""
        return self.full_like(0, dtype)

    def ones_like(self, dtype: Any = None) -> Tensor:
        """`ones`, with this tensor's shape, and by default its dtype."""
        return self.full_like(1, dtype)

    @classmethod
    def arange(cls, start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Tensor:
        """From `start` to before `stop`. With one number, from 0 to before that."""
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
        """The identity matrix."""
        return (cls.arange(n)[:, None] == cls.arange(n)).cast(dtype)

    @staticmethod
    def manual_seed(seed: int = 0) -> None:
        """Seed `rand` and `randn`."""
        forbid_replay()
        stream.seed(seed)

    @classmethod
    def rand(cls, *shape: Any, dtype: Any = dtypes.float32, requires_grad: bool = False) -> Tensor:
        """Uniform from 0 to below 1. The numbers are NumPy's, and are drawn at once."""
        numbers = uniform(tuple(map(int, as_shape(shape))), as_dtype(dtype))
        return cls(numbers, dtype)._requiring(requires_grad)

    @classmethod
    def randn(cls, *shape: Any, dtype: Any = dtypes.float32, requires_grad: bool = False) -> Tensor:
        """Normal, with mean 0 and variance 1. It is drawn as `rand` is."""
        numbers = stream.generator.standard_normal(tuple(map(int, as_shape(shape))))
        return cls(numbers, dtype)._requiring(requires_grad)

    def _reduced(self, kind: str, axis: Any, keepdim: bool) -> Tensor:
        axes, working = self._axes(axis), accumulator(self.dtype)
        is_extreme = kind in ("max", "min")
        if not is_extreme and kind_of(working) < 2:
            working = dtypes.int64
        if is_extreme and any(self.shape[each] == 0 for each in axes):
            raise Error(f"{kind} of an empty axis of {self.shape}")
        if is_extreme and self.dtype == dtypes.uint64:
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
        is_narrowed = is_extreme or kind_of(self.dtype) == 2 or self.dtype == dtypes.uint64
        return result._as(self.dtype) if is_narrowed else result

    def sum(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        """Along an axis, several, or by default all. Integers and `bool` sum in 64 bits."""
        return self._reduced("sum", axis, keepdim)

    def prod(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        """The product, with the axes and dtypes of `sum`."""
        return self._reduced("prod", axis, keepdim)

    def max(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        """The greatest values, without their positions. An empty axis is refused."""
        return self._reduced("max", axis, keepdim)

    def min(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        """The least values, without their positions. An empty axis is refused."""
        return self._reduced("min", axis, keepdim)

    def any(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        """Whether some element is not 0."""
        return (self != 0).sum(axis, keepdim) > 0

    def all(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        """Whether no element is 0."""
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
        """The position of the first NaN, or else of the first greatest element."""
        return self._position("max", axis, keepdim)

    def argmin(self, axis: Any = None, keepdim: bool = False) -> Tensor:
        """The position of the first NaN, or else of the first least element."""
        return self._position("min", axis, keepdim)

    def _cumulative(self, kind: str, axis: Any) -> Tensor:
        if not self.shape:
            return self[None]._cumulative(kind, axis)[0]
        is_whole = kind_of(self.dtype) < 2
        working = dtypes.int64 if is_whole else accumulator(self.dtype)
        detail, terms = (kind, self._axis(axis)), self._as(working)._read()
        result = self._computed(Node("cumulative", detail, working, self.shape, (terms,)))
        return result if is_whole and self.dtype != dtypes.uint64 else result._as(self.dtype)

    def cumsum(self, axis: Any = 0) -> Tensor:
        """The running sum."""
        return self._cumulative("sum", axis)

    def cumprod(self, axis: Any = 0) -> Tensor:
        """The running product."""
        return self._cumulative("prod", axis)

    matmul = __matmul__ = dot = products.matmul
    einsum = classmethod(products.einsum)

    def __rmatmul__(self, other: Any) -> Tensor:
        return self._operand(other).matmul(self)

    def outer(self, other: Any) -> Tensor:
        """The matrix of the products of two vectors."""
        if self.ndim != 1 or (other := self._operand(other)).ndim != 1:
            raise Error("an outer product takes two vectors")
        return self[:, None] * other

    def _diagonals(self) -> Tensor:
        rows, columns = self.shape[self._axis(-2)], self.shape[-1]
        return self._positions(columns, dtypes.int64) - self._positions(rows, dtypes.int64)[:, None]

    def tril(self, diagonal: Any = 0) -> Tensor:
        """Zeros above a diagonal of the last two axes."""
        return (self._diagonals() <= diagonal).where(self, False)

    def triu(self, diagonal: Any = 0) -> Tensor:
        """Zeros below a diagonal of the last two axes."""
        return (self._diagonals() >= diagonal).where(self, False)


def _taking_dim(method: Callable[..., Any]) -> Callable[..., Any]:
    """Where tinygrad says `axis` torch says `dim`, and for `keepdim` NumPy says `keepdims`."""

    @wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        for other, own in (("dim", "axis"), ("keepdims", "keepdim")):
            if other in keywords:
                if own in keywords:
                    raise BadTypeError(f"{method.__name__} takes {own} or {other}, but not both")
                keywords[own] = keywords.pop(other)
        return method(*arguments, **keywords)

    return call


for _name, _method in list(vars(Tensor).items()):
    if isfunction(_method) and _name[0] != "_" and "axis" in signature(_method).parameters:
        setattr(Tensor, _name, _taking_dim(_method))


class StrictTensor(Tensor):
    """tinygrad's: a write that would need a copy is refused."""

    _is_strict = True


PLAIN_TENSORS = (Tensor, StrictTensor)
OWN_MEMBERS = {
    id(member): member for base in StrictTensor.__mro__ for member in vars(base).values()
}
"""`kopt.jit` watches any other, which a user has added."""
