"""A function whose arguments are split over ranks, as the functions that each rank runs.

Between them lie *rounds* of messages. A round has a function that summarises one part of the split
axes, and one that merges two summaries. A last function finishes the outputs.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects import cf
from xdsl.dialects.builtin import ModuleOp, StringAttr, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects import graph, tile
from ...dialects.function import Mark, has_mark, parameter_name
from ...dialects.graph import Extent, IndexedOp, TensorType, tensor_type
from ...dialects.graph.memory import Writes
from ...dialects.locations import locate
from ...dialects.scope import free_symbols
from ...errors import Error, Location
from ..base import FunctionPass, tensor_ops
from ..cleanup import erase_repeats, erase_unused
from ..gradient.activity import active_values
from ..gradient.liveness import keep_only, statements
from ..machines import Machine, machine_of
from ..reaches import is_from
from ..rounds import BEFORE, SIZE, Kind, Pace, Part
from ..simplify import Simplify
from ..stream_reductions import stream_reductions
from ..to_graph import to_graph
from .axes import extent_of, refusal
from .parts import Parts
from .preparing import make_pure, needing_cotangents, one_axis_at_a_time, split_axes
from .summaries import TWO_AXES, Cutter, Summary, reduced_parts, write_out

ROUND = "kopt.round"


class Round(NamedTuple):
    kind: Kind
    summarize: FuncOp
    merge: FuncOp | None
    is_sum: bool


class Course(NamedTuple):
    rounds: list[Round]
    finish: FuncOp

    @property
    def functions(self) -> list[FuncOp]:
        return [
            *(x for each in self.rounds for x in (each.summarize, each.merge) if x),
            self.finish,
        ]


class Plan(NamedTuple):
    course: Course
    shortcut: Course | None
    """A forward of fewer rounds, whose last function also writes all that `course` would merge."""
    symbols: dict[str, Part]
    paces: list[Pace]
    in_order: list[tuple[Extent, Location | None]]
    """The extents of which each part must be one run, and the op that needs that."""
    active: list[str]
    """The names of the tensors that need a cotangent."""


def _refuse_lone_blocks(function: FuncOp, parts: Parts) -> None:
    """With its own part of two axes, a rank would have only a block on their diagonal."""
    for op in function.body.walk():
        loops = parts.own_loops(op)
        if isinstance(op, IndexedOp):
            count = sum(map(parts.is_own, op.extents.values()))
        elif isinstance(op, graph.ParallelOp):
            count = parts.is_own(op.extent)
        else:
            whole = op.operands if isinstance(op, graph.StoreOp) else op.results
            is_window = isinstance(op, graph.ViewOp)
            count = max((len(parts.own_axes(x)) for x in whole if not is_window), default=0)
        if count + len(loops) > 1:
            raise refusal(op, TWO_AXES)
        if isinstance(op, Writes) and loops:
            root = graph.root_of(op.destination)
            if not is_from(root, loops[0]) and not parts.own_axes(root):
                raise refusal(op, "a split loop writes memory here that every rank holds whole")


class _Planner:
    def __init__(self, parts: Parts) -> None:
        self.parts, self.function = parts, parts.function
        self.ready = {parts.name_of(x) for x in self.function.args if not has_mark(x, Mark.OUT)}

    def _excerpt(self, name: str, outputs: Sequence[SSAValue], is_last: bool = False) -> FuncOp:
        """All that some outputs need, as a function of its own."""
        function = self.function.clone()
        function.sym_name = StringAttr(f"{function.sym_name.data}_{name}")
        own = [function.args[self.function.args.index(each)] for each in outputs]  # pyright: ignore[reportArgumentType]
        writes = [op for op in statements(function) if isinstance(op, Writes)]
        while writes and graph.root_of(writes[-1].destination) not in own:
            Rewriter.erase_op(writes.pop())
        checks = (op for op in statements(function) if is_last and isinstance(op, cf.AssertOp))
        keep_only(function, own, checks)
        erase_repeats(function)
        _refuse_lone_blocks(function, self.parts)
        parts = Parts(function, self.parts)
        inputs = [x for x in function.args if x.uses and not has_mark(x, Mark.OUT)]
        needed = [n for op in function.body.block.ops for n in free_symbols(op)]
        needed += [n for each in own for n in tensor_type(each).shape if isinstance(n, str)]
        given = {n for each in inputs for n in tensor_type(each).shape}
        declared = {n for each in self.function.args for n in tensor_type(each).shape}
        declared |= {part.extent for part in parts.symbols.values()}
        for symbol in dict.fromkeys(n for n in needed if n in declared - given):
            inputs.append(parts.argument(TensorType.of([symbol], i1), SIZE))
        parts.parameters.arrange([*inputs, *own])
        return function

    def _summarize(self, summaries: Sequence[Summary], name: str = "") -> FuncOp | None:
        """Unless it reads a summary that no round has made yet."""
        function = self._excerpt(name, [x for each in summaries for x in each.written])
        read = {parameter_name(x) for x in function.args if not has_mark(x, Mark.OUT)}
        return function if all(x in self.ready or x.startswith("@") for x in read) else None

    def rounds(self, pending: list[Summary]) -> Iterator[Round]:
        """Summaries of one kind share a round, unless one needs another."""
        number = 0
        while pending:
            first, *others = pending
            group = [first, *(x for x in others if x.kind == first.kind and self._summarize([x]))]
            if not (summarize := self._summarize(group, f"summarize{number}")):
                summarize = self._summarize(group := [first], f"summarize{number}")
            assert summarize
            merged = [x for each in group for x in each.merged]
            merge = self._excerpt(f"merge{number}", merged) if merged else None
            summarize.attributes[ROUND] = StringAttr(first.kind)
            yield Round(first.kind, summarize, merge, all(each.is_sum for each in group))
            self.ready |= {name + end for x in group for name in x.names for end in ("", BEFORE)}
            pending, number = [each for each in pending if each not in group], number + 1

    def finish(self, outputs: Sequence[SSAValue]) -> FuncOp:
        return self._excerpt("finish", outputs, is_last=True)


def _stream(parts: Parts) -> None:
    def is_split(op: IndexedOp) -> bool:
        return len(op.reduced) == 1 and bool(reduced_parts(op, parts))

    earlier = set(parts.function.walk())
    stream_reductions(parts.function, is_split)
    for op in parts.function.walk():  # A sum is empty only if all its parts are.
        if isinstance(op, graph.ExtentOp) and op not in earlier and parts.is_own(op.symbol.data):
            whole = graph.arithmetic.extent_value(parts.whole[op.symbol.data]).owner
            assert isinstance(whole, Operation)
            Rewriter.replace_op(op, whole)


def _course(cutter: Cutter) -> Course:
    parts, planner = cutter.parts, _Planner(cutter.parts)
    outputs = [each for each in parts.function.args if has_mark(each, Mark.OUT)]
    for op in [op for op in parts.function.walk() if reduced_parts(op, parts)]:
        cutter.cut(op)
    parts.parameters.commit()
    return Course(list(planner.rounds(cutter.summaries)), planner.finish(outputs))


def _shortcut(parts: Parts, merged: Mapping[SSAValue, str], names: set[str]) -> Course:
    """Sums are quickest to go back through one by one, and to compute in one stream."""
    parts.function.sym_name = StringAttr(f"{parts.function.sym_name.data}_shortcut")
    for value, name in merged.items():
        write_out(parts, value, name)
    parts.parameters.commit()
    _stream(parts)
    return _course(Cutter(parts, (), names))


def _needs_order(op: Operation) -> bool:
    return isinstance(op, graph.ScanOp) or (isinstance(op, graph.FoldOp) and not op.commutes)


@dataclass(frozen=True)
class Distribute(FunctionPass):
    """Replace a function by those that ranks run: `distribute{arguments=0,1 axes=2,2}`.

    Each of the `arguments` is split along its one of the `axes`. An argument's `kopt.name` says
    which tensor it reads or writes, and its extents whether that is the own or the visiting part.
    With `wrt`, the rounds are those that gradients of these arguments go back through.
    """

    name = "distribute"

    arguments: tuple[int, ...] = ()
    axes: tuple[int, ...] = ()
    wrt: tuple[int, ...] = ()
    target: str = "c"

    def lower(self, module: ModuleOp) -> None:
        for each in (*to_graph(self.target), Simplify(self.target)):
            each.apply(Context(), module)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.lower(op)
        for function in [each for each in op.ops if isinstance(each, FuncOp)]:
            with self.refusing(function):
                self.run(function)

    def run(self, function: FuncOp) -> None:
        make_pure(function, ())
        plan = self.plan(function)
        quick = plan.shortcut.functions if plan.shortcut else []
        Rewriter.replace_op(function, [*plan.course.functions, *quick])

    @property
    def _machine(self) -> Machine:
        """For a gradient, a recurrence goes by products, as it does in one process."""
        machine = machine_of(self.target)
        if not self.wrt or not machine.recurrences:
            return machine
        return replace(machine, recurrences=replace(machine.recurrences, prefers_products=True))

    def _check(self, function: FuncOp) -> None:
        if kernel := next(iter(tile.kernels(function)), None):
            raise Error("distribute must run before tile", locate(kernel))
        ranks = {each.index: len(tensor_type(each).shape) for each in function.args}
        if len(self.arguments) != len(self.axes):
            raise Error("distribute: each of the arguments needs one of the axes", locate(function))
        for number, axis in (
            *zip(self.arguments, self.axes, strict=True),
            *((n, -1) for n in self.wrt),
        ):
            if number not in ranks or axis >= ranks[number]:
                problem = f"axis {axis} of argument" if number in ranks else "argument"
                raise Error(f"distribute: there is no {problem} {number}", locate(function))

    def plan(self, function: FuncOp) -> Plan:
        """Of a function that `make_pure` has seen to. It is used up."""
        self._check(function)
        names = set(map(parameter_name, function.args))
        split = list(zip(self.arguments, self.axes, strict=True))
        axes = split_axes(function, split, self._machine, self.wrt)
        paces = [Pace(x.loop.extent, extent_of(x.axis), x.step, x.per) for x in axes.links]
        in_order = [(extent_of(window.source), locate(window.op)) for window in axes.windows]
        (parts := Parts(function)).narrow(axes)
        one_axis_at_a_time(parts)
        erase_unused(function)
        if any(reduced_parts(op, parts) for op in function.walk()):
            for op in tensor_ops(function):
                op.set_schedule(graph.Schedule())  # Those were written for whole axes.
        in_order += [
            (parts.whole[extent], locate(op))
            for op in filter(_needs_order, function.walk())
            for extent in reduced_parts(op, parts)
            if extent in parts.symbols
        ]
        wanted = [function.args[number] for number in self.wrt]
        changed = active_values(wanted)
        active = [parts.name_of(each) for each in function.args if each in changed]
        copies: dict[SSAValue, SSAValue] = {}
        copy = function.clone(copies)
        if not wanted:
            _stream(parts)
        cutter = Cutter(parts, needing_cotangents(function, wanted), names)
        course, shortcut = _course(cutter), None
        if (
            wanted
            and course.rounds[1:]
            and all(
                x.is_sum
                and x.kind in ("gather", "ring")
                and isinstance(x.op, graph.ReduceOp | graph.ContractOp)
                for x in cutter.summaries
            )
        ):
            merged = {copies[x.op.results[0]]: x.names[0] for x in cutter.summaries}
            shortcut = _shortcut(Parts(copy, parts), merged, names)
            shortcut = shortcut if len(shortcut.rounds) < len(course.rounds) else None
        return Plan(course, shortcut, parts.symbols, paces, in_order, active + cutter.active)
