"""What kopt's syntax needs in an `assembly_format`, beyond xDSL's own directives."""

from __future__ import annotations

from typing import Any, ClassVar

from xdsl.dialects.builtin import IntAttr, StringAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import IRDLOperation, OptionalDef, VariadicDef
from xdsl.irdl.declarative_assembly_format import (
    AttributeVariable,
    CustomDirective,
    ParsingState,
    PrintingState,
    TypeDirective,
    irdl_custom_directive,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from .assembly import defined_value, parse_size


def _operands(parser: Parser, state: ParsingState) -> list[list[SSAValue]]:
    return [[defined_value(parser, each) for each in group or ()] for group in state.operands]


class Unwritten(CustomDirective):
    """A directive with no text. It stands last, and works on what has been read."""

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        pass


@irdl_custom_directive
class Known(Unwritten):
    """`custom<Known>(type(operands))`: a value is defined before its use, so its type is known.

    xDSL takes `operands` only with at most one variadic. Other ops name each, as `type($x)`.
    """

    types: TypeDirective

    def parse(self, parser: Parser, state: ParsingState) -> None:
        definitions = state.op_type.get_irdl_definition().operands
        for number, group in enumerate(_operands(parser, state)):
            name, definition = definitions[number]
            types = state.operand_types[number] = [each.type for each in group]
            try:
                definition.constr.verify(types, state.context)
            except VerifyException as error:
                raise VerifyException(f"{state.op_type.name}: operand '{name}': {error}") from None


@irdl_custom_directive
class Inferred(Unwritten):
    """`custom<Inferred>(type(results))`: as the op's constructor makes them of its operands."""

    types: TypeDirective

    def parse(self, parser: Parser, state: ParsingState) -> None:
        kind: Any = state.op_type
        arguments: list[object] = []
        for (_, definition), group in zip(
            kind.get_irdl_definition().operands, _operands(parser, state), strict=True
        ):
            is_list = isinstance(definition, VariadicDef) and not isinstance(
                definition, OptionalDef
            )
            arguments.append(group if is_list else next(iter(group), None))
        self.types.set(state, (trial := kind(*arguments)).result_types)
        trial.erase()


@irdl_custom_directive
class Word(CustomDirective):
    """`custom<Word>($kind)`: a string without its quotes."""

    variable: AttributeVariable

    def read(self, parser: Parser) -> Attribute:
        return StringAttr(parser.parse_identifier())

    def parse(self, parser: Parser, state: ParsingState) -> None:
        self.variable.set(state, self.read(parser))

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        attribute: Any = self.variable.get(op)
        state.print_whitespace(printer)
        printer.print_string(str(attribute.data))

    def is_anchorable(self) -> bool:
        return self.variable.is_anchorable()

    def is_present(self, op: IRDLOperation) -> bool:
        return self.variable.is_present(op)


class Number(Word):
    """`custom<Number>($axis)`: an integer from 0, without a type."""

    LEAST: ClassVar[int] = 0

    def read(self, parser: Parser) -> Attribute:
        return IntAttr(parse_size(parser, self.LEAST))


class Size(Number):
    """The same from 1."""

    LEAST: ClassVar[int] = 1
