"""The ops that can fail at run time. Generated code reports one by its number, counted from 1."""

from __future__ import annotations

from xdsl.dialects import cf
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ..dialects import graph, tile
from ..dialects.text import locate
from .interface import Site


def _can_fail(op: Operation) -> bool:
    if isinstance(op, graph.ElementOp):
        return bool(op.indices)
    if isinstance(op, tile.GatherOp):
        return not op.padded
    return isinstance(op, cf.AssertOp) or (isinstance(op, graph.ViewOp) and bool(op.starts))


def site_numbers(function: FuncOp) -> dict[Operation, int]:
    return {op: number for number, op in enumerate(filter(_can_fail, function.walk()), start=1)}


def sites_of(function: FuncOp) -> list[Site]:
    return [
        Site(locate(op), op.msg.data if isinstance(op, cf.AssertOp) else None)
        for op in site_numbers(function)
    ]
