"""One structured op: its operands under their maps, its body, and its reductions."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from functools import partial, reduce
from math import isnan
from typing import Any

from xdsl.dialects import arith, cf, scf, tensor
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
)

from ...dialects import graph
from ...dialects.assembly import require
from ...dialects.graph.arithmetic import constant_value, extent_value, predicate_of
from ...dialects.linalg import IndexOp, indexing_maps
from .affine import formula_of, linear
from .payloads import PayloadLowering
from .polynomials import ONE
from .reductions import Reduction, lower_reduction, match_reduction
from .scalars import evaluate, refusals_at
from .selections import Payload, Selections
from .sizes import Sizes
from .terms import Term, TermBuilder, term_of

_OF_POSITIONS = {
    "linalg.index",
    *(f"arith.{x}" for x in ("constant", "index_cast", "extsi", "trunci", "addi", "subi", "muli")),
}
"""Ops that are safe at any position, even one past the end."""

Loops = dict[int, graph.Extent]


class Structured:
    """In `known`, and in the results, a tensor's term has its axes for loops."""

    def __init__(
        self,
        op: Operation,
        block: Block,
        sizes: Sizes,
        known: Mapping[SSAValue, Term],
        live: Collection[SSAValue],
    ) -> None:
        self.op, self.sizes, self.known = op, sizes, known
        self.builder, self.body = TermBuilder(block, op), op.regions[0].block
        self.maps = indexing_maps(op)
        self.extents = {loop: sizes.extent(op, loop) for loop in range(self.maps[0].num_dims)}
        self.results = [result for result in op.results if result in live]
        self.totals = [self.body.args[each.index - len(op.results)] for each in self.results]
        assert self.body.last_op
        self.yielded = [self.body.last_op.operands[each.index] for each in self.results]
        self.counters: dict[int, Term] = {}
        """The loops that run one step at a time."""
        self.terms: dict[SSAValue, Term] = {}
        self.parts: dict[int, list[int]] = {}
        """The loops that stand in for one along merged axes."""
        for loop, extents in self._merged_loops().items():
            first = max(self.extents) + 1
            self.parts[loop] = list(range(first, first + len(extents)))
            self.extents |= dict(zip(self.parts[loop], extents, strict=True))
            del self.extents[loop]

    def _merged_loops(self) -> dict[int, list[graph.Extent]]:
        """Exporters merge axes to fit a named op. If all operands agree, it runs on the parts."""
        found: dict[int, list[graph.Extent]] = {}
        for operand, element, each in zip(self.op.operands, self.body.args, self.maps, strict=True):
            term = self.known.get(operand) if element.uses else None
            for axis, extents in term.parts.items() if term else ():
                if not isinstance(position := each.results[axis], AffineDimExpr):
                    return {}
                if found.setdefault(position.position, extents) != extents:
                    return {}
        merged = {loop: extents for loop, extents in found.items() if len(extents) > 1}
        kept = self.maps[len(self.maps) - len(self.op.results) :]
        is_kept = all(merged.keys() <= each.used_dims() for each in kept)
        is_plain = all(
            each.is_projected_permutation(allow_zero_in_results=True) for each in self.maps
        )
        is_placed = any(op.name == "linalg.index" for op in self.body.ops)
        return merged if is_kept and is_plain and not is_placed else {}

    def _check(self, op: cf.AssertOp) -> None:
        totals = self.body.args[len(self.body.args) - len(self.op.results) :]
        with refusals_at(op):
            is_free = self._needed([op.arg]).isdisjoint(totals)
            require(is_free, "the condition must not depend on the outs")
        (holds,) = self._evaluate([op.arg])
        for loop, extent in self.extents.items():
            if loop not in holds.loops and (isinstance(extent, str) or not extent):
                is_empty = self.builder.scalar(
                    arith.CmpiOp(extent_value(extent), extent_value(0), "eq")
                )
                holds = self.builder.apply("holds", arith.OrIOp, holds, is_empty)
        TermBuilder(self.builder.block, op).check_all(holds, op.msg.data)

    def lower(self) -> dict[SSAValue, Term]:
        for op in self.body.ops:
            if isinstance(op, cf.AssertOp):
                self._check(op)
        axes = [self._result_axes(total.index) for total in self.totals]
        reduced = [{n: size for n, size in self.extents.items() if n not in each} for each in axes]
        results = self._at_once(reduced)
        if results is None:
            results = self._step_by_step(reduced)
        return {
            result: self._on_axes(term, each, self.sizes.shape(result))
            for result, term, each in zip(self.results, results, axes, strict=True)
        }

    def _on_axes(self, term: Term, axes: dict[int, int], shape: Sequence[graph.Extent]) -> Term:
        wanted = {axes[loop] for loop in term.loops}
        if not any(axes[parts[0]] in wanted for parts in self.parts.values()):
            return Term(term.value, tuple(axes[loop] for loop in term.loops))
        extents = {loop: self.extents[loop] for loop, axis in axes.items() if axis in wanted}
        finer = Term(
            self.builder.spread(term, extents).value, tuple(map(axes.__getitem__, extents))
        )
        return self.builder.merged(finer, shape)

    def _result_axes(self, number: int) -> dict[int, int]:
        """The axis along which each loop runs."""
        axes: dict[int, int] = {}
        for axis, position in enumerate(self.maps[number].results):
            if isinstance(position, AffineDimExpr) and position.position not in axes:
                axes[position.position] = axis
            else:
                require(
                    position == AffineConstantExpr(0)
                    and self.sizes.extent(self.op.operands[number], axis) == 1,
                    f"each axis of a result needs a loop of its own, unlike in {self.maps[number]}",
                )
        return {part: axis for loop, axis in axes.items() for part in self.parts.get(loop, [loop])}

    def _position(self, expression: AffineExpr) -> Term:
        if isinstance(expression, AffineDimExpr):
            loop = expression.position
            return self.counters.get(loop) or self.builder.positions(loop, self.extents[loop])
        if isinstance(expression, AffineConstantExpr):
            return self.builder.constant(expression.value, IndexType())
        assert isinstance(expression, AffineBinaryOpExpr)
        operands = map(self._position, (expression.lhs, expression.rhs))
        return self.builder.apply("position", formula_of(expression), *operands)

    def _operand(self, number: int) -> Term:
        source = term_of(self.known, operand := self.op.operands[number])
        if self.parts and source.finer:
            along = [self.maps[number].results[axis] for axis in source.parts]
            whole = (each.position for each in along if isinstance(each, AffineDimExpr))
            return Term(source.finer.value, tuple(n for x in whole for n in self.parts.get(x, [x])))
        for axis, position in enumerate(self.maps[number].results):
            is_zero = position == AffineConstantExpr(0) and self.sizes.extent(operand, axis) == 1
            if axis not in source.loops and not (is_zero or isinstance(position, AffineDimExpr)):
                # A broadcast is read along all of such an axis, so that the bounds are checked.
                axes = {n: self.sizes.extent(operand, n) for n in (*source.loops, axis)}
                source = self.builder.spread(source, axes)
        positions = [self.maps[number].results[axis] for axis in source.loops]
        loops = tuple(each.position for each in positions if isinstance(each, AffineDimExpr))
        if len(set(loops) - set(self.counters)) == len(positions):
            return Term(source.value, loops)
        subscripts = list(filter(None, map(linear, positions)))
        named = [loop for each in subscripts for loop in each.variables]
        if len(subscripts) == len(positions) and len(set(named) - set(self.counters)) == len(named):
            return self.builder.window(source.value, subscripts, self.extents)
        every = self.maps[number].results
        return self.builder.read(source, list(map(self._position, every)))

    def _evaluate(self, wanted: Sequence[SSAValue]) -> list[Term]:
        """Only what is wanted, since the `outs` may have no elements yet."""
        needed = self._needed(wanted).difference(self.terms)
        self.terms |= {x: self._operand(x.index) for x in self.body.args if x in needed}
        for op in (op for op in self.body.ops if not needed.isdisjoint(op.results)):
            with refusals_at(op):
                if op.name == "linalg.index":
                    loop: Any = op.properties["dim"]
                    term = self._position(AffineDimExpr(loop.value.data))
                elif isinstance(op, tensor.ExtractOp) and (whole := self._read_whole(op)):
                    term = whole
                elif isinstance(op, tensor.DimOp):
                    term = self.builder.scalar(extent_value(self.sizes.asked(op)))
                else:
                    term = evaluate(self.builder, op, list(map(self._term, op.operands)))
            self.terms[op.results[0]] = term
        return list(map(self._term, wanted))

    def _loop_of(self, position: SSAValue) -> int | None:
        """The loop that it counts. Exporters broadcast a `?` by `size == 1 ? 0 : position`."""
        op: Any = position.owner
        if isinstance(op, arith.SelectOp) and constant_value(op.lhs) == 0:
            loop, test = self._loop_of(op.rhs), op.cond.owner
            if loop is not None and isinstance(test, arith.CmpiOp) and predicate_of(test) == "eq":
                sides = {self.sizes.polynomial(each) for each in test.operands}
                return loop if sides == {self.sizes.meaning(self.extents[loop]), ONE} else None
        return op.dim.value.data if isinstance(op, IndexOp) else None

    def _read_whole(self, op: tensor.ExtractOp) -> Term | None:
        """A tensor that is read at the loops' own positions is one more operand."""
        source, loops = term_of(self.known, op.tensor), list(map(self._loop_of, op.indices))
        free = {loop: extent for loop, extent in self.extents.items() if loop not in self.counters}
        if [free.get(loop) for loop in loops if loop is not None] != self.sizes.shape(op.tensor):
            return None
        along = tuple(loops[axis] or 0 for axis in source.loops)
        return Term(source.value, along) if len(set(loops)) == len(loops) else None

    def _term(self, value: SSAValue) -> Term:
        return self.terms.get(value) or term_of(self.known, value)

    def _needed(self, wanted: Sequence[SSAValue]) -> set[SSAValue]:
        needed = set(wanted)
        for op in reversed(self.body.ops):
            if not needed.isdisjoint(op.results):
                needed.update(op.operands)
        return needed

    def _matches(self, reduced: Sequence[Loops]) -> list[Reduction | Payload | None] | None:
        """How each result is reduced, if it is. None if some need their steps in order."""
        outputs = list(zip(self.yielded, self.totals, reduced, strict=True))
        running: set[SSAValue] = {total for _, total, loops in outputs if loops}
        for op in self.body.ops:
            if not running.isdisjoint(op.operands):
                running.update(op.results)
        selections = Selections(self.body, running)

        def match(new: SSAValue, total: SSAValue, loops: Loops) -> Reduction | Payload | None:
            if (how := match_reduction(new, total)) and running.isdisjoint(how.factors):
                return how
            if extreme := selections.extreme(new, total):
                return extreme.reduction
            extremes = (selections.extreme(*each) for *each, its in outputs if its == loops)
            payloads = (
                selections.payload(new, total, each, self._may_start_at_nan(each.total))
                for each in extremes
                if each
            )
            return next(filter(None, payloads), None)

        matches = [match(new, total, loops) if loops else None for new, total, loops in outputs]
        is_ordered = (
            not how if loops else new in running
            for how, (new, _, loops) in zip(matches, outputs, strict=True)
        )
        return None if any(is_ordered) else matches

    def _may_start_at_nan(self, total: SSAValue) -> bool:
        number = constant_value(self._evaluate([total])[0].value)
        return number is None or isnan(number)

    def _at_positions(self, value: SSAValue, positions: dict[int, Term]) -> Term:
        other = copy(self)
        other.counters, other.terms = positions, {}
        return other._evaluate([value])[0]

    def _payload(self, how: Payload, total: SSAValue, loops: Loops) -> Term:
        wanted = [how.extreme.total, how.extreme.element, how.value, total]
        first, elements, values, start = map(self.builder.widen, self._evaluate(wanted))
        inside = (x.owner for x in self._needed([how.value]) if self.body.is_ancestor(x.owner))
        is_formula = all(isinstance(op, Operation) and op.name in _OF_POSITIONS for op in inside)
        value_at = partial(self._at_positions, how.value) if is_formula else None
        lowering = PayloadLowering(self.builder, how, loops, elements, values, start, value_at)
        return lowering.lower(first)

    def _at_once(self, reduced: Sequence[Loops]) -> list[Term] | None:
        builder, results, matches = self.builder, list[Term](), self._matches(reduced)
        if matches is None:
            return None
        for how, new, total, loops in zip(matches, self.yielded, self.totals, reduced, strict=True):
            if isinstance(how, Payload):
                results.append(self._payload(how, total, loops))
            elif how:
                start, *factors = map(builder.widen, self._evaluate([total, *how.factors]))
                terms = reduce(lambda a, b: builder.apply("product", arith.MulfOp, a, b), factors)
                results.append(lower_reduction(builder, how, terms, start, loops))
            else:
                results += self._evaluate([new])
        return results

    def _step_by_step(self, reduced: Sequence[Loops]) -> list[Term]:
        """Any body: the reduced loops run in order, around whole tensors."""
        loops, builder = reduced[0], self.builder
        require(all(each == loops for each in reduced), "the results must reduce the same loops")
        kept = {loop: extent for loop, extent in self.extents.items() if loop not in loops}

        def whole(terms: Sequence[Term]) -> list[SSAValue]:
            return [builder.spread(builder.widen(term), kept).value for term in terms]

        def load(state: SSAValue) -> Term:
            return Term(builder.add(graph.LoadOp(state), "total").outputs[0], tuple(kept))

        def store(values: Sequence[SSAValue]) -> None:
            for value, state in zip(values, states, strict=True):
                builder.add(graph.StoreOp(value, state))

        starts, outer = whole(self._evaluate(self.totals)), builder.block
        states = [builder.add(graph.AllocOp(start.type), "state").buffer for start in starts]
        store(starts)
        for loop, extent in loops.items():
            first, end, step = [builder.scalar(extent_value(each)).value for each in (0, extent, 1)]
            body = Block(arg_types=[IndexType()])
            builder.add(scf.ForOp(first, end, step, [], body))
            if builder.block is not outer:
                builder.add(scf.YieldOp())
            builder.block, self.counters[loop] = body, Term(body.args[0])
        self.terms = dict(zip(self.totals, map(load, states), strict=True))
        store(whole(self._evaluate(self.yielded)))
        builder.add(scf.YieldOp())
        builder.block = outer
        return list(map(load, states))
