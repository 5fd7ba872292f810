"""Cotangents that are regrouped by what the program makes a value of, so that they stay finite."""

from __future__ import annotations

from collections.abc import Container
from math import inf

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from ...dialects.graph import Access, MapOp
from ...dialects.graph.arithmetic import PURE_SCALAR_OPS
from ...dialects.graph.partials import choose, compare, divided, times
from ..base import is_sum, sources_of, users
from ..expressions import Expressions
from ..terms import Term


class Quotients(Expressions):
    def comes_of_a_sum(self, tensor: Access) -> bool:
        return any(is_sum(each.value) for each in sources_of(tensor))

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
