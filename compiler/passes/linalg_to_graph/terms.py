"""Values that vary along only some loops, and the `graph` ops that compute them.

Each scalar op of a body becomes a map of its own, over the loops that it depends on. Later passes
then see the same products, sums and exponentials however the source grouped them into bodies, and
a fill, a broadcast or a transpose needs no op at all.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, bf16, f16, f32
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import graph
from ...dialects.graph import Access, Extent, Monoid
from ...dialects.graph.arithmetic import constant, verify_scalar_types
from ...dialects.graph.scalar import Formula, attach

_Op = TypeVar("_Op", bound=Operation)


class Term(NamedTuple):
    """A scalar, or a tensor with the loop along which each of its axes runs."""

    value: SSAValue
    loops: tuple[int, ...] = ()

    @property
    def is_tensor(self) -> bool:
        return isinstance(self.value.type, graph.TensorType)

    @property
    def element(self) -> Attribute:
        return graph.tensor_type(self.value).element if self.is_tensor else self.value.type


def working_type(element: Attribute) -> Attribute:
    return f32 if element in (f16, bf16) else element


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

    def reduce(self, monoid: Monoid, term: Term, reduced: dict[int, Extent]) -> Term:
        own = graph.tensor_type(term.value).shape if term.is_tensor else ()
        term = self.spread(term, dict(zip(term.loops, own, strict=True)) | reduced)
        kept = tuple(loop for loop in term.loops if loop not in reduced)
        source = Access(term.value, _names(term.loops, term.loops))
        name = {"add": "total", "mul": "product", "max": "peak", "min": "least"}[monoid.value]
        op = self.add(graph.ReduceOp(monoid, source, _names(kept, term.loops)), name)
        return Term(op.outputs[0], kept)
