"""What a target's passes have decided of an op. No choice changes what the op computes.

They are printed after it: `attributes {home = #tile.home<scratch 4096 [272, 1]>}`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any, NamedTuple, TypeVar

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, UnitAttr, i64
from xdsl.ir import Attribute, Data, Operation
from xdsl.irdl import irdl_attr_definition
from xdsl.irdl.declarative_assembly_format import ParsingState, irdl_custom_directive
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.utils.hints import isa

from ..assembly import require
from ..directives import Unwritten

_Op = TypeVar("_Op", bound=Operation)


class Home(NamedTuple):
    """Where a tile lives. Tiles with equal homes in scratch, or among the locals, share them."""

    place: str
    """`memory` for the tensor that it is loaded from or stored to, `local`, or `scratch`."""
    at: int = 0
    """A local's number, or the bytes before it in a worker's scratch."""
    strides: tuple[int, ...] = ()
    """In elements. With 0, a span starts where the next ends, so the two are as one."""


IN_MEMORY = Home("memory")


@irdl_attr_definition
class HomeAttr(Data[Home]):
    name = "tile.home"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Home:
        with parser.in_angle_brackets():
            place = parser.parse_identifier()
            require(place in ("memory", "local", "scratch"), "expected memory, local or scratch")
            at = 0 if place == "memory" else parser.parse_integer()
            if place != "scratch":
                return Home(place, at)
            strides = parser.parse_comma_separated_list(
                parser.Delimiter.SQUARE, parser.parse_integer
            )
            return Home(place, at, tuple(strides))

    def print_parameter(self, printer: Printer) -> None:
        place, at, strides = self.data
        details = {"memory": "", "local": f" {at}", "scratch": f" {at} {list(strides)}"}
        printer.print_string(f"<{place}{details[place]}>")


class Choice(Enum):
    MICROKERNEL = "microkernel"
    """The routine that a `tile.dot` calls."""
    KEEPS = "keeps"
    """A product's second factor is of a matrix that is packed only once, if it is a constant."""
    NARROW = "narrow"
    """A map leaves out its last step, which widens: its reader takes the 16 bits."""
    CELL = "cell"
    """A map of positions is decoded in vectors, so many along the summed axis and the columns."""
    IN_REGISTERS = "in_registers"
    """It takes no tile, since its product multiplies each vector at once."""
    HOME = "home"
    """Of the result, or of each tile that a loop carries."""
    ASIDE = "aside"
    """For each carried tile, the offset of the runs that are set aside, and the bytes of one."""
    ROOM = "room"
    """The offset of the scratch that a micro-kernel uses itself."""
    SCRATCH = "scratch"
    """The bytes of a kernel's tiles."""
    BLANK = "blank"
    """A tile of zeros is not filled, since the first product of its loop overwrites it."""
    IN_RESULT = "in_result"
    """A tile lies where it is stored. A blank one does so only if its loop has one trip."""
    EVEN = "even"
    """Which of a kernel's spans are a product's rows and columns, whose steps suit the workers."""
    SHARES_LOOP = "shares_loop"
    """A map, or a reduction, is computed in the loop of the op before it."""
    UNSTORED = "unstored"
    """A map is read only in its own loop, so its tile is never written."""
    LANES = "lanes"
    """Which span a reduction's vectors lie along, counting the kept ones and then the others."""
    IN_STRIPS = "in_strips"
    """A reduction keeps the totals of a few vectors in registers, and goes down its rows."""
    SLIDES = "slides"
    """A kept and a reduced span that go alike along an operand, so that rows share its loads."""
    STREAM = "stream"
    """The number of a load or a store that is fetched ahead."""
    FETCHES = "fetches"
    """A product's streams. A reduction has for each also the parts that it fetches from and to."""

    def set(self, op: Operation, value: Attribute | None = None) -> None:
        op.attributes[self.value] = UnitAttr() if value is None else value

    def get(self, op: Operation) -> Any:
        return op.attributes.get(self.value)

    def holds(self, op: Operation) -> bool:
        return self.value in op.attributes

    def set_numbers(self, op: Operation, numbers: Iterable[int]) -> None:
        self.set(op, DenseArrayBase.from_list(i64, list(numbers)))

    def numbers(self, op: Operation) -> Sequence[int]:
        return self.get(op).get_values() if self.holds(op) else ()


_NAMES = frozenset(choice.value for choice in Choice)


def set_homes(op: Operation, homes: Sequence[Home]) -> None:
    found = [HomeAttr(home) for home in homes]
    Choice.HOME.set(op, found[0] if len(found) == 1 else ArrayAttr(found))


def homes_of(op: Operation) -> list[Home]:
    stated = Choice.HOME.get(op) if Choice.HOME.holds(op) else ArrayAttr([])
    return [each.data for each in (stated if isa(stated, ArrayAttr) else [stated])]  # pyright: ignore


def lies_in_memory(op: object) -> bool:
    """Whether an op's tile is in the tensor that it is loaded from or stored to."""
    return isinstance(op, Operation) and homes_of(op) == [IN_MEMORY]


def forget(around: Operation, *choices: Choice) -> None:
    """A pass makes its choices anew, so that none which was edited can break a kernel."""
    for op in around.walk():
        for choice in choices if op.attributes else ():
            op.attributes.pop(choice.value, None)


def _require_known(names: Iterable[str]) -> None:
    for name in names:
        require(name in _NAMES, f"no pass makes the choice '{name}'")


@irdl_custom_directive
class Choices(Unwritten):
    """`attr-dict-with-keyword custom<Choices>()`: the attributes are choices."""

    def parse(self, parser: Parser, state: ParsingState) -> None:
        _require_known(state.attributes)


def with_choices(op: _Op, parser: Parser) -> _Op:
    if stated := parser.parse_optional_attr_dict_with_keyword():
        _require_known(stated.data)
        op.attributes |= stated.data
    return op


def print_choices(op: Operation, printer: Printer) -> None:
    chosen = {name: value for name, value in op.attributes.items() if name in _NAMES}
    printer.print_op_attributes(chosen, print_keyword=True)
