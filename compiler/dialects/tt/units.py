"""How the compute kernel's units are set up at each op, and what each op needs of them.

The hardware does not check this: an op that runs under another's init computes garbage.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from .buffers import buffer_of
from .compute import ApplyOp, ConfigureOp, CopyOp, InitOp, MatmulOp, PackOp, SetupOp
from .control import Control, IfOp


class Units(NamedTuple):
    """Each is None where it is not known."""

    unpack: Hashable = None
    pack: Hashable = None
    init: Hashable = None

    def joined(self, other: Units) -> Units:
        return Units(*(a if a == b else None for a, b in zip(self, other, strict=True)))


class Step(NamedTuple):
    """A setup op that has not been built."""

    op: type[SetupOp]
    kind: str
    buffers: Sequence[SSAValue] = ()

    @staticmethod
    def of(op: SetupOp) -> Step:
        return Step(type(op), op.kind.data, op.buffers)

    def applied(self, units: Units) -> Units:
        formats = tuple(buffer_of(buffer).format for buffer in self.buffers)
        if self.op is InitOp:
            return units._replace(init=(self.kind, formats))
        if self.kind == "pack":
            return units._replace(pack=formats)
        # An init reads the unpacker's formats, so it does not outlast them.
        return Units(formats[:2], formats[2:] or units.pack)

    def holds(self, units: Units) -> bool:
        part = "init" if self.op is InitOp else self.kind
        return getattr(self.applied(units), part) == getattr(units, part)


def steps_for(op: Operation) -> list[Step]:
    """What must hold when an op runs, in the order in which it is set up."""
    match op:
        case CopyOp():
            unpack = Step(ConfigureOp, "unpack", (op.buffer, op.buffer))
            return [unpack, Step(InitOp, "copy", op.fronts)]
        case MatmulOp():
            # The matrix unit takes its left factor from its second source register.
            unpack = Step(ConfigureOp, "unpack", (op.right, op.left))
            kind = "matmul_transposed" if op.transposed else "matmul"
            return [unpack, Step(InitOp, kind, op.fronts)]
        case ApplyOp():
            return [Step(InitOp, op.function.init)]
        case PackOp():
            return [Step(ConfigureOp, "pack", op.backs)]
    return []


def after(op: Operation, units: Units) -> Units:
    """How an op leaves the units, if every op inside it gets what it needs."""
    if isinstance(op, SetupOp):
        return Step.of(op).applied(units)
    if isinstance(op, Control):
        return units.joined(_after_block(op.body.block, units))
    for step in steps_for(op):
        units = units if step.holds(units) else step.applied(units)
    return units


def _after_block(block: Block, units: Units) -> Units:
    for op in block.ops:
        units = after(op, units)
    return units


def on_entry(op: Control, units: Units) -> Units:
    """What holds whenever the body starts, be it for the first time or not."""
    if isinstance(op, IfOp):
        return units
    while (joined := after(op, units)) != units:
        units = joined
    return units
