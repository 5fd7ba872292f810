"""Give buffers their places in L1: those that are never in use together share one."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import IntAttr
from xdsl.rewriter import Rewriter

from ...dialects import tt
from ...dialects.tt.hardware import CHIPS, FIRST_BUFFER
from .base import ProgramPass, computing_kernel, refuse

_WORD = tt.Format.WORD


def _share(program: tt.ProgramOp) -> None:
    """A buffer is empty outside the stretch from its first use to its last, loops or no loops."""
    stretches: dict[tt.BufferOp, tuple[int, int]] = {}
    for number, op in enumerate(computing_kernel(program).walk()):
        if isinstance(op, tt.QueueOp) and (buffer := tt.buffer_of(op.buffer)).format is not _WORD:
            stretches[buffer] = stretches.get(buffer, (number,))[0], number
    free_from: dict[tt.BufferOp, int] = {}
    for buffer, (first, last) in stretches.items():
        free = (other for other, end in free_from.items() if end < first)
        shared = next((other for other in free if _kind(other) == _kind(buffer)), buffer)
        free_from[shared] = last
        if shared is not buffer:
            shared.depth = IntAttr(max(shared.depth.data, buffer.depth.data))
            if shared.result.name_hint != buffer.result.name_hint:
                shared.result.name_hint = _shared_name(shared)
            buffer.result.replace_all_uses_with(shared.result)
            Rewriter.erase_op(buffer)


def _shared_name(buffer: tt.BufferOp) -> str:
    if buffer.producer is buffer.consumer:
        return "blocks"
    return "inputs" if buffer.producer is tt.Role.READER else "outputs"


def _kind(buffer: tt.BufferOp) -> object:
    return buffer.block, buffer.format, buffer.producer, buffer.consumer


@dataclass(frozen=True)
class SizeBuffers(ProgramPass):
    """Share and number buffers, and double those between kernels as far as L1 allows."""

    name = "tt-size-buffers"

    def run_on(self, program: tt.ProgramOp) -> None:
        if any(buffer.number for buffer in program.buffers):
            return
        _share(program)
        chip, buffers = CHIPS[program.chip.data], program.buffers
        if len(buffers) > (most := chip.buffers - FIRST_BUFFER):
            refuse(program, f"the kernel needs {len(buffers)} circular buffers, of {most} at most")
        for number, buffer in enumerate(buffers, start=FIRST_BUFFER):
            buffer.number = IntAttr(number)
        if (room := chip.l1_bytes - program.l1_bytes) < 0:
            needs = f"{program.l1_bytes:,} bytes of L1, which has {chip.l1_bytes:,}"
            refuse(program, f"the kernel's tiles need {needs}")
        for buffer in sorted(buffers, key=lambda buffer: buffer.bytes):
            is_stream = buffer.producer is not buffer.consumer
            if is_stream and buffer.depth.data == 1 and buffer.bytes <= room:
                room -= buffer.bytes
                buffer.depth = IntAttr(2)
