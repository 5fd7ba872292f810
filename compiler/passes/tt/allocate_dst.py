"""Give each register a place in DST."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

from xdsl.dialects.builtin import IntAttr

from ...dialects import tt
from ...dialects.tt.hardware import dst_tiles
from .base import ProgramPass, computing_kernel, refuse


@dataclass(frozen=True)
class AllocateDst(ProgramPass):
    """Number the registers. A program that needs more than half of DST takes all of it."""

    name = "tt-allocate-dst"

    def run_on(self, program: tt.ProgramOp) -> None:
        ops = list(computing_kernel(program).walk())
        order = {op: number for number, op in enumerate(ops)}
        most, busy_until = dst_tiles(program.dst_element.data, is_halved=False), dict[int, int]()
        for op in ops:
            if isinstance(op, tt.RegisterOp) and op.parent:
                # A register that a loop uses is needed until the loop ends.
                uses = (op.parent.find_ancestor_op_in_block(u.operation) for u in op.result.uses)
                last = max(filter(None, uses), key=order.__getitem__, default=op)
                place = next(n for n in count() if busy_until.get(n, -1) < order[op])
                if place >= most:
                    refuse(op, f"the formula needs more than the {most} tiles that DST holds")
                op.number, busy_until[place] = (
                    IntAttr(place),
                    max(map(order.__getitem__, last.walk())),
                )
        if len(busy_until) > program.dst_tiles.data:
            program.dst_tiles = IntAttr(most)
