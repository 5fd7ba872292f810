"""Where kernels end.

From the outputs back, each op is asked for slices by the kernels that read it. A map is repeated
in each of them. A reduction is fused only if that computes no element of it twice, unless it gives
pairs that outgrow the inputs and outputs: those are computed again wherever they are read.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from xdsl.dialects.arith import TruncFOp
from xdsl.dialects.builtin import bf16, f16
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ...dialects.graph import (
    ContractOp,
    Extent,
    FoldOp,
    GatherOp,
    IndexedOp,
    IotaOp,
    MapOp,
    Place,
    slices_read,
    tensor_type,
)
from ...dialects.graph.scalar import has_reads, yielded
from ...dialects.narrow import narrow_type
from ..base import (
    FALLBACK,
    MAX_COPIES,
    NARROW,
    group_of,
    is_stored_whole,
    multiplies_matrices,
    note,
    noted,
    tensor_ops,
    users,
)
from ..machines import Machine
from ..sizes import ZERO, Sizes, parallel_extents
from ..slices import Evaluation, merge_requests
from .repeats import is_free, work_of

_BEYOND_CACHE = 2**18
"""So many pairs are not stored for a reader whose other axes are narrow."""
_DEEP, _MOST_BRANCHES = 1024, 32
_MANY_PASSES, _WIDE, _MANY_ROWS, _MANY_ELEMENTS = 5, 256, 16, 4096
_MOST_MEMBERS = 256
"""A compiler's time grows faster than a kernel's length, and a store is cheap beside so many."""


@dataclass(eq=False)
class Axis:
    """A loop over tiles in a planned kernel."""

    extent: Extent
    is_reduced: bool = False
    inside: frozenset[Axis] = frozenset()
    """The loops around a reduced axis, but for those along which recomputing is accepted."""


class Member(NamedTuple):
    """One evaluation of an op in a kernel, with an axis for each index that it involves."""

    op: IndexedOp
    axes: dict[str, Axis]

    @property
    def is_product(self) -> bool:
        return isinstance(self.op, ContractOp) and self.op.is_matrix_product

    @property
    def result_axes(self) -> set[Axis]:
        return {axis for index, axis in self.axes.items() if index in self.op.kept}


@dataclass(eq=False)
class Kernel:
    root: IndexedOp
    axes: dict[str, Axis]
    """Those of the root's results."""
    outer: set[Axis]
    """The axes that every fused reduction has, whose loops must therefore be outermost."""
    members: list[Member] = field(default_factory=list)
    recomputed: set[Axis] = field(default_factory=set)
    """Axes that only some results of a fold have: the rest is computed again for each tile."""
    repeating: list[Axis] = field(default_factory=list)
    """Axes for each tile of which pairs are computed again."""
    reads: list[tuple[SSAValue, tuple[Axis, ...]]] = field(default_factory=list)

    @property
    def has_product(self) -> bool:
        return any(member.is_product for member in self.members)

    def add(self, evaluation: Evaluation[Axis]) -> list[tuple[SSAValue, tuple[Axis, ...]]]:
        """Add an op, and give the slices that it needs."""
        op, axes = evaluation.op, dict(evaluation.axes)
        around = {axes[index] for index in op.shared}
        self.recomputed.update({axes[index] for index in op.kept if index in axes} - around)
        inside = frozenset(around.union(*(axis.inside for axis in around)))
        axes = {index: Axis(op.extents[index], True, inside) for index in op.reduced} | axes
        self.members.append(Member(op, axes))
        # A gather's rows lie along memory as a read's do, and its tables are small beside them.
        if isinstance(op, IotaOp | GatherOp) or (isinstance(op, MapOp) and has_reads(op.body)):
            self.reads.append((op.outputs[0], tuple(axes[index] for index in op.kept)))
        if not isinstance(op, FoldOp):
            return op.needs(axes)
        return self._add_summary(op, axes, evaluation.results)

    def _add_summary(
        self, fold: FoldOp, axes: dict[str, Axis], results: list[int]
    ) -> list[tuple[SSAValue, tuple[Axis, ...]]]:
        chunk = axes[fold.axis.data]
        loops: dict[tuple[Operation, str], Axis] = {}

        def reduce_axis(op: IndexedOp, index: str) -> Axis:
            is_cut = op.extents[index] == fold.chunk.data
            return loops.setdefault(
                (op, index),
                chunk if is_cut else Axis(op.extents[index], True, chunk.inside | {chunk}),
            )

        wanted = {n: tuple(axes[i] for i in fold.output_indices.data[n]) for n in results}
        slices = slices_read(fold.summarize, wanted, reduce_axis)
        for op in reversed(fold.summarize.block.ops):
            if isinstance(op, IndexedOp):
                for result in dict.fromkeys(slices.get(op.outputs[0], ())):
                    reduced = {index: reduce_axis(op, index) for index in op.reduced}
                    self.members.append(Member(op, op.bind(op.outputs[0], result) | reduced))
        return [
            (source, needed)
            for source, part in zip(fold.inputs, fold.summarize.block.args, strict=True)
            for needed in slices.get(part, ())
        ]

    def lacked(self, evaluation: Evaluation[Axis]) -> list[Axis]:
        """The loops around an evaluation that it does not go along, in order."""
        own = set(evaluation.axes.values())
        around = frozenset().union(*(axis.inside for axis in own))
        everything = dict.fromkeys(axis for each in self.members for axis in each.axes.values())
        return [axis for axis in everything if axis in around and axis not in own]

    def objection(self, evaluation: Evaluation[Axis]) -> str | None:
        """Make room for expensive work, or say why the loops cannot be ordered not to repeat it."""
        own, everything = set(evaluation.axes.values()), set(self.axes.values())
        if evaluation.op.parent is not self.root.parent:
            return "its reader is inside a loop, which would repeat it"
        if not everything and multiplies_matrices(evaluation.op):
            return "its reader has no grid, so one worker would do the whole product"
        repeated = "its reader loops over an axis that it lacks, and would repeat its reduction"
        if reduced := [axis for axis in own if axis.is_reduced]:
            return None if all(axis.inside <= own for axis in reduced) else repeated
        if own in (everything, self.outer):
            return None
        if not own or self.has_product or self.outer != everything or self.recomputed:
            return repeated
        self.outer = own
        return None


def _only_widens(op: IndexedOp) -> bool:
    """Its operand is smaller to store, and a product may take that as it is."""
    return (
        isinstance(op, MapOp) and len(op.body.block.ops) == 2 and bool(narrow_type(op.outputs[0]))
    )


def _rounds_to_16_bits(op: MapOp) -> bool:
    return op.result.element in (f16, bf16) and isinstance(yielded(op.body)[0].owner, TruncFOp)


def _confluence(value: SSAValue, order: Mapping[Any, int]) -> IndexedOp | None:
    """The first op that all uses of a tensor go through, if maps of its rank lead there."""
    pending, rank = users(value), len(tensor_type(value).shape)
    for _ in range(_MOST_BRANCHES):
        if not pending or not all(each in order for each in pending):
            break
        pending.remove(op := min(pending, key=order.__getitem__))
        if not isinstance(op, IndexedOp) or len(op.kept) != rank:
            break
        if not pending:
            return op
        if not isinstance(op, MapOp) or op.schedule.place is not None:
            break
        pending |= users(op.outputs[0])
    return None


def _expensive_ops(ops: list[IndexedOp]) -> set[IndexedOp]:
    """Reductions, and the maps that finish one: it is better to store after those than before."""
    expensive, order = set[IndexedOp](), {op: number for number, op in enumerate(ops)}
    finishing: set[IndexedOp | None] = set()
    for op in ops:
        if (op.reduced or op in finishing) and not _only_widens(op):
            expensive.add(op)
            if op.schedule.place is None:
                finishing.update(_confluence(value, order) for value in op.outputs)
    return expensive


def _objection(readers: list[tuple[Kernel, Evaluation[Axis]]], is_expensive: bool) -> str | None:
    """Why an op cannot be fused into the kernels that read it."""
    if len(readers) > (1 if is_expensive else MAX_COPIES):
        work = "its reduction" if is_expensive else "it"
        return f"fusing would compute {work} {len(readers)} times"
    if any(len(kernel.members) >= _MOST_MEMBERS for kernel, _ in readers):
        return f"its reader's kernel has {_MOST_MEMBERS} ops already"
    return readers[0][0].objection(readers[0][1]) if is_expensive else None


def _is_repeated_dearly(
    op: IndexedOp, kernel: Kernel, own: Evaluation[Axis], sizes: Sizes, machine: Machine
) -> bool:
    """Whether a kernel would compute a costly map anew for many tiles of the axes that it lacks."""
    axes, around = set(own.axes.values()), list(kernel.axes.values())
    is_factor = any(axis.is_reduced for axis in axes) and kernel.has_product
    if not isinstance(op, MapOp) or op.parent is not kernel.root.parent:
        return False
    lacked = kernel.lacked(own) if is_factor else [axis for axis in around if axis not in axes]
    if not lacked or not (is_factor or around[-1] in axes):
        return False
    work, is_chained = work_of(op), sum(member.is_product for member in kernel.members) > 1
    is_dear = work.has_functions or (is_factor and is_chained and work.passes >= _MANY_PASSES)
    holds_up = is_factor and machine.streams_factors and (work.divides or _rounds_to_16_bits(op))
    if not holds_up and not (is_dear and op.kept[1:]):
        return False
    least = _WIDE + (not is_chained) if is_factor else _MANY_ROWS
    extents = [*op.extents.values(), *(parallel_extents(op) if holds_up else ())]
    is_often = sizes.product((axis.extent for axis in lacked), op) >= least
    is_large = sizes.product(extents, op) >= _MANY_ELEMENTS
    return bool(is_often & is_large) and not sizes.outgrows(op.outputs[0], op)


def _is_recomputed(
    op: IndexedOp, readers: list[tuple[Kernel, Evaluation[Axis]]], sizes: Sizes
) -> bool:
    """Whether an op gives pairs that are best not stored, though its readers may repeat it."""
    if not any(sizes.is_pairs(tensor_type(value).shape, op) for value in op.outputs):
        return False
    readers_multiply = all(
        isinstance(x, ContractOp) and x.is_matrix_product for x in users(op.outputs[0])
    )
    if not sizes.has_call and multiplies_matrices(op) and readers_multiply:
        return False  # Whoever multiplies three matrices has chosen the order for their sizes.
    (kernel, evaluation), is_outgrown = readers[0], any(sizes.outgrows(x, op) for x in op.outputs)
    lacked = kernel.lacked(evaluation)
    is_once = len(readers) == 1 and op.parent is kernel.root.parent and lacked
    is_narrow = sizes.product((axis.extent for axis in lacked), op) <= NARROW if is_once else ZERO
    if not is_outgrown:
        return bool(
            is_narrow & (sizes.product(tensor_type(op.outputs[0]).shape, op) >= _BEYOND_CACHE)
        )
    # Each element of a product of pairs with pairs takes a pass over them, and so do its readers'.
    is_cubic = multiplies_matrices(op) and any(sizes.outgrows(x, op) for x in op.inputs)
    is_deep = sizes.product(map(op.extents.__getitem__, op.reduced), op) >= _DEEP
    return not (is_cubic and is_deep and not is_narrow)


def draw_boundaries(function: FuncOp, machine: Machine) -> list[Kernel]:
    """Give every op that has no place one, and return the kernels, last first."""
    sizes = Sizes(function)
    ops = tensor_ops(function)
    expensive = _expensive_ops(ops)
    requests: dict[object, dict[Kernel, list[tuple[SSAValue, tuple[Axis, ...]]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    kernels: list[Kernel] = []

    def add(kernel: Kernel, evaluation: Evaluation[Axis]) -> None:
        for value, axes in kernel.add(evaluation):
            requests[value.owner][kernel].append((value, axes))

    for op in reversed(ops):
        evaluations = [
            (kernel, evaluation)
            for kernel, asked in requests[op].items()
            for evaluation in merge_requests(op, asked)
        ]
        place, asked = op.schedule.place, set(range(len(op.outputs)))
        if place is not Place.JOINED and is_stored_whole(op):
            place = Place.KERNEL
            if any(isinstance(x, GatherOp) for value in op.outputs for x in users(value)):
                note(op, noted(op) or "a gather needs it in memory")
        if place is None and not evaluations:
            continue
        if place is None:
            reason = None if is_free(op) else _objection(evaluations, op in expensive)
            if not reason and any(_is_repeated_dearly(op, *x, sizes, machine) for x in evaluations):
                note(op, reason := "its reader would compute it again for each of many tiles")
            elif reason and _is_recomputed(op, evaluations, sizes):
                if evaluations[1:]:
                    cost = f"they are computed {len(evaluations)} times"
                    note(op, f"these pairs are too many to store, so {cost}", FALLBACK)
                reason = None
            elif reason:
                note(op, reason)
            place = Place.KERNEL if reason else Place.FUSED
        op.set_schedule(replace(op.schedule, place=place))
        if place is Place.KERNEL:
            axes = {index: Axis(op.extents[index]) for index in op.kept}
            kernels.append(Kernel(op, axes, set(axes.values())))
            add(kernels[-1], Evaluation(op, axes, asked=asked))
        elif place is Place.JOINED:
            group_of(op)
            shared = kernels[-1].members[0].axes
            axes = {index: Axis(op.extents[index]) for index in op.kept}
            axes |= {index: shared[index] for index in op.extents if index in shared}
            add(kernels[-1], Evaluation(op, axes, asked=asked))
        else:
            del requests[op]
            is_dear = op in expensive or (not is_free(op) and sizes.outgrows(op.outputs[0], op))
            for kernel, evaluation in evaluations:
                kernel.repeating += kernel.lacked(evaluation) if is_dear else ()
                add(kernel, evaluation)
    for readers in requests.values():
        for kernel, reads in readers.items():
            kernel.reads.extend(reads)
    return kernels
