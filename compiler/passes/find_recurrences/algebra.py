"""A state's update as a sum of products: `S = d S + sum of a (v + c Sᵀb)ᵀ`.

Every spelling is multiplied out to that form. A *free* term is one that the state does not change.
A factor of `i1` is a guard, which selects and so hides a NaN.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import f32, f64, i1
from xdsl.ir import Operation, SSAValue

from ...dialects import graph
from ...dialects.graph import Access, Extent, Indices, Monoid, tensor_type
from ...dialects.graph.arithmetic import constant, predicate_of
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import default_extents
from ...dialects.graph.partials import choose, divided
from ..base import fresh_name, users
from ..expressions import Expressions
from ..terms import Term, scalar_of
from .tokens import TOKEN, Outside, State, Tokens, with_tokens

_MOST_PRODUCTS, _DEEPEST, _MOST_READS = 64, 8, 4
_CASTS = (arith.ExtFOp, arith.TruncFOp)
_RECOUNTS = (arith.IndexCastOp, arith.ExtSIOp, arith.TruncIOp)

Factors = tuple[Term, ...]


class Atom(NamedTuple):
    """The state under some names for its axes, or its sum along one of them with some weights."""

    indices: Indices
    is_after: bool = False
    summed: int | None = None
    weights: Factors = ()


class Product(NamedTuple):
    factors: Factors = ()
    atom: Atom | None = None


class Read(NamedTuple):
    """`Sᵀb`, of the state that a token finds or of the one that it leaves. With no b it is `S`."""

    weights: Factors | None
    is_after: bool = False


class Summand(NamedTuple):
    factors: Factors
    read: Read | None


@dataclass
class Recurrence:
    """Its terms name the tokens `TOKEN`, and the state's axes by default."""

    state: State
    rows: str | None = None
    """The axis that reads sum along."""
    columns: str | None = None
    """The axis that vectors go along. Columns do not meet, and nor do the other axes."""
    gates: list[Factors] = field(default_factory=list)
    writes: dict[Factors, list[Summand]] = field(default_factory=dict)
    """Each vector along the rows, and what it is multiplied by."""
    outputs: dict[Read, SSAValue] = field(default_factory=dict)
    """The draft's tensor that stands for each of the reads that others use."""
    replaced: dict[SSAValue, SSAValue] = field(default_factory=dict)
    """The draft's tensors that are to come of those."""

    @property
    def feedback(self) -> list[Read]:
        summands = (x for each in self.writes.values() for x in each)
        return list(dict.fromkeys(x.read for x in summands if x.read))

    @property
    def reads(self) -> list[Read]:
        return list(dict.fromkeys([*self.feedback, *self.outputs]))

    @property
    def factors(self) -> list[Term]:
        summands = (x.factors for each in self.writes.values() for x in each)
        weights = (read.weights or () for read in self.reads)
        products = (*self.gates, *self.writes, *summands, *weights)
        return list(dict.fromkeys(x for each in products for x in each))

    def varies(self, factors: Iterable[Factors], axis: str | None) -> bool:
        return any(axis in term.indices for each in factors for term in each)

    def is_alike_along(self, axis: str | None, reads: Iterable[Read]) -> bool:
        """Whether one matrix takes all columns along an axis from token to token."""
        summands = (x.factors for each in self.writes.values() for x in each if x.read)
        weights = (read.weights or () for read in reads)
        return not self.varies([*self.gates, *self.writes, *summands, *weights], axis)

    @property
    def is_of_products(self) -> bool:
        """Whether a chunk of tokens is a few matrix products."""
        is_summed = all(read.weights is not None and not read.is_after for read in self.reads)
        is_matrix = self.rows and self.columns and self.is_alike_along(self.columns, self.reads)
        return bool(is_matrix) and is_summed


def product_of(new: Expressions, factors: Sequence[Term], element: object) -> Term:
    numbers = sorted((x for x in factors if x.element != i1), key=lambda x: len(x.indices))
    total = reduce(lambda a, b: new.apply(arith.MulfOp, a, b), numbers) if numbers else None
    return guarded(new, total or new.terms.number(1, element), factors)  # pyright: ignore[reportArgumentType]


def guarded(new: Expressions, term: Term, factors: Sequence[Term]) -> Term:
    for guard in (x for x in factors if x.element == i1):
        term = new.apply(lambda holds, x: choose(holds, x, 0), guard, term)
    return term


def _dependents(value: SSAValue, least_rank: int = 0) -> set[SSAValue]:
    found = [value]
    for each in found:
        results = (x for op in users(each) for x in op.results if x not in found)
        found += [x for x in results if len(tensor_type(x).shape) >= least_rank]
    return set(found)


class Algebra:
    def __init__(self, tokens: Tokens, state: State, reads_after: bool) -> None:
        """With `reads_after`, a read of the updated state is kept as that."""
        self.new, self.terms, self.state, self.reads_after = (
            tokens,
            tokens.terms,
            state,
            reads_after,
        )
        self.element, self.axes = tensor_type(state.memory).element, default_extents(state.memory)
        self.changed = _dependents(state.before)
        self.whole = _dependents(state.before, least_rank=len(self.axes) + 1)
        self.found, self.summed_axes = Recurrence(state), set[int]()
        self._is_output, self._names = False, {TOKEN, *self.axes}
        self._sums: dict[tuple[Term, bool], list[Product]] = {}
        self._order: dict[Term, int] = defaultdict(lambda: len(self._order))

    def _is_free(self, term: Term) -> bool:
        heads = (leaf.head for leaf in term.leaves())
        return not any(isinstance(x, Access) and x.value in self.changed for x in heads)

    def _outside(self, op: Operation, cause: str) -> Outside:
        return Outside(self.new.origins.get(op, self.state.writer), cause)

    def _sorted(self, factors: Iterable[Term]) -> Factors:
        """Equal products are equal tuples."""
        listed = list(factors)
        guards = dict.fromkeys(x for x in listed if x.element == i1)
        numbers = (x for x in listed if x.element != i1)
        return tuple(sorted([*numbers, *guards], key=self._order.__getitem__))

    def _factor(self, term: Term) -> list[Product]:
        if (number := self.terms.opened(term).number) in (0, 1):
            return [Product()] * int(number or 0)
        return [Product((self.new.apply(lambda x: converted(x, self.element), term),))]

    def _times(self, left: list[Product], right: list[Product], op: Operation) -> list[Product]:
        if any(x.atom for x in left) and any(x.atom for x in right):
            raise self._outside(op, "it multiplies the state by itself")
        if len(left) * len(right) > _MOST_PRODUCTS:
            raise self._outside(op, f"multiplied out, it has over {_MOST_PRODUCTS} terms")
        return [Product(a.factors + b.factors, a.atom or b.atom) for a in left for b in right]

    def _sum(self, term: Term, op: Operation, depth: int = _DEEPEST) -> list[Product]:
        if self._is_free(term):
            return self._of_free(term, op, depth)
        if (key := (term, self._is_output)) not in self._sums:
            self._sums[key] = self._of_state(term, op)
        if len(self._sums[key]) > _MOST_PRODUCTS:
            raise self._outside(op, f"multiplied out, it has over {_MOST_PRODUCTS} terms")
        return self._sums[key]

    def _of_free(self, term: Term, op: Operation, depth: int) -> list[Product]:
        """Sums are multiplied out only where they are matrices, which may hide outer products."""
        opened, rank = self.terms.opened(term), len(set(term.indices) - {TOKEN})
        kinds = [arith.MulfOp, arith.NegfOp]
        if rank >= max(2, len(self.axes)):
            kinds += [arith.AddfOp, arith.SubfOp, arith.SelectOp, arith.DivfOp]
        if opened.op is arith.ExtFOp and opened.operands[0].element == self.element:
            kinds.append(arith.ExtFOp)
        if opened.op is arith.UIToFPOp and self._diagonal(opened.operands[0]):
            return [Product(opened.operands)]
        if opened.op is arith.SelectOp and self._diagonal(opened.operands[0]):
            kinds.append(arith.SelectOp)
        if not depth or not rank or opened.op not in kinds:
            return self._factor(term)
        return self._of_step(opened, op, depth - 1)

    def _of_state(self, term: Term, op: Operation) -> list[Product]:
        if not isinstance(term.head, Access):
            return self._of_step(term, op, _DEEPEST)
        value, (_, *indices) = term.head
        is_after = value is self.state.after and self._is_output and self.reads_after
        if is_after or value is self.state.before:
            return [Product(atom=Atom(tuple(indices), is_after))]
        op = cast(Operation, value.owner)
        if isinstance(op, graph.ReduceOp | graph.ContractOp) and op.monoid is Monoid.ADD:
            return self._of_reduction(op, term.head)
        if (opened := self.terms.opened(term)) is term:
            raise self._outside(op, "it is not linear in the state")
        return self._sum(opened, op)

    def _of_step(self, term: Term, op: Operation, depth: int) -> list[Product]:
        def of(operand: Term) -> list[Product]:
            return self._sum(operand, op, depth)

        def scaled(operand: Term, factor: Term) -> list[Product]:
            return self._times([Product((factor,))], of(operand), op)

        first, last, minus = (
            term.operands[0],
            term.operands[-1],
            self.terms.number(-1, self.element),
        )
        if term.op is arith.AddfOp:
            return of(first) + of(last)
        if term.op in (arith.SubfOp, arith.NegfOp):
            return (of(first) if term.op is arith.SubfOp else []) + scaled(last, minus)
        if term.op is arith.MulfOp:
            return self._times(of(first), of(last), op)
        if term.op is arith.DivfOp and self._is_free(last):
            return scaled(
                first, self.new.apply(lambda x: converted(divided(1, x), self.element), last)
            )
        if term.op is arith.SelectOp and self._is_free(first):
            fails = self.new.apply(lambda x: arith.XOrIOp(x, constant(True, i1)), first)
            return scaled(term.operands[1], first) + scaled(last, fails)
        if term.op in _CASTS and {term.element, first.element} <= {self.element, f64}:
            return of(first)
        raise self._outside(
            op, "it rounds the state" if term.op in _CASTS else "it is not linear in the state"
        )

    def _position(self, term: Term) -> tuple[str, Extent] | None:
        term = self.terms.opened(term)
        if term.op in _RECOUNTS or (term.op is arith.AddiOp and term.operands[1].number == 0):
            return self._position(term.operands[0])
        if isinstance(term.head, Access) and isinstance(term.head.value.owner, graph.IotaOp):
            return term.indices[0], tensor_type(term.head.value).shape[0]
        return None

    def _diagonal(self, term: Term) -> set[str] | None:
        """The two indices, of one extent, that a guard holds equal."""
        if (opened := self.terms.opened(term)).op is not arith.CmpiOp:
            return None
        stand_ins = [constant(0, each.element) for each in opened.operands]
        is_equality = predicate_of(scalar_of(opened, stand_ins).owner) == "eq"  # pyright: ignore[reportArgumentType]
        extents = dict(filter(None, map(self._position, opened.operands)))
        is_square = len(extents.keys() - {TOKEN}) == 2 and len(set(extents.values())) == 1
        return set(extents) if is_equality and is_square else None

    def _renamed(self, factors: Factors, names: Mapping[str, str], op: Operation) -> Factors:
        def leaf(term: Term) -> Term | None:
            if not isinstance(term.head, Access):
                return None
            indices = tuple(names.get(index, index) for index in term.indices)
            if len(set(indices)) < len(indices):
                raise self._outside(op, "it takes a diagonal")
            return self.terms.of(Access(term.head.value, indices))

        return tuple(self.terms.replaced(each, leaf) for each in factors)

    def _of_reduction(self, op: graph.ReduceOp | graph.ContractOp, result: Access) -> list[Product]:
        if len(op.reduced) != 1:
            raise self._outside(op, "it sums the state along several axes")
        index = fresh_name("summed", self._names)
        needs = op.needs(op.bind(*result) | {op.reduced[0]: index})
        sums = [self._sum(self.terms.of(Access(*need)), op) for need in needs]
        products = reduce(lambda a, b: self._times(a, b, op), sums)
        return [self._summed(each, index, op) for each in products]

    def _summed(self, product: Product, index: str, op: graph.IndexedOp) -> Product:
        factors, atom = product
        for guard in factors:
            if (pair := self._diagonal(guard)) and index in pair:
                (other,), rest = pair - {index}, tuple(x for x in factors if x is not guard)
                if atom and pair <= set(atom.indices):
                    raise self._outside(op, "it takes a diagonal")
                if atom:
                    indices = tuple(other if x == index else x for x in atom.indices)
                    atom = atom._replace(indices=indices)
                return Product(self._renamed(rest, {index: other}, op), atom)
        along = tuple(x for x in factors if index in x.indices)
        rest = tuple(x for x in factors if index not in x.indices)
        if not atom or index not in atom.indices:
            term = product_of(self.new, along, self.element)
            kept = tuple(x for x in term.indices if x != index)
            total = self.new.summed(term, kept, {index: op.extents[op.reduced[0]]})
            return Product((*rest, total), atom)
        if atom.summed is not None:
            raise self._outside(op, "it sums the state along a second axis")
        if not {x for each in along for x in each.indices} <= {TOKEN, *atom.indices}:
            raise self._outside(op, "it multiplies the state by a full matrix")
        weights = self._renamed(along, dict(zip(atom.indices, self.axes, strict=True)), op)
        return Product(rest, atom._replace(summed=atom.indices.index(index), weights=weights))

    def _read(self, product: Product, op: Operation) -> tuple[Read, Indices]:
        """With the names of its axes. A token that a guard hides has weights of 0."""
        factors, atom = product
        assert atom and atom.summed is not None
        self.summed_axes.add(atom.summed)
        if len(self.summed_axes) > 1:
            raise self._outside(op, "the state is read along two different axes")
        guards = (x for x in factors if x.element == i1 and set(x.indices) <= {TOKEN})
        kept = tuple(x for axis, x in enumerate(atom.indices) if axis != atom.summed)
        return Read(self._sorted([*atom.weights, *guards]), atom.is_after), kept

    def _placeholder(self, read: Read) -> SSAValue:
        if read not in self.found.outputs:
            summed = () if read.weights is None else self.summed_axes
            extents = [n for axis, n in enumerate(self.axes.values()) if axis not in summed]
            self.found.outputs[read] = self.new.placeholder(extents, self.state.memory)
        return self.found.outputs[read]

    def _of_reads(self, op: graph.IndexedOp) -> SSAValue:
        parts: list[Term] = []
        result = Access(op.outputs[0], (TOKEN, *(f"kept{n}" for n in range(len(op.kept) - 1))))
        for product in self._sum(self.terms.of(result), op):
            factors = product.factors
            if product.atom and product.atom.summed is None:
                raise self._outside(op, "it gives all of the state")
            if product.atom:
                read, kept = self._read(product, op)
                factors += (self.terms.of(Access(self._placeholder(read), (TOKEN, *kept))),)
            parts.append(product_of(self.new, factors, self.element))
        total = self.new.total(parts or [constant(0, self.element)])
        extents = dict(zip(result.indices, tensor_type(result.value).shape, strict=True))
        return self.new.spread(
            self.new.apply(lambda x: converted(x, result.element), total), extents
        )

    def _find_outputs(self, wanted: Iterable[SSAValue]) -> None:
        """Others may use any function of the reads, and of the state itself elementwise."""
        self._is_output, pending = True, list(dict.fromkeys(wanted))
        for value in (x for x in pending if x in self.changed):
            op, is_after = value.owner, value is self.state.after and self.reads_after
            assert isinstance(op, graph.IndexedOp)
            if is_after or value is self.state.before:
                self.found.replaced[value] = self._placeholder(Read(None, is_after))
                continue
            if not isinstance(op, graph.MapOp) and not self.whole.isdisjoint(op.operands):
                try:
                    self.found.replaced[value] = self._of_reads(op)
                    continue
                except Outside:
                    if len(self.axes) > 1:  # Each token's matrix would have to be stored.
                        raise
            pending += [x for x in op.operands if x not in pending]

    def _written(self, products: list[Product]) -> Iterator[Summand]:
        op, axes = self.state.after.owner, tuple(self.axes)
        assert isinstance(op, Operation)
        for product in products:
            read, indices, wanted = None, product.atom and product.atom.indices, axes
            if product.atom and product.atom.summed is not None:
                read, indices = self._read(product, op)
                wanted = tuple(x for n, x in enumerate(axes) if n != product.atom.summed)
            if product.atom and indices != wanted:
                raise self._outside(op, "it moves the state's elements along its axes")
            if product.atom and not read:
                self.found.gates.append(self._sorted(product.factors))
            else:
                yield Summand(product.factors, read)

    def recurrence(self, wanted: Iterable[SSAValue]) -> Recurrence:
        found, writer = self.found, self.state.writer
        if self.element not in (f32, f64):
            raise Outside(writer, f"its state is of {self.element}, and not of f32 or f64")
        summands = list(
            self._written(self._sum(self.terms.of(with_tokens(self.state.after)), writer))
        )
        self._find_outputs(wanted)
        axes = list(self.axes)
        if self.summed_axes or (axes[1:] and not found.outputs):
            found.rows = axes.pop(min(self.summed_axes, default=-2))
        for factors, read in summands:
            along = [x for x in factors if found.rows in x.indices]
            guards = [x for x in factors if x.element == i1 and set(x.indices) <= {TOKEN}]
            rest = self._sorted(x for x in factors if found.rows not in x.indices)
            found.writes.setdefault(self._sorted(along + guards), []).append(Summand(rest, read))
        alike = [
            axis
            for reads in (found.reads, found.feedback)
            for axis in reversed(axes)
            if found.is_alike_along(axis, reads)
        ]
        if axes and found.feedback and not alike:
            raise Outside(writer, "it feeds reads back in another way for each column")
        if len(found.feedback) > _MOST_READS:
            raise Outside(writer, f"it feeds back more than {_MOST_READS} reads")
        found.columns = next(iter([*alike, *reversed(axes)]), None)
        return found
