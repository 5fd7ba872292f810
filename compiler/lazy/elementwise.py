"""Arithmetic, comparisons and functions of single elements."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ..dialects.float8s import FLOAT8S
from ..errors import BadTypeError, Error
from ..frontends.common.dtypes import COMPARISONS
from ..frontends.common.shapes import broadcast
from ..frontends.lazy.variables import Bound
from ..frontends.lazy.views import Shape
from .base import Number
from .dtypes import as_dtype, dtypes, holds, kind_of, promoted
from .movement import Movement

T = TypeVar("T", bound="Elementwise")

_ON_BOOL = {"+": "|", "*": "&"}
_ROUNDING = ("+", "-", "*", "/", "**")
_MASKING = ("==", "!=", "maximum", "minimum")
_NARROW = (dtypes.float16, dtypes.bfloat16, *FLOAT8S.values())


def broadcast_shape(*shapes: Shape) -> Shape:
    if (result := broadcast(shapes)) is None:
        raise Error(f"the shapes {' and '.join(map(str, shapes))} do not broadcast")
    return result


def _operators(symbol: str) -> tuple[Callable[..., Any], ...]:
    """The plain, the reflected and the in-place form."""

    def plain(self: Elementwise, other: Any) -> Any:
        return self._operate(symbol, other)

    plain.__doc__ = f"The elementwise `{symbol}`, with a tensor that broadcasts, or a number."
    return (
        plain,
        lambda self, other: self._operate(symbol, other, is_reflected=True),
        lambda self, other: self.assign(self._operate(symbol, other)),
    )


def _of_floats(function: str) -> Callable[[Any], Any]:
    def apply(self: Elementwise) -> Any:
        x = self if kind_of(self.dtype) == 2 else self.float()
        return x._mapped(function, x.dtype, x.shape, x)

    apply.__doc__ = f"`{function}` of each element. Integers become `float32`."
    return apply


class Elementwise(Movement):
    def _as(self: T, dtype: Any) -> T:
        return self if self.dtype == dtype else self.cast(dtype)

    def _beside(self: T, symbol: str, other: Any) -> T:
        """An integer need not fit this tensor's dtype where the result does not have it."""
        is_free = symbol in ("/", *COMPARISONS) and isinstance(other, int | Bound)
        if is_free and not holds(self.dtype, other):
            return self._scalar(other, dtypes.int64)
        return self._operand(other)

    def _operate(self: T, symbol: str, other: Any, is_reflected: bool = False) -> T:
        """Arithmetic does not round a number below f32. A comparison does, as torch's does."""
        is_number = isinstance(other, Number | np.generic)
        if is_number and symbol in _ROUNDING and self.dtype in _NARROW:
            return self.float()._operate(symbol, other, is_reflected).cast(self.dtype)
        other = self._beside(symbol, other)
        other = other._told() if symbol in _MASKING else other
        return other._binary(symbol, self) if is_reflected else self._binary(symbol, other)

    def _binary(self: T, symbol: str, other: T) -> T:
        dtype = promoted(self.dtype, other.dtype)
        if symbol == "/" and kind_of(dtype) < 2:
            dtype = dtypes.float32
        if dtype == dtypes.bool:
            symbol = _ON_BOOL.get(symbol, symbol)
        unfit = (("-", "//", "%", "**", "<<", ">>"), (), ("&", "|", "^", "//", "%", "<<", ">>"))[
            kind_of(dtype)
        ]
        if symbol in unfit:
            raise BadTypeError(f"'{symbol}' does not work on {dtype}")
        result = dtypes.bool if symbol in COMPARISONS else dtype
        shape = broadcast_shape(self.shape, other.shape)
        return self._mapped(symbol, result, shape, self._as(dtype), other._as(dtype))

    __add__, __radd__, __iadd__ = _operators("+")
    __sub__, __rsub__, __isub__ = _operators("-")
    __mul__, __rmul__, __imul__ = _operators("*")
    __truediv__, __rtruediv__, __itruediv__ = _operators("/")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("//")
    __mod__, __rmod__, __imod__ = _operators("%")
    __and__, __rand__, __iand__ = _operators("&")
    __or__, __ror__, __ior__ = _operators("|")
    __xor__, __rxor__, __ixor__ = _operators("^")
    __lshift__, __rlshift__, __ilshift__ = _operators("<<")
    __rshift__, __rrshift__, __irshift__ = _operators(">>")
    lshift, rshift = __lshift__, __rshift__
    _power, __rpow__, __ipow__ = _operators("**")
    __lt__, __le__, __gt__, __ge__ = (_operators(each)[0] for each in COMPARISONS[2:])
    __hash__ = Movement.__hash__
    add, sub, mul, div = __add__, __sub__, __mul__, __truediv__
    maximum, minimum = _operators("maximum")[0], _operators("minimum")[0]
    exp, exp2, log, log1p, sqrt = map(_of_floats, ("exp", "exp2", "log", "log1p", "sqrt"))
    sin, cos, tanh, erf = map(_of_floats, ("sin", "cos", "tanh", "erf"))

    def __eq__(self, other: Any) -> Any:
        return self._operate("==", other)

    def __ne__(self, other: Any) -> Any:
        return self._operate("!=", other)

    def pow(self, exponent: Any) -> Any:
        """As in torch, a square and a cube are products."""
        if type(exponent) is int and exponent in (2, 3) and self.dtype != dtypes.bool:
            wide = self.float() if exponent == 3 and self.dtype in _NARROW else self
            return (wide * wide if exponent == 2 else wide * wide * wide)._as(self.dtype)
        return self._power(exponent)

    __pow__ = pow

    def __neg__(self) -> Any:
        """`-x`."""
        return _of_floats("negative")(self) if kind_of(self.dtype) == 2 else 0 - self

    def __invert__(self) -> Any:
        return self ^ True if self.dtype == dtypes.bool else self ^ (-self._scalar(1, self.dtype))

    def abs(self) -> Any:
        """The magnitude."""
        if kind_of(self.dtype) == 2:
            return _of_floats("abs")(self)
        return self.maximum(-self) if self.dtype.kind == "i" else self._copy()

    neg, __abs__ = __neg__, abs

    def floor(self) -> Any:
        """Rounded down, in the same dtype."""
        return _of_floats("floor")(self) if kind_of(self.dtype) == 2 else self._copy()

    def ceil(self) -> Any:
        """Rounded up, in the same dtype."""
        return -(-self).floor() if kind_of(self.dtype) == 2 else self._copy()

    def round(self) -> Any:
        """Ties go to the even neighbour."""
        return _of_floats("round")(self) if kind_of(self.dtype) == 2 else self._copy()

    def cast(self: T, dtype: Any) -> T:
        """Always a new tensor."""
        return self._mapped("cast", as_dtype(dtype), self.shape, self)

    astype = cast

    def float(self: T) -> T:
        """`cast` to `float32`."""
        return self.cast(dtypes.float32)

    def half(self: T) -> T:
        """`cast` to `float16`."""
        return self.cast(dtypes.float16)

    def bfloat16(self: T) -> T:
        """`cast` to `bfloat16`."""
        return self.cast(dtypes.bfloat16)

    def double(self: T) -> T:
        """`cast` to `float64`."""
        return self.cast(dtypes.float64)

    def long(self: T) -> T:
        """`cast` to `int64`."""
        return self.cast(dtypes.int64)

    def clone(self: T) -> T:
        """A copy, with a storage of its own."""
        return self._copy()

    def where(self: T, x: Any, y: Any) -> T:
        """`x` where this tensor is not 0, and `y` elsewhere."""
        like = next((each for each in (x, y) if isinstance(each, Elementwise)), None)
        x, y = map((self._scalar(False, dtypes.bool) if like is None else like)._operand, (x, y))
        x, y = x._told(), y._told()
        dtype, shape = promoted(x.dtype, y.dtype), broadcast_shape(self.shape, x.shape, y.shape)
        return self._mapped(
            "where", dtype, shape, self._as(dtypes.bool), x._as(dtype), y._as(dtype)
        )

    def masked_fill(self, mask: Any, value: Any) -> Any:
        """`value` where the mask holds, and this tensor elsewhere."""
        return self._operand(mask).where(value, self)

    def clip(self, min_: Any = None, max_: Any = None) -> Any:
        """Raised to `min_`, and then lowered to `max_`."""
        above = self._copy() if min_ is None else self._bounded("maximum", min_)
        return above if max_ is None else above._bounded("minimum", max_)

    def _bounded(self, symbol: str, bound: Any) -> Any:
        """At a tie the gradient is all this tensor's, where `maximum` would share it."""
        result: Any = self._operate(symbol, bound)
        if not result._needs_gradient():
            return result
        is_within = self >= bound if symbol == "maximum" else self <= bound
        is_beyond = self < bound if symbol == "maximum" else self > bound
        return is_within.where(self, is_beyond.where(bound, result.detach()))

    clamp = clip

    def square(self) -> Any:
        """`x * x`."""
        return self * self

    def reciprocal(self) -> Any:
        """`1 / x`."""
        return 1 / self

    def relu(self) -> Any:
        """At 0 its gradient is 0, where `maximum` would give a half."""
        return (self <= 0).where(0, self) if self._needs_gradient() else self.maximum(0)
