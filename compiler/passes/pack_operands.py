"""Copy operands into the layouts that vector code needs."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import tile
from ..dialects.graph.scalar import is_copy
from ..dialects.layout import (
    adjacent_span,
    edges_of,
    has_whole_vectors,
    is_in_pairs,
    is_in_panels,
    is_own_buffer,
    streamed_factor,
    vector_span,
    widened_load,
)
from .base import FunctionPass

_NEAR = 256
"""Rows of at most this many elements lie close enough for a cache to hold a column of them."""

_Needs = dict[SSAValue, SSAValue]
"""The operands to copy, each with the span that the copy keeps innermost."""


def _elementwise_needs(op: tile.ComputeOp) -> _Needs:
    lanes = vector_span(op)
    if lanes is None or tile.span_of(lanes).size == 1:
        return {}
    if isinstance(op, tile.MapOp) and is_copy(op.body):
        return {}
    return {x: lanes for x in op.inputs if lanes in tile.axes(x) and adjacent_span(x) is not lanes}


def _is_far_apart(factor: SSAValue, rows: SSAValue) -> bool:
    """Whether each step of a product's sum would read the factor from another page."""
    if not isinstance(load := factor.owner, tile.LoadOp) or adjacent_span(factor) is not rows:
        return False
    extent = tile.span_of(rows).extent
    return not is_own_buffer(load.source) and (isinstance(extent, str) or extent > _NEAR)


def _product_needs(op: tile.DotOp) -> _Needs:
    (left, right), (rows, columns, depth) = op.factors, edges_of(op)
    if streamed := streamed_factor(op):
        is_along = adjacent_span(streamed) is depth
        return {left: depth} if is_along and adjacent_span(left) is not depth else {}
    if is_in_panels(op):
        return {}
    needs = {left: rows} if _is_far_apart(left, rows) else {}
    if adjacent_span(right) is not columns or not has_whole_vectors(right, columns):
        needs[right] = columns
    return needs


@dataclass(frozen=True)
class PackOperands(FunctionPass):
    """Copy each operand that is not contiguous along the span that its reader vectorises."""

    name = "pack-operands"

    bf16: bool = False
    """The target multiplies bf16 as it is, and packs such factors itself."""

    def _reads_narrow(self, op: tile.ComputeOp) -> bool:
        """Whether an op only widens a loaded tile, for a product that reads that in its place."""
        dot = op.result.get_user_of_unique_use()
        if not isinstance(dot, tile.DotOp) or not (loaded := widened_load(op.result)):
            return False
        return streamed_factor(dot) is loaded or (self.bf16 and is_in_pairs(dot))

    def _needs(self, op: tile.ComputeOp) -> _Needs:
        if isinstance(op, tile.DotOp):
            return {} if self.bf16 and is_in_pairs(op) else _product_needs(op)
        return {} if self._reads_narrow(op) else _elementwise_needs(op)

    def run(self, function: FuncOp) -> None:
        ops = [op for op in function.walk() if isinstance(op, tile.ComputeOp)]
        for op, needs in [(op, self._needs(op)) for op in ops]:
            for operand, lanes in needs.items():
                copy = tile.MapOp([operand], sorted(tile.axes(operand), key=lambda s: s is lanes))
                copy.result.name_hint = "packed"
                Rewriter.insert_op(copy, InsertPoint.before(op))
                for position, each in enumerate(
                    op.inputs[:2] if isinstance(op, tile.DotOp) else op.inputs
                ):
                    if each is operand:
                        op.operands[position] = copy.result
