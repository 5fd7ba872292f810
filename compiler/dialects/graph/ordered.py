"""The ops that go along one axis in order."""

from __future__ import annotations

from xdsl.dialects.builtin import IndexType, IntAttr, StringAttr, UnitAttr
from xdsl.ir import SSAValue
from xdsl.irdl import (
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

from ..assembly import parse_value, print_parts, require
from .arithmetic import Monoid
from .attributes import ACCUMULATOR_TYPES, Extent, TensorType, parse_extent, parse_size, tensor_type
from .movement import Movement
from .scan import slice_type


def _parse_axis(parser: Parser) -> int:
    parser.parse_keyword("axis")
    return parse_size(parser, least=0)


def _verify_source(source: SSAValue, axis: int) -> None:
    require(0 <= axis < len(tensor_type(source).shape), f"the operand has no axis {axis}")
    require(tensor_type(source).element in ACCUMULATOR_TYPES, "expected 32 or 64 bits")


@irdl_op_definition
class CumulativeOp(Movement):
    """Each element with all before it: `%y = graph.cumulative add %x axis 1`.

    It takes the monoids of `graph.reduce`. A last word `exclusive` leaves the element itself out.
    """

    name = "graph.cumulative"

    source = operand_def(TensorType)
    kind = prop_def(StringAttr)
    axis = prop_def(IntAttr)
    exclusive = opt_prop_def(UnitAttr)
    result = result_def(TensorType)

    traits = traits_def(Pure())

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

    def verify_(self) -> None:
        _verify_source(self.source, self.axis.data)
        require(self.monoid and self.result.type == self.source.type, "expected the operand's type")

    @classmethod
    def parse(cls, parser: Parser) -> CumulativeOp:
        monoid, source = Monoid.named(parser.parse_identifier()), parse_value(parser)
        axis = _parse_axis(parser)
        return cls(monoid, source, axis, bool(parser.parse_optional_keyword("exclusive")))

    def print(self, printer: Printer) -> None:
        ending = f" axis {self.axis.data}" + " exclusive" * bool(self.exclusive)
        print_parts(printer, f" {self.kind.data} ", self.source, ending)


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
        source, axis = parse_value(parser), _parse_axis(parser)
        parser.parse_keyword("first")
        count = parse_extent(parser)
        return cls(source, axis, count, bool(parser.parse_optional_keyword("descending")))

    def print(self, printer: Printer) -> None:
        ending = f" axis {self.axis.data} first {self.count}" + " descending" * bool(
            self.descending
        )
        print_parts(printer, " ", self.source, ending)
