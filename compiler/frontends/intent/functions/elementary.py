"""Casts, choices, and functions of one or two elements."""

from __future__ import annotations

from functools import partial
from typing import Any

from xdsl.dialects import arith, math
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation, SSAValue

from ....dialects.graph import SpecialOp
from ....dialects.graph.arithmetic import constant
from ....dialects.graph.formulas import nearest_even
from ....dialects.graph.scalar import Formula
from ...common.dtypes import BOOL, F64, INDEX, DType, Number
from ...common.formulas import element_of, widened
from ...common.refusal import Refusal
from .. import pointwise
from ..builder import Builder
from .reductions import working_dtype
from .registry import builtin, dtype_argument, flag_argument


def _reciprocal(x: Operation) -> Operation:
    return arith.DivfOp(constant(1, x.results[0].type), x)


def _sigmoid(x: SSAValue) -> Operation:
    return _reciprocal(arith.AddfOp(constant(1, x.type), math.ExpOp(arith.NegfOp(x))))


_OF_FLOATS: dict[str, Formula] = {
    "exp": math.ExpOp,
    "log": math.LogOp,
    "log1p": math.Log1pOp,
    "sqrt": math.SqrtOp,
    "sin": math.SinOp,
    "cos": math.CosOp,
    "asin": math.AsinOp,
    "floor": math.FloorOp,
    "erf": math.ErfOp,
    "sigmoid": _sigmoid,
    "rsqrt": lambda x: _reciprocal(math.SqrtOp(x)),
    **{name: partial(SpecialOp, name) for name in SpecialOp.FUNCTIONS},
}


def _float_dtype(b: Builder, value: pointwise.Operand) -> DType:
    dtype = F64 if isinstance(value, Number) else value.dtype
    if not dtype.is_float or not pointwise.fits(value, dtype):
        raise Refusal(f"expected floats, got {b.describe(value)}: use I.cast")
    return dtype


def _of_float(formula: Formula, b: Builder, value: Any) -> Any:
    dtype = _float_dtype(b, value := pointwise.operand(b, value))
    return pointwise.apply(b, widened(dtype, formula), dtype, (value, dtype))


def _of_two(operator: str, b: Builder, lhs: Any, rhs: Any) -> Any:
    return pointwise.binary(b, operator, lhs, rhs)


for _name, _formula in _OF_FLOATS.items():
    builtin(_name)(partial(_of_float, _formula))
for _name in ("maximum", "minimum", "maximum_num", "minimum_num"):
    builtin(_name)(partial(_of_two, _name))
builtin("add")(partial(_of_two, "+"))
builtin("select")(pointwise.select)


def _check_permissions(b: Builder, approximate: Any, flush_to_zero: Any = False) -> None:
    if flag_argument(b, flush_to_zero) > flag_argument(b, approximate):
        raise Refusal("flush_to_zero needs approximate=True")


@builtin("exp2")
def _exp2(b: Builder, value: Any, approximate: Any = False, flush_to_zero: Any = False) -> Any:
    _check_permissions(b, approximate, flush_to_zero)
    flags = arith.FastMathFlagsAttr([FastMathFlag.APPROX_FUNC] if flush_to_zero else [])
    return _of_float(lambda x: math.Exp2Op(x, flags), b, value)


@builtin("tanh")
def _tanh(b: Builder, value: Any, approximate: Any = False) -> Any:
    _check_permissions(b, approximate)
    return _of_float(math.TanhOp, b, value)


@builtin("fdiv")
def _fdiv(
    b: Builder, lhs: Any, rhs: Any, approximate: Any = False, flush_to_zero: Any = False
) -> Any:
    _check_permissions(b, approximate, flush_to_zero)
    return pointwise.binary(b, "/", lhs, rhs)


@builtin("abs")
def _abs(b: Builder, value: Any) -> Any:
    value = pointwise.operand(b, value)
    if isinstance(value, Number):
        return abs(value)
    if value.dtype.is_float:
        return _of_float(math.AbsFOp, b, value)
    if value.dtype.kind != "signed":
        return value
    return pointwise.binary(b, "maximum", value, pointwise.negative(b, value))


@builtin("round")
def _round(b: Builder, value: Any) -> Any:
    """Ties go to the even neighbour."""
    value = pointwise.operand(b, value)
    return value if pointwise.own_dtype(value).is_integer else _of_float(nearest_even, b, value)


def _softplus_of(x: SSAValue, beta: SSAValue, threshold: SSAValue) -> Operation:
    scaled = arith.MulfOp(x, beta)
    tail = math.Log1pOp(math.ExpOp(arith.NegfOp(math.AbsFOp(scaled))))
    smooth = arith.DivfOp(arith.AddfOp(arith.MaximumfOp(scaled, constant(0, x.type)), tail), beta)
    return arith.SelectOp(arith.CmpfOp(scaled, threshold, "ogt"), x, smooth)


@builtin("softplus")
def _softplus(b: Builder, value: Any, beta: Any = 1.0, threshold: Any = 20.0) -> Any:
    working = working_dtype(dtype := _float_dtype(b, value := pointwise.operand(b, value)))
    operands = [
        (pointwise.cast(b, pointwise.with_dtype(b, each, dtype, role), working), working)
        for each, role in ((value, "the operand"), (beta, "beta"), (threshold, "threshold"))
    ]
    return pointwise.cast(b, pointwise.apply(b, _softplus_of, working, *operands), dtype)


@builtin("mask")
def _mask(b: Builder, value: Any, valid: Any, fill: Any) -> Any:
    return pointwise.select(b, valid, value, fill)


@builtin("float")
def _float(b: Builder, value: Any, /) -> float:
    """Python's, for literals such as `float("-inf")`."""
    if not isinstance(value, str | Number):
        raise Refusal(f"float takes a compile-time number, not {b.describe(value)}: use I.cast")
    try:
        return float(value)
    except (ValueError, OverflowError) as error:
        raise Refusal(str(error)) from None


@builtin("cast")
def _cast(b: Builder, value: Any, dtype: Any) -> Any:
    return pointwise.cast(b, pointwise.operand(b, value), dtype_argument(b, dtype))


@builtin("bitcast")
def bitcast(b: Builder, value: Any, dtype: Any) -> Any:
    value, dtype = pointwise.operand(b, value), dtype_argument(b, dtype)
    source, element = pointwise.own_dtype(value), element_of(dtype)
    if source.bits != dtype.bits or {source, dtype} & {BOOL, INDEX}:
        raise Refusal(
            f"cannot bitcast {source} to {dtype}: expected one width, and no bool or index"
        )
    return pointwise.apply(
        b, lambda x: x if x.type == element else arith.BitcastOp(x, element), dtype, (value, source)
    )
