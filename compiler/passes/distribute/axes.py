"""Which axes of a function's values are one, and so which a split of some arguments splits."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.utils.disjoint_set import DisjointSet

from ...dialects import graph
from ...dialects.function import is_writable
from ...dialects.graph import Cut, TensorType, tensor_type
from ...dialects.graph.arithmetic import constant_value
from ...dialects.graph.scalar import yielded
from ...dialects.locations import locate
from ...errors import Error

Axis = tuple[SSAValue, int]


def refusal(op: Operation, problem: str) -> Error:
    return Error(f"this split cannot be served: {problem}. Redistribute the inputs", locate(op))


def _axes(value: SSAValue) -> list[Axis]:
    rank = len(value.type.shape) if isinstance(value.type, TensorType) else 0
    return [(value, axis) for axis in range(rank)]


def _loop_of(value: SSAValue) -> graph.ParallelOp | None:
    loop = None if isinstance(value.owner, Operation) else value.owner.parent_op()
    return loop if isinstance(loop, graph.ParallelOp) else None


class Link(NamedTuple):
    """A parallel loop that goes along an axis: `per` iterations for each `step` positions."""

    loop: graph.ParallelOp
    step: int
    per: int
    axis: Axis
    op: Operation
    start: SSAValue


class Window(NamedTuple):
    """A run of an axis. Of a split one, each rank takes what lies in its own part."""

    source: Axis
    result: Axis
    op: Operation
    start: SSAValue

    @property
    def key(self) -> Hashable:
        """Equal for those of which each rank has the same positions."""
        number = constant_value(self.start)
        return (
            self.start if number is None else number,
            extent_of(self.source),
            extent_of(self.result),
        )


def extent_of(axis: Axis) -> graph.Extent:
    return tensor_type(axis[0]).shape[axis[1]]


def _pace(start: SSAValue, length: int) -> tuple[graph.ParallelOp, int, int] | None:
    """Of `i`, `i // per`, or a window within `i * step +: step`."""
    op = start.owner
    if loop := _loop_of(start):
        return (loop, 1, 1) if length <= 1 else None
    if isinstance(op, arith.FloorDivSIOp) and (loop := _loop_of(op.lhs)):
        per = int(constant_value(op.rhs) or 0)
        return (loop, 1, per) if per > 0 and length <= 1 else None
    if not isinstance(op, arith.MuliOp | arith.AddiOp):
        return None
    for first, second in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        number, inner = constant_value(second), _loop_of(second)
        if isinstance(op, arith.MuliOp):
            if (loop := _loop_of(first)) and number and number >= max(length, 1):
                return loop, int(number), 1
            continue
        most = inner.extent - 1 if inner and isinstance(inner.extent, int) else number
        if most is not None and most >= 0 and (found := _pace(first, length + int(most))):
            return found
    return None


def _picking(op: graph.GatherOp, subscript: graph.Affine, whole: graph.Extent) -> str:
    """What a subscript does that is not a plain index, such as that of a loop over tokens."""
    for index, extent in op.extents.items():
        if not (subscript + graph.Affine.of(index)).variables:
            return "goes backwards along"
        if not (subscript - graph.Affine.of(index)).variables and extent != whole:
            return "does not go from the start to the end of"
    return "picks positions of"


class Axes:
    """An axis is a value and a number. An op's index, and a loop, are in these sets too."""

    def __init__(self, function: FuncOp, split: Iterable[Axis]) -> None:
        self._sets, self._known = DisjointSet[Hashable](), set[Hashable]()
        self._needed_whole: list[tuple[Hashable, Operation, str]] = []
        self._links, self._windows, self._function = list[Link](), list[Window](), function
        for op in function.body.walk():
            self._relate(op)
        self._split = set(map(self._find, split))
        while new := set(self._implied()) - self._split:
            self._split |= new

    def _find(self, member: Hashable) -> Hashable:
        if member not in self._known:
            self._known.add(member)
            self._sets.add(member)
        return self._sets.find(member)

    def is_split(self, member: Hashable) -> bool:
        return self._find(member) in self._split

    @property
    def links(self) -> list[Link]:
        """Those along split axes."""
        return [link for link in self._links if self.is_split(link.axis)]

    @property
    def windows(self) -> list[Window]:
        """Those of split axes."""
        return [window for window in self._windows if self.is_split(window.source)]

    def window_of(self, member: Hashable) -> Window | None:
        return next((x for x in self._windows if self._find(x.result) == self._find(member)), None)

    def _implied(self) -> Iterator[Hashable]:
        """A split loop reads whole values where they are, but writes only its own part."""
        for link in self._links:
            if self.is_split(link.axis) or (self.is_split(link.loop) and is_writable(link.axis[0])):
                yield from map(self._find, (link.axis, link.loop))
        for window in self._windows:
            if self.is_split(window.source) or self.is_split(window.result):
                yield from map(self._find, (window.source, window.result))

    def is_stepped_through(self, loop: Operation) -> bool:
        """Whether something in a loop needs a split axis whole."""
        return any(loop.is_ancestor(op) and self.is_split(x) for x, op, _ in self._needed_whole)

    def refuse_what_needs_whole_axes(self) -> None:
        for member, op, deed in self._needed_whole:
            if self.is_split(member):
                raise refusal(op, f"this {deed} a split axis")
        arguments = (axis for each in self._function.args for axis in _axes(each))
        cut = (
            *(x.source for x in self._windows),
            *(x for link in self.links for x in (link.axis, link.loop)),
        )
        counted_from_zero = set(map(self._find, (*arguments, *cut)))
        for window in self.windows:
            first = self.window_of(window.result) or window
            if first.key != window.key or self._find(window.result) in counted_from_zero:
                raise refusal(window.op, "this moves elements along a split axis")

    def _join(self, ours: Iterable[Hashable], theirs: Iterable[Hashable]) -> None:
        for a, b in zip(ours, theirs, strict=True):
            self._sets.union(self._find(a), self._find(b))

    def _join_values(self, *lists: Sequence[SSAValue]) -> None:
        for first, *others in zip(*lists, strict=True):
            for other in others:
                self._join(_axes(first), _axes(other))

    def _join_but(self, a: SSAValue, b: SSAValue, skipped: Sequence[int]) -> None:
        self._join(*([x for x in _axes(each) if x[1] not in skipped] for each in (a, b)))

    def _pin(self, members: Iterable[Hashable], op: Operation, deed: str) -> None:
        self._needed_whole += [(member, op, deed) for member in members]

    def _relate(self, op: Operation) -> None:
        match op:
            case graph.IndexedOp():
                self._of_indexed(op)
            case graph.ChunkedOp():
                self._of_scan(op)
            case graph.CutOp():
                self._of_cuts(op, op.source, op.cuts, _axes(op.result))
            case graph.ElementOp():
                self._of_cuts(op, op.tensor, list(map(Cut, op.indices)), [])
            case graph.StoreOp():
                self._join_values([op.value], [op.memory])
            case graph.CumulativeOp():
                self._join_values([op.source], [op.result])
            case graph.PadOp():
                self._changes(op, [op.source], [axis.data for axis in op.axes], "pads")
            case graph.ConcatOp():
                self._changes(op, op.parts, [op.axis.data], "joins tensors along")
            case graph.ArgsortOp():
                self._changes(op, [op.source], [op.axis.data], "sorts along")
            case graph.ReshapeOp():
                self._of_reshape(op)
            case graph.Scatter():
                self._of_scatter(op)
            case graph.YieldOp() | graph.AllocOp():
                pass
            case _:
                values = (*op.operands, *op.results)
                self._pin((x for each in values for x in _axes(each)), op, f"{op.name} has")

    def _changes(
        self, op: Operation, sources: Sequence[SSAValue], axes: Sequence[int], deed: str
    ) -> None:
        for source in sources:
            self._join_but(source, op.results[0], axes)
        self._pin(((x, axis) for x in (*sources, *op.results) for axis in axes), op, deed)

    def _of_reshape(self, op: graph.ReshapeOp) -> None:
        first, last = op.unchanged_ends
        ends = [_axes(op.source), _axes(op.result)]
        self._join(*(each[:first] + each[len(each) - last :] for each in ends))
        self._pin((x for each in ends for x in each[first : len(each) - last]), op, "reshapes")

    def _of_scatter(self, op: graph.Scatter) -> None:
        rows, table = _axes(op.updates), _axes(op.base)
        count, leading = len(op.positions), len(_axes(op.positions[0]))
        self._join_values([op.base], [op.result])
        self._join(rows[leading:], table[count:])
        for each in op.positions:
            self._join(_axes(each), rows[:leading])
        self._pin(table[:count], op, "scatters into")
        if not isinstance(op, graph.ScatterAddOp):
            self._pin(rows[:leading], op, "overwrites a table from")

    def _of_indexed(self, op: graph.IndexedOp) -> None:
        for value, indices in (*op.accesses, *op.produced):
            self._join(_axes(value), ((op, index) for index in indices))
        if isinstance(op, graph.GatherOp):
            shape = tensor_type(op.source).shape
            for axis, subscript in zip(_axes(op.source), op.subscripts, strict=True):
                if op.extents.get(subscript.plain) == shape[axis[1]]:
                    self._join([axis], [(op, subscript.plain)])
                else:
                    self._pin([axis], op, _picking(op, subscript, shape[axis[1]]))
        elif isinstance(op, graph.FoldOp):
            for (value, indices), part in zip(op.accesses, op.summarize.block.args, strict=True):
                self._join_but(value, part, [n for n, x in enumerate(indices) if x in op.reduced])
            self._of_summaries(op.outputs, op.regions)

    def _of_summaries(self, summary: Sequence[SSAValue], stages: Sequence) -> None:
        pair, count = stages[1].block.args, len(summary)
        self._join_values(summary, *map(yielded, stages[:2]), pair[:count], pair[count:])

    def _of_scan(self, op: graph.ChunkedOp) -> None:
        stages, emitted, count = op.stages, op.emitted_count, len(op.identity)
        for stage in stages[::3]:
            for (source, axis), part in zip(op.cut_sources, stage.block.args, strict=False):
                self._join_but(source, part, [axis])
                self._join([op], [(source, axis)])
        self._of_summaries(op.identity, stages)
        self._join_values(op.state, op.outputs[emitted:])
        if not op.initial:
            return
        apply, emit = stages[2].block.args, stages[3].block.args
        self._join_values(op.identity, apply[:count])
        self._join_values(op.initial, apply[count:], yielded(stages[2]), emit[len(op.sources) :])
        parts = yielded(stages[3])
        for output, part in zip(op.outputs[:emitted], parts, strict=False):
            axis = tensor_type(part).shape.index(op.chunk.data)
            self._join_but(output, part, [axis])
            self._join([op], [(output, axis)])
        if op.summarizes or op.advances:
            self._join_values(op.initial if op.advances else op.identity, parts[emitted:])

    def _of_cuts(
        self, op: Operation, source: SSAValue, cuts: Sequence[Cut | None], result: list[Axis]
    ) -> None:
        for axis, cut, extent in zip(_axes(source), cuts, tensor_type(source).shape, strict=True):
            own = [result.pop(0) for _ in (cut.runs if cut else [None])]
            if not cut or (constant_value(cut.start) == 0 and cut.runs == (graph.Run(extent),)):
                self._join([axis], own)
                continue
            length, step = cut.runs[0] if cut.runs else (1, 1)
            is_plain = isinstance(length, int) and step == 1 and not cut.runs[1:]
            pace = _pace(cut.start, int(length)) if is_plain else None
            if pace:
                self._links.append(Link(*pace, axis, op, cut.start))
                self._pin(own, op, "takes a block from")
            elif len(cut.runs) == 1 and step == 1:
                self._windows.append(Window(axis, own[0], op, cut.start))
            else:
                deed = "takes strided windows of" if own else "picks single positions of"
                self._pin([axis, *own], op, deed)
