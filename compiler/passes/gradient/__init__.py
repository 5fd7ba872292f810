"""Reverse-mode derivatives of `graph`, taken before reductions are streamed.

Each op has its rule beside its definition. The backward is plain `graph`, so the passes that fuse a
forward fuse it too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph, lazy, tile
from ...dialects.function import Mark, functions, has_mark
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.attributes import working_type
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import by_default, default_extents
from ...dialects.graph.memory import Writes
from ...dialects.locations import locate
from ...dialects.scope import free_values
from ...errors import Error
from ..base import FunctionPass
from ..cleanup import erase_repeats, erase_unused
from ..machines import Machine, machine_of
from ..simplify import Simplify
from ..to_graph import to_graph
from .activity import active_values, is_float
from .backward import backward_of
from .overwriting import overwrite_where_first
from .parameters import Parameters, is_output, write_results
from .saving import save_reductions
from .sweep import Sweep
from .unfolding import split_steps


class Pair(NamedTuple):
    forward: FuncOp
    """It also writes what it saves, to arguments after its own."""
    backward: FuncOp
    kept: list[int]
    """The outputs that the backward reads."""
    saved: int


def _drop_arguments(function: FuncOp, dropped: Sequence[SSAValue]) -> None:
    for op in [op for op in function.walk() if isinstance(op, Writes)]:
        if graph.root_of(op.destination) in dropped:
            Rewriter.erase_op(op)
    erase_unused(function)
    Parameters(function).arrange([each for each in function.args if each not in dropped])


@dataclass(frozen=True)
class Gradient(FunctionPass):
    """Replace a function by its backward: `gradient{wrt=0,2}`. By default all floats get one.

    That takes the inputs, then a cotangent for each output of floats, and writes the gradients.
    With `part=backward` it also takes what `part=forward` saves, after the inputs.
    """

    name = "gradient"

    wrt: tuple[int, ...] = ()
    part: Literal["whole", "forward", "backward"] = "whole"
    target: str = "c"

    def _lower(self, module: ModuleOp) -> None:
        for each in (*to_graph(self.target), LazyGradient(self.target), Simplify(self.target)):
            each.apply(Context(), module)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self._lower(op)
        super().apply(ctx, op)

    def _ends(self, function: FuncOp) -> tuple[Sequence[int], Sequence[int]]:
        """The arguments that get a gradient, and those that have a cotangent."""
        if kernel := next(iter(tile.kernels(function)), None):
            raise Error("gradient must run before tile", locate(kernel))
        write_results(function)
        floats = list(filter(is_float, function.args))
        inputs = [each.index for each in floats if not has_mark(each, Mark.OUT)]
        if wrong := [number for number in self.wrt if number not in inputs]:
            raise Error(f"gradient: argument {wrong[0]} is no input of floats", locate(function))
        seeded = [each.index for each in floats if is_output(each)]
        if not inputs or not seeded:
            problem = "a gradient needs an input and an output of floats"
            raise Error(problem, locate(function))
        return list(dict.fromkeys(self.wrt)) or inputs, seeded

    def _pair(self, function: FuncOp, seeded: Sequence[int] | None = None) -> Pair:
        (wanted, floats), count = self._ends(function), len(function.args)
        save_reductions(function)
        machine, everything = machine_of(self.target), range(len(function.args))
        seeded = floats if seeded is None else list(seeded)
        is_whole = seeded == floats
        backward, read = backward_of(function, wanted, floats, machine, everything, None, is_whole)
        _drop_arguments(function, [x for x in function.args[count:] if x.index not in read])
        kept = [number for number in read if number < count]
        if not is_whole:
            read = [*kept, *range(count, len(function.args))]
            backward, _ = backward_of(function, wanted, seeded, machine, read, read)
        return Pair(function, backward, kept, len(function.args) - count)

    def pair(self, module: ModuleOp, seeded: Sequence[int] | None = None) -> Pair:
        """Of a module's one function. Only the `seeded` outputs have a cotangent."""
        self._lower(module)
        (function,) = functions(module)
        with self.refusing(function):
            pair = self._pair(function, seeded)
        function.detach()
        return pair

    def run(self, function: FuncOp) -> None:
        if self.part == "whole":
            wanted, seeded = self._ends(function)
            new = backward_of(function, wanted, seeded, machine_of(self.target), ()).function
        else:
            new = getattr(self._pair(function), self.part)
        if new is not function:
            Rewriter.replace_op(function, new)


def _leading_to(op: lazy.GradientOp, active: set[SSAValue]) -> list[Operation]:
    needed, found = set(op.values) & active, list[Operation]()
    for each in reversed(op.parent.ops) if op.parent else ():
        if needed.intersection(each.results).difference(op.variables):
            found.append(each)
            needed.update(active.intersection(free_values(each)))
    return found[::-1]


def _expand(op: lazy.GradientOp, function: FuncOp, machine: Machine) -> None:
    split_steps(function, active_values(op.variables, set(op.held)))
    sweep = Sweep(function, active_values(op.variables, set(op.held)), machine)
    with sweep.writing_to(sweep.result, op):
        for value, seed in zip(op.values, op.seeds, strict=True):
            sweep.give(by_default(value), sweep.widened(by_default(seed)), default_extents(value))
    sweep.through_values(_leading_to(op, sweep.active), op)
    gradients: dict[SSAValue, SSAValue] = {}
    with sweep.writing_to(sweep.result, op):
        for variable in dict.fromkeys(op.variables):
            element, extents = graph.tensor_type(variable).element, default_extents(variable)
            total = sweep.take(variable, tuple(extents)) or constant(0, working_type(element))
            narrow = sweep.apply(lambda x, kind=element: converted(x, kind), total)
            gradients[variable] = sweep.spread(narrow, extents)
    Rewriter.inline_block(sweep.result, InsertPoint.before(op))
    Rewriter.replace_op(op, [], [gradients[each] for each in op.variables])
    overwrite_where_first(sweep)


@dataclass(frozen=True)
class LazyGradient(FunctionPass):
    """Put the backward ops in the place of each `lazy.gradient`."""

    name = "lazy-gradient"

    target: str = "c"

    def run(self, function: FuncOp) -> None:
        if ops := [op for op in function.body.block.ops if isinstance(op, lazy.GradientOp)]:
            for op in ops:
                _expand(op, function, machine_of(self.target))
            erase_repeats(function)
            erase_unused(function)
