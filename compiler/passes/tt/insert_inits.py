"""Set the units up before each op that finds them set up for something else."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Operation
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import tt
from ...dialects.tt.units import Step, Units, after, on_entry, steps_for
from ...errors import Error
from .base import ProgramPass


def _first_steps(around: Operation) -> list[list[Step]]:
    """What the first op that computes needs, and what the first that packs does."""
    needy = [op for op in around.walk() if steps_for(op)]
    packing = [op for op in needy if isinstance(op, tt.PackOp)]
    computing = [op for op in needy if not isinstance(op, tt.PackOp)]
    return [steps_for(op) for op in (*computing[:1], *packing[:1])]


def _establish(steps: Sequence[Step], units: Units, before: Operation) -> Units:
    for step in steps:
        if not step.holds(units):
            Rewriter.insert_op(step.op(step.kind, step.buffers), InsertPoint.before(before))
            units = step.applied(units)
    return units


def _insert(block: Block, units: Units) -> Units:
    for op in list(block.ops):
        if isinstance(op, tt.Control):
            for steps in _first_steps(op):
                # What lasts through the body is set up once, before it.
                lasting = after(op, reduce(lambda u, step: step.applied(u), steps, units))
                if all(step.holds(lasting) for step in steps):
                    units = _establish(steps, units, op)
            units = units.joined(_insert(op.body.block, on_entry(op, units)))
        else:
            units = after(op, _establish(steps_for(op), units, op))
    return units


def _start(kernel: tt.KernelOp) -> None:
    steps = [step for op in kernel.walk() for step in steps_for(op)]
    if packed := next((step.buffers for step in steps if step.kind == "pack"), None):
        unpacked = next((step.buffers for step in steps if step.kind == "unpack"), [*packed] * 2)
        start = tt.ConfigureOp("all", [*unpacked, *packed])
        Rewriter.insert_op(start, InsertPoint.at_start(kernel.body.block))


@dataclass(frozen=True)
class InsertInits(ProgramPass):
    """Insert the init and reconfigure calls, which makes a program ready to launch."""

    name = "tt-insert-inits"

    def run_on(self, program: tt.ProgramOp) -> None:
        kernel = program.kernels.get(tt.Role.COMPUTE)
        placed = (op for op in program.walk() if isinstance(op, tt.BufferOp | tt.RegisterOp))
        if not kernel or any(op.place is None for op in placed):
            raise Error(f"{self.name}: run tt-split, tt-size-buffers and tt-allocate-dst first")
        if not any(isinstance(op, tt.ConfigureOp) for op in kernel.walk()):
            _start(kernel)
        _insert(kernel.body.block, Units())
        program.ready = UnitAttr()
