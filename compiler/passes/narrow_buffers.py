"""Keep in 16 bits a temporary that holds only widened 16-bit floats."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import bf16, f16, f32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.graph.formulas import converted
from ..dialects.graph.memory import with_views
from ..dialects.graph.scalar import is_copy
from ..dialects.narrow import narrow_type
from .base import FunctionPass


def _widened_from(value: SSAValue) -> Attribute | None:
    while isinstance(op := value.owner, tile.MapOp) and len(op.inputs) == 1 and is_copy(op.body):
        value = op.inputs[0]
    return narrow_type(value)


def _conversion(value: SSAValue, element: Attribute) -> tile.MapOp:
    return tile.MapOp([value], tile.axes(value), lambda x: converted(x, element))


def _narrow(buffer: SSAValue) -> None:
    tensors = list(with_views(buffer))
    users = [use.operation for tensor in tensors for use in tensor.uses]
    stores = [op for op in users if isinstance(op, tile.StoreOp)]
    element, *others = {_widened_from(op.tile) for op in stores} or [None]
    is_plain = all(isinstance(op, tile.LoadOp | tile.StoreOp | graph.ViewOp) for op in users)
    if element is None or element not in (f16, bf16) or others or not is_plain:
        return
    for tensor in tensors:
        Rewriter.replace_value_with_new_type(
            tensor, graph.TensorType.of(graph.tensor_type(tensor).shape, element)
        )
    for op in stores:
        Rewriter.insert_op(exact := _conversion(op.tile, element), InsertPoint.before(op))
        op.operands[op.operands.index(op.tile)] = exact.result
    for op in (op for op in users if isinstance(op, tile.LoadOp)):
        load = tile.LoadOp(op.source, op.spans)
        load.location = op.location
        Rewriter.replace_op(op, [load, _conversion(load.result, f32)])


@dataclass(frozen=True)
class NarrowBuffers(FunctionPass):
    """Store widened 16-bit floats as they were, so that a product of them takes tensor cores."""

    name = "narrow-buffers"

    def run(self, function: FuncOp) -> None:
        for op in list(function.walk()):
            if isinstance(op, graph.AllocOp):
                _narrow(op.buffer)
