"""An axis cut into parts for workers to share, and when that pays. Folds and scans both use it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph
from ..dialects.graph import Access, Extent, Monoid
from ..dialects.graph.arithmetic import extent_value as index
from ..dialects.nesting import ops_around
from ..dialects.scope import binding_of
from .builders import BufferBuilder, ceil_div
from .sizes import ZERO, Amount, Sizes, parallel_extents

_LEAST_LENGTH, _LEAST_ELEMENTS = 1024, 2**17


def parallel_loops(op: Operation) -> list[graph.ParallelOp] | None:
    """The loops around an op, unless a sequential one lies inside a parallel one."""
    around = list(ops_around(op))
    loops = [each for each in around if isinstance(each, graph.ParallelOp)]
    return loops if around[: len(loops)] == loops else None


def wants_parts(
    op: Operation, points: Amount, length: Extent, sources: Iterable[Sequence[Extent]], sizes: Sizes
) -> Amount:
    """Whether an op's points, in the loops around it, leave a third of the workers idle."""
    outer = parallel_extents(op)
    if not all(sizes.is_known(extent, op) for extent in (length, *outer)):
        return ZERO
    elements = sum((sizes.product(shape, op) for shape in sources), ZERO) * sizes.product(outer, op)
    is_long = (sizes.of(length, op) >= _LEAST_LENGTH) & (elements >= _LEAST_ELEMENTS)
    return is_long & (points * sizes.product(outer, op) * 3 <= sizes.workers * 2)


def counts_parts(extent: Extent, op: Operation) -> bool:
    """Whether an extent is that of an axis of parts."""
    bind = binding_of(extent, op) if isinstance(extent, str) else None
    return bool(bind and bind.parts)


def combine_of(summary: Access, monoid: Monoid) -> Region:
    """How two summaries of a plain reduction merge."""
    block = Block(arg_types=[summary.value.type] * 2)
    halves = [Access(half, summary.indices) for half in block.args]
    total = graph.MapOp(halves, summary.indices, monoid.op(summary.element))
    block.add_ops([total, graph.YieldOp(total.outputs[0])])
    return Region(block)


def inlined(block: Block, stage: Region, arguments: Sequence[SSAValue]) -> list[SSAValue]:
    """Append a copy of a fold's or a scan's stage to a block, and give what it yields."""
    body = stage.clone().block
    assert body.last_op
    given: dict[SSAValue, SSAValue] = dict(zip(body.args, arguments, strict=True))
    results = [given.get(value, value) for value in body.last_op.operands]
    Rewriter.erase_op(body.last_op)
    Rewriter.inline_block(body, InsertPoint.at_end(block), arguments)
    return results


class Parts:
    """About `shares` of them, each of whole units. Only the last is short."""

    def __init__(
        self, builder: BufferBuilder, extent: Extent, unit: int, shares: SSAValue | Operation
    ) -> None:
        self.builder, self.unit, self.length = builder, unit, builder.add(index(extent))
        units = ceil_div(self.length, arith.MuliOp(shares, index(unit)))
        self.units = builder.add(arith.MaxSIOp(units, index(1)), "units")

    def align(self, run: int, levels: int) -> None:
        """Shorten them to the largest whole level of a sum, so that they merge as its levels do."""
        units = index(run)
        for level in range(1, levels):
            larger = index(run * 16**level)
            units = arith.SelectOp(arith.CmpiOp(larger, self.units, "sle"), larger, units).result
        self.units = self.builder.add(units, "units")

    def bind(self, symbol: str, count: SSAValue | None = None) -> None:
        """Name their axis. By default it has as many as cover the length."""
        self.symbol = symbol
        self.step = self.builder.add(arith.MuliOp(self.units, index(self.unit)), "step")
        count = count or self.builder.add(ceil_div(self.length, self.step))
        self.builder.block.add_op(bind := graph.BindOp(symbol, count))
        bind.parts = UnitAttr()

    def summaries(self, like: Sequence[SSAValue]) -> list[SSAValue]:
        return self.builder.allocate(like, self.symbol)

    def bounds(self, part: SSAValue, count: int = 1) -> tuple[SSAValue, SSAValue]:
        """Where so many parts from this one start and stop."""
        ends = (arith.MuliOp(n, self.step) for n in (part, arith.AddiOp(part, index(count))))
        first, stop = (self.builder.add(arith.MinSIOp(end, self.length)) for end in ends)
        first.name_hint, stop.name_hint = "first", "stop"
        return first, stop
