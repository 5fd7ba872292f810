"""Memory: buffers, windows of tensors, and every op that reads or writes one element.

A tensor is *writable* if it is a buffer, an argument that the function writes, or a view of
either. Tensor ops read such memory only through `graph.load`. Each access checks its bounds.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from xdsl.dialects.builtin import ArrayAttr, IndexType, IntAttr, StringAttr, i1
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

from ..assembly import parse_size, parse_value, print_parts, require
from ..directives import Inferred, Known
from ..limits import MAX_EXTENT
from .attributes import (
    Extent,
    TensorType,
    extent_attr,
    parse_extent,
    tensor_type,
)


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


class Run(NamedTuple):
    """`extent` positions, `step` apart."""

    extent: Extent
    step: Extent = 1


class Cut(NamedTuple):
    """A window of an axis, with an axis of its own for each run. With none it is one position."""

    start: SSAValue
    runs: tuple[Run, ...] = ()

    @staticmethod
    def of(start: SSAValue, extent: Extent, step: Extent = 1) -> Cut:
        return Cut(start, (Run(extent, step),))

    @property
    def reaches(self) -> list[list[Run]]:
        """The runs that lead from the start to the lowest position, and to the highest, if any."""
        falling = [run for run in self.runs if isinstance(run.step, int) and run.step < 0]
        return list(filter(None, (falling, [run for run in self.runs if run not in falling])))


_Op = TypeVar("_Op", bound="CutOp")


class CutOp(IRDLOperation):
    """An op with a `Cut`, or None for all of it, for each axis of its source."""

    source = operand_def(TensorType)
    starts = var_operand_def(IndexType)
    axes = prop_def(ArrayAttr[IntAttr])
    steps = prop_def(ArrayAttr[IntAttr | StringAttr])
    """For each of the cut `axes`, which come once for each run. A step of 0 drops the axis."""
    result = result_def(TensorType)

    def __init__(self, source: SSAValue, cuts: Sequence[Cut | None]) -> None:
        whole = tensor_type(source)
        require(len(cuts) == len(whole.shape), "expected one term for each axis")
        runs = [cut.runs if cut else [Run(n)] for cut, n in zip(cuts, whole.shape, strict=True)]
        made = {axis: cut for axis, cut in enumerate(cuts) if cut}
        steps = [(axis, run.step) for axis, cut in made.items() for run in cut.runs or [Run(1, 0)]]
        super().__init__(
            operands=[source, [cut.start for cut in made.values()]],
            properties={
                "axes": ArrayAttr(IntAttr(axis) for axis, _ in steps),
                "steps": ArrayAttr(extent_attr(step) for _, step in steps),
            },
            result_types=[TensorType.of((n for each in runs for n, _ in each), whole.element)],
        )

    @property
    def cuts(self) -> list[Cut | None]:
        steps: dict[int, list[Extent]] = {}
        for axis, step in zip(self.axes, self.steps, strict=True):
            steps.setdefault(axis.data, []).extend(filter(None, [step.data]))
        starts, extents = dict(zip(steps, self.starts, strict=True)), iter(self.result.type.shape)
        cuts: list[Cut | None] = []
        for axis in range(len(tensor_type(self.source).shape)):
            runs = tuple(Run(next(extents, 0), step) for step in steps.get(axis, [1]))
            cuts.append(Cut(starts[axis], runs) if axis in starts else None)
        return cuts

    @property
    def kept_axes(self) -> list[tuple[int, Extent]]:
        """The source's axis, and the step along it, for each axis of the result."""
        return [
            (axis, run.step)
            for axis, cut in enumerate(self.cuts)
            for run in (cut.runs if cut else [Run(0)])
        ]

    def verify_(self) -> None:
        is_matched = len(self.axes) == len(self.steps) and len(set(self.axes)) == len(self.starts)
        require(is_matched, "each cut needs a start")
        numbers = (step.data for step in self.steps if isinstance(step, IntAttr))
        require(all(abs(step) <= MAX_EXTENT for step in numbers), "a step is too large")
        rebuilt = type(self)(self.source, self.cuts)
        is_same = rebuilt.result.type == self.result.type and rebuilt.properties == self.properties
        rebuilt.erase()
        require(is_same, "the result's type does not follow from the cuts")

    @classmethod
    def parse(cls: type[_Op], parser: Parser) -> _Op:
        def parse_cut() -> Cut | None:
            if parser.parse_optional_punctuation(":"):
                return None
            start, runs = parse_value(parser), list[Run]()
            while parser.parse_optional_punctuation("+"):
                parser.parse_punctuation(":")
                extent, step = parse_extent(parser), 1
                if parser.parse_optional_keyword("by"):
                    step = parser.parse_optional_identifier() or parser.parse_integer(False)
                require(step, "a step cannot be 0")
                runs.append(Run(extent, step))
            return Cut(start, tuple(runs))

        source = parse_value(parser)
        return cls(source, parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_cut))

    def print(self, printer: Printer) -> None:
        def print_cut(cut: Cut | None) -> None:
            print_parts(printer, cut.start if cut else ":")
            for extent, step in cut.runs if cut else ():
                printer.print_string(f" +: {extent}" + f" by {step}" * (step != 1))

        print_parts(printer, " ", self.source)
        with printer.in_square_brackets():
            printer.print_list(self.cuts, print_cut)


@irdl_op_definition
class ViewOp(CutOp):
    """A window of memory, without a copy: `%v = graph.view %x[%i, :, %at +: n by 2]`.

    These terms are one position, a whole axis, and `n` positions 2 apart. One axis may become
    several, as in `%at +: rows by width +: width`.
    """

    name = "graph.view"

    traits = traits_def(Pure())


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
    assembly_format = (
        "$tensor `[` $indices `]` (`if` $valid^ `else` $fill)? attr-dict "
        "custom<Known>(type($tensor)) custom<Known>(type($fill)) custom<Inferred>(type(results))"
    )
    custom_directives = (Inferred, Known)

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
    assembly_format = "$tensor `[` $indices `]` `=` $value attr-dict custom<Known>(type(operands))"
    custom_directives = (Known,)

    def __init__(self, tensor: SSAValue, indices: Sequence[SSAValue], value: SSAValue) -> None:
        super().__init__(operands=[tensor, indices, value])

    @property
    def destination(self) -> SSAValue:
        return self.tensor

    def verify_(self) -> None:
        self.verify_element(self.value)


@irdl_op_definition
class StoreOp(IRDLOperation, Writes):
    """Overwrite memory with a tensor of the same type: `graph.store %t, %y`."""

    name = "graph.store"

    value = operand_def(TensorType)
    memory = operand_def(TensorType)

    traits = traits_def(MemoryWriteEffect())
    assembly_format = "$value `,` $memory attr-dict custom<Known>(type(operands))"
    custom_directives = (Known,)

    def __init__(self, value: SSAValue, memory: SSAValue) -> None:
        super().__init__(operands=[value, memory])

    @property
    def destination(self) -> SSAValue:
        return self.memory

    def verify_(self) -> None:
        require(self.value.type == self.memory.type, "the tensor and the memory differ in type")
