"""Moving data between tensors and buffers, over the network on the chip."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, TypeVar

from xdsl.dialects.builtin import ArrayAttr, IndexType, IntAttr, IntegerType, bf16, f16, f32, i1
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import irdl_op_definition, operand_def, prop_def, result_def, var_operand_def
from xdsl.parser import Parser
from xdsl.printer import Printer

from ..assembly import parse_size, parse_subscripts, parse_value, print_parts, require
from ..directives import Known
from ..graph import TensorType, tensor_type
from ..graph.attributes import bracketed
from ..graph.memory import Writes
from .buffers import BufferType, BufferUser, buffer_of
from .control import KernelPart
from .hardware import Format, Role

_Op = TypeVar("_Op", bound="TransferOp")

STORED_AS: dict[Attribute, Format] = {
    bf16: Format.BF16,
    i1: Format.BF16,
    f16: Format.F32,
    f32: Format.F32,
}
"""How the device holds the tensors that are read and written as tiles."""


def is_table(tensor: SSAValue) -> bool:
    """Whether a tensor holds integers, which are only ever looked up one at a time."""
    element = tensor_type(tensor).element
    return isinstance(element, IndexType | IntegerType) and element != i1


class Side(NamedTuple):
    """The rows of a window, or its columns."""

    length: SSAValue
    steps: tuple[int, ...]
    """How far each goes from the last, along each axis of the tensor."""
    is_zeroed: bool = False
    """Whether a read pads the last tile on this side with zeros. Otherwise anything is there."""


class TransferOp(BufferUser):
    """Moves a window of a tensor as one block, whose tiles lie `pitch` to a row.

    `%x[%b, %i, %j] rows %m by [0, 1, 0] columns %n by [0, 0, 1] zeroed, %buffer pitch 2`
    """

    tensor = operand_def(TensorType)
    buffer = operand_def(BufferType)
    height = operand_def(IndexType)
    width = operand_def(IndexType)
    origin = var_operand_def(IndexType)
    steps = prop_def(ArrayAttr[ArrayAttr[IntAttr]])
    zeroed = prop_def(ArrayAttr[IntAttr])
    pitch = prop_def(IntAttr)

    def __init__(
        self,
        tensor: SSAValue,
        origin: Sequence[SSAValue],
        sides: Sequence[Side],
        buffer: SSAValue,
        pitch: int,
    ) -> None:
        super().__init__(
            operands=[tensor, buffer, *(side.length for side in sides), origin],
            properties={
                "steps": ArrayAttr(ArrayAttr(map(IntAttr, side.steps)) for side in sides),
                "zeroed": ArrayAttr(IntAttr(int(side.is_zeroed)) for side in sides),
                "pitch": IntAttr(pitch),
            },
        )

    @property
    def sides(self) -> list[Side]:
        parts = zip((self.height, self.width), self.steps, self.zeroed, strict=True)
        return [Side(n, tuple(s.data for s in steps), bool(z.data)) for n, steps, z in parts]

    def verify_(self) -> None:
        tensor, buffer = tensor_type(self.tensor), buffer_of(self.buffer)
        require(len(self.steps) == len(self.zeroed) == 2, "a window has rows and columns")
        ranks = {len(self.origin), *map(len, self.steps)}
        require(ranks == {len(tensor.shape)}, "expected an index and two steps for each axis")
        stored = STORED_AS.get(tensor.element)
        require(
            stored and stored.page_bytes == buffer.format.page_bytes,
            f"a buffer of {buffer.format.value} cannot hold tiles of {tensor.element}",
        )
        is_whole = self.pitch.data > 0 and buffer.block.data % self.pitch.data == 0
        require(is_whole, "the pitch must divide the buffer's block")

    @classmethod
    def parse(cls: type[_Op], parser: Parser) -> _Op:
        def parse_side(keyword: str) -> Side:
            parser.parse_keyword(keyword)
            length = parse_value(parser)
            parser.parse_keyword("by")
            steps = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
            return Side(length, tuple(steps), bool(parser.parse_optional_keyword("zeroed")))

        tensor, origin = parse_value(parser), parse_subscripts(parser)
        sides = [parse_side("rows"), parse_side("columns")]
        parser.parse_punctuation(",")
        buffer = parse_value(parser)
        pitch = parse_size(parser) if parser.parse_optional_keyword("pitch") else 1
        return cls(tensor, origin, sides, buffer, pitch)

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.tensor, "[", self.origin, "]")
        for keyword, side in zip((" rows ", " columns "), self.sides, strict=True):
            rest = f" by {bracketed(side.steps)}" + " zeroed" * side.is_zeroed
            print_parts(printer, keyword, side.length, rest)
        print_parts(printer, ", ", self.buffer, f" pitch {self.pitch.data}" * (self.pitch.data > 1))


@irdl_op_definition
class ReadOp(TransferOp):
    """Fill the reserved block, and wait until the data has come."""

    name = "tt.read"
    ROLES: ClassVar = (Role.READER,)

    @property
    def backs(self) -> tuple[SSAValue, ...]:
        return (self.buffer,)

    def zero_padding(self, side: int) -> None:
        self.zeroed = ArrayAttr(IntAttr(1) if n == side else z for n, z in enumerate(self.zeroed))


@irdl_op_definition
class WriteOp(TransferOp, Writes):
    """Write the block at the front, and wait until the data has arrived."""

    name = "tt.write"
    ROLES: ClassVar = (Role.WRITER,)

    @property
    def fronts(self) -> tuple[SSAValue, ...]:
        return (self.buffer,)

    @property
    def destination(self) -> SSAValue:
        return self.tensor


@irdl_op_definition
class LookupOp(KernelPart):
    """One element of a tensor of integers: `%block = tt.lookup %table[%row, %column]`."""

    name = "tt.lookup"
    ROLES: ClassVar = (Role.CHECK, Role.READER, Role.WRITER)

    tensor = operand_def(TensorType)
    indices = var_operand_def(IndexType)
    result = result_def(IndexType)

    assembly_format = "$tensor `[` $indices `]` attr-dict custom<Known>(type(operands))"
    custom_directives = (Known,)

    def __init__(self, tensor: SSAValue, indices: Sequence[SSAValue]) -> None:
        super().__init__(operands=[tensor, indices], result_types=[IndexType()])

    def verify_(self) -> None:
        require(is_table(self.tensor), "expected a tensor of integers")
        rank = len(tensor_type(self.tensor).shape)
        require(len(self.indices) == rank, "expected one index for each axis")


@irdl_op_definition
class CheckOp(KernelPart):
    """Refuse the call unless an index lies on an axis: `tt.check %index in %extent`."""

    name = "tt.check"
    ROLES: ClassVar = (Role.CHECK,)

    index = operand_def(IndexType)
    extent = operand_def(IndexType)

    assembly_format = "$index `in` $extent attr-dict"

    def __init__(self, index: SSAValue, extent: SSAValue) -> None:
        super().__init__(operands=[index, extent])
