"""Domains, constant tensors, records and changes of shape."""

from __future__ import annotations

from typing import Any

from ....dialects import graph
from ....dialects.graph.scalar import identity
from ...common.dtypes import BOOL, INDEX
from ...common.polynomials import Size, exact_quotient, product
from ...common.refusal import Refusal
from .. import indexing, pointwise
from ..builder import Builder
from ..indexing import Range
from ..pointwise import binary
from ..values import Domain, Parallel, Ragged, Record, Scalar, Shape, Tensor, View, shape_of
from .registry import axes_argument, builtin, dtype_argument


def _domain_argument(b: Builder, value: Any) -> Domain:
    if not isinstance(value, Domain):
        raise Refusal(f"expected a domain, got {b.describe(value)}")
    return value


def _extent_argument(b: Builder, item: Any) -> Size:
    if isinstance(item, Domain):
        return max(item.length, 0) if isinstance(item.length, int) else item.length
    size = pointwise.spelled_size(b, item) if isinstance(item, str) else pointwise.bound(b, item)
    if isinstance(size, int) and size < 0:
        raise Refusal(f"an extent cannot be {size}: write ... for one that I.reshape infers")
    return size


def shape_argument(b: Builder, shape: Any) -> Shape:
    return tuple(
        _extent_argument(b, item) for item in (shape if isinstance(shape, tuple) else [shape])
    )


@builtin("domain")
def _domain(b: Builder, start: Any, stop: Any, step: Any = 1) -> Domain:
    if pointwise.size(b, step) != 1:
        raise Refusal("the step must be the constant 1")
    return Domain(pointwise.bound(b, start), pointwise.bound(b, stop))


@builtin("range")
def _range(b: Builder, first: Any, stop: Any = None, step: Any = 1, /) -> Domain:
    return _domain(b, 0, first) if stop is None else _domain(b, first, stop, step)


@builtin("slice")
def _slice(b: Builder, first: Any, stop: Any = ..., step: Any = None, /) -> slice:
    return slice(first) if stop is ... else slice(first, stop, step)


@builtin("parallel")
def _parallel(b: Builder, domain: Any) -> Parallel:
    if isinstance(domain, tuple) and domain:
        return Parallel(tuple(_domain_argument(b, each) for each in domain))
    return Parallel(_domain_argument(b, domain))


@builtin("indices")
def _indices(b: Builder, region: Any) -> Tensor:
    region = _domain_argument(b, region)
    return indexing.range_positions(b, Range(region.start, _extent_argument(b, region)))


@builtin("end")
def _end(b: Builder, region: Any) -> Scalar:
    return Scalar.of_size(_domain_argument(b, region).stop)


@builtin("ragged")
def _ragged(b: Builder, outer: Any, members: Any, offsets: Any, indices: Any = None) -> Ragged:
    _domain_argument(b, members)
    for table in (offsets,) if indices is None else (offsets, indices):
        if (
            not isinstance(table, Tensor | View)
            or len(table.shape) != 1
            or not table.dtype.is_integer
        ):
            raise Refusal(f"expected integers of rank 1, got {b.describe(table)}")
    return Ragged(_domain_argument(b, outer), offsets, indices)


@builtin("members")
def _members(b: Builder, region: Any) -> Any:
    region = _domain_argument(b, region)
    if region.members is None:
        return _indices(b, region)
    listed = indexing.read(b, region.members, [Range(region.start, region.length)])
    return pointwise.cast(b, listed, INDEX)


@builtin("full")
def full(b: Builder, shape: Any, fill: Any, dtype: Any) -> Tensor:
    dtype = dtype_argument(b, dtype)
    fill = pointwise.with_dtype(b, fill, dtype, "the fill")
    if shape_of(fill):
        raise Refusal(f"the fill is a scalar, not {b.describe(fill)}")
    return pointwise.mapped(b, identity, dtype, [(fill, dtype)], shape_argument(b, shape))


@builtin("zeros")
def _zeros(b: Builder, shape: Any, dtype: Any) -> Tensor:
    return full(b, shape, False if dtype == BOOL else 0, dtype)


@builtin("record")
def _record(b: Builder, /, **fields: Any) -> Record:
    if not fields:
        raise Refusal("a record has at least one field")
    return Record(
        {name: pointwise.operand(b, x) if isinstance(x, View) else x for name, x in fields.items()}
    )


@builtin("transpose")
def _transpose(b: Builder, value: Any, permutation: Any = None) -> Tensor:
    value = pointwise.tensor(b, value)
    rank = len(value.shape)
    order = range(rank)[::-1] if permutation is None else axes_argument(b, permutation, rank)
    if len(order) != rank:
        raise Refusal(f"the permutation must name all {rank} axes")
    return value.arranged(order)


@builtin("join")
def _join(b: Builder, lhs: Any, rhs: Any) -> Any:
    sides = [pointwise.operand(b, side) for side in (lhs, rhs)]
    sides = [
        x.arranged([*range(len(x.shape)), None]) if isinstance(x, Tensor) else x for x in sides
    ]
    return pointwise.select(b, binary(b, "==", pointwise.positions(b, 2), 0), *sides)


def nibbles(b: Builder, octets: Tensor) -> Tensor:
    """The low and the high half of each u8, on a new last axis."""
    return _join(b, binary(b, "&", octets, 15), binary(b, ">>", octets, 4))


def _inferred(b: Builder, total: Size, shape: Any) -> Shape:
    items = shape if isinstance(shape, tuple) else (shape,)
    known = shape_argument(b, tuple(item for item in items if item is not ...))
    if len(items) == len(known):
        return known
    if len(items) > len(known) + 1:
        raise Refusal("only one extent can be inferred")
    if 0 in known:
        raise Refusal("cannot infer an extent beside one of 0")
    rest = exact_quotient(total, product(known))
    if rest is None:
        rest = pointwise.quotient(b, total, product(known))
    at = next(number for number, item in enumerate(items) if item is ...)
    return (*known[:at], rest, *known[at:])


def reshaped(b: Builder, value: Tensor, shape: Shape) -> Tensor:
    real = [axis for axis, size in enumerate(value.shape) if size != 1]
    source, target = value.arranged(real), [size for size in shape if size != 1]
    if list(source.shape) != target:
        source = _regrouped(b, source, tuple(target))
    numbers = iter(range(len(target)))
    return source.arranged([None if size == 1 else next(numbers) for size in shape])


def _regrouped(b: Builder, source: Tensor, shape: Shape) -> Tensor:
    ordered = pointwise.laid_out(b, source, source.dtype, source.shape).value
    op = graph.ReshapeOp(ordered, list(map(b.extent, shape)))
    return Tensor.in_order(source.dtype, shape, b.emit(op))


@builtin("reshape")
def _reshape(b: Builder, value: Any, shape: Any) -> Tensor:
    value = pointwise.tensor(b, value)
    before = product(value.shape)
    shape = _inferred(b, before, shape)
    message = f"cannot reshape {b.spell(value.shape)} to {b.spell(shape)}"
    b.require_sizes(before, "eq", product(shape), message)
    return reshaped(b, value, shape)
