"""The ops for one element: constants, casts and operators, for each dtype."""

from __future__ import annotations

from collections.abc import Callable
from math import isfinite
from sys import float_info
from typing import Any

import ml_dtypes
import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IntegerType, f32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects.graph.arithmetic import constant
from ...dialects.graph.attributes import ELEMENTS_BY_NAME
from ...dialects.graph.formulas import converted, remainder
from ...dialects.graph.scalar import Formula
from .dtypes import BOOL, COMPARISONS, F32, I32, I64, INDEX, DType, Number
from .polynomials import wrapped
from .refusal import Refusal
from .small_floats import code_of, decoded, encoded

_ROUNDING = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def element_of(dtype: DType) -> Attribute:
    return ELEMENTS_BY_NAME.get(dtype.name) or IntegerType(dtype.bits)


def _is_half(dtype: DType) -> bool:
    return dtype.is_float and dtype.bits == 16


def literal(number: Number, dtype: DType) -> SSAValue:
    element = element_of(dtype)
    if dtype == BOOL:
        return constant(bool(number), element)
    if dtype.is_integer:
        if isinstance(number, float) and not isfinite(number):
            raise Refusal(f"{number} is no {dtype}")
        return constant(wrapped(int(number), dtype.bits), element)
    if isinstance(number, int) and abs(number) > float_info.max:
        raise Refusal(f"this integer is too large for {dtype}")
    if dtype.is_float8:
        return code_of(float(number), dtype)
    with np.errstate(over="ignore"):
        rounded = float(_ROUNDING[dtype.name](float(number)))
    return (
        convert(constant(rounded, f32), F32, dtype)
        if _is_half(dtype)
        else constant(rounded, element)
    )


def convert(x: SSAValue, source: DType, target: DType) -> SSAValue:
    def via(middle: DType) -> SSAValue:
        return convert(convert(x, source, middle), middle, target)

    if source != target and source.is_float8:
        return convert(decoded(x, source), F32, target)
    if source != target and target.is_float8:
        return encoded(convert(x, source, F32), target)
    element: Any = element_of(target)
    if element == x.type:
        return x
    if source.is_float and target.is_float and source.bits != target.bits:
        return converted(x, element)
    if _is_half(source) or _is_half(target):
        return via(F32)
    if target == BOOL:
        zero = literal(0, source)
        return (
            arith.CmpfOp(x, zero, "une") if source.is_float else arith.CmpiOp(x, zero, "ne")
        ).result
    if INDEX in (source, target) and i64 not in (x.type, element):
        return via(I64)
    integer = target if source.is_float else source
    return converted(x, element, is_unsigned=integer.kind != "signed")


def widened(dtype: DType, formula: Formula) -> Formula:
    """Narrower floats are computed in f32, and rounded after each operation."""

    def rounding(*operands: SSAValue) -> SSAValue:
        wide = (convert(x, dtype, F32) if x.type == element_of(dtype) else x for x in operands)
        result = SSAValue.get(formula(*wide))
        return convert(result, F32, dtype) if result.type == f32 else result

    is_narrow = _is_half(dtype) or (dtype.is_float8 and formula is not arith.SelectOp)
    return rounding if is_narrow else formula


def _comparisons(compare: Callable[..., Operation], predicates: str) -> dict[str, Formula]:
    return {
        operator: lambda a, b, predicate=predicate: compare(a, b, predicate)
        for operator, predicate in zip(COMPARISONS, predicates.split(), strict=True)
    }


def _compare_bools(a: SSAValue, b: SSAValue, predicate: str) -> Operation:
    return arith.CmpiOp(convert(a, BOOL, I32), convert(b, BOOL, I32), predicate)


def _integers(
    divide: Formula, shift: Formula, larger: Formula, smaller: Formula
) -> dict[str, Formula]:
    return {
        "+": arith.AddiOp,
        "-": arith.SubiOp,
        "*": arith.MuliOp,
        "**": math.IPowIOp,
        "//": divide,
        "%": remainder(divide),
        "<<": arith.ShLIOp,
        ">>": shift,
        **_BITWISE,
        **dict.fromkeys(("maximum", "maximum_num"), larger),
        **dict.fromkeys(("minimum", "minimum_num"), smaller),
    }


_BITWISE: dict[str, Formula] = {"&": arith.AndIOp, "|": arith.OrIOp, "^": arith.XOrIOp}
_BINARY: dict[str, dict[str, Formula]] = {
    "float": {
        "+": arith.AddfOp,
        "-": arith.SubfOp,
        "*": arith.MulfOp,
        "/": arith.DivfOp,
        "**": math.PowFOp,
        "maximum": arith.MaximumfOp,
        "minimum": arith.MinimumfOp,
        "maximum_num": arith.MaxnumfOp,
        "minimum_num": arith.MinnumfOp,
        **_comparisons(arith.CmpfOp, "oeq une olt ole ogt oge"),
    },
    "signed": {
        **_integers(arith.FloorDivSIOp, arith.ShRSIOp, arith.MaxSIOp, arith.MinSIOp),
        **_comparisons(arith.CmpiOp, "eq ne slt sle sgt sge"),
    },
    "unsigned": {
        **_integers(arith.DivUIOp, arith.ShRUIOp, arith.MaxUIOp, arith.MinUIOp),
        **_comparisons(arith.CmpiOp, "eq ne ult ule ugt uge"),
    },
    "bool": {
        **_BITWISE,
        "and": arith.AndIOp,
        "or": arith.OrIOp,
        "maximum": arith.OrIOp,
        "minimum": arith.AndIOp,
        **_comparisons(_compare_bools, "eq ne slt sle sgt sge"),
    },
}


def binary_formula(operator: str, dtype: DType) -> Formula:
    if operator not in _BINARY[dtype.kind]:
        hint = {"/": ": use // or I.cast", "and": ": use &", "or": ": use |"}.get(operator, "")
        raise Refusal(f"'{operator}' does not work on {dtype}{hint if dtype.is_integer else ''}")
    return widened(dtype, _BINARY[dtype.kind][operator])
