"""From a function that writes its arguments, the one that writes their gradients."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.function import Mark, has_mark, return_op
from ...dialects.graph import tensor_type
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.attributes import working_type
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import by_default, default_indices
from ..base import symbols_around, tensor_ops
from ..builders import BufferBuilder
from ..cleanup import erase_repeats, erase_unused
from ..find_recurrences import find_recurrences
from ..machines import Machine
from ..reaches import is_read, is_written_once
from .activity import active_values
from .liveness import keep_only, statements
from .overwriting import overwrite_where_first
from .parameters import Parameters, is_output
from .redoing import redo_if_not_finite
from .saving import read_back
from .sharing import mend
from .steps import refusal
from .sweep import Sweep
from .unfolding import split_steps, unfold_chunks


class Backward(NamedTuple):
    function: FuncOp
    """It takes the inputs, some outputs and the cotangents, and writes the gradients."""
    read: list[int]
    """The numbers of those outputs."""


def _unfold(function: FuncOp, sources: Sequence[SSAValue], machine: Machine) -> set[str]:
    """Gives the chunks' symbols of the scans that may spread a NaN."""
    spreading = set[str]()
    if machine.recurrences:  # Steps would keep a state for each token of a chunk.
        choices = replace(machine.recurrences, prefers_products=True, redoes=False)
        spreading = find_recurrences(function, choices, active=active_values(sources))
    for op in tensor_ops(function):
        op.set_schedule(graph.Schedule())  # Those were written for the forward.
    unfold_chunks(function, active_values(sources), machine)
    split_steps(function, active_values(sources))
    erase_repeats(function)
    erase_unused(function)
    return spreading


def written_once(output: SSAValue, parameters: Parameters) -> SSAValue:
    """An output that gets these final contents, and is neither read nor overwritten.

    The backward runs the forward's writes again, so any others go to a buffer of its own.
    """
    is_input, block = has_mark(output, Mark.INOUT), parameters.block
    if not is_input and not is_read(output) and is_written_once(output):
        return output
    first, last = BufferBuilder(), BufferBuilder()
    output.replace_all_uses_with(buffer := first.allocate([output])[0])
    if is_input:
        first.store([output], [buffer])
        output = parameters.add(tensor_type(output), "final", is_written=True)
    last.store(last.load([buffer]), [output])
    Rewriter.inline_block(first.block, InsertPoint.at_start(block))
    Rewriter.inline_block(last.block, InsertPoint.before(return_op(parameters.function)))
    return output


def _finish(sweep: Sweep, argument: SSAValue, gradient: SSAValue) -> None:
    element, indices = tensor_type(gradient).element, default_indices(argument)
    if is_there := sweep.shadows.get(argument) is gradient:
        del sweep.shadows[argument]
    is_in_shadow = argument in sweep.shadows and not sweep.has_parts(argument)
    total = sweep.take(argument, indices)
    if is_there and total:
        sweep.add_to(by_default(gradient), total)
    elif not is_there:
        whole = total or constant(0, working_type(element))
        last = sweep.put(sweep.apply(lambda x: converted(x, element), whole), gradient)
        if is_in_shadow:
            sweep.roundings[sweep.shadows[argument]] = last


def _sizes_only_it_has(output: SSAValue, inputs: Sequence[SSAValue]) -> bool:
    known = {extent for each in inputs for extent in tensor_type(each).shape}
    return any(isinstance(n, str) and n not in known for n in tensor_type(output).shape)


def _swept(
    function: FuncOp,
    seeds: dict[SSAValue, SSAValue],
    gradients: dict[SSAValue, SSAValue],
    machine: Machine,
    taken: set[str],
) -> Sweep:
    """Append the ops that lead from the outputs' cotangents to the inputs' gradients."""
    sweep = Sweep(function, active_values(gradients), machine)
    sweep.symbols |= taken
    buffers = (op.buffer for op in statements(function) if isinstance(op, graph.AllocOp))
    sweep.seeds, sweep.written_once = seeds, {*seeds, *filter(is_written_once, buffers)}
    for source, gradient in gradients.items():
        if working_type(element := tensor_type(source).element) == element:
            sweep.spare[source] = gradient
    sweep.through_block()
    with sweep.writing_to(sweep.result, function):
        for source, gradient in gradients.items():
            _finish(sweep, source, gradient)
    Rewriter.inline_block(sweep.result, InsertPoint.before(return_op(function)))
    return sweep


def _tidy(function: FuncOp, sweep: Sweep, gradients: Iterable[SSAValue]) -> None:
    keep_only(function, gradients)
    for op in statements(function):
        if isinstance(op, graph.AtomicOp) and op.old.uses:
            raise refusal(op, "through an atomic op's result, which may differ from run to run")
    overwrite_where_first(sweep)  # Once a loop is cut in parts, its positions are hard to follow.
    erase_unused(function)
    for nest in sweep.nests:
        if nest[0].parent:
            mend(sweep, nest)
    overwrite_where_first(sweep)
    erase_repeats(function)
    erase_unused(function)


def backward_of(
    forward: FuncOp,
    wanted: Sequence[int],
    seeded: Sequence[int],
    machine: Machine,
    at_hand: Container[int],
    required: Sequence[int] | None = None,
    is_whole: bool = True,
) -> Backward:
    """It may read the outputs that are `at_hand`. Given `required`, it takes just those.

    Unless it `is_whole`, it only serves to tell which those are.
    """
    first, spreading = _backward(forward, wanted, seeded, machine, at_hand, required, set())
    if spreading and is_whole:
        as_written, taken = replace(machine, recurrences=None), symbols_around(first.function)
        plain, _ = _backward(forward, wanted, seeded, as_written, first.read, first.read, taken)
        redo_if_not_finite(first.function, plain.function, len(wanted), spreading)
    return first


def _backward(
    forward: FuncOp,
    wanted: Sequence[int],
    seeded: Sequence[int],
    machine: Machine,
    at_hand: Container[int],
    required: Sequence[int] | None,
    taken: set[str],
) -> tuple[Backward, set[str]]:
    function = forward.clone()
    function.sym_name = StringAttr(f"{forward.sym_name.data}_backward")
    arguments, parameters = function.args, Parameters(function)
    inputs = [each for each in arguments if not has_mark(each, Mark.OUT)]
    spreading = _unfold(function, sources := [arguments[number] for number in wanted], machine)
    finals = {each: written_once(each, parameters) for each in arguments if is_output(each)}

    def twin(argument: SSAValue, is_written: bool) -> SSAValue:
        return parameters.add(tensor_type(argument), f"d{argument.name_hint or ''}", is_written)

    seeds = {finals[arguments[number]]: twin(arguments[number], False) for number in seeded}
    gradients: dict[SSAValue, SSAValue] = {each: twin(each, True) for each in sources}
    parameters.make_inputs(inputs)
    sweep = _swept(function, seeds, gradients, machine, taken)
    outputs = [each for each in arguments if each not in inputs]
    read_back(function, [each for each in outputs if each.index in at_hand])
    parameters.make_inputs(outputs)
    _tidy(function, sweep, gradients.values())
    given = [*inputs, *seeds.values()] if len(seeded) == 1 else inputs
    needed = (each for each in outputs if each.uses or _sizes_only_it_has(each, given))
    read = [each.index for each in needed] if required is None else list(required)
    kept = (arguments[number] for number in read)
    parameters.arrange([*inputs, *kept, *seeds.values(), *gradients.values()])
    return Backward(function, read), spreading
