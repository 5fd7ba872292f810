"""Floats of 8 bits and fewer. The IR has only their codes, as i8, and these formulas."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import StringAttr, f16, f32, i8, i16, i32
from xdsl.ir import Operation, SSAValue

from ...dialects.float8s import FLOAT8S
from ...dialects.graph.arithmetic import constant
from .dtypes import DType
from .polynomials import wrapped

NO_GRADIENT = "kopt.no_gradient"
"""On an op whose result becomes a code, in which a gradient would be lost. It names the cause."""
_F32_FRACTION_BITS, _F32_BIAS, _F32_INFINITY = 23, 127, 0x7F800000


def without_gradient(op: Operation, cause: str) -> Operation:
    op.attributes[NO_GRADIENT] = StringAttr(cause)
    return op


def _with(op: Callable[..., Operation], x: Operation | SSAValue, number: int, *rest: str) -> Any:
    kind: Any = SSAValue.get(x).type
    return op(x, constant(wrapped(number, kind.bitwidth), kind), *rest)


def _from_f16_bits(bits: Operation, factor: int = 1) -> SSAValue:
    """By way of f16, a format's subnormals become normal f32s, which are not slow."""
    wide = arith.ExtFOp(arith.BitcastOp(bits, f16), f32).result
    return wide if factor == 1 else arith.MulfOp(wide, constant(factor, f32)).result


def from_e5m2(code: SSAValue) -> SSAValue:
    """It is the upper half of an f16."""
    return _from_f16_bits(_with(arith.ShLIOp, arith.ExtUIOp(code, i16), 8))


def from_e4m3(code: SSAValue) -> SSAValue:
    bits = _with(arith.ShLIOp, arith.ExtSIOp(code, i16), 7)
    # The exponent's top bit is now a copy of the sign. It must be set for NaN only, which is the
    # one code that carries into it.
    wrong = _with(arith.AndIOp, _with(arith.AddiOp, bits, 0x80), 0x4000)
    return _from_f16_bits(arith.XOrIOp(bits, wrong), 2**8)


def from_e2m1(code: SSAValue) -> SSAValue:
    """Of the low four bits."""
    at_top = _with(arith.ShLIOp, arith.ExtUIOp(code, i16), 12)
    return _from_f16_bits(_with(arith.AndIOp, _with(arith.ShRSIOp, at_top, 3), 0x8E00), 2**14)


def from_e8m0(code: SSAValue) -> SSAValue:
    """It is an f32's exponent. At the ends, 2^-127 and NaN, the fraction's top bit is set too."""
    bits = _with(arith.ShLIOp, arith.ExtUIOp(code, i32), _F32_FRACTION_BITS)
    is_end = _with(arith.CmpiOp, _with(arith.AddiOp, code, 1), 2, "ult")
    whole = arith.SelectOp(is_end, _with(arith.OrIOp, bits, 1 << _F32_FRACTION_BITS - 1), bits)
    return arith.BitcastOp(whole, f32).result


class _Format(NamedTuple):
    decoded: Callable[[SSAValue], SSAValue]
    fraction_bits: int
    bias: int
    overflow: int
    """The code after that of the greatest number."""
    nan: int


_FORMATS = {
    "f8e4m3fn": _Format(from_e4m3, 3, 7, 0x7F, 0x7F),
    "f8e5m2": _Format(from_e5m2, 2, 15, 0x7C, 0x7E),
}


def code_of(number: float, dtype: DType) -> SSAValue:
    with np.errstate(all="ignore"):
        rounded = np.array(number, np.float32).astype(FLOAT8S[dtype.name])
    return constant(int(rounded.view(np.int8)), i8)


def decoded(code: SSAValue, dtype: DType) -> SSAValue:
    """As an f32."""
    return _FORMATS[dtype.name].decoded(code)


def _normal_code(magnitude: Operation, form: _Format) -> Operation:
    """Adding just under a half, and the last bit that stays, sends ties to even."""
    dropped = _F32_FRACTION_BITS - form.fraction_bits
    last_bit = _with(arith.AndIOp, _with(arith.ShRSIOp, magnitude, dropped), 1)
    offset = 2 ** (dropped - 1) - 1 - ((_F32_BIAS - form.bias) << _F32_FRACTION_BITS)
    rounded = arith.AddiOp(_with(arith.AddiOp, magnitude, offset), last_bit)
    return _with(arith.MinSIOp, _with(arith.ShRSIOp, rounded, dropped), form.overflow)


def _subnormal_code(x: SSAValue, dtype: DType) -> Operation:
    """A sum whose last place is the least subnormal has it in its low bits."""
    form = _FORMATS[dtype.name]
    large = constant(2.0 ** (_F32_FRACTION_BITS + 1 - form.bias - form.fraction_bits), f32)
    total = without_gradient(arith.AddfOp(math.AbsFOp(x), large), f"rounding to {dtype}")
    return _with(arith.AndIOp, arith.BitcastOp(total, i32), 0x7F)


def encoded(x: SSAValue, dtype: DType) -> SSAValue:
    """The code nearest to an f32."""
    form, bits = _FORMATS[dtype.name], arith.BitcastOp(x, i32)
    magnitude = _with(arith.AndIOp, bits, 0x7FFFFFFF)
    least_normal = (_F32_BIAS + 1 - form.bias) << _F32_FRACTION_BITS
    is_subnormal = _with(arith.CmpiOp, magnitude, least_normal, "slt")
    code = arith.SelectOp(is_subnormal, _subnormal_code(x, dtype), _normal_code(magnitude, form))
    if form.nan != form.overflow:
        is_nan = _with(arith.CmpiOp, magnitude, _F32_INFINITY, "sgt")
        code = arith.SelectOp(is_nan, constant(form.nan, i32), code)
    sign = _with(arith.AndIOp, _with(arith.ShRSIOp, bits, 24), -0x80)
    return arith.TruncIOp(arith.OrIOp(code, sign), i8).result
