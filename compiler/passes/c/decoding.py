"""A map of positions that a product reads, and which is decoded in vectors."""

from __future__ import annotations

from functools import cached_property

from xdsl.dialects import arith
from xdsl.dialects.builtin import f32
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects import tile
from ...dialects.graph import Monoid
from ...dialects.graph.scalar import has_reads, sole_function
from ...dialects.tile.choices import Choice
from ..cells import Formula, Shape
from ..machines import FEW_ROWS
from .products import long_spans, size_of


def _is_product(op: Operation | None) -> bool:
    if isinstance(op, tile.ReduceOp):
        return op.monoid is Monoid.ADD and isinstance(sole_function(op.body), arith.MulfOp)
    return isinstance(op, tile.DotOp)


class Decoding:
    def __init__(self, op: tile.MapOp) -> None:
        factor = op.result
        while isinstance(reader := factor.get_user_of_unique_use(), tile.MapOp):
            factor = reader.result  # A copy that `pack-operands` has made.
        assert isinstance(reader, tile.ComputeOp)
        self.op, self.reader, (self.depth,) = op, reader, reader.reduced
        self.other = reader.inputs[reader.inputs[0] is factor]
        self.spans: dict[SSAValue, SSAValue] = {
            element: tile.axes(each)[0]
            for element, each in zip(op.body.block.args, op.inputs, strict=True)
        }
        """That which each of the body's arguments goes along."""

    @staticmethod
    def of(op: object) -> Decoding | None:
        if (
            not isinstance(op, tile.MapOp)
            or not has_reads(op.body)
            or tile.element(op.result) != f32
        ):
            return None
        reader, spans = op.result.get_user_of_unique_use(), tile.all_axes(op.inputs)
        are_positions = all(isinstance(each.owner, tile.IotaOp) for each in op.inputs)
        if not are_positions or len(op.inputs) != len(spans) or set(spans) != set(op.spans):
            return None
        is_factor = isinstance(reader, tile.ComputeOp) and op.result in reader.inputs[:2]
        if not is_factor or not _is_product(reader) or len(reader.reduced) != 1:  # pyright: ignore
            return None
        own = Decoding(op)
        return own if own.depth in spans and own.depth in tile.axes(own.other) else None

    @cached_property
    def formula(self) -> Formula:
        (depth,) = (element for element, span in self.spans.items() if span is self.depth)
        others = [element for element in self.op.body.block.args if element is not depth]
        free = [x for x in others if self.spans[x] not in tile.axes(self.other)]
        return Formula(
            self.op.body.block, depth, sorted(free, key=lambda x: size_of((self.spans[x],)))
        )

    @property
    def columns(self) -> SSAValue | None:
        return self.formula.lanes and self.spans[self.formula.lanes]

    @property
    def rows(self) -> tile.Spans:
        return tuple(span for span in self.reader.spans if span not in self.op.spans)

    @property
    def shape(self) -> Shape:
        return Shape(*Choice.CELL.numbers(self.op))

    def choose(self) -> None:
        """Its cell, and whether it is decoded in registers or into a tile with its lanes last."""
        if not (best := self.formula.best()):
            return
        op, lanes = self.op, self.depth if self.formula.is_along else self.columns
        if lanes and op.spans[-1] is not lanes:
            order = [*(span for span in op.spans if span is not lanes), lanes]
            new = tile.MapOp(op.inputs, order, op.detach_region(op.body))
            new.result.name_hint, new.location = op.result.name_hint, op.location
            Rewriter.replace_op(op, op := new)
        Choice.CELL.set_numbers(op, best[0])
        is_few = size_of(self.rows) <= FEW_ROWS and not long_spans(self.rows)[1:]
        if is_few and op.parent is self.reader.parent:
            Choice.IN_REGISTERS.set(op)


def decoded_factor(op: Operation) -> tile.MapOp | None:
    """That which a product decodes itself."""
    makers = (each.owner for each in op.operands[:2])
    return next(
        (x for x in makers if isinstance(x, tile.MapOp) and Choice.IN_REGISTERS.holds(x)), None
    )
