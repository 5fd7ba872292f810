"""Which micro-kernel a product gets, and its call."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.layout import (
    PANEL_BYTES,
    adjacent_span,
    edges_of,
    is_in_pairs,
    is_in_panels,
    streamed_factor,
)
from .storage import View

_PAIR_BYTES, _TILE_EDGE = 4, 16


def stays_narrow(factor: SSAValue, bf16: bool) -> bool:
    """Whether a product reads a tile as it was before its map widened it."""
    dot = factor.get_user_of_unique_use()
    if not isinstance(dot, tile.DotOp) or factor not in dot.factors:
        return False
    is_streamed = factor is dot.factors[1] and streamed_factor(dot) not in (None, factor)
    return is_streamed or (bf16 and is_in_pairs(dot))


def room_bytes(op: tile.DotOp, bf16: bool) -> int:
    """What a micro-kernel that packs for itself needs, with the padding of its rows."""
    rows, columns, depth = (tile.span_of(span).size + 2 * _TILE_EDGE for span in edges_of(op))
    if bf16 and is_in_pairs(op):
        return _PAIR_BYTES * (depth // 2 + _TILE_EDGE) * (columns + 2 * rows)
    return depth * (PANEL_BYTES + rows * ELEMENT_BYTES[tile.element(op.result)]) * is_in_panels(op)


def product_call(
    op: tile.DotOp,
    views: Mapping[SSAValue, View],
    at: Mapping[SSAValue, str],
    length: Callable[[SSAValue], str],
    room: str | None,
    ahead: Sequence[str],
) -> str:
    """`room` is given to a product that packs. One that does not go by panels fetches `ahead`."""
    (a, b), c = (views[factor] for factor in op.factors), views[op.result]
    edges = rows, columns, depth = edges_of(op)
    left = [a.address(at), a.strides[rows], a.strides[depth]]
    right = [b.address(at), b.strides[depth]]
    kind = "dot"
    if room:
        kind = "panels" if is_in_panels(op) else kind
        right.append(b.strides[columns])
    elif streamed := streamed_factor(op):
        kind = "across"
        if adjacent_span(streamed) is depth:
            kind, left, right = "along", left[:2], [b.address(at), b.strides[columns]]
    later = " || ".join(f"{at[span]} > 0" for span in op.reduced if span in at)
    result = [c.address(at), c.strides[rows], 1 if op.addend else later or 0, *filter(None, [room])]
    if kind == "dot":
        result.append(f"(kopt_ahead[]){{{', '.join(ahead)}, {{0}}}}" if ahead else 0)
    arguments = ", ".join(map(str, [*map(length, edges), *left, *right, *result]))
    return f"kopt_{kind}_{b.element.name}({arguments});"
