"""Scalar ops on terms. Those that `graph` lacks are spelled with those that it has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import log
from typing import Any

from xdsl.dialects import arith, math, tensor
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IntegerType, f32, f64, i1, i32
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from ...dialects.assembly import require
from ...dialects.graph.arithmetic import BINARY_INTEGER, PURE_SCALAR_OPS, constant, constant_value
from ...dialects.graph.attributes import working_type
from ...dialects.graph.formulas import remainder
from ...dialects.graph.scalar import Formula
from ...dialects.locations import locate
from ...dialects.weights import is_uniform
from ...errors import Error
from .functions import FUNCTIONS
from .terms import Term, TermBuilder

_LEAST_NORMAL: dict[Attribute, float] = {f32: 2.0**-126, f64: 2.0**-1022}
_WHOLE_IN_F32 = 2**24


@contextmanager
def refusals_at(op: Operation) -> Iterator[None]:
    try:
        yield
    except VerifyException as error:
        raise Error(f"{op.name}: {error}", locate(op)) from None


def _negated(x: SSAValue | Operation) -> Operation:
    return arith.SubiOp(constant(0, SSAValue.get(x).type), x)


def _truncating_division(a: SSAValue, b: SSAValue) -> Operation:
    floor, zero = arith.FloorDivSIOp(a, b), constant(0, a.type)
    is_inexact = arith.CmpiOp(arith.MuliOp(floor, b), a, "ne")
    is_low = arith.AndIOp(is_inexact, arith.CmpiOp(floor, zero, "slt"))
    return arith.SelectOp(is_low, arith.AddiOp(floor, constant(1, a.type)), floor)


def ceiling_division(a: SSAValue, b: SSAValue) -> Operation:
    floor = arith.FloorDivSIOp(a, b)
    is_exact = arith.CmpiOp(arith.MuliOp(floor, b), a, "eq")
    return arith.SelectOp(is_exact, floor, arith.AddiOp(floor, constant(1, a.type)))


def _logarithm(base: int, power: Formula) -> Formula:
    """n + log(x / base^n), with the nearest whole n, is exact on the powers of the base."""

    def rough(x: SSAValue | Operation) -> Operation:
        return arith.MulfOp(math.LogOp(x), constant(1 / log(base), SSAValue.get(x).type))

    def formula(x: SSAValue) -> Operation:
        most = int(-log(_LEAST_NORMAL[x.type]) / log(base))
        n = math.FloorOp(arith.AddfOp(rough(x), constant(0.5, x.type)))
        n = arith.MinimumfOp(arith.MaximumfOp(n, constant(-most, x.type)), constant(most, x.type))
        # A negative power of 10 is no float, so its inverse is used.
        scale, is_small = power(math.AbsFOp(n).result), arith.CmpfOp(n, constant(0, x.type), "olt")
        near_one = arith.SelectOp(is_small, arith.MulfOp(x, scale), arith.DivfOp(x, scale))
        return arith.AddfOp(n, rough(near_one))

    return formula


def _integer_power(x: SSAValue[Any], n: SSAValue) -> Operation:
    """As a float, a large exponent is even, so the sign follows from the integer."""
    power, known = math.PowFOp(x, arith.SIToFPOp(n, x.type)), constant_value(n)
    if known is not None and abs(known) <= _WHOLE_IN_F32:
        return power
    zero, half = constant(0, x.type), arith.FloorDivSIOp(n, constant(2, n.type))
    is_odd = arith.CmpiOp(arith.AddiOp(half, half), n, "ne")
    inverse = arith.DivfOp(constant(1, x.type), x)  # It shows the sign of a zero.
    is_negative = arith.CmpfOp(arith.MinimumfOp(x, inverse), zero, "olt")
    negative = arith.NegfOp(math.AbsFOp(power))
    return arith.SelectOp(arith.AndIOp(is_odd, is_negative), negative, power)


_EXPANSIONS: dict[type[Operation], Formula] = {
    arith.DivSIOp: _truncating_division,
    arith.CeilDivSIOp: ceiling_division,
    arith.RemSIOp: remainder(_truncating_division),
    arith.RemUIOp: remainder(arith.DivUIOp),
    math.AbsIOp: lambda x: arith.MaxSIOp(x, _negated(x)),
    math.RsqrtOp: lambda x: arith.DivfOp(constant(1, x.type), math.SqrtOp(x)),
    math.FmaOp: lambda a, b, c: arith.AddfOp(arith.MulfOp(a, b), c),
    math.FPowIOp: _integer_power,
    math.CeilOp: lambda x: arith.NegfOp(math.FloorOp(arith.NegfOp(x))),
    math.TanOp: lambda x: arith.DivfOp(math.SinOp(x), math.CosOp(x)),
    **FUNCTIONS,
    math.Log2Op: _logarithm(2, math.Exp2Op),
    math.Log10Op: _logarithm(10, lambda n: math.PowFOp(constant(10, n.type), n)),
}
_NAMES = {
    **dict.fromkeys(("addf", "addi"), "added"),
    **dict.fromkeys(("subf", "subi"), "difference"),
    **dict.fromkeys(("mulf", "muli"), "product"),
    **dict.fromkeys(("cmpf", "cmpi"), "test"),
    "divf": "quotient",
}
_ON_WHOLE_INTEGERS = (
    *BINARY_INTEGER,
    arith.CmpiOp,
    arith.ExtSIOp,
    arith.SIToFPOp,
    arith.IndexCastOp,
)
"""These do not take an `i1` in `graph`."""


def _constant(builder: TermBuilder, op: arith.ConstantOp) -> Term:
    value: Any = op.value
    if not isinstance(value, DenseIntOrFPElementsAttr):
        number, element = constant_value(op.result), op.result.type
    else:
        require(is_uniform(value), "the elements differ: pass such a tensor as an argument")
        number, element = next(value.iter_values(), 0), value.get_element_type()
    if not isinstance(number, int | float):
        raise VerifyException("expected a number")
    return builder.constant(number, working_type(element))


def _signed_integer(builder: TermBuilder, bit: Term, element: Any = i32) -> Term:
    return builder.apply("cast", lambda x: _negated(arith.ExtUIOp(x, element)), bit)


def lowest_bit(builder: TermBuilder, term: Term) -> Term:
    def formula(x: SSAValue) -> Operation:
        return arith.CmpiOp(arith.AndIOp(x, constant(1, x.type)), constant(0, x.type), "ne")

    return builder.apply("bit", formula, term)


def evaluate(builder: TermBuilder, op: Operation, operands: Sequence[Term]) -> Term:
    """f16 and bf16 are computed in f32, and rounded only where an op converts to them."""
    if isinstance(op, arith.ConstantOp):
        return _constant(builder, op)
    if isinstance(op, tensor.ExtractOp):
        return builder.read(operands[0], operands[1:])
    require(type(op) in (*PURE_SCALAR_OPS, *_EXPANSIONS), "not supported")
    declared = op.results[0].type
    element = working_type(declared)
    if isinstance(op, arith.BitcastOp):
        stored = builder.convert(arith.TruncFOp, operands[0], op.input.type)
        return builder.convert(arith.BitcastOp, stored, declared)
    operands = [builder.widen(each) for each in operands]
    if isinstance(op, arith.ExtFOp | arith.TruncFOp):
        return builder.convert(type(op), operands[0], declared)
    if isinstance(op, arith.TruncIOp | arith.IndexCastOp) and declared == i1:
        return lowest_bit(builder, operands[0])
    if isinstance(op, _ON_WHOLE_INTEGERS) and operands[0].element == i1:
        wide = declared if isinstance(op, arith.ExtSIOp) else i32
        operands = [_signed_integer(builder, each, wide) for each in operands]
        if isinstance(op, arith.ExtSIOp):
            return operands[0]
        element = i32 if isinstance(op, BINARY_INTEGER) else element

    def same_op(*values: SSAValue) -> Operation:
        # Flags that allow a compiler some liberty are left behind.
        kept = {name: value for name, value in op.properties.items() if name == "predicate"}
        return op.create(operands=values, result_types=[element], properties=kept)

    stem = op.name.partition(".")[2]
    name = op.results[0].name_hint or _NAMES.get(stem, stem)
    result = builder.apply(name, _EXPANSIONS.get(type(op), same_op), *operands)
    if isinstance(op, arith.SIToFPOp | arith.UIToFPOp):
        return builder.convert(arith.TruncFOp, result, declared)
    is_bit = isinstance(declared, IntegerType) and result.element != declared
    return lowest_bit(builder, result) if is_bit else result
