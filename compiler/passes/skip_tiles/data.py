"""A first pass that finds the least and the greatest element of each tile of a tensor."""

from __future__ import annotations

from contextlib import ExitStack

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnitAttr, bf16, f16, f32, i1, i32
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph, tile
from ...dialects.function import is_writable, memories_written, memory_of
from ...dialects.graph import Access, Cut, Monoid, TensorType, tensor_type
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.attributes import ACCUMULATOR_TYPES
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import default_indices
from ..base import fresh_name
from ..builders import BufferBuilder, ceil_div
from .bounds import Bounds


def _sizes(load: tile.LoadOp) -> tuple[int, ...]:
    return tuple(tile.span_of(span).size for span in load.spans)


def _first_pass(load: tile.LoadOp, builder: BufferBuilder, taken: set[str]) -> list[SSAValue]:
    shape, element = tensor_type(load.source).data
    wide = element if element in ACCUMULATOR_TYPES else f32 if element in (f16, bf16) else i32
    counts = [fresh_name("tiles", taken) for _ in shape]
    for count, extent, size in zip(counts, shape, _sizes(load), strict=True):
        builder.block.add_op(
            bind := graph.BindOp(count, builder.add(ceil_div(index(extent), index(size))))
        )
        bind.parts = UnitAttr()
    buffers = [
        builder.add(graph.AllocOp(TensorType.of(counts, wide)), x) for x in ("least", "most")
    ]
    with ExitStack() as loops:
        tiles = [loops.enter_context(builder.parallel(count, "tile")) for count in counts]
        cuts: list[Cut] = []
        for number, extent, size in zip(tiles, shape, _sizes(load), strict=True):
            start = builder.add(arith.MuliOp(number, index(size)))
            length = fresh_name("length", taken)
            if size > 1:
                rest = builder.add(arith.SubiOp(index(extent), start))
                builder.block.add_op(graph.BindOp(length, rest, size))
            cuts.append(Cut.of(start, length) if size > 1 else Cut(start))
        part = builder.add(graph.ViewOp(load.source, cuts))
        names = default_indices(part)
        part = builder.add(graph.LoadOp(part)) if is_writable(part) else part
        widened = graph.MapOp(
            [Access(part, names)], names, lambda x: converted(x, wide, x.type == i1)
        )
        values = Access(builder.add(widened), names)
        for buffer, monoid in zip(buffers, (Monoid.MIN, Monoid.MAX), strict=True):
            place = builder.add(graph.ViewOp(buffer, list(map(Cut, tiles))))
            builder.store([builder.add(graph.ReduceOp(monoid, values, ()))], [place])
    return buffers


class DataBounds:
    """The bounds of loaded tiles. `commit` adds the first passes of those that came to be used."""

    def __init__(self, kernel: tile.KernelOp, takes_passes: bool, symbols: set[str]) -> None:
        self.kernel, self.takes_passes, self.symbols = kernel, takes_passes, symbols
        self.written = memories_written(kernel)
        self.passes: dict[object, tuple[BufferBuilder, list[SSAValue]]] = {}

    def of(self, load: tile.LoadOp, may_take_a_pass: bool) -> Bounds | None:
        if memory_of(load.source) in self.written:
            return None
        if max(_sizes(load), default=1) == 1:
            read = graph.ReadOp(load.source, [tile.FirstOp(span).result for span in load.spans])
            return Bounds(read.result, read.result)
        is_aligned = all(len(list(tile.lineage(span))) == 1 for span in load.spans)
        is_inside = self.kernel.is_ancestor(load.source.owner)
        if not (self.takes_passes and may_take_a_pass and is_aligned) or is_inside:
            return None
        if (key := (load.source, _sizes(load))) not in self.passes:
            builder = BufferBuilder()
            self.passes[key] = builder, _first_pass(load, builder, self.symbols)
        pairs = zip(load.spans, _sizes(load), strict=True)
        tiles = [arith.FloorDivSIOp(tile.FirstOp(span), index(size)).result for span, size in pairs]
        low, high = (graph.ReadOp(buffer, tiles).result for buffer in self.passes[key][1])
        if (element := tile.element(load.result)) == i1:
            low, high = (arith.CmpiOp(x, constant(0, i32), "ne").result for x in (low, high))
        return Bounds(converted(low, element), converted(high, element))

    def commit(self) -> bool:
        is_added = False
        for builder, buffers in self.passes.values():
            users: list[Operation] = [use.operation for each in buffers for use in each.uses]
            if any(map(self.kernel.is_ancestor, users)):
                Rewriter.inline_block(builder.block, InsertPoint.before(self.kernel))
                is_added = True
            else:
                builder.block.drop_all_references()
        return is_added
