"""Copy operands into the layouts that vector code needs."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import tile
from ..dialects.graph.scalar import is_copy
from ..dialects.layout import adjacent_span, vector_span
from .base import FunctionPass


def _is_packed(op: tile.ComputeOp, operand: SSAValue, lanes: SSAValue) -> bool:
    if lanes not in tile.axes(operand):
        return True
    if isinstance(op, tile.DotOp):
        # A product reads whole vectors, which may reach past the edge of the user's array.
        is_in_memory = isinstance(operand.owner, tile.LoadOp)
        return operand is op.addend or (not is_in_memory and adjacent_span(operand) is lanes)
    return adjacent_span(operand) is lanes or tile.span_of(lanes).size == 1


@dataclass(frozen=True)
class PackOperands(FunctionPass):
    """Copy each operand that is not contiguous along the span that its reader vectorises."""

    name = "pack-operands"

    def run(self, function: FuncOp) -> None:
        for op in [op for op in function.walk() if isinstance(op, tile.ComputeOp)]:
            lanes = vector_span(op)
            if lanes is None or (isinstance(op, tile.MapOp) and is_copy(op.body)):
                continue
            copies: dict[SSAValue, SSAValue] = {}
            for position, operand in enumerate(op.inputs):
                if _is_packed(op, operand, lanes):
                    continue
                if operand not in copies:
                    copy = tile.MapOp(
                        [operand], sorted(tile.axes(operand), key=lambda s: s is lanes)
                    )
                    copy.result.name_hint = "packed"
                    Rewriter.insert_op(copy, InsertPoint.before(op))
                    copies[operand] = copy.result
                op.operands[position] = copies[operand]
