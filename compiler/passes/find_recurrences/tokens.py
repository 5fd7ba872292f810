"""A loop's body for all its tokens at once, given the state that each token finds.

Each value that varies gets a first axis of tokens. The ops go into a draft, from which only those
that are needed are copied into the program.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, i1, i64
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue

from ...dialects import graph
from ...dialects.effects import memories_read
from ...dialects.function import memories_written, memory_of
from ...dialects.graph import Access, Affine, Extent, TensorType, tensor_type
from ...dialects.graph.arithmetic import PURE_SCALAR_OPS, constant
from ...dialects.graph.formulas import selected
from ...dialects.graph.indexed import default_extents, default_indices
from ...dialects.graph.scalar import has_reads
from ...dialects.nesting import function_around
from ...dialects.scope import free_values
from ..base import fresh_name
from ..expressions import Expressions
from ..reaches import is_from
from ..sizes import parallel_extents
from ..windows import Window, has_data, held_by, polynomial_of, size_of

TOKEN = "token"
_COUNTING = (arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.IndexCastOp)


class Outside(Exception):
    """A loop is not in the class, on account of one op."""

    def __init__(self, op: Operation | Block, cause: str) -> None:
        assert isinstance(op, Operation)
        self.op, self.cause = op, cause


@dataclass(eq=False)
class State:
    """Memory that one token hands to the next."""

    memory: SSAValue
    before: SSAValue
    """It stands for what each token finds there."""
    after: SSAValue
    writer: Operation


class Output(NamedTuple):
    value: SSAValue
    memory: SSAValue
    """A view with an axis of tokens, which need not be its first."""


def with_tokens(tensor: SSAValue) -> Access:
    """A draft's tensor under the names of a state's axes."""
    return Access(tensor, (TOKEN, *default_indices(tensor)[:-1]))


def _is_inside(window: Window, subscript: Affine, extent: Extent) -> bool:
    if (number := subscript.number) is not None:
        return isinstance(extent, int) and 0 <= number < extent
    if isinstance(variable := subscript.plain, Access) and (position := held_by(variable)):
        loop = position.owner.parent_op() if isinstance(position, BlockArgument) else None
        return isinstance(loop, graph.ParallelOp) and loop.extent == extent
    return isinstance(variable, str) and window.extents[variable] == extent


def _is_only_bind(op: graph.BindOp) -> bool:
    others = (x for x in function_around(op).walk() if isinstance(x, graph.BindOp) and x is not op)
    return all(each.symbol != op.symbol for each in others)


class Tokens(Expressions):
    def __init__(self, loop: scf.ForOp, count: Extent, draft: Block) -> None:
        super().__init__()
        self.loop, self.count, self.block = loop, count, draft
        self.states: dict[SSAValue, State] = {}
        self.outputs: dict[object, Output] = {}
        self.origins: dict[Operation, Operation] = {}
        """The op of the loop that each of the draft's comes of."""
        self.binds: list[graph.BindOp] = []
        self.needs_tokens = False
        """Whether a check could fail here that the loop would not make if it were empty."""
        self._same: dict[SSAValue, SSAValue] = {}
        """The copies of the values that no token changes."""
        self._each: dict[SSAValue, SSAValue] = {}
        self._views: dict[SSAValue, tuple[SSAValue, Window]] = {}
        self._held: dict[SSAValue, SSAValue] = {}
        """What each buffer holds at this point of the body."""
        self._written, self._guard = memories_written(loop), None
        self._positions = Access(self.add(graph.IotaOp(count)), (TOKEN,))
        self._first = self.term(loop.lb)
        position = self.apply(arith.AddiOp, self._positions, loop.lb)
        self._each[loop.body.block.args[0]] = self.spread(position, {TOKEN: count})
        self._through(loop.body.block)
        self._require_whole_states()

    def placeholder(self, extents: list[Extent], like: SSAValue) -> SSAValue:
        kind = TensorType.of((self.count, *extents), tensor_type(like).element)
        return self.add(graph.LoadOp(self.add(graph.AllocOp(kind), like.name_hint)), like.name_hint)

    def _require_whole_states(self) -> None:
        windows = defaultdict[object, list[State]](list)
        for memory, state in self.states.items():
            state.after = self._held[memory]
            windows[memory_of(memory)].append(state)
        for memory, (state, *others) in windows.items():
            if others or memory in self.outputs:
                raise Outside(state.writer, "this memory is used through several windows")

    def _through(self, block: Block) -> None:
        for op in block.ops:
            last = self.block.last_op
            self._lift(op)
            while last and (last := last.next_op):
                self.origins.setdefault(last, op)
                last.location = op.location

    def _varies(self, value: SSAValue) -> bool:
        return value in self._each

    def _lift(self, op: Operation) -> None:
        touches_written = not memories_read(op).isdisjoint(self._written)
        varies = touches_written or any(map(self._varies, free_values(op)))
        match op:
            case scf.YieldOp() | graph.AllocOp():
                pass
            case scf.IfOp():
                self._branch(op)
            case graph.StoreOp():
                self._store(op, op.memory, self._for_each(op.value))
            case graph.WriteOp():
                self._write(op)
            case graph.LoadOp() | graph.ReadOp() if touches_written:
                self._each[op.results[0]] = self._state(op)
            case graph.BindOp() if size_of(op.size) is not None and _is_only_bind(op):
                self.binds.append(cast(graph.BindOp, self._copy(op)))
            case graph.ViewOp():
                self._view(op, varies)
            case graph.ReadOp():
                self._read(op, varies)
            case _ if touches_written:
                raise Outside(op, "it reads a part of what the loop writes")
            case graph.GatherOp():
                self._gather(op)
            case graph.LoadOp() if varies:
                self._each[op.outputs[0]] = self._for_each(op.inputs[0])
            case graph.MapOp() | graph.ReduceOp() | graph.ContractOp() if op.is_plain:
                self._compute(op, varies)
            case graph.LoadOp() | graph.IotaOp():
                self._copy(op)
            case _ if isinstance(op, PURE_SCALAR_OPS):
                self._scalar(op) if varies else self._copy(op)
            case _:
                raise Outside(op, "it cannot be done for all tokens at once")

    def _copy(self, op: Operation) -> Operation:
        self.block.add_op(copy := op.clone(self._same))
        return copy

    def _part(self, value: SSAValue, indices: graph.Indices = ()) -> Access | SSAValue:
        if self._varies(value):
            return Access(self._for_each(value), (TOKEN, *indices))
        same = self._same.get(value, value)
        return Access(same, indices) if isinstance(value.type, TensorType) else same

    def _for_each(self, value: SSAValue) -> SSAValue:
        """With an axis of tokens, whether or not it varies."""
        if self._varies(value):
            return self._each[value]
        extents = default_extents(value) if isinstance(value.type, TensorType) else {}
        return self.spread(self._part(value, tuple(extents)), {TOKEN: self.count, **extents})

    def _scalar(self, op: Operation) -> None:
        term = self.terms.like(op, *(self.term_of(self._part(x)) for x in op.operands))
        self._each[op.results[0]] = self.tensor(term).value

    def _compute(self, op: graph.MapOp | graph.ReduceOp | graph.ContractOp, varies: bool) -> None:
        reads = [x for x in op.walk() if isinstance(x, graph.ReadOp)]
        if reads and (self._guard or any(self._varies(x.tensor) for x in reads)):
            raise Outside(op, "its reads cannot be made for all tokens at once")
        self.needs_tokens |= isinstance(op, graph.MapOp) and has_reads(op.body)
        if not varies:
            self._copy(op)
            return
        token = fresh_name(TOKEN, set(op.extents))
        accesses = [
            Access(self._for_each(value), (token, *indices))
            if self._varies(value)
            else Access(self._same.get(value, value), indices)
            for value, indices in op.accesses
        ]
        if isinstance(op, graph.MapOp):
            scalars = [x for x in free_values(op) if self._varies(x) and x not in op.inputs]
            body = Block(arg_types=[*op.body.block.arg_types, *(x.type for x in scalars)])
            given = self._same | dict(zip((*op.body.block.args, *scalars), body.args, strict=True))
            body.add_ops([each.clone(given) for each in op.body.block.ops])
            accesses += [Access(self._each[x], (token,)) for x in scalars]
            new = graph.MapOp(accesses, (token, *op.kept), Region(body))
        elif isinstance(op, graph.ReduceOp):
            new = graph.ReduceOp(op.monoid, accesses[0], (token, *op.kept))
        else:
            new = graph.ContractOp(accesses[0], accesses[1], (token, *op.kept))
        self._each[op.outputs[0]] = self.add(new, op.outputs[0].name_hint)

    def _subscript(self, scalar: SSAValue) -> Affine:
        if scalar is self.loop.body.block.args[0]:
            return Affine.of(TOKEN) + self._first
        if not self._varies(scalar):
            return self.term(self._same.get(scalar, scalar))
        op, known = scalar.owner, None
        if isinstance(op, _COUNTING) and {*op.operand_types} <= {IndexType(), i64}:
            known = polynomial_of(op, list(map(self._subscript, op.operands)))
        variables = (x for x in known.variables if isinstance(x, Access)) if known else ()
        if known is None or any(x.element != IndexType() for x in variables):
            return Affine.of(Access(self._each[scalar], (TOKEN,)))
        return known

    def _window(
        self, tensor: SSAValue, subscripts: list[Affine], extents: dict[str, Extent]
    ) -> tuple[SSAValue, Window]:
        """As a window of what has no views and does not vary. `extents` lacks the tokens."""
        if tensor in self._views:
            tensor, outer = self._views[tensor]
            meaning: dict[Any, Affine] = dict(zip(outer.indices[1:], subscripts, strict=True))
            subscripts = [x.substituted(lambda x: meaning.get(x, x)) for x in outer.subscripts]
        elif tensor in self._each:
            tensor, subscripts = self._each[tensor], [Affine.of(TOKEN), *subscripts]
        window = Window(tuple(subscripts), {TOKEN: self.count, **extents})
        return self._same.get(tensor, tensor), window

    def _unproved(self, source: SSAValue, window: Window) -> list[Affine]:
        pairs = zip(window.subscripts, tensor_type(source).shape, strict=True)
        return [subscript for subscript, n in pairs if not _is_inside(window, subscript, n)]

    def _note_checks(self, source: SSAValue, window: Window) -> None:
        unproved = self._unproved(source, window)
        self.needs_tokens |= any(TOKEN not in x.variables and not has_data(x) for x in unproved)

    def _picked(self, source: SSAValue, window: Window, guard: Access | None = None) -> SSAValue:
        """In a branch, only the tokens that take it are checked."""
        shape = tensor_type(source).shape
        is_whole = window.subscripts == tuple(map(Affine.of, window.extents)) and not guard
        if is_whole and (*window.extents.values(),) == shape and source in self._each.values():
            return source
        self._note_checks(source, window)
        if self._guard and self._unproved(source, window):
            guard = self.tensor(self.apply(arith.AndIOp, self._guard, guard)) if guard else None
            guard = guard or self._guard
        if window.broadcasts and not guard:
            used = Window(window.subscripts, {x: window.extents[x] for x in window.used})
            some = Access(self.add(used.gather(source)), used.indices)
            return self.spread(some, window.extents)
        return self.add(window.gather(source, guard), source.name_hint)

    def _view(self, op: graph.ViewOp, varies: bool) -> None:
        subscripts, extents = list[Affine](), dict[str, Extent]()
        for cut, extent in zip(op.cuts, tensor_type(op.source).shape, strict=True):
            subscripts.append(self._subscript(cut.start) if cut else Affine({}))
            for length, step in cut.runs if cut else [graph.Run(extent)]:
                extents[name := f"i{len(extents)}"] = length
                subscripts[-1] += Affine.of(name) * Affine.size(step)
        self._settle(op, self._window(op.source, subscripts, extents), varies)

    def _settle(self, op: Operation, window: tuple[SSAValue, Window], varies: bool) -> None:
        if varies or (self._guard and self._unproved(*window)):
            self._each[op.results[0]] = self._picked(*window)
            self._views |= {op.result: window} if isinstance(op, graph.ViewOp) else {}
        else:
            self._note_checks(*window)
            self._copy(op)

    def _read(self, op: graph.ReadOp, varies: bool) -> None:
        window = self._window(op.tensor, list(map(self._subscript, op.indices)), {})
        if op.valid and op.fill:
            guard = Access(self._for_each(op.valid), (TOKEN,))
            picked = Access(self._picked(*window, guard), (TOKEN,))
            chosen = self.apply(selected, guard, picked, self._part(op.fill))
            self._each[op.result] = self.tensor(chosen).value
            return
        self._settle(op, window, varies)

    def _gather(self, op: graph.GatherOp) -> None:
        names = {index: f"i{number}" for number, index in enumerate(op.kept)}

        def meaning(x: Any) -> Any:
            if not isinstance(x, Access):
                return names[x]
            return self._part(x.value, tuple(map(names.__getitem__, x.indices)))

        if op.padded:  # What lies beyond a view is no padding.
            self._views.pop(op.source, None)
        subscripts = [each.substituted(meaning) for each in op.subscripts]
        extents = {names[index]: op.extents[index] for index in op.kept}
        source, window = self._window(op.source, subscripts, extents)
        window = window._replace(is_padded=bool(op.padded))
        self._each[op.outputs[0]] = self._picked(source, window, op.guard and meaning(op.guard))

    def _state(self, op: Operation, memory: SSAValue | None = None) -> SSAValue:
        """What a buffer holds. If the body has not written it yet, that is a state."""
        memory = memory or op.operands[0]
        is_element = isinstance(op, graph.ReadOp) and len(op.operands) > 1
        if is_element or self._varies(memory):
            raise Outside(op, "it reads a part of what the loop writes")
        if memory not in self._held:
            if is_from(graph.root_of(memory), self.loop):
                raise Outside(op, "it reads a buffer that only a part of the body fills")
            before = self._held[memory] = self.placeholder([*tensor_type(memory).shape], memory)
            self.states[memory] = State(self._same.get(memory, memory), before, before, op)
        return self._held[memory]

    def _write(self, op: graph.WriteOp) -> None:
        value = self._for_each(op.value)
        if not op.indices:
            self._store(op, op.tensor, value)
            return
        subscripts = list(map(self._subscript, op.indices))
        self._output(op, *self._window(op.tensor, subscripts, {}), value)

    def _store(self, op: Operation, memory: SSAValue, value: SSAValue) -> None:
        if memory in self._views:
            self._output(op, *self._views[memory], value)
            return
        if not is_from(graph.root_of(memory), self.loop):
            self._state(op, memory)
            self.states[memory].writer = op
        elif not isinstance(memory.owner, graph.AllocOp):
            raise Outside(op, "it writes a part of a buffer")
        self._held[memory] = value

    def _advances(self, subscript: Affine) -> bool:
        """A step that is a size may be 0, unless a loop around counts to it."""
        step = subscript.factor(TOKEN).extent if TOKEN in subscript.variables else None
        return isinstance(step, int) or step in parallel_extents(self.loop)

    def _output(self, op: Operation, tensor: SSAValue, window: Window, value: SSAValue) -> None:
        moving = [x for x in window.subscripts if self._advances(x)]
        is_apart = moving and not set(moving[0].variables).intersection(window.indices[1:])
        view = self.view(tensor, window) if is_apart and not is_from(tensor, self.loop) else None
        if not view or self._guard or memory_of(tensor) in self.outputs:
            raise Outside(op, "it is not the one store to a place of each token's own")
        self._note_checks(tensor, window)
        extents = {index: window.extents[index] for index in view.indices}
        turned = self.spread(Access(value, window.indices), extents)
        self.outputs[memory_of(tensor)] = Output(turned, view.value)

    def _branch(self, op: scf.IfOp) -> None:
        """Both arms are computed, and each buffer holds what the one that is taken leaves."""
        holds = Access(self._for_each(op.cond), (TOKEN,))
        fails = self.tensor(self.apply(lambda x: arith.XOrIOp(x, constant(True, i1)), holds))
        outer, start, ends = self._guard, self._held, list[dict[SSAValue, SSAValue]]()
        for region, guard in zip(op.regions, (holds, fails), strict=True):
            self._guard = self.tensor(self.apply(arith.AndIOp, outer, guard)) if outer else guard
            self._held = {x: state.before for x, state in self.states.items()} | start
            for block in region.blocks:
                self._through(block)
            ends.append(self._held)
        self._guard, found = outer, {x: state.before for x, state in self.states.items()}
        self._held, (taken, other) = {}, (found | each for each in ends)
        for memory in (x for x in taken if x in other):
            arms = with_tokens(taken[memory]), with_tokens(other[memory])
            chosen = arms[0] if arms[0] == arms[1] else self.apply(selected, holds, *arms)
            self._held[memory] = self.spread(chosen, {TOKEN: self.count, **default_extents(memory)})
