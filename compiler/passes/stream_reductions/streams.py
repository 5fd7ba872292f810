"""A fold in the making: what it keeps of each slice, and how two such summaries merge."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import i64
from xdsl.ir import Block, Operation, Region, SSAValue

from ...dialects import graph
from ...dialects.graph import Access, ContractOp, Extent, FoldOp, IndexedOp, Indices, Monoid
from ...dialects.graph.arithmetic import extent_value, number_attr
from ...dialects.graph.formulas import converted
from ...dialects.graph.scalar import identity, yielded
from ..terms import Term, TermBuilder, Terms

Side = Callable[[Term], Term]
"""Gives a term of states as it is in the earlier of two summaries, or in the later."""
Merge = Callable[[Term, Side, Side], Term]
"""From a state and the two sides. Any state outside a side stands for its merged value."""


@dataclass(frozen=True, eq=False)
class State:
    """A reduction of each slice, of one operand or of a product, or just a term of other states."""

    name: str
    monoid: Monoid
    operands: tuple[Term, ...]
    merge: Merge | None


class _Sided(NamedTuple):
    state: Term
    is_later: bool


class Member(NamedTuple):
    """A reduction, the stream's name for each of its indices, and its value from the states."""

    op: IndexedOp
    names: dict[str, str]
    value: Term

    @property
    def result(self) -> Access:
        return Access(self.op.results[0], tuple(self.names[index] for index in self.op.kept))


@dataclass(eq=False)
class Stream:
    terms: Terms
    bit: int
    """Its place in the sets of streams that values depend on."""
    extents: dict[str, Extent]
    reduced: Indices
    """The indices that all its members reduce. It cuts the first."""
    chunk: str
    needs: int = 0
    members: list[Member] = field(default_factory=list)
    states: dict[Hashable, Term] = field(default_factory=dict)
    leaders: dict[tuple[Term, Monoid], Term] = field(default_factory=dict)
    """The states that merely reduce a tensor, by that."""

    def state(
        self,
        name: str,
        monoid: Monoid,
        operands: Sequence[Term],
        indices: Indices,
        merge: Merge | None = None,
    ) -> Term:
        """By default summaries merge by the monoid."""
        if (key := (monoid, *operands, indices)) not in self.states:
            state = State(name, monoid, tuple(operands), merge)
            self.states[key] = self.terms.leaf(state, operands[0].element, indices)
        return self.states[key]

    def count(self, like: Term) -> Term:
        """How many elements a state has summed."""

        def length() -> SSAValue:
            size: SSAValue = extent_value(self.chunk)
            for index in self.reduced[1:]:
                size = arith.MuliOp(size, extent_value(self.extents[index])).result
            return converted(converted(size, i64), like.element)

        spread = self.terms.spread(self.terms.apply(length), like)
        return self.state("count", Monoid.ADD, [spread], like.indices)

    def _summarize(self, axis: str) -> tuple[list[Access], Region]:
        block, sources = Block(), list[Access]()

        def given(leaf: Term) -> Access:
            if isinstance(state := leaf.head, State):
                first, *others = map(builder.tensor, state.operands)
                if others:
                    return builder.add(state.name, ContractOp(first, others[0], leaf.indices))
                if first.indices == leaf.indices:
                    return first
                if set(first.indices) == set(leaf.indices):
                    return builder.map(state.name, identity, first, indices=leaf.indices)
                return builder.add(state.name, graph.ReduceOp(state.monoid, first, leaf.indices))
            sources.append(leaf.head)
            part = block.insert_arg(graph.chunk_type(leaf.head, axis, self.chunk), len(block.args))
            part.name_hint = "part"
            return Access(part, leaf.indices)

        builder = TermBuilder(given)
        summary = [builder.tensor(state).value for state in self.states.values()]
        block.add_ops([*builder.ops, graph.YieldOp(*summary)])
        return sources, Region(block)

    def _side(self, is_later: bool) -> Side:
        def sided(part: Term) -> Term | None:
            if not isinstance(part.head, State):
                return None
            return self.terms.leaf(_Sided(part, is_later), part.element, part.indices)

        return lambda term: self.terms.replaced(term, sided)

    def _combine(self, summarize: Region) -> Region:
        block = Block(arg_types=[value.type for value in yielded(summarize)] * 2)
        states = list(self.states.values())
        earlier, later = self._side(False), self._side(True)
        for argument in block.args:
            argument.name_hint = "earlier" if argument.index < len(states) else "later"

        def given(leaf: Term) -> Access:
            if isinstance(sided := leaf.head, _Sided):
                number = states.index(sided.state) + len(states) * sided.is_later
                return Access(block.args[number], leaf.indices)
            state: State = leaf.head
            plain = state.monoid.op(leaf.element)
            merged = builder.tensor(
                state.merge(leaf, earlier, later)
                if state.merge
                else self.terms.apply(plain, earlier(leaf), later(leaf))
            )
            if merged.indices != leaf.indices:
                merged = builder.map(state.name, identity, merged, indices=leaf.indices)
            merged.value.name_hint = state.name
            return merged

        builder = TermBuilder(given)
        summary = [builder.tensor(state).value for state in states]
        block.add_ops([*builder.ops, graph.YieldOp(*summary)])
        return Region(block)

    def fold(self) -> FoldOp:
        axis, states = self.reduced[0], list(self.states.values())
        sources, summarize = self._summarize(axis)
        starts = [number_attr(x.head.monoid.identity(x.element), x.element) for x in states]
        outputs = [state.indices for state in states]
        fold = FoldOp(
            sources, outputs, axis, self.chunk, starts, summarize, self._combine(summarize)
        )
        for value, state in zip(fold.outputs, states, strict=True):
            value.name_hint = state.head.name
        return fold

    def finish(self, member: Member, fold: FoldOp) -> tuple[list[Operation], SSAValue]:
        """The ops that give a member's result from the fold's."""
        results = dict(zip(self.states.values(), fold.produced, strict=True))
        builder = TermBuilder(lambda leaf: results.get(leaf) or leaf.head)
        value, wanted = builder.tensor(member.value), member.result.indices
        if value.indices != wanted:
            value = builder.map("total", identity, value, indices=wanted)
        value.value.name_hint = member.op.result.value.name_hint or value.value.name_hint
        return builder.ops, value.value
