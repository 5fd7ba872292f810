"""Scalar arithmetic that no single op does for every type."""

from __future__ import annotations

from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, IndexType
from xdsl.ir import SSAValue
from xdsl.utils.hints import isa

from ..assembly import require
from .arithmetic import constant, extent_value
from .attributes import Extent
from .scalar import Formula


def converted(value: SSAValue, element: Any, is_unsigned: bool = False) -> SSAValue:
    """By one op. An `i1` is an integer like any other, which narrowing cuts to its lowest bit."""
    source: Any = value.type
    if source == element:
        return value
    if isa(source, AnyFloat) and isa(element, AnyFloat):
        require(source.bitwidth != element.bitwidth, f"cannot convert {source} to {element}")
        op = arith.ExtFOp if source.bitwidth < element.bitwidth else arith.TruncFOp
    elif isa(source, AnyFloat):
        op = arith.FPToUIOp if is_unsigned else arith.FPToSIOp
    elif isa(element, AnyFloat):
        op = arith.UIToFPOp if is_unsigned else arith.SIToFPOp
    elif IndexType() in (source, element):
        op = arith.IndexCastOp
    elif source.bitwidth > element.bitwidth:
        op = arith.TruncIOp
    else:
        op = arith.ExtUIOp if is_unsigned else arith.ExtSIOp
    return op.create(operands=[value], result_types=[element]).results[0]


def remainder(divide: Formula) -> Formula:
    return lambda a, b: arith.SubiOp(a, arith.MuliOp(divide(a, b), b))


def zero_if_empty(total: SSAValue, extent: Extent) -> SSAValue:
    """An empty sum is 0, whatever the factors that were moved out of it."""
    if isinstance(extent, int):
        return total if extent else constant(0, total.type)
    is_empty = arith.CmpiOp(extent_value(extent), extent_value(0), "eq")
    return arith.SelectOp(is_empty, constant(0, total.type), total).result
