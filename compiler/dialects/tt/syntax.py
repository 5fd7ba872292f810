"""What the syntax of `tt` ops shares."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from xdsl.ir import Block, Region
from xdsl.parser import Parser
from xdsl.printer import Printer

from ..assembly import require


def parse_choice(parser: Parser, choices: Collection[str]) -> str:
    start = parser.pos
    if (word := parser.parse_optional_identifier()) is None or word not in choices:
        parser.raise_error(f"expected one of {', '.join(choices)}", start)
    return word


def require_choice(word: str, choices: Collection[str]) -> None:
    require(word in choices, f"expected one of {', '.join(choices)}, got '{word}'")


def parse_body(parser: Parser, arguments: Sequence[Parser.Argument] = ()) -> Region:
    region = parser.parse_region(arguments)
    return region if region.blocks else Region(Block())


def print_body(printer: Printer, body: Region) -> None:
    printer.print_string(" ")
    printer.print_region(body, print_entry_block_args=False, print_empty_block=False)
