"""Put elementwise chains in one body, so that their intermediates are scalars, not tiles."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import tile
from ..dialects.graph.scalar import has_reads, uniform_value, yielded
from .base import FunctionPass, users

_MAX_INPUTS = 32
"""Each merge goes through the consumer's inputs, and a loop has few registers for pointers."""


def _sole_consumer(op: tile.MapOp) -> tile.BodyOp | None:
    """The one op that reads this tile, if merging would repeat no work and lose no span."""
    consumers = users(op.result)
    consumer = consumers.pop() if len(consumers) == 1 else None
    if not isinstance(consumer, tile.BodyOp) or consumer.parent is not op.parent:
        return None
    if len(consumer.inputs) >= _MAX_INPUTS:
        return None
    if consumer.reduced and has_reads(op.body):
        return None  # A gather's vectors run along its rows, which a reduction's may not.
    if uniform_value(op.body) is not None:  # A constant has no work to repeat.
        others = tile.all_axes([value for value in consumer.inputs if value is not op.result])
        if consumer.reduced and {*consumer.spans, *consumer.reduced}.issubset(others):
            return consumer
    repeated = {*consumer.spans, *consumer.reduced}.difference(tile.all_axes(op.inputs))
    is_once = all(tile.span_of(span).size == 1 and span not in op.spans for span in repeated)
    return consumer if is_once else None


def _one_for_each_reader(op: tile.MapOp) -> list[tile.MapOp]:
    """A comparison costs less than to load its bytes, which keep a reduction out of vectors."""
    test, readers = op.body.block.first_op, users(op.result)
    is_test = isinstance(test, arith.CmpfOp | arith.CmpiOp) and len(op.body.block.ops) == 2
    if not is_test or not all(
        isinstance(reader, tile.ReduceOp)
        and reader.parent is op.parent
        and {*reader.spans, *reader.reduced} == set(tile.all_axes(op.inputs))
        for reader in readers
    ):
        return [op]
    copies = [op]
    for reader in list(dict.fromkeys(use.operation for use in op.result.uses))[1:]:
        Rewriter.insert_op(copy := op.clone(), InsertPoint.after(op))
        op.result.replace_uses_with_if(copy.result, lambda use, its=reader: use.operation is its)
        copies.append(copy)
    return copies


def _merge(producer: tile.MapOp, consumer: tile.BodyOp) -> None:
    body = consumer.body.block
    element_of: dict[SSAValue, SSAValue] = {}
    for value, argument in zip(consumer.inputs, list(body.args), strict=True):
        if value in element_of:
            argument.replace_all_uses_with(element_of[value])
            body.erase_arg(argument)
        else:
            element_of[value] = argument
    for value in producer.inputs:
        if value not in element_of:
            element_of[value] = body.insert_arg(tile.element(value), len(body.args))
    inner = producer.body.block
    for value, argument in zip(producer.inputs, inner.args, strict=True):
        argument.replace_all_uses_with(element_of[value])
    (result,) = yielded(producer.body)
    if isinstance(result, OpResult) and result.op.parent is inner:
        result.name_hint = producer.result.name_hint
    merged = element_of.pop(producer.result)
    merged.replace_all_uses_with(result)
    body.erase_arg(merged)  # pyright: ignore[reportArgumentType]
    ops = list(inner.ops)[:-1]
    for op in ops:
        op.detach()
    Rewriter.insert_op(ops, InsertPoint.at_start(body))
    consumer.set_inputs(list(element_of))
    Rewriter.erase_op(producer, safe_erase=False)


@dataclass(frozen=True)
class MergeMaps(FunctionPass):
    """Merge each map into the one map or reduction that reads it.

    A comparison that only reductions read is merged into each of them.
    """

    name = "merge-maps"

    def run(self, function: FuncOp) -> None:
        for op in reversed(list(function.walk())):
            for each in _one_for_each_reader(op) if isinstance(op, tile.MapOp) else ():
                if consumer := _sole_consumer(each):
                    _merge(each, consumer)
