"""A chunk token by token, with one pass over the state for each.

That pass updates the state, reads it for this token's outputs, and reads it for the next token's
update.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from xdsl.dialects import arith
from xdsl.dialects.builtin import i1
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import SSAValue

from ...dialects import graph
from ...dialects.function import unit_stride_axis
from ...dialects.graph import Access, Loop, Place, Schedule, TensorType
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.scalar import identity
from ...dialects.recursion import reachable
from ..terms import Term
from .algebra import Factors, Read, guarded
from .stages import Form, Given, extents_of
from .tokens import TOKEN

_ROWS = 256
"""Of one tile of the state."""


def _multiply_add(a: SSAValue, b: SSAValue, c: SSAValue) -> arith.AddfOp:
    product = arith.MulfOp(a, b, arith.FastMathFlagsAttr([FastMathFlag.ALLOW_CONTRACT]))
    return arith.AddfOp(product, c)


def _lies_along_tokens(term: Term) -> bool:
    op = term.head.value.owner if isinstance(term.head, Access) else None
    if not isinstance(op, graph.GatherOp) or (unit := unit_stride_axis(op.source)) is None:
        return False
    return TOKEN in op.subscripts[unit].variables and len(term.indices) > 1


def _wide_guards(factors: Factors) -> list[Term]:
    """Those that hide only a part of a token."""
    return [x for x in factors if x.element == i1 and not set(x.indices) <= {TOKEN}]


class Steps(Form):
    @property
    def hides_by_zeros(self) -> bool:
        return any(each.element == i1 for each in self.recurrence.factors)

    @cached_property
    def _ways(self) -> list[Factors]:
        """The guards of each product by which a state reaches the next."""
        ways = self.recurrence.gates + [
            along + factors + (read.weights or ())
            for along, summands in self.recurrence.writes.items()
            for factors, read in summands
            if read
        ]
        return [tuple(x for x in dict.fromkeys(each) if x.element == i1) for each in ways]

    @property
    def is_sequential(self) -> bool:
        """A full matrix mixes the rows, and so cannot drop just some."""
        recurrence = self.recurrence
        return bool(recurrence.feedback) and recurrence.varies(self._ways, recurrence.rows)

    @property
    def keeps(self) -> Term | None:
        if self.is_sequential or not all(self._ways):
            return None
        return self.total(list(map(self.product, self._ways)))

    def _is_source(self, term: Term) -> bool:
        """What has columns is computed token by token, unless that would read across memory."""
        opened = self.new.terms.opened
        is_row = TOKEN in term.indices and self.recurrence.columns in term.indices
        if not is_row or not opened(term).operands:
            return True
        behind = reachable([opened(term)], lambda each: map(opened, each.operands))
        return not set(self.axes) <= set(term.indices) and any(map(_lies_along_tokens, behind))

    def _opened(self, term: Term) -> Term:
        def step(part: Term) -> Term | None:
            if self._is_source(part):
                return part
            return self._opened(self.new.terms.opened(part)) if not part.operands else None

        return self.new.terms.replaced(term, step)

    @cached_property
    def _products(self) -> dict[Factors | Term, Term]:
        """Of the numbers among the factors. A guard is its own key, and is applied last."""
        recurrence = self.recurrence
        summands = [x.factors for each in recurrence.writes.values() for x in each]
        vectors = [*recurrence.writes, *(x.weights or () for x in recurrence.reads)]
        products: dict[Factors | Term, Term] = {each: self.product(each) for each in vectors}
        for each in (*recurrence.gates, *summands):
            numbers = tuple(x for x in each if x.element == self.element)
            products |= {numbers: self.product(numbers)}
            products |= {x: x for x in each if x.element != self.element}
        products |= {x: x for each in vectors for x in _wide_guards(each)}
        return {factors: self._opened(term) for factors, term in products.items()}

    @property
    def sources(self) -> list[Term]:
        found = reachable(
            self._products.values(), lambda x: () if self._is_source(x) else x.operands
        )
        return list(filter(self._is_source, found))

    def _staged(self, given: Given) -> dict[Term, Term]:
        """Where tokens are adjacent in memory, a chunk is turned once."""
        staged: dict[Term, Term] = {}
        for term in self.sources:
            staged[term] = part = given(term)
            is_turned = TOKEN not in part.indices and len(part.indices) > 1
            if is_turned or _lies_along_tokens(self.new.terms.opened(term)):
                order = tuple(x for x in (TOKEN, *self.axes) if x in part.indices)
                self.new.add(copy := graph.MapOp([self.new.tensor(part)], order, identity))
                copy.set_schedule(Schedule(Place.KERNEL))
                staged[term] = self.new.term_of(copy.result)
        return staged

    def advance(
        self, given: Given, state: Access, reads: Sequence[Read], has_values: bool
    ) -> tuple[list[Access], Access]:
        return _Walk(self, self._products, self._staged(given), state, has_values).run(reads)


class _Walk:
    def __init__(
        self,
        form: Steps,
        products: dict[Factors | Term, Term],
        sources: dict[Term, Term],
        state: Access,
        has_values: bool,
    ) -> None:
        self.form, self.new, self.recurrence = form, form.new, form.recurrence
        self.products, self.sources, self.has_values = products, sources, has_values
        self.state, self.extents = state, extents_of(state)
        self.kept = {x: n for x, n in self.extents.items() if x != self.recurrence.rows}

    def _at(self, factors: Factors | Term, token: SSAValue) -> Term:
        def row(term: Term) -> Term | None:
            if (part := self.sources.get(term)) is None or TOKEN not in part.indices:
                return part
            value, indices = self.new.tensor(part)
            if indices == (TOKEN,):
                return self.new.term_of(graph.ReadOp(value, [token]).result)
            cuts = [graph.Cut(token) if each == TOKEN else None for each in indices]
            view = self.new.add(graph.ViewOp(value, cuts), value.name_hint)
            return self.new.term_of(Access(view, tuple(x for x in indices if x != TOKEN)))

        return self.new.terms.replaced(self.products[factors], row)

    def _scaled(self, factors: Factors, token: SSAValue, tensor: Access | None) -> Term:
        numbers = tuple(x for x in factors if x.element == self.form.element)
        parts = [self._at(numbers, token)] * bool(numbers or not tensor)
        parts += [self.new.term_of(tensor)] if tensor else []
        guards = [self._at(x, token) for x in factors if x not in numbers]
        return guarded(self.new, self.form.product(parts), guards)

    def _hidden(self, term: Term | Access, factors: Factors, token: SSAValue) -> Term:
        """A vector that is 0 in places would let the other's NaN through there."""
        guards = [self._at(x, token) for x in _wide_guards(factors)]
        return guarded(self.new, self.new.term_of(term), guards)

    def _factors(self, read: Read, token: SSAValue, state: Access) -> tuple[Access, Access]:
        weights, rows = self._at(read.weights or (), token), self.recurrence.rows
        extents = {x: n for x, n in self.extents.items() if x in (rows, *weights.indices)}
        seen = self._hidden(state, read.weights or (), token)
        return self.form.whole(weights, extents), self.new.tensor(seen)

    def _updated(self, state: Access, token: SSAValue, ahead: dict[Read, Access]) -> Access:
        form, new = self.form, self.new
        total = form.total([self._scaled(gate, token, state) for gate in self.recurrence.gates])
        for along, summands in self.recurrence.writes.items():
            rows: dict[Factors, list[Term]] = {}
            for factors, read in (x for x in summands if x.read or self.has_values):
                part = self._scaled(factors, token, form.load(ahead[read]) if read else None)
                rows.setdefault(tuple(_wide_guards(along and along + factors)), []).append(part)
            for guards, parts in rows.items():
                row = form.total(parts)
                if self.recurrence.rows and not row.is_scalar:  # The pass overwrites its source.
                    row = form.load(form.buffer("row", form.whole(row, self.kept)))
                vector, row = self._at(along, token), new.term_of(row)
                if guards:
                    row = self._hidden(form.product([vector, row]), guards, token)
                is_fused = along and not guards
                total = self._fused([vector, row, total]) if is_fused else form.total([total, row])
        return form.whole(total, self.extents)

    def _fused(self, operands: list[Term]) -> Term:
        """As one map, so that its product is never apart from its sum."""
        tensors = [self.new.tensor(each) for each in operands]
        kept = tuple(x for x in self.extents if any(x in each.indices for each in tensors))
        return self.new.term_of(
            Access(self.new.add(graph.MapOp(tensors, kept, _multiply_add)), kept)
        )

    def _sweep(
        self, state: Access, memory: Access, factors: list[tuple[Access, Access]]
    ) -> list[Access]:
        """Store a state, and sum it with some weights in the same loops."""
        sums = [self.form.contract(*each, tuple(self.kept)) for each in factors]
        if not sums or not self.kept:
            self.form.store(state, memory)
            return sums
        self.new.add(root := graph.MapOp([state], state.indices, identity))
        self.new.store(root.outputs, [memory.value])
        for each in sums:
            each.value.owner.set_schedule(Schedule(Place.JOINED))  # pyright: ignore[reportAttributeAccessIssue]
        loops = (*map(Loop, self.kept), Loop(state.indices[0], _ROWS))
        root.set_schedule(Schedule(Place.KERNEL, loops=loops))
        return sums

    def run(self, wanted: Sequence[Read]) -> tuple[list[Access], Access]:
        form, new = self.form, self.new
        reads = dict.fromkeys([*self.recurrence.feedback, *wanted])
        summed = [read for read in reads if read.weights is not None]
        outputs: dict[Read, Access] = {}
        for read in wanted:
            extents = {TOKEN: form.symbol, **(self.kept if read in summed else self.extents)}
            kind = TensorType.of(extents.values(), form.element)
            outputs[read] = Access(new.add(graph.AllocOp(kind), "reads"), tuple(extents))
        memory, first, count = form.buffer("state", self.state), index(0), index(form.symbol)
        ahead = {
            read: form.buffer(
                "ahead",
                form.contract(*self._factors(read, first, form.load(memory)), (*self.kept,)),
            )
            for read in summed
            if not read.is_after
        }
        last = new.add(arith.SubiOp(count, index(1)), "last")

        def emit(read: Read, value: Access) -> None:
            if read in outputs:
                new.store([value.value], new.rows([outputs[read].value], token))

        with new.counting(count, "token") as token:
            following = new.add(arith.MinSIOp(arith.AddiOp(token, index(1)), last), "next")
            emit(Read(None), state := form.load(memory))
            for read, buffer in ahead.items():
                emit(read, form.load(buffer))
            emit(Read(None, is_after=True), state := self._updated(state, token, ahead))
            factors = [self._factors(x, token if x.is_after else following, state) for x in summed]
            for read, total in zip(summed, self._sweep(state, memory, factors), strict=True):
                emit(read, total) if read.is_after else form.store(total, ahead[read])
        return list(map(form.load, outputs.values())), form.load(memory)
