"""What the two forms share: the regions of the scan, which both get from one chunk's advance."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntAttr, UnitAttr
from xdsl.ir import Block, Region, SSAValue

from ...dialects import graph
from ...dialects.graph import Access, Extent, Indices, tensor_type
from ...dialects.graph.formulas import converted
from ...dialects.graph.partials import choose, compare, times
from ..expressions import Expressions
from ..terms import Term
from .algebra import Factors, Read, Recurrence, product_of
from .tokens import TOKEN

Given = Callable[[Term], Term]
"""A chunk of one of the form's sources."""
_INNER, _UNIT = "inner", "unit"


def extents_of(tensor: Access) -> dict[str, Extent]:
    return dict(zip(tensor.indices, tensor_type(tensor.value).shape, strict=True))


class Form(ABC):
    """A way through a chunk of tokens."""

    is_redone = False
    """Whether the tokens go again, one by one, if the last state is not finite."""

    def __init__(self, new: Expressions, recurrence: Recurrence, symbol: str, chunk: int) -> None:
        self.new, self.recurrence, self.symbol, self.chunk = new, recurrence, symbol, chunk
        self.element = tensor_type(recurrence.state.memory).element
        self.axes = tuple(filter(None, (recurrence.rows, recurrence.columns)))

    @property
    def hides_by_zeros(self) -> bool:
        """Whether it, or its gradient, multiplies by 0 where the loop leaves a value out."""
        return True

    @property
    def keeps(self) -> Term | None:
        """0 where a token drops the state, NaN and all. None if that needs no care."""
        return None

    @property
    def is_sequential(self) -> bool:
        """Whether a summary could carry a NaN that the tokens drop, with no redo to mend it."""
        return False

    @property
    @abstractmethod
    def sources(self) -> list[Term]:
        """The draft's terms that it needs."""

    @abstractmethod
    def advance(
        self, given: Given, state: Access, reads: Sequence[Read], has_values: bool
    ) -> tuple[list[Access], Access]:
        """These reads for each token, and the next state. Only reads are written without values."""

    def product(self, factors: Sequence[Term]) -> Term:
        return product_of(self.new, factors, self.element)

    def total(self, parts: Sequence[Term]) -> Term:
        return self.new.total(parts) if parts else self.new.terms.number(0, self.element)

    def gate(self) -> Term:
        gates: list[Factors] = self.recurrence.gates
        return self.total(list(map(self.product, gates)))

    def whole(self, part: Term | Access, extents: Mapping[str, Extent]) -> Access:
        return Access(self.new.spread(part, extents), tuple(extents))

    def contract(self, left: Term | Access, right: Term | Access, kept: Indices) -> Access:
        op = graph.ContractOp(self.new.tensor(left), self.new.tensor(right), kept)
        return Access(self.new.add(op), kept)

    def buffer(self, name: str, first: Access) -> Access:
        """New memory that holds a tensor."""
        memory = self.new.add(graph.AllocOp(first.value.type), name)
        self.new.store([first.value], [memory])
        return Access(memory, first.indices)

    def load(self, memory: Access) -> Access:
        return Access(self.new.load([memory.value])[0], memory.indices)

    def store(self, part: Term | Access, memory: Access) -> None:
        self.new.store([self.new.spread(part, extents_of(memory))], [memory.value])

    def positions(self, index: str, extent: Extent) -> Access:
        return Access(self.new.add(graph.IotaOp(extent)), (index,))

    def identity(self, first: str, second: str, extent: Extent) -> Access:
        ones = self.new.apply(
            lambda a, b: converted(arith.CmpiOp(a, b, "eq").result, self.element, True),
            *(self.positions(index, extent) for index in (first, second)),
        )
        return self.whole(ones, {first: extent, second: extent})


class Stages:
    """A summary is `(M, H)`, which takes a state `S` to `M S + H`. If M is always 1, it is `H`.

    Where tokens can drop the state, a third part is 0 if one has, since `M S` would keep a NaN.
    """

    def __init__(self, form: Form, parts: Mapping[Term, Access | Term], initial: Access) -> None:
        self.form, self.new, self.initial = form, form.new, initial
        self.parts, recurrence, extents = parts, form.recurrence, extents_of(initial)
        self.sliced = {
            term: part
            for term, part in parts.items()
            if isinstance(part, Access) and TOKEN in part.indices
        }
        self.is_matrix = bool(recurrence.feedback)
        self.identity = [form.whole(form.total([]), extents)]
        if self.is_matrix and (rows := recurrence.rows):
            first, second = form.axes if recurrence.columns else (rows, _UNIT)
            self.identity.append(form.identity(first, second, extents[rows]))
        elif recurrence.gates != [()]:
            gated = {x: n for x, n in extents.items() if recurrence.varies(recurrence.gates, x)}
            self.identity.append(form.whole(form.product([]), gated))
        if form.keeps:
            varying = {x: n for x, n in extents.items() if x in form.keeps.indices}
            self.identity.append(form.whole(form.product([]), varying))

    @contextmanager
    def _stage(self, stages: list[Region], like: Sequence[Access]) -> Iterator[list[Access]]:
        def kind(tensor: Access) -> graph.TensorType:
            extents = (self.form.symbol if x == TOKEN else n for x, n in extents_of(tensor).items())
            return graph.TensorType.of(extents, tensor.element)

        outer, self.new.block = self.new.block, Block(arg_types=list(map(kind, like)))
        for argument, tensor in zip(self.new.block.args, like, strict=True):
            argument.name_hint = tensor.value.name_hint
        yield [Access(x, y.indices) for x, y in zip(self.new.block.args, like, strict=True)]
        stages.append(Region(self.new.block))
        self.new.block = outer

    def _end(self, results: Sequence[Access]) -> None:
        self.new.block.add_op(graph.YieldOp(*(each.value for each in results)))

    def _given(self, slices: Sequence[Access]) -> Given:
        parts = {**self.parts, **dict(zip(self.sliced, slices, strict=True))}
        return lambda term: self.new.term_of(parts[term])

    def _carried(self, summary: Sequence[Access], state: Access) -> Term | Access:
        """`M S`"""
        product = self._product(summary, state)
        if not summary[2:]:
            return product
        return self.new.apply(lambda k, x: choose(compare(k, 0, "ogt"), x, 0), summary[2], product)

    def _kept(self, given: Given, keeps: Term, like: Access) -> Access:
        each = self.form.whole(given(keeps), {TOKEN: self.form.symbol, **extents_of(like)})
        least = graph.ReduceOp(graph.Monoid.MIN, each, like.indices)
        return Access(self.new.add(least), like.indices)

    def _product(self, summary: Sequence[Access], state: Access) -> Term | Access:
        if not self.is_matrix:
            return self.new.apply(times, summary[1], state) if summary[1:] else state
        rows, (matrix, own) = self.form.recurrence.rows, summary[1]
        left = Access(matrix, tuple(x if x == rows else _INNER for x in own))
        right = Access(state.value, tuple(_INNER if x == rows else x for x in state.indices))
        return self.form.contract(left, right, state.indices)

    def _applied(self, summary: Sequence[Access], state: Access) -> Access:
        total = self.new.apply(arith.AddfOp, self._carried(summary, state), summary[0])
        return self.form.whole(total, extents_of(state))

    def scan(self) -> graph.ScanOp:
        form, stages, slices = self.form, list[Region](), list(self.sliced.values())
        with self._stage(stages, slices) as arguments:
            given, (zeros, *ones) = self._given(arguments), self.identity[:2]
            summary = [form.advance(given, x, [], x is zeros)[1] for x in (zeros, *ones)]
            summary += [self._kept(given, form.keeps, self.identity[2])] if form.keeps else []
            self._end(summary)
        with self._stage(stages, self.identity * 2) as arguments:
            earlier, later = arguments[: len(summary)], arguments[len(summary) :]
            chained = (form.whole(self._carried(later, x), extents_of(x)) for x in earlier[1:2])
            kept = (
                form.whole(self.new.apply(arith.MinimumfOp, x, later[2]), extents_of(x))
                for x in earlier[2:]
            )
            self._end([self._applied(later, earlier[0]), *chained, *kept])
        with self._stage(stages, [*self.identity, self.initial]) as (*summary, state):
            self._end([self._applied(summary, state)])
        with self._stage(stages, [*slices, self.initial]) as (*arguments, state):
            reads = list(form.recurrence.outputs)
            outputs, state = form.advance(self._given(arguments), state, reads, True)
            self._end([*outputs, state])
        sources = [(value, indices.index(TOKEN)) for value, indices in slices]
        identity: list[SSAValue] = [each.value for each in self.identity]
        scan = graph.ScanOp(sources, form.symbol, identity, [self.initial.value], stages)
        scan.limit, scan.advances = IntAttr(form.chunk), UnitAttr()
        scan.sequential = UnitAttr() if form.is_sequential else None
        return scan
