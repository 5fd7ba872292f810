"""The compute kernel's ops: DST registers, the operations on them, and what sets the units up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from xdsl.dialects.builtin import IndexType, IntAttr, StringAttr, UnitAttr, f32
from xdsl.ir import ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import (
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer

from ...errors import counted
from ..assembly import parse_value, parse_values, print_parts, require
from ..graph.attributes import parse_size
from .buffers import BufferType, BufferUser, buffer_of
from .hardware import FUNCTIONS, Format, Function, Role
from .syntax import parse_choice, require_choice

_Phase = TypeVar("_Phase", bound="PhaseOp")
_Setup = TypeVar("_Setup", bound="SetupOp")


@irdl_attr_definition
class RegisterType(ParametrizedAttribute, TypeAttribute):
    """`!tt.register`: a tile of DST."""

    name = "tt.register"


class ComputeOp(BufferUser):
    ROLES: ClassVar = (Role.COMPUTE,)

    @property
    def sources(self) -> Sequence[SSAValue]:
        """The registers that it reads."""
        return ()

    @property
    def target(self) -> SSAValue | None:
        """The register that it sets."""
        return None

    def verify_(self) -> None:
        formats = [buffer_of(buffer).format for buffer in (*self.fronts, *self.backs)]
        require(Format.WORD not in formats, "expected a buffer of tiles")


class PhaseOp(ComputeOp):
    @classmethod
    def parse(cls: type[_Phase], parser: Parser) -> _Phase:
        return cls()

    def print(self, printer: Printer) -> None:
        pass


@irdl_op_definition
class AcquireOp(PhaseOp):
    """Take DST, to compute in it."""

    name = "tt.acquire"


@irdl_op_definition
class CommitOp(PhaseOp):
    """Hand DST to the packer."""

    name = "tt.commit"


@irdl_op_definition
class ReleaseOp(PhaseOp):
    """Give DST up, and with it what the registers hold."""

    name = "tt.release"


@irdl_op_definition
class RegisterOp(ComputeOp):
    """A variable that holds a tile in DST: `%sum = tt.register at 0`, once it has a place."""

    name = "tt.register"

    number = opt_prop_def(IntAttr)
    result = result_def(RegisterType)

    def __init__(self, number: int | None = None) -> None:
        place = None if number is None else IntAttr(number)
        super().__init__(properties={"number": place}, result_types=[RegisterType()])

    @property
    def place(self) -> int | None:
        return None if self.number is None else self.number.data

    @classmethod
    def parse(cls, parser: Parser) -> RegisterOp:
        return cls(parse_size(parser, least=0) if parser.parse_optional_keyword("at") else None)

    def print(self, printer: Printer) -> None:
        printer.print_string("" if self.place is None else f" at {self.place}")


def _parse_tile(parser: Parser) -> list[SSAValue]:
    """`%buffer[%index]`."""
    buffer = parse_value(parser)
    with parser.in_square_brackets():
        return [buffer, parse_value(parser)]


@irdl_op_definition
class CopyOp(ComputeOp):
    """Unpack a tile of the block at the front: `tt.copy %x[%index] -> %register`."""

    name = "tt.copy"

    buffer = operand_def(BufferType)
    index = operand_def(IndexType)
    register = operand_def(RegisterType)

    def __init__(self, buffer: SSAValue, index: SSAValue, register: SSAValue) -> None:
        super().__init__(operands=[buffer, index, register])

    @property
    def fronts(self) -> tuple[SSAValue, ...]:
        return (self.buffer,)

    @property
    def target(self) -> SSAValue:
        return self.register

    @classmethod
    def parse(cls, parser: Parser) -> CopyOp:
        buffer, index = _parse_tile(parser)
        parser.parse_punctuation("->")
        return cls(buffer, index, parse_value(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.buffer, "[", self.index, "] -> ", self.register)


@irdl_op_definition
class PackOp(ComputeOp):
    """Set a tile of the reserved block: `tt.pack %register -> %y[%index]`."""

    name = "tt.pack"

    register = operand_def(RegisterType)
    buffer = operand_def(BufferType)
    index = operand_def(IndexType)

    def __init__(self, register: SSAValue, buffer: SSAValue, index: SSAValue) -> None:
        super().__init__(operands=[register, buffer, index])

    @property
    def backs(self) -> tuple[SSAValue, ...]:
        return (self.buffer,)

    @property
    def sources(self) -> Sequence[SSAValue]:
        return (self.register,)

    @classmethod
    def parse(cls, parser: Parser) -> PackOp:
        register = parse_value(parser)
        parser.parse_punctuation("->")
        return cls(register, *_parse_tile(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.register, " -> ", self.buffer, "[", self.index, "]")


@irdl_op_definition
class MatmulOp(ComputeOp):
    """Add a product of two tiles to a register: `tt.matmul %a[%i], %b[%j] transposed -> %sum`."""

    name = "tt.matmul"

    left = operand_def(BufferType)
    left_index = operand_def(IndexType)
    right = operand_def(BufferType)
    right_index = operand_def(IndexType)
    register = operand_def(RegisterType)
    transposed = opt_prop_def(UnitAttr)
    """Whether the second tile is."""

    def __init__(self, tiles: Sequence[SSAValue], register: SSAValue, is_transposed: bool) -> None:
        super().__init__(
            operands=[*tiles, register],
            properties={"transposed": UnitAttr() if is_transposed else None},
        )

    @property
    def fronts(self) -> tuple[SSAValue, ...]:
        return self.left, self.right

    @property
    def sources(self) -> Sequence[SSAValue]:
        return (self.register,)

    @property
    def target(self) -> SSAValue:
        return self.register

    def verify_(self) -> None:
        formats = {buffer_of(buffer).format for buffer in self.fronts}
        require(formats <= {Format.BF16, Format.TF32}, "the matrix unit reads bf16 and tf32")

    @classmethod
    def parse(cls, parser: Parser) -> MatmulOp:
        left = _parse_tile(parser)
        parser.parse_punctuation(",")
        right, is_transposed = _parse_tile(parser), parser.parse_optional_keyword("transposed")
        parser.parse_punctuation("->")
        return cls([*left, *right], parse_value(parser), bool(is_transposed))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.left, "[", self.left_index, "], ")
        print_parts(printer, self.right, "[", self.right_index, "]")
        print_parts(printer, " transposed" if self.transposed else "", " -> ", self.register)


@irdl_op_definition
class ApplyOp(ComputeOp):
    """A function on DST: `tt.apply add %a, %b -> %c`, or in place `tt.apply mul_scalar %s -> %c`.

    `hardware.FUNCTIONS` lists them.
    """

    name = "tt.apply"

    kind = prop_def(StringAttr)
    register = operand_def(RegisterType)
    arguments = var_operand_def()

    def __init__(self, name: str, arguments: Sequence[SSAValue], register: SSAValue) -> None:
        super().__init__(operands=[register, arguments], properties={"kind": StringAttr(name)})

    @property
    def function(self) -> Function:
        return FUNCTIONS[self.kind.data]

    @property
    def sources(self) -> Sequence[SSAValue]:
        function = self.function
        return (self.register,) if function.is_in_place else self.arguments[: function.sources]

    @property
    def scalars(self) -> Sequence[SSAValue]:
        return self.arguments[self.function.sources :]

    @property
    def target(self) -> SSAValue:
        return self.register

    def verify_(self) -> None:
        require_choice(self.kind.data, FUNCTIONS)
        sources, scalars = self.function.sources, self.function.scalars
        require(
            len(self.arguments) == sources + scalars
            and all(isinstance(each.type, RegisterType) for each in self.sources)
            and all(each.type in (IndexType(), f32) for each in self.scalars),
            f"{self.kind.data} takes {counted(sources, 'register')} "
            f"and {counted(scalars, 'scalar')} of index or f32",
        )

    @classmethod
    def parse(cls, parser: Parser) -> ApplyOp:
        name, arguments = parse_choice(parser, FUNCTIONS), parse_values(parser)
        parser.parse_punctuation("->")
        return cls(name, arguments, parse_value(parser))

    def print(self, printer: Printer) -> None:
        name = f" {self.kind.data}" + " " * bool(self.arguments)
        print_parts(printer, name, self.arguments, " -> ", self.register)


class SetupOp(ComputeOp):
    """Sets units up for an operation, or for the formats of some buffers."""

    KINDS: ClassVar[dict[str, int]]
    """How many buffers each takes."""

    kind = prop_def(StringAttr)
    buffers = var_operand_def(BufferType)

    def __init__(self, kind: str, buffers: Sequence[SSAValue] = ()) -> None:
        super().__init__(operands=[buffers], properties={"kind": StringAttr(kind)})

    def verify_(self) -> None:
        require_choice(self.kind.data, self.KINDS)
        count = self.KINDS[self.kind.data]
        require(len(self.buffers) == count, f"{self.kind.data} takes {counted(count, 'buffer')}")

    @classmethod
    def parse(cls: type[_Setup], parser: Parser) -> _Setup:
        return cls(parse_choice(parser, cls.KINDS), parse_values(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, f" {self.kind.data}" + " " * bool(self.buffers), self.buffers)


@irdl_op_definition
class InitOp(SetupOp):
    """Prepare for one kind of operation, until the next init: `tt.init matmul %a, %b`."""

    name = "tt.init"
    KINDS: ClassVar = {
        "copy": 1,
        "matmul": 2,
        "matmul_transposed": 2,
        **{function.init: 0 for function in FUNCTIONS.values()},
    }


@irdl_op_definition
class ConfigureOp(SetupOp):
    """Take the formats of buffers: `tt.configure unpack %a, %b`, `tt.configure pack %y`.

    `tt.configure all %a, %b, %y` starts the hardware, and comes first.
    """

    name = "tt.configure"
    KINDS: ClassVar = {"all": 3, "unpack": 2, "pack": 1}
