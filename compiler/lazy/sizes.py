"""Giving a jitted function's tensors variables for sizes, so that one recording serves others."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..frontends.lazy.variables import Bound, Size
from ..frontends.lazy.views import View
from .tensor import Tensor

_turn = threading.Lock()
"""Threads may share a tensor, so only one at a time lends it variables."""


def numbers_of(tensor: Tensor) -> tuple[int, ...]:
    """All that a launch needs to know of where its elements lie."""
    shape, strides, offset = tensor._view.at({})
    return *shape, *strides, offset, tensor._storage.size  # pyright: ignore[reportReturnType]


class _Variables(dict[int, Size]):
    """Equal numbers get one variable. 0 and 1 change what ops do, so they get none."""

    def __missing__(self, number: int) -> Size:
        return number if number < 2 else self.setdefault(number, Bound(number))


def _varying(tensor: Tensor, variables: _Variables) -> tuple[View, Size]:
    """Its view and its storage's size. A stride that spans the axes inside it goes on doing so."""
    view, count = tensor._view.at({}), tensor._storage.size
    if tensor._storage.leaf or tensor._storage.has_graph:  # Its history has numbers for sizes.
        return view, count
    shape, strides = tuple(variables[int(size)] for size in view.shape), list(view.strides)
    spans: dict[int, Size] = {}
    for axis in sorted(range(len(shape)), key=lambda axis: int(view.strides[axis])):
        stride = int(view.strides[axis])
        strides[axis] = spans[stride] if stride in spans else variables[stride]
        spans[stride * int(view.shape[axis])] = strides[axis] * shape[axis]
    if count in spans:
        return View(shape, tuple(strides), view.offset), spans[count]
    return View(shape, tuple(strides), Bound(int(view.offset))), variables[count]


@contextmanager
def sizes_for(tensors: Sequence[Tensor], may_vary: bool) -> Iterator[list[Size]]:
    """Gives their `numbers_of`, as the function sees them meanwhile."""
    if not (may_vary and _turn.acquire(blocking=False)):
        yield [number for tensor in tensors for number in numbers_of(tensor)]
        return
    own = [(tensor, tensor._view, tensor._storage.shape) for tensor in tensors]
    try:
        variables = _Variables()
        lent = [_varying(tensor, variables) for tensor in tensors]
        for tensor, (view, count) in zip(tensors, lent, strict=True):
            tensor._view, tensor._storage.shape = view, (count,)
        yield [n for view, count in lent for n in (*view.shape, *view.strides, view.offset, count)]
    finally:
        for tensor, view, shape in own:
            tensor._view, tensor._storage.shape = view, shape
        _turn.release()
