"""Products whose left side keeps one of every two elements along an axis, or two of four."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

from ...common.polynomials import Size
from ...common.refusal import Refusal
from .. import indexing, pointwise
from ..builder import Builder
from ..indexing import Range
from ..values import Record, Tensor
from .products import axis_pairs, contract, product_dtype
from .reductions import in_dtype
from .registry import axis_argument, builtin
from .shapes import reshaped


@dataclass(frozen=True)
class SparseFormat:
    kept: int
    """How many elements of a group are stored. A group has twice as many."""
    axis: Any
    extent: Size


def _format(kept: int, b: Builder, compression_axis: Any, logical_extent: Any) -> SparseFormat:
    return SparseFormat(kept, compression_axis, pointwise.bound(b, logical_extent))


builtin("sparse.one_of_two")(partial(_format, 1))
builtin("sparse.two_of_four")(partial(_format, 2))


def _format_argument(b: Builder, value: Any) -> SparseFormat:
    if not isinstance(value, SparseFormat):
        raise Refusal(
            "the format must be I.sparse.one_of_two(...) or I.sparse.two_of_four(...), "
            f"not {b.describe(value)}"
        )
    return value


def _places(b: Builder, metadata: Any, kept: int) -> list[Tensor]:
    """For each stored element of a group, where in the group it belongs."""
    if kept == 1:
        return [indexing.as_positions(b, metadata)]
    if not isinstance(metadata, Record) or set(metadata.fields) != {"first", "second"}:
        raise Refusal("the metadata of two_of_four must be I.record(first=..., second=...)")
    return [indexing.as_positions(b, metadata.fields[name]) for name in ("first", "second")]


def _expanded(
    b: Builder, stored: Tensor, metadata: Any, kept: int, axis: int, size: Size
) -> Tensor:
    """With the zeros put back, so that `axis` has this size."""
    places, width, rank = _places(b, metadata, kept), 2 * kept, len(stored.shape)
    before, after = stored.shape[:axis], stored.shape[axis + 1 :]
    groups = places[0].shape[axis] if len(places[0].shape) == rank else b.quotient(size, width)
    if wrong := [each for each in places if each.shape != (*before, groups, *after)]:
        shape = b.spell((*before, groups, *after))
        raise Refusal(f"the metadata must have the shape {shape}, not {b.spell(wrong[0].shape)}")
    message = f"the logical extent must be {width} times the metadata's on axis {axis}"
    b.require_sizes(groups * width, "eq", size, message)
    message = f"the logical extent must be twice the compressed side's on axis {axis}"
    b.require_sizes(groups * kept, "eq", stored.shape[axis], message)

    grouped = reshaped(b, stored, (*before, groups, kept, *after))
    within = pointwise.positions(b, width).arranged([0, *[None] * len(after)])
    dense: Any = 0
    for number, place in enumerate(places):
        element = indexing.read(b, grouped, indexing.along(grouped, axis + 1, Range(number, 1)))
        place = place.arranged([*range(axis + 1), None, *range(axis + 1, rank)])
        is_here = pointwise.binary(b, "==", place, in_dtype(b, within, place.dtype))
        dense = pointwise.select(b, is_here, element, dense)
    return reshaped(b, dense, (*before, size, *after))


@builtin("sparse_contract")
def _sparse_contract(
    b: Builder,
    compressed: Any,
    metadata: Any,
    dense_rhs: Any,
    format: Any,
    reduce: Any,
    batch: Any = (),
    acc_dtype: Any = None,
) -> Tensor:
    left, right = pointwise.tensor(b, compressed), pointwise.tensor(b, dense_rhs)
    product_dtype(b, [left, right], acc_dtype)
    format = _format_argument(b, format)
    axis, size = axis_argument(b, format.axis, len(left.shape)), format.extent
    if (paired := dict(axis_pairs(b, left, right, reduce, batch)).get(axis)) is not None:
        message = f"the logical extent must be that of axis {paired} of {b.spell(right.shape)}"
        b.require_sizes(size, "eq", right.shape[paired], message)
        size = right.shape[paired]
    dense = _expanded(b, left, metadata, format.kept, axis, size)
    return contract(b, dense, right, reduce, acc_dtype, batch)


def _matrix(b: Builder, value: Any) -> Tensor:
    if len((value := pointwise.tensor(b, value)).shape) != 2:
        raise Refusal(f"expected rank 2, got {b.describe(value)}")
    return value


@builtin("sparse_matmul")
def _sparse_matmul(
    b: Builder, compressed: Any, metadata: Any, rhs: Any, *, format: Any, acc_dtype: Any
) -> Tensor:
    left, right = _matrix(b, compressed), _matrix(b, rhs)
    if axis_argument(b, _format_argument(b, format).axis, 2) != 1:
        raise Refusal("compression_axis must be 1: use I.sparse_contract for another")
    return _sparse_contract(b, left, metadata, right, format, ((1, 0),), (), acc_dtype)


@builtin("sparse_contract_2to4")
def _two_of_four(
    b: Builder, compressed_lhs: Any, metadata: Any, rhs: Any, acc_dtype: Any
) -> Tensor:
    right = _matrix(b, rhs)
    format = SparseFormat(2, 1, right.shape[0])
    return _sparse_matmul(b, compressed_lhs, metadata, right, format=format, acc_dtype=acc_dtype)
