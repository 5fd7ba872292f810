"""What all tensor ops of `graph` share: named indices, and with them the answer to the one
question of tiling and fusion: which slices of my operands does this slice of my result need?
"""

from __future__ import annotations

from abc import ABC
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from xdsl.ir import Attribute, Region, SSAValue
from xdsl.irdl import IRDLOperation, opt_prop_def, prop_def, var_operand_def, var_result_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ..assembly import at_value, parse_some, parse_value, print_parts, require
from .adjoint import Adjoint, Part
from .affine import Affine
from .attributes import (
    Extent,
    ExtentsAttr,
    Indices,
    IndicesAttr,
    Schedule,
    ScheduleAttr,
    TensorType,
    bracketed,
    parse_indices,
    parse_terms,
    tensor_type,
)

Axis = TypeVar("Axis")
"""Whatever a caller uses to stand for a slice of one axis: a name, a loop, a span."""


class Access(NamedTuple):
    """A tensor with a name for each axis: `%x[i, j]`.

    Until `fold-movement`, an `Affine` may stand in place of a name: `%x[2 * i + a, j]`.
    """

    value: SSAValue
    indices: Indices

    @property
    def element(self) -> Attribute:
        return tensor_type(self.value).element


Extents = Mapping[str, Extent]


def _extents_of(accesses: Sequence[Access], declared: Extents) -> dict[str, Extent]:
    extents: dict[str, Extent] = {}
    for value, terms in accesses:
        shape = tensor_type(value).shape
        if len(shape) != len(terms):
            problem = f"{bracketed(terms)} cannot index an operand of shape {bracketed(shape)}"
            raise VerifyException(problem)
        for index, extent in zip(terms, shape, strict=True):
            if isinstance(index, str) and (known := extents.setdefault(index, extent)) != extent:
                raise VerifyException(f"index {index} has two extents, {known} and {extent}")
    for index, extent in declared.items():
        known = extents.setdefault(index, extent)
        require(known == extent, f"index {index} has two extents, {known} and {extent}")
    return extents


def result_type(
    accesses: Sequence[Access],
    indices: Indices,
    element: Attribute,
    declared: Extents | None = None,
) -> TensorType:
    extents = _extents_of(accesses, declared or {})
    for terms in (*(access.indices for access in accesses), indices):
        names = [term for term in terms if isinstance(term, str)]
        if len(set(names)) < len(names):
            raise VerifyException(f"{bracketed(terms)} repeats an index")
        for index in (x for term in terms if isinstance(term, Affine) for x in term.variables):
            require(index in extents, f"index {index} needs an extent, as in over({index}: 4)")
    for index in indices:
        require(index in extents, f"result index {index} is in no operand")
    return TensorType.of((extents[index] for index in indices), element)


def default_indices(tensor: SSAValue) -> Indices:
    return tuple(f"i{axis}" for axis in range(len(tensor_type(tensor).shape)))


def default_extents(tensor: SSAValue) -> dict[str, Extent]:
    return dict(zip(default_indices(tensor), tensor_type(tensor).shape, strict=True))


def by_default(tensor: SSAValue) -> Access:
    return Access(tensor, default_indices(tensor))


class IndexedOp(IRDLOperation, ABC):
    """An op whose operands and results name their axes. An index that no result has is reduced."""

    inputs = var_operand_def(TensorType)
    outputs = var_result_def(TensorType)
    input_indices = prop_def(IndicesAttr)
    output_indices = prop_def(IndicesAttr)
    over = opt_prop_def(ExtentsAttr)
    schedule_attr = opt_prop_def(ScheduleAttr, prop_name="schedule")

    def __init__(
        self,
        accesses: Sequence[Access],
        outputs: Sequence[tuple[Indices, Attribute]],
        properties: Mapping[str, Attribute | None] | None = None,
        regions: Sequence[Region] = (),
        over: Extents | None = None,
        others: Sequence[SSAValue] = (),
    ) -> None:
        named = {index for access in accesses for index in access.indices}
        unnamed = tuple(pair for pair in (over or {}).items() if pair[0] not in named)
        super().__init__(
            operands=[*others, [access.value for access in accesses]],
            result_types=[[result_type(accesses, *output, over) for output in outputs]],
            properties={
                "over": ExtentsAttr(unnamed) if unnamed else None,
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
        return _extents_of(self.accesses, self.declared)

    @property
    def declared(self) -> dict[str, Extent]:
        return dict(self.over.data) if self.over else {}

    @property
    def is_plain(self) -> bool:
        """Whether its operands are read by names alone, and have every index."""
        terms = (term for each in self.input_indices.data for term in each)
        return not self.over and all(isinstance(term, str) for term in terms)

    def set_accesses(self, accesses: Sequence[Access]) -> None:
        others = self.operands[: len(self.operands) - len(self.inputs)]
        self.operands = [*others, *(access.value for access in accesses)]
        self.input_indices = IndicesAttr(tuple(access.indices for access in accesses))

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
        kept, terms = self.kept, (term for each in self.input_indices.data for term in each)
        named = dict.fromkeys((*terms, *self.declared))
        return tuple(index for index in named if isinstance(index, str) and index not in kept)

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
        """The window of each operand that is read for these slices of all the indices.

        An affine term needs `Affine`s for the slices, and gives one.
        """

        def window(term: Any) -> Any:
            return axes[term] if isinstance(term, str) else term.substituted(axes.__getitem__)

        return [(value, tuple(map(window, terms))) for value, terms in self.accesses]

    def pull_back(self, adjoint: Adjoint, cotangent: Part) -> None:
        """Give the operands their cotangents. The result's has this op's indices."""
        raise NotImplementedError

    def verify_indices(self, elements: Sequence[Attribute]) -> None:
        require(len(self.inputs) == len(self.input_indices.data), "each operand needs indices")
        require(
            len(self.outputs) == len(self.output_indices.data) == len(elements),
            f"expected {len(elements)} results, each with its indices",
        )
        for (value, indices), element in zip(self.produced, elements, strict=True):
            expected = result_type(self.accesses, indices, element, self.declared)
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
        require(lanes is None or lanes in kept + reduced, f"lanes index {lanes} is no index here")

    @staticmethod
    def parse_signature(parser: Parser) -> tuple[list[Access], list[Indices], Extents, Schedule]:
        """`%a[i, k], %b[k + j] -> [i, j] over(j: n) schedule<...>`."""
        accesses: list[Access] = []
        if at_value(parser):
            accesses = parse_some(parser, lambda: Access(parse_value(parser), parse_terms(parser)))
        return accesses, *IndexedOp.parse_results(parser)

    @staticmethod
    def parse_results(parser: Parser) -> tuple[list[Indices], Extents, Schedule]:
        parser.parse_punctuation("->")
        outputs = parse_some(parser, lambda: parse_indices(parser))
        # A fold's own `over` has no parenthesis.
        is_declared = parser.lexer.input.content.startswith("over(", parser.pos)
        over = (
            ExtentsAttr.parse_list(parser) if is_declared and parser.parse_keyword("over") else ()
        )
        return outputs, dict(over), IndexedOp.parse_schedule(parser)

    def print_signature(self, printer: Printer) -> None:
        printer.print_string(" " if self.inputs else "")
        printer.print_list(
            self.accesses, lambda a: print_parts(printer, a.value, bracketed(a.indices))
        )
        self.print_results(printer)

    def print_results(self, printer: Printer) -> None:
        printer.print_string(f" -> {', '.join(map(bracketed, self.output_indices.data))}")
        printer.print_string(f" over{self.over.text}" if self.over else "")
        self.print_schedule(printer)

    @staticmethod
    def parse_schedule(parser: Parser) -> Schedule:
        has_schedule = parser.parse_optional_keyword("schedule")
        return ScheduleAttr.parse_parameter(parser) if has_schedule else Schedule()

    def print_schedule(self, printer: Printer) -> None:
        if self.schedule_attr:
            printer.print_string(" schedule")
            self.schedule_attr.print_parameter(printer)
