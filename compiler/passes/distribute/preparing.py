"""The form in which a function is split: pure, and with one split axis to each reduction."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from xdsl.dialects import scf
from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.function import NAME, Mark, has_mark, memories_written, parameter_name
from ...dialects.graph.arithmetic import constant_value
from ...dialects.graph.memory import Writes
from ...dialects.graph.scalar import uniform_value
from ...dialects.nesting import inner_blocks
from ..base import fresh_name, rewrite, symbols_around, users
from ..cleanup import erase_repeats, erase_unused
from ..find_recurrences import active_in_a_branch, find_recurrences
from ..fold_movement.cumulatives import LowerCumulative
from ..fold_movement.gathers import AbsorbPositions
from ..fold_movement.lowering import AffineOperands, LowerComposite
from ..gradient.activity import active_values
from ..gradient.backward import written_once
from ..gradient.liveness import statements
from ..gradient.parameters import Parameters, is_output, write_results
from ..gradient.saving import Windows
from ..gradient.symmetries import Symmetries
from ..gradient.unfolding import split_steps
from ..machines import Machine
from ..reaches import are_apart, is_from, is_read, touches
from ..windows import rebuilt, size_of
from .axes import Axes, refusal
from .parts import Parts
from .selections import select_by_a_fold
from .summaries import reduced_parts

_KEPT = (Mark.OUT.value, Mark.UNSIGNED.value)


def make_pure(function: FuncOp, given: Collection[int]) -> list[BlockArgument]:
    """Afterwards an argument is either read or written, and has a name of its own.

    Gives the output with the final contents of each that was written.
    """
    write_results(function)
    parameters, names = Parameters(function), set[str]()
    for number in given:
        parameters.attributes[function.args[number]].pop(Mark.OUT.value, None)
        parameters.attributes[function.args[number]][Mark.INOUT.value] = UnitAttr()
    parameters.commit()
    finals = [
        written_once(each, parameters) if has_mark(each, Mark.INOUT) or is_read(each) else each
        for each in filter(is_output, function.args)
    ]
    for each in function.args:
        kept = {key: x for key, x in parameters.attributes[each].items() if key in _KEPT}
        name = fresh_name(parameter_name(each).replace("@", "").replace(".", "_"), names)
        parameters.attributes[each] = kept | {NAME: StringAttr(name)}
    parameters.commit()
    return [each for each in finals if isinstance(each, BlockArgument)]


def _is_shape(op: Operation) -> bool:
    is_fill = isinstance(op, graph.MapOp) and uniform_value(op.body) is not None
    return is_fill or isinstance(op, graph.IotaOp)


def _sequential_loops(function: FuncOp) -> list[scf.ForOp]:
    return [op for op in statements(function) if isinstance(op, scf.ForOp)]


def _as_parallel(loop: scf.ForOp) -> None:
    """If it counts to an extent, and its iterations meet in no memory."""
    size = size_of(loop.ub)
    if constant_value(loop.lb) != 0 or size is None or size.extent is None:
        return
    written = {graph.root_of(op.destination) for op in loop.walk() if isinstance(op, Writes)}
    if all(is_from(root, loop) or are_apart(touches(root, loop), loop) for root in written):
        assert loop.body.block.last_op
        Rewriter.erase_op(loop.body.block.last_op)
        body = Rewriter.move_region_contents_to_new_regions(loop.body)
        (parallel := graph.ParallelOp(size.extent, body)).location = loop.location
        Rewriter.replace_op(loop, parallel)


def split_axes(
    function: FuncOp, split: Sequence[tuple[int, int]], machine: Machine, wrt: Sequence[int]
) -> Axes:
    """Those that follow from some axes of arguments. What needs one of them whole is refused."""
    rewrite(function, LowerComposite(), AffineOperands())
    for loop in _sequential_loops(function):
        _as_parallel(loop)
    seeds = [(function.args[number], axis) for number, axis in split]
    stepped = list(filter(Axes(function, seeds).is_stepped_through, _sequential_loops(function)))
    if stepped and machine.recurrences:
        active = active_values(function.args[number] for number in wrt)
        for op in filter(None, (active_in_a_branch(loop, active) for loop in stepped)):
            raise refusal(op, "a gradient through split tokens can take a select, but no branch")
        # Strips would each have a summary, and their number is in no argument's shape.
        choices = replace(machine.recurrences, strip_bytes=None, takes_sums=True, redoes=False)
        find_recurrences(function, choices, is_forced=True, active=active)
    rewrite(function, AbsorbPositions())
    erase_unused(function)
    # Two axes are not one for having the same fill, or for both being counted.
    for op in filter(_is_shape, list(function.walk(reverse=True))):
        for use in list(op.results[0].uses)[1:]:
            Rewriter.insert_op(copy := op.clone(), InsertPoint.after(op))
            use.operation.operands[use.index] = copy.results[0]
    axes, symbols = Axes(function, seeds), symbols_around(function)
    for op in [x for x in function.walk() if isinstance(x, graph.CumulativeOp | graph.ArgsortOp)]:
        if not axes.is_split((op.source, op.axis.data)):
            continue
        if isinstance(op, graph.CumulativeOp):
            LowerCumulative(machine, symbols).match_and_rewrite(op, PatternRewriter(op))
        elif op.count != graph.tensor_type(op.source).shape[op.axis.data]:
            select_by_a_fold(op, symbols)
    (axes := Axes(function, seeds)).refuse_what_needs_whole_axes()
    return axes


def one_axis_at_a_time(parts: Parts) -> None:
    """A reduction of pairs along both their axes goes along one first."""
    for op in list(parts.function.walk()):
        if isinstance(op, graph.ReduceOp | graph.ContractOp) and reduced_parts(op, parts)[1:]:
            row = next(index for index in op.reduced if parts.is_own(op.extents[index]))
            rows = rebuilt(op, op.accesses, [(row, *op.kept)])
            (total := graph.ReduceOp(op.monoid, rows.result, op.kept)).location = op.location
            rows.set_schedule(graph.Schedule())
            Rewriter.replace_op(op, [rows, total])


def needing_cotangents(function: FuncOp, wanted: Sequence[SSAValue]) -> set[SSAValue]:
    """All that they change, but for the extremes that change no output, such as a softmax's."""
    if not wanted:
        return set()
    copies: dict[SSAValue, SSAValue] = {}
    copy, sources = function.clone(copies), wanted
    split_steps(copy, active_values(copies[each] for each in sources))
    erase_repeats(copy)
    erase_unused(copy)
    active, is_pairs = active_values(copies[each] for each in sources), Windows(copy).is_pairs
    idle, writing = set[SSAValue](), set(filter(memories_written, statements(copy)))
    loops = (op for op in statements(copy) if isinstance(op, graph.ParallelOp))
    for block in (block for op in (copy, *loops) for block in inner_blocks(op)):
        ops = [op for op in block.ops if op in writing or not active.isdisjoint(op.results)]
        idle |= Symmetries(ops, active, is_pairs).cancelled
        for value in (x for op in reversed(ops) for x in op.results):
            readers = (block.find_ancestor_op_in_block(each) for each in users(value))
            if not any(
                op in writing or set(op.results) & (active - idle) for op in filter(None, readers)
            ):
                idle.add(value)
    return active_values(sources, {old for old, new in copies.items() if new in idle})
