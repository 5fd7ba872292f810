"""The ops that can fail at run time. Generated code reports one by its number, counted from 1."""

from __future__ import annotations

from xdsl.dialects import cf
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from ..dialects import graph, tile
from ..dialects.function import memories_written, memory_of
from ..dialects.locations import locate
from ..dialects.recursion import reachable
from .interface import Site


def _can_fail(op: Operation) -> bool:
    if isinstance(op, graph.ElementOp):
        return bool(op.indices)
    if isinstance(op, tile.GatherOp):
        return not op.padded
    return isinstance(op, cf.AssertOp) or (isinstance(op, graph.ViewOp) and bool(op.starts))


def site_numbers(around: Operation) -> dict[Operation, int]:
    return {op: number for number, op in enumerate(filter(_can_fail, around.walk()), start=1)}


def sites_of(function: FuncOp) -> list[Site]:
    return [
        Site(locate(op), op.msg.data if isinstance(op, cf.AssertOp) else None)
        for op in site_numbers(function)
    ]


def _comes_of_data(scalar: SSAValue) -> bool:
    values = reachable([scalar], lambda x: x.op.operands if isinstance(x, OpResult) else ())
    return any(isinstance(value.owner, graph.ReadOp) for value in values)


def _checks_data(op: Operation) -> bool:
    if isinstance(op, graph.ViewOp):
        return any(map(_comes_of_data, op.starts))
    return (
        bool(op.inputs and not op.padded)
        if isinstance(op, tile.GatherOp)
        else isinstance(op, graph.ElementOp) and _can_fail(op)
    )


def checks_after_writing(function: FuncOp) -> bool:
    """For a function whose windows follow from its sizes, or from elements of tensors."""
    arguments, has_written = set(map(memory_of, function.args)), False
    for op in function.body.block.ops:
        has_written |= not arguments.isdisjoint(memories_written(op))
        if has_written and any(map(_checks_data, op.walk())):
            return True
    return False
