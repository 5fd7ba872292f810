"""Elementwise functions. Each takes scalars or tensors, which broadcast."""

from typing import Any as _Any

from ...frontends.common.dtypes import F32 as _F32
from ._declaring import _function, _group


@_function
def cast(value: _Any, dtype: _Any) -> _Any:
    """The value in another dtype. Operands are never promoted without it."""


@_function
def bitcast(value: _Any, dtype: _Any) -> _Any:
    """The same bits as another dtype of that width, other than `bool` and `index`."""


@_function
def select(condition: _Any, true_value: _Any, false_value: _Any) -> _Any:
    """`true_value` where the condition holds, and `false_value` elsewhere. Both are evaluated."""


@_function
def mask(value: _Any, valid: _Any, fill: _Any) -> _Any:
    """`value` where `valid` holds, and `fill` elsewhere."""


@_function
def add(lhs: _Any, rhs: _Any) -> _Any:
    """`lhs + rhs`, as a function to pass for `combine`."""


@_function
def fdiv(lhs: _Any, rhs: _Any, approximate: bool = False, flush_to_zero: bool = False) -> _Any:
    """`lhs / rhs`. The flags are permissions that kopt does not use. The second needs the first."""


@_function
def maximum(lhs: _Any, rhs: _Any) -> _Any:
    """The greater, or NaN if either is."""


@_function
def minimum(lhs: _Any, rhs: _Any) -> _Any:
    """The lesser, or NaN if either is."""


@_function
def maximum_num(lhs: _Any, rhs: _Any) -> _Any:
    """The greater. A NaN loses to a number."""


@_function
def minimum_num(lhs: _Any, rhs: _Any) -> _Any:
    """The lesser. A NaN loses to a number."""


@_function
def abs(value: _Any) -> _Any:
    """The magnitude of a float or an integer."""


@_function
def floor(value: _Any) -> _Any:
    """The greatest whole number that is no greater, as a float."""


@_function
def round(value: _Any) -> _Any:
    """The nearest whole number, in the same dtype. Ties go to the even neighbour."""


@_function
def sqrt(value: _Any) -> _Any:
    """The square root."""


@_function
def rsqrt(value: _Any) -> _Any:
    """`1 / sqrt(value)`."""


@_function
def exp(value: _Any) -> _Any:
    """e to this power."""


@_function
def exp2(value: _Any, approximate: bool = False, flush_to_zero: bool = False) -> _Any:
    """2 to this power. With both flags, a subnormal result may become 0."""


@_function
def log(value: _Any) -> _Any:
    """The natural logarithm."""


@_function
def log1p(value: _Any) -> _Any:
    """`log(1 + value)`, accurate near 0."""


@_function
def sigmoid(value: _Any) -> _Any:
    """`1 / (1 + exp(-value))`."""


@_function
def softplus(value: _Any, beta: _Any = 1.0, threshold: _Any = 20.0) -> _Any:
    """`log(1 + exp(beta * value)) / beta`, or `value` where `beta * value` is above `threshold`."""


@_function
def tanh(value: _Any, approximate: bool = False) -> _Any:
    """The hyperbolic tangent. The flag is a permission that kopt does not use."""


@_function
def sin(value: _Any) -> _Any:
    """The sine, of radians."""


@_function
def cos(value: _Any) -> _Any:
    """The cosine, of radians."""


@_function
def asin(value: _Any) -> _Any:
    """The arc sine, in radians."""


@_function
def erf(value: _Any) -> _Any:
    """The error function."""


@_function
def erfc(value: _Any) -> _Any:
    """`1 - erf(value)`, accurate where that is small."""


@_function
def lgamma(value: _Any) -> _Any:
    """The logarithm of the gamma function's magnitude."""


@_function
def i0(value: _Any) -> _Any:
    """The modified Bessel function of the first kind, of order 0."""


@_group
class random:
    """Random numbers from Philox4x32-10. The same seed and counter give the same number."""

    @staticmethod
    def bits(seed: _Any, logical_counter: _Any) -> _Any:
        """A `u32` for each counter. The seed is a `u64`, and the counter a `u64` or an `index`."""

    @staticmethod
    def uniform(seed: _Any, logical_counter: _Any, dtype: _Any = _F32) -> _Any:
        """An `f32` from 0 to below 1, made of the top 24 of those bits. There is no other dtype."""
