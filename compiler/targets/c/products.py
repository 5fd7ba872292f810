"""Which micro-kernel a product gets, and its call."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto

from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.layout import (
    PANEL_BYTES,
    adjacent_span,
    edges_of,
    has_whole_vectors,
    is_in_pairs,
    is_in_panels,
    streamed_factor,
)
from .storage import View

_PAIR_BYTES, _TILE_EDGE = 4, 16


class _Kind(Enum):
    PLAIN = auto()
    PAIRS = auto()
    PANELS = auto()
    ACROSS = auto()
    ALONG = auto()


def _kind_of(op: tile.DotOp, bf16: bool) -> _Kind:
    if bf16 and is_in_pairs(op):
        return _Kind.PAIRS
    if streamed := streamed_factor(op):
        return _Kind.ALONG if adjacent_span(streamed) is edges_of(op).depth else _Kind.ACROSS
    return _Kind.PANELS if is_in_panels(op) else _Kind.PLAIN


def stays_narrow(factor: SSAValue, bf16: bool) -> bool:
    """Whether a product reads a tile as it was before its map widened it."""
    dot = factor.get_user_of_unique_use()
    if not isinstance(dot, tile.DotOp) or factor not in dot.factors:
        return False
    is_streamed = factor is dot.factors[1] and streamed_factor(dot) not in (None, factor)
    return is_streamed or (bf16 and is_in_pairs(dot))


class Product:
    """A `tile.dot` with the micro-kernel that it gets."""

    def __init__(self, op: tile.DotOp, bf16: bool) -> None:
        self.op, self.edges, self.kind = op, edges_of(op), _kind_of(op, bf16)

    def misfits(self, a: View, b: View) -> dict[SSAValue, SSAValue]:
        """The factors that it cannot read where they lie, each with the span to keep innermost.

        `pack-operands` copies most of them earlier, where a copy can be fused or hoisted.
        """
        (left, right), (_, columns, depth) = self.op.factors, self.edges
        if self.kind is _Kind.ALONG and a.strides[depth] != 1:
            return {left: depth}
        is_padded = b.is_scratch or has_whole_vectors(right, columns)
        if self.kind is _Kind.PLAIN and not (b.strides[columns] == 1 and is_padded):
            return {right: columns}
        return {}

    def room_bytes(self) -> int:
        """For the copies that it makes itself. Each edge is rounded up to 16, and then to odd."""
        rows, columns, depth = (tile.span_of(span).size + 2 * _TILE_EDGE for span in self.edges)
        if self.kind is _Kind.PAIRS:  # The second factor, and the first in both orders.
            return _PAIR_BYTES * (depth // 2 + _TILE_EDGE) * (columns + 2 * rows)
        if self.kind is _Kind.PANELS:  # One panel, and the first factor.
            return depth * (PANEL_BYTES + rows * ELEMENT_BYTES[tile.element(self.op.result)])
        if self.kind is _Kind.ACROSS:  # Its own part of the sum.
            return (rows - 2 * _TILE_EDGE) * columns * ELEMENT_BYTES[tile.element(self.op.result)]
        return 0

    def call(
        self,
        views: Mapping[SSAValue, View],
        at: Mapping[SSAValue, str],
        length: Callable[[SSAValue], str],
        room: str,
        ahead: Sequence[str],
    ) -> str:
        op, (rows, columns, depth) = self.op, self.edges
        (a, b), c = (views[factor] for factor in op.factors), views[op.result]
        later = " || ".join(f"{at[span]} > 0" for span in op.reduced if span in at)
        fetched = f"(kopt_ahead[]){{{', '.join(ahead)}, {{0}}}}" if ahead else 0
        name, of_a, of_b, rest = {
            _Kind.PLAIN: ("dot", [rows, depth], [depth], [fetched]),
            _Kind.PAIRS: ("dot", [rows, depth], [depth, columns], [room, fetched]),
            _Kind.PANELS: ("panels", [rows, depth], [depth, columns], [room]),
            _Kind.ACROSS: ("across", [rows, depth], [depth], [room]),
            _Kind.ALONG: ("along", [rows], [columns], []),
        }[self.kind]
        arguments: list[object] = [*map(length, self.edges)]
        for view, spans in ((a, of_a), (b, of_b), (c, [rows])):
            arguments += [view.address(at), *(view.strides[span] for span in spans)]
        arguments += [1 if op.addend else later or 0, *rest]
        return f"kopt_{name}_{b.element.name}({', '.join(map(str, arguments))});"
