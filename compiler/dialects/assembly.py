"""Pieces for the parsers and printers of ops whose syntax no `assembly_format` can say.

Operand types are never written: a value is defined before it is used, so its type is known.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from xdsl.ir import Attribute, Region, SSAValue
from xdsl.parser import AttrParser, Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from .limits import MAX_EXTENT

_T = TypeVar("_T")


def require(condition: object, message: str) -> None:
    if not condition:
        raise VerifyException(message)


def defined_value(parser: Parser, operand: UnresolvedOperand) -> SSAValue:
    values = parser.ssa_values.get(operand.operand_name, ())
    if operand.index >= len(values):
        parser.raise_error(f"{operand.span.text} is not defined here", operand.span)
    return values[operand.index]


def parse_value(parser: Parser) -> SSAValue:
    return defined_value(parser, parser.parse_unresolved_operand())


def parse_size(parser: AttrParser, least: int = 1) -> int:
    start = parser.pos
    size = parser.parse_integer(allow_boolean=False)
    if not least <= size <= MAX_EXTENT:
        parser.raise_error(f"expected a size from {least} to {MAX_EXTENT}", start)
    return size


def at_value(parser: Parser) -> bool:
    return parser.lexer.input.at(parser.pos) == "%"


def parse_values(parser: Parser) -> list[SSAValue]:
    """Zero or more values, separated by commas."""
    return parse_some(parser, lambda: parse_value(parser)) if at_value(parser) else []


def parse_subscripts(parser: Parser) -> list[SSAValue]:
    """`[%i, %j]`."""
    return parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: parse_value(parser))


def parse_some(parser: Parser, parse_item: Callable[[], _T]) -> list[_T]:
    return parser.parse_comma_separated_list(parser.Delimiter.NONE, parse_item)


def parse_region(parser: Parser, types: Sequence[Attribute]) -> Region:
    """`(%a, %b) { ... }`, where the arguments have the given types."""
    start = parser.pos
    names = parser.parse_comma_separated_list(
        parser.Delimiter.PAREN, lambda: parser.parse_argument(expect_type=False)
    )
    if len(names) != len(types):
        parser.raise_error(f"expected {len(types)} region arguments, got {len(names)}", start)
    return parser.parse_region([name.resolve(t) for name, t in zip(names, types, strict=True)])


def print_parts(printer: Printer, *parts: str | SSAValue | Attribute | Iterable[SSAValue]) -> None:
    """Print text, values, attributes and comma-separated lists of values in a row."""
    for part in parts:
        if isinstance(part, str):
            printer.print_string(part)
        elif isinstance(part, SSAValue):
            printer.print_ssa_value(part)
        elif isinstance(part, Attribute):
            printer.print_attribute(part)
        else:
            printer.print_list(part, printer.print_ssa_value)


def print_region(printer: Printer, region: Region) -> None:
    print_parts(printer, "(", region.block.args, ") ")
    printer.print_region(region, print_entry_block_args=False)
