"""Sizes as polynomials in run-time integers, so that equal extents are seen to be equal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce

Monomial = tuple[int, ...]
"""The numbers of the run-time values that are multiplied, in order."""


def wrapped(number: int, bits: int) -> int:
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


@dataclass(frozen=True)
class Polynomial:
    """It is never a constant: arithmetic gives those as `int`."""

    terms: tuple[tuple[Monomial, int], ...]

    @staticmethod
    def variable(number: int) -> Polynomial:
        return Polynomial((((number,), 1),))

    @property
    def variables(self) -> set[int]:
        return {number for monomial, _ in self.terms for number in monomial}

    def substituted(self, meaning: Callable[[int], Size]) -> Size:
        return sum(product([factor, *map(meaning, monomial)]) for monomial, factor in self.terms)

    def __add__(self, other: Size) -> Size:
        total = Counter(dict(self.terms))
        total.update(_terms(other))
        return _from_terms(total)

    def __mul__(self, other: Size) -> Size:
        total = Counter[Monomial]()
        for ours, a in self.terms:
            for theirs, b in _terms(other).items():
                total[tuple(sorted(ours + theirs))] += a * b
        return _from_terms(total)

    def __sub__(self, other: Size) -> Size:
        return self + other * -1

    def __rsub__(self, other: Size) -> Size:
        return self * -1 + other

    __radd__, __rmul__ = __add__, __mul__


Size = Polynomial | int


def _terms(size: Size) -> dict[Monomial, int]:
    return {(): size} if isinstance(size, int) else dict(size.terms)


def _from_terms(terms: Mapping[Monomial, int]) -> Size:
    kept = {monomial: n for monomial, factor in terms.items() if (n := wrapped(factor, 64))}
    if not any(kept):
        return kept.get((), 0)
    return Polynomial(
        tuple(sorted(kept.items(), key=lambda term: (term[1] < 0, not term[0], term)))
    )


def product(sizes: Iterable[Size]) -> Size:
    return reduce(lambda a, b: a * b, sizes, 1)


def split_multiples(dividend: Size, divisor: int) -> tuple[Size, Size]:
    """A quotient and a rest, which has the terms that the divisor does not divide."""
    whole = {m: n // divisor for m, n in _terms(dividend).items() if not m or not n % divisor}
    return (quotient := _from_terms(whole)), dividend - quotient * divisor


def exact_quotient(dividend: Size, divisor: Size) -> Size | None:
    """Where one term divides every term of the other."""
    (under, factor), *more = _terms(divisor).items()
    quotient: dict[Monomial, int] = {}
    for monomial, coefficient in _terms(dividend).items():
        rest = Counter(monomial)
        rest.subtract(under)
        if more or not factor or coefficient % factor or min(rest.values(), default=0) < 0:
            return None
        quotient[tuple(sorted(rest.elements()))] = coefficient // factor
    return _from_terms(quotient)


def _leading_term(size: Size) -> Size:
    monomial, factor = max(_terms(size).items(), key=lambda term: (len(term[0]), term[0]))
    return _from_terms({monomial: factor})


def long_quotient(dividend: Size, divisor: Size) -> Size | None:
    """Where a divisor of any number of terms leaves no remainder."""
    quotient: Size = 0
    while term := exact_quotient(_leading_term(dividend), _leading_term(divisor)):
        dividend, quotient = dividend - term * divisor, quotient + term
    return quotient if dividend == 0 else None
