"""Buffers, and the loads and stores that move tiles in and out of them."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryAllocEffect, MemoryReadEffect, MemoryWriteEffect

from ..assembly import parse_value, print_parts, require
from ..graph import TensorType, tensor_type
from ..graph.attributes import bracketed, parse_size
from .loops import KernelOp
from .values import Spans, SpanType, TileOp, axes, element, lineage, parse_spans, span_of, tile_type


def _verify_window(tensor: SSAValue, spans: Sequence[SSAValue]) -> None:
    """A span never leaves its axis, so matching extents keep every access in bounds."""
    shape, extents = tensor_type(tensor).shape, tuple(span_of(span).extent for span in spans)
    require(
        shape == extents,
        f"spans over {bracketed(extents)} cannot index a tensor of shape {bracketed(shape)}",
    )


def enclosing_kernel(op: IRDLOperation) -> KernelOp | None:
    parent = op.parent_op()
    while parent is not None and not isinstance(parent, KernelOp):
        parent = parent.parent_op()
    return parent


@irdl_op_definition
class AllocOp(IRDLOperation):
    """A row-major buffer for a kernel to fill: `%t = tile.alloc slot 0 : !graph.tensor<...>`.

    Buffers with the same slot share one part of the arena.
    """

    name = "tile.alloc"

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


@irdl_op_definition
class LoadOp(TileOp):
    """The present contents of a window of a tensor: `%t = tile.load %x[%i, %j]`."""

    name = "tile.load"

    source = operand_def(TensorType)
    spans = var_operand_def(SpanType)
    result = result_def(builtin.TensorType)

    traits = traits_def(MemoryReadEffect())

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

    @classmethod
    def parse(cls, parser: Parser) -> LoadOp:
        return cls(parse_value(parser), parse_spans(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.source, "[", self.spans, "]")


@irdl_op_definition
class StoreOp(IRDLOperation):
    """Write a tile to a window of a buffer: `tile.store %t, %y[%i, %j]`."""

    name = "tile.store"

    tile = operand_def(builtin.TensorType)
    buffer = operand_def(TensorType)
    spans = var_operand_def(SpanType)

    traits = traits_def(MemoryWriteEffect())

    def __init__(self, tile: SSAValue, buffer: SSAValue, spans: Sequence[SSAValue]) -> None:
        super().__init__(operands=[tile, buffer, spans])

    def verify_(self) -> None:
        _verify_window(self.buffer, self.spans)
        require(isinstance(self.buffer.owner, AllocOp), "only a tile.alloc can be stored to")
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
        require(
            kernel and owned.issuperset(kernel.grid),
            "the window must lie within every span of the grid, or workers would race",
        )

    @classmethod
    def parse(cls, parser: Parser) -> StoreOp:
        tile = parse_value(parser)
        parser.parse_punctuation(",")
        return cls(tile, parse_value(parser), parse_spans(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.tile, ", ", self.buffer, "[", self.spans, "]")


def stored_buffers(kernel: KernelOp) -> set[SSAValue]:
    return {op.buffer for op in kernel.walk() if isinstance(op, StoreOp)}


def tensors_used(kernel: KernelOp) -> list[SSAValue]:
    """The tensors that a kernel loads or stores, in order of first use."""
    operands = (operand for op in kernel.walk() for operand in op.operands)
    return list(dict.fromkeys(value for value in operands if isinstance(value.type, TensorType)))
