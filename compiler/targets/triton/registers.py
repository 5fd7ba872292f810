"""The tensors that a program keeps in variables, and so in registers."""

from __future__ import annotations

from math import prod

from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.graph import tensor_type
from ...dialects.scope import largest_extent
from ...passes.machines.gpu import GPU
from ...passes.separate_host import is_number
from .spans import block_size


def _whole_blocks(op: Operation) -> tuple[int, ...] | None:
    """Those of an access that takes all of its tensor at once."""
    if not isinstance(op, tile.LoadOp | tile.StoreOp):
        return None
    for span in op.spans:
        (extent, size, _), loop = tile.span_of(span), span.owner.parent_op()
        largest = largest_extent(extent, op)
        if largest is None or largest > size or (isinstance(loop, tile.ForOp) and loop.within):
            return None
    return tuple(map(block_size, op.spans))


def variable_shape(tensor: SSAValue) -> tuple[int, ...] | None:
    """A buffer of a program's own needs no memory if it is small, and always taken whole."""
    op = tensor.owner
    if not isinstance(op, graph.AllocOp) or tile.enclosing_kernel(op) is None:
        return () if is_number(tensor) else None
    if not tensor_type(tensor).shape:
        return ()
    blocks, *others = {_whole_blocks(use.operation) for use in tensor.uses} or [None]
    is_held = blocks and not others and prod(blocks) <= GPU.held_elements
    return tuple(block for block in blocks or () if block > 1) if is_held else None


def is_variable(tensor: SSAValue) -> bool:
    return variable_shape(tensor) is not None
