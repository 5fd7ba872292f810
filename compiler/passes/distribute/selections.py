"""The first few of a sort, as a fold: each slice keeps its best elements and their positions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, nan

from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import IndexType, i32
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.graph import Access, Affine, Extent, tensor_type
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.graph.indexed import by_default, default_indices
from ...dialects.graph.scan import slice_type
from ..base import fresh_name, users
from ..builders import BlockBuilder
from .parts import filled

_NOWHERE = 2**63 - 1
"""The position of an element that only fills a summary up."""


def _last_in_order(element: Attribute, is_descending: bool) -> float:
    if element in FLOAT_TYPES:
        return -inf if is_descending else nan
    edge = 2**31 if element == i32 else 2**63
    return -edge if is_descending else edge - 1


class _Selection(BlockBuilder):
    def __init__(self, op: graph.ArgsortOp, symbols: set[str]) -> None:
        super().__init__()
        self.op, self.axis, self.symbols = op, op.axis.data, symbols
        element = tensor_type(op.source).element
        fills = (_last_in_order(element, bool(op.descending)), element), (_NOWHERE, IndexType())
        self.nothing = [filled(self, op.result, *each) for each in fills]

    def _joined(self, first: Sequence[SSAValue], second: Sequence[SSAValue]) -> list[SSAValue]:
        lengths = [tensor_type(each[0]).shape[self.axis] for each in (first, second)]
        total: Extent = fresh_name("candidates", self.symbols)
        self.block.add_op(
            graph.BindOp(total, self.add(arith.AddiOp(index(lengths[0]), index(lengths[1]))))
        )
        pairs = zip(first, second, strict=True)
        return [self.add(graph.ConcatOp(pair, self.axis, total)) for pair in pairs]

    def _sorted(self, both: Sequence[SSAValue], by: int, count: Extent) -> list[SSAValue]:
        is_descending = bool(self.op.descending) and not by
        order = by_default(self.add(graph.ArgsortOp(both[by], self.axis, count, is_descending)))
        subscripts = [order if n == self.axis else x for n, x in enumerate(order.indices)]
        return [self.add(graph.GatherOp(each, subscripts, order.indices)) for each in both]

    def _summarize(self, values: SSAValue, at: SSAValue) -> list[SSAValue]:
        indices = default_indices(values)
        operands = [by_default(values), Access(at, (indices[self.axis],))]
        positions = self.add(graph.MapOp(operands, indices, lambda _, position: position))
        return self._sorted(self._joined([values, positions], self.nothing), 0, self.op.count)

    def _combine(self, *halves: SSAValue) -> list[SSAValue]:
        """In the order of their positions first, so that no filler wins a tie."""
        both = self._joined(halves[:2], halves[2:])
        in_place = self._sorted(both, 1, tensor_type(both[0]).shape[self.axis])
        return self._sorted(in_place, 0, self.op.count)

    def _stage(self, types: Sequence[Attribute], build: Callable[..., list[SSAValue]]) -> Region:
        outer, self.block = self.block, Block(arg_types=types)
        self.block.add_op(graph.YieldOp(*build(*self.block.args)))
        stage, self.block = Region(self.block), outer
        return stage

    def fold(self) -> Sequence[SSAValue]:
        extent, chunk = (
            tensor_type(self.op.source).shape[self.axis],
            fresh_name("chunk", self.symbols),
        )
        has_enough = self.add(arith.CmpiOp(index(self.op.count), index(extent), "sle"))
        self.block.add_op(cf.AssertOp(has_enough, "the axis has fewer elements than are asked for"))
        sources = [(self.op.source, self.axis), (self.add(graph.IotaOp(extent)), 0)]
        stages = [
            self._stage([slice_type(*each, chunk) for each in sources], self._summarize),
            self._stage([each.type for each in self.nothing] * 2, self._combine),
        ]
        self.block.add_op(scan := graph.ScanOp(sources, chunk, self.nothing, (), stages))
        return scan.outputs


def select_by_a_fold(op: graph.ArgsortOp, symbols: set[str]) -> None:
    """The gathers that take the chosen elements from the sort's operand get the fold's."""
    values, positions = (selection := _Selection(op, symbols)).fold()
    for each in selection.block.walk():
        each.location = op.location
    for user in users(op.result):
        if isinstance(user, graph.GatherOp) and user.source is op.source and not user.guard:
            own = Access(op.result, user.kept)
            wanted = [Affine.of(own if n == op.axis.data else x) for n, x in enumerate(user.kept)]
            if user.subscripts == wanted:
                Rewriter.replace_op(user, [], [values])
    Rewriter.inline_block(selection.block, InsertPoint.before(op))
    Rewriter.replace_op(op, [], [positions])
