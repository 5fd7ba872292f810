"""Give the temporaries between kernels their places in one arena."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import IntAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from ..dialects import tile
from ..dialects.function import return_op
from .base import FunctionPass, users


@dataclass(frozen=True)
class PlanBuffers(FunctionPass):
    """Assign arena slots to temporaries. Two share one if no kernel needs both."""

    name = "plan-buffers"

    def run(self, function: FuncOp) -> None:
        block = function.body.block
        position = {op: number for number, op in enumerate(block.ops)}
        returned = set(return_op(function).arguments)
        slots: list[tuple[int, Attribute]] = []  # The last reader and type of each one's tenant.
        for op in block.ops:
            if not isinstance(op, tile.AllocOp):
                continue
            op.slot = None
            if op.buffer in returned:
                continue
            uses = (block.find_ancestor_op_in_block(user) or op for user in users(op.buffer))
            last_use = max((position[use] for use in uses), default=position[op])
            free = [slot for slot, (until, _) in enumerate(slots) if until < position[op]]
            # Sizes are symbolic, so only an equal type is sure to waste nothing.
            alike = [slot for slot in free if slots[slot][1] == op.buffer.type]
            slot = next(iter(alike + free), len(slots))
            slots[slot : slot + 1] = [(last_use, op.buffer.type)]
            op.slot = IntAttr(slot)
