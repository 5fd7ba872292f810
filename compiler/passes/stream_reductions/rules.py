"""How a reduction can do without a result of the pass that it is to share.

Each slice uses its own maximum, or its own mean, and each rule says how a summary moves to another.
With c constant along the axis, m = max(x), M = max(|w|) and p = mean(x):

    sum(exp(a (x - c)) y)  =  sum(exp(a (x - m)) y) exp(a (m - c))
    sum(w / c y)           =  sum(w / M y) (M / c)
    sum((x - c)^2)         =  sum((x - p)^2) + (p - c) (2 sum(x - p) + n (p - c))
    reduce(f(x == m))      =  reduce(f(x == m)) where a slice has the maximum, else reduce(f(false))

The weights that stay in a sum are at most 1, so it keeps the formula's range.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import i1
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation, SSAValue

from ...dialects.graph import Access, Monoid
from ...dialects.graph.arithmetic import constant, limits_of
from ...dialects.graph.attributes import ARITHMETIC_TYPES
from ...dialects.graph.formulas import converted, zero_if_empty
from ..terms import Factor, Term, times
from .forms import Declined, Linear, Product, Reading
from .streams import Side

_EXTREMES = (Monoid.MAX, Monoid.MIN)
_MAY_FLUSH = arith.FastMathFlagsAttr([FastMathFlag.APPROX_FUNC])
"""The largest weight is 1, so those too small to matter may be 0."""
_EQUAL = arith.CMPF_COMPARISON_OPERATIONS.index("oeq")


def _choose(condition: Operation | SSAValue, number: float, otherwise: SSAValue) -> Operation:
    return arith.SelectOp(condition, constant(number, otherwise.type), otherwise)


def _is(value: SSAValue, number: float) -> Operation:
    return arith.CmpfOp(value, constant(number, value.type), "oeq")


def _short_of_infinity(monoid: Monoid, peak: SSAValue) -> Operation:
    """The infinity that stands for no elements stays."""
    largest = float(limits_of(peak.type).max)
    if monoid is Monoid.MAX:
        return arith.MinimumfOp(peak, constant(largest, peak.type))
    return arith.MaximumfOp(peak, constant(-largest, peak.type))


def _finite(peak: SSAValue) -> Operation:
    """To subtract an infinite one would give NaN, where the formula may have 0 or infinity."""
    return _short_of_infinity(Monoid.MAX, _short_of_infinity(Monoid.MIN, peak).results[0])


class _Weights:
    """Sums of weights that each slice keeps at most 1. A subclass says which factors those are."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.stream, self.terms = reading, reading.stream, reading.terms
        self.rescales: list[Callable[[Side], Term]] = []
        self.largest: list[Callable[[], Term]] = []
        """What the formula has for each weight that is 1 here."""
        self.is_masked = False
        self.like: Term | None = None

    def weigh(self, term: Term) -> Term | None:
        raise NotImplementedError

    def _merge(self, total: Term, *sides: Side) -> Term:
        def rescaled(side: Side) -> Term:
            factors = (Factor(self._as(each(side), total)) for each in self.rescales)
            return times(self.terms, side(total), *factors)

        return self.terms.apply(arith.AddfOp, *map(rescaled, sides))

    def _as(self, term: Term, like: Term) -> Term:
        return self.terms.apply(lambda x: converted(x, like.element), term)

    def _keeps_range(self, product: Product) -> bool:
        """Bounded weights keep one more factor in range. Two may need what was moved out."""
        totals = {member.op.results[0] for member in self.stream.members}
        is_normaliser = [
            divides and isinstance(term.head, Access) and term.head.value in totals
            for term, divides in product.moved
        ]
        return product.others < 2 or is_normaliser in ([], [True])

    def _unless_hidden(self, value: Term, masks: Sequence[Factor], like: Term) -> Term:
        """A sum that is masked all along is 0, even where the weights' divisor is."""
        terms, shown = self.terms, self.terms.number(1, like.element)
        for condition, is_inverted in masks:
            shown = terms.apply(
                lambda c, x, flip=is_inverted: arith.SelectOp(
                    c, *[x, constant(0, x.type)][:: -1 if flip else 1]
                ),
                condition,
                shown,
            )
        indices = tuple(
            index for index in self.reading.kept if index in like.indices + shown.indices
        )
        seen = self.stream.state("seen", Monoid.ADD, [terms.spread(shown, like)], indices)
        return terms.apply(lambda n, x: _choose(_is(n, 0), 0, x), seen, value)

    def total(self) -> Term:
        reading, terms, product = self.reading, self.terms, Product(self.reading, self.weigh)
        if reading.monoid is not Monoid.ADD or reading.operands[0].element not in ARITHMETIC_TYPES:
            raise Declined
        operands = [rest for each in reading.operands if (rest := product.rest(each))]
        inside = {index for each in operands for index in each.indices}
        if (
            not self.like
            or not self._keeps_range(product)
            or inside != {*reading.kept, *reading.reduced}
        ):
            raise Declined
        self.is_masked = bool(product.masks)
        total = self.stream.state("streamed", Monoid.ADD, operands, reading.kept, self._merge)
        # What was moved out goes to the largest weight first, as it does in the formula.
        first, *factors = [*(Factor(each()) for each in self.largest), *product.moved]
        wide = (Factor(self._as(term, total), divides) for term, divides in factors)
        value = terms.apply(arith.MulfOp, total, times(terms, self._as(first.term, total), *wide))
        if product.masks:
            return self._unless_hidden(value, product.masks, self.like)
        extents = [self.stream.extents[index] for index in reading.reduced]
        return terms.apply(lambda x: reduce(zero_if_empty, extents, x), value)


class _Exponentials(_Weights):
    def _peak(self, form: Linear) -> tuple[Term, Monoid]:
        wanted = _EXTREMES if form.factors else [_EXTREMES[form.number < 0]]
        for monoid in wanted:
            if peak := self.stream.leaders.get((form.source, monoid)):
                return peak, monoid
        raise Declined

    def weigh(self, term: Term) -> Term | None:
        reading, terms = self.reading, self.terms
        function = next((op for op in (math.ExpOp, math.Exp2Op) if op is term.op), None)
        if not function or not reading.depends(term) or reading.is_constant(term):
            return None
        form = reading.linear(term.operands[0], _EXTREMES)
        (peak, monoid), slope = self._peak(form), reading.slope(form)
        nothing, shift = monoid.identity(peak.element), terms.apply(_finite, peak)

        def weight(x: Term, slope: Term) -> Term:
            exponent = terms.apply(arith.SubfOp, x, shift)
            exponent = exponent if slope.number == 1 else terms.apply(arith.MulfOp, exponent, slope)
            return terms.apply(lambda y: function(y, _MAY_FLUSH), exponent)

        def top() -> Term:
            """A mask may hide an infinite peak. The sum is then 0, which no factor may spoil."""
            clamp = partial(_short_of_infinity, monoid)
            return terms.apply(clamp, peak) if self.is_masked else peak

        def rescale(side: Side) -> Term:
            if not form.factors:
                return weight(side(top()), slope)
            return terms.apply(
                lambda m, x: _choose(_is(m, nothing), 0, x), side(peak), weight(side(top()), kept)
            )

        if form.factors:  # The merge sees only summaries, so they carry the slope.
            if not set(slope.indices) <= set(peak.indices):
                raise Declined
            marked = terms.apply(lambda m, a: _choose(_is(m, nothing), -np.inf, a), peak, slope)
            kept = self.stream.state("slope", Monoid.MAX, [marked], peak.indices)
        self.rescales.append(rescale)
        self.largest.append(lambda: terms.again(term, reading.at(form, top())))
        self.like = form.source
        return weight(form.source, slope)


def _usable_scale(largest: SSAValue) -> Operation:
    """A number near it whose reciprocal is normal too."""
    tiny = float(limits_of(largest.type).tiny)
    above = arith.MaximumfOp(largest, constant(tiny, largest.type))
    return arith.MinimumfOp(above, constant(1 / tiny, largest.type))


class _Shares(_Weights):
    def weigh(self, term: Term) -> Term | None:
        terms, total = self.terms, self.stream.leaders.get((term, Monoid.ADD))
        if not total or self.like:
            return None
        largest = self.stream.state(
            "largest", Monoid.MAX, [terms.apply(math.AbsFOp, term)], total.indices
        )
        scale = terms.apply(_usable_scale, largest)
        inverse = terms.apply(lambda x: arith.DivfOp(constant(1, x.type), x), scale)
        self.rescales.append(lambda side: terms.apply(arith.MulfOp, side(scale), inverse))
        self.largest.append(lambda: scale)
        self.like = term
        return terms.apply(arith.MulfOp, term, inverse)


def _plus_product(a: SSAValue, b: SSAValue, c: SSAValue) -> Operation:
    return arith.AddfOp(a, arith.MulfOp(b, c))


def _moments(reading: Reading) -> Term:
    terms, stream, operands = reading.terms, reading.stream, reading.operands
    if (only := reading.open(operands[0])).op is arith.MulfOp and not operands[1:]:
        operands = list(only.operands) if only.operands[0] is only.operands[1] else operands
    if reading.monoid is not Monoid.ADD or operands[0] is not operands[-1]:
        raise Declined
    form = reading.linear(operands[0], (Monoid.ADD,))
    total = stream.leaders[form.source, Monoid.ADD]
    if form.factors or abs(form.number) != 1 or set(total.indices) != set(reading.kept):
        raise Declined
    count = stream.count(total)
    mean = terms.apply(
        lambda x, n: arith.DivfOp(x, arith.MaximumfOp(n, constant(1, n.type))), total, count
    )

    def moved(gap: Term, side: Side, first: Term, second: Term | None = None) -> Term:
        """A sum of distances, or of their squares, when each distance grows by `gap`."""
        new = terms.apply(_plus_product, side(first), side(count), gap)
        if second is None:
            return new
        return terms.apply(
            _plus_product, side(second), gap, terms.apply(arith.AddfOp, side(first), new)
        )

    def merge(state: Term, *sides: Side) -> Term:
        moments = [first] if state is first else [first, state]
        gaps = (terms.apply(arith.SubfOp, side(mean), mean) for side in sides)
        return terms.apply(
            arith.AddfOp, *(moved(x, side, *moments) for x, side in zip(gaps, sides, strict=True))
        )

    distance = terms.apply(arith.SubfOp, form.source, mean)
    first = stream.state("distances", Monoid.ADD, [distance], total.indices, merge)
    signed = first if form.number > 0 else terms.apply(arith.NegfOp, first)
    second = None
    if operands[1:]:
        second = stream.state("squares", Monoid.ADD, [distance] * 2, total.indices, merge)
    value = moved(reading.at(form, mean), lambda term: term, signed, second)
    if second:
        value = terms.apply(lambda x: arith.MaximumfOp(x, constant(0, x.type)), value)
    extents = [stream.extents[index] for index in reading.reduced]
    return terms.apply(lambda x: reduce(zero_if_empty, extents, x), value)


def _at_the_extreme(reading: Reading) -> Term:
    terms, stream, peaks = reading.terms, reading.stream, set[Term]()
    results = {terms.of(x.result): x.value for x in stream.members}

    def decided(hits: bool, part: Term) -> Term | None:
        if not reading.depends(part):
            return part
        if (opened := reading.open(part)) is not part:
            return terms.replaced(opened, partial(decided, hits))
        if not part.operands:
            raise Declined
        if (
            part.op is not arith.CmpfOp
            or dict(part.head.properties)["predicate"].value.data != _EQUAL
        ):
            return None
        for x, result in (part.operands, part.operands[::-1]):
            peak = results.get(reading.open(result))
            if peak and peak in (stream.leaders.get((x, monoid)) for monoid in _EXTREMES):
                peaks.add(peak)
                return (
                    terms.again(part, x, peak) if hits else terms.spread(terms.number(False, i1), x)
                )
        raise Declined

    hits, misses = (
        [terms.replaced(each, partial(decided, holds)) for each in reading.operands]
        for holds in (True, False)
    )
    inside = {index for each in misses for index in each.indices}
    if len(peaks) != 1 or inside != {*reading.kept, *reading.reduced}:
        raise Declined
    (peak,), missed = peaks, stream.state("missed", reading.monoid, misses, reading.kept)

    def merge(state: Term, *sides: Side) -> Term:
        def own(side: Side) -> Term:
            has_it = terms.apply(lambda a, b: arith.CmpfOp(a, b, "oeq"), side(peak), peak)
            return terms.apply(
                lambda c, hit, miss: arith.SelectOp(c, hit, miss), has_it, side(state), side(missed)
            )

        return terms.apply(reading.monoid.op(state.element), *map(own, sides))

    return stream.state("found", reading.monoid, hits, reading.kept, merge)


RULES: tuple[Callable[[Reading], Term], ...] = (
    lambda reading: _Exponentials(reading).total(),
    _moments,
    lambda reading: _Shares(reading).total(),
    _at_the_extreme,
)
"""Each adds the states that it needs, and gives the reduction's value from them."""
