"""Values that vary along only some loops, and the `graph` ops that compute them.

Each scalar op of a body becomes a map of its own, over the loops that it depends on. Later passes
then see the same products, sums and exponentials however the source grouped them into bodies, and
a fill, a broadcast or a transpose needs no op at all.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import IndexType, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import graph
from ...dialects.assembly import require
from ...dialects.graph import Access, Affine, Extent, Monoid
from ...dialects.graph.arithmetic import constant, constant_value, verify_scalar_types
from ...dialects.graph.attributes import working_type
from ...dialects.graph.scalar import Formula, attach

_Op = TypeVar("_Op", bound=Operation)


class Term(NamedTuple):
    """A scalar, or a tensor with the loop along which each of its axes runs."""

    value: SSAValue
    loops: tuple[int, ...] = ()
    finer: Term | None = None
    """If it merges axes, the tensor before that. Its loops ascend, and repeat for each part."""

    @property
    def parts(self) -> dict[int, list[Extent]]:
        """The extents that make up each axis."""
        term, found = self.finer or self, dict[int, list[Extent]]()
        for axis, loop in enumerate(term.loops):
            found.setdefault(loop, []).append(graph.tensor_type(term.value).shape[axis])
        return found

    @property
    def is_tensor(self) -> bool:
        return isinstance(self.value.type, graph.TensorType)

    @property
    def element(self) -> Attribute:
        return graph.tensor_type(self.value).element if self.is_tensor else self.value.type


def term_of(known: Mapping[SSAValue, Term], value: SSAValue) -> Term:
    require(value in known, "it reads the elements of a tensor.empty: linalg.fill it first")
    return known[value]


def _names(loops: Iterable[int], order: Sequence[int]) -> tuple[str, ...]:
    """By position, so that the same work in two bodies gives equal ops, of which one is dropped."""
    positions = map(order.index, loops)
    return tuple("ijklpqrs"[at] if at < 8 else f"i{at}" for at in positions)


class TermBuilder:
    def __init__(self, block: Block, source: Operation) -> None:
        self.block, self.source = block, source
        """New ops go to the end of the block, and take the source's place in the user's text."""

    def add(self, op: _Op, name: str | None = None) -> _Op:
        last = self.block.last_op
        attach(op, self.block)
        new: Operation | None = op
        while new and new is not last:
            for each in new.walk():
                each.location = self.source.location
                verify_scalar_types(each)
            new = new.prev_op
        for result in op.results:
            result.name_hint = name
        return op

    def scalar(self, value: SSAValue | Operation) -> Term:
        value = SSAValue.get(value)
        if isinstance(op := value.owner, Operation) and op.parent is None:
            self.add(op)
        return Term(value)

    def constant(self, number: float, element: Attribute) -> Term:
        return self.scalar(constant(number, element))

    def number(self, term: Term) -> SSAValue:
        """A scalar that is an argument, or that follows from one, is a tensor with no axes."""
        return self.scalar(graph.ReadOp(term.value)).value if term.is_tensor else term.value

    def check(self, holds: SSAValue | Operation, problem: str) -> None:
        if not constant_value(condition := self.scalar(holds).value):
            self.add(cf.AssertOp(condition, problem))

    def check_all(self, holds: Term, problem: str) -> None:
        if holds.loops:
            loops = dict(zip(holds.loops, graph.tensor_type(holds.value).shape, strict=True))
            least = self.reduce(Monoid.MIN, self.convert(arith.ExtUIOp, holds, i32), loops)
            holds = self.scalar(arith.CmpiOp(graph.ReadOp(least.value), constant(0, i32), "ne"))
        self.check(self.number(holds), problem)

    def read(self, source: Term, positions: Sequence[Term]) -> Term:
        """The elements at these positions of all axes, which need not all be the term's."""
        if not source.is_tensor:
            return source
        at = (positions[axis] for axis in source.loops)
        return self.apply("gathered", lambda *at: graph.ReadOp(source.value, at), *at)

    def window(self, source: SSAValue, at: Sequence[Affine], extents: Mapping[int, Extent]) -> Term:
        """The variables of the subscripts are loops."""
        loops = tuple(dict.fromkeys(loop for each in at for loop in each.variables))
        names = dict(zip(loops, _names(loops, loops), strict=True))
        access = Access(source, tuple(each.substituted(names.__getitem__).plain for each in at))
        over = {name: extents[loop] for loop, name in names.items()}
        copy = graph.MapOp([access], tuple(over), lambda x: x, over)
        return Term(self.add(copy, source.name_hint).outputs[0], loops)

    def positions(self, loop: int, extent: Extent) -> Term:
        if extent == 1:
            return self.constant(0, IndexType())
        return Term(self.add(graph.IotaOp(extent), "positions").outputs[0], (loop,))

    def apply(self, name: str, formula: Formula, *operands: Term) -> Term:
        if not any(each.is_tensor for each in operands):
            return self.scalar(formula(*(each.value for each in operands)))
        largest_first = sorted(operands, key=lambda each: -len(each.loops))
        loops = tuple(dict.fromkeys(loop for each in largest_first for loop in each.loops))
        return self._map(name, formula, operands, loops)

    def _map(
        self, name: str, formula: Formula, operands: Sequence[Term], loops: tuple[int, ...]
    ) -> Term:
        def body(*elements: SSAValue) -> Operation | SSAValue:
            rest = iter(elements)
            return formula(*(next(rest) if each.is_tensor else each.value for each in operands))

        accesses = [Access(x.value, _names(x.loops, loops)) for x in operands if x.is_tensor]
        op = self.add(graph.MapOp(accesses, _names(loops, loops), body), name)
        return Term(op.outputs[0], loops)

    def convert(self, op: Any, term: Term, element: Attribute) -> Term:
        if term.element == element:
            return term
        return self.apply("cast", lambda x: op.create(operands=[x], result_types=[element]), term)

    def widen(self, term: Term) -> Term:
        return self.convert(arith.ExtFOp, term, working_type(term.element))

    def spread(self, term: Term, extents: dict[int, Extent]) -> Term:
        """As a tensor with exactly these loops, in this order."""
        if term.is_tensor and term.loops == tuple(extents):
            return term
        missing = [
            Term(self.add(graph.IotaOp(extent), "positions").outputs[0], (loop,))
            for loop, extent in extents.items()
            if loop not in term.loops
        ]
        name = term.value.name_hint or "filled"
        return self._map(name, lambda x, *_: x, [term, *missing], tuple(extents))

    def merged(self, finer: Term, shape: Sequence[Extent]) -> Term:
        """One axis at a time, which leaves the others as they are. An unused one costs nothing."""
        value, loops = finer.value, tuple(dict.fromkeys(finer.loops))
        for axis, loop in enumerate(loops):
            if (count := finer.loops.count(loop)) > 1:
                old = graph.tensor_type(value).shape
                new = (*old[:axis], shape[loop], *old[axis + count :])
                value = self.add(graph.ReshapeOp(value, new), "merged").result
        return Term(value, loops, finer if loops != finer.loops else None)

    def reduce(self, monoid: Monoid, term: Term, reduced: dict[int, Extent]) -> Term:
        own = graph.tensor_type(term.value).shape if term.is_tensor else ()
        term = self.spread(term, dict(zip(term.loops, own, strict=True)) | reduced)
        kept = tuple(loop for loop in term.loops if loop not in reduced)
        source = Access(term.value, _names(term.loops, term.loops))
        name = {"add": "total", "mul": "product", "max": "peak", "min": "least"}[monoid.value]
        op = self.add(graph.ReduceOp(monoid, source, _names(kept, term.loops)), name)
        return Term(op.outputs[0], kept)
