"""Mending the parallel loops of a sweep, whose iterations may meet where the forward only read.

Each part of such a loop adds to a buffer of its own, and the buffers are summed in order. Their
number follows from the sizes alone, so the thread count changes no bit.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from contextlib import ExitStack
from functools import reduce

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.graph import Access, Cut, Extent, Monoid, TensorType, tensor_type
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.formulas import affine_value, remainder
from ...dialects.graph.indexed import by_default
from ...dialects.graph.memory import Writes
from ..base import FALLBACK, fresh_name, note
from ..builders import ceil_div
from ..expressions import stamp
from ..machines import Machine
from ..reaches import Box, Touch, are_apart, box_of, is_from, touches
from .cotangents import Cotangents
from .sweep import Sweep

_RUN, _MOST_ELEMENTS = 256, 2**24
"""A part adds no more terms in a row, as long as all the buffers hold no more elements."""

Nest = Sequence[graph.ParallelOp]


def _product(extents: Sequence[Extent]) -> SSAValue:
    return SSAValue.get(reduce(arith.MuliOp, map(index, extents), index(1)))


def _move_body(nest: Nest, new: Cotangents, positions: dict[Operation, SSAValue]) -> None:
    for loop in nest:
        loop.body.block.args[0].replace_all_uses_with(positions[loop])
    for op in list(nest[-1].body.block.ops):
        op.detach()
        new.block.add_op(op)


def _replace(nest: Nest, new: Cotangents) -> None:
    stamp(new.block, nest[0])
    Rewriter.inline_block(new.block, InsertPoint.before(nest[0]))
    Rewriter.erase_op(nest[0])
    new.block = Block()


def _in_order(new: Cotangents, nest: Nest, meeting: Container[Operation]) -> None:
    with ExitStack() as loops:
        positions: dict[Operation, SSAValue] = {}
        for loop in sorted(nest, key=meeting.__contains__):
            name = loop.body.block.args[0].name_hint or "i"
            is_shared = loop not in meeting
            own = (
                new.parallel(loop.extent, name)
                if is_shared
                else new.counting(index(loop.extent), name)
            )
            positions[loop] = loops.enter_context(own)
        _move_body(nest, new, positions)
    assert new.block.last_op
    note(new.block.last_op, "its iterations may meet in memory, so they go in turn", FALLBACK)
    _replace(nest, new)


def _only_positions(box: Box) -> Box:
    return box._replace(sides=tuple(x if x and x[1] is None else None for x in box.sides))


def _redirect(box: Box, own: SSAValue, nest: Nest) -> None:
    for use in [use for use in box.root.uses if nest[0].is_ancestor(use.operation)]:
        if isinstance(view := use.operation, graph.ViewOp):
            cuts = [cut for cut, side in zip(view.cuts, box.sides, strict=True) if not side]
            Rewriter.replace_op(view, graph.ViewOp(own, cuts))
        else:
            use.operation.operands[use.index] = own


def _count_parts(
    free: Nest, steps: SSAValue, boxes: Sequence[Box], machine: Machine
) -> SSAValue | Operation:
    others = arith.MaxSIOp(_product([loop.extent for loop in free]), index(1))
    wanted = arith.MaxSIOp(ceil_div(index(machine.parts), others), ceil_div(steps, index(_RUN)))
    elements = reduce(arith.AddiOp, (_product(box.shape) for box in boxes), index(1))
    room = arith.FloorDivSIOp(index(_MOST_ELEMENTS), elements)
    return arith.MaxSIOp(arith.MinSIOp(arith.MinSIOp(wanted, room), steps), index(1))


def _in_parts(new: Sweep, nest: Nest, meeting: Nest, boxes: Sequence[Box]) -> None:
    free, symbol = [loop for loop in nest if loop not in meeting], fresh_name("parts", new.symbols)
    steps = new.add(_product([loop.extent for loop in meeting]), "steps")
    parts = new.add(_count_parts(free, steps, boxes, new.machine), "parts")
    new.block.add_op(bind := graph.BindOp(symbol, parts))
    bind.parts, buffers = UnitAttr(), list[SSAValue]()
    for box in boxes:
        kind = TensorType.of((symbol, *box.shape), tensor_type(box.root).element)
        buffers.append(new.add(graph.AllocOp(kind), box.root.name_hint))
        new.put(constant(0, kind.element), buffers[-1])
    with ExitStack() as loops:
        positions: dict[Operation, SSAValue] = {
            loop: loops.enter_context(new.parallel(loop.extent, "i")) for loop in free
        }
        part = loops.enter_context(new.parallel(symbol, "part"))
        for box, own in zip(boxes, new.rows(buffers, part), strict=True):
            _redirect(box, own, nest)
        first, stop = (
            new.add(arith.FloorDivSIOp(arith.MuliOp(number, steps), parts))
            for number in (part, arith.AddiOp(part, index(1)))
        )
        step = loops.enter_context(new.counting(stop, "step", first))
        for loop in reversed(meeting[1:]):
            positions[loop] = new.add(remainder(arith.FloorDivSIOp)(step, index(loop.extent)))
            step = new.add(arith.FloorDivSIOp(step, index(loop.extent)))
        _move_body(nest, new, positions | {meeting[0]: step})
    for box, buffer in zip(boxes, buffers, strict=True):
        cuts = [side and Cut(new.add(affine_value(side[0], lambda x: x))) for side in box.sides]
        with ExitStack() as guard:
            if any(cuts):  # With no steps, nothing has checked these positions.
                guard.enter_context(new.only_if(arith.CmpiOp(steps, index(0), "sgt")))
            place = by_default(new.add(graph.ViewOp(box.root, cuts)) if any(cuts) else box.root)
            terms = Access(new.add(graph.LoadOp(buffer)), ("part", *place.indices))
            total = new.add(graph.ReduceOp(Monoid.ADD, terms, place.indices))
            new.add_to(place, Access(total, place.indices))
    _replace(nest, new)


def _only_adds(new: Sweep, found: Sequence[Touch]) -> bool:
    ops = {each.op for each in found}
    additions = ops & new.additions.keys()
    return ops == additions | {new.additions[op].read for op in additions}


def mend(new: Sweep, nest: Nest) -> None:
    writes = (op for op in nest[0].walk() if isinstance(op, Writes) and op not in new.repeated)
    roots = dict.fromkeys(graph.root_of(op.destination) for op in writes)
    found = {root: touches(root, nest[0]) for root in roots if not is_from(root, nest[0])}
    meeting, shared = list[graph.ParallelOp](), dict[SSAValue, None]()
    for loop in nest:  # One that stays parallel moves outside those that do not.
        clashing = [x for x in found if not are_apart(found[x], loop, next(iter(meeting), None))]
        meeting += [loop] * bool(clashing)
        shared |= dict.fromkeys(clashing)
    if not all(_only_adds(new, found[root]) for root in shared):
        _in_order(new, nest, meeting)
    elif shared:
        boxes = (box_of(x, found[x], nest[0], lambda at: not is_from(at, nest[0])) for x in shared)
        _in_parts(new, nest, meeting, list(map(_only_positions, boxes)))
