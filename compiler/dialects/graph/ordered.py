"""The ops that go along one axis in order."""

from __future__ import annotations

from typing import ClassVar

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntAttr, StringAttr, UnitAttr
from xdsl.ir import SSAValue
from xdsl.irdl import (
    BaseAttr,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from ..assembly import parse_size, parse_value, print_parts, require
from ..directives import Known, Number, Word
from .adjoint import Adjoint, Part
from .affine import Affine
from .arithmetic import Monoid, extent_value
from .attributes import ACCUMULATOR_TYPES, Extent, TensorType, parse_extent, tensor_type
from .formulas import converted
from .gather import GatherOp
from .indexed import Access, by_default, default_extents
from .movement import Movement
from .ops import IotaOp
from .partials import choose, compare, divided, times
from .scan import slice_type


def _verify_source(source: SSAValue, axis: int) -> None:
    require(0 <= axis < len(tensor_type(source).shape), f"the operand has no axis {axis}")
    require(tensor_type(source).element in ACCUMULATOR_TYPES, "expected 32 or 64 bits")


@irdl_op_definition
class CumulativeOp(Movement):
    """Each element with all before it: `%y = graph.cumulative add %x axis 1`.

    It takes the monoids of `graph.reduce`. A last word `exclusive` leaves the element itself out.
    """

    name = "graph.cumulative"

    T: ClassVar = VarConstraint("T", BaseAttr(TensorType))

    source = operand_def(T)
    kind = prop_def(StringAttr)
    axis = prop_def(IntAttr)
    exclusive = opt_prop_def(UnitAttr)
    result = result_def(T)

    traits = traits_def(Pure())
    assembly_format = (
        "custom<Word>($kind) $source `axis` custom<Number>($axis) (`exclusive` $exclusive^)? "
        "attr-dict custom<Known>(type(operands))"
    )
    custom_directives = (Known, Number, Word)

    def __init__(
        self, monoid: Monoid, source: SSAValue, axis: int, is_exclusive: bool = False
    ) -> None:
        properties = {"kind": StringAttr(monoid.value), "axis": IntAttr(axis)}
        super().__init__(
            operands=[source],
            properties={**properties, "exclusive": UnitAttr() if is_exclusive else None},
            result_types=[source.type],
        )

    @property
    def monoid(self) -> Monoid:
        return Monoid.named(self.kind.data)

    def _with_subscript(self, subscript: Part) -> list[Part]:
        indices = by_default(self.source).indices
        return [subscript if axis == self.axis.data else x for axis, x in enumerate(indices)]

    def _moved(self, adjoint: Adjoint, part: Part, subscript: Affine, is_padded: bool) -> Access:
        extents, terms = default_extents(self.source), self._with_subscript(subscript)
        tensor = adjoint.spread(part, extents)
        moved = GatherOp(tensor, terms, tuple(extents), extents, is_padded=is_padded)
        return by_default(adjoint.add(moved))

    def _running(self, adjoint: Adjoint, monoid: Monoid, part: Part) -> Access:
        terms = adjoint.spread(part, default_extents(self.source))
        return by_default(adjoint.add(CumulativeOp(monoid, terms, self.axis.data)))

    def _sums_from_the_end(self, adjoint: Adjoint, part: Part) -> Access:
        index, extent = list(default_extents(self.source).items())[self.axis.data]
        flip = Affine.size(extent) - Affine.size(1) - Affine.of(index)
        sums = self._running(adjoint, Monoid.ADD, self._moved(adjoint, part, flip, False))
        return self._moved(adjoint, sums, flip, False)

    def _of_factors(self, adjoint: Adjoint, g: Part) -> Part:
        """Only factors up to the first zero have a gradient. That one counts as 1 for its own."""
        x, apply = by_default(self.source), adjoint.apply
        is_zero = apply(lambda x: compare(x, 0, "oeq"), x)
        ones = apply(lambda holds: converted(holds, x.element, is_unsigned=True), is_zero)
        zeros = self._running(adjoint, Monoid.ADD, ones)
        is_first = apply(lambda z, n: arith.AndIOp(z, compare(n, 1, "oeq")), is_zero, zeros)
        mended = apply(lambda first, x: choose(first, 1, x), is_first, x)
        before, at = (
            self._sums_from_the_end(
                adjoint, apply(times, g, self._running(adjoint, Monoid.MUL, factors))
            )
            for factors in (x, mended)
        )
        early = apply(
            lambda n, s, x: choose(compare(n, 0, "oeq"), divided(s, x), 0), zeros, before, x
        )
        return apply(choose, is_first, at, early)

    def pull_back(self, adjoint: Adjoint, cotangent: SSAValue) -> None:
        """Of equal extremes, the latest takes all."""
        x, g, extents = by_default(self.source), by_default(cotangent), default_extents(cotangent)
        index = x.indices[self.axis.data]
        if self.exclusive:
            g = self._moved(adjoint, g, Affine.of(index) + Affine.size(1), is_padded=True)
        if self.monoid is Monoid.ADD:
            adjoint.give(x, self._sums_from_the_end(adjoint, g), extents)
        elif self.monoid is Monoid.MUL:
            adjoint.give(x, self._of_factors(adjoint, g), extents)
        else:
            marks = adjoint.apply(
                lambda x, y, at: choose(compare(x, y, "ueq"), at, extent_value(0)),
                *(x, self._running(adjoint, self.monoid, x)),
                Access(adjoint.add(IotaOp(extents[index])), (index,)),
            )
            picked = self._with_subscript(self._running(adjoint, Monoid.MAX, marks))
            adjoint.give_window(self.source, picked, extents, g)

    def verify_(self) -> None:
        _verify_source(self.source, self.axis.data)
        Monoid.named(self.kind.data)


@irdl_op_definition
class ArgsortOp(Movement):
    """Where the least elements are: `%at = graph.argsort %x axis 1 first k`.

    A last word `descending` gives the greatest. NaN is greater than all else, and equal elements
    keep their order. The axis must have as many elements as are asked for.
    """

    name = "graph.argsort"

    source = operand_def(TensorType)
    axis = prop_def(IntAttr)
    descending = opt_prop_def(UnitAttr)
    result = result_def(TensorType)

    traits = traits_def(Pure())

    def __init__(self, source: SSAValue, axis: int, count: Extent, is_descending: bool) -> None:
        super().__init__(
            operands=[source],
            properties={"axis": IntAttr(axis), "descending": UnitAttr() if is_descending else None},
            result_types=[TensorType.of(slice_type(source, axis, count).shape, IndexType())],
        )

    @property
    def count(self) -> Extent:
        return self.result.type.shape[self.axis.data]

    def verify_(self) -> None:
        _verify_source(self.source, axis := self.axis.data)
        shape, element = self.result.type.data
        is_alike = axis < len(shape) and slice_type(self.source, axis, self.count).shape == shape
        require(is_alike and element == IndexType(), "expected `index`, with the other axes kept")

    @classmethod
    def parse(cls, parser: Parser) -> ArgsortOp:
        source = parse_value(parser)
        parser.parse_keyword("axis")
        axis = parse_size(parser, least=0)
        parser.parse_keyword("first")
        count = parse_extent(parser)
        return cls(source, axis, count, bool(parser.parse_optional_keyword("descending")))

    def print(self, printer: Printer) -> None:
        ending = f" axis {self.axis.data} first {self.count}" + " descending" * bool(
            self.descending
        )
        print_parts(printer, " ", self.source, ending)
