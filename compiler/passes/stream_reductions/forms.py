"""The normal forms of a reduction's operands: linear in a tensor, or a product with weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects import arith

from ...dialects.graph import Indices, Monoid
from ..terms import Factor, Term, Terms, times
from .streams import Stream

_MOST_STEPS = 128


class Declined(Exception):
    """An operand is not of the form that a rule needs."""


class Linear(NamedTuple):
    """slope * source + something that is constant along the reduced axes."""

    source: Term
    whole: Term
    """The expression, opened as far as the source."""
    number: float = 1.0
    factors: tuple[Factor, ...] = ()
    """With `number` they are the slope, which does not depend on the stream."""


@dataclass
class Reading:
    """One reduction, in the names of the stream that it may join."""

    stream: Stream
    monoid: Monoid
    operands: list[Term]
    kept: Indices
    reduced: Indices
    depends: Callable[[Term], bool]
    """Whether a term needs a result of the stream."""
    steps: int = 0

    @property
    def terms(self) -> Terms:
        return self.stream.terms

    def is_constant(self, term: Term) -> bool:
        return set(term.indices).isdisjoint(self.reduced)

    def open(self, term: Term) -> Term:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise Declined
        return self.terms.opened(term)

    def linear(self, term: Term, monoids: tuple[Monoid, ...]) -> Linear:
        """In a tensor that the stream reduces by one of these."""
        if any((term, monoid) in self.stream.leaders for monoid in monoids):
            return Linear(term, term)
        if (opened := self.open(term)) is not term:
            return self.linear(opened, monoids)
        varying = [n for n, each in enumerate(term.operands) if not self.is_constant(each)]
        if len(varying) != 1 or term.op not in _SLOPES:
            raise Declined
        position, operands = varying[0], list(term.operands)
        inner, other = self.linear(operands[position], monoids), operands[position - 1]
        operands[position], slope = inner.whole, _SLOPES[term.op][position]
        inner = inner._replace(whole=self.terms.again(term, *operands))
        if isinstance(slope, int):
            return inner._replace(number=inner.number * slope)
        if slope is None or self.depends(other):
            raise Declined
        number = self.open(other).number
        if number and abs(number) < float("inf"):
            return inner._replace(number=inner.number * (number if slope == "*" else 1 / number))
        return inner._replace(factors=(*inner.factors, Factor(other, slope == "/")))

    def at(self, form: Linear, value: Term) -> Term:
        """The expression, with another value in place of its source."""
        return self.terms.replaced(form.whole, lambda part: value if part is form.source else None)

    def slope(self, form: Linear) -> Term:
        factors, element = list(form.factors), form.source.element
        is_plain = form.number == 1 and factors and not factors[0].divides
        first = factors.pop(0).term if is_plain else self.terms.number(form.number, element)
        return times(self.terms, first, *factors)


_SLOPES: dict[object, tuple[int | str | None, ...]] = {
    arith.AddfOp: (1, 1),
    arith.SubfOp: (1, -1),
    arith.NegfOp: (-1,),
    arith.MulfOp: ("*", "*"),
    arith.DivfOp: ("/", None),
}
"""What each op does to the slope of its first operand, and of its second."""


@dataclass
class Product:
    """A sum's operands without the factors that are constant along it and depend on the stream."""

    reading: Reading
    weigh: Callable[[Term], Term | None]
    """What stands in the sum for a factor that is a weight."""
    moved: list[Factor] = field(default_factory=list)
    masks: list[Factor] = field(default_factory=list)
    """Conditions that make it 0: where they hold if `divides`, and else where they fail."""
    weights: int = 0
    others: int = 0

    def rest(self, term: Term, divides: bool = False) -> Term | None:
        """None is 1."""
        reading, terms = self.reading, self.reading.terms
        if not divides and (weight := self.weigh(term)):
            self.weights += 1
            return weight
        if not reading.depends(term):
            self.others += 1
            return term
        if reading.is_constant(term):
            self.moved.append(Factor(term, divides))
            return None
        if (opened := reading.open(term)) is not term:
            return self.rest(opened, divides)
        if term.op in (arith.MulfOp, arith.DivfOp):
            is_quotient = term.op is arith.DivfOp
            left = self.rest(term.operands[0], divides)
            right = self.rest(term.operands[1], divides != is_quotient)
            if right is None or (left is None and not is_quotient):
                return left or right
            return terms.again(term, left or terms.number(1, term.element), right)
        if term.op in (arith.NegfOp, arith.ExtFOp, arith.TruncFOp):
            return terms.again(term, self._required(term.operands[0], divides))
        if term.op is arith.SelectOp and not divides and not reading.depends(term.operands[0]):
            return self._masked(term)
        raise Declined

    def _required(self, term: Term, divides: bool) -> Term:
        if (rest := self.rest(term, divides)) is None:
            raise Declined
        return rest

    def _masked(self, select: Term) -> Term:
        condition, *choices = select.operands
        for position, choice in enumerate(choices):
            if self.reading.open(choice).number == 0:
                self.masks.append(Factor(condition, divides=position == 0))
                choices[1 - position] = self._required(choices[1 - position], False)
                return self.reading.terms.again(select, condition, *choices)
        raise Declined
