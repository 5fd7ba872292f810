"""Products of widened bytes or 16-bit floats, which a target may multiply as they are."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.dialects.builtin import bf16, f16, f32, i8, i32
from xdsl.ir import Attribute, BlockArgument, SSAValue

from . import graph, tile
from .graph.scalar import yielded

WIDENINGS = arith.ExtFOp, arith.ExtSIOp, arith.ExtUIOp
_NARROW: dict[Attribute, tuple[Attribute, ...]] = {f32: (f16, bf16), i32: (i8,)}


def narrow_type(tensor: SSAValue) -> Attribute | None:
    """The type that the last step of a map widened this tensor or tile from."""
    if isinstance(tensor, BlockArgument):
        fold = tensor.block.parent_op()
        is_slice = isinstance(fold, graph.FoldOp) and tensor.block is fold.summarize.block
        return narrow_type(fold.operands[tensor.index]) if fold and is_slice else None
    if not isinstance(op := tensor.owner, graph.MapOp | tile.MapOp):
        return None
    (value,) = yielded(op.body)
    last = value.owner
    if isinstance(last, WIDENINGS) and last.parent is op.body.block:
        return last.input.type if last.input.type in _NARROW.get(value.type, ()) else None
    return None


def is_unsigned(factor: SSAValue) -> bool:
    """Of one that has a narrow type."""
    return isinstance(yielded(factor.owner.regions[0])[0].owner, arith.ExtUIOp)  # pyright: ignore


def narrow_factors(op: graph.IndexedOp | tile.DotOp) -> Attribute | None:
    left, right = map(narrow_type, op.inputs[:2])
    return left if left == right else None
