"""Cotangents as terms, which become maps and sums only once they are whole."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping
from functools import reduce
from math import inf

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnknownLoc, i64
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import graph
from ...dialects.graph import Access, Extent, Indices, MapOp, Monoid
from ...dialects.graph.adjoint import Part
from ...dialects.graph.arithmetic import PURE_SCALAR_OPS, extent_value
from ...dialects.graph.formulas import converted
from ...dialects.graph.partials import choose, compare, divided, times
from ...dialects.graph.scalar import attach
from ..base import sources_of, users
from ..builders import BufferBuilder
from ..terms import Term, TermBuilder, Terms, scalar_of
from ..windows import WindowBuilder

Extents = Mapping[str, Extent]


def stamp(block: Block, source: Operation) -> None:
    """New ops point at the line that they come of."""
    for op in block.walk():
        if isinstance(op.location, UnknownLoc):
            op.location = source.location


def is_sum(value: SSAValue) -> bool:
    op = value.owner
    return isinstance(op, graph.ReduceOp | graph.ContractOp) and op.monoid is Monoid.ADD


class Expressions(WindowBuilder, BufferBuilder):
    def __init__(self) -> None:
        super().__init__()
        self.terms = Terms()
        self._builders: dict[Block, TermBuilder] = {}

    def add(self, thing: Operation | SSAValue, name: str | None = None) -> SSAValue:
        return super().add(thing, name or SSAValue.get(thing).name_hint)

    def comes_of_a_sum(self, tensor: Access) -> bool:
        return any(is_sum(each.value) for each in sources_of(tensor))

    def term_of(self, part: Part) -> Term:
        if isinstance(part, Term):
            return part
        if isinstance(part, Access):
            return self.terms.of(part)
        if isinstance(part.owner, arith.ConstantOp):
            return self.terms.like(part.owner)
        return self.terms.leaf(self.add(part), part.type, ())

    def apply(self, formula: Callable[..., Operation | SSAValue], *operands: Part) -> Term:
        return self.terms.apply(formula, *map(self.term_of, operands))

    def tensor(self, part: Part) -> Access:
        builder = self._builders.setdefault(self.block, TermBuilder())
        result = builder.tensor(self.term_of(part))
        for op in builder.ops:
            attach(op, self.block)
        builder.ops.clear()
        return result

    def element(self, part: Part) -> SSAValue:
        """Of a part with no indices."""
        term = self.term_of(part)
        if term.is_scalar:
            return self.add(scalar_of(term))
        return self.add(graph.ReadOp(self.tensor(term).value))

    def spread(self, part: Part, extents: Extents) -> SSAValue:
        term, indices = self.term_of(part), tuple(extents)
        given = [] if term.is_scalar else [self.tensor(term)]
        if given and given[0].indices == indices:
            return given[0].value
        lacking = [index for index in indices if index not in term.indices]
        iotas = [Access(self.add(graph.IotaOp(extents[index])), (index,)) for index in lacking]
        body = (lambda x, *_: x) if given else (lambda *_: scalar_of(term))
        return self.add(MapOp([*given, *iotas], indices, body))

    def total(self, parts: Iterable[Part]) -> Term:
        terms = sorted(map(self.term_of, parts), key=lambda each: len(each.indices))
        return reduce(lambda a, b: self.apply(arith.AddfOp, a, b), terms)

    def summed(self, part: Part, kept: Indices, extents: Extents) -> Term:
        """Over the other extents. What is the same along those stays outside the sum."""
        term = self.term_of(part)
        repeats = [n for index, n in extents.items() if index not in (*kept, *term.indices)]
        total = self._summed(term, kept)
        for extent in repeats:
            total = self.apply(
                lambda x, n=extent: times(x, converted(converted(extent_value(n), i64), x.type)),
                total,
            )
        return total

    def _summed(self, term: Term, kept: Indices) -> Term:
        if set(term.indices) <= set(kept):
            return term
        varies = [not set(each.indices) <= set(kept) for each in term.operands]
        is_scaled = term.op is arith.MulfOp or (term.op is arith.DivfOp and varies[0])
        if term.op is arith.NegfOp or (is_scaled and not all(varies)):
            return self.terms.again(term, *(self._summed(x, kept) for x in term.operands))
        indices = tuple(index for index in kept if index in term.indices)
        if term.op is arith.MulfOp:
            left, right = map(self.tensor, term.operands)
            op = graph.ContractOp(left, right, indices)
        else:
            op = graph.ReduceOp(Monoid.ADD, self.tensor(term), indices)
        return self.terms.of(Access(self.add(op, "total"), indices))

    def opened(self, term: Term) -> Term:
        """A tensor or a scalar, as the step that makes it."""
        term = self.terms.opened(term)
        step = term.head.owner if isinstance(term.head, SSAValue) else None
        if isinstance(step, PURE_SCALAR_OPS):
            return self.terms.like(step, *map(self.term_of, step.operands))
        return term

    def _before_casts(self, term: Term) -> Term:
        """Those to 16 bits and back."""
        wide = self.opened(term)
        narrow = self.opened(wide.operands[0]) if wide.op is arith.ExtFOp else wide
        is_rounded = narrow.op is arith.TruncFOp and narrow.operands[0].element == term.element
        return narrow.operands[0] if is_rounded else term

    def _as_quotient(self, term: Term, depth: int = 4) -> tuple[Term, Term] | None:
        term = self.opened(term)
        if term.op is arith.DivfOp:
            return term.operands[0], term.operands[1]
        if not depth or term.op not in (arith.AddfOp, arith.NegfOp):
            return None
        parts = [x for each in term.operands if (x := self._as_quotient(each, depth - 1))]
        if len(parts) < len(term.operands) or parts[0][1] is not parts[-1][1]:
            return None
        return self.terms.again(term, *(numerator for numerator, _ in parts)), parts[0][1]

    def _known_quotient(self, term: Term, divisor: Term, ops: Container[Operation]) -> Term | None:
        """The tensor in which the program itself divides them."""
        wanted = self.apply(arith.DivfOp, term, divisor)
        for op in users(term.head.value) if isinstance(term.head, Access) else ():
            if isinstance(op, MapOp) and op in ops:
                own = next(x.indices for x in op.accesses if x.value is term.head.value)
                names = dict(zip(own, term.indices, strict=True))
                if set(op.kept) == set(own):
                    known = self.terms.of(
                        Access(op.outputs[0], tuple(map(names.__getitem__, op.kept)))
                    )
                    if self.terms.opened(known) is wanted:
                        return known
        return None

    def times_weight(self, cotangent: Term, weight: Term, ops: Container[Operation]) -> Term:
        """(n / d) w as n (w / d), where an exponential goes into its own divisor.

        That is finite where the weight is not, and a softmax has the quotient among its `ops`.
        """
        if quotient := self._as_quotient(cotangent):
            numerator, divisor = quotient
            whole = self.opened(self._before_casts(divisor))
            terms = whole.operands if whole.op is arith.AddfOp else ()
            if own := next((x for x in terms if self._before_casts(x) is weight), None):
                share = self.apply(
                    lambda w, d: choose(compare(w, inf, "oeq"), 1, divided(w, d)), own, divisor
                )
                return self.apply(times, numerator, share)
            if share := self._known_quotient(weight, divisor, ops):
                return self.apply(times, numerator, share)
        return self.apply(times, cotangent, weight)
