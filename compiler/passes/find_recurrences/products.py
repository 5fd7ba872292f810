"""A chunk as matrix products.

With `D(t, s)` the product of the gates after token s and before token t, a write `a uᵀ` at s adds
`P[t, s] u` to a read at t, where `P[t, s] = sum(b D(t, s) a)`. Reads that are fed back solve a
triangular system.

Both come of halving the chunk. Two tokens first part at some level, where s lies in the left half
of a block and t in the right. `D(t, s)` is then the gates' product from s to the middle, times that
from the middle to t. So there is no logarithm and no division, and any gate is safe. The system's
inverse is put together from those of the halves at the same levels.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import product
from typing import cast

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import f16, f32, i32
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import graph
from ...dialects.graph import Access, Extent, Indices
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.formulas import converted
from ...dialects.graph.partials import choose, minus, plus, times
from ..terms import Term
from .algebra import Factors, Read
from .stages import Form, Given, extents_of
from .tokens import TOKEN

EARLIER, _BETWEEN = "earlier", "between"
_PAIR = (TOKEN, EARLIER)
_UNIT_BITS = 2**23
"""The lowest bit of an f32's exponent."""
_INVERSE_BITS = 254 * _UNIT_BITS

Pair = tuple[Read, Factors]
"""A read, and the vector of a write."""


class Products(Form):
    narrow: Attribute | None = None
    """The type that factors are rounded to, for tensor cores."""

    @cached_property
    def values(self) -> dict[tuple[Factors, Read | None], Term]:
        """What each write has of each read, and with None of none."""
        found: dict[tuple[Factors, Read | None], list[Term]] = {}
        for along, summands in self.recurrence.writes.items():
            for factors, read in summands:
                found.setdefault((along, read), []).append(self.product(factors))
        return {key: self.total(parts) for key, parts in found.items()}

    @property
    def sources(self) -> list[Term]:
        vectors = [*self.recurrence.writes, *(x.weights or () for x in self.recurrence.reads)]
        terms = [self.gate(), *map(self.product, vectors), *self.values.values()]
        return list(dict.fromkeys(terms))

    def _rounded(self, factor: Term | Access) -> Term:
        return self.new.apply(lambda x: converted(converted(x, self.narrow), f32), factor)

    def _in_range(self, factor: Term | Access, kept: Indices) -> tuple[Term, Term]:
        """Scaled to what f16 holds, and the power of two that undoes that."""
        new, own = self.new, tuple(index for index in kept if index in factor.indices)
        exponents = new.tensor(new.apply(_exponent_bits, factor))
        largest = Access(new.add(graph.ReduceOp(graph.Monoid.MAX, exponents, own)), own)
        inverse = new.apply(lambda x: arith.SubiOp(constant(_INVERSE_BITS, i32), x), largest)
        down, up = (new.apply(lambda x: arith.BitcastOp(x, f32), x) for x in (inverse, largest))
        return new.apply(times, factor, down), up

    def multiply(self, left: Term | Access, right: Term | Access, kept: Indices) -> Term:
        """Only the vectors of reads and writes are known to be in the inputs' range."""
        if not self.narrow:
            return self.new.term_of(self.contract(left, right, kept))
        factors, scales = list[Term](), list[Term]()
        for factor in (left, right):
            is_vectors = self.recurrence.rows in factor.indices and len(
                {*factor.indices} & {*_PAIR}
            )
            if self.narrow == f16 and not is_vectors:
                factor, scale = self._in_range(factor, kept)
                scales.append(scale)
            factors.append(self._rounded(factor))
        total = self.new.term_of(self.contract(factors[0], factors[1], kept))
        return reduce(lambda a, b: self.new.apply(times, a, b), scales, total)

    def advance(
        self, given: Given, state: Access, reads: Sequence[Read], has_values: bool
    ) -> tuple[list[Access], Access]:
        return _Chunk(self, given, state, reads, has_values).run()


def _exponent_bits(x: SSAValue) -> Operation:
    """Those of a power of two whose inverse is normal too."""
    bits = arith.AndIOp(arith.BitcastOp(x, i32), constant(255 * _UNIT_BITS, i32))
    return arith.MinSIOp(
        arith.MaxSIOp(bits, constant(_UNIT_BITS, i32)), constant(253 * _UNIT_BITS, i32)
    )


def _flushed(x: SSAValue) -> SSAValue:
    """Subnormals are slow. This rounds them away, and unlike a select keeps the gradient at 0."""
    info = np.finfo(np.float32 if x.type == f32 else np.float64)
    shift = float(2 * info.tiny / info.eps)
    return minus(plus(x, shift), shift)


class _Chunk:
    def __init__(
        self, form: Products, given: Given, state: Access, wanted: Sequence[Read], has_values: bool
    ) -> None:
        self.form, self.new, self.state, self.wanted = form, form.new, state, wanted
        recurrence, self.extents = form.recurrence, extents_of(state)
        self.rows, self.columns = cast(Indices, (recurrence.rows, recurrence.columns))
        self.values = {x: given(term) for x, term in form.values.items() if x[1] or has_values}
        self.feedback = recurrence.feedback
        self.tokens: dict[str, Extent] = {TOKEN: form.symbol}
        self.square = self.tokens | {EARLIER: form.symbol}
        self.outputs = (TOKEN, self.columns)

        def vectors(factors: Factors) -> Access:
            rows = {self.rows: self.extents[self.rows]}
            return form.whole(given(form.product(factors)), self.tokens | rows)

        self.reads = {x: vectors(x.weights or ()) for x in (*self.feedback, *wanted)}
        self.writes = {along: vectors(along) for along, _ in self.values}
        self.gate = None if recurrence.gates == [()] else given(form.gate())
        self.is_per_row = bool(self.gate and self.rows in self.gate.indices)

    def _earlier(self, part: Term | Access, name: str = EARLIER) -> Term:
        """With its tokens under another name."""

        def leaf(term: Term) -> Term | None:
            if not isinstance(term.head, Access):
                return None
            indices = tuple(name if each == TOKEN else each for each in term.indices)
            return self.new.term_of(Access(term.head.value, indices))

        return self.new.terms.replaced(self.new.term_of(part), leaf)

    def _times(self, part: Term | Access, scale: Access | Term | None) -> Term:
        return self.new.apply(times, part, scale) if scale else self.new.term_of(part)

    def _inner_products(self, since: Access | None, until: Access | None) -> dict[Pair, Term]:
        return {
            (read, along): self.form.multiply(
                self._times(b, since), self._earlier(self._times(a, until)), _PAIR
            )
            for (read, b), (along, a) in product(self.reads.items(), self.writes.items())
        }

    def _where(self, holds: Term, part: Term | Access, otherwise: Access | None = None) -> Term:
        if otherwise:
            return self.new.apply(arith.SelectOp, holds, part, otherwise)
        return self.new.apply(lambda c, x: choose(c, x, 0), holds, part)

    def _join_inverses(
        self, inverse: dict[tuple[Read, Read], Access], fed: dict[Pair, Term]
    ) -> None:
        """`T + T N T`, where N has what each left half feeds to the reads of its right half."""
        form, reads = self.form, self.feedback
        halves = {key: form.load(each).value for key, each in inverse.items()}

        def matrix_product(left: dict, right: dict) -> dict[tuple[Read, Read], SSAValue]:
            def block(a: Read, b: Read) -> SSAValue:
                parts = [
                    form.contract(
                        Access(left[a, between], (TOKEN, _BETWEEN)),
                        Access(right[between, b], (_BETWEEN, EARLIER)),
                        _PAIR,
                    )
                    for between in reads
                ]
                return self.new.spread(self.new.total(parts), self.square)

            return {(a, b): block(a, b) for a, b in product(reads, reads)}

        def across(a: Read, b: Read) -> SSAValue:
            scales = ((along, x) for (along, read), x in self.values.items() if read == b)
            parts = [self._times(fed[a, along], self._earlier(x)) for along, x in scales]
            return self.new.spread(form.total(parts), self.square)

        crossing = {(a, b): across(a, b) for a, b in product(reads, reads)}
        corner = matrix_product(halves, matrix_product(crossing, halves))
        for key, memory in inverse.items():
            parts = (Access(each[key], _PAIR) for each in (halves, corner))
            form.store(self.new.apply(arith.AddfOp, *parts), memory)

    def _join_gates(self, level: SSAValue, at: Access, gates: list[Access]) -> None:
        """Each token's products since its block's start, until its end, and over all of it."""
        form, new = self.form, self.new

        def first_of_other(position: SSAValue, level: SSAValue) -> Operation:
            return arith.ShLIOp(arith.XOrIOp(arith.ShRSIOp(position, level), index(1)), level)

        other = new.tensor(new.apply(first_of_other, at, level))
        exists = new.tensor(new.apply(lambda x: arith.CmpiOp(x, index(form.symbol), "slt"), other))
        is_right = new.apply(lambda a, b: arith.CmpiOp(a, b, "sgt"), at, other)
        own = new.tensor(new.apply(arith.SelectOp, exists, other, at))
        (since, until, over), indices = map(form.load, gates), gates[0].indices
        picked = Access(new.add(graph.GatherOp(over.value, [own, *indices[1:]], indices)), indices)
        theirs = form.whole(
            new.apply(lambda c, x: choose(c, x, 1), exists, picked), extents_of(over)
        )
        theirs = form.load(form.buffer("other", theirs))

        def longer(part: Access) -> Term:
            return new.apply(lambda a, b: _flushed(times(a, b)), part, theirs)

        form.store(new.apply(arith.SelectOp, is_right, longer(since), since), gates[0])
        form.store(new.apply(arith.SelectOp, is_right, until, longer(until)), gates[1])
        form.store(longer(over), gates[2])

    def _levels(self) -> tuple[dict[Pair, Term], dict[tuple[Read, Read], Access], list[Access]]:
        """Each `P`, the blocks of the inverse, and the gates' three products for the chunk."""
        form, new = self.form, self.new
        at, earlier = (form.positions(name, form.symbol) for name in _PAIR)
        is_causal = new.apply(lambda t, s: arith.CmpiOp(t, s, "sgt"), at, earlier)
        # Stored, all of these are done before the state's products need the registers.
        inner = {} if self.is_per_row else self._inner_products(None, None)
        kept = {x: form.buffer("inner", form.whole(y, self.square)) for x, y in inner.items()}
        plain = {pair: form.load(memory) for pair, memory in kept.items()}
        if not self.gate and not self.feedback:
            return {pair: self._where(is_causal, x) for pair, x in plain.items()}, {}, []
        zeros, gates = form.whole(form.total([]), self.square), list[Access]()
        if self.gate:
            extents = self.tokens | (
                {self.rows: self.extents[self.rows]} if self.is_per_row else {}
            )
            ones = form.whole(form.product([]), extents)
            firsts = {"since": ones, "until": ones, "over": form.whole(self.gate, extents)}
            gates = [form.buffer(name, first) for name, first in firsts.items()]
        keys = product(self.reads, self.writes) if self.is_per_row else [None] * bool(gates)
        weights = {key: form.buffer("weights", zeros) for key in keys}
        inverse = {
            (a, b): form.buffer("inverse", form.identity(*_PAIR, form.symbol) if a == b else zeros)
            for a, b in product(self.feedback, repeat=2)
        }
        with new.counting(index((form.chunk - 1).bit_length()), "level") as level:

            def part_here(t: SSAValue, s: SSAValue, level: SSAValue) -> Operation:
                gap = arith.ShRSIOp(arith.XOrIOp(t, s), level)
                return arith.AndIOp(arith.CmpiOp(gap, index(1), "eq"), arith.CmpiOp(t, s, "sgt"))

            parts = new.apply(part_here, at, earlier, level)
            since, until = map(form.load, gates[:2]) if gates else (None, None)
            decay = None
            if self.is_per_row:
                pairs = here = self._inner_products(since, until)
            else:
                if since and until:
                    decay = new.apply(
                        lambda a, b: _flushed(times(a, b)), since, self._earlier(until)
                    )
                pairs, here = {x: self._times(y, decay) for x, y in plain.items()}, {None: decay}
            for key, memory in weights.items():
                form.store(self._where(parts, here[key], form.load(memory)), memory)  # pyright: ignore[reportArgumentType]
            self._join_inverses(inverse, {x: self._where(parts, y) for x, y in pairs.items()})
            if gates:
                self._join_gates(level, at, gates)
        found = {key: new.term_of(form.load(memory)) for key, memory in weights.items()}
        if not self.is_per_row:
            found = {
                x: self._where(is_causal, self._times(y, found.get(None))) for x, y in plain.items()
            }
        return found, {x: form.load(y) for x, y in inverse.items()}, list(map(form.load, gates))  # pyright: ignore[reportReturnType]

    def _rows(self, solved: dict[Read, Access]) -> dict[Factors, Access]:
        """What each write's vector is multiplied by, with as much as these reads add."""
        parts: dict[Factors, list[Term]] = {}
        for (along, read), scale in self.values.items():
            if not read or read in solved:
                parts.setdefault(along, []).append(self._times(scale, read and solved[read]))
        extents = self.tokens | {self.columns: self.extents[self.columns]}
        return {x: self.form.whole(self.form.total(y), extents) for x, y in parts.items()}

    def run(self) -> tuple[list[Access], Access]:
        form, new, state = self.form, self.new, self.state
        weights, inverse, gates = self._levels()
        since, until, over = gates or (None, None, None)
        before, after = (since, None) if self.is_per_row else (None, since)
        parts = [new.term_of(state)]
        if over:
            (first,) = new.rows([over.value], new.add(index(0)))
            parts = [self._times(state, Access(first, over.indices[1:]))]
        if self.columns not in self.extents:  # Only the gates' product is wanted.
            return [], form.whole(parts[0], self.extents)
        extents = self.tokens | {self.columns: self.extents[self.columns]}

        def read_with(read: Read, rows: dict[Factors, Access]) -> Term:
            old = form.multiply(self._times(self.reads[read], before), state, self.outputs)
            parts = (
                form.multiply(weights[read, x], self._earlier(y), self.outputs)
                for x, y in rows.items()
            )
            return new.total([self._times(old, after), *parts])

        unfed = self._rows({})
        known = {read: self._earlier(read_with(read, unfed)) for read in self.feedback}
        solved = {
            a: form.whole(
                new.total(form.multiply(inverse[a, b], known[b], self.outputs) for b in known),
                extents,
            )
            for a in self.feedback
        }
        rows = self._rows(solved)
        outputs = [solved.get(x) or form.whole(read_with(x, rows), extents) for x in self.wanted]
        scales = (until, None) if self.is_per_row else (None, until)
        for along, row in rows.items():
            left, right = map(self._times, (self.writes[along], row), scales)
            parts.append(form.multiply(left, right, state.indices))
        return outputs, form.whole(new.total(parts), self.extents)
