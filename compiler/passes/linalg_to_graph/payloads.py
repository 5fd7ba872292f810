"""The reductions that find what came with an extreme: the extreme, then the steps that have it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation, SSAValue

from ...dialects.graph import Extent, Monoid
from ...dialects.graph.arithmetic import extent_value
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.graph.formulas import remainder
from .reductions import Reduction, lower_reduction
from .selections import Keep, Nan, Payload
from .terms import Term, TermBuilder

_MONOIDS = {
    **dict.fromkeys((Keep.FIRST, Keep.LEAST), Monoid.MIN),
    **dict.fromkeys((Keep.LAST, Keep.GREATEST), Monoid.MAX),
}


def _is_nan(x: SSAValue) -> Operation:
    return arith.CmpfOp(x, x, "une")


def _comparison(order: str) -> Callable[[SSAValue, SSAValue], Operation]:
    def compare(a: SSAValue, b: SSAValue) -> Operation:
        if a.type in FLOAT_TYPES:
            return arith.CmpfOp(a, b, f"o{order}")
        return arith.CmpiOp(a, b, order if order == "eq" else f"s{order}")

    return compare


@dataclass
class PayloadLowering:
    builder: TermBuilder
    how: Payload
    loops: dict[int, Extent]
    elements: Term
    values: Term
    start: Term
    value_at: Callable[[dict[int, Term]], Term] | None
    """The value from the reduced loops' positions, where that is all it takes."""

    def _select(self, condition: Term, taken: Term, other: Term) -> Term:
        return self.builder.apply("chosen", arith.SelectOp, condition, taken, other)

    def _compare(self, order: str, a: Term, b: Term) -> Term:
        return self.builder.apply("test", _comparison(order), a, b)

    def _identity(self, monoid: Monoid, like: Term) -> Term:
        return self.builder.constant(monoid.identity(like.element), like.element)

    def _reduce(self, monoid: Monoid, terms: Term, mask: Term | None = None) -> Term:
        how, start = Reduction(monoid, (), monoid.op(terms.element)), self._identity(monoid, terms)
        masked = self._select(mask, terms, start) if mask else terms
        return lower_reduction(self.builder, how, masked, start, self.loops)

    def _length(self, loop: int) -> Term:
        """Never 0, since positions are divided by it."""
        return self.builder.scalar(arith.MaxSIOp(extent_value(self.loops[loop]), extent_value(1)))

    @cached_property
    def _steps(self) -> Term:
        """The number of each step, in the order of the loops."""
        builder = self.builder
        (_, steps), *inner = ((n, builder.positions(n, size)) for n, size in self.loops.items())
        for loop, positions in inner:
            steps = builder.apply("steps", arith.MuliOp, steps, self._length(loop))
            steps = builder.apply("steps", arith.AddiOp, steps, positions)
        return steps

    def _value_of(self, step: Term) -> Term:
        if not self.value_at:
            return self._reduce(Monoid.MAX, self.values, self._compare("eq", self._steps, step))
        (outermost, *inner), positions = self.loops, dict[int, Term]()
        for loop in reversed(inner):
            length, modulo = self._length(loop), remainder(arith.FloorDivSIOp)
            positions[loop] = self.builder.apply("position", modulo, step, length)
            step = self.builder.apply("position", arith.FloorDivSIOp, step, length)
        return self.builder.widen(self.value_at({outermost: step, **positions}))

    def _among(self, hits: Term, keep: Keep) -> tuple[Term, Term]:
        """The payload of the steps that hit, and that of the start and those together."""
        builder, monoid = self.builder, _MONOIDS[keep]
        if keep in (Keep.LEAST, Keep.GREATEST):
            value = self._reduce(monoid, self.values, hits)
            return value, builder.apply("tied", monoid.op(value.element), self.start, value)
        value = self._value_of(step := self._reduce(monoid, self._steps, hits))
        if keep is Keep.FIRST:
            return value, self.start
        is_none = self._compare("lt", step, builder.constant(0, IndexType()))
        return value, self._select(is_none, self.start, value)

    def _peak_and_hits(self) -> tuple[Term, Term]:
        """The extreme of the steps that count, and which of them have it."""
        builder, elements, monoid = self.builder, self.elements, self.how.extreme.monoid
        if self.how.nan is not Nan.STOPS:
            how, start = self.how.extreme.reduction, self._identity(monoid, elements)
            peak = lower_reduction(builder, how, elements, start, self.loops)
            return peak, self._compare("eq", elements, peak)
        stop = self._reduce(Monoid.MIN, self._steps, builder.apply("is_nan", _is_nan, elements))
        counts = self._compare("lt", self._steps, stop)
        hits = self._compare("eq", elements, peak := self._reduce(monoid, elements, counts))
        if self.how.ties is Keep.FIRST:  # One that counts comes before any that does not.
            return peak, hits
        return peak, builder.apply("hits", arith.AndIOp, hits, counts)

    def lower(self, first_extreme: Term) -> Term:
        builder, how, monoid = self.builder, self.how, self.how.extreme.monoid
        peak, hits = self._peak_and_hits()
        of_nans = None
        if how.nan is Nan.WINS:
            nans = builder.apply("is_nan", _is_nan, self.elements)
            if how.nan_ties is how.ties:  # One reduction then serves both.
                hits = nans = builder.apply("hits", arith.OrIOp, hits, nans)
            of_nans = self._among(nans, how.nan_ties)
        value, tied = self._among(hits, how.ties)
        is_better = self._compare("gt" if monoid is Monoid.MAX else "lt", peak, first_extreme)
        otherwise = self._select(self._compare("eq", peak, first_extreme), tied, self.start)
        result = self._select(is_better, value, otherwise)
        if not of_nans:
            return result
        value, tied = of_nans
        with_nan = self._select(builder.apply("is_nan", _is_nan, first_extreme), tied, value)
        return self._select(builder.apply("is_nan", _is_nan, peak), with_nan, result)
