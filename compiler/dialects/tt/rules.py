"""The rules for one compute kernel: DST's phases and capacity, and an init before each op."""

from __future__ import annotations

from typing import NoReturn

from xdsl.ir import Block, Operation, SSAValue

from ...errors import Error
from ..locations import locate
from .compute import (
    AcquireOp,
    CommitOp,
    ComputeOp,
    ConfigureOp,
    PackOp,
    RegisterOp,
    ReleaseOp,
    SetupOp,
)
from .control import Control, KernelOp
from .units import Step, Units, after, on_entry, steps_for

_IDLE, _COMPUTING, _PACKING = "free", "acquired", "committed"
_PHASES = {
    AcquireOp: (_IDLE, _COMPUTING),
    CommitOp: (_COMPUTING, _PACKING),
    ReleaseOp: (_PACKING, _IDLE),
    PackOp: (_PACKING, _PACKING),
}


def fail(op: Operation, message: str) -> NoReturn:
    """Point at one op, although it is the program around it that is being verified."""
    raise Error(f"{op.name}: {message}", locate(op))


def _place(register: SSAValue) -> object:
    op = register.owner
    return op.place if isinstance(op, RegisterOp) and op.place is not None else register


class _Registers:
    def __init__(self, capacity: int) -> None:
        self.capacity, self.phase = capacity, _IDLE
        self.held: dict[object, SSAValue] = {}
        """The register whose value each place has."""

    def block(self, block: Block) -> None:
        for op in block.ops:
            if isinstance(op, Control):
                self.control(op)
            elif isinstance(op, RegisterOp):
                if not 0 <= (op.place or 0) < self.capacity:
                    fail(op, f"DST holds {self.capacity} tiles, so none is at {op.place}")
            elif isinstance(op, ComputeOp) and not isinstance(op, SetupOp):
                self.step(op)

    def control(self, op: Control) -> None:
        """The body may run any number of times, so only what it leaves alone is known."""
        phase, before = self.phase, self.held
        if phase != _IDLE:
            for each in op.walk():
                if isinstance(each, ComputeOp) and (target := each.target):
                    before = {
                        place: register
                        for place, register in before.items()
                        if place != _place(target) or register is target
                    }
        self.held = dict(before)
        self.block(op.body.block)
        if self.phase != phase:
            fail(op, f"DST is {phase} before the body, but {self.phase} after it")
        self.held = {place: x for place, x in before.items() if self.held.get(place) is x}

    def step(self, op: ComputeOp) -> None:
        needed, following = _PHASES.get(type(op), (_COMPUTING, _COMPUTING))
        if self.phase != needed:
            fail(op, f"DST must be {needed} here, but is {self.phase}")
        self.phase = following
        if any(self.held.get(_place(source)) is not source for source in op.sources):
            fail(op, "it reads a register that was never set, or whose place another has taken")
        if op.target:
            self.held[_place(op.target)] = op.target
        if following == _IDLE:
            self.held = {}


def verify_registers(kernel: KernelOp, capacity: int) -> None:
    registers = _Registers(capacity)
    registers.block(kernel.body.block)
    if registers.phase != _IDLE:
        fail(kernel, "DST is never released")


def _describe(step: Step) -> str:
    return f"{step.op.name} {step.kind}"


def _verify_units(block: Block, units: Units) -> None:
    for op in block.ops:
        if isinstance(op, Control):
            _verify_units(op.body.block, on_entry(op, units))
        for step in steps_for(op):
            if not step.holds(units):
                fail(op, f"it needs a `{_describe(step)}` that holds on every path to it")
        units = after(op, units)


def verify_inits(kernel: KernelOp) -> None:
    ops = [op for op in kernel.walk() if isinstance(op, SetupOp) or steps_for(op)]
    for number, op in enumerate(ops):
        starts = isinstance(op, ConfigureOp) and op.kind.data == "all"
        if starts != (number == 0) or (starts and op.parent_op() is not kernel):
            fail(op, "`tt.configure all` must come once, before any other use of the units")
    _verify_units(kernel.body.block, Units())
