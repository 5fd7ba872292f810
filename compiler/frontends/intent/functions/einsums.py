"""`I.einsum`, as NumPy and torch write it. Each product of two tensors is one contraction."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ....dialects.graph import Monoid
from ...common.einsums import Names, products_of, read_einsum
from ...common.polynomials import Size
from ...common.refusal import Refusal
from .. import indexing, pointwise
from ..builder import Builder
from ..values import Scalar, Tensor, shape_of
from .products import Named, contracted, product_dtype
from .reductions import in_dtype, reduced, settled, working_dtype
from .registry import builtin

_LIKELY_SIZE = 256
"""What a symbolic extent counts as, when the order of the products is chosen."""


def _plain(b: Builder, value: Tensor, names: Names) -> Named:
    """The diagonal where a name repeats, and with no axis of 1, since that broadcasts."""
    sizes = dict(zip(names, value.shape, strict=True))
    if len(sizes) < len(names):
        if tuple(map(sizes.get, names)) != value.shape:
            shape, term = b.spell(value.shape), "".join(names)
            raise Refusal(f"the axes of {shape} that '{term}' pairs must be provably equal")
        places = dict(zip(sizes, indexing.own_positions(b, tuple(sizes.values())), strict=True))
        value = indexing.read(b, value, [places[name] for name in names])
    real = {name: axis for axis, name in enumerate(sizes) if sizes[name] != 1}
    return value.arranged(list(real.values())), list(real)


def _summed(b: Builder, factor: Named, needed: Collection[str]) -> Named:
    value, names = factor
    axes = [axis for axis, name in enumerate(names) if name not in needed]
    return reduced(b, Monoid.ADD, value, axes), [name for name in names if name in needed]


@builtin("einsum")
def _einsum(b: Builder, text: Any, /, *operands: Any, acc_dtype: Any = None) -> Scalar | Tensor:
    listed = operands[0] if len(operands) == 1 and isinstance(operands[0], tuple) else operands
    given = [pointwise.operand(b, each) for each in listed]
    patterns, result = read_einsum(text, [len(shape_of(each)) for each in given])
    working = working_dtype(dtype := product_dtype(b, given, acc_dtype))
    factors = [
        _plain(b, pointwise.laid_out(b, pointwise.cast(b, x, working), working, shape_of(x)), names)
        for x, names in zip(given, patterns, strict=True)
    ]
    sizes: dict[str, Size] = {}
    for value, names in factors:
        for name, size in zip(names, value.shape, strict=True):
            if (known := sizes.setdefault(name, size)) != size:
                pair = b.spell((known, size))
                raise Refusal(f"'{text}' pairs the extents {pair}, which must be provably equal")
    lengths = {name: n if isinstance(n, int) else _LIKELY_SIZE for name, n in sizes.items()}
    real = tuple(name for name in result if name in sizes)
    for first, second, kept in products_of([tuple(names) for _, names in factors], real, lengths):
        right, left = factors.pop(second), factors.pop(first)
        left, right = _summed(b, left, {*kept, *right[1]}), _summed(b, right, {*kept, *left[1]})
        factors.append((contracted(b, left, right, kept, working), kept))
    value, names = _summed(b, factors[0], real)
    value = value.arranged([names.index(name) if name in real else None for name in result])
    return settled(b, in_dtype(b, value, dtype))
