"""Strided views of a storage."""

from __future__ import annotations

from collections.abc import Sequence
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


def _real(shape: Sequence[Size]) -> list[int]:
    return [axis for axis, size in enumerate(shape) if not is_one(size)]


class View(NamedTuple):
    """An axis that is 1 for all values of the variables has the stride 0."""

    shape: Shape
    strides: Shape
    offset: Size
    axes: tuple[int | None, ...] | None
    """The storage's axis that each is, if the view only transposes and broadcasts all of it."""

    @staticmethod
    def of(shape: Shape, strides: Shape, offset: Size, axes: Sequence[int | None] | None) -> View:
        strides = tuple(
            0 if is_one(n) else stride for n, stride in zip(shape, strides, strict=True)
        )
        return View(shape, strides, offset, None if axes is None else tuple(axes))

    @staticmethod
    def whole(shape: Shape) -> View:
        axes = [None if is_one(size) else axis for axis, size in enumerate(shape)]
        return View.of(shape, _row_major(shape), 0, axes)

    @property
    def varying(self) -> list[int]:
        """The axes along which the elements differ."""
        return [
            axis
            for axis, (size, stride) in enumerate(zip(self.shape, self.strides, strict=True))
            if isinstance(stride, Bound) or stride or (isinstance(size, int) and size == 0)
        ]

    @property
    def is_fixed(self) -> bool:
        return Bound not in map(type, (*self.shape, *self.strides, self.offset))

    def covers(self, storage: Shape) -> bool:
        """Whether it has all of a storage, in order."""
        return self[1:3] == View.of(self.shape, _row_major(self.shape), 0, None)[1:3] and (
            count_of(self.shape) == count_of(storage)
        )

    def arranged(self, order: Sequence[int | None]) -> View:
        """These of its axes, with a new one of size 1 for each None."""

        def pick(items: Sequence[Any], new: Any) -> tuple[Any, ...]:
            return tuple(new if axis is None else items[axis] for axis in order)

        is_kept = self.axes is not None and set(_real(self.shape)) <= set(order)
        axes = pick(self.axes or (), None) if is_kept else None
        return View.of(pick(self.shape, 1), pick(self.strides, 0), self.offset, axes)

    def without_ones(self) -> View:
        return self.arranged(_real(self.shape))._replace(axes=None)

    def expanded(self, shape: Shape) -> View:
        extra = len(shape) - len(self.shape)
        view = self.arranged([*[None] * extra, *range(len(self.shape))])
        if extra < 0 or any(
            old != new and old != 1
            for old, new in zip(view.shape, shape, strict=True)
            if not is_one(old)
        ):
            raise Error(f"cannot broadcast shape {self.shape} to {shape}")
        stretched = [
            is_one(old) or is_one(new) or old != new
            for old, new in zip(view.shape, shape, strict=True)
        ]
        strides = tuple(
            0 if each else stride for each, stride in zip(stretched, view.strides, strict=True)
        )
        is_kept = not any(stretched[axis] for axis in _real(view.shape))
        return View.of(shape, strides, view.offset, view.axes if is_kept else None)

    def sliced(self, axis: int, start: Size, length: Size, step: int = 1) -> View:
        size, stride = self.shape[axis], self.strides[axis]
        if step == 1 and all(isinstance(gap, int) and not gap for gap in (start, size - length)):
            return self
        shape, strides = list(self.shape), list(self.strides)
        shape[axis], strides[axis] = length, stride * step
        return View.of(tuple(shape), tuple(strides), self.offset + start * stride, None)

    def reshaped(self, shape: Shape) -> View | None:
        """None where strides cannot express it."""
        old, new = _real(self.shape), _real(shape)
        if [self.shape[axis] for axis in old] == [shape[axis] for axis in new]:
            return self.arranged(
                [old[new.index(n)] if n in new else None for n in range(len(shape))]
            )
        if count_of(shape) == 0:
            return View.of(shape, _row_major(shape), 0, None)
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
        return View.of(shape, tuple(strides), self.offset, None)

    def at(self, bindings: Bindings) -> View:
        """With numbers for the variables."""
        if Bound not in map(type, self.shape + self.strides):
            if type(self.offset) is not Bound:
                return self
            return View(self.shape, self.strides, self.offset.at(bindings), None)
        shape = tuple([value_of(size, bindings) for size in self.shape])
        strides = [
            0 if n == 1 else value_of(self.strides[a], bindings) for a, n in enumerate(shape)
        ]
        return View(shape, tuple(strides), value_of(self.offset, bindings), None)

    def onto(self, memory: np.ndarray) -> np.ndarray:
        """For a view that is fixed."""
        view: Any = self
        shape, item = view.shape, memory.itemsize
        if 0 in shape:
            return np.empty(shape, memory.dtype)
        offset, strides = view.offset * item, [stride * item for stride in view.strides]
        return np.ndarray(shape, memory.dtype, memory, offset, strides)
