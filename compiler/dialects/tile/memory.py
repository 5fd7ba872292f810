"""The loads and stores that move tiles in and out of tensors."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import builtin
from xdsl.dialects.builtin import IndexType, UnitAttr, i1
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect

from ..assembly import parse_subscripts, parse_value, print_parts, require
from ..directives import Inferred, Known
from ..graph import Affine, IndicesAttr, TensorType, tensor_type
from ..graph.attributes import bracketed
from ..graph.gather import operand_name, print_subscripts
from ..graph.memory import Writes
from ..nesting import ops_around
from .choices import Choices, print_choices, with_choices
from .loops import KernelOp
from .positions import is_counter
from .values import Spans, SpanType, TileOp, all_axes, axes, element, lineage, span_of, tile_type


def _is_one_tile(span: SSAValue) -> bool:
    own = span_of(span)
    return isinstance(own.extent, int) and own.extent <= own.size


def _verify_window(tensor: SSAValue, spans: Sequence[SSAValue]) -> None:
    """A span never leaves its axis, so matching extents keep every access in bounds."""
    shape, extents = tensor_type(tensor).shape, tuple(span_of(span).extent for span in spans)
    require(
        shape == extents,
        f"spans over {bracketed(extents)} cannot index a tensor of shape {bracketed(shape)}",
    )


def enclosing_kernel(op: Operation) -> KernelOp | None:
    return next((each for each in ops_around(op) if isinstance(each, KernelOp)), None)


@irdl_op_definition
class LoadOp(TileOp):
    """The present contents of a window of a tensor: `%t = tile.load %x[%i, %j]`."""

    name = "tile.load"

    source = operand_def(TensorType)
    spans = var_operand_def(SpanType)
    result = result_def(builtin.TensorType)

    traits = traits_def(MemoryReadEffect())
    assembly_format = (
        "$source `[` $spans `]` attr-dict-with-keyword custom<Choices>() "
        "custom<Known>(type(operands)) custom<Inferred>(type(results))"
    )
    custom_directives = (Choices, Inferred, Known)

    def __init__(self, source: SSAValue, spans: Sequence[SSAValue]) -> None:
        super().__init__(
            operands=[source, spans], result_types=[tile_type(spans, tensor_type(source).element)]
        )

    def axes_of(self, tile: SSAValue) -> Spans:
        return tuple(self.spans)

    def verify_(self) -> None:
        _verify_window(self.source, self.spans)
        expected = tile_type(self.spans, tensor_type(self.source).element)
        require(self.result.type == expected, "the result's type does not follow from its spans")


@irdl_op_definition
class GatherOp(TileOp):
    """Pick elements by affine subscripts of spans and of `index` tiles, as `graph.gather` does.

    `%t = tile.gather padded %x[%ids, 2 * %j + 1] if %valid -> [%i, %j]`
    """

    name = "tile.gather"

    source = operand_def(TensorType)
    operands_after = var_operand_def()
    """The tiles, then the result's spans."""
    terms = prop_def(IndicesAttr)
    padded = opt_prop_def(UnitAttr)
    result = result_def(builtin.TensorType)

    traits = traits_def(MemoryReadEffect())

    def __init__(
        self,
        source: SSAValue,
        subscripts: Sequence[Affine],
        spans: Sequence[SSAValue],
        guard: SSAValue | None = None,
        is_padded: bool = False,
    ) -> None:
        variables = dict.fromkeys(x for subscript in subscripts for x in subscript.variables)
        operands = [*(x for x in variables if x not in spans), *filter(None, [guard]), *spans]
        terms = (x.substituted(lambda x: operand_name(operands.index(x))).plain for x in subscripts)
        super().__init__(
            operands=[source, operands],
            properties={
                "terms": IndicesAttr((tuple(terms),)),
                "padded": UnitAttr() if is_padded else None,
            },
            result_types=[tile_type(spans, tensor_type(source).element)],
        )

    @property
    def spans(self) -> Spans:
        return tuple(x for x in self.operands_after if isinstance(x.type, SpanType))

    @property
    def inputs(self) -> list[SSAValue]:
        return [x for x in self.operands_after if not isinstance(x.type, SpanType)]

    @property
    def guard(self) -> SSAValue | None:
        return next((x for x in self.inputs if element(x) == i1), None)

    @property
    def subscripts(self) -> list[Affine]:
        named = {operand_name(n): x for n, x in enumerate(self.operands_after)}
        return [Affine.of(x).substituted(named.__getitem__) for x in self.terms.data[0]]

    def axes_of(self, tile: SSAValue) -> Spans:
        return self.spans

    def verify_(self) -> None:
        source = tensor_type(self.source)
        require(len(self.subscripts) == len(source.shape), "expected one subscript for each axis")
        require(set(all_axes(self.inputs)) <= set(self.spans), "a gather keeps every span")
        used = {x for subscript in self.subscripts for x in subscript.variables}
        positions = [x for x in self.inputs if x in used or x is not self.guard]
        require(
            all(element(x) == IndexType() for x in positions), "a subscript's tile holds `index`"
        )
        expected = tile_type(self.spans, source.element)
        require(self.result.type == expected, "the result's type does not follow from its spans")

    @classmethod
    def parse(cls, parser: Parser) -> GatherOp:
        is_padded, source = bool(parser.parse_optional_keyword("padded")), parse_value(parser)
        subscripts = parser.parse_comma_separated_list(
            parser.Delimiter.SQUARE, lambda: Affine.parse(parser, lambda: parse_value(parser))
        )
        guard = parse_value(parser) if parser.parse_optional_keyword("if") else None
        parser.parse_punctuation("->")
        spans = parse_subscripts(parser)
        for each in (x for subscript in subscripts for x in subscript.variables):
            require(
                each in spans or not isinstance(each.type, SpanType), "a gather keeps every span"
            )
        require(not guard or element(guard) == i1, "a guard holds i1")
        return with_choices(cls(source, subscripts, spans, guard, is_padded), parser)

    def print(self, printer: Printer) -> None:
        print_parts(printer, " padded " if self.padded else " ", self.source)
        print_subscripts(printer, self.subscripts)
        print_parts(
            printer, *((" if ", self.guard) if self.guard else ()), " -> [", self.spans, "]"
        )
        print_choices(self, printer)


@irdl_op_definition
class StoreOp(IRDLOperation, Writes):
    """Write a tile to a window of a buffer: `tile.store %t, %y[%i, %j]`.

    The window must lie within every span of the grid, so that workers cannot race, unless that
    span has only one tile. A span of 1
    that serves only as a loop's counter is exempt.
    """

    name = "tile.store"

    tile = operand_def(builtin.TensorType)
    buffer = operand_def(TensorType)
    spans = var_operand_def(SpanType)

    traits = traits_def(MemoryWriteEffect())
    assembly_format = (
        "$tile `,` $buffer `[` $spans `]` attr-dict-with-keyword custom<Choices>() "
        "custom<Known>(type(operands))"
    )
    custom_directives = (Choices, Known)

    def __init__(self, tile: SSAValue, buffer: SSAValue, spans: Sequence[SSAValue]) -> None:
        super().__init__(operands=[tile, buffer, spans])

    @property
    def destination(self) -> SSAValue:
        return self.buffer

    def verify_(self) -> None:
        _verify_window(self.buffer, self.spans)
        require(
            len(self.spans) == len(axes(self.tile)) and set(self.spans) == set(axes(self.tile)),
            "the window must have the spans of the tile",
        )
        require(
            element(self.tile) == tensor_type(self.buffer).element,
            "the tile and the buffer must have one element type",
        )
        kernel = enclosing_kernel(self)
        owned = {outer for span in self.spans for outer in lineage(span)}
        grid = (s for s in (kernel.grid if kernel else ()) if not is_counter(s))
        require(
            kernel and owned.issuperset(s for s in grid if not _is_one_tile(s)),
            "the window must lie within every span of the grid, or workers would race",
        )
