"""The first element along some axes of an expression, as an expression of its inputs' first."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from .storage import Expression, Read, Storage
from .variables import is_one
from .views import Shape, View


def _with_ones(shape: Shape, axes: frozenset[int]) -> Shape:
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape))


def _first_of(
    read: Read, axes: frozenset[int], narrowed: Callable[[Storage, frozenset[int]], Storage]
) -> Read:
    storage, view = read.storage, read.view
    shape = _with_ones(view.shape, axes)
    if storage.is_inlined(read):
        assert storage.definition and view.axes is not None
        cut = frozenset(own for axis in axes if (own := view.axes[axis]) is not None)
        if not cut:
            return read._replace(view=View.of(shape, view.strides, view.offset, view.axes))
        if not storage.definition.is_reduction:
            first = narrowed(storage, cut)
            return Read(first, 0, View.whole(first.shape).arranged(view.axes).expanded(shape))
    return read._replace(view=View.of(shape, view.strides, view.offset, None))


def first_as_map(expression: Expression, shape: Shape) -> Expression:
    """A `first` of this shape as a copy. Only a reduction under it has to be kept in memory."""

    @cache
    def narrowed(storage: Storage, axes: frozenset[int]) -> Storage:
        whole = storage.definition
        assert whole
        names = {whole.axes[axis] for axis in axes}
        operands = tuple(
            (_first_of(read, frozenset(n for n, x in enumerate(own) if x in names), narrowed), own)
            if own
            else (read, own)
            for read, own in whole.operands
        )
        definition = whole._replace(operands=operands)
        return Storage(_with_ones(storage.shape, axes), storage.dtype, definition=definition)

    ((read, names),) = expression.operands
    first = _first_of(read, frozenset(n for n, size in enumerate(shape) if is_one(size)), narrowed)
    narrowed.cache_clear()  # It is in a cycle, and would keep the inputs until a collection.
    return expression._replace(kind="map", function="cast", operands=((first, names),))
