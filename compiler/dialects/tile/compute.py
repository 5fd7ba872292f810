"""Arithmetic on tiles. Axes match by span, and elements past a short span take no part."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import DenseArrayBase, StringAttr, TensorType, i32
from xdsl.ir import Attribute, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    irdl_op_definition,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from ..assembly import parse_subscripts, parse_values, print_parts, require
from ..directives import Inferred, Known
from ..graph import Monoid, scalar
from ..graph.arithmetic import constant
from ..graph.attributes import ACCUMULATOR_TYPES, ARITHMETIC_TYPES
from ..graph.scalar import Formula
from ..traits import ComputesInRegions
from .choices import Choices, print_choices, with_choices
from .values import Spans, SpanType, TileOp, all_axes, axes, element, tile_type


class ComputeOp(TileOp):
    """An op that makes one tile from others. Spans that the result lacks are reduced."""

    inputs = var_operand_def(TensorType)
    spans = var_operand_def(SpanType)
    result = result_def(TensorType)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def axes_of(self, tile: SSAValue) -> Spans:
        return tuple(self.spans)

    @property
    def reduced(self) -> Spans:
        return tuple(span for span in all_axes(self.inputs) if span not in self.spans)

    def set_inputs(self, inputs: Sequence[SSAValue]) -> None:
        spans = self.spans
        self.operands = [*inputs, *spans]
        sizes = DenseArrayBase.from_list(i32, [len(inputs), len(spans)])
        self.properties[AttrSizedOperandSegments.attribute_name] = sizes

    def verify_result(self, result_element: Attribute) -> None:
        expected = tile_type(self.spans, result_element)
        require(self.result.type == expected, "the result's type does not follow from its spans")

    @staticmethod
    def parse_signature(parser: Parser) -> tuple[list[SSAValue], list[SSAValue]]:
        inputs = parse_values(parser)
        parser.parse_punctuation("->")
        return inputs, parse_subscripts(parser)

    def print_signature(self, printer: Printer) -> None:
        print_parts(printer, " " if self.inputs else "", self.inputs, " -> [", self.spans, "]")


class BodyOp(ComputeOp):
    """An op that applies a scalar body to its operands' elements."""

    body = region_def("single_block")

    def __init__(
        self,
        inputs: Sequence[SSAValue],
        spans: Sequence[SSAValue],
        body: Region | Formula = scalar.identity,
        monoid: Monoid | None = None,
    ) -> None:
        if not isinstance(body, Region):
            body = scalar.build_body([element(tile) for tile in inputs], body)
        super().__init__(
            operands=[inputs, spans],
            properties={"kind": StringAttr(monoid.value)} if monoid else {},
            result_types=[tile_type(spans, scalar.result_element(body))],
            regions=[body],
        )

    def verify_body(self) -> None:
        scalar.verify_body(self.body, [element(tile) for tile in self.inputs])
        self.verify_result(scalar.result_element(self.body))

    @classmethod
    def parse_parts(cls, parser: Parser) -> tuple[list[SSAValue], list[SSAValue], Region]:
        function = scalar.parse_function(parser)
        inputs, spans = cls.parse_signature(parser)
        return inputs, spans, scalar.parse_body(parser, function, list(map(element, inputs)))

    def print(self, printer: Printer) -> None:
        scalar.print_function(printer, self.body)
        self.print_signature(printer)
        scalar.print_body(printer, self.body)
        print_choices(self, printer)


@irdl_op_definition
class MapOp(BodyOp):
    """Apply a scalar body to every element: `%d = tile.map arith.subf %x, %peak -> [%i, %j]`.

    With no body it copies its operand into the result's layout, and with no operand it fills.
    """

    name = "tile.map"

    traits = traits_def(ComputesInRegions())

    def verify_(self) -> None:
        self.verify_body()
        require(not self.reduced, "a map keeps every span of its operands")

    @classmethod
    def parse(cls, parser: Parser) -> MapOp:
        return with_choices(cls(*cls.parse_parts(parser)), parser)


@irdl_op_definition
class ReduceOp(BodyOp):
    """Apply a scalar body, then reduce: `%squares = tile.reduce add arith.mulf %x, %x -> [%i]`."""

    name = "tile.reduce"

    kind = prop_def(StringAttr)

    traits = traits_def(ComputesInRegions())

    @property
    def monoid(self) -> Monoid:
        return Monoid.named(self.kind.data)

    def verify_(self) -> None:
        Monoid.named(self.kind.data)
        self.verify_body()
        require(element(self.result) in ACCUMULATOR_TYPES, "only 32 or 64 bits can be reduced")
        require(self.reduced, "no span is reduced")
        require(set(self.spans) <= set(all_axes(self.inputs)), "a result span is in no operand")

    @classmethod
    def parse(cls, parser: Parser) -> ReduceOp:
        monoid = Monoid.named(parser.parse_identifier())
        return with_choices(cls(*cls.parse_parts(parser), monoid), parser)

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.kind.data}")
        super().print(printer)


@irdl_op_definition
class DotOp(ComputeOp):
    """A matrix product, added to a third operand if there is one.

    `%c = tile.dot %a, %b, %so_far -> [%i, %j]`
    """

    name = "tile.dot"

    traits = traits_def(Pure())
    assembly_format = (
        "$inputs `->` `[` $spans `]` attr-dict-with-keyword custom<Choices>() "
        "custom<Known>(type($inputs)) custom<Known>(type($spans)) custom<Inferred>(type(results))"
    )
    custom_directives = (Choices, Inferred, Known)

    def __init__(self, inputs: Sequence[SSAValue], spans: Sequence[SSAValue]) -> None:
        require(len(inputs) in (2, 3), f"expected 2 or 3 operands, got {len(inputs)}")
        super().__init__(
            operands=[inputs, spans], result_types=[tile_type(spans, element(inputs[0]))]
        )

    @property
    def addend(self) -> SSAValue | None:
        return self.inputs[2] if len(self.inputs) == 3 else None

    @property
    def factors(self) -> tuple[SSAValue, SSAValue]:
        """The two factors; the second has the result's innermost span."""
        left, right = self.inputs[:2]
        return (left, right) if self.spans[-1] in axes(right) else (right, left)

    def verify_(self) -> None:
        require(len(self.inputs) in (2, 3), f"expected 2 or 3 operands, got {len(self.inputs)}")
        self.verify_result(element(self.inputs[0]))
        require(
            {element(tile) for tile in self.inputs} in [{t} for t in (*ARITHMETIC_TYPES, i32)],
            "operands must be all f32, all f64 or all i32",
        )
        left, right, kept = set(axes(self.inputs[0])), set(axes(self.inputs[1])), set(self.spans)
        require(kept <= left | right, "a result span is in neither factor")
        require(self.reduced and left ^ right <= kept, "both factors must have each reduced span")
        require(left - right and right - left, "each factor needs a span that the other lacks")
        require(self.spans[-1] in left ^ right, "only one factor may have the innermost span")
        require(not self.addend or set(axes(self.addend)) == kept, "the addend has other spans")


def fill(value: float, of: Attribute, spans: Sequence[SSAValue]) -> MapOp:
    return MapOp([], spans, lambda: constant(value, of))
