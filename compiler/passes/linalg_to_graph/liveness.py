"""Which values a linalg function needs: one result of an op may be dead beside another."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects import cf, tensor
from xdsl.ir import Block, Operation, SSAValue

from ...dialects.linalg.tensor import ReshapeOp
from ...dialects.recursion import reachable


def _needed_in_body(op: Operation, results: Iterable[SSAValue]) -> set[SSAValue]:
    """A total that the body reads needs its own update, and so its result is live too."""
    body = op.regions[0].block
    assert body.last_op
    totals = body.args[len(body.args) - len(op.results) :]
    follows: dict[SSAValue, list[SSAValue]] = {x: [op.operands[x.index]] for x in body.args}
    for result, total, new in zip(op.results, totals, body.last_op.operands, strict=True):
        follows[result] = [new, total]
        follows[total].append(result)
    follows |= {result: list(inner.operands) for inner in body.ops for result in inner.results}
    checked = (inner.arg for inner in body.ops if isinstance(inner, cf.AssertOp))
    return set(reachable((*results, *checked), lambda value: follows.get(value, ())))


def live_values(block: Block) -> set[SSAValue]:
    live = set[SSAValue]()
    for op in reversed(block.ops):
        if op.dialect_name() == "linalg":
            live |= _needed_in_body(op, live.intersection(op.results))
        elif isinstance(op, ReshapeOp):
            live.add(op.source)
        elif not isinstance(op, tensor.DimOp):
            live.update(operand for each in op.walk() for operand in each.operands)
    return live
