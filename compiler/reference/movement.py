"""Movement, each kind as its own definition says, with no gather behind it."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from xdsl.ir import Operation

from ..dialects import graph
from ..dialects.locations import locate
from ..errors import Error


def check_range(op: Operation, indices: Sequence[Any], shape: Sequence[int]) -> None:
    for index, size in zip(map(np.asarray, indices), shape, strict=True):
        for outside in index[(index < 0) | (index >= size)]:
            raise Error(f"index {outside} is out of range for an axis of size {size}", locate(op))


def window(
    op: Operation, array: np.ndarray, axis: int, start: int, runs: Sequence[tuple[int, int]]
) -> np.ndarray:
    """A view, in which an axis has become one for each count and step."""
    reaches = [(count - 1) * step for count, step in runs]
    if all(count for count, _ in runs):
        ends = (start + sum(end(0, reach) for reach in reaches) for end in (min, max))
        check_range(op, [[start, *ends]], [array.shape[axis]])
    shape, strides = list(array.shape), list(array.strides)
    shape[axis : axis + 1] = [count for count, _ in runs]
    strides[axis : axis + 1] = [step * strides[axis] * (count > 1) for count, step in runs]
    first = array[(*[slice(None)] * axis, slice(start, None))]
    return np.lib.stride_tricks.as_strided(first, shape, strides)


def _padded(op: graph.PadOp, operands: Sequence[Any], shape: Sequence[int]) -> np.ndarray:
    source, fill, *given = operands
    result, offsets = np.full(shape, fill, source.dtype), iter(given)
    places = [
        np.arange(size) + (next(offsets) if offset else 0)
        for size, offset in zip(source.shape, op.offset_by_axis, strict=True)
    ]
    kept = [(at >= 0) & (at < size) for at, size in zip(places, shape, strict=True)]
    result[np.ix_(*map(np.compress, kept, places))] = source[np.ix_(*kept)]
    return result


def _scattered(op: graph.Scatter, rows: Any, base: Any, *positions: Any) -> np.ndarray:
    check_range(op, positions, base.shape[: len(positions)])
    result = base.copy()
    for row in np.ndindex(*np.shape(positions[0])):
        place = tuple(each[row] for each in positions)
        result[place] = rows[row] if isinstance(op, graph.ScatterOp) else result[place] + rows[row]
    return result


def _cumulative(op: graph.CumulativeOp, source: np.ndarray) -> np.ndarray:
    function = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}
    rows = np.moveaxis(source, op.axis.data, 0)
    start = np.full((1, *rows.shape[1:]), op.monoid.identity(op.result.type.element), rows.dtype)
    totals = function[op.kind.data].accumulate(np.concatenate([start, rows]), dtype=rows.dtype)
    return np.moveaxis(totals[:-1] if op.exclusive else totals[1:], 0, op.axis.data)


def _order(op: graph.ArgsortOp, source: np.ndarray, count: int) -> np.ndarray:
    rows = np.moveaxis(source, op.axis.data, -1)
    if count > (length := rows.shape[-1]):
        raise Error("the axis has fewer elements than are asked for", locate(op))
    order = np.argsort(rows[..., ::-1] if op.descending else rows, kind="stable")
    order = length - 1 - order[..., ::-1] if op.descending else order
    return np.moveaxis(order[..., :count], -1, op.axis.data)


def moved(op: Operation, operands: Sequence[Any], shape: Sequence[int]) -> np.ndarray:
    if isinstance(op, graph.PadOp):
        return _padded(op, operands, shape)
    if isinstance(op, graph.Scatter):
        return _scattered(op, *operands)
    if isinstance(op, graph.CumulativeOp):
        return _cumulative(op, operands[0])
    if isinstance(op, graph.ArgsortOp):
        return _order(op, operands[0], shape[op.axis.data])
    whole = (
        np.concatenate(operands, op.axis.data) if isinstance(op, graph.ConcatOp) else operands[0]
    )
    if whole.size != prod(shape):
        raise Error(f"{op.name}: {whole.size} elements do not fill the shape {shape}", locate(op))
    return whole.reshape(shape)
