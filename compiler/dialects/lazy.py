"""The `lazy` dialect: writes that are recorded with the versions they read, and not yet ordered."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Data, Dialect, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    var_operand_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer

from .assembly import parse_region, parse_some, parse_value, print_parts, print_region, require
from .graph import TensorType
from .graph.memory import Writes
from .graph.scalar import yielded


class Version(NamedTuple):
    """A state of a buffer. What memory holds now is 0, so one below that is lost."""

    buffer: str
    number: int
    fact: str = ""
    """`apart` for a read that shares no element with the target, and `repeats` for a target that
    has an element twice."""

    @staticmethod
    def parse(parser: AttrParser) -> Version:
        with parser.in_parens():
            buffer, number = parser.parse_identifier(), parser.parse_integer(allow_boolean=False)
            facts = (fact for fact in ("apart", "repeats") if parser.parse_optional_keyword(fact))
            return Version(buffer, number, next(facts, ""))

    def __str__(self) -> str:
        return f"({self.buffer} {self.number}{' ' * bool(self.fact)}{self.fact})"


@irdl_attr_definition
class VersionsAttr(Data[tuple[Version, ...]]):
    """`#lazy.versions<(a 1), (a 0 apart)>`."""

    name = "lazy.versions"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Version, ...]:
        items = parser.parse_comma_separated_list(
            parser.Delimiter.ANGLE, lambda: Version.parse(parser)
        )
        return tuple(items)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{', '.join(map(str, self.data))}>")


@irdl_op_definition
class AssignOp(IRDLOperation, Writes):
    """Make a version of a buffer, by writing a view of it. The body takes what the reads see.

    ```
    lazy.assign %x(a 1) from %x(a 0), %y(b 0) (%old, %step) {
      %new = graph.map arith.addf %old[i], %step[i] -> [i]
      graph.yield %new
    }
    ```

    `alias-analysis` puts these in order, and marks as `in_place` those that read their target.
    """

    name = "lazy.assign"

    target = operand_def(TensorType)
    sources = var_operand_def(TensorType)
    versions = prop_def(VersionsAttr)
    in_place = opt_prop_def(UnitAttr)
    body = region_def("single_block")

    def __init__(self, accesses: Sequence[tuple[SSAValue, Version]], body: Region) -> None:
        views = [view for view, _ in accesses]
        super().__init__(
            operands=[views[0], views[1:]],
            properties={"versions": VersionsAttr(tuple(version for _, version in accesses))},
            regions=[body],
        )

    @property
    def destination(self) -> SSAValue:
        return self.target

    @property
    def written(self) -> Version:
        return self.versions.data[0]

    @property
    def read(self) -> tuple[Version, ...]:
        return self.versions.data[1:]

    def verify_(self) -> None:
        require(len(self.versions.data) == len(self.operands), "each view needs a version")
        require(self.written.number >= 1, "an assign makes version 1 or a later one")
        require(self.body.block.arg_types == self.sources.types, "the body takes what is read")
        types = [value.type for value in yielded(self.body)]
        require(types == [self.target.type], "the body must yield the type of the target")

    @classmethod
    def parse(cls, parser: Parser) -> AssignOp:
        def parse_access() -> tuple[SSAValue, Version]:
            return parse_value(parser), Version.parse(parser)

        is_in_place, target = parser.parse_optional_keyword("in_place"), parse_access()
        reads = parse_some(parser, parse_access) if parser.parse_optional_keyword("from") else []
        op = cls([target, *reads], parse_region(parser, [view.type for view, _ in reads]))
        op.in_place = UnitAttr() if is_in_place else None
        return op

    def print(self, printer: Printer) -> None:
        print_parts(printer, " in_place " if self.in_place else " ", self.target, str(self.written))
        for number, (view, version) in enumerate(zip(self.sources, self.read, strict=True)):
            print_parts(printer, ", " if number else " from ", view, str(version))
        printer.print_string(" ")
        print_region(printer, self.body)


Lazy = Dialect("lazy", [AssignOp], [VersionsAttr])
