"""Strided views of a storage."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ...errors import Error
from .variables import Bindings, Bound, Size, is_one, is_same, value_of

Shape = tuple[Size, ...]


def count_of(shape: Sequence[Any]) -> Size:
    return prod(shape)


def _row_major(shape: Shape) -> Shape:
    return tuple(count_of(shape[axis + 1 :]) for axis in range(len(shape)))


def real_axes(shape: Sequence[Size]) -> list[int]:
    return [axis for axis, size in enumerate(shape) if not is_one(size)]


class View(NamedTuple):
    """An axis that is 1 for all values of the variables has the stride 0."""

    shape: Shape
    strides: Shape
    offset: Size

    @staticmethod
    def of(shape: Shape, strides: Sequence[Size], offset: Size) -> View:
        pairs = zip(shape, strides, strict=True)
        return View(shape, tuple([0 if is_one(n) else stride for n, stride in pairs]), offset)

    @staticmethod
    def whole(shape: Shape) -> View:
        return _whole(shape) if Bound in map(type, shape) else _remembered_whole(shape)

    @property
    def varying(self) -> list[int]:
        """The axes along which the elements differ."""
        return [
            axis
            for axis, (size, stride) in enumerate(zip(self.shape, self.strides, strict=True))
            if type(stride) is Bound or stride or (type(size) is int and size == 0)
        ]

    @property
    def is_fixed(self) -> bool:
        return Bound not in map(type, (*self.shape, *self.strides, self.offset))

    @property
    def key(self) -> Hashable:
        """Equal for views that are so whatever the variables are."""
        if self.is_fixed:
            return self
        sizes = (*self.shape, *self.strides, self.offset)
        return tuple(size.form if type(size) is Bound else size for size in sizes)

    def covers(self, storage: Shape) -> bool:
        """Whether it has all of a storage, in order."""
        return self[1:] == View.whole(self.shape)[1:] and count_of(self.shape) == count_of(storage)

    def arranged(self, order: Sequence[int | None]) -> View:
        """These of its axes, with a new one of size 1 for each None."""
        shape = tuple([1 if axis is None else self.shape[axis] for axis in order])
        strides = tuple([0 if axis is None else self.strides[axis] for axis in order])
        return View(shape, strides, self.offset)

    def without_ones(self) -> View:
        real = real_axes(self.shape)
        return self if len(real) == len(self.shape) else self.arranged(real)

    def stretched_axes(self, shape: Shape) -> list[bool]:
        """For each axis of a shape, whether to broadcast to it repeats an element."""
        own = (*[1] * (len(shape) - len(self.shape)), *self.shape)
        pairs = list(zip(own, shape, strict=False))
        if len(own) > len(shape) or any(
            not is_one(old) and old != new and old != 1 for old, new in pairs
        ):
            raise Error(f"cannot broadcast shape {self.shape} to {shape}")
        return [is_one(old) or is_one(new) or old != new for old, new in pairs]

    def expanded(self, shape: Shape) -> View:
        strides = (*[0] * (len(shape) - len(self.shape)), *self.strides)
        pairs = zip(self.stretched_axes(shape), strides, strict=True)
        return View.of(shape, [0 if repeats else stride for repeats, stride in pairs], self.offset)

    def sliced(self, axis: int, start: Size, length: Size, step: int = 1) -> View:
        size, stride = self.shape[axis], self.strides[axis]
        if step == 1 and all(type(gap) is int and not gap for gap in (start, size - length)):
            return self
        shape, strides = list(self.shape), list(self.strides)
        shape[axis], strides[axis] = length, stride * step
        return View.of(tuple(shape), tuple(strides), self.offset + start * stride)

    def reshaped(self, shape: Shape) -> View | None:
        """None where strides cannot express it."""
        old, new = real_axes(self.shape), real_axes(shape)
        if [self.shape[axis] for axis in old] == [shape[axis] for axis in new]:
            return self.arranged(
                [old[new.index(n)] if n in new else None for n in range(len(shape))]
            )
        if count_of(shape) == 0:
            return View.whole(shape)
        # A variable that happens to be 1 keeps its stride, so that no other kernel is needed.
        if is_same(count_of(shape), count_of(self.shape)) and (
            view := self._regrouped(shape, list(old), new)
        ):
            return view
        old = [axis for axis in old if self.shape[axis] != 1]
        return self._regrouped(shape, old, [axis for axis in new if shape[axis] != 1])

    def _regrouped(self, shape: Shape, old: list[int], new: list[int]) -> View | None:
        strides: list[Size] = [0] * len(shape)
        stride, used, run = 0, 1, 1
        for axis in reversed(new):
            if old and used == run:
                stride, used, run = self.strides[old[-1]], 1, self.shape[old.pop()]
            strides[axis], used = stride * used, used * shape[axis]
            while used > run:
                if self.strides[old[-1]] != stride * run:
                    return None
                run *= self.shape[old.pop()]
        return View.of(shape, tuple(strides), self.offset)

    def at(self, bindings: Bindings) -> View:
        """With numbers for the variables."""
        if Bound not in map(type, self.shape + self.strides):
            if type(self.offset) is not Bound:
                return self
            return View(self.shape, self.strides, self.offset.at(bindings))
        shape = tuple([value_of(size, bindings) for size in self.shape])
        strides = [
            0 if n == 1 else value_of(self.strides[a], bindings) for a, n in enumerate(shape)
        ]
        return View(shape, tuple(strides), value_of(self.offset, bindings))

    def onto(self, memory: np.ndarray) -> np.ndarray:
        """For a view that is fixed."""
        view: Any = self
        shape, item = view.shape, memory.itemsize
        if 0 in shape:
            return np.empty(shape, memory.dtype)
        offset, strides = view.offset * item, [stride * item for stride in view.strides]
        return np.ndarray(shape, memory.dtype, memory, offset, strides)


def _whole(shape: Shape) -> View:
    return View.of(shape, _row_major(shape), 0)


_remembered_whole = lru_cache(1024)(_whole)
