"""Ops on single elements, and those that make a tensor from numbers."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce
from math import inf, nan
from typing import Any

import numpy as np
import torch
from torch._inductor import inductor_prims

from ...lazy.dtypes import dtypes, kind_of, promoted
from ...lazy.tensor import Tensor
from . import functions
from .table import Reshaped, aten, base_of, cast, forced, lowers, prims, require, reshaped, wide


def _lifted(x: Any, dtype: np.dtype) -> Tensor:
    if isinstance(x, Tensor):
        return x._as(dtype)
    return Tensor._scalar(bool(x) if dtype == dtypes.bool else x, dtype)._told()


def _common(operands: list[Any]) -> np.dtype:
    """A tensor with axes outranks one with none, and that a number, but for a higher kind."""
    tensors = [x for x in operands if isinstance(x, Tensor)]
    ranks = [x.dtype for x in tensors if x.ndim], [x.dtype for x in tensors if not x.ndim]
    numbers = [
        dtypes.bool if isinstance(x, bool) else dtypes.int64 if isinstance(x, int) else dtypes.float
        for x in operands
        if not isinstance(x, Tensor)
    ]
    return max((reduce(promoted, each) for each in (*ranks, numbers) if each), key=kind_of)


def _mapped(formula: Callable[..., Tensor], dtype: np.dtype, /, *given: Any, **options: Any) -> Any:
    """A reshape stays put off where it is the only tensor with axes, or all have the same."""
    pending = [x for x in given if isinstance(x, Reshaped)]
    is_alike = all(
        (x.base.shape, x.shape) == (pending[0].base.shape, pending[0].shape) for x in pending
    )
    if not pending or not is_alike or any(isinstance(x, Tensor) and x.ndim for x in given):
        return formula(dtype, *map(forced, given), **options)
    return reshaped(formula(dtype, *map(base_of, given), **options), pending[0].shape)


def _elementwise(*ops: Any) -> Callable[[Callable[..., Tensor]], None]:
    def register(formula: Callable[..., Tensor]) -> None:
        lowers(*ops, defers=True)(partial(_mapped, formula))

    return register


def _computed(formula: Callable[..., Any], dtype: np.dtype, first: Any, *others: Any) -> Tensor:
    """In the result's dtype. Of two numbers, or a number and then a tensor, the first is lifted."""
    return formula(_lifted(first, wide(dtype)), *(cast(x, wide(dtype)) for x in others))


def _compared(formula: Callable[..., Any], _: np.dtype, *operands: Any) -> Tensor:
    dtype = _common(list(operands))
    return formula(*(_lifted(x, dtype) for x in operands))


def _special(name: str, x: Tensor) -> Tensor:
    return x._mapped(name, x.dtype, x.shape, x)


_OWN = "abs ceil cos erf exp exp2 floor log log1p neg reciprocal rsqrt sigmoid sin sqrt tanh"
_DERIVED = "acos acosh asin asinh atan atanh cosh expm1 sinh"
_COMPUTED: dict[Any, Callable[..., Any]] = {
    **{getattr(aten, name).default: getattr(Tensor, name) for name in _OWN.split()},
    **{getattr(aten, name).default: getattr(functions, name) for name in _DERIVED.split()},
    **{getattr(aten, x).default: partial(_special, x) for x in ("erfc", "i0", "lgamma")},
    aten.atan2: lambda y, x: functions.atan2(y, _lifted(x, y.dtype)),
    aten.round.default: Tensor.round,
    aten.trunc: lambda x: functions.trunc(x) if kind_of(x.dtype) == 2 else x,
    aten.tan: lambda x: x.sin() / x.cos(),
    aten.log2: partial(functions.logarithm, 2.0),
    aten.log10: partial(functions.logarithm, 10.0),
    aten.sign: lambda x: x if x.dtype == dtypes.bool else (x > 0)._as(x.dtype) - (x < 0),
    aten.relu: lambda x: x.maximum(0),
    aten.silu: Tensor.silu,
    aten.mul: operator.mul,
    aten.maximum: Tensor.maximum,
    aten.minimum: Tensor.minimum,
    aten.bitwise_and: operator.and_,
    aten.bitwise_or: operator.or_,
    aten.bitwise_xor: operator.xor,
    aten.bitwise_not: operator.invert,
    aten.logical_and: operator.and_,
    aten.logical_or: operator.or_,
    aten.logical_xor: operator.xor,
    aten.logical_not: operator.invert,
}
_COMPARED: dict[Any, Callable[..., Any]] = {
    **{getattr(aten, x): getattr(operator, x) for x in ("eq", "ne", "lt", "le", "gt", "ge")},
    aten.isnan: lambda x: x != x,
    aten.isinf: lambda x: x.abs() == inf if kind_of(x.dtype) == 2 else x != x,
}
for _op, _formula in _COMPUTED.items():
    _elementwise(_op)(partial(_computed, _formula))
for _op, _formula in _COMPARED.items():
    _elementwise(_op)(partial(_compared, _formula))


def _sum(combine: Callable[..., Any], dtype: np.dtype, a: Any, b: Any, alpha: Any = 1) -> Tensor:
    is_plain = type(alpha) is int and alpha == 1
    return _computed(combine, dtype, a, b if is_plain else _lifted(b, wide(dtype)) * alpha)


_elementwise(aten.add)(partial(_sum, operator.add))
_elementwise(aten.sub)(partial(_sum, operator.sub))


@_elementwise(inductor_prims.fma)
def _fma(dtype: np.dtype, a: Any, b: Any, c: Any) -> Tensor:
    """Dynamo spells `addcmul_` so."""
    return _computed(lambda a, b, c: a * b + c, dtype, a, b, c)


def _whole_quotient(dtype: np.dtype, a: Any, b: Any, is_truncated: bool) -> Tensor:
    """Floats would round before they are cut, and a 0 in a tensor of divisors must raise."""
    require(kind_of(dtype) == 1 and not isinstance(b, Tensor) and b)
    floor = (a := _lifted(a, dtype)) // b
    return floor + ((floor < 0) & (floor * b != a)) if is_truncated else floor


def _floor_quotient(a: Any, b: Any) -> Tensor:
    """Of two f32. In f64, their quotient does not round up to a whole number."""
    a, b = (_lifted(x, dtypes.float32)._as(dtypes.float64) for x in (a, b))
    is_just_below = (b.abs() == inf) & (a * b < 0)
    quotient = is_just_below.where(-1, (a / b).floor())
    return ((a.abs() == inf) & (b != 0)).where(nan, quotient)


@_elementwise(aten.div, aten.true_divide)
def _div(dtype: np.dtype, a: Any, b: Any, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode == "floor" and dtype == dtypes.float32:
        return _floor_quotient(a, b)
    if rounding_mode:
        return _whole_quotient(dtype, a, b, rounding_mode == "trunc")
    return _computed(operator.truediv, dtype, a, b)


@_elementwise(aten.remainder)
def _remainder(dtype: np.dtype, a: Any, b: Any) -> Tensor:
    return _lifted(a, dtype) - _whole_quotient(dtype, a, b, False) * b


@_elementwise(aten.fmod)
def _fmod(dtype: np.dtype, a: Any, b: Any) -> Tensor:
    return _lifted(a, dtype) - _whole_quotient(dtype, a, b, True) * b


_POWERS: dict[Any, Callable[[Tensor], Tensor]] = {
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    0.5: Tensor.sqrt,
    -0.5: Tensor.rsqrt,
    -1: Tensor.reciprocal,
}


@_elementwise(aten.pow)
def _pow(dtype: np.dtype, base: Any, power: Any) -> Tensor:
    is_number = type(power) in (int, float)
    require(kind_of(dtype) == 2 or (kind_of(dtype) == 1 and is_number and power >= 0))
    if is_number and power in _POWERS:
        return _computed(_POWERS[power], dtype, base)
    return _computed(Tensor._power, dtype, base, power)


@_elementwise(aten.clamp)
def _clamp(dtype: np.dtype, x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    above = x._as(dtype) if min is None else x._as(dtype).maximum(_lifted(min, dtype))
    return above if max is None else above.minimum(_lifted(max, dtype))


@_elementwise(aten.gelu)
def _gelu(_: np.dtype, x: Tensor, approximate: str = "none") -> Tensor:
    return x.gelu(approximate)


@_elementwise(aten.where.self)
def _where(dtype: np.dtype, holds: Tensor, a: Any, b: Any) -> Tensor:
    return holds.where(_lifted(a, dtype), _lifted(b, dtype))


@_elementwise(aten._to_copy, prims.convert_element_type)
def _converted(dtype: np.dtype, x: Tensor, /, *_: Any, **__: Any) -> Tensor:
    return x._as(dtype)


@lowers(aten.copy.default)
def _copy(dtype: np.dtype, x: Tensor, source: Tensor, *_: Any) -> Tensor:
    return x._assignable(source._as(dtype), x.ndim).expand(x.shape)


def _filled(dtype: np.dtype, shape: Any, number: Any) -> Tensor:
    """A 16-bit fill is a run-time number, since only wider ones are compiled in."""
    if isinstance(number, Tensor):
        return number._as(dtype).expand(shape)
    require(kind_of(dtype) == 2 or not isinstance(number, float) or abs(number) < inf)
    whole = int(number) if kind_of(dtype) == 1 and isinstance(number, float) else number
    return _lifted(whole, dtype).expand(shape)


lowers(aten.full.default)(lambda kind, shape, number, **_: _filled(kind, shape, number))
lowers(aten.full_like, aten.fill)(lambda kind, x, number, **_: _filled(kind, x.shape, number))
lowers(aten.scalar_tensor)(lambda kind, number, **_: _filled(kind, (), number))
UNSET = (aten.empty.memory_format, aten.empty_strided.default, aten.empty_permuted.default)
lowers(*UNSET)(lambda kind, shape, *_, **__: _filled(kind, shape, 0))
lowers(aten.new_empty_strided)(lambda kind, _, shape, *__, **___: _filled(kind, shape, 0))


@lowers(aten.arange.start_step)
def _arange(kind: np.dtype, start: Any, stop: Any, step: Any = 1, **_: Any) -> Tensor:
    require(kind_of(kind) == 2 or not any(isinstance(x, float) for x in (start, stop, step)))
    return Tensor.arange(start, stop, step, kind)


@lowers(prims.iota)
def _iota(kind: np.dtype, length: Any, *, start: Any, step: Any, **_: Any) -> Tensor:
    return Tensor.arange(length, dtype=dtypes.int64) * step + start


NUMBERS: dict[Any, Callable[..., Any]] = {
    **{op: op for op in (operator.add, operator.sub, operator.mul, operator.neg)},
    **{op: op for op in (operator.floordiv, operator.mod)},
    torch.sym_max: max,
    torch.sym_min: min,
    torch.sym_sum: sum,
    aten.sym_size.int: lambda x, axis: x.shape[axis],
    aten.sym_numel.default: lambda x: forced(x).numel(),
}
"""The arithmetic of sizes."""
