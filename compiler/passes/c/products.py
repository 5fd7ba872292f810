"""A `tile.dot` as a product of matrices: which spans are its edges, and how its factors lie."""

from __future__ import annotations

from functools import cached_property
from itertools import groupby, takewhile
from math import inf, prod
from typing import NamedTuple

from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.effects import is_overwritten
from ...dialects.layout import adjacent_span, has_windows, widened_load
from ..machines.cpu import SHORT_EDGES, SHORT_WINDOWS


class Edges(NamedTuple):
    """What a micro-kernel goes through, with the spans of each edge as one. Others get loops."""

    rows: tile.Spans
    columns: tile.Spans
    depth: tile.Spans


def size_of(spans: tile.Spans) -> int:
    return prod(tile.span_of(span).size for span in spans)


def long_spans(spans: tile.Spans) -> tile.Spans:
    return tuple(span for span in spans if tile.span_of(span).size > 1)


def _longest(spans: tile.Spans) -> SSAValue:
    return max(reversed(spans), key=lambda span: tile.span_of(span).size)


def _shortest(spans: tile.Spans) -> float:
    return min((tile.span_of(span).size for span in spans), default=inf)


def is_in_memory(value: SSAValue) -> bool:
    """Whether a tile is loaded, and can stay where it is."""
    load = value.owner
    return isinstance(load, tile.LoadOp) and not is_overwritten(load.source, load, value)


class Product:
    def __init__(self, op: tile.DotOp) -> None:
        self.op, (self.left, self.right) = op, op.factors
        free = tuple(span for span in op.spans if span not in tile.axes(self.right))
        self.rows, self.columns, self.depth = _longest(free), op.spans[-1], _longest(op.reduced)

    @property
    def edges(self) -> Edges:
        return Edges((self.rows,), (self.columns,), (self.depth,))

    @cached_property
    def grouped_edges(self) -> Edges:
        """Each short edge with the spans that can lie beside it."""
        left, right, kept = tile.axes(self.left), tile.axes(self.right), long_spans(self.op.spans)
        runs = [tuple(run) for _, run in groupby(kept, lambda span: span in right)]
        trailing = tuple(takewhile(lambda span: span not in left, reversed(kept)))[::-1]
        groups = (
            next((run for run in runs if self.rows in run), ()),
            trailing if self.columns in trailing else (),
            long_spans(self.op.reduced),
        )
        limits = SHORT_WINDOWS if has_windows(self.left) else SHORT_EDGES
        choices = zip(self.edges, groups, limits, strict=True)
        return Edges(*(x if _shortest(x) < short else own for own, x, short in choices))

    def lies_in_memory(self, value: SSAValue) -> bool:
        """Whether a tile of the second factor can stay there, contiguous along an edge."""
        return is_in_memory(value) and adjacent_span(value) in (self.columns, self.depth)

    @cached_property
    def loaded(self) -> SSAValue | None:
        """The second factor as it lies in memory, before any map that only widens it."""
        value = (self.right.has_one_use() and widened_load(self.right)) or self.right
        return value if self.lies_in_memory(value) else None
