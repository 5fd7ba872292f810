"""What all tensor ops of `graph` share: named indices, and with them the answer to the one
question of tiling and fusion: which slices of my operands does this slice of my result need?
"""

from __future__ import annotations

from abc import ABC
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from xdsl.ir import Attribute, Region, SSAValue
from xdsl.irdl import IRDLOperation, opt_prop_def, prop_def, var_operand_def, var_result_def
from xdsl.parser import Parser
from xdsl.printer import Printer

from ..assembly import at_value, parse_some, parse_value, print_parts, require
from .attributes import (
    Extent,
    Indices,
    IndicesAttr,
    Schedule,
    ScheduleAttr,
    TensorType,
    bracketed,
    parse_indices,
    tensor_type,
)

Axis = TypeVar("Axis")
"""Whatever a caller uses to stand for a slice of one axis: a name, a loop, a span."""


class Access(NamedTuple):
    """A tensor with a name for each axis: `%x[i, j]`."""

    value: SSAValue
    indices: Indices

    @property
    def element(self) -> Attribute:
        return tensor_type(self.value).element


def _extents_of(accesses: Sequence[Access]) -> dict[str, Extent]:
    extents: dict[str, Extent] = {}
    for value, indices in accesses:
        shape = tensor_type(value).shape
        require(
            len(shape) == len(indices),
            f"{bracketed(indices)} cannot index an operand of shape {bracketed(shape)}",
        )
        require(len(set(indices)) == len(indices), f"{bracketed(indices)} repeats an index")
        for index, extent in zip(indices, shape, strict=True):
            known = extents.setdefault(index, extent)
            require(known == extent, f"index {index} has two extents, {known} and {extent}")
    return extents


def result_type(accesses: Sequence[Access], indices: Indices, element: Attribute) -> TensorType:
    extents = _extents_of(accesses)
    require(len(set(indices)) == len(indices), f"{bracketed(indices)} repeats an index")
    for index in indices:
        require(index in extents, f"result index {index} is in no operand")
    return TensorType.of((extents[index] for index in indices), element)


def default_indices(tensor: SSAValue) -> Indices:
    return tuple(f"i{axis}" for axis in range(len(tensor_type(tensor).shape)))


class IndexedOp(IRDLOperation, ABC):
    """An op whose operands and results name their axes. An index that no result has is reduced."""

    inputs = var_operand_def(TensorType)
    outputs = var_result_def(TensorType)
    input_indices = prop_def(IndicesAttr)
    output_indices = prop_def(IndicesAttr)
    schedule_attr = opt_prop_def(ScheduleAttr, prop_name="schedule")

    def __init__(
        self,
        accesses: Sequence[Access],
        outputs: Sequence[tuple[Indices, Attribute]],
        properties: Mapping[str, Attribute] | None = None,
        regions: Sequence[Region] = (),
    ) -> None:
        super().__init__(
            operands=[[access.value for access in accesses]],
            result_types=[[result_type(accesses, *output) for output in outputs]],
            properties={
                "input_indices": IndicesAttr(tuple(access.indices for access in accesses)),
                "output_indices": IndicesAttr(tuple(indices for indices, _ in outputs)),
                **(properties or {}),
            },
            regions=regions,
        )

    @property
    def accesses(self) -> list[Access]:
        return list(map(Access, self.inputs, self.input_indices.data))

    @property
    def produced(self) -> list[Access]:
        return list(map(Access, self.outputs, self.output_indices.data))

    @property
    def result(self) -> Access:
        (only,) = self.produced
        return only

    @property
    def extents(self) -> dict[str, Extent]:
        return _extents_of(self.accesses)

    @property
    def kept(self) -> Indices:
        """The indices of any result."""
        return tuple(dict.fromkeys(i for indices in self.output_indices.data for i in indices))

    @property
    def shared(self) -> Indices:
        """The indices of every result."""
        return tuple(i for i in self.kept if all(i in each for each in self.output_indices.data))

    @property
    def reduced(self) -> Indices:
        """The indices that this op loops over to produce one slice of its results."""
        kept = self.kept
        return tuple(index for index in self.extents if index not in kept)

    @property
    def schedule(self) -> Schedule:
        return self.schedule_attr.data if self.schedule_attr else Schedule()

    def set_schedule(self, schedule: Schedule) -> None:
        self.schedule_attr = None if schedule == Schedule() else ScheduleAttr(schedule)

    def bind(self, output: SSAValue, axes: Sequence[Axis]) -> dict[str, Axis]:
        """Name a slice of one result by this op's own indices."""
        indices = self.output_indices.data[self.outputs.index(output)]  # pyright: ignore[reportArgumentType]
        return dict(zip(indices, axes, strict=True))

    def needs(self, axes: Mapping[str, Axis]) -> list[tuple[SSAValue, tuple[Axis, ...]]]:
        """The slice of each operand that is read for these slices of all the indices."""
        return [(value, tuple(axes[i] for i in indices)) for value, indices in self.accesses]

    def verify_indices(self, elements: Sequence[Attribute]) -> None:
        require(len(self.inputs) == len(self.input_indices.data), "each operand needs indices")
        require(
            len(self.outputs) == len(self.output_indices.data) == len(elements),
            f"expected {len(elements)} results, each with its indices",
        )
        for (value, indices), element in zip(self.produced, elements, strict=True):
            expected = result_type(self.accesses, indices, element)
            require(value.type == expected, "a result's type does not follow from its indices")
        self.verify_schedule()

    def verify_schedule(self) -> None:
        grid, loops = self.schedule.grid or (), self.schedule.loops or ()
        kept, shared, reduced = self.kept, self.shared, self.reduced
        for index, _ in grid:
            require(index in shared, f"grid index {index} must be an index of every result")
        require(len({index for index, _ in grid}) == len(grid), "the grid repeats an index")
        is_reducing = False
        for index, _ in loops:
            require(index in kept + reduced, f"cannot loop over {index}: it is not an index here")
            is_reducing |= index in reduced
            require(
                not is_reducing or index in shared + reduced,
                f"only some results have {index}, so its loop must be outside the reduced loops",
            )
        lanes = self.schedule.lanes
        require(lanes is None or lanes in kept, f"lanes index {lanes} must be a result index")

    @staticmethod
    def parse_signature(parser: Parser) -> tuple[list[Access], list[Indices], Schedule]:
        """`%a[i, k], %b[k, j] -> [i, j] schedule<...>`."""
        accesses: list[Access] = []
        if at_value(parser):
            accesses = parse_some(
                parser, lambda: Access(parse_value(parser), parse_indices(parser))
            )
        parser.parse_punctuation("->")
        outputs = parse_some(parser, lambda: parse_indices(parser))
        return accesses, outputs, IndexedOp.parse_schedule(parser)

    def print_signature(self, printer: Printer) -> None:
        printer.print_string(" " if self.inputs else "")
        printer.print_list(
            self.accesses, lambda a: print_parts(printer, a.value, bracketed(a.indices))
        )
        printer.print_string(f" -> {', '.join(map(bracketed, self.output_indices.data))}")
        self.print_schedule(printer)

    @staticmethod
    def parse_schedule(parser: Parser) -> Schedule:
        has_schedule = parser.parse_optional_keyword("schedule")
        return ScheduleAttr.parse_parameter(parser) if has_schedule else Schedule()

    def print_schedule(self, printer: Printer) -> None:
        if self.schedule_attr:
            printer.print_string(" schedule")
            self.schedule_attr.print_parameter(printer)
