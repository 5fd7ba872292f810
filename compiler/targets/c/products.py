"""Which micro-kernel a product gets, and its call."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.layout import Edges, adjacent_span, edges_of, is_in_pairs, streamed_factor
from .storage import View

_PAIR_BYTES, _TILE_EDGE = 4, 16


def stays_narrow(factor: SSAValue, bf16: bool) -> bool:
    """Whether a product reads a tile as it was before its map widened it."""
    dot = factor.get_user_of_unique_use()
    if not isinstance(dot, tile.DotOp) or factor not in dot.factors:
        return False
    is_streamed = factor is dot.factors[1] and streamed_factor(dot) not in (None, factor)
    return is_streamed or (bf16 and is_in_pairs(dot))


def pair_bytes(edges: Edges) -> int:
    """The room that `kopt_dot_bf16` needs: its factors as pairs, and the first transposed too."""
    rows, columns, depth = (tile.span_of(span).size + 2 * _TILE_EDGE for span in edges)
    return _PAIR_BYTES * (depth // 2 + _TILE_EDGE) * (columns + 2 * rows)


def product_call(
    op: tile.DotOp,
    views: Mapping[SSAValue, View],
    at: Mapping[SSAValue, str],
    length: Callable[[SSAValue], str],
    room: str | None,
) -> str:
    """`room` is given to a product in pairs."""
    (a, b), c = (views[factor] for factor in op.factors), views[op.result]
    edges = rows, columns, depth = edges_of(op)
    left = [a.address(at), a.strides[rows], a.strides[depth]]
    right = [b.address(at), b.strides[depth]]
    kind = "dot"
    if room:
        right.append(b.strides[columns])
    elif streamed := streamed_factor(op):
        kind = "across"
        if adjacent_span(streamed) is depth:
            kind, left, right = "along", left[:2], [b.address(at), b.strides[columns]]
    later = " || ".join(f"{at[span]} > 0" for span in op.reduced if span in at)
    result = [c.address(at), c.strides[rows], 1 if op.addend else later or 0, *filter(None, [room])]
    arguments = ", ".join(map(str, [*map(length, edges), *left, *right, *result]))
    return f"kopt_{kind}_{b.element.name}({arguments});"
