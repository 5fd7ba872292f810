"""Where a span lies on its axis, as scalars and as a tile."""

from __future__ import annotations

from xdsl.dialects.builtin import IndexType, TensorType
from xdsl.ir import SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from ..assembly import parse_value, print_parts, require
from ..directives import Known
from .values import Spans, SpanType, TileOp, span_of, tile_type


class BoundOp(IRDLOperation):
    span = operand_def(SpanType)
    result = result_def(IndexType)

    traits = traits_def(Pure())
    assembly_format = "$span attr-dict custom<Known>(type(operands))"
    custom_directives = (Known,)

    def __init__(self, span: SSAValue) -> None:
        super().__init__(operands=[span], result_types=[IndexType()])


@irdl_op_definition
class FirstOp(BoundOp):
    """A span's first position: `%first = tile.first %i`."""

    name = "tile.first"


@irdl_op_definition
class LastOp(BoundOp):
    """A span's last position: `%last = tile.last %i`."""

    name = "tile.last"


def is_counter(span: SSAValue) -> bool:
    """Whether a span stands for one iteration of a parallel loop, which picks its own windows."""
    users = (use.operation for use in span.uses)
    return span_of(span).size == 1 and all(isinstance(op, BoundOp) for op in users)


@irdl_op_definition
class IotaOp(TileOp):
    """A span's positions: `%positions = tile.iota %i`."""

    name = "tile.iota"

    span = operand_def(SpanType)
    result = result_def(TensorType)

    traits = traits_def(Pure())

    def __init__(self, span: SSAValue) -> None:
        super().__init__(operands=[span], result_types=[tile_type([span], IndexType())])

    def axes_of(self, tile: SSAValue) -> Spans:
        return (self.span,)

    def verify_(self) -> None:
        expected = tile_type([self.span], IndexType())
        require(self.result.type == expected, "the result's type does not follow from its span")

    @classmethod
    def parse(cls, parser: Parser) -> IotaOp:
        return cls(parse_value(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.span)
