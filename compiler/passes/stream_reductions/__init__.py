"""Compute reductions of one tensor in one pass over it, even where one needs another's result.

One sweep puts each reduction in a stream. Every value knows, as a set of bits, the streams that it
depends on, so the time is linear in the ops.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from math import inf
from operator import or_

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import tile
from ...dialects.effects import is_pure, memories_read
from ...dialects.function import is_ein, memories_written, memory_of
from ...dialects.graph import (
    Access,
    ContractOp,
    FoldOp,
    IndexedOp,
    Indices,
    Loop,
    Monoid,
    Place,
    ReduceOp,
    Schedule,
    StoreOp,
)
from ...dialects.graph.attributes import ARITHMETIC_TYPES
from ...dialects.nesting import inner_blocks
from ...dialects.scope import free_values
from ..base import (
    FALLBACK,
    NARROW,
    FunctionPass,
    finishes_reduction,
    fresh_name,
    note,
    products_behind,
    sources_of,
    symbols_around,
)
from ..builders import spread_schedule
from ..cleanup import erase_repeats, erase_unused
from ..ordering import sort_topologically
from ..sizes import Sizes
from ..terms import Term, Terms
from ..windows import rebuilt
from .forms import Declined, Reading
from .rules import RULES
from .streams import Member, Stream

Reduction = ReduceOp | ContractOp
_MOST_MEMBERS, _MOST_TRIES, _SHORT = 16, 3, 64
_ANOTHER_PASS = "no rule lets it share the pass whose result it needs, so it takes another"


def _sources(op: Reduction) -> list[Access]:
    operands = (each for each in op.accesses if not set(op.reduced).isdisjoint(each.indices))
    return [source for each in operands for source in sources_of(each)]


class _Sweep:
    def __init__(self, sizes: Sizes, chunk: str) -> None:
        self.terms, self.sizes, self.chunk = Terms(), sizes, chunk
        self.streams: list[Stream] = []
        self.needs: dict[SSAValue, int] = {}
        self.readers: dict[SSAValue, list[tuple[Stream, Indices]]] = defaultdict(list)
        self.grown: list[Stream] = []
        """Each stream again when it takes a member, whose operands all its results then need."""
        self.born: dict[Stream, int] = {}
        self.pinned = 0
        """The streams that an op needs which cannot move. Their folds cannot wait for more."""
        self.stored: dict[object, int] = {}
        """The streams that the last store to each memory needs. It can wait until that is used."""

    def _reaches(self, needs: int, stream: Stream) -> bool:
        grown, before = self.grown[self.born[stream] :], None
        while needs != before and not needs & stream.bit:
            before, needs = needs, reduce(or_, (x.needs for x in grown if x.bit & needs), needs)
        return bool(needs & stream.bit)

    def _needs(self, term: Term) -> int:
        heads = (leaf.head for leaf in term.leaves())
        values = (head.value if isinstance(head, Access) else head for head in heads)
        return reduce(or_, (self.needs.get(value, 0) for value in values), 0)

    def _reading(self, op: Reduction, stream: Stream, names: dict[str, str]) -> Reading:
        def renamed(indices: Indices) -> Indices:
            return tuple(names[index] for index in indices)

        operands = [self.terms.of(Access(value, renamed(own))) for value, own in op.accesses]
        depends = partial(self._depends, stream)
        return Reading(stream, op.monoid, operands, renamed(op.kept), renamed(op.reduced), depends)

    def _depends(self, stream: Stream, term: Term) -> bool:
        return self._reaches(self._needs(term), stream)

    def _plain(self, reading: Reading) -> Term:
        monoid, (operand, *others), stream = reading.monoid, reading.operands, reading.stream
        name = "peak" if monoid in (Monoid.MAX, Monoid.MIN) else "total"
        state = stream.state(name, monoid, reading.operands, reading.kept)
        if not others and operand.element in ARITHMETIC_TYPES and reading.reduced == stream.reduced:
            stream.leaders[operand, monoid] = state
            # A NaN that the maximum passes over still spoils each sum of its weights.
            guard = self.terms.opened(operand)
            if (
                guard.op is arith.MaxnumfOp
                and monoid is Monoid.MAX
                and guard.operands[1].number == -inf
            ):
                stream.leaders.setdefault((guard.operands[0], monoid), state)
        return state

    def _shares_work(self, op: Reduction, stream: Stream, source: Access, theirs: Indices) -> bool:
        """Whether a reduction that needs no other gains from their pass."""
        if op.schedule != Schedule() or any(x.op.schedule != Schedule() for x in stream.members):
            return False
        others = [extent for index, extent in stream.extents.items() if index not in theirs]
        if not others or self.sizes.outgrows(source.value, op):
            return True
        # The source would be stored for the two, but one tile of the other axes needs it once.
        return finishes_reduction(source.value) and bool(self.sizes.product(others, op) <= NARROW)

    def _join(self, op: Reduction, source: Access, stream: Stream, theirs: Indices) -> bool:
        names, taken = dict(zip(source.indices, theirs, strict=True)), set(stream.extents)
        is_alike = all((ours in op.reduced) == (names[ours] in stream.reduced) for ours in names)
        is_open = stream.members[-1].op.schedule.place is not Place.KERNEL
        is_open &= len(stream.members) < _MOST_MEMBERS and set(stream.reduced) <= set(theirs)
        if not is_alike or not is_open or self._reaches(self.pinned, stream):
            return False
        names |= {index: fresh_name(index, taken) for index in op.extents if index not in names}
        states, extents = stream.states, stream.extents
        stream.extents = extents | {names[index]: n for index, n in op.extents.items()}
        is_dependent = any(self._reaches(self.needs.get(x, 0), stream) for x in op.inputs)
        is_free = not is_dependent and self._shares_work(op, stream, source, theirs)
        for rule in RULES if is_dependent else [self._plain] * is_free:
            stream.states = dict(states)
            with suppress(Declined):
                self._add(stream, Member(op, names, rule(self._reading(op, stream, names))))
                self.grown.append(stream)
                return True
        if is_dependent:
            note(op, _ANOTHER_PASS, FALLBACK)
        stream.states, stream.extents = states, extents
        return False

    def _add(self, stream: Stream, member: Member) -> None:
        stream.members.append(member)
        operands = (each for state in stream.states.values() for each in state.head.operands)
        stream.needs = reduce(or_, map(self._needs, operands), 0)
        self.needs[member.op.results[0]] |= stream.bit | stream.needs

    def _join_in_two(self, op: Reduction, source: Access, stream: Stream, theirs: Indices) -> bool:
        """Of pairs that it reduces along more axes than a stream does, it takes those first."""
        names = dict(zip(source.indices, theirs, strict=True))
        later = [i for i in op.reduced if i in names and names[i] not in stream.reduced]
        first = {names.get(index) for index in op.reduced if index not in later}
        is_dependent = any(self._reaches(self.needs.get(x, 0), stream) for x in op.inputs)
        if not later or first != set(stream.reduced) or is_dependent or op.schedule != Schedule():
            return False
        if not self.sizes.outgrows(source.value, op):
            return False
        part = self._first_step(op, later)
        if not self._join(part, source, stream, theirs):
            Rewriter.erase_op(part)
            return False
        self._second_step(op, part)
        return True

    def _first_step(self, op: Reduction, later: Sequence[str]) -> Reduction:
        """The same, but for these indices."""
        part = rebuilt(op, op.accesses, [(*later, *op.kept)])
        assert isinstance(part, Reduction)
        Rewriter.insert_op(part, InsertPoint.before(op))
        self.needs[part.results[0]] = self.needs[op.results[0]]
        return part

    def _second_step(self, op: Reduction, part: Reduction) -> None:
        Rewriter.replace_op(op, rest := ReduceOp(op.monoid, part.result, op.kept))
        rest.location, self.needs[rest.results[0]] = op.location, self.needs[part.results[0]]

    def _short_axes(self, op: Reduction) -> list[str]:
        """Those that a product of pairs sums besides a long one. In a grid they cost nothing."""
        short = [i for i in op.reduced if isinstance(n := op.extents[i], int) and n <= _SHORT]
        is_open = isinstance(op, ContractOp) and op.is_matrix_product and op.schedule == Schedule()
        if not is_open or not short or len(short) + 1 != len(op.reduced):
            return []
        pairs = (x for x in op.inputs if products_behind(x) and self.sizes.outgrows(x, op))
        return short if any(pairs) else []

    def _reduction(self, op: Reduction) -> None:
        sources = _sources(op)
        found = {
            x[0]: (source, *x)
            for source in reversed(self.sizes.dearest_first(sources, self.readers, op))
            for x in self.readers[source.value][-_MOST_TRIES:]
        }
        latest_first = sorted(found.values(), key=lambda each: -each[1].bit)
        if any(self._join(op, *each) for each in latest_first[:_MOST_TRIES]):
            return
        if any(self._join_in_two(op, *each) for each in latest_first[:_MOST_TRIES]):
            return
        if short := self._short_axes(op):
            self._reduction(part := self._first_step(op, short))
            self._second_step(op, part)
            return
        stream = Stream(self.terms, 1 << len(self.streams), op.extents, op.reduced, self.chunk)
        self.streams.append(stream)
        self.born[stream] = len(self.grown)
        names = {index: index for index in op.extents}
        self._add(stream, Member(op, names, self._plain(self._reading(op, stream, names))))
        for value, indices in sources:
            self.readers[value].append((stream, indices))

    def run(self, block: Block, is_wanted: Callable[[IndexedOp], bool]) -> Iterator[Stream]:
        for op in block.ops:
            needs = reduce(or_, (self.needs.get(value, 0) for value in free_values(op)), 0)
            self.needs.update(dict.fromkeys(op.results, needs))
            for memory in memories_read(op) | memories_written(op) if self.stored else ():
                self.pinned |= self.stored.pop(memory, 0)
            if isinstance(op, Reduction) and op.is_plain and is_wanted(op):
                self._reduction(op)
            elif needs and isinstance(op, StoreOp):
                self.stored[memory_of(op.memory)] = needs
            elif needs and not is_pure(op):
                self.pinned |= needs
        return (stream for stream in self.streams if stream.members[1:])


def _written(member: Member) -> Schedule:
    place, loops = member.op.schedule.place, member.op.schedule.loops
    return Schedule(place, loops=loops and tuple(Loop(member.names[i], size) for i, size in loops))


def _schedule(last: Member, fold: FoldOp) -> Schedule:
    """The last member's written loops, with those that not all results share moved outward."""
    written = _written(last)
    loops = [loop for loop in written.loops or () if loop.index in fold.kept + fold.reduced]
    loops.sort(key=lambda loop: loop.index in fold.shared + fold.reduced)
    return Schedule(written.place and Place.FUSED, loops=written.loops and tuple(loops))


def _build(stream: Stream) -> Iterator[tuple[Operation, SSAValue]]:
    fold, last = stream.fold(), stream.members[-1]
    fold.set_schedule(_schedule(last, fold))
    fold.location = last.op.location
    Rewriter.insert_op(fold, InsertPoint.before(last.op))
    for member in stream.members:
        ops, value = stream.finish(member, fold)
        spread_schedule(ops, _written(member))
        for op in ops:
            op.location = member.op.location
        Rewriter.insert_op(ops, InsertPoint.before(last.op))
        yield member.op, value


def stream_reductions(
    function: FuncOp, is_wanted: Callable[[IndexedOp], bool] = lambda _: True
) -> None:
    blocks = [
        x for op in function.walk() if not isinstance(op, IndexedOp) for x in inner_blocks(op)
    ]
    sizes, chunk = Sizes(function), fresh_name("chunk", symbols_around(function))
    is_changed = False
    for block in blocks:
        # Only once all are built, so that terms which name a member's result follow it too.
        built = [
            each for stream in _Sweep(sizes, chunk).run(block, is_wanted) for each in _build(stream)
        ]
        for op, value in built:
            Rewriter.replace_op(op, [], [value])
        if built:
            sort_topologically(block)
            is_changed = True
    if is_changed:
        erase_unused(function)
        erase_repeats(function)


@dataclass(frozen=True)
class StreamReductions(FunctionPass):
    """Merge the reductions of one tensor into one fold, as in online softmax."""

    name = "stream-reductions"

    def run(self, function: FuncOp) -> None:
        if is_ein(function) or any(tile.kernels(function)):
            return
        stream_reductions(function)
