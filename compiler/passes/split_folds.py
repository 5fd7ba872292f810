"""Give a kernel's reductions an axis of parts, for when its grid cannot occupy the workers.

A parallel loop summarises each part, with all the work that was fused into the reduction. What is
left in its place merges the summaries, in order.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph
from ..dialects.graph import Access, FoldOp, IndexedOp, Loop, Place, Schedule, tensor_type
from ..dialects.graph.arithmetic import extent_value as index
from ..dialects.graph.element_folds import element_fold
from .base import (
    FunctionPass,
    direct_stores,
    fresh_name,
    group_of,
    identities_of,
    note,
    noted,
    symbols_around,
    tensor_ops,
)
from .builders import BufferBuilder, ceil_div
from .cleanup import erase_unused
from .form import Form
from .machines import Machine, machine_of
from .parts import Parts, combine_of, counts_parts, parallel_loops, wants_parts
from .schedule import SchedulePass
from .schedule.boundaries import Kernel, draw_boundaries
from .sizes import ONE, Amount, Sizes
from .windows import Slices

_PARTS_PER_WORKER = 2
_LONGEST_RUN = 256
"""The most tiles that are added to memory in a row."""
_SHARES_A_PASS = "it shares a kernel with a reduction along another axis"
_IS_SUMMARY = "workers share out a reduction, and each part leaves a summary"


def _merge(op: IndexedOp, summaries: Sequence[SSAValue], taken: set[str]) -> FoldOp:
    """The fold that gives an op's results from those of its parts."""
    part, one = fresh_name("part", set(op.extents)), fresh_name("one", taken)
    outputs = op.output_indices.data
    sources = [Access(each, (part, *names)) for each, names in zip(summaries, outputs, strict=True)]
    if isinstance(op, FoldOp):
        combine = op.combine.clone()
    else:
        assert isinstance(op, graph.ReduceOp | graph.ContractOp)
        combine = combine_of(op.result, op.monoid)
    fold = element_fold(sources, part, one, identities_of(op), combine)
    fold.location = op.location
    place = Place.FUSED if op.schedule.place is Place.FUSED else Place.KERNEL
    fold.set_schedule(replace(fold.schedule, place=place))
    note(fold, noted(op) or "it merges the summaries of a reduction's parts")
    return fold


def _reopen(op: IndexedOp) -> None:
    """Its tiles along what it reduces decide the last bits, and so they stay."""
    loops = tuple(loop for loop in op.schedule.loops or () if loop.index in op.reduced)
    op.set_schedule(Schedule(loops=loops or None))


@dataclass
class _Split:
    """Some ops of one kernel, of which one at least reduces the index that is cut."""

    ops: list[IndexedOp]
    along: Loop
    kernel: Kernel

    @property
    def extent(self) -> graph.Extent:
        return self.ops[0].extents[self.along.index]

    @property
    def grid(self) -> list[tuple[graph.Extent, int]]:
        root = self.kernel.root
        return [(root.extents[index], size or 1) for index, size in root.schedule.grid or ()]

    @property
    def accumulates(self) -> bool:
        return len(self.ops) > 1

    def pays(self, sizes: Sizes, machine: Machine) -> Amount:
        """What is added to memory has parts whatever the workers, so that they change no bit."""
        root = self.kernel.root
        points = reduce(Amount.__mul__, (sizes.of(n, root).tiles(by) for n, by in self.grid), ONE)
        tiles = sizes.of(self.extent, root).tiles(self.along.size or 1)
        if self.accumulates:
            points *= sizes.product((x.extent for x in parallel_loops(root) or ()), root)
            return (tiles > _LONGEST_RUN) + (points <= machine.shares - 1) > 0
        axis = next(x.axes[self.along.index] for x in self.kernel.members if x.op is self.ops[0])
        held = (x.op.outputs[0] for x in self.kernel.members if axis in x.result_axes)
        read = (value for value, axes in self.kernel.reads if axis in axes)
        shapes = [tensor_type(x).shape for x in dict.fromkeys((*read, *held)) if self._is_outer(x)]
        has_several = tiles > machine.run if machine.splits_by_levels else ONE
        return has_several & wants_parts(root, points, self.extent, shapes, sizes)

    @staticmethod
    def _is_outer(value: SSAValue) -> bool:
        return not isinstance(value.owner.parent_op(), FoldOp)

    def _parts(self, builder: BufferBuilder, machine: Machine, taken: set[str]) -> Parts:
        around = [(loop.extent, 1) for loop in parallel_loops(self.ops[0]) or ()]
        counts = (ceil_div(index(extent), index(by)) for extent, by in around + self.grid)
        points = arith.MaxSIOp(reduce(arith.MuliOp, counts, index(1)), index(1))
        busy = arith.MuliOp(graph.WorkersOp(), index(_PARTS_PER_WORKER))
        shares = ceil_div(index(machine.shares) if self.accumulates else busy, builder.add(points))
        parts = Parts(builder, self.extent, self.along.size or 1, shares)
        if self.accumulates:
            parts.units = builder.add(arith.MinSIOp(parts.units, index(_LONGEST_RUN)), "units")
        elif machine.splits_by_levels:
            parts.align(machine.run, machine.levels)
        parts.bind(fresh_name("parts", taken))
        return parts

    def apply(self, machine: Machine, taken: set[str]) -> None:
        builder, name = BufferBuilder(), self.along.index
        parts = self._parts(builder, machine, taken)
        stores = [store for op in self.ops if name in op.kept for store in direct_stores(op)]
        homes = {store.value: store.memory for store in stores}
        for op in self.ops:
            if op.outputs[0] not in homes:
                new = (builder.allocate if name in op.kept else parts.summaries)(op.outputs)
                homes.update(zip(op.outputs, new, strict=True))
                for buffer in new:
                    note(buffer.owner, _SHARES_A_PASS if name in op.kept else _IS_SUMMARY)
        with builder.parallel(parts.symbol, "part") as part:
            (first, stop), length = parts.bounds(part), fresh_name("length", taken)
            builder.block.add_op(graph.BindOp(length, builder.add(arith.SubiOp(stop, first))))
            fused = {member.op for member in self.kernel.members}
            self._summarize(
                builder, Slices(builder.block, first, length, fused.__contains__), part, homes
            )
        for op in self.ops:
            results = builder.load([homes[value] for value in op.outputs])
            if name in op.reduced:
                builder.block.add_op(merge := _merge(op, results, taken))
                results = merge.outputs
            for old, new in zip(op.outputs, results, strict=True):
                new.name_hint = old.name_hint
                old.replace_all_uses_with(new)
        Rewriter.inline_block(builder.block, InsertPoint.before(self.ops[0]))
        for op in (*stores, *self.ops):
            Rewriter.erase_op(op)

    def _summarize(
        self,
        builder: BufferBuilder,
        slices: Slices,
        part: SSAValue,
        homes: dict[SSAValue, SSAValue],
    ) -> None:
        name, places = self.along.index, dict[SSAValue, SSAValue]()
        for value, names in (result for op in self.ops for result in op.produced):
            home = homes[value]
            is_cut = name in names
            places[value] = (
                slices.of(home, names.index(name)) if is_cut else builder.rows([home], part)[0]
            )
        ops = [slices.of_operands(op, name) for op in self.ops]
        for each in builder.block.ops:
            if isinstance(each, IndexedOp):
                _reopen(each)
        for new, old in zip(ops, self.ops, strict=True):
            place = Place.KERNEL if new is ops[-1] else Place.JOINED
            new.set_schedule(replace(new.schedule, place=place))
            for ours, theirs in zip(new.outputs, old.outputs, strict=True):
                ours.name_hint = theirs.name_hint
            new.detach()
            builder.block.add_op(new)
            builder.store(new.outputs, [places[value] for value in old.outputs])


def _candidates(kernel: Kernel) -> Iterator[_Split]:
    root, outer = kernel.root, set(kernel.axes.values())
    loops = parallel_loops(root)
    if loops is None or any(counts_parts(loop.extent, loop) for loop in loops):
        return
    if (group := group_of(root))[1:]:
        added = {index for op in group[:-1] for index in op.reduced if index in root.kept}
        everywhere = (x for x in root.schedule.loops or () if x.index in added & set(root.shared))
        yield from (_Split(group, loop, kernel) for loop in islice(everywhere, 1))
        return
    for member in kernel.members:
        op, written = member.op, member.op.schedule.loops or ()
        is_reduced = [loop.index in op.reduced for loop in written]
        is_own = op.parent is root.parent and op.schedule.place is not Place.STAGED
        if (
            is_own
            and any(is_reduced)
            and is_reduced == sorted(is_reduced)
            and member.result_axes <= outer
        ):
            along = written[is_reduced.index(True)]
            is_short = isinstance(n := op.extents[along.index], int) and n <= (along.size or 1)
            if not is_short and not counts_parts(n, op):
                yield _Split([op], along, kernel)


@dataclass(frozen=True)
class SplitFolds(FunctionPass):
    """Give the parts of each long reduction to workers, and merge their summaries."""

    name = "split-folds"

    form: Form | None = None
    """By default only where the typical call would leave workers idle."""
    target: str = "c"

    def _is_wanted(self, split: _Split, sizes: Sizes, machine: Machine) -> bool:
        if self.form and not split.accumulates:
            return self.form == "parallel"
        return bool(split.pays(sizes, machine).decide(unknown=split.accumulates))

    def run(self, function: FuncOp) -> None:
        ops = tensor_ops(function)
        if not any(op.reduced for op in ops) or not any(op.schedule.grid is not None for op in ops):
            return
        machine, sizes = machine_of(self.target), Sizes(function)
        candidates = (x for each in draw_boundaries(function, machine) for x in _candidates(each))
        splits = [x for x in candidates if self._is_wanted(x, sizes, machine)]
        taken = symbols_around(function)
        for split in splits:
            if split.ops[0].parent:  # Several kernels may have had it.
                split.apply(machine, taken)
        if splits:
            erase_unused(function)
            SchedulePass(self.target).run(function)
