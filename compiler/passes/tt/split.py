"""Split a program's one kernel into the host's checks, a reader, a compute kernel and a writer.

Each gets the ops that only it can run, and a copy of the loops and the arithmetic that those need.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import tt
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.scalar import attach
from ...dialects.recursion import reachable
from ...dialects.scope import definer
from ...dialects.tt import Role
from ...errors import Error
from .base import ProgramPass


def _needed(kernel: tt.KernelOp, role: Role) -> set[Operation]:
    inside = set(kernel.body.walk())

    def needs(op: Operation) -> list[Operation]:
        is_received = role is Role.COMPUTE and isinstance(op, tt.LookupOp)
        others = op.parent_op(), *(() if is_received else map(definer, op.operands))
        return [each for each in others if each and each in inside]

    return set(reachable((op for op in inside if tt.roles_of(op) == (role,)), needs))


def _copy(block: Block, needed: set[Operation], values: dict[SSAValue, SSAValue]) -> Region:
    copy = Block(arg_types=block.arg_types)
    for old, new in zip(block.args, copy.args, strict=True):
        values[old], new.name_hint = new, old.name_hint
    for op in block.ops:
        if op in needed:
            copy.add_op(clone := op.clone_without_regions(values))
            clone.location = op.location
            for old, new in zip(op.regions, clone.regions, strict=True):
                _copy(old.block, needed, values).move_blocks(new)
    return Region(copy)


def _forward_lookups(kernel: tt.KernelOp) -> dict[tt.LookupOp, tt.ReceiveOp]:
    """The reader sends the compute kernel the integers that its loops depend on."""
    needed = _needed(kernel, Role.COMPUTE)
    lookups = [op for op in kernel.walk() if isinstance(op, tt.LookupOp) and op in needed]
    buffer = tt.BufferOp(1, 1, tt.Format.WORD, Role.READER, Role.COMPUTE)
    words, received = buffer.result, dict[tt.LookupOp, tt.ReceiveOp]()
    words.name_hint = "words"
    for op in lookups:
        received[op] = tt.ReceiveOp(words)
        received[op].result.name_hint = op.result.name_hint
        sending = [tt.ReserveOp(words), tt.SendOp(op.result, words), tt.PushOp(words)]
        receiving = [tt.WaitOp(words), received[op], tt.PopOp(words)]
        Rewriter.insert_op([*sending, *receiving], InsertPoint.after(op))
    if lookups:
        Rewriter.insert_op(buffer, InsertPoint.before(kernel))
    return received


def _cover_all_cores(check: tt.KernelOp) -> None:
    """The host goes through every core's share."""
    for loop in [op for op in check.body.block.ops if isinstance(op, tt.ForOp)]:
        if isinstance(core := loop.first.owner, tt.CoreOp):
            first, step = constant(0, IndexType()), constant(1, IndexType())
            loop.operands = [first, loop.stop, step]
            attach(first.owner, bounds := Block())
            attach(step.owner, bounds)
            Rewriter.inline_block(bounds, InsertPoint.before(loop))
            Rewriter.erase_op(core)


@dataclass(frozen=True)
class Split(ProgramPass):
    """Split each program into the host's checks, a reader, a compute kernel and a writer."""

    name = "tt-split"

    def run_on(self, program: tt.ProgramOp) -> None:
        if not (whole := program.kernels.get(Role.WHOLE)):
            return
        if not program.cores:
            raise Error(f"{self.name}: run tt-spread first")
        received, kernels = _forward_lookups(whole), dict[Role, tt.KernelOp]()
        for role in (Role.CHECK, Role.READER, Role.WRITER, Role.COMPUTE):
            if role is Role.COMPUTE:
                for lookup, receive in received.items():
                    lookup.result.replace_all_uses_with(receive.result)
            if (needed := _needed(whole, role)) or role is not Role.CHECK:
                kernels[role] = tt.KernelOp(role, _copy(whole.body.block, needed, {}))
        if Role.CHECK in kernels:
            _cover_all_cores(kernels[Role.CHECK])
        Rewriter.replace_op(whole, [kernels[role] for role in Role if role in kernels])
