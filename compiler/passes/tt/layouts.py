"""Which way each tile should lie, so that few have to be transposed."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from ...dialects import graph, tile
from .indexing import Access, Indexing, Layout, source_of, wide


class Roles(NamedTuple):
    """A product that the matrix unit can do: `left` has the rows of `layout`."""

    layout: Layout
    depth: SSAValue
    left: SSAValue
    right: SSAValue


def load_behind(value: SSAValue) -> tile.LoadOp | graph.ReadOp | None:
    """The access whose elements a tile has unchanged, if there is one."""
    op = source_of(value).owner
    if isinstance(op, arith.ExtFOp):
        return load_behind(op.input)
    return op if isinstance(op, tile.LoadOp | graph.ReadOp) else None


class Layouts:
    def __init__(self, kernel: tile.KernelOp, indexing: Indexing) -> None:
        self._chosen: dict[frozenset[SSAValue], Layout] = {}
        self.products: dict[tile.DotOp, Roles] = {}
        ops = list(kernel.walk())
        loads = [op for op in ops if isinstance(op, tile.LoadOp | graph.ReadOp)]
        stores = [op for op in ops if isinstance(op, Access) and op not in loads]
        for op in stores:
            self._prefer(indexing.layout(op))
        for op in reversed(ops):
            if isinstance(op, tile.DotOp):
                self._arrange(op)
        for op in loads:
            self._prefer(indexing.layout(op))

    def _prefer(self, layout: Layout) -> Layout:
        is_pair = len(layout.spans) == 2
        return self._chosen.setdefault(layout.spans, layout) if is_pair else layout

    def _arrange(self, op: tile.DotOp) -> None:
        left, right = op.inputs[:2]
        ours, theirs = wide(tile.axes(left)), wide(tile.axes(right))
        parts = ours - theirs, theirs - ours, wide(op.reduced)
        if all(len(part) == 1 for part in parts):
            (rows,), (columns,), (depth,) = parts
            layout = self._prefer(Layout(rows, columns))
            if layout.rows is not rows:
                left, right = right, left
            self._prefer(Layout(layout.rows, depth))
            self._prefer(Layout(depth, layout.columns))
            self.products[op] = Roles(layout, depth, left, right)

    def of(self, spans: tuple[SSAValue, ...]) -> Layout:
        """For a tile with these spans. A vector lies as it does in the first tile that has it."""
        ordered = [span for span in spans if span in wide(spans)]
        if len(ordered) == 2:
            return self._prefer(Layout(*ordered))
        if not ordered:
            return Layout()
        around = (layout for layout in self._chosen.values() if ordered[0] in layout)
        is_down = next(around, Layout()).rows is ordered[0]
        return Layout(ordered[0], None) if is_down else Layout(None, ordered[0])
