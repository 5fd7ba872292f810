"""What mends a scan that has met an infinity or a NaN.

Matrix products hide a token with a factor of 0, which hides no NaN. They hide none from the last
state either, so one look at that tells whether all tokens have to be done again, one by one.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from ...dialects import graph
from ...dialects.graph import Access
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.attributes import working_type
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import by_default
from ...dialects.graph.partials import compare
from ..expressions import Expressions
from ..terms import Term
from .algebra import Factors, Read, guarded
from .stages import Form, Given, extents_of


def is_not_finite(new: Expressions, tensor: SSAValue) -> SSAValue:
    """Whether it has an infinity or a NaN."""

    def mark(x: SSAValue) -> arith.ExtUIOp:
        size = math.AbsFOp(converted(x, working_type(x.type)))
        return arith.ExtUIOp(compare(size.result, inf, "ueq"), i32)

    most = new.tensor(new.apply(mark, by_default(tensor)))
    if most.indices:
        most = Access(new.add(graph.ReduceOp(graph.Monoid.MAX, most, ())), ())
    holds = new.apply(lambda x: arith.CmpiOp(x, constant(0, i32), "sgt"), most)
    return new.add(new.element(holds), "is_not_finite")


def one_token(form: Form, given: Given, state: Access) -> tuple[list[Access], Access]:
    """Its outputs, and the next state. A guard hides all of its product, as in the loop."""
    new, recurrence, extents = form.new, form.recurrence, extents_of(state)
    rows = {axis: n for axis, n in extents.items() if axis == recurrence.rows}
    kept = tuple(axis for axis in extents if axis not in rows)

    def scaled(factors: Factors, tensors: Sequence[Access]) -> Term:
        own = list(map(given, factors))
        numbers = [x for x in own if x.element == form.element]
        return guarded(new, form.product([*numbers, *map(new.term_of, tensors)]), own)

    def summed(read: Read) -> Access:
        weights = list(map(given, read.weights or ()))
        vector = form.whole(form.product(weights), rows)
        total = form.contract(vector, guarded(new, new.term_of(state), weights), kept)
        # Streamed with another, it would take the state out of the registers.
        total.value.owner.set_schedule(graph.Schedule(graph.Place.KERNEL))  # pyright: ignore[reportAttributeAccessIssue]
        return total

    reads = {read: summed(read) for read in recurrence.reads}
    parts = [scaled(gate, [state]) for gate in recurrence.gates]
    for along, summands in recurrence.writes.items():
        parts += [scaled(x + along, [reads[read]] if read else []) for x, read in summands]
    return [reads[read] for read in recurrence.outputs], form.whole(form.total(parts), extents)
