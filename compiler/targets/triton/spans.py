"""A span as Triton has it: a block of positions whose length is a power of two, and a mask."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import SSAValue

from ...dialects import tile
from ..python import as_tuple
from .text import all_of

_LEAST_PRODUCT_EDGE = 16


@dataclass(frozen=True)
class Span:
    first: str
    end: str
    positions: str
    """A scalar, if the span has one position. Tiles then have no axis for it."""
    block: str
    mask: str | None
    order: int
    """Tiles keep their axes in the order in which the spans began, unless loaded otherwise."""


def is_axis(span: SSAValue) -> bool:
    return tile.span_of(span).size > 1


def block_size(span: SSAValue) -> int:
    size = 1 << (tile.span_of(span).size - 1).bit_length()
    tiles = (value for use in span.uses for value in use.operation.results)
    readers = (use.operation for value in (span, *tiles) for use in value.uses)
    is_multiplied = size > 1 and any(isinstance(op, tile.DotOp) for op in readers)
    return max(size, _LEAST_PRODUCT_EDGE) if is_multiplied else size


def expanded(text: str, own: Sequence[SSAValue], spans: Sequence[SSAValue]) -> str:
    """A tile with the axes `own`, in the order of `spans` and ready to broadcast along the rest."""
    order = [own.index(span) for span in spans if span in own]
    if order != sorted(order):
        text = f"{text}.T" if len(order) == 2 else f"tl.permute({text}, {as_tuple(order)})"
    if not own or len(own) == len(spans):
        return text
    return f"{text}[{', '.join(':' if span in own else 'None' for span in spans)}]"


class Spans(dict[SSAValue, Span]):
    def axes(self, spans: Sequence[SSAValue]) -> tile.Spans:
        return tuple(sorted(filter(is_axis, spans), key=lambda span: self[span].order))

    def shape(self, axes: Sequence[SSAValue]) -> str:
        return as_tuple([self[span].block for span in axes])

    def positions(self, span: SSAValue, axes: Sequence[SSAValue]) -> str:
        return expanded(self[span].positions, [span] * is_axis(span), axes)

    def masks(self, spans: Sequence[SSAValue], axes: Sequence[SSAValue]) -> list[str]:
        return [expanded(mask, [span], axes) for span in spans if (mask := self[span].mask)]

    def mask(self, spans: Sequence[SSAValue], axes: Sequence[SSAValue]) -> str | None:
        return all_of(self.masks(spans, axes))
