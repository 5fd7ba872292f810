"""A program's kernels, and the control flow in them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import IndexType, StringAttr, i1
from xdsl.ir import Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import NoTerminator, Pure

from ..assembly import parse_some, parse_value, print_parts, require
from ..directives import Word
from .hardware import Role
from .syntax import Body, parse_body, print_body, require_choice

ROLES = tuple(role.value for role in Role)


class KernelPart(IRDLOperation):
    """An op that stands in a kernel."""

    ROLES: ClassVar[tuple[Role, ...]] = tuple(Role)

    @property
    def roles(self) -> tuple[Role, ...]:
        """The kernels that can run it."""
        return self.ROLES


@irdl_op_definition
class KernelOp(IRDLOperation):
    """What one processor of each core runs: `tt.kernel reader { ... }`."""

    name = "tt.kernel"

    kind = prop_def(StringAttr)
    body = region_def("single_block")

    traits = traits_def(NoTerminator())
    assembly_format = "custom<Word>($kind) custom<Body>($body) attr-dict"
    custom_directives = (Body, Word)

    def __init__(self, role: Role, body: Region) -> None:
        super().__init__(properties={"kind": StringAttr(role.value)}, regions=[body])

    @property
    def role(self) -> Role:
        return Role(self.kind.data)

    def verify_(self) -> None:
        require_choice(self.kind.data, ROLES)
        require(not self.body.block.args, "a kernel takes no arguments")


@irdl_op_definition
class CoreOp(KernelPart):
    """The core's number among those that run the program: `%core = tt.core`."""

    name = "tt.core"

    result = result_def(IndexType)

    traits = traits_def(Pure())
    assembly_format = "attr-dict"

    def __init__(self) -> None:
        super().__init__(result_types=[IndexType()])


@irdl_op_definition
class GridOp(KernelPart):
    """Independent work that has no cores yet: `tt.grid %i in %rows, %j in %columns { ... }`."""

    name = "tt.grid"
    ROLES: ClassVar = (Role.WHOLE,)

    counts = var_operand_def(IndexType)
    body = region_def("single_block")

    traits = traits_def(NoTerminator())

    def __init__(self, counts: Sequence[SSAValue], body: Region) -> None:
        super().__init__(operands=[counts], regions=[body])

    def verify_(self) -> None:
        expected = (IndexType(),) * len(self.counts)
        require(self.counts and self.body.block.arg_types == expected, "each count has an index")
        require(isinstance(self.parent_op(), KernelOp), "a grid stands directly in a kernel")

    @classmethod
    def parse(cls, parser: Parser) -> GridOp:
        def parse_range() -> tuple[Parser.Argument, SSAValue]:
            position = parser.parse_argument(expect_type=False).resolve(IndexType())
            parser.parse_keyword("in")
            return position, parse_value(parser)

        positions, counts = zip(*parse_some(parser, parse_range), strict=True)
        return cls(counts, parse_body(parser, positions))

    def print(self, printer: Printer) -> None:
        ranges = zip(self.body.block.args, self.counts, strict=True)
        printer.print_list(ranges, lambda r: print_parts(printer, " ", r[0], " in ", r[1]), ",")
        print_body(printer, self.body)


@irdl_op_definition
class ForOp(KernelPart):
    """A loop with a positive step: `tt.for %i = %first to %stop step %step { ... }`."""

    name = "tt.for"

    first = operand_def(IndexType)
    stop = operand_def(IndexType)
    step = operand_def(IndexType)
    body = region_def("single_block")

    traits = traits_def(NoTerminator())

    def __init__(self, bounds: Sequence[SSAValue], body: Region) -> None:
        super().__init__(operands=bounds, regions=[body])

    @property
    def position(self) -> SSAValue:
        return self.body.block.args[0]

    def verify_(self) -> None:
        require(self.body.block.arg_types == (IndexType(),), "the body takes one index")

    @classmethod
    def parse(cls, parser: Parser) -> ForOp:
        position = parser.parse_argument(expect_type=False).resolve(IndexType())
        parser.parse_punctuation("=")
        bounds = [parse_value(parser)]
        for keyword in ("to", "step"):
            parser.parse_keyword(keyword)
            bounds.append(parse_value(parser))
        return cls(bounds, parse_body(parser, [position]))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.position, " = ", self.first, " to ", self.stop)
        print_parts(printer, " step ", self.step)
        print_body(printer, self.body)


@irdl_op_definition
class IfOp(KernelPart):
    """`tt.if %condition { ... }`."""

    name = "tt.if"

    condition = operand_def(i1)
    body = region_def("single_block")

    traits = traits_def(NoTerminator())
    assembly_format = "$condition custom<Body>($body) attr-dict"
    custom_directives = (Body,)

    def __init__(self, condition: SSAValue, body: Region) -> None:
        super().__init__(operands=[condition], regions=[body])

    def verify_(self) -> None:
        require(not self.body.block.args, "the body takes no arguments")


Control = GridOp | ForOp | IfOp
