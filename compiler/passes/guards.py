"""What passes have assumed of a call's sizes, as plain data that is checked without xDSL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from math import prod
from typing import Any, NamedTuple, TypeVar

from ..dialects.folding import FOLDS

_T = TypeVar("_T")
Formula = int | tuple[Any, ...]
"""A number, or a name from `Call.value` or `FOLDS` with its operands."""

asked: ContextVar[dict[Formula, int] | None] = ContextVar("asked", default=None)
"""The answer to each question, in the order in which they were asked."""


class Call:
    """The shapes of a call's arguments, and the workers that it has."""

    def __init__(self, shapes: Sequence[Sequence[int]], workers: int) -> None:
        self.shapes, self.workers = shapes, workers
        self._totals = {
            "workers": workers,
            "elements": sum(map(prod, shapes)),
            "longest": max((size for shape in shapes for size in shape), default=1),
        }

    def value(self, formula: Formula) -> int:
        if isinstance(formula, int):
            return formula
        name, *operands = formula
        if name == "size":
            return self.shapes[operands[0]][operands[1]]
        return FOLDS[name](*map(self.value, operands)) if operands else self._totals[name]


class Departure(NamedTuple):
    question: int
    answer: int


class Questions:
    """Guards as a straight run of operations, in which each common part stands once."""

    def __init__(self, guards: Sequence[tuple[Formula, int]]) -> None:
        self._leaves: dict[Formula, int] = {}
        self._steps: dict[tuple[str, int, int], int] = {}
        self._places = [self._place(question) for question, _ in guards]
        self._answers = [answer for _, answer in guards]

    def _place(self, formula: Formula) -> int:
        """Among a call's values: from the front for a step, and from the back for a leaf."""
        if isinstance(formula, int) or formula[0] not in FOLDS:
            leaf = formula if isinstance(formula, int) else tuple(formula)
            return self._leaves.setdefault(leaf, -1 - len(self._leaves))
        name, a, b = formula
        step = name, self._place(a), self._place(b)
        return self._steps.setdefault(step, len(self._steps))

    def paired(
        self, leaf: Callable[[Formula], _T], apply: Callable[[str, _T, _T], _T]
    ) -> list[tuple[_T, int]]:
        """Each question's value, in any arithmetic, with the answer that it must have."""
        values: list[Any] = [*[0] * len(self._steps), *map(leaf, reversed(self._leaves))]
        for place, (name, a, b) in enumerate(self._steps):
            values[place] = apply(name, values[a], values[b])
        return [(values[at], x) for at, x in zip(self._places, self._answers, strict=True)]

    def departure(self, call: Call) -> Departure | None:
        """The first question that a call answers otherwise."""
        pairs = self.paired(call.value, lambda name, a, b: FOLDS[name](a, b))
        return next((Departure(n, own) for n, (own, x) in enumerate(pairs) if own != x), None)
