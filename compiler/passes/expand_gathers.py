"""Gathers as maps that read single elements, for targets whose loads take any addresses."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ..dialects import graph, tile
from ..dialects.graph.formulas import affine_value, is_within, zero
from .base import FunctionPass, rewrite


class ExpandGather(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tile.GatherOp, rewriter: PatternRewriter, /) -> None:
        used = {x for subscript in op.subscripts for x in subscript.variables}
        iotas = {
            span: rewriter.insert(tile.IotaOp(span)).result for span in op.spans if span in used
        }
        shape, element = graph.tensor_type(op.source).data

        def read(*elements: SSAValue) -> graph.ReadOp:
            given = dict(zip([*op.inputs, *iotas], elements, strict=True))
            at = [affine_value(subscript, given.__getitem__) for subscript in op.subscripts]
            valid = given[op.guard] if op.guard else None
            if op.padded:
                is_cut = [
                    x.plain not in iotas or tile.span_of(x.plain).extent != extent
                    for x, extent in zip(op.subscripts, shape, strict=True)
                ]
                inside = is_within([*compress(at, is_cut)], [*compress(shape, is_cut)])
                valid = arith.AndIOp(valid, inside).result if valid else inside
            each = graph.ReadOp(op.source, at, valid, valid and zero(element))
            each.location = op.location
            return each

        rewriter.replace(op, tile.MapOp([*op.inputs, *iotas.values()], op.spans, read))


@dataclass(frozen=True)
class ExpandGathers(FunctionPass):
    """Turn each `tile.gather` into a map that computes its subscripts and reads one element."""

    name = "expand-gathers"

    def run(self, function: FuncOp) -> None:
        if any(isinstance(op, tile.GatherOp) for op in function.walk()):
            rewrite(function, ExpandGather())
