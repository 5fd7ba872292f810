"""Memory: buffers, windows of tensors, and every op that reads or writes one element.

A tensor is *writable* if it is a buffer, an argument that the function writes, or a view of
either. Tensor ops read such memory only through `graph.load`. Each access checks its bounds.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from xdsl.dialects.builtin import ArrayAttr, IndexType, IntAttr, i1
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryAllocEffect, MemoryReadEffect, MemoryWriteEffect, Pure

from ..assembly import parse_subscripts, parse_value, print_parts, require
from ..limits import MAX_EXTENT
from .attributes import Extent, TensorType, parse_extent, parse_size, tensor_type


@irdl_op_definition
class AllocOp(IRDLOperation):
    """A row-major buffer: `%t = graph.alloc slot 0 : !graph.tensor<[n], f32>`.

    Buffers with the same slot share one part of the arena.
    """

    name = "graph.alloc"

    slot = opt_prop_def(IntAttr)
    buffer = result_def(TensorType)

    traits = traits_def(MemoryAllocEffect())

    def __init__(self, buffer_type: Attribute, slot: int | None = None) -> None:
        super().__init__(
            properties={"slot": None if slot is None else IntAttr(slot)}, result_types=[buffer_type]
        )

    @classmethod
    def parse(cls, parser: Parser) -> AllocOp:
        slot = parse_size(parser, least=0) if parser.parse_optional_keyword("slot") else None
        parser.parse_punctuation(":")
        return cls(parser.parse_type(), slot)

    def print(self, printer: Printer) -> None:
        slot = "" if self.slot is None else f" slot {self.slot.data}"
        print_parts(printer, slot, " : ", self.buffer.type)


class Cut(NamedTuple):
    """`extent` positions of an axis, `step` apart. With no extent, one, and the axis is dropped."""

    start: SSAValue
    extent: Extent | None = None
    step: int = 1


@irdl_op_definition
class ViewOp(IRDLOperation):
    """A window of a tensor, without a copy: `%v = graph.view %x[%i, :, %at +: n by 2]`.

    These terms are one position, a whole axis, and `n` positions 2 apart.
    """

    name = "graph.view"

    source = operand_def(TensorType)
    starts = var_operand_def(IndexType)
    axes = prop_def(ArrayAttr[IntAttr])
    steps = prop_def(ArrayAttr[IntAttr])
    """For each of the cut `axes`. A step of 0 drops the axis."""
    result = result_def(TensorType)

    traits = traits_def(Pure())

    def __init__(self, source: SSAValue, cuts: Sequence[Cut | None]) -> None:
        whole = tensor_type(source)
        require(len(cuts) == len(whole.shape), "expected one term for each axis")
        extents = [cut.extent if cut else n for cut, n in zip(cuts, whole.shape, strict=True)]
        made = {axis: cut for axis, cut in enumerate(cuts) if cut}
        steps = [0 if cut.extent is None else cut.step for cut in made.values()]
        super().__init__(
            operands=[source, [cut.start for cut in made.values()]],
            properties={
                "axes": ArrayAttr(map(IntAttr, made)),
                "steps": ArrayAttr(map(IntAttr, steps)),
            },
            result_types=[TensorType.of((n for n in extents if n is not None), whole.element)],
        )

    @property
    def cuts(self) -> list[Cut | None]:
        """For each axis of the source; None where the view has all of it."""
        made = {
            axis.data: (start, step.data)
            for axis, start, step in zip(self.axes, self.starts, self.steps, strict=True)
        }
        extents = iter(self.result.type.shape)
        cuts: list[Cut | None] = []
        for axis in range(len(tensor_type(self.source).shape)):
            start, step = made.get(axis, (None, 1))
            extent = next(extents, None) if step else None
            cuts.append(start and Cut(start, extent, step or 1))
        return cuts

    @property
    def kept_axes(self) -> list[tuple[int, int]]:
        """The source's axis, and the step along it, for each axis of the result."""
        return [
            (axis, cut.step if cut else 1)
            for axis, cut in enumerate(self.cuts)
            if cut is None or cut.extent is not None
        ]

    def verify_(self) -> None:
        require(len(self.axes) == len(self.starts) == len(self.steps), "each cut needs a start")
        require(all(abs(step.data) <= MAX_EXTENT for step in self.steps), "a step is too large")
        rebuilt = ViewOp(self.source, self.cuts)
        is_same = rebuilt.result.type == self.result.type and rebuilt.properties == self.properties
        rebuilt.erase()
        require(is_same, "the result's type does not follow from the cuts")

    @classmethod
    def parse(cls, parser: Parser) -> ViewOp:
        def parse_cut() -> Cut | None:
            if parser.parse_optional_punctuation(":"):
                return None
            start = parse_value(parser)
            if not parser.parse_optional_punctuation("+"):
                return Cut(start)
            parser.parse_punctuation(":")
            extent = parse_extent(parser)
            step = parser.parse_integer(False) if parser.parse_optional_keyword("by") else 1
            require(step, "a step cannot be 0")
            return Cut(start, extent, step)

        source = parse_value(parser)
        return cls(source, parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_cut))

    def print(self, printer: Printer) -> None:
        def print_cut(cut: Cut | None) -> None:
            print_parts(printer, cut.start if cut else ":")
            if cut and cut.extent is not None:
                printer.print_string(f" +: {cut.extent}" + f" by {cut.step}" * (cut.step != 1))

        print_parts(printer, " ", self.source)
        with printer.in_square_brackets():
            printer.print_list(self.cuts, print_cut)


def root_of(tensor: SSAValue) -> SSAValue:
    """The tensor that owns the memory."""
    while isinstance(tensor.owner, ViewOp):
        tensor = tensor.owner.source
    return tensor


def with_views(tensor: SSAValue) -> Iterator[SSAValue]:
    """A tensor, and every view of it."""
    yield tensor
    for use in tensor.uses:
        if isinstance(use.operation, ViewOp):
            yield from with_views(use.operation.result)


class ElementOp(IRDLOperation):
    """An access to one element. xDSL would put inherited operands last, so each op has its own."""

    if TYPE_CHECKING:
        tensor = operand_def(TensorType)
        indices = var_operand_def(IndexType)

    def verify_element(self, *values: SSAValue | None) -> None:
        tensor = tensor_type(self.tensor)
        require(len(self.indices) == len(tensor.shape), "expected one index for each axis")
        for value in filter(None, values):
            require(value.type == tensor.element, f"expected {tensor.element}, got {value.type}")

    def print_element(self, printer: Printer) -> None:
        print_parts(printer, " ", self.tensor, "[", self.indices, "]")


@irdl_op_definition
class ReadOp(ElementOp):
    """One element: `%a = graph.read %x[%i, %j] if %valid else %fill`. In a map it is a gather.

    The guard is optional.
    """

    name = "graph.read"

    tensor = operand_def(TensorType)
    indices = var_operand_def(IndexType)
    valid = opt_operand_def(i1)
    fill = opt_operand_def()
    result = result_def()

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(MemoryReadEffect())

    def __init__(
        self,
        tensor: SSAValue,
        indices: Sequence[SSAValue] = (),
        valid: SSAValue | None = None,
        fill: SSAValue | None = None,
    ) -> None:
        super().__init__(
            operands=[tensor, indices, valid, fill], result_types=[tensor_type(tensor).element]
        )

    def verify_(self) -> None:
        self.verify_element(self.result, self.fill)
        require(bool(self.valid) == bool(self.fill), "a condition and a fill go together")

    @classmethod
    def parse(cls, parser: Parser) -> ReadOp:
        tensor, indices = parse_value(parser), parse_subscripts(parser)
        if not parser.parse_optional_keyword("if"):
            return cls(tensor, indices)
        valid = parse_value(parser)
        parser.parse_keyword("else")
        return cls(tensor, indices, valid, parse_value(parser))

    def print(self, printer: Printer) -> None:
        self.print_element(printer)
        if self.valid and self.fill:
            print_parts(printer, " if ", self.valid, " else ", self.fill)


class Writes:
    """Marks the ops that write memory."""

    @property
    def destination(self) -> SSAValue:
        raise NotImplementedError


@irdl_op_definition
class WriteOp(ElementOp, Writes):
    """Set one element: `graph.write %y[%i, %j] = %a`."""

    name = "graph.write"

    tensor = operand_def(TensorType)
    indices = var_operand_def(IndexType)
    value = operand_def()

    traits = traits_def(MemoryWriteEffect())

    def __init__(self, tensor: SSAValue, indices: Sequence[SSAValue], value: SSAValue) -> None:
        super().__init__(operands=[tensor, indices, value])

    @property
    def destination(self) -> SSAValue:
        return self.tensor

    def verify_(self) -> None:
        self.verify_element(self.value)

    @classmethod
    def parse(cls, parser: Parser) -> WriteOp:
        tensor, indices = parse_value(parser), parse_subscripts(parser)
        parser.parse_punctuation("=")
        return cls(tensor, indices, parse_value(parser))

    def print(self, printer: Printer) -> None:
        self.print_element(printer)
        print_parts(printer, " = ", self.value)


@irdl_op_definition
class StoreOp(IRDLOperation, Writes):
    """Overwrite memory with a tensor of the same type: `graph.store %t, %y`."""

    name = "graph.store"

    value = operand_def(TensorType)
    memory = operand_def(TensorType)

    traits = traits_def(MemoryWriteEffect())

    def __init__(self, value: SSAValue, memory: SSAValue) -> None:
        super().__init__(operands=[value, memory])

    @property
    def destination(self) -> SSAValue:
        return self.memory

    def verify_(self) -> None:
        require(self.value.type == self.memory.type, "the tensor and the memory differ in type")

    @classmethod
    def parse(cls, parser: Parser) -> StoreOp:
        value = parse_value(parser)
        parser.parse_punctuation(",")
        return cls(value, parse_value(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.value, ", ", self.memory)
