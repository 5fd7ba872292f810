"""What the syntax of `tt` ops shares."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from xdsl.ir import Block, Region
from xdsl.irdl import IRDLOperation
from xdsl.irdl.declarative_assembly_format import (
    CustomDirective,
    ParsingState,
    PrintingState,
    RegionVariable,
    irdl_custom_directive,
)
from xdsl.parser import Parser
from xdsl.printer import Printer

from ..assembly import require


def require_choice(word: str, choices: Collection[str]) -> None:
    require(word in choices, f"expected one of {', '.join(choices)}, got '{word}'")


def parse_body(parser: Parser, arguments: Sequence[Parser.Argument] = ()) -> Region:
    region = parser.parse_region(arguments)
    return region if region.blocks else Region(Block())


def print_body(printer: Printer, body: Region) -> None:
    printer.print_string(" ")
    printer.print_region(body, print_entry_block_args=False, print_empty_block=False)


@irdl_custom_directive
class Body(CustomDirective):
    """`custom<Body>($body)`: a region of one block, which may be empty."""

    region: RegionVariable

    def parse(self, parser: Parser, state: ParsingState) -> None:
        self.region.set(state, parse_body(parser))

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        print_body(printer, self.region.get(op))
