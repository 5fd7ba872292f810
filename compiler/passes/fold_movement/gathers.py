"""Gathers in their plainest form: affine where positions allow, and views where those are even."""

from __future__ import annotations

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...dialects import graph
from ...dialects.function import is_writable
from ...dialects.graph import Access, Affine
from ...dialects.graph.scalar import identity, yielded
from ..base import fusable_map
from ..windows import Window, polynomial_of, size_of
from .lowering import Replacement

_DEEPEST = 8


def _as_affine(new: Replacement, access: Access, depth: int = _DEEPEST) -> Affine | None:
    """A tensor of positions, in terms of its indices and of the tensors that it is made of."""
    if isinstance(access.value.owner, graph.IotaOp):
        return Affine.of(access.indices[0])
    whole = Affine.of(access) if access.element == IndexType() else None
    if not depth or not access.indices or not (op := fusable_map(access.value)):
        return whole
    elements = zip(op.body.block.args, op.accesses_under(access.indices), strict=True)
    known: dict[SSAValue, Affine | None] = {
        x: _as_affine(new, each, depth - 1) for x, each in elements if x.uses
    }

    def look_up(scalar: SSAValue) -> Affine | None:
        if scalar not in known:
            known[scalar] = new.term(scalar) if scalar.type == IndexType() else size_of(scalar)
        return known[scalar]

    for each in list(op.body.block.ops)[:-1]:
        if isinstance(each, graph.ReadOp):
            return whole
        operands = [x for x in map(look_up, each.operands) if x]
        is_known = len(operands) == len(each.operands)
        known[each.results[0]] = polynomial_of(each, operands) if is_known else None
    return look_up(yielded(op.body)[0]) or whole


def _is_in_fold(op: Operation) -> bool:
    return isinstance(op.parent_op(), graph.FoldOp)


class AbsorbPositions(RewritePattern):
    """x[map(16 * ids[t] + iota[j])] -> x[16 * ids[t] + j]"""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.GatherOp, rewriter: PatternRewriter, /) -> None:
        new, window = Replacement(op, rewriter), Window.of(op)
        subscripts = tuple(
            each.substituted(lambda x: _as_affine(new, x) if isinstance(x, Access) else x)
            for each in window.subscripts
        )
        if subscripts != window.subscripts and op.schedule == graph.Schedule():
            new.finish(new.add(window._replace(subscripts=subscripts).gather(op.source, op.guard)))
        else:
            new.block.drop_all_references()


class GatherAsView(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.GatherOp, rewriter: PatternRewriter, /) -> None:
        if op.padded or op.guard or _is_in_fold(op) or op.schedule != graph.Schedule():
            return
        new = Replacement(op, rewriter)
        if not (view := new.view(op.source, Window.of(op))):
            return
        value = new.add(graph.LoadOp(view.value)) if is_writable(view.value) else view.value
        if view.indices != op.kept:
            value = new.add(graph.MapOp([Access(value, view.indices)], op.kept, identity))
        new.finish(value)
