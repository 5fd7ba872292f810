"""What passes have assumed of a call's sizes, as plain data that is checked without xDSL."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from math import prod
from typing import Any, NamedTuple

Formula = int | tuple[Any, ...]
"""A number, or a name from `Call.value` or `OPERATORS` with its operands."""

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": lambda a, b: b and a // b,
    "%": lambda a, b: b and a % b,
    "<=": lambda a, b: int(a <= b),
    "min": min,
    "max": max,
}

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
        return OPERATORS[name](*map(self.value, operands)) if operands else self._totals[name]


class Departure(NamedTuple):
    question: int
    answer: int


class Questions:
    """Guards as a straight run of operations, in which each common part stands once."""

    def __init__(self, guards: Sequence[tuple[Formula, int]]) -> None:
        self._leaves: dict[Formula, int] = {}
        self._steps: dict[tuple[Callable[[int, int], int], int, int], int] = {}
        self._places = [self._place(question) for question, _ in guards]
        self._answers = [answer for _, answer in guards]

    def _place(self, formula: Formula) -> int:
        """Among a call's values: from the front for a step, and from the back for a leaf."""
        if isinstance(formula, int) or formula[0] not in OPERATORS:
            leaf = formula if isinstance(formula, int) else tuple(formula)
            return self._leaves.setdefault(leaf, -1 - len(self._leaves))
        name, a, b = formula
        step = OPERATORS[name], self._place(a), self._place(b)
        return self._steps.setdefault(step, len(self._steps))

    def departure(self, call: Call) -> Departure | None:
        """The first question that a call answers otherwise."""
        values = [*[0] * len(self._steps), *map(call.value, reversed(self._leaves))]
        for place, (operation, a, b) in enumerate(self._steps):
            values[place] = operation(values[a], values[b])
        own = [values[place] for place in self._places]
        if own == self._answers:
            return None
        return next(Departure(n, x) for n, x in enumerate(own) if x != self._answers[n])
