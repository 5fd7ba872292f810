"""Give one kernel several results, where they come of the same large tensor.

The last of a group is its root, whose loops the others share. Those that reduce an axis which the
root keeps add to their buffers as the root goes along it.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.effects import memories_read
from ..dialects.function import is_ein, memories_written, memory_of, return_op
from ..dialects.graph import (
    Access,
    IndexedOp,
    Indices,
    MapOp,
    Place,
    Schedule,
    StoreOp,
    tensor_type,
)
from ..dialects.graph.indexed import by_default, default_indices
from ..dialects.graph.scalar import identity
from ..dialects.nesting import inner_blocks
from ..dialects.scope import free_values
from .base import (
    NARROW,
    FunctionPass,
    finishes_reduction,
    fresh_name,
    fusable_map,
    goes_elementwise,
    multiplies_matrices,
    note,
    sources_of,
    taken_whole,
    tensor_ops,
)
from .cleanup import erase_unused
from .machines import Machine, machine_of
from .sizes import Sizes, parallel_extents

_MOST_RESULTS, _MOST_STEPS = 8, 64
_BEYOND_CACHE = 2**20
_LONGEST, _RUN = 2**18, 256
"""A longer axis leaves so many parts, one for each run, that their sums must be small."""


def _rename(op: IndexedOp, names: Mapping[str, str]) -> None:
    for key in ("input_indices", "output_indices"):
        lists: Sequence[Indices] = getattr(op, key).data
        op.properties[key] = graph.IndicesAttr(tuple(tuple(names[i] for i in x) for x in lists))
    if isinstance(op, graph.FoldOp):
        op.axis = StringAttr(names[op.axis.data])


def _only_feeds(value: SSAValue, store: Operation) -> bool:
    """Whether each element goes only into the same element of a store."""
    return goes_elementwise(value, lambda op: op is not store)


def _bring_together(
    members: Sequence[Operation], ignored: Container[Operation], fixed: Container[Operation]
) -> bool:
    """Move ops to the last of them, with what needs them behind. None of them may need another."""
    block = members[0].parent
    assert block
    first, *_, last = sorted(members, key=block.get_operation_index)
    moved: list[Operation] = []
    late, read, written = set[SSAValue](), set[object](), set[object]()
    op = first
    while op:
        reads, writes = memories_read(op), memories_written(op)
        is_late = (
            not late.isdisjoint(free_values(op)) or (reads | writes) & written or writes & read
        )
        if op in ignored:
            is_late = False
        if is_late and (op in members or op in fixed or isinstance(op, graph.BindOp)):
            return False
        if is_late or op in members:
            moved.append(op)
            late.update(op.results)
            read, written = read | reads, written | writes
        op = None if op is last else op.next_op
    behind = InsertPoint.after(last)
    ordered = [*members, *(op for op in moved if op not in members)]
    for op in ordered:
        op.detach()
    Rewriter.insert_op(ordered, behind)
    return True


def _reductions_behind(tensor: Access) -> dict[Operation, dict[str, str]]:
    """Those that maps make a tensor of, each with the tensor's names for its indices."""
    found: dict[Operation, dict[str, str]] = {}
    for value, indices in islice(pending := [tensor], _MOST_STEPS):
        if op := fusable_map(value):
            pending += [each for each in op.accesses_under(indices) if each not in pending]
        elif isinstance(op := value.owner, IndexedOp) and op.reduced:
            found[op] = found.get(op, {}) | op.bind(value, indices)
    return found


@dataclass(eq=False)
class _Group:
    stores: list[StoreOp] = field(default_factory=list)
    reductions: list[IndexedOp] = field(default_factory=list)
    """With no stores, the first is the root."""
    statistics: dict[StoreOp, Indices] = field(default_factory=dict)
    """Stores that have only these of the root's indices."""

    @property
    def members(self) -> list[Operation]:
        return [*reversed(self.reductions), *self.statistics, *self.stores]

    def place(self) -> list[IndexedOp]:
        ops = list(reversed(self.reductions))
        for store in (*self.statistics, *self.stores):
            source = Access(store.value, self.statistics.get(store, default_indices(store.value)))
            ops.append(copy := MapOp([source], source.indices, identity))
            Rewriter.insert_op(copy, InsertPoint.before(store))
            store.operands[0] = copy.outputs[0]
        for op in ops:
            op.set_schedule(Schedule(Place.KERNEL if op is ops[-1] else Place.JOINED))
            note(op, "it shares a kernel with other results of the same tensor")
        return ops


class _Joiner:
    def __init__(self, block: Block, machine: Machine, sizes: Sizes) -> None:
        self.block, self.machine, self.sizes = block, machine, sizes
        self.groups: list[_Group] = []
        self.readers: dict[SSAValue, tuple[_Group, Indices]] = {}
        """The latest group that reads each tensor, and by which of its indices."""
        self.read = {memory for op in block.ops for memory in memories_read(op)}

    def _together(self, group: _Group, new: Operation, ignored: Sequence[Operation] = ()) -> bool:
        members = [*group.members, new] if isinstance(new, StoreOp) else [new, *group.members]
        return len(members) <= _MOST_RESULTS and _bring_together(members, ignored, ())

    def _take_store(self, group: _Group, store: StoreOp) -> bool:
        """What it reads of the group's memory, it takes from the values that are stored there."""
        stored = {each.memory: each.value for each in group.stores}
        if memory_of(store.memory) in map(memory_of, stored):
            return False
        loads, op = list[graph.LoadOp](), group.stores[-1].next_op
        while op and op is not store:
            if isinstance(op, graph.LoadOp) and op.inputs[0] in stored:
                loads += [op] * _only_feeds(op.outputs[0], store)
            elif not memories_written(op).isdisjoint(map(memory_of, stored)):
                return False
            op = op.next_op
        if not self._together(group, store, loads):
            return False
        for load in loads:
            Rewriter.replace_op(load, [], [stored[load.inputs[0]]])
        group.stores.append(store)
        return True

    def add_store(self, store: StoreOp) -> None:
        whole = Access(store.value, default_indices(store.value))
        sources = sources_of(whole)
        known = (self.readers.get(x.value) for x in sources if x.indices == whole.indices)
        related = dict.fromkeys(each[0] for each in known if each and each[1] == whole.indices)
        group = next((x for x in related if self._take_store(x, store)), None)
        if group is None:
            self.groups.append(group := _Group([store]))
        for value, indices in (*sources, Access(store.memory, whole.indices)):
            self.readers[value] = group, indices

    def _is_worth_sharing(self, source: Access, op: IndexedOp) -> bool:
        if self.sizes.outgrows(source.value, op):
            return True
        elements = self.sizes.product(tensor_type(source.value).shape, op)
        return (
            not multiplies_matrices(op)
            and not finishes_reduction(source.value)
            and bool(elements >= _BEYOND_CACHE)
        )

    def _can_accumulate(self, group: _Group, op: IndexedOp, names: dict[str, str]) -> bool:
        """`names` has the root's name for each of the op's indices that they share."""
        if op.kept != op.shared or any(memory_of(x.memory) in self.read for x in group.stores):
            return False
        if taken_whole(op, names):
            return False
        summed = {names[index] for index in op.reduced}
        if not group.stores:
            root = group.reductions[0]
            own = [n for index, n in root.extents.items() if index not in names.values()]
            is_fixed = all(isinstance(n, int) and n for n in own)
            is_fixed &= set(names.values()) <= {*root.shared, *root.reduced}
            if (
                not is_fixed
                or summed.isdisjoint(root.shared)
                or not summed.isdisjoint(root.reduced)
            ):
                return False
        sizes = self.sizes
        length = sizes.product(map(op.extents.__getitem__, op.reduced), op)
        parts = length.tiles(_RUN) * sizes.product(map(op.extents.__getitem__, op.kept), op)
        is_bounded = (length <= _LONGEST) + (parts <= sizes.allowance) > 0
        return bool((is_bounded & (sizes.workers <= self.machine.shares)).decide(unknown=True))

    def _take_reduction(self, source: Access, op: IndexedOp) -> _Group | None:
        group, theirs = self.readers[source.value]
        names = dict(zip(source.indices, theirs, strict=True))
        if not self._is_worth_sharing(source, op) or not self._can_accumulate(group, op, names):
            return None
        if not self._together(group, op):
            return None
        taken = {index for each in group.reductions for index in each.extents} | set(theirs)
        _rename(op, {index: names.get(index) or fresh_name(index, taken) for index in op.extents})
        group.reductions.append(op)
        return group

    def add_reduction(self, op: IndexedOp) -> None:
        def sources() -> list[Access]:
            operands = (x for x in op.accesses if set(op.reduced) <= set(x.indices))
            return [x for each in operands for x in sources_of(each)]

        shared = self.sizes.dearest_first(sources(), self.readers, op)
        tried = {self.readers[x.value][0]: x for x in reversed(shared)}
        if not any(self._take_reduction(source, op) for source in tried.values()):
            self.groups.append(group := _Group(reductions=[op]))
            for value, indices in sources():
                if not (value in self.readers and self.readers[value][0].stores):
                    self.readers[value] = group, indices

    def _take_statistic(self, group: _Group, store: StoreOp) -> bool:
        """One for each row, which the group's kernel works out anyway."""
        root = by_default(group.stores[-1].value)
        theirs, own = _reductions_behind(root), by_default(store.value)
        rows, ours = root.indices[:-1], _reductions_behind(own)
        is_alike = all(x.items() <= theirs.get(op, {}).items() for op, x in ours.items())
        if not rows or not ours or own.indices != rows or not is_alike:
            return False
        *shape, width = tensor_type(root.value).shape
        if list(tensor_type(own.value).shape) != shape or memory_of(store.memory) in self.read:
            return False
        if any(map(multiplies_matrices, ours)):
            # A row must be one tile, for all to be one pass.
            is_fitting = isinstance(width, int) and 0 < width <= NARROW
        else:
            points = self.sizes.product([*shape, *parallel_extents(store)], store)
            is_fitting = points >= self.sizes.workers
        if not is_fitting:
            return False
        members = [*group.statistics, store, *group.stores]
        if len(members) > _MOST_RESULTS or not _bring_together(members, (), ()):
            return False
        group.statistics[store] = rows
        return True

    def add_statistics(self) -> None:
        groups = [each for each in self.groups if each.stores and not each.reductions]
        groups.sort(key=lambda each: len(tensor_type(each.stores[0].value).shape))
        behind = {each: _reductions_behind(by_default(each.stores[-1].value)) for each in groups}
        widest = {op: group for group in groups for op in behind[group]}
        for group in groups:
            root = next((widest[op] for op in behind[group]), group)
            if root is not group and not group.statistics:
                group.stores = [x for x in group.stores if not self._take_statistic(root, x)]

    def run(self) -> None:
        ops = list(self.block.ops)
        for op in ops:
            maker = op.value.owner if isinstance(op, StoreOp) else None
            is_placed = isinstance(maker, IndexedOp) and maker.schedule.place is not None
            if isinstance(op, StoreOp) and tensor_type(op.value).shape and not is_placed:
                self.add_store(op)
        # A fold of several results can only be a root, so it goes first.
        for op in sorted(ops, key=lambda op: -len(op.results)) if self.machine.shares else ():
            if isinstance(op, IndexedOp) and op.reduced and op.schedule == Schedule():
                self.add_reduction(op)
        self.add_statistics()
        placed: set[Operation] = set()
        for group in self.groups:
            if group.members[1:] and _bring_together(group.members, (), placed):
                placed.update(group.members, group.place())


def _store_results(function: FuncOp) -> dict[int, StoreOp]:
    """Results that maps give can join a group as stores do."""
    end, stores = return_op(function), dict[int, StoreOp]()
    for number, value in enumerate(end.arguments):
        if fusable_map(value) and list(end.arguments).count(value) == 1:
            Rewriter.insert_op(
                alloc := graph.AllocOp(value.type), InsertPoint.at_start(function.body.block)
            )
            stores[number] = StoreOp(value, alloc.buffer)
            Rewriter.insert_op(stores[number], InsertPoint.before(end))
            alloc.buffer.name_hint, end.operands[number] = value.name_hint, alloc.buffer
    return stores


@dataclass(frozen=True)
class JoinResults(FunctionPass):
    """Put stores and reductions that read the same large tensor in one kernel."""

    name = "join-results"

    target: str = "c"

    def run(self, function: FuncOp) -> None:
        is_scheduled = any(op.schedule.grid is not None for op in tensor_ops(function))
        if is_ein(function) or is_scheduled or any(tile.kernels(function)):
            return
        results = {number: (x, x.value) for number, x in _store_results(function).items()}
        machine, sizes = machine_of(self.target), Sizes(function)
        for op in list(function.walk()):
            for block in () if isinstance(op, IndexedOp) else inner_blocks(op):
                _Joiner(block, machine, sizes).run()
        for number, (store, value) in results.items():
            if store.value is value:
                return_op(function).operands[number] = value
                Rewriter.erase_op(store)
        erase_unused(function)
