"""Keeping what a statement overwrites, so that the sweep back can put memory as it was."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import ExitStack
from functools import reduce
from typing import NamedTuple

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, i1
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.effects import memories_read
from ...dialects.function import memories_written
from ...dialects.graph import Cut, Extent, TensorType, tensor_type
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.formulas import affine_value
from ...dialects.graph.memory import Writes
from ..base import is_over_chunks
from ..builders import BufferBuilder, ceil_div
from ..expressions import stamp
from ..reaches import Box, Touch, box_of, is_from, most_trips, touch

_BETWEEN_CHECKPOINTS = 64


def boxes_written(
    op: Operation, roots: Container[object], is_known: Callable[[SSAValue], bool] | None = None
) -> list[Box]:
    """In those of these memories that outlast it. By default their starts are known before it."""
    found: dict[SSAValue, list[Touch]] = {}
    for each in op.walk():
        root = graph.root_of(each.destination) if isinstance(each, Writes) else None
        if isinstance(each, Writes) and root and root in roots and not is_from(root, op):
            found.setdefault(root, []).append(touch(each, each.destination))

    def known(value: SSAValue) -> bool:
        return not is_from(value, op) or bool(is_known and is_known(value))

    boxes = (box_of(root, [one], op, known) for root, all_ in found.items() for one in all_)
    return list(dict.fromkeys(boxes))


class Copier(BufferBuilder):
    def copy(self, source: SSAValue, memory: SSAValue) -> None:
        if tensor_type(source).shape:
            self.store(self.load([source]), [memory])
        else:
            self.block.add_op(graph.WriteOp(memory, [], self.add(graph.ReadOp(source))))

    def _within(self, box: Box, scalars: Mapping[SSAValue, SSAValue], guard: ExitStack) -> SSAValue:
        """A write that never happens may lie outside its tensor."""
        cuts, tests = list[Cut | None](), list[Operation]()
        for side, extent in zip(box.sides, tensor_type(box.root).shape, strict=True):
            if side is None:
                cuts.append(None)
                continue
            start, length = self.add(affine_value(side[0], lambda x: scalars.get(x, x))), side[1]
            cuts.append(Cut(start) if length is None else Cut.of(start, length))
            stop = arith.AddiOp(start, index(1 if length is None else length))
            tests += arith.CmpiOp(index(0), start, "sle"), arith.CmpiOp(stop, index(extent), "sle")
        if not tests:
            return box.root
        guard.enter_context(self.only_if(reduce(arith.AndIOp, tests)))
        return self.add(graph.ViewOp(box.root, cuts), box.root.name_hint)

    def exchange(
        self,
        tapes: Iterable[Tape],
        is_restoring: bool,
        row: SSAValue | None = None,
        scalars: Mapping[SSAValue, SSAValue] | None = None,
    ) -> None:
        """`scalars` stand for those in the boxes' starts."""
        for box, buffer in tapes:
            with ExitStack() as guard:
                window = self._within(box, scalars or {}, guard)
                kept = self.rows([buffer], row)[0] if row else buffer
                self.copy(*((kept, window) if is_restoring else (window, kept)))

    def tapes(self, boxes: Iterable[Box], *rows: Extent) -> list[Tape]:
        def buffer(box: Box) -> SSAValue:
            kind = TensorType.of((*rows, *box.shape), tensor_type(box.root).element)
            return self.add(graph.AllocOp(kind), "tape")

        return [Tape(box, buffer(box)) for box in boxes]


class Tape(NamedTuple):
    box: Box
    buffer: SSAValue


def _insert(new: BufferBuilder, point: InsertPoint) -> list[Operation]:
    ops = list(new.block.ops)
    Rewriter.inline_block(new.block, point)
    new.block = Block()
    return ops


def snapshot(op: Operation, roots: Container[object]) -> list[Tape]:
    new = Copier()
    new.exchange(tapes := new.tapes(boxes_written(op, roots)), is_restoring=False)
    _insert(new, InsertPoint.before(op))
    return tapes


def record(loop: scf.ForOp, symbol: str) -> list[Tape]:
    """Keep what a loop carries, as each iteration finds it."""
    new, position = Copier(), loop.body.block.args[0]
    new.block.add_op(graph.BindOp(symbol, new.add(arith.SubiOp(loop.ub, loop.lb))))
    tapes = new.tapes(carried(loop), symbol)
    _insert(new, InsertPoint.before(loop))
    new.exchange(tapes, False, new.add(arith.SubiOp(position, loop.lb), "row"))
    _insert(new, InsertPoint.at_start(loop.body.block))
    return tapes


def counted(loop: scf.WhileOp, cloned: Callable[[Block], list[Operation]]) -> list[Operation]:
    """Make a counting loop of it, after a trial run. Gives that run's ops, which change nothing."""
    new = Copier()
    new.exchange(
        tapes := new.tapes(boxes_written(loop, memories_written(loop))), is_restoring=False
    )
    count = new.add(graph.AllocOp(TensorType.of((), IndexType())), "count")
    new.block.add_ops([graph.WriteOp(count, [], new.add(index(0))), trial := loop.clone()])
    step, body = Copier(), trial.after_region.block
    more = step.add(arith.AddiOp(graph.ReadOp(count), index(1)))
    step.block.add_op(graph.WriteOp(count, [], more))
    _insert(step, InsertPoint.at_start(body))
    new.exchange(tapes, is_restoring=True)
    stop = new.add(graph.ReadOp(count), "steps")
    idle = _insert(new, InsertPoint.before(loop))
    with new.counting(stop, "step"):
        for region in loop.regions:
            new.block.add_ops(cloned(region.block))
    with new.only_if(constant(True, i1)):  # The last test needs a scope for its symbols.
        new.block.add_ops(cloned(loop.before_region.block))
    stamp(new.block, loop)
    _insert(new, InsertPoint.before(loop))
    Rewriter.erase_op(loop)
    return idle


def in_stretches(loop: scf.ForOp) -> None:
    """An outer loop around short ones, so that only the state before each of those is kept long."""
    new, length = Copier(), _BETWEEN_CHECKPOINTS
    count = new.add(ceil_div(arith.SubiOp(loop.ub, loop.lb), index(length)), "stretches")
    with new.counting(count, "stretch") as stretch:
        first = new.add(arith.AddiOp(loop.lb, arith.MuliOp(stretch, index(length))), "first")
        stop = new.add(arith.MinSIOp(arith.AddiOp(first, index(length)), loop.ub), "stop")
        body = new.block
    stamp(new.block, loop)
    _insert(new, InsertPoint.before(loop))
    assert body.last_op
    loop.detach()
    body.insert_op_before(loop, body.last_op)
    loop.operands[0], loop.operands[1] = first, stop


def wants_stretches(loop: scf.ForOp) -> bool:
    """A loop that may be long, and keeps a matrix for each step. One over chunks keeps few."""
    trips, boxes = (n.number for n in most_trips(loop)), carried(loop)
    is_short = any(n is not None and n <= 4 * _BETWEEN_CHECKPOINTS for n in trips)
    is_large = any(len(box.shape) > 1 for box in boxes)
    return is_large and not (is_short or is_over_chunks(loop) or any(box.moves for box in boxes))


def carried(loop: scf.ForOp) -> list[Box]:
    """What one iteration writes of the memory that the loop reads."""
    position = loop.body.block.args[0]
    return boxes_written(loop, memories_read(loop), lambda value: value is position)
