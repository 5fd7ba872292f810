"""Spans, and tiles whose axes they name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import NamedTuple

from xdsl.dialects import builtin
from xdsl.ir import Attribute, BlockArgument, Data, SSAValue, TypeAttribute
from xdsl.irdl import IRDLOperation, irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ..assembly import parse_size, require
from ..graph import Extent
from ..graph.attributes import parse_extent

Spans = tuple[SSAValue, ...]

MAX_TILE_ELEMENTS = 2**24


class Span(NamedTuple):
    """At most `size` consecutive positions along an axis. Only the last may be short."""

    extent: Extent
    size: int
    lanes: bool = False
    """Whether computed tiles keep this span innermost."""

    @staticmethod
    def parse_after(parser: AttrParser, extent: Extent) -> Span:
        parser.parse_keyword("by")
        return Span(extent, parse_size(parser), bool(parser.parse_optional_keyword("lanes")))

    @property
    def step_text(self) -> str:
        return f" by {self.size}{' lanes' if self.lanes else ''}"


@irdl_attr_definition
class SpanType(Data[Span], TypeAttribute):
    """`!tile.span<n by 64>`. A span is a tile's mask as well as its position."""

    name = "tile.span"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Span:
        with parser.in_angle_brackets():
            return Span.parse_after(parser, parse_extent(parser))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data.extent}{self.data.step_text}>")


def span_of(value: SSAValue) -> Span:
    if not isinstance(value.type, SpanType):
        raise VerifyException(f"expected a span, got {value.type}")
    return value.type.data


class TileOp(IRDLOperation, ABC):
    """An op that defines tiles, as results or as arguments of its regions."""

    @abstractmethod
    def axes_of(self, tile: SSAValue) -> Spans: ...


class SpanLoop(TileOp, ABC):
    """An op whose first region runs once for each span of an axis, or of an enclosing span."""

    @property
    @abstractmethod
    def enclosing(self) -> SSAValue | None: ...

    @property
    def span(self) -> BlockArgument:
        return self.regions[0].block.args[0]


def axes(tile: SSAValue) -> Spans:
    """The span of each axis of a tile, outermost first."""
    op = tile.block.parent_op() if isinstance(tile, BlockArgument) else tile.owner
    if not isinstance(op, TileOp) or not isinstance(tile.type, builtin.TensorType):
        raise VerifyException(f"expected a tile, got {tile.type}")
    return op.axes_of(tile)


def all_axes(tiles: Iterable[SSAValue]) -> Spans:
    return tuple(dict.fromkeys(span for tile in tiles for span in axes(tile)))


def element(tile: SSAValue) -> Attribute:
    if not isinstance(tile.type, builtin.TensorType):
        raise VerifyException(f"expected a tile, got {tile.type}")
    return tile.type.element_type


def tile_type(spans: Sequence[SSAValue], element: Attribute) -> builtin.TensorType:
    shape = [span_of(span).size for span in spans]
    require(len(set(spans)) == len(spans), "a tile has each span at most once")
    require(prod(shape) <= MAX_TILE_ELEMENTS, f"a tile has at most {MAX_TILE_ELEMENTS} elements")
    return builtin.TensorType(element, shape)


def matches(tile: SSAValue, other: SSAValue) -> bool:
    """Whether two tiles can stand for each other: the order of their axes is only a layout."""
    return set(axes(tile)) == set(axes(other)) and element(tile) == element(other)


def lineage(span: SSAValue) -> Iterator[SSAValue]:
    """A span, then each span that encloses it."""
    current: SSAValue | None = span
    while isinstance(current, BlockArgument):
        yield current
        loop = current.block.parent_op()
        current = loop.enclosing if isinstance(loop, SpanLoop) else None
