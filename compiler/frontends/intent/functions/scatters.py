"""Scatters as torch has them: each gives a new tensor, and writes no memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ....dialects import graph
from ...common.dtypes import BOOL, INDEX
from ...common.refusal import Refusal
from .. import indexing, pointwise
from ..builder import Builder
from ..indexing import Range
from ..pointwise import Operand
from ..values import Tensor, shape_of
from .reductions import in_dtype, working_dtype
from .registry import axis_argument, builtin


def _scattered(
    b: Builder, table: Tensor, places: Sequence[Tensor], rows: Operand, is_added: bool
) -> Tensor:
    """`places` index the table's first axes. `rows` has their axes, and then the table's others."""
    if is_added and table.dtype == BOOL:
        raise Refusal("a sum does not work on bool: use I.cast")
    dtype, count = working_dtype(table.dtype) if is_added else table.dtype, len(places)
    picked = pointwise.broadcast_shape(b, *map(shape_of, places))
    base = pointwise.laid_out(b, in_dtype(b, table, dtype), dtype, table.shape, range(count))
    rows = pointwise.cast(b, pointwise.cast(b, rows, table.dtype), dtype)
    op = (graph.ScatterAddOp if is_added else graph.ScatterOp)(
        pointwise.laid_out(b, rows, dtype, (*picked, *table.shape[count:])).value,
        [pointwise.laid_out(b, each, INDEX, picked).value for each in places],
        base.value,
    )
    return in_dtype(b, indexing.without_unit_axes(b, replace(base, value=b.emit(op))), table.dtype)


def _scatter(is_added: bool, b: Builder, value: Any, axis: Any, index: Any, src: Any) -> Tensor:
    table, index = pointwise.tensor(b, value), indexing.as_positions(b, index)
    axis = axis_argument(b, axis, rank := len(table.shape))
    rows = pointwise.with_dtype(b, src, table.dtype, "src")
    if len(index.shape) != rank or len(shape_of(rows)) not in (0, rank):
        raise Refusal(f"index, and src unless it is a scalar, need the rank of {b.describe(table)}")
    if isinstance(rows, Tensor) and rows.shape:
        rows = indexing.read(b, rows, [Range(0, size) for size in index.shape])
    places = indexing.own_positions(b, index.shape)
    return _scattered(b, table, [*places[:axis], index, *places[axis + 1 :]], rows, is_added)


builtin("scatter")(partial(_scatter, False))
builtin("scatter_add")(partial(_scatter, True))


@builtin("index_add")
def _index_add(
    b: Builder, value: Any, axis: Any, index: Any, source: Any, alpha: Any = 1
) -> Tensor:
    """Slice `i` of `source` is added to slice `index[i]`."""
    table, index = pointwise.tensor(b, value), indexing.as_positions(b, index)
    axis = axis_argument(b, axis, len(table.shape))
    rows = pointwise.tensor(b, pointwise.with_dtype(b, source, table.dtype, "source"))
    wanted = (*table.shape[:axis], *index.shape, *table.shape[axis + 1 :])
    if len(index.shape) != 1 or rows.shape != wanted:
        raise Refusal(
            f"cannot add {b.spell(rows.shape)} to {b.spell(table.shape)} at an index of "
            f"{b.spell(index.shape)}: expected an index of rank 1, and provably equal extents"
        )
    if alpha != 1:
        if shape_of(alpha := pointwise.with_dtype(b, alpha, table.dtype, "alpha")):
            raise Refusal(f"alpha is a scalar, not {b.describe(alpha)}")
        rows = pointwise.binary(b, "*", rows, alpha)
    before = indexing.own_positions(b, wanted[: axis + 1])[:-1]
    return _scattered(b, table, [*before, index], rows, is_added=True)
