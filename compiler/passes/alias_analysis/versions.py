"""The order of lazy writes: a version's writer, then its readers, then the next one's writer."""

from __future__ import annotations

from functools import cache
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import pairwise
from typing import NoReturn

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, SSAValue

from ...dialects import graph
from ...dialects.lazy import AssignOp
from ...dialects.text import locate
from ...errors import Error
from ..base import users

_REMEDY = "call .contiguous() on the value that uses the old contents"


def _refuse(assign: AssignOp, problem: str, reader: AssignOp, position: int) -> NoReturn:
    """Quote the assign, then the first use of one of a reader's reads."""
    used = users(reader.body.block.args[position])
    where = locate(next((op for op in reader.body.walk() if op in used), reader))
    read = where.annotate("this is the read") if where else ""
    raise Error(f"{Error(problem, locate(assign))}\n{read}".rstrip())


def _is_elementwise(source: SSAValue) -> bool:
    """Whether each element of a value goes only into the same element of the result."""

    @cache
    def holds(value: SSAValue) -> bool:
        return all(
            isinstance(user, graph.YieldOp)
            or (
                isinstance(user, graph.MapOp)
                and user.keeps_positions_of(value)
                and holds(user.outputs[0])
            )
            for user in users(value)
        )

    return holds(source)


def _check_reads(op: AssignOp) -> None:
    buffer, number, fact = op.written
    if fact == "repeats":
        problem = f"this assign writes elements of {buffer} twice, since its target is expanded"
        raise Error(f"{problem}: call .contiguous() on the target to give it its own", locate(op))
    for position, (view, read) in enumerate(zip(op.sources, op.read, strict=True)):
        if read.number < 0:
            problem = f"this needs contents of {read.buffer} that an earlier realize overwrote"
            _refuse(op, f"{problem}: {_REMEDY}, before the write runs", op, position)
        if (read.buffer, read.number) == (buffer, number - 1) and read.fact != "apart":
            if view is not op.target or not _is_elementwise(op.body.block.args[position]):
                problem = f"this assign reads {buffer} at other positions than it writes"
                _refuse(op, f"{problem}: {_REMEDY}", op, position)
            op.in_place = UnitAttr()


def order_assigns(block: Block) -> None:
    """Sort the assigns, keeping their order where it is free, or refuse them."""
    ops = [op for op in block.ops if isinstance(op, AssignOp)]
    writers = {op.written[:2]: number for number, op in enumerate(ops)}
    sorter: TopologicalSorter[int] = TopologicalSorter()
    overwrites: dict[tuple[int, int], int] = {}
    for number, op in enumerate(ops):
        _check_reads(op)
        buffer, version, _ = op.written
        if writers[buffer, version] != number:
            raise Error(f"version {version} of {buffer} is written twice", locate(op))
        sorter.add(number)
        for name, needed in ((buffer, version - 1), *(read[:2] for read in op.read)):
            if needed and (name, needed) not in writers:
                raise Error(f"nothing writes version {needed} of {name}", locate(op))
            sorter.add(number, *([writers[name, needed]] if needed else []))
        for position, read in enumerate(op.read):
            if (later := writers.get((read.buffer, read.number + 1), number)) != number:
                sorter.add(later, number)
                overwrites[number, later] = position
    try:
        sorter.prepare()
    except CycleError as cycle:
        edge = next((edge for edge in pairwise(cycle.args[1]) if edge in overwrites), None)
        if edge is None:
            raise Error(
                "these assigns need each other's results", locate(ops[cycle.args[1][0]])
            ) from None
        reader, writer = ops[edge[0]], ops[edge[1]]
        problem = f"this assign overwrites {writer.written.buffer}, whose old contents are read by"
        _refuse(
            writer,
            f"{problem} something that must also follow it: {_REMEDY}",
            reader,
            overwrites[edge],
        )
    ready: list[int] = []
    while sorter.is_active():
        for number in sorter.get_ready():
            heappush(ready, number)
        sorter.done(number := heappop(ready))
        ops[number].detach()
        assert block.last_op
        block.insert_op_before(ops[number], block.last_op)
