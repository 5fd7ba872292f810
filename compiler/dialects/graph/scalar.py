"""Scalar bodies: the regions that say what a map does to each element, in `graph` and `tile`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from math import inf
from typing import Any

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IndexType, StringAttr, i1
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ...errors import counted
from ..assembly import parse_region, parse_values, print_parts, print_region, require
from .attributes import ARITHMETIC_TYPES, ELEMENT_BYTES

Formula = Callable[..., Operation | SSAValue]
"""Builds the ops for one element from the operands' elements, and returns the last."""


@irdl_op_definition
class YieldOp(IRDLOperation):
    """Ends a region and gives its values: `graph.yield %a, %b`."""

    name = "graph.yield"

    values = var_operand_def()

    traits = traits_def(IsTerminator(), Pure())

    def __init__(self, *values: SSAValue | Operation) -> None:
        super().__init__(operands=[values])

    @classmethod
    def parse(cls, parser: Parser) -> YieldOp:
        return cls(*parse_values(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.values)


@irdl_op_definition
class ExtentOp(IRDLOperation):
    """The run-time size of a symbol, as an `index`: `%size = graph.extent n`."""

    name = "graph.extent"

    symbol = prop_def(StringAttr)
    result = result_def(IndexType)

    traits = traits_def(Pure())

    def __init__(self, symbol: str) -> None:
        super().__init__(properties={"symbol": StringAttr(symbol)}, result_types=[IndexType()])

    @classmethod
    def parse(cls, parser: Parser) -> ExtentOp:
        return cls(parser.parse_identifier())

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.symbol.data}")


class Monoid(Enum):
    """An associative, commutative operation with an identity. `max` and `min` keep NaN."""

    ADD = "add"
    MUL = "mul"
    MAX = "max"
    MIN = "min"

    @property
    def identity(self) -> float:
        return {"add": 0.0, "mul": 1.0, "max": -inf, "min": inf}[self.value]

    @property
    def op(self) -> type[arith.FloatingPointLikeBinaryOperation]:
        return {
            "add": arith.AddfOp,
            "mul": arith.MulfOp,
            "max": arith.MaximumfOp,
            "min": arith.MinimumfOp,
        }[self.value]

    @staticmethod
    def named(name: str) -> Monoid:
        names = [monoid.value for monoid in Monoid]
        require(name in names, f"expected one of {', '.join(names)}, got '{name}'")
        return Monoid(name)


_UNARY = (arith.NegfOp, math.AbsFOp, math.ExpOp, math.LogOp, math.SqrtOp, math.TanhOp)
_BINARY = (*(monoid.op for monoid in Monoid), arith.SubfOp, arith.DivfOp, math.PowFOp)
_FLOAT_FUNCTIONS: dict[str, Any] = {op.name: op for op in _UNARY + _BINARY}

_FLOATS, _STORED, _BOOL, _INDEX = ARITHMETIC_TYPES, tuple(ELEMENT_BYTES), (i1,), (IndexType(),)
SCALAR_OPS: dict[type[Operation], tuple[Sequence[Attribute], Sequence[Attribute]]] = {
    **dict.fromkeys(_UNARY + _BINARY, (_FLOATS, _FLOATS)),
    **dict.fromkeys((arith.AndIOp, arith.OrIOp, arith.XOrIOp), (_BOOL, _BOOL)),
    arith.CmpfOp: (_FLOATS, _BOOL),
    arith.CmpiOp: (_INDEX, _BOOL),
    arith.ConstantOp: ((), _FLOATS + _BOOL + _INDEX),
    arith.ExtFOp: (_STORED, _FLOATS),
    arith.SelectOp: (_FLOATS + _BOOL, _FLOATS),
    arith.TruncFOp: (_FLOATS, _STORED),
    arith.UIToFPOp: (_BOOL, _FLOATS),
    ExtentOp: ((), _INDEX),
}
"""Every op that a body may hold, with its operand and result types. Each target prints all."""


def float_attr(value: float, element: Attribute) -> FloatAttr:
    if not isa(element, AnyFloat):
        raise VerifyException(f"expected a float type, got {element}")
    return FloatAttr(value, element)


def constant(value: float, element: Attribute) -> SSAValue:
    return arith.ConstantOp(float_attr(value, element)).result


def identity(value: SSAValue) -> SSAValue:
    return value


def build_body(types: Sequence[Attribute], formula: Formula) -> Region:
    block = Block(arg_types=types)

    def attach(op: Operation | Block) -> None:
        if isinstance(op, Operation) and op.parent is None:
            for operand in op.operands:
                attach(operand.owner)
            block.add_op(op)

    attach(YieldOp(formula(*block.args)))
    return Region(block)


def yielded(region: Region) -> Sequence[SSAValue]:
    last = region.block.last_op if len(region.blocks) == 1 else None
    if not isinstance(last, YieldOp):
        raise VerifyException("expected one block that ends in graph.yield")
    return last.values


def result_element(body: Region) -> Attribute:
    values = yielded(body)
    require(len(values) == 1, f"a scalar body yields 1 value, got {len(values)}")
    require(values[0].type in ELEMENT_BYTES, "a scalar body yields f16, bf16, f32 or f64")
    return values[0].type


def is_copy(body: Region) -> bool:
    return len(body.block.args) == 1 and yielded(body)[0] is body.block.args[0]


def sole_function(body: Region) -> Operation | None:
    """The body's op, if all that the body does is apply one function to its arguments."""
    op = yielded(body)[0].owner
    if not isinstance(op, Operation) or op.name not in _FLOAT_FUNCTIONS:
        return None
    return op if tuple(op.operands) == body.block.args else None


def verify_body(body: Region, types: Sequence[Attribute]) -> None:
    result_element(body)
    require(body.block.arg_types == tuple(types), "the body takes one element of each operand")
    for op in list(body.block.ops)[:-1]:
        require(type(op) in SCALAR_OPS, f"{op.name} is not supported in a scalar body")
        for values, allowed in zip((op.operands, op.results), SCALAR_OPS[type(op)], strict=True):
            for value in values:
                if value.type not in allowed:
                    names = ", ".join(map(str, allowed))
                    raise VerifyException(f"{op.name} works on {names} here, not {value.type}")


def parse_function(parser: Parser) -> str | None:
    """The short form of a body: the name of its one op, written before the operands."""
    start = parser.pos
    name = parser.parse_optional_identifier()
    if name and name not in _FLOAT_FUNCTIONS:
        parser.raise_error(f"expected an operand, or one of {', '.join(_FLOAT_FUNCTIONS)}", start)
    return name


def parse_body(parser: Parser, function: str | None, types: Sequence[Attribute]) -> Region:
    """The region of a body, unless it is one `function`, or absent because it only copies."""
    if function is None and parser.lexer.input.at(parser.pos) == "(":
        return parse_region(parser, types)
    formula = _FLOAT_FUNCTIONS[function] if function else identity
    arity = 2 if formula in _BINARY else 1
    require(
        len(types) == arity,
        f"{function or 'an op with no body'} takes {counted(arity, 'operand')}, got {len(types)}",
    )
    return build_body(types, formula)


def _short_form(body: Region) -> str | None:
    op = sole_function(body)
    if op and op.properties.get("fastmath") in (None, arith.FastMathFlagsAttr("none")):
        return op.name
    return None


def print_function(printer: Printer, body: Region) -> None:
    if name := _short_form(body):
        printer.print_string(f" {name}")


def print_body(printer: Printer, body: Region) -> None:
    if not is_copy(body) and not _short_form(body):
        printer.print_string(" ")
        print_region(printer, body)
