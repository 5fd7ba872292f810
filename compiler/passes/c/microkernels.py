"""The routines that multiply tiles. A new one is an entry here, and its C in the runtime."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from xdsl.dialects.builtin import bf16, i8
from xdsl.ir import Attribute, SSAValue

from ...dialects import tile
from ...dialects.footprints import footprint
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.graph.attributes import ARITHMETIC_TYPES, FLOAT_TYPES
from ...dialects.layout import adjacent_span, has_windows, is_own_buffer, is_window
from ...dialects.narrow import narrow_factors
from ...dialects.tile.choices import Choice
from ..machines import FEW_ROWS
from .decoding import decoded_factor
from .products import Edges, Product, is_in_memory, long_spans

_PANEL_BYTES = 256
"""The most of a row that a register block covers, on any processor."""
_FEW_PACKED, _PACKED_ROW = 96, 400
"""As in packing.h, which asserts that it needs no more."""
_NEAR = 256
"""Rows of at most this many elements lie close enough for a cache to hold a column of them."""

Copies = Mapping[SSAValue, tile.Spans]
"""Factors to copy, each with the spans that the copy has innermost."""


@dataclass(frozen=True)
class MicroKernel:
    routine: str
    """It is `kopt_ROUTINE_TYPE` in `ROUTINE.h`, for the second factor's type, or is printed."""
    types: tuple[Attribute, ...]
    parameters: str
    """Those after the lengths of the edges. Of the factors a and b and the result c, `a_rows` and
    its kin are strides, and `a_rows_axes` and its kin list an edge's spans."""
    fits: Callable[[Product], bool]
    copies: Callable[[Product], Copies] = lambda _: {}
    narrow: Callable[[Product], tuple[SSAValue, ...]] = lambda _: ()
    """The factors that it reads as they were before a map widened them."""
    room: Callable[[int, int, int, int], int] = lambda *_: 0
    """The bytes that it needs itself, from the edges and the bytes of a result's element."""
    edges: Callable[[Product], Edges] = lambda product: product.edges
    needs_bf16: bool = False
    reads_windows: bool = False
    """Whether a gathered second factor can stay where it is."""
    stores: bool = False
    """Whether it writes nothing past the edges, so that its result can lie in a tensor."""


def _fits_pairs(product: Product) -> bool:
    is_private = product.left.has_one_use() and product.right.has_one_use()
    has_whole_tiles = tile.span_of(product.rows).size % 16 == 0
    return narrow_factors(product.op) == bf16 and is_private and has_whole_tiles


def _is_alone(op: tile.DotOp) -> bool:
    """Joined spans are so in all of a kernel's tiles, which may not suit another product."""
    kernel = tile.enclosing_kernel(op) or op
    while outer := tile.enclosing_kernel(kernel):
        kernel = outer
    return not any(isinstance(each, tile.DotOp) and each is not op for each in kernel.walk())


def _streams(product: Product, along: SSAValue) -> bool:
    """With few rows, a product uses its second factor too little to copy it."""
    is_few = tile.span_of(product.rows).size <= FEW_ROWS
    return is_few and product.loaded is not None and adjacent_span(product.loaded) is along


def _widened(product: Product) -> tuple[SSAValue, ...]:
    return (product.right,) if product.loaded is not product.right else ()


def _fits_panels(product: Product) -> bool:
    """The second factor is so wide that it is best copied a part at a time."""
    width = tile.span_of(product.columns).size * ELEMENT_BYTES[tile.element(product.right)]
    is_decoded = isinstance(maker := product.right.owner, tile.MapOp) and Choice.CELL.holds(maker)
    return (product.lies_in_memory(product.right) or is_decoded) and width > _PANEL_BYTES


def _is_cached(product: Product) -> bool:
    """Whether the second factor's rows lie in a buffer that this worker has filled."""
    op, factor = product.right.owner, product.right
    if isinstance(op, tile.LoadOp):
        is_along = product.lies_in_memory(factor) and adjacent_span(factor) is product.columns
        return is_along and is_own_buffer(op.source)
    if not isinstance(op, tile.GatherOp) or not is_window(op) or not is_own_buffer(op.source):
        return False
    steps = [subscript.factor(product.columns).number for subscript in op.subscripts]
    return factor.has_one_use() and steps == [*[0] * (len(steps) - 1), 1]


def _is_far_apart(factor: SSAValue, rows: SSAValue) -> bool:
    """Whether each step of a product's sum would read the factor from another page."""
    if not isinstance(load := factor.owner, tile.LoadOp) or adjacent_span(factor) is not rows:
        return False
    extent = tile.span_of(rows).extent
    return not is_own_buffer(load.source) and (isinstance(extent, str) or extent > _NEAR)


def _left_copies(product: Product) -> Copies:
    return {product.left: (product.rows,)} if _is_far_apart(product.left, product.rows) else {}


def _has_own_strides(factor: SSAValue) -> bool:
    return isinstance(factor.owner, tile.LoadOp) or bool(footprint(factor))


def _plain_copies(product: Product) -> Copies:
    """It reads whole vectors, and so past the edge of any row that is not in scratch."""
    right, columns = product.right, product.columns
    is_ready = adjacent_span(right) is columns and not _has_own_strides(right)
    return {**_left_copies(product), **({} if is_ready else {right: (columns,)})}


def _grouped_copies(product: Product) -> Copies:
    rows, columns, depth = product.grouped_edges
    left_order = (*depth, *rows) if adjacent_span(product.left) in rows else (*rows, *depth)
    orders = {product.right: (*depth, *columns)}
    is_scattered = adjacent_span(product.left) not in (*rows, *depth)  # A line for each element.
    orders |= {product.left: left_order} if rows[1:] or depth[1:] or is_scattered else {}
    return {
        factor: order
        for factor, order in orders.items()
        if _has_own_strides(factor)
        or tile.axes(factor)[-1] is not order[-1]
        or long_spans(tile.axes(factor))[-len(long_spans(order)) :] != long_spans(order)
    }


def _is_grouped(product: Product) -> bool:
    return product.grouped_edges != product.edges and _is_alone(product.op)


def _fits_listed(product: Product) -> bool:
    """A copy of sliding windows would have each element many times."""
    stays = is_in_memory(product.left) or footprint(product.left)
    return _is_grouped(product) and has_windows(product.left) and bool(stays)


def _fits_joined(product: Product) -> bool:
    rows, columns, depth = product.grouped_edges
    is_along = is_in_memory(product.right) and adjacent_span(product.right) is columns[-1]
    return _is_grouped(product) and not rows[1:] and not depth[1:] and is_along


def _panels_room(rows: int, columns: int, depth: int, item: int) -> int:
    """Some rows of the first factor, and the second."""
    return (min(rows, _FEW_PACKED) * _PACKED_ROW + depth * (columns + 64)) * item


_LEFT = "a a_rows a_depth"
MICROKERNELS = {
    "decoding": MicroKernel("", (), "", lambda x: bool(decoded_factor(x.op))),
    "bytes": MicroKernel(
        "bytes",
        (i8,),
        f"{_LEFT} b b_depth b_columns c c_rows add room a_is_unsigned b_is_unsigned",
        lambda x: narrow_factors(x.op) == i8,
        narrow=lambda x: (x.left, x.right),
        # As pairs: the first factor, and a panel of the second in both orders.
        room=lambda rows, _, depth, __: 4 * (depth // 2 + 33) * (rows + 128),
    ),
    "listed": MicroKernel(
        "listed",
        ARITHMETIC_TYPES,
        "a a_rows_axes a_depth_axes b b_depth c c_rows add room",
        _fits_listed,
        lambda x: {x.right: order} if (order := _grouped_copies(x).get(x.right)) else {},
        room=lambda rows, _, depth, __: 8 * (rows + depth),
        edges=lambda x: x.grouped_edges,
    ),
    "joined": MicroKernel(
        "joined",
        ARITHMETIC_TYPES,
        f"{_LEFT} b b_depth b_columns_axes c c_rows add room is_last",
        _fits_joined,
        room=lambda rows, columns, depth, item: _panels_room(rows, 2 * columns, depth, item),
        stores=True,
        edges=lambda x: x.grouped_edges,
    ),
    "grouped": MicroKernel(
        "dot",
        ARITHMETIC_TYPES,
        f"{_LEFT} b b_depth c c_rows add ahead",
        _is_grouped,
        _grouped_copies,
        edges=lambda x: x.grouped_edges,
    ),
    "pairs": MicroKernel(
        "pairs",
        (bf16,),
        f"{_LEFT} b b_depth b_columns c c_rows add room ahead",
        _fits_pairs,
        narrow=lambda x: (x.left, x.right),
        # The second factor, and the first in both orders.
        room=lambda rows, columns, depth, _: 4 * (depth // 2 + 32) * (columns + 2 * rows + 96),
        needs_bf16=True,
    ),
    "along": MicroKernel(
        "along",
        FLOAT_TYPES,
        "a a_rows b b_columns c c_rows add",
        lambda x: _streams(x, x.depth),
        lambda x: {} if adjacent_span(x.left) is x.depth else {x.left: (x.depth,)},
        _widened,
    ),
    "across": MicroKernel(
        "across",
        FLOAT_TYPES,
        f"{_LEFT} b b_depth c c_rows add room",
        lambda x: _streams(x, x.columns),
        narrow=_widened,
        room=lambda rows, columns, _, item: rows * (columns + 32) * item,  # Its part of the sum.
    ),
    "panels": MicroKernel(
        "panels",
        ARITHMETIC_TYPES,
        f"{_LEFT} b b_depth b_columns c c_rows add room is_last kept",
        _fits_panels,
        room=_panels_room,
        stores=True,
    ),
    "cached": MicroKernel(
        "cached",
        ARITHMETIC_TYPES,
        f"{_LEFT} b b_depth c c_rows add room ahead",
        _is_cached,
        _left_copies,
        room=lambda _, columns, depth, item: depth * (columns + 32) * item,
        reads_windows=True,
    ),
    "plain": MicroKernel(
        "dot",
        ARITHMETIC_TYPES,
        f"{_LEFT} b b_depth c c_rows add ahead",
        lambda _: True,
        _plain_copies,
    ),
}
"""The first that fits is taken. The C of each may call that of those after it."""
