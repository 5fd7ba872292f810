"""Scalar bodies: the regions that say what a map does to each element, in `graph` and `tile`.

A body may use scalars from outside it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import arith
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure
from xdsl.utils.exceptions import VerifyException

from ...errors import counted
from ..assembly import parse_region, print_region, require
from ..directives import Known
from .arithmetic import BINARY_FLOAT, SCALAR_OPS, UNARY_FLOAT, constant_value, verify_scalar_types
from .attributes import ELEMENT_BYTES
from .memory import ReadOp

Formula = Callable[..., Operation | SSAValue]
"""Builds the ops for one element from the operands' elements, and returns the last."""


@irdl_op_definition
class YieldOp(IRDLOperation):
    """Ends a region and gives its values: `graph.yield %a, %b`."""

    name = "graph.yield"

    values = var_operand_def()

    traits = traits_def(IsTerminator(), Pure())
    assembly_format = "$values attr-dict custom<Known>(type(operands))"
    custom_directives = (Known,)

    def __init__(self, *values: SSAValue | Operation) -> None:
        super().__init__(operands=[values])


_FUNCTIONS: dict[str, Any] = {op.name: op for op in (*UNARY_FLOAT, *BINARY_FLOAT)}


def identity(value: SSAValue) -> SSAValue:
    return value


def attach(op: Operation | Block, block: Block) -> None:
    """Append an op to a block, after those of its operands' ops that are in no block yet."""
    if isinstance(op, Operation) and op.parent is None:
        for operand in op.operands:
            attach(operand.owner, block)
        block.add_op(op)


def build_body(types: Sequence[Attribute], formula: Formula) -> Region:
    block = Block(arg_types=types)
    attach(YieldOp(formula(*block.args)), block)
    return Region(block)


def yielded(region: Region) -> Sequence[SSAValue]:
    last = region.block.last_op if len(region.blocks) == 1 else None
    if not isinstance(last, YieldOp):
        raise VerifyException("expected one block that ends in graph.yield")
    return last.values


def result_element(body: Region) -> Attribute:
    values = yielded(body)
    require(len(values) == 1, f"a scalar body yields 1 value, got {len(values)}")
    require(values[0].type in ELEMENT_BYTES, f"a scalar body cannot yield {values[0].type}")
    return values[0].type


def is_copy(body: Region) -> bool:
    return len(body.block.args) == 1 and yielded(body)[0] is body.block.args[0]


def uniform_value(body: Region) -> float | None:
    """The number that a body gives for every element, if it is a constant."""
    return constant_value(yielded(body)[0])


def has_reads(body: Region) -> bool:
    """Whether a body gathers. Its checks may leave the loop, which a vector loop does not allow."""
    return any(isinstance(op, ReadOp) for op in body.block.ops)


def sole_function(body: Region) -> Operation | None:
    """The body's op, if all that the body does is apply one function to its arguments."""
    op = yielded(body)[0].owner
    if not isinstance(op, Operation) or op.name not in _FUNCTIONS:
        return None
    return op if tuple(op.operands) == body.block.args else None


def verify_body(body: Region, types: Sequence[Attribute]) -> None:
    result_element(body)
    require(body.block.arg_types == tuple(types), "the body takes one element of each operand")
    for op in list(body.block.ops)[:-1]:
        require(type(op) in SCALAR_OPS, f"{op.name} is not supported in a scalar body")
        verify_scalar_types(op)


def parse_function(parser: Parser) -> str | None:
    """The short form of a body: the name of its one op, written before the operands."""
    start = parser.pos
    name = parser.parse_optional_identifier()
    if name and name not in _FUNCTIONS:
        parser.raise_error(f"expected an operand, or one of {', '.join(_FUNCTIONS)}", start)
    return name


def parse_body(parser: Parser, function: str | None, types: Sequence[Attribute]) -> Region:
    """The region of a body, unless it is one `function`, or absent because it only copies."""
    if function is None and parser.lexer.input.at(parser.pos) == "(":
        return parse_region(parser, types)
    formula = _FUNCTIONS[function] if function else identity
    arity = 2 if formula in BINARY_FLOAT else 1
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
