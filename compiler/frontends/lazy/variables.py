"""Integers that change from call to call, and the facts about them that a recording relies on."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Mapping
from contextvars import ContextVar
from itertools import count
from numbers import Integral, Number
from typing import Any, NamedTuple

import numpy as np

from ...errors import BadTypeError, Error
from ..common.polynomials import Polynomial, long_quotient

Bindings = Mapping[int, int]
_RELATIONS = {"==": operator.eq, "<": operator.lt, "<=": operator.le}
_RELATIONS |= {">": operator.gt, ">=": operator.ge}
_numbers = count()


class Fact(NamedTuple):
    """A comparison that Python has made, or a quotient that it has taken."""

    left: Size
    symbol: str
    right: Any
    outcome: bool | Bound

    def holds(self, bindings: dict[int, int]) -> bool:
        """At other values of the variables. A quotient gets its own value there."""
        left, right = value_of(self.left, bindings), value_of(self.right, bindings)
        if type(self.outcome) is not Bound:
            return _RELATIONS[self.symbol](left, right) == self.outcome
        bindings.update(dict.fromkeys(self.outcome.bindings, right and left // right))
        return bool(right)


facts: ContextVar[dict[Hashable, Fact] | None] = ContextVar("facts", default=None)
"""Where each is noted, once and in order, during a recording."""


def _as_int(function: Callable[..., Any], is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: Bound, *others: Any) -> Any:
        return function(*others, int(self)) if is_reflected else function(int(self), *others)

    return method


class Bound:
    """A bound variable, or a sum or product of such. It acts as the integer that it is.

    Even `isinstance` takes it for an `int`, so kopt itself has to ask for its `type`.
    """

    __slots__ = ("bindings", "form", "value")
    value: int
    form: Polynomial
    bindings: Bindings
    __class__ = property(lambda _: int)  # pyright: ignore[reportAssignmentType, reportIncompatibleMethodOverride]

    def __init__(self, value: int) -> None:
        """A new variable. A replay needs only its value, so the rest is made on first use."""
        self.value = value

    def __getattr__(self, name: str) -> Any:
        if name in ("form", "bindings"):
            number = next(_numbers)
            self.form, self.bindings = Polynomial.variable(number), {number: self.value}
            return getattr(self, name)
        if name.startswith("__") or not hasattr(int, name):
            raise AttributeError(f"'int' object has no attribute '{name}'")
        return getattr(int(self), name)

    @staticmethod
    def _of(form: Polynomial | int, value: int, bindings: Bindings) -> Size:
        if type(form) is not Polynomial:
            return form  # pyright: ignore[reportReturnType]
        bound = Bound(value)
        bound.form, bound.bindings = form, bindings
        return bound

    def at(self, bindings: Bindings) -> int:
        if not bindings:
            return self.value
        total = 0
        for monomial, term in self.form.terms:
            for number in monomial:
                term *= bindings[number] if number in bindings else self.bindings[number]
            total += term
        return total

    def _combine(self, function: Callable[[Any, Any], Any], other: Any) -> Any:
        if type(other) is Bound:
            form, bindings = function(self.form, other.form), {**self.bindings, **other.bindings}
            return self._of(form, function(self.value, other.value), bindings)
        if isinstance(other, Integral):
            form = function(self.form, int(other))
            return self._of(form, function(self.value, int(other)), self.bindings)
        return function(int(self), other) if isinstance(other, Number) else NotImplemented

    def _compare(self, symbol: str, other: Any) -> Any:
        if not isinstance(other, Integral | float):
            is_number = isinstance(other, Number)
            return _RELATIONS[symbol](int(self), other) if is_number else NotImplemented
        outcome = bool(_RELATIONS[symbol](self.value, value_of(other, {})))  # pyright: ignore
        if (noted := facts.get()) is not None:
            key = self.form, symbol, other.form if type(other) is Bound else other
            noted[key] = Fact(self, symbol, other, outcome)
        return outcome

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

    def __pos__(self) -> Any:
        return self

    def __floordiv__(self, other: Any) -> Any:
        """A quotient that is not exact whatever the variables are is a variable of its own."""
        if not isinstance(other, int) or not other:
            return int(self) // other
        divisor, value = other.form if type(other) is Bound else other, value_of(other, {})
        if (quotient := long_quotient(self.form, divisor)) is not None:
            return self._of(quotient, self.value // value, self.bindings)
        if (noted := facts.get()) is None:
            return self.value // value
        fact = Fact(self, "//", other, Bound(self.value // value))
        return noted.setdefault((self.form, "//", divisor), fact).outcome

    def __mod__(self, other: Any) -> Any:
        return self - self // other * other if isinstance(other, int) else int(self) % other

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __eq__(self, other: object) -> bool:
        return self._compare("==", other)

    def __lt__(self, other: Any) -> bool:
        return self._compare("<", other)

    def __le__(self, other: Any) -> bool:
        return self._compare("<=", other)

    def __gt__(self, other: Any) -> bool:
        return self._compare(">", other)

    def __ge__(self, other: Any) -> bool:
        return self._compare(">=", other)

    def __bool__(self) -> bool:
        return not self._compare("==", 0)

    def __index__(self) -> int:
        self._compare("==", self.value)
        return self.value

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(int(self), dtype)

    def __array_ufunc__(self, function: Any, method: str, *given: Any, **options: Any) -> Any:
        numbers = (int(each) if type(each) is Bound else each for each in given)
        return getattr(function, method)(*numbers, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)

    __hash__, __repr__, __format__, __round__ = map(_as_int, (hash, repr, format, round))
    __trunc__ = __floor__ = __ceil__ = __index__


for _name in ("truediv", "pow", "lshift", "rshift", "and", "or", "xor", "floordiv", "mod"):
    _function = getattr(operator, f"__{_name}__")
    setattr(Bound, f"__r{_name}__", _as_int(_function, is_reflected=True))
    if _name not in ("floordiv", "mod"):
        setattr(Bound, f"__{_name}__", _as_int(_function))
Bound.__invert__, Bound.__rdivmod__ = _as_int(operator.invert), _as_int(divmod, True)  # pyright: ignore

Size = int | Bound


def is_one(size: Size) -> bool:
    """Whether a size is 1 whatever the variables are."""
    return type(size) is int and size == 1


def is_same(a: Size, b: Size) -> bool:
    """Whether two sizes are equal whatever the variables are."""
    return is_one(a - b + 1)


def value_of(size: Size, bindings: Bindings) -> int:
    return size.at(bindings) if type(size) is Bound else size  # pyright: ignore[reportReturnType]


def as_size(value: Any) -> Size:
    if type(value) is int or type(value) is Bound:
        return value
    if not isinstance(value, Integral):
        raise BadTypeError(f"expected an integer or a bound Variable, not {type(value).__name__}")
    return int(value)


class Variable(NamedTuple):
    """An integer from `low` to `high` inclusive, whose value no kernel or recording depends on."""

    name: str
    low: int
    high: int

    def bind(self, value: int) -> Bound:
        number = value if type(value) is int else int(as_size(value))
        if not self.low <= number <= self.high:
            raise Error(f"{self.name} is from {self.low} to {self.high}, so it cannot be {value}")
        return Bound(number)
