"""Traced scalar code without its branches, so that it can be the body of a map."""

from __future__ import annotations

from xdsl.dialects import arith, scf
from xdsl.ir import Block, Region, SSAValue

from ...dialects import graph
from ...dialects.graph.arithmetic import PURE_SCALAR_OPS

_Cells = dict[SSAValue, SSAValue | None]
"""What each scalar buffer holds."""


def _take_both(op: scf.IfOp, flat: Block, values: dict[SSAValue, SSAValue], cells: _Cells) -> bool:
    arms = dict(cells), dict(cells)
    for region, own in zip(op.regions, arms, strict=True):
        if region.blocks and not _append(region.block, flat, values, own):
            return False
    for cell in cells:
        taken, other = (own[cell] for own in arms)
        if taken and other and taken is not other:
            flat.add_op(chosen := arith.SelectOp(values.get(op.cond, op.cond), taken, other))
            taken = chosen.result
        cells[cell] = taken or other
    return True


def _append(block: Block, flat: Block, values: dict[SSAValue, SSAValue], cells: _Cells) -> bool:
    for op in block.ops:
        if isinstance(op, PURE_SCALAR_OPS):
            flat.add_op(op.clone(values))
        elif isinstance(op, graph.AllocOp) and not op.buffer.type.shape:
            cells[op.buffer] = None
        elif isinstance(op, graph.WriteOp) and op.tensor in cells:
            cells[op.tensor] = values.get(op.value, op.value)
        elif isinstance(op, graph.ReadOp) and not op.valid and (held := cells.get(op.tensor)):
            values[op.result] = held
        elif isinstance(op, scf.IfOp):
            if not _take_both(op, flat, values, cells):
                return False
        elif not isinstance(op, scf.YieldOp):
            return False
    return True


def scalar_body(block: Block, result: SSAValue) -> Region | None:
    """None unless the block has only arithmetic and branches. Both arms of each are computed."""
    flat = Block(arg_types=block.arg_types)
    values: dict[SSAValue, SSAValue] = dict(zip(block.args, flat.args, strict=True))
    if not _append(block, flat, values, {}):
        flat.drop_all_references()
        return None
    unneeded = list(flat.ops)
    flat.add_op(graph.YieldOp(values.get(result, result)))
    for op in reversed(unneeded):
        if not op.results[0].uses:
            flat.erase_op(op)
    return Region(flat)
