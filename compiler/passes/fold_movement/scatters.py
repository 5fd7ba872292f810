"""A scatter as a loop over its rows. Workers share the columns, so the order is fixed."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import f32, f64
from xdsl.ir import Attribute, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...dialects import graph
from ...dialects.graph import Access, Cut, Monoid, TensorType, tensor_type
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import default_indices
from ..base import fresh_name
from ..builders import ceil_div
from ..machines import Machine
from ..sizes import Sizes
from .lowering import Replacement

_LONG = 4096
"""More rows than this, and than the table has, are added in f64: they may all meet in one."""


def _cast(new: Replacement, tensor: SSAValue, element: Attribute) -> SSAValue:
    source = Access(tensor, default_indices(tensor))
    return new.add(graph.MapOp([source], source.indices, lambda x: converted(x, element)))


@dataclass
class LowerScatter(RewritePattern):
    machine: Machine
    sizes: Sizes
    symbols: set[str]

    def _accumulator(self, op: graph.Scatter) -> Attribute:
        shape, element = op.result.type.data
        if element != f32 or isinstance(op, graph.ScatterOp) or not self.machine.has_doubles:
            return element
        rows = self.sizes.product(tensor_type(op.positions[0]).shape, op)
        most = self.sizes.product(shape[: len(op.positions)], op).apply("max", _LONG)
        return f64 if (rows > most).decide(unknown=True) else f32

    def _strip(self, new: Replacement, columns: graph.Extent, loops: ExitStack) -> Cut:
        taken, width = self.symbols, self.machine.strip
        strips, own = fresh_name("strips", taken), fresh_name("width", taken)
        new.block.add_op(graph.BindOp(strips, new.add(ceil_div(index(columns), index(width)))))
        strip = loops.enter_context(new.parallel(strips, "strip"))
        start = new.add(arith.MuliOp(strip, index(width)), "start")
        new.block.add_op(graph.BindOp(own, new.add(arith.SubiOp(index(columns), start)), width))
        return Cut.of(start, own)

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.Scatter, rewriter: PatternRewriter, /) -> None:
        new, (shape, element) = Replacement(op, rewriter), op.result.type.data
        wide, trailing = self._accumulator(op), shape[len(op.positions) :]
        table = new.add(graph.AllocOp(TensorType.of(shape, wide)), op.result.name_hint)
        new.block.add_op(graph.StoreOp(_cast(new, op.base, wide), table))
        adds = isinstance(op, graph.ScatterAddOp)

        def plus(total: SSAValue, term: SSAValue) -> SSAValue:
            return Monoid.ADD.op(wide)(total, converted(term, wide)).result

        with ExitStack() as loops:
            if trailing:
                rest = [*[None] * (len(trailing) - 1), self._strip(new, trailing[-1], loops)]
            else:  # On a device, all of a parallel loop is one launch.
                rest, _ = [], loops.enter_context(new.parallel(1, "once"))
            leading = tensor_type(op.positions[0]).shape
            row = [loops.enter_context(new.counting(index(n), "row")) for n in leading]
            at = [new.add(graph.ReadOp(each, row), "at") for each in op.positions]
            if trailing:
                place = new.add(graph.ViewOp(table, [*map(Cut, at), *rest]))
                terms = new.add(graph.ViewOp(op.updates, [*map(Cut, row), *rest]))
                if adds:
                    names = default_indices(place)
                    operands = [Access(new.add(graph.LoadOp(place)), names), Access(terms, names)]
                    terms = new.add(graph.MapOp(operands, names, plus))
                new.block.add_op(graph.StoreOp(terms, place))
            else:
                term = graph.ReadOp(op.updates, row).result
                total = plus(graph.ReadOp(table, at).result, term) if adds else term
                new.block.add_op(graph.WriteOp(table, at, new.add(total)))
        new.finish(_cast(new, new.add(graph.LoadOp(table)), element))
