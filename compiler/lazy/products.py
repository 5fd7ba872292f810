"""`matmul` and `einsum`. Each product of two tensors is one contraction."""

from __future__ import annotations

from functools import reduce
from typing import Any

from ..errors import BadTypeError, Error
from ..frontends.common.einsums import Names, products_of, read_einsum
from ..frontends.common.refusal import Refusal
from ..frontends.lazy.storage import Node
from ..frontends.lazy.variables import Size, is_one, value_of
from .dtypes import accumulator, promoted
from .elementwise import broadcast_shape

Named = tuple[Any, Names]


def _as_it_lies(x: Any, names: tuple[int, ...]) -> tuple[Any, tuple[int, ...]]:
    """The passes take an argument's last axis for a width that few calls change."""
    strides = x._view.strides
    if x._storage.definition or x.ndim < 2 or not is_one(strides[-2]) or is_one(strides[-1]):
        return x, names
    return x.mT, (*names[:-2], names[-1], names[-2])


def matmul(a: Any, b: Any) -> Any:
    """The same as `@`: NumPy's `matmul`."""
    b = a._operand(b)
    ours, theirs = a.shape, b.shape
    if not ours or not theirs or ours[-1] != theirs[-min(2, len(theirs))]:
        raise Error(f"cannot multiply the shapes {ours} and {theirs}")
    batch = broadcast_shape(ours[:-2], theirs[:-2])
    dtype, rank = promoted(a.dtype, b.dtype), len(batch)
    rows, columns, inner = [rank] * (len(ours) > 1), [rank + 1] * (len(theirs) > 1), rank + 2
    working = accumulator(dtype)
    factors = (a, (*range(rank), *rows, inner)), (b, (*range(rank), inner, *columns))
    named = [_as_it_lies(x, names[-x.ndim :]) for x, names in factors]
    left, right = (x._as(working)._read_for((*batch, *x.shape[-2:])) for x, _ in named)
    patterns = zip((left, right), factors, named, strict=True)
    detail = (
        *((*whole[: -len(own)], *own)[-len(x.shape) :] for x, (_, whole), (_, own) in patterns),
        (*range(rank), *rows, *columns),
    )
    shape = (*batch, *ours[-2:-1], *theirs[-1:] * len(columns))
    return a._computed(Node("contract", detail, working, shape, (left, right)))._as(dtype)


def _diagonal(x: Any, names: Names) -> Named:
    if len(distinct := tuple(dict.fromkeys(names))) == len(names):
        return x, names
    shape = tuple(x.shape[names.index(name)] for name in distinct)
    if any(size != shape[distinct.index(name)] for name, size in zip(names, x.shape, strict=True)):
        raise Error(f"the axes of {x.shape} that '{''.join(names)}' pairs differ in size")
    at = [x._along(distinct.index(name), len(shape), shape[distinct.index(name)]) for name in names]
    return x[tuple(at)], distinct


def _summed(x: Any, names: Names, needed: set[str]) -> Named:
    axes = [axis for axis, name in enumerate(names) if name not in needed]
    return x.sum(axes)._as(x.dtype) if axes else x, tuple(filter(needed.__contains__, names))


def _product(left: Named, right: Named, kept: Names, sizes: dict[str, Size]) -> Named:
    left, right = _summed(*left, {*kept, *right[1]}), _summed(*right, {*kept, *left[1]})
    numbers = {name: n for n, name in enumerate(dict.fromkeys((*kept, *left[1], *right[1])))}
    detail = tuple(tuple(map(numbers.get, names)) for names in (left[1], right[1], kept))
    x, shape = left[0], tuple(sizes[name] for name in kept)
    return x._computed(
        Node("contract", detail, x.dtype, shape, (x._read(), right[0]._read()))
    ), kept


def einsum(kind: Any, text: str, *operands: Any) -> Any:
    """As NumPy's and torch's."""
    given = operands[0] if len(operands) == 1 and type(operands[0]) in (list, tuple) else operands
    if not given:
        raise BadTypeError("einsum takes its text, and then tensors")
    tensors = [x if hasattr(x, "_storage") else kind(x) for x in given]
    try:
        patterns, result = read_einsum(text, [x.ndim for x in tensors])
    except Refusal as refusal:
        raise Error(str(refusal)) from None
    dtype, sizes = reduce(promoted, (x.dtype for x in tensors)), dict[str, Size]()
    named = [
        _diagonal(x._as(accumulator(dtype)), p) for x, p in zip(tensors, patterns, strict=True)
    ]
    for x, names in named:
        for name, size in zip(names, x.shape, strict=True):
            known = sizes.setdefault(name, size)
            if not is_one(size) and size != known and 1 not in (size, known):
                raise Error(f"'{text}' pairs axes of sizes {known} and {size}")
            sizes[name] = size if known == 1 and not is_one(size) else known
    for number, (x, names) in enumerate(named):  # An axis of 1 beside a longer one is no axis.
        own = [n for n, name in enumerate(names) if x.shape[n] == sizes[name]]
        named[number] = x._arranged(own), tuple(names[n] for n in own)
    lengths = {name: value_of(size, {}) for name, size in sizes.items()}
    for first, second, kept in products_of([names for _, names in named], result, lengths):
        right, left = named.pop(second), named.pop(first)
        named.append(_product(left, right, kept, sizes))
    x, names = _summed(*named[0], set(result))
    return x._arranged(map(names.index, result)).cast(dtype)
