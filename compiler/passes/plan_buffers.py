"""Give the temporaries between kernels their places in one arena.

Scalars, buffers inside loops and kernels, and those whose size no argument gives stay outside it.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import IntAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from ..dialects.function import return_op
from ..dialects.graph import AllocOp, tensor_type
from ..dialects.graph.memory import with_views
from ..dialects.scope import symbols_used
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
        known = {extent for value in function.args for extent in tensor_type(value).shape}
        for op in function.walk():
            if isinstance(op, AllocOp):
                op.slot = None
        for op in block.ops:
            if not isinstance(op, AllocOp) or op.buffer in returned:
                continue
            if not op.buffer.type.shape or not known.issuperset(symbols_used(op)):
                continue
            readers = (user for view in with_views(op.buffer) for user in users(view))
            uses = (block.find_ancestor_op_in_block(user) or op for user in readers)
            last_use = max((position[use] for use in uses), default=position[op])
            free = [slot for slot, (until, _) in enumerate(slots) if until < position[op]]
            # Sizes are symbolic, so only an equal type is sure to waste nothing.
            alike = [slot for slot in free if slots[slot][1] == op.buffer.type]
            slot = next(iter(alike + free), len(slots))
            slots[slot : slot + 1] = [(last_use, op.buffer.type)]
            op.slot = IntAttr(slot)
