"""Scalar ops on whole arrays. Floats are float64 throughout, and integers keep their width."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import bf16, i1
from xdsl.ir import Attribute, Operation

from ..dialects import graph
from ..dialects.graph.arithmetic import constant_value, predicate_of
from ..dialects.graph.attributes import ELEMENT_BYTES, FLOAT_TYPES


def _stored_dtype(element: Attribute) -> np.dtype:
    if element in (i1, bf16):
        return np.dtype(bool if element == i1 else ml_dtypes.bfloat16)
    return np.dtype(f"{'f' if element in FLOAT_TYPES else 'i'}{ELEMENT_BYTES[element]}")


def dtype_of(element: Attribute) -> np.dtype:
    return np.dtype(np.float64) if element in FLOAT_TYPES else _stored_dtype(element)


def _unsigned(x: Any) -> np.ndarray:
    return x if x.dtype == bool else np.asarray(x).astype(f"u{x.dtype.itemsize}")


def _on_unsigned(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: function(*map(_unsigned, operands))


def _lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (OverflowError, ValueError):  # Too large, or at a pole.
        return math.inf


def _integer_power(base: Any, exponent: Any) -> Any:
    inverse = np.where(np.abs(base) == 1, np.power(base, exponent & 1), 0)
    return np.where(exponent < 0, inverse, np.power(base, np.maximum(exponent, 0)))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "divf": np.divide,
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "floordivsi": np.floor_divide,
    "maximumf": np.maximum,
    "minimumf": np.minimum,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "shli": np.left_shift,
    "shrsi": np.right_shift,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "select": np.where,
    "maxui": _on_unsigned(np.maximum),
    "minui": _on_unsigned(np.minimum),
    "divui": _on_unsigned(np.floor_divide),
    "shrui": _on_unsigned(np.right_shift),
    "negf": np.negative,
    "absf": np.abs,
    "powf": np.power,
    "ipowi": _integer_power,
    **{name: getattr(np, name) for name in ("exp", "exp2", "log", "log1p", "sqrt", "floor")},
    "i0": lambda x: np.where(np.isinf(x), np.inf, np.i0(x)),
    "sin": np.sin,
    "cos": np.cos,
    "asin": np.arcsin,
    "tanh": np.tanh,
    **{name: np.vectorize(getattr(math, name), otypes="d") for name in ("erf", "erfc")},
    "lgamma": np.vectorize(_lgamma, otypes="d"),
    **dict.fromkeys(("extf", "truncf", "extsi", "trunci", "index_cast"), np.asarray),
    **dict.fromkeys(("sitofp", "fptosi"), np.asarray),
    **dict.fromkeys(("extui", "uitofp"), _unsigned),
    "fptoui": np.uint64,
}
"""By the op's name without its dialect. The result is then converted to the op's type."""


def _compare_floats(predicate: str, a: Any, b: Any) -> Any:
    is_unordered = np.isnan(a) | np.isnan(b)
    whole = {"false": False, "true": True, "ord": ~is_unordered, "uno": is_unordered}
    if predicate in whole:
        return whole[predicate]
    return np.where(is_unordered, predicate[0] == "u", getattr(operator, predicate[1:])(a, b))


def _value(op: Operation, operands: Sequence[Any]) -> Any:
    match op:
        case arith.ConstantOp():
            return constant_value(op.result)
        case arith.CmpfOp():
            predicate = predicate_of(op)
            return _compare_floats(predicate, *operands)
        case arith.CmpiOp():
            predicate = predicate_of(op)
            compare = getattr(operator, predicate[-2:])
            return (_on_unsigned(compare) if predicate[0] == "u" else compare)(*operands)
        case arith.BitcastOp():
            return (
                operands[0].astype(_stored_dtype(op.input.type)).view(_stored_dtype(op.result.type))
            )
        case graph.SpecialOp():
            return FUNCTIONS[op.function.data](*operands)
        case _:
            return FUNCTIONS[op.name.partition(".")[2]](*operands)


def evaluate_scalar(op: Operation, operands: Sequence[Any]) -> np.ndarray:
    return np.asarray(_value(op, operands)).astype(dtype_of(op.results[0].type))
