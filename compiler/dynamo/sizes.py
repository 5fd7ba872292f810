"""Variables for the sizes that Dynamo left open, and whether another call's sizes fit them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from ..frontends.lazy.variables import Bindings, Bound, Fact, Size, facts, value_of


def _numbers_of(values: Sequence[Any]) -> Iterator[Any]:
    for each in values:
        yield from (*each.shape, *each.stride()) if isinstance(each, torch.Tensor) else [each]


class Sizes:
    def __init__(self, examples: Sequence[Any], given: Sequence[Any]) -> None:
        self._variables: dict[int, Bound] = {}
        self._facts: dict[Hashable, Fact] = {}
        self.lent = list(map(self._lend, examples, given))
        """For each input a number, or a shape and strides."""
        parts = ([*each[0], *each[1]] if isinstance(each, tuple) else [each] for each in self.lent)
        self._forms = [size for each in parts for size in each]

    def _size(self, like: Any, number: Any) -> Size:
        """Equal numbers get one variable. 0 and 1 change what ops do, so they get none."""
        if not isinstance(like, torch.SymInt) or number < 2:
            return number
        return self._variables.setdefault(number, Bound(number))

    def _lend(self, like: Any, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return self._size(like, value)
        shape, strides = list(map(self._size, like.shape, value.shape)), list[Size](value.stride())
        spans: dict[int, Size] = {}
        for axis in sorted(
            range(len(shape)), key=lambda axis: (value.stride(axis), value.shape[axis])
        ):
            stride = value.stride(axis)
            strides[axis] = (
                spans[stride] if stride in spans else self._size(like.stride(axis), stride)
            )
            spans[stride * value.shape[axis]] = strides[axis] * shape[axis]
        return shape, strides

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Each comparison of the variables becomes a condition of `match`."""
        token = facts.set(self._facts)
        try:
            yield
        finally:
            facts.reset(token)

    def match(self, given: Sequence[Any]) -> Bindings | None:
        numbers, bindings = list(_numbers_of(given)), dict[int, int]()
        variables = {id(each) for each in self._variables.values()}
        for form, number in zip(self._forms, numbers, strict=True):
            if id(form) in variables:
                bindings.setdefault(next(iter(form.bindings)), number)
        is_same = all(value_of(x, bindings) == n for x, n in zip(self._forms, numbers, strict=True))
        is_plain = all(number > 1 for number in bindings.values())
        holds = is_same and is_plain and all(x.holds(bindings) for x in self._facts.values())
        return bindings if holds else None
