"""A factor that a formula decodes repeats itself. One *cell* of it is a few steps on vectors.

At the positions `period * n + 0, 1, ...` the quotients, remainders and conditions of the formula
are constants, however it was spelled, and what is left in neighbouring lanes is alike.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import lcm
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import Block, BlockArgument, SSAValue

from ...dialects.function import unit_stride_axis
from ...dialects.graph import ReadOp
from ...dialects.graph.arithmetic import constant_value
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.recursion import reachable
from .terms import Term, Terms
from .vectors import Declined, Vector, Vectors

WIDTHS = (16, 8, 4)
"""The lanes of the vectors that processors have."""
RUN = WIDTHS[0]
_LEAST_PERIOD, _MOST_PERIOD, _DEEPEST_ACROSS = 32, 256, 32
_CLEAR_GAIN = 0.9
OUTER, INNER = "outer", "inner"


class Shape(NamedTuple):
    """The elements of a cell, along the summed axis and along the columns."""

    depth: int
    columns: int

    @property
    def is_along(self) -> bool:
        """Whether the lanes go along the summed axis."""
        return self.columns == 1


class Phase(NamedTuple):
    """One vector of a cell, and where it starts there."""

    depth: int
    column: int
    vector: Vector


@dataclass
class Cell:
    vectors: Vectors
    phases: list[Phase]
    reads: list[Term]
    """All that the formula reads, even in vain, for each of them must be in range."""

    @property
    def cost(self) -> float:
        """For each vector that it gives."""
        found = list(reachable((each.vector for each in self.phases), lambda x: x.operands))
        terms = (each.term for each in found if each.kind in ("splat", "load"))
        scalars = reachable(terms, lambda x: x.operands)
        steps = sum(x.depth > 1 and x.kind not in ("linear", "given", "read") for x in scalars)
        return (sum(each.cost for each in found) + steps) / len(self.phases)


def shift_of(position: SSAValue) -> tuple[SSAValue, SSAValue | None]:
    """A body's position with the scalar that it only adds to that, as in a part of an axis."""
    user = position.get_user_of_unique_use()
    if isinstance(user, arith.AddiOp):
        other = user.rhs if user.lhs is position else user.lhs
        is_outer = other.owner is not user.parent and other.owner.parent is not user.parent
        if is_outer and constant_value(other) is None:
            return user.result, other
    return position, None


class Formula:
    """A body that takes positions."""

    def __init__(self, body: Block, depth: SSAValue, columns: Sequence[BlockArgument]) -> None:
        self.ops, self.terms = list(body.ops), Terms()
        sources: dict[SSAValue, set[SSAValue]] = {each: {each} for each in body.args}
        for op in self.ops[:-1]:
            sources[op.results[0]] = set[SSAValue]().union(
                *(sources.get(x, ()) for x in op.operands)
            )

        def is_whole(op: ReadOp) -> bool:
            own = sources[op.result]
            return depth in own and (not columns or not own.isdisjoint(columns))

        reads = (op for op in self.ops if isinstance(op, ReadOp) and is_whole(op))
        self.bulk = min(reads, key=lambda op: op.result.type in FLOAT_TYPES, default=None)
        """The read that decides which way the lanes go."""
        unit = self.bulk and unit_stride_axis(self.bulk.tensor)
        along = sources.get(self.bulk.indices[unit], ()) if self.bulk and unit is not None else ()
        self.lanes = max(reversed(columns), key=along.__contains__, default=None)
        """The position along the columns that a cell has."""
        self.is_along = depth in along or self.lanes not in along
        self._positions = shift_of(depth)[0], self.lanes and shift_of(self.lanes)[0]
        self._others = {each: self.terms.position(each) for each in body.args}
        self._known: dict[tuple[Shape, int, int], list[Term] | None] = {}

    def _element(self, shape: Shape, depth: int, column: int) -> list[Term]:
        if (key := (shape, depth, column)) not in self._known:
            loops = [self.terms.position(*each) for each in ((OUTER, 1), (INNER, 2))]
            places = zip(loops[:: -1 if shape.is_along else 1], shape, (depth, column), strict=True)
            at = [self.terms.linear((loop, size), constant=n) for loop, size, n in places]
            given = self._others | dict(zip(self._positions, at, strict=True))
            self._known[key] = self.terms.evaluated(self.ops, given)
        if not (found := self._known[key]):
            raise Declined
        return found

    def cell(self, shape: Shape, width: int, ways: int = 1) -> Cell:
        """With several `ways`, the summed axis is taken in the order that `dealt` gives."""
        vectors, phases, reads = Vectors(self.terms), list[Phase](), dict[Term, None]()
        for depth in range(0, shape.depth, width if shape.is_along else 1):
            for column in range(0, shape.columns, width):
                places = (
                    (dealt(depth + n, ways), 0) if shape.is_along else (depth, column + n)
                    for n in range(width)
                )
                elements = [self._element(shape, *each) for each in places]
                phases.append(Phase(depth, column, vectors.of([each[0] for each in elements])))
                reads |= dict.fromkeys(x for each in elements for x in each[1:])
        return Cell(vectors, phases, list(reads))

    def _periods(self, least: int, most: int) -> list[int]:
        """Multiples of the least, up to that after which the formula has nothing new."""
        dividing = (arith.FloorDivSIOp, arith.DivUIOp, arith.ShRSIOp, arith.ShRUIOp)
        found, unit, totals = [least], least, dict[SSAValue, int]()
        for op in self.ops[:-1]:
            total = max((totals.get(each, 1) for each in op.operands), default=1)
            if isinstance(op, dividing) and (number := int(constant_value(op.rhs) or 0)) > 0:
                total *= number if isinstance(op, dividing[:2]) else 2 ** min(number, 8)
                found += [lcm(least, total), unit := lcm(unit, total)]
            is_remainder = isinstance(op, arith.SubiOp | ReadOp)
            totals[op.results[0]] = totals.get(op.operands[0], 1) if is_remainder else total
        return sorted({each for each in found if each <= most})

    def _shapes(self) -> list[Shape]:
        if self.is_along:
            return [Shape(each, 1) for each in self._periods(_LEAST_PERIOD, _MOST_PERIOD)]
        return [Shape(each, RUN) for each in self._periods(8, _DEEPEST_ACROSS)]

    def best(self, ways: Sequence[int] = (1,)) -> tuple[Shape, int] | None:
        """The smallest cell that is about as cheap as any, and its ways."""
        found, least = None, float("inf")
        options = ((x, n) for x in self._shapes() for n in ways)
        for shape, count in options:
            shape = shape._replace(depth=lcm(shape.depth, RUN * count)) if count > 1 else shape
            with suppress(Declined):
                if (cost := self.cell(shape, WIDTHS[1], count).cost) < least * _CLEAR_GAIN:
                    self.cell(shape, WIDTHS[0], count)
                    found, least = (shape, count), cost
        return found


def dealt(position: int, ways: int) -> int:
    """Each run takes every so many elements, as the fields of packed words lie."""
    return position // (RUN * ways) * RUN * ways + position % RUN * ways + position // RUN % ways
