"""From a function that writes its arguments, the one that writes their gradients."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.function import Mark, has_mark, return_op
from ...dialects.graph import tensor_type
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import by_default, default_indices
from ...dialects.graph.partials import cotangent_type
from ..base import symbols_around, tensor_ops
from ..cleanup import erase_repeats, erase_unused
from ..machines import Machine
from .activity import active_values
from .liveness import keep_only, statements
from .parameters import Parameters
from .reaches import is_read, is_written_once
from .saving import Windows, read_back
from .sharing import mend, overwrite_where_first
from .steps import refusal
from .sweep import Sweep
from .tapes import Copier
from .unfolding import split_steps, unfold_chunks


class Backward(NamedTuple):
    function: FuncOp
    """It takes the inputs, the outputs that it reads, and the cotangents. It writes the gradients."""
    read: list[int]
    """The numbers of those outputs."""


def _in_own_memory(function: FuncOp, argument: SSAValue, is_input: bool) -> SSAValue:
    """The backward runs the forward's writes again, which the caller must not see."""
    new = Copier()
    buffer = new.add(graph.AllocOp(argument.type), argument.name_hint)
    argument.replace_all_uses_with(buffer)
    if is_input:
        new.store([argument], [buffer])
    Rewriter.inline_block(new.block, InsertPoint.at_start(function.body.block))
    return buffer


def _seed(sweep: Sweep, memory: SSAValue, cotangent: SSAValue, is_plain: bool) -> None:
    if is_plain:
        sweep.seeds[memory] = cotangent
        return
    kind = tensor_type(cotangent)
    shadow = sweep.add(graph.AllocOp(kind.of(kind.shape, cotangent_type(kind.element))))
    sweep.put(sweep.widened(sweep.get(cotangent)), shadow)
    sweep.shadows[memory] = shadow


def _finish(sweep: Sweep, argument: SSAValue, gradient: SSAValue) -> None:
    element, indices = tensor_type(gradient).element, default_indices(argument)
    if is_there := sweep.shadows.get(argument) is gradient:
        del sweep.shadows[argument]
    total = sweep.take(argument, indices)
    if is_there and total:
        sweep.add_to(by_default(gradient), total)
    elif not is_there:
        whole = total or constant(0, cotangent_type(element))
        sweep.put(sweep.apply(lambda x: converted(x, element), whole), gradient)


def _sizes_only_it_has(output: SSAValue, inputs: Sequence[SSAValue]) -> bool:
    known = {extent for each in inputs for extent in tensor_type(each).shape}
    return any(isinstance(n, str) and n not in known for n in tensor_type(output).shape)


def backward_of(
    forward: FuncOp,
    wanted: Sequence[int],
    seeded: Sequence[int],
    machine: Machine,
    at_hand: Container[int],
    required: Sequence[int] | None = None,
) -> Backward:
    """It may read the outputs that are `at_hand`. Given `required`, it takes just those."""
    function = forward.clone()
    function.sym_name = StringAttr(f"{forward.sym_name.data}_backward")
    block, arguments, parameters = function.body.block, function.args, Parameters(function)
    is_pairs = Windows(function).is_pairs
    inputs = [each for each in arguments if not has_mark(each, Mark.OUT)]
    outputs = [x for x in arguments if has_mark(x, Mark.OUT) or has_mark(x, Mark.INOUT)]
    for op in tensor_ops(function):
        op.set_schedule(graph.Schedule())  # Those were written for the forward.
    memories = {
        x: _in_own_memory(function, x, x in inputs) for x in outputs if x in inputs or is_read(x)
    }
    for each in inputs:
        parameters.make_input(each)
    cotangents = [
        parameters.add(tensor_type(arguments[n]), f"d{arguments[n].name_hint or ''}")
        for n in seeded
    ]
    sources = [arguments[number] for number in wanted]
    gradients = [parameters.add(tensor_type(x), f"d{x.name_hint or ''}", True) for x in sources]
    parameters.commit()

    unfold_chunks(function, active_values(sources), machine)
    split_steps(function, active_values(sources))
    erase_repeats(function)
    erase_unused(function)
    sweep = Sweep(active_values(sources), symbols_around(function), is_pairs)
    buffers = [op.buffer for op in statements(function) if isinstance(op, graph.AllocOp)]
    sweep.written_once = set(filter(is_written_once, [*outputs, *buffers]))
    plain = [x for x in outputs if x not in memories and x in sweep.written_once]
    sweep.here, sweep.targets[block] = block, (target := Block())
    for source, gradient in zip(sources, gradients, strict=True):
        if cotangent_type(element := tensor_type(source).element) == element:
            sweep.spare[source] = gradient
    with sweep.writing_to(target, function):
        for number, cotangent in zip(seeded, cotangents, strict=True):
            output = arguments[number]
            _seed(sweep, memories.get(output, output), cotangent, output in plain)
    sweep.through_block()
    with sweep.writing_to(target, function):
        for source, gradient in zip(sources, gradients, strict=True):
            _finish(sweep, source, gradient)
    Rewriter.inline_block(target, InsertPoint.before(return_op(function)))

    read_back(function, [each for each in plain if each.index in at_hand])
    for each in outputs:
        parameters.make_input(each)
    parameters.commit()
    keep_only(function, gradients)
    for op in statements(function):
        if isinstance(op, graph.AtomicOp) and op.old.uses:
            raise refusal(op, "through an atomic op's result, which may differ from run to run")
    for nest in sweep.nests:
        if nest[0].parent:
            mend(sweep, nest, machine)
    overwrite_where_first(sweep)
    erase_repeats(function)
    erase_unused(function)

    given = [*inputs, *cotangents * (len(seeded) == 1)]
    needed = (x for x in outputs if x not in inputs and (x.uses or _sizes_only_it_has(x, given)))
    read = [each.index for each in needed] if required is None else list(required)
    parameters.arrange([*inputs, *(arguments[n] for n in read), *cotangents, *gradients])
    parameters.commit()
    return Backward(function, read)
