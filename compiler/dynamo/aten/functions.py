"""The elementary functions that the IR lacks, by those that it has. None cancels near 0."""

from __future__ import annotations

from math import inf, log, pi

from ...lazy.tensor import Tensor

_HUGE = 2.0**28
"""Beside its square, 1 counts for nothing."""


def is_negative(x: Tensor) -> Tensor:
    """As its sign bit says, unless it is NaN."""
    return (x < 0) | (1 / x < 0)


def _signed_as(x: Tensor, size: Tensor) -> Tensor:
    return is_negative(x).where(-size, size)


def asin(x: Tensor) -> Tensor:
    return x._mapped("asin", x.dtype, x.shape, x)


def acos(x: Tensor) -> Tensor:
    near = asin(((1 - x.abs()) * 0.5).sqrt()) * 2
    return (x < 0).where(pi - near, near)


def atan(x: Tensor) -> Tensor:
    size = x.abs()
    least = (size > 1).where(1 / size, size)
    angle = asin(least / (1 + least * least).sqrt())
    return _signed_as(x, (size > 1).where(pi / 2 - angle, angle))


def atan2(y: Tensor, x: Tensor) -> Tensor:
    ratio = (y == 0).where((x != x).where(x, 0), (y.abs() == x.abs()).where(1, (y / x).abs()))
    angle = atan(ratio)
    return _signed_as(y, is_negative(x).where(pi - angle, angle))


def expm1(x: Tensor) -> Tensor:
    half = (x * 0.5).tanh()
    return (x.abs() < 1).where(2 * half / (1 - half), x.exp() - 1)


def _half_exp(x: Tensor) -> Tensor:
    """It is finite a little beyond where the exponential is."""
    root = (x.abs() * 0.5).exp()
    return root * 0.5 * root


def sinh(x: Tensor) -> Tensor:
    less, half = expm1(x.abs()), _half_exp(x)
    return _signed_as(x, (x.abs() < 1).where((less + less / (less + 1)) * 0.5, half - 0.25 / half))


def cosh(x: Tensor) -> Tensor:
    return (half := _half_exp(x)) + 0.25 / half


def asinh(x: Tensor) -> Tensor:
    size = x.abs()
    near = (size + size * size / (1 + (1 + size * size).sqrt())).log1p()
    return _signed_as(x, (size > _HUGE).where(size.log() + log(2), near))


def acosh(x: Tensor) -> Tensor:
    gap = x - 1
    near = (gap + gap.sqrt() * (gap + 2).sqrt()).log1p()
    return (x > _HUGE).where(x.log() + log(2), near)


def atanh(x: Tensor) -> Tensor:
    return (x.log1p() - (-x).log1p()) * 0.5


def trunc(x: Tensor) -> Tensor:
    return (x < 0).where(x.ceil(), x.floor())


def logarithm(base: float, x: Tensor) -> Tensor:
    """Exact on the powers of its base."""
    ratio = x.log() / log(base)
    whole = ratio.round()
    return ((base**whole == x) & (whole.abs() < inf)).where(whole, ratio)
