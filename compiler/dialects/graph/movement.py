"""Movement, as values. `fold-movement` folds it into what its readers load."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, ClassVar

from xdsl.dialects import arith
from xdsl.dialects.builtin import ArrayAttr, IndexType, IntAttr
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import (
    BaseAttr,
    IRDLOperation,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from ..assembly import parse_size, parse_value, parse_values, print_parts, require
from ..directives import Known
from .adjoint import Adjoint
from .affine import Affine
from .arithmetic import constant, extent_value
from .attributes import (
    ACCUMULATOR_TYPES,
    Extent,
    TensorType,
    bracketed,
    parse_extent,
    tensor_type,
)
from .formulas import affine_value, zero
from .gather import GatherOp
from .indexed import Access, by_default, default_extents
from .memory import Cut, CutOp
from .ops import numbered
from .partials import choose, compare


class Movement(IRDLOperation):
    """Marks the ops that `fold-movement` lowers. Most of them only move elements."""

    def pull_back(self, adjoint: Adjoint, cotangent: SSAValue) -> None:
        """Give the operands their cotangents."""
        raise NotImplementedError


class Composite(Movement):
    """An op with one result that is a formula of others, which `fold-movement` puts in its place.

    Its operands are tensors and scalars. With a `pull_back`, no pass or target has to know it.
    """

    traits = traits_def(Pure())

    def formula(self) -> Operation | SSAValue:
        """The last of some new `graph` ops, which are in no block."""
        raise NotImplementedError

    def evaluate(self, *operands: Any) -> Any:
        """With NumPy, for the reference, and so without the formula."""
        raise NotImplementedError


def _parse_shape(parser: Parser) -> list[Extent]:
    parser.parse_keyword("to")
    return parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: parse_extent(parser))


def _verify_result(source: SSAValue, result: SSAValue) -> None:
    ours, theirs = tensor_type(source), tensor_type(result)
    require(ours.element == theirs.element, "the result has the operand's element type")


@irdl_op_definition
class SliceOp(CutOp, Movement):
    """A window of a value, with the terms of a view: `%y = graph.slice %x[%i, %at +: n by 2]`."""

    name = "graph.slice"

    traits = traits_def(Pure())


@irdl_op_definition
class PadOp(Movement):
    """Put a tensor at an offset along some axes, in a tensor that is `%fill` elsewhere.

    `%y = graph.pad %x[:, %before] to [m, wider] with %fill`

    What then lies outside the result is dropped, so an offset may be negative.
    """

    name = "graph.pad"

    source = operand_def(TensorType)
    fill = operand_def()
    offsets = var_operand_def(IndexType)
    axes = prop_def(ArrayAttr[IntAttr])
    result = result_def(TensorType)

    traits = traits_def(Pure())

    def __init__(
        self,
        source: SSAValue,
        offsets: Sequence[SSAValue | None],
        shape: Sequence[Extent],
        fill: SSAValue,
    ) -> None:
        require(len(offsets) == len(tensor_type(source).shape), "expected one term for each axis")
        super().__init__(
            operands=[source, fill, list(filter(None, offsets))],
            properties={"axes": ArrayAttr(IntAttr(n) for n, x in enumerate(offsets) if x)},
            result_types=[TensorType.of(shape, tensor_type(source).element)],
        )

    @property
    def offset_by_axis(self) -> list[SSAValue | None]:
        given = {axis.data: x for axis, x in zip(self.axes, self.offsets, strict=True)}
        return [given.get(axis) for axis in range(len(self.result.type.shape))]

    def pull_back(self, adjoint: Adjoint, cotangent: SSAValue) -> None:
        nothing, extents = zero(tensor_type(cotangent).element), default_extents(cotangent)
        back = [x and arith.SubiOp(extent_value(0), x).result for x in self.offset_by_axis]
        kept = adjoint.add(PadOp(cotangent, back, tensor_type(self.source).shape, nothing))
        adjoint.give_whole(self.source, kept)
        if adjoint.wants(self.fill):
            zeros = adjoint.spread(nothing, default_extents(self.source))
            one, shape = constant(1, nothing.type), self.result.type.shape
            is_fill = adjoint.add(PadOp(zeros, self.offset_by_axis, shape, one))
            of_fill = adjoint.apply(
                lambda g, x: choose(compare(x, 1, "oeq"), g, 0),
                *map(by_default, (cotangent, is_fill)),
            )
            adjoint.give(self.fill, of_fill, extents)

    def verify_(self) -> None:
        source, shape = tensor_type(self.source), self.result.type.shape
        _verify_result(self.source, self.result)
        require(self.fill.type == source.element, "the fill has the operand's element type")
        require(len(shape) == len(source.shape), "the result has the operand's rank")
        require(len(self.axes) == len(self.offsets), "each padded axis needs an offset")
        offsets = self.offset_by_axis
        require(sum(map(bool, offsets)) == len(self.axes), "each offset needs an axis of its own")
        for offset, old, new in zip(offsets, source.shape, shape, strict=True):
            require(offset or old == new, "an axis with no offset keeps its extent")

    @classmethod
    def parse(cls, parser: Parser) -> PadOp:
        source = parse_value(parser)
        offsets = parser.parse_comma_separated_list(
            parser.Delimiter.SQUARE,
            lambda: None if parser.parse_optional_punctuation(":") else parse_value(parser),
        )
        shape = _parse_shape(parser)
        parser.parse_keyword("with")
        return cls(source, offsets, shape, parse_value(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.source)
        with printer.in_square_brackets():
            printer.print_list(self.offset_by_axis, lambda each: print_parts(printer, each or ":"))
        print_parts(printer, f" to {bracketed(self.result.type.shape)} with ", self.fill)


@irdl_op_definition
class ConcatOp(Movement):
    """Join tensors along an axis: `%y = graph.concat %a, %b axis 1 to total`.

    `total` must be the sum of their extents there.
    """

    name = "graph.concat"

    parts = var_operand_def(TensorType)
    axis = prop_def(IntAttr)
    result = result_def(TensorType)

    traits = traits_def(Pure())

    def __init__(self, parts: Sequence[SSAValue], axis: int, extent: Extent) -> None:
        require(parts, "expected at least one operand")
        shape, element = tensor_type(parts[0]).data
        super().__init__(
            operands=[parts],
            properties={"axis": IntAttr(axis)},
            result_types=[TensorType.of((*shape[:axis], extent, *shape[axis + 1 :]), element)],
        )

    def pull_back(self, adjoint: Adjoint, cotangent: SSAValue) -> None:
        start, axis = Affine({}), self.axis.data
        for part in self.parts:
            shape = tensor_type(part).shape
            cut = Cut.of(affine_value(start, extent_value), shape[axis])
            cuts = [cut if each == axis else None for each in range(len(shape))]
            adjoint.give_whole(part, adjoint.add(SliceOp(cotangent, cuts)))
            start += Affine.size(shape[axis])

    def verify_(self) -> None:
        axis, shape = self.axis.data, self.result.type.shape
        require(self.parts, "expected at least one operand")
        for part in self.parts:
            _verify_result(part, self.result)
            own = tensor_type(part).shape
            require(0 <= axis < len(own) == len(shape), f"an operand has no axis {axis}")
            is_alike = own[:axis] == shape[:axis] and own[axis + 1 :] == shape[axis + 1 :]
            require(is_alike, f"the operands differ along another axis than {axis}")

    @classmethod
    def parse(cls, parser: Parser) -> ConcatOp:
        parts = parse_values(parser)
        parser.parse_keyword("axis")
        axis = parse_size(parser, least=0)
        parser.parse_keyword("to")
        return cls(parts, axis, parse_extent(parser))

    def print(self, printer: Printer) -> None:
        axis = self.axis.data
        print_parts(printer, " ", self.parts, f" axis {axis} to {self.result.type.shape[axis]}")


@irdl_op_definition
class ReshapeOp(Movement):
    """The same elements in row-major order: `%y = graph.reshape %x to [m, heads, 64]`.

    The two shapes must hold equally many.
    """

    name = "graph.reshape"

    source = operand_def(TensorType)
    result = result_def(TensorType)

    traits = traits_def(Pure())

    def __init__(self, source: SSAValue, shape: Sequence[Extent]) -> None:
        super().__init__(
            operands=[source], result_types=[TensorType.of(shape, tensor_type(source).element)]
        )

    @property
    def unchanged_ends(self) -> tuple[int, int]:
        """How many of the first axes, and of the last, stay as they are."""
        before, after = tensor_type(self.source).shape, self.result.type.shape
        first = last = 0
        while first < min(len(before), len(after)) and before[first] == after[first]:
            first += 1
        while first + last < min(len(before), len(after)) and before[-1 - last] == after[-1 - last]:
            last += 1
        return first, last

    def pull_back(self, adjoint: Adjoint, cotangent: SSAValue) -> None:
        adjoint.give_whole(self.source, ReshapeOp(cotangent, tensor_type(self.source).shape))

    def verify_(self) -> None:
        _verify_result(self.source, self.result)
        shapes = tensor_type(self.source).shape, self.result.type.shape
        if all(isinstance(extent, int) for shape in shapes for extent in shape):
            before, after = (prod(map(int, shape)) for shape in shapes)
            require(before == after, f"the operand has {before} elements, but the result {after}")

    @classmethod
    def parse(cls, parser: Parser) -> ReshapeOp:
        return cls(parse_value(parser), _parse_shape(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.source, f" to {bracketed(self.result.type.shape)}")


class Scatter(Movement):
    T: ClassVar = VarConstraint("T", BaseAttr(TensorType))

    updates = operand_def(TensorType)
    base = operand_def(T)
    positions = var_operand_def(TensorType)
    result = result_def(T)

    traits = traits_def(Pure())
    assembly_format = (
        "$updates `at` $positions `into` $base attr-dict custom<Known>(type(operands))"
    )
    custom_directives = (Known,)

    def __init__(self, updates: SSAValue, positions: Sequence[SSAValue], base: SSAValue) -> None:
        super().__init__(operands=[updates, base, positions], result_types=[base.type])

    def rows_of(self, adjoint: Adjoint, table: SSAValue) -> Access:
        """What a table holds where the rows go. It may lack their own axes."""
        at = list(map(by_default, self.positions))
        count = len(at[0].indices) + len(tensor_type(table).shape) - len(at)
        indices = by_default(self.updates).indices[:count]
        rows = GatherOp(table, [*at, *indices[len(at[0].indices) :]], indices)
        return Access(adjoint.add(rows), indices)

    def verify_(self) -> None:
        base, count = tensor_type(self.base), len(self.positions)
        require(0 < count <= len(base.shape), "expected positions for some of the table's axes")
        leading = tensor_type(self.positions[0]).shape
        for each in self.positions:
            require(
                each.type == TensorType.of(leading, IndexType()),
                "positions are `index`, and of one shape",
            )
        expected = TensorType.of((*leading, *base.shape[count:]), base.element)
        require(self.updates.type == expected, f"the rows must be a {expected}")


@irdl_op_definition
class ScatterAddOp(Scatter):
    """The transpose of a gather: `%y = graph.scatter_add %rows at %ids into %table`.

    Each tensor after `at` has the positions along one of the table's first axes. All have the first
    axes of `%rows`, whose others are the table's. Rows that meet are added in their order.
    """

    name = "graph.scatter_add"

    def pull_back(self, adjoint: Adjoint, cotangent: SSAValue) -> None:
        adjoint.give_whole(self.base, cotangent)
        adjoint.give_whole(self.updates, self.rows_of(adjoint, cotangent).value)

    def verify_(self) -> None:
        require(tensor_type(self.base).element in ACCUMULATOR_TYPES, "only 32 or 64 bits can add")
        super().verify_()


@irdl_op_definition
class ScatterOp(Scatter):
    """As `graph.scatter_add`, but each row replaces what was there, so the last stays.

    ```
    %y = graph.scatter %rows at %ids into %table
    ```
    """

    name = "graph.scatter"

    def _stays(self, adjoint: Adjoint) -> Access:
        """For each row, whether no later one goes to the same place."""
        number = numbered(adjoint, extents := default_extents(self.positions[0]))
        places = dict(list(default_extents(self.base).items())[: len(self.positions)])
        numbers, blank = adjoint.spread(number, extents), adjoint.spread(extent_value(0), places)
        last = self.rows_of(adjoint, adjoint.add(ScatterOp(numbers, self.positions, blank)))
        return adjoint.apply(lambda a, b: arith.CmpiOp(a, b, "eq"), last, by_default(numbers))

    def pull_back(self, adjoint: Adjoint, cotangent: SSAValue) -> None:
        extents = default_extents(self.updates)
        zeros = adjoint.spread(zero(tensor_type(cotangent).element), extents)
        adjoint.give_whole(self.base, ScatterOp(zeros, self.positions, cotangent))
        rows = self.rows_of(adjoint, cotangent)
        kept = adjoint.apply(lambda stays, x: choose(stays, x, 0), self._stays(adjoint), rows)
        adjoint.give(by_default(self.updates), kept, extents)
