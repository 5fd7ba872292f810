"""Integers that change from call to call, and the facts about them that a recording relies on."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import count
from numbers import Integral
from typing import Any

from ...errors import BadTypeError, Error
from ..common.polynomials import Polynomial, long_quotient

Bindings = Mapping[int, int]
Guard = Callable[[Bindings], bool]

guards: ContextVar[dict[Hashable, Guard] | None] = ContextVar("guards", default=None)
"""Where each decision that Python takes from a bound variable is noted, once, in a recording."""
_numbers = count()


@dataclass(frozen=True, eq=False)
class Bound:
    """A bound variable, or a sum or product of such. It acts as the integer that it is."""

    form: Polynomial
    bindings: Bindings

    @staticmethod
    def fresh(value: int) -> Bound:
        return Bound(Polynomial.variable(number := next(_numbers)), {number: value})

    def at(self, bindings: Bindings) -> int:
        total = 0
        for monomial, term in self.form.terms:
            for number in monomial:
                term *= bindings[number] if number in bindings else self.bindings[number]
            total += term
        return total

    def _decide(self, test: Callable[..., Any], *others: Any) -> Any:
        outcome = test(self.at({}), *others)
        if (noted := guards.get()) is not None:
            noted[self.form, test, others] = lambda now: test(self.at(now), *others) == outcome
        return outcome

    def _combine(self, function: Callable[[Any, Any], Any], other: Any) -> Any:
        if isinstance(other, Bound):
            form, bindings = function(self.form, other.form), {**self.bindings, **other.bindings}
        elif isinstance(other, Integral):
            form, bindings = function(self.form, int(other)), self.bindings
        else:
            return function(int(self), other) if isinstance(other, float) else NotImplemented
        return form if isinstance(form, int) else Bound(form, bindings)

    def _compare(self, relation: Callable[[Any, Any], bool], other: Any) -> Any:
        if isinstance(other, Integral | float):  # A difference would wrap at 64 bits.
            return bool(self._decide(relation, other))
        gap = self._combine(operator.sub, other)
        if isinstance(gap, Bound):
            return gap._decide(relation, 0)
        return gap if gap is NotImplemented else relation(gap, 0)

    def __add__(self, other: Any) -> Any:
        return self._combine(operator.add, other)

    def __sub__(self, other: Any) -> Any:
        return self._combine(operator.sub, other)

    def __rsub__(self, other: Any) -> Any:
        return self._combine(lambda ours, theirs: theirs - ours, other)

    def __mul__(self, other: Any) -> Any:
        return self._combine(operator.mul, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __floordiv__(self, other: Any) -> Any:
        """It stays a variable if the division is exact whatever the variables are."""
        if isinstance(other, int | Bound) and other:
            quotient = long_quotient(self.form, other.form if isinstance(other, Bound) else other)
            if quotient is not None:
                return quotient if isinstance(quotient, int) else Bound(quotient, self.bindings)
        return int(self) // other

    def __rfloordiv__(self, other: Any) -> Any:
        return other // int(self)

    def __mod__(self, other: Any) -> Any:
        return int(self) % other

    def __rmod__(self, other: Any) -> Any:
        return other % int(self)

    def __truediv__(self, other: Any) -> Any:
        return int(self) / other

    def __rtruediv__(self, other: Any) -> Any:
        return other / int(self)

    def __pow__(self, other: Any) -> Any:
        return int(self) ** other

    def __rpow__(self, other: Any) -> Any:
        return other ** int(self)

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __eq__(self, other: object) -> bool:
        return self._compare(operator.eq, other)

    def __lt__(self, other: Any) -> bool:
        return self._compare(operator.lt, other)

    def __le__(self, other: Any) -> bool:
        return self._compare(operator.le, other)

    def __gt__(self, other: Any) -> bool:
        return self._compare(operator.gt, other)

    def __ge__(self, other: Any) -> bool:
        return self._compare(operator.ge, other)

    def __hash__(self) -> int:
        return hash(self.form)

    def __bool__(self) -> bool:
        return self._decide(bool)

    def __index__(self) -> int:
        return self._decide(int)

    def __repr__(self) -> str:
        return str(int(self))

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process numbers its own variables alike."""
        return Bound.fresh, (int(self),)


Size = int | Bound


def is_one(size: Size) -> bool:
    """Whether a size is 1 whatever the variables are."""
    return type(size) is int and size == 1


def is_same(a: Size, b: Size) -> bool:
    """Whether two sizes are equal whatever the variables are."""
    return is_one(a - b + 1)


def value_of(size: Size, bindings: Bindings) -> int:
    return size.at(bindings) if isinstance(size, Bound) else size


def as_size(value: Any) -> Size:
    if not isinstance(value, Integral | Bound):
        raise BadTypeError(f"expected an integer or a bound Variable, not {type(value).__name__}")
    return value if isinstance(value, Bound) else int(value)


@dataclass(frozen=True)
class Variable:
    """An integer from `low` to `high` inclusive, whose value no kernel or recording depends on."""

    name: str
    low: int
    high: int

    def bind(self, value: int) -> Bound:
        if not self.low <= (number := int(as_size(value))) <= self.high:
            raise Error(f"{self.name} is from {self.low} to {self.high}, so it cannot be {value}")
        return Bound.fresh(number)
