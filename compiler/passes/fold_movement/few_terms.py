"""A reduction of a few terms is a map, so that the lanes can run along a long axis."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from itertools import product

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects import graph
from ...dialects.graph import Access, Affine, Monoid
from ..machines import Machine
from ..sizes import ZERO, Amount, Sizes
from .lowering import Replacement

MANY_RESULTS = 4096


def has_few_terms(op: Operation, sizes: Sizes, machine: Machine) -> Amount:
    is_product = isinstance(op, graph.ContractOp) and op.is_matrix_product
    if is_product or not isinstance(op, graph.ReduceOp | graph.ContractOp):
        return ZERO
    is_open = op.schedule == graph.Schedule() and not isinstance(op.parent_op(), graph.FoldOp)
    if not is_open or not op.is_plain:
        return ZERO
    terms, results = (sizes.product((op.extents[i] for i in x), op) for x in (op.reduced, op.kept))
    return (terms >= 1) & (terms <= machine.few_terms) & (results >= MANY_RESULTS)


@dataclass
class UnrollFewTerms(RewritePattern):
    """sum(x[i, c]) -> x[i, 0] + x[i, 1] + x[i, 2]"""

    machine: Machine
    sizes: Sizes

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, graph.ReduceOp | graph.ContractOp):
            return
        counts = [n for index in op.reduced if isinstance(n := op.extents[index], int)]
        if len(counts) < len(op.reduced) or not has_few_terms(op, self.sizes, self.machine):
            return
        new, element, operands = Replacement(op, rewriter), op.result.element, list[Access]()
        for position in product(*map(range, counts)):
            at = dict(zip(op.reduced, map(Affine.size, position), strict=True))
            for value, names in op.accesses:
                kept = tuple(name for name in names if name not in at)
                term = graph.GatherOp(value, [at.get(name, name) for name in names], kept)
                operands.append(Access(new.add(term, value.name_hint), kept))

        def total(*elements: SSAValue) -> SSAValue | Operation:
            factors = (elements[n :: len(op.inputs)] for n in range(len(op.inputs)))
            terms = (reduce(Monoid.MUL.op(element), each) for each in zip(*factors, strict=True))
            return reduce(op.monoid.op(element), terms)

        new.finish(new.add(graph.MapOp(operands, op.kept, total)))
