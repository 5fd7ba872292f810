"""Copy operands into the layouts that vector code needs."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import tile
from ...dialects.effects import is_overwritten
from ...dialects.footprints import footprint
from ...dialects.graph.scalar import is_copy
from ...dialects.layout import adjacent_span, widened_load
from ...dialects.tile.choices import Choice
from ..base import FunctionPass
from .decoding import Decoding, decoded_factor
from .lanes import vector_span
from .microkernels import Copies
from .products import Product
from .select_microkernels import SelectMicrokernels, microkernel_of


def _copies(op: tile.ComputeOp) -> Copies:
    if decoded := decoded_factor(op):
        own = Decoding(decoded)
        is_ready = not own.shape.is_along or adjacent_span(own.other) is own.depth
        return {} if is_ready else {own.other: (own.depth,)}
    if isinstance(op, tile.DotOp):
        return microkernel_of(op).copies(Product(op))
    lanes = vector_span(op)
    if lanes is None or tile.span_of(lanes).size == 1:
        return {}
    is_skipped = Choice.NARROW.holds(op) and widened_load(op.result)
    if is_skipped or (isinstance(op, tile.MapOp) and is_copy(op.body)):
        return {}
    misfits = (x for x in op.inputs if lanes in tile.axes(x) and adjacent_span(x) is not lanes)
    return dict.fromkeys(misfits, (lanes,))


def _outside_loops(op: Operation, value: SSAValue) -> Operation:
    """The op, or the outermost loop around it in which a tile stays the same."""
    home = value.owner if isinstance(value.owner, Block) else value.owner.parent
    place = op
    while op.parent is not home and isinstance(loop := op.parent_op(), tile.ForOp):
        op = loop
        place = loop if tile.span_of(loop.span).extent != 1 else place
    return place


def _save(load: tile.LoadOp) -> None:
    """A tile whose memory changes is copied, and the copy's layout is what its readers get."""
    spans, value = tuple(load.spans), load.result
    if spans and adjacent_span(value) is not spans[-1] and is_overwritten(load.source, load, value):
        Rewriter.insert_op(copy := tile.MapOp([value], spans), InsertPoint.after(load))
        value.replace_uses_with_if(copy.result, lambda use: use.operation is not copy)


def _reorder(op: tile.GatherOp, order: tile.Spans) -> None:
    """A gather can give its tile in any layout."""
    new = tile.GatherOp(op.source, op.subscripts, order, op.guard, bool(op.padded))
    new.location = op.location
    Rewriter.replace_op(op, new)


@dataclass(frozen=True)
class PackOperands(FunctionPass):
    """Copy each operand that does not lie as its reader's vectors, or its micro-kernel, need."""

    name = "pack-operands"

    bf16: bool = False
    """As for `select-microkernels`, which it runs if a product has none yet."""

    def run(self, function: FuncOp) -> None:
        for load in [op for op in function.walk() if isinstance(op, tile.LoadOp)]:
            _save(load)
        ops = [op for op in function.walk() if isinstance(op, tile.ComputeOp)]
        if any(isinstance(op, tile.DotOp) and not Choice.MICROKERNEL.holds(op) for op in ops):
            SelectMicrokernels(self.bf16).run(function)
        made: dict[object, SSAValue] = {}
        for op, copies in [(op, _copies(op)) for op in ops]:
            for operand, last in copies.items():
                order = (*(span for span in tile.axes(operand) if span not in last), *last)
                keeps_rows = operand.has_one_use() and adjacent_span(operand) is order[-1]
                if (
                    keeps_rows
                    and isinstance(operand.owner, tile.GatherOp)
                    and not footprint(operand)
                ):
                    _reorder(operand.owner, order)
                    continue
                place = _outside_loops(op, operand)
                if (key := (operand, order, place.parent)) not in made:
                    Rewriter.insert_op(
                        copy := tile.MapOp([operand], order), InsertPoint.before(place)
                    )
                    made[key], copy.result.name_hint = copy.result, "packed"
                read = op.inputs[:2] if isinstance(op, tile.DotOp) else op.inputs
                for position in (n for n, each in enumerate(read) if each is operand):
                    op.operands[position] = made[key]
