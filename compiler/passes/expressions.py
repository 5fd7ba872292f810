"""Values as terms, which become maps and sums only once they are whole."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import reduce

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnknownLoc, i64
from xdsl.ir import Block, Operation, SSAValue

from ..dialects import graph
from ..dialects.graph import Access, Extent, Indices, MapOp, Monoid
from ..dialects.graph.adjoint import Part
from ..dialects.graph.arithmetic import extent_value
from ..dialects.graph.formulas import converted
from ..dialects.graph.partials import times
from ..dialects.graph.scalar import attach
from .builders import BufferBuilder
from .terms import Term, TermBuilder, Terms, scalar_of
from .windows import WindowBuilder

Extents = Mapping[str, Extent]


def stamp(block: Block, source: Operation) -> None:
    """New ops point at the line that they come of."""
    for op in block.walk():
        if isinstance(op.location, UnknownLoc):
            op.location = source.location


class Expressions(WindowBuilder, BufferBuilder):
    def __init__(self) -> None:
        super().__init__()
        self.terms = Terms()
        self._builders: dict[Block, TermBuilder] = {}

    def add(self, thing: Operation | SSAValue, name: str | None = None) -> SSAValue:
        return super().add(thing, name or SSAValue.get(thing).name_hint)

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
