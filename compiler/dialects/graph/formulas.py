"""Scalar arithmetic that no single op does for every type."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import AnyFloat, IndexType, i1
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.hints import isa

from ..assembly import require
from .affine import Affine
from .arithmetic import constant, extent_value
from .attributes import Extent, working_type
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


def nearest_even(x: SSAValue) -> Operation:
    """Rounds a float to a whole one."""
    below, (zero, half, one) = math.FloorOp(x), (constant(n, x.type) for n in (0, 0.5, 1))
    rest, halved = arith.SubfOp(x, below), arith.MulfOp(below, half)
    is_odd = arith.CmpfOp(halved, math.FloorOp(halved), "one")
    is_tie_up = arith.AndIOp(arith.CmpfOp(rest, half, "oeq"), is_odd)
    goes_up = arith.OrIOp(arith.CmpfOp(rest, half, "ogt"), is_tie_up)
    whole = arith.SelectOp(goes_up, arith.AddfOp(below, one), below)
    return arith.SelectOp(arith.CmpfOp(whole, zero, "oeq"), arith.MulfOp(x, zero), whole)


def zero_if_empty(total: SSAValue, extent: Extent) -> SSAValue:
    """An empty sum is 0, whatever the factors that were moved out of it."""
    if isinstance(extent, int) and extent:
        return total
    is_empty = arith.CmpiOp(extent_value(extent), extent_value(0), "eq")
    return arith.SelectOp(is_empty, constant(0, total.type), total).result


def zero(element: Attribute) -> SSAValue:
    return converted(constant(0, working_type(element)), element)


def affine_value(subscript: Affine, value_of: Callable[[Any], SSAValue]) -> SSAValue:
    total: SSAValue | None = None
    for (variable, symbols), number in subscript.terms.items():
        is_subtracted = number < 0 and total is not None
        number = -number if is_subtracted else number
        factors = [] if variable is None else [value_of(variable)]
        factors += map(extent_value, [*symbols, *[number] * (number != 1)])
        term = SSAValue.get(reduce(arith.MuliOp, factors or [extent_value(1)]))
        merge = arith.SubiOp if is_subtracted else arith.AddiOp
        total = term if total is None else merge(total, term).result
    return extent_value(0) if total is None else total


def is_within(positions: Sequence[SSAValue], extents: Sequence[Extent]) -> SSAValue:
    tests = [
        arith.CmpiOp(position, extent_value(bound), predicate)
        for position, extent in zip(positions, extents, strict=True)
        for bound, predicate in ((0, "sge"), (extent, "slt"))
    ]
    return SSAValue.get(reduce(arith.AndIOp, tests)) if tests else constant(True, i1)


def selected(condition: SSAValue, chosen: SSAValue, otherwise: SSAValue) -> SSAValue:
    """Of any type: 16-bit floats are only stored, so they are chosen in f32."""
    wide = working_type(chosen.type)
    choice = arith.SelectOp(condition, converted(chosen, wide), converted(otherwise, wide))
    return converted(choice.result, chosen.type)
