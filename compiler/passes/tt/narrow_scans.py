"""The chips have no f64, so a scan that only widened to it goes back to f32."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, f32, f64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.nesting import inner_blocks
from ...dialects.scope import free_values
from ..base import FunctionPass
from ..cleanup import erase_unused


def _is_wide(value: SSAValue) -> bool:
    return f64 in (value.type, getattr(value.type, "element", None))


def _own_copies(op: Operation) -> list[Operation]:
    """Give an op its own copies of the wide values that it takes, which others may share."""
    made: list[Operation] = []
    for value in filter(_is_wide, free_values(op)):
        if isinstance(value.owner, Operation):
            Rewriter.insert_op(copy := value.owner.clone(), InsertPoint.before(op))
            value.replace_uses_with_if(copy.results[0], lambda use: op.is_ancestor(use.operation))
            made += [copy, *_own_copies(copy)]
    return made


def _narrow(scan: graph.ScanOp) -> None:
    ops = [each for op in (scan, *_own_copies(scan)) for each in op.walk()]
    for op in ops:
        arguments = [value for block in inner_blocks(op) for value in block.args]
        for value in filter(_is_wide, (*op.results, *arguments)):
            shape = getattr(value.type, "shape", None)
            narrow = f32 if shape is None else graph.TensorType.of(shape, f32)
            Rewriter.replace_value_with_new_type(value, narrow)
        if isinstance(op, arith.ConstantOp) and op.value.type == f64:
            op.value = FloatAttr(op.value.value.data, f32)  # pyright: ignore
    for op in ops:
        if isinstance(op, arith.ExtFOp | arith.TruncFOp) and op.input.type == op.result.type:
            Rewriter.replace_op(op, [], [op.input])
    scan.widened = None


@dataclass(frozen=True)
class NarrowScans(FunctionPass):
    """Compute in f32 the scans that are marked as `widened`."""

    name = "tt-narrow-scans"

    def run(self, function: FuncOp) -> None:
        for op in [op for op in function.walk() if isinstance(op, graph.ScanOp) and op.widened]:
            _narrow(op)
            erase_unused(function)
