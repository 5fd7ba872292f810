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

Guards = dict[Formula, int]
"""The answer to each question, in the order in which they were asked."""

asked: ContextVar[Guards | None] = ContextVar("asked", default=None)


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

    def departure(self, guards: Guards) -> Departure | None:
        """The first question that this call answers otherwise."""
        for number, (question, answer) in enumerate(guards.items()):
            if (own := self.value(question)) != answer:
                return Departure(number, own)
        return None


class Departure(NamedTuple):
    question: int
    answer: int
