"""Where cotangents add up.

Within the block that makes a value they are values too, which later passes can fuse. From inside a
loop or a branch, and for memory, they are added to a *shadow*: a buffer of the same shape.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from math import inf
from typing import Any, NamedTuple

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.function import is_writable
from ...dialects.graph import Access, Affine, Extent, TensorType, tensor_type
from ...dialects.graph.adjoint import Part
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.attributes import working_type
from ...dialects.graph.formulas import converted, is_within
from ...dialects.graph.indexed import by_default, default_extents, default_indices
from ...dialects.graph.partials import choose
from ..base import MAX_COPIES, fresh_name, users
from ..expressions import Extents, stamp
from ..machines import Machine
from ..terms import Term, Terms
from ..windows import Window, has_data
from .activity import element_of
from .quotients import Quotients


class Addition(NamedTuple):
    """A write of `term` plus what `read` found in the same place."""

    read: Operation
    term: SSAValue


def home_of(value: SSAValue) -> Block:
    block = value.owner if isinstance(value.owner, Block) else value.owner.parent
    assert block
    return block


def _whole(extents: Extents) -> Window:
    return Window(tuple(map(Affine.of, extents)), extents)


def _indices_in(subscript: Affine) -> list[str]:
    return [i for x in subscript.variables for i in (x.indices if isinstance(x, Access) else [x])]


def _own_index(window: Window, axis: int) -> str | None:
    """The longest of the indices that go along this axis alone, and evenly."""
    subscripts = window.subscripts
    used = [name for each in subscripts for name in _indices_in(each)]
    own = [x for x in window.extents if x in subscripts[axis].variables and used.count(x) == 1]
    even = (x for x in own if subscripts[axis].factor(x).extent is not None)
    return max(
        even, key=lambda x: n if isinstance(n := window.extents[x], int) else inf, default=None
    )


class Cotangents(Quotients):
    def __init__(self, active: set[SSAValue], machine: Machine) -> None:
        super().__init__()
        self.active, self.machine, self.here = active, machine, Block()
        """`here` is the block whose ops are being gone back through."""
        self.targets: dict[Block, Block] = {}
        """Where the sweep of each block puts its ops."""
        self.ignored: set[SSAValue] = set()
        self.pending: dict[SSAValue, list[Access | SSAValue]] = defaultdict(list)
        self.scattered: dict[SSAValue, list[tuple[SSAValue, list[SSAValue]]]] = defaultdict(list)
        """Rows and their positions, which are added last, and so in place."""
        self.shadows: dict[SSAValue, SSAValue] = {}
        self.spare: dict[SSAValue, SSAValue] = {}
        """Memory that can serve as a value's shadow."""
        self.fills: dict[SSAValue, Operation] = {}
        """The op that clears each shadow."""
        self.additions: dict[Operation, Addition] = {}
        self.roundings: dict[SSAValue, Operation] = {}
        """The op that copies a shadow to a 16-bit gradient, if that is all of the gradient."""

    @contextmanager
    def writing_to(self, target: Block, source: Operation) -> Iterator[None]:
        outer = self.block, self.terms
        self.block, self.terms = Block(), Terms()
        yield
        stamp(self.block, source)
        Rewriter.inline_block(self.block, InsertPoint.at_end(target))
        self.block, self.terms = outer

    def wants(self, value: SSAValue) -> bool:
        return value in self.active and value not in self.ignored

    def put(self, part: Part, memory: SSAValue) -> Operation:
        """The part has default indices."""
        if (extents := default_extents(memory)) or not self.term_of(part).is_scalar:
            op = graph.StoreOp(self.spread(part, extents), memory)
        else:
            op = graph.WriteOp(memory, [], self.element(part))
        self.block.add_op(op)
        return op

    def get(self, memory: SSAValue) -> Access | SSAValue:
        if not tensor_type(memory).shape:
            return self.add(graph.ReadOp(memory))
        return by_default(self.add(graph.LoadOp(memory)) if is_writable(memory) else memory)

    def mirrored(self, tensor: SSAValue, root: SSAValue) -> SSAValue:
        """The same window of another tensor."""
        if isinstance(view := tensor.owner, graph.ViewOp):
            return self.add(graph.ViewOp(self.mirrored(view.source, root), view.cuts))
        return root

    def widened(self, part: Part) -> Term:
        return self.apply(lambda x: converted(x, working_type(x.type)), part)

    def shadow(self, root: SSAValue) -> SSAValue:
        if root not in self.shadows:
            element = working_type(element_of(root))
            shape = root.type.shape if isinstance(root.type, TensorType) else ()
            source = root.owner if isinstance(root.owner, Operation) else root.owner.parent_op()
            assert source
            with self.writing_to(self.targets[home_of(root)], source):
                buffer = self.spare.get(root) or self.add(
                    graph.AllocOp(TensorType.of(shape, element)), f"d{root.name_hint or ''}"
                )
                self.fills[buffer] = self.put(constant(0, element), buffer)
            self.shadows[root] = buffer
        return self.shadows[root]

    def has_parts(self, value: SSAValue) -> bool:
        """Outside its shadow."""
        return value in self.pending or value in self.scattered

    def take(self, value: SSAValue, indices: graph.Indices = ()) -> Term | None:
        """All that a value has been given, in these names for its axes."""
        parts = self.pending.pop(value, [])
        parts += [self.get(self.shadows[value])] if value in self.shadows else []
        names = dict(zip(default_indices(value), indices, strict=True)) if indices else {}
        named = [
            Access(x.value, tuple(map(names.__getitem__, x.indices)))
            if isinstance(x, Access)
            else x
            for x in parts
        ]
        total = self.total(named) if named else None
        for rows, positions in self.scattered.pop(value, ()):
            extents = dict(zip(indices, tensor_type(value).shape, strict=True))
            base = self.spread(total or constant(0, tensor_type(rows).element), extents)
            total = self.term_of(
                Access(self.add(graph.ScatterAddOp(rows, positions, base)), indices)
            )
        return total

    def _is_local(self, value: SSAValue) -> bool:
        is_memory = isinstance(value.type, TensorType) and is_writable(value)
        return home_of(value) is self.here and not is_memory

    def give(self, operand: Part, part: Part, extents: Extents) -> None:
        value, indices = operand if isinstance(operand, Access) else (operand, ())
        if not self.wants(value):
            return
        total = self.summed(part, indices, extents)
        if not self._is_local(value):
            self._add_to_shadow(value, _whole({i: extents[i] for i in indices}), total)
        elif total.is_scalar:
            self.pending[value].append(self.element(total))
        else:
            (tensor, own), names = self.tensor(total), default_indices(value) if indices else ()
            if value.name_hint and home_of(tensor) is self.block:
                tensor.name_hint = f"d{value.name_hint}"
            self.pending[value].append(Access(tensor, tuple(names[indices.index(i)] for i in own)))

    def give_whole(self, operand: SSAValue, cotangent: Operation | SSAValue) -> None:
        self.give(by_default(operand), by_default(self.add(cotangent)), default_extents(operand))

    def give_window(
        self,
        source: SSAValue,
        subscripts: Sequence[Any],
        extents: Extents,
        part: Part,
        guard: Part | None = None,
        is_padded: bool = False,
    ) -> None:
        if not self.wants(source):
            return
        window = Window(tuple(map(Affine.of, subscripts)), extents, is_padded)
        windows = [x for x in users(source) if isinstance(x, graph.CutOp | graph.GatherOp)]
        is_pure = self._is_local(graph.root_of(source)) and len(windows) <= MAX_COPIES and not guard
        if is_pure and self.comes_of_a_sum(by_default(source)):
            window, part = self._as_mask(source, window, part)
        variables = (x for each in window.subscripts for x in each.variables)
        is_affine = not any(isinstance(x, Access) for x in variables)
        if is_pure and any(map(has_data, window.subscripts)) and not is_padded:
            self._scatter(source, window, part)
        elif not (is_pure and is_affine and self._gather_back(source, window, part)):
            self._add_to_shadow(source, window, self.term_of(part), guard)

    def _as_mask(self, source: SSAValue, window: Window, part: Part) -> tuple[Window, Part]:
        """One element of each row, as all of the row under a mask. That fuses, unlike a scatter."""
        picking = [axis for axis, each in enumerate(window.subscripts) if has_data(each)]
        rows = {each.plain for each in window.subscripts if not has_data(each)}
        if len(picking) != 1 or rows != set(window.extents):
            return window, part
        (axis,), name, subscripts = picking, fresh_name("picked", rows), list(window.subscripts)
        gap, subscripts[axis] = Affine.of(name) - subscripts[axis], Affine.of(name)
        whole = Window(tuple(subscripts), {**window.extents, name: tensor_type(source).shape[axis]})
        return whole, self._where_zero(whole, gap, part)

    def _where_zero(self, window: Window, gap: Affine, part: Part) -> Part:
        is_there = self.at_positions(window, [gap], lambda x: arith.CmpiOp(x, index(0), "eq"))
        return self.apply(lambda holds, x: choose(holds, x, 0), is_there, part)

    def _gather_back(self, source: SSAValue, window: Window, part: Part) -> bool:
        """Each element finds those that read it, if steps of 1 lead there."""
        taken, places, solved = set(window.extents), dict[str, Extent](), dict[str, Affine]()
        fixed: list[Affine] = []
        for axis, extent in enumerate(tensor_type(source).shape):
            subscript, own = window.subscripts[axis], _own_index(window, axis)
            places[place := fresh_name("at", taken)] = extent
            if not _indices_in(subscript):
                fixed.append(Affine.of(place) - subscript)
            elif own and (step := subscript.factor(own)).number in (1, -1):
                solved[own] = Affine.of(own) + (Affine.of(place) - subscript) * step
            else:
                return False
        extents = places | {i: n for i, n in window.extents.items() if i not in solved}
        subscripts = tuple(solved.get(i, Affine.of(i)) for i in window.extents)
        used = {name for each in subscripts for name in _indices_in(each)}
        back = Window(subscripts, {i: n for i, n in extents.items() if i in used}, is_padded=True)
        part = Access(self.add(back.gather(self.spread(part, window.extents))), back.indices)
        for gap in fixed:
            part = self._where_zero(Window((), places), gap, part)
        self.give(Access(source, tuple(places)), part, extents)
        return True

    def _scatter(self, source: SSAValue, window: Window, part: Part) -> None:
        shape = tensor_type(source).shape
        count = len(shape)
        while window.is_whole(count - 1, shape) and _own_index(window, count - 1):
            count -= 1
        trailing = {x.plain: window.extents[x.plain] for x in window.subscripts[count:]}
        leading = {i: n for i, n in window.extents.items() if i not in trailing}
        positions = [
            self.spread(self.at_positions(window, [each], lambda x: x), leading)
            for each in window.subscripts[:count]
        ]
        self.scattered[source].append((self.spread(part, leading | trailing), positions))

    def _pinned(self, access: Access, at: dict[str, SSAValue]) -> Access | SSAValue:
        """At one position of some indices."""
        value, indices = access
        if not (rest := tuple(i for i in indices if i not in at)):
            return self.add(graph.ReadOp(value, [at[i] for i in indices]))
        cuts = [graph.Cut(at[i]) if i in at else None for i in indices]
        return Access(self.add(graph.ViewOp(value, cuts)) if any(cuts) else value, rest)

    def _add_to_shadow(
        self, tensor: SSAValue, window: Window, term: Term, guard: Access | None = None
    ) -> None:
        """Where a window meets itself, it goes a row at a time, in order."""
        checked = window.subscripts if window.is_padded else ()
        bounds = tensor_type(tensor).shape if checked else ()
        while isinstance(view := tensor.owner, graph.ViewOp):
            outer, tensor = self.of_cuts(view.source, view.cuts), view.source
            meaning: dict[Any, Affine] = dict(zip(outer.indices, window.subscripts, strict=True))
            subscripts = (x.substituted(lambda x, m=meaning: m.get(x, x)) for x in outer.subscripts)
            window = window._replace(subscripts=tuple(subscripts))
        shadow = self.shadow(tensor)
        tested = {i for x in checked for i in _indices_in(x)}.union(guard.indices if guard else ())
        own = (_own_index(window, axis) for axis in range(len(window.subscripts)))
        row = {i: window.extents[i] for i in own if i and i not in tested}
        used = tested.union(*map(_indices_in, window.subscripts))
        looped = [i for i in window.extents if i in used and i not in row]
        term = self.summed(term, (*looped, *row), window.extents)
        part = self.element(term) if term.is_scalar else self.tensor(term)
        with ExitStack() as loops:
            at = {
                i: loops.enter_context(self.counting(index(window.extents[i]), i)) for i in looped
            }

            def at_row(subscript: Affine) -> Affine:
                def meaning(x: Any) -> Any:
                    if isinstance(x, Access):
                        return self.term(self._pinned(x, at)) if x.indices else x  # pyright: ignore
                    return self.term(at[x]) if x in at else x

                return subscript.substituted(meaning)

            if guard:
                loops.enter_context(self.only_if(self._pinned(guard, at)))  # pyright: ignore
            if checked:
                starts = [self.scalar(at_row(each)) for each in checked]
                loops.enter_context(self.only_if(is_within(starts, bounds)))
            place = self.view(shadow, Window(tuple(map(at_row, window.subscripts)), row))
            assert place
            self.add_to(place, self._pinned(part, at) if at and isinstance(part, Access) else part)

    def add_to(self, place: Access, part: Part) -> None:
        memory, indices = place
        if indices or not self.term_of(part).is_scalar:
            term = self.spread(part, dict(zip(indices, tensor_type(memory).shape, strict=True)))
            old = self.add(read := graph.LoadOp(memory))
            both = graph.MapOp([Access(old, indices), Access(term, indices)], indices, arith.AddfOp)
            write = graph.StoreOp(self.add(both), memory)
        else:
            term, read = self.element(part), graph.ReadOp(memory)
            write = graph.WriteOp(memory, [], self.add(arith.AddfOp(read, term)))
        self.block.add_op(write)
        self.additions[write] = Addition(read, term)
