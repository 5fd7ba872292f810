"""Print `tile` as Python. A span is a slice, and a tile an array with its spans' true lengths."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from xdsl.ir import Block, Operation, SSAValue

from ...dialects import tile
from ...dialects.function import memories_written, memory_of
from ...dialects.graph import Monoid
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.graph.scalar import yielded
from ..python import as_tuple
from .scalars import DTYPES
from .statements import NumpyStatements

_REDUCTIONS = {Monoid.ADD: "sum", Monoid.MUL: "prod", Monoid.MAX: "max", Monoid.MIN: "min"}


def _varying_operands(op: tile.BodyOp) -> list[SSAValue]:
    """The operands that a body's result depends on."""
    needed = set(yielded(op.body))
    for each in reversed(op.body.block.ops):
        needed.update(each.operands if needed.intersection(each.results) else ())
    return [
        t for t, element in zip(op.inputs, op.body.block.args, strict=True) if element in needed
    ]


def _turned(array: str, own: Sequence[SSAValue], spans: Sequence[SSAValue]) -> str:
    """With its own axes in the order of `spans`."""
    order = [own.index(span) for span in spans if span in own]
    if order == sorted(order):
        return array
    return f"{array}.T" if len(order) == 2 else f"{array}.transpose{as_tuple(order)}"


class KernelEmitter(NumpyStatements):
    def kernel(self, op: tile.KernelOp) -> None:
        with ExitStack() as loops:
            for span in op.grid:
                loops.enter_context(self.out.block(self._loop_header(span, None)))
            self.block(op.body.block)

    def statement(self, op: Operation) -> None:
        match op:
            case tile.ForOp():
                self._loop(op)
            case tile.SkipOp():
                with self.out.block(f"if {self.text(op.condition)}:"):
                    self.out.line("continue")
            case tile.LoadOp():
                is_written = memory_of(op.source) in memories_written(
                    tile.enclosing_kernel(op) or op
                )
                self.define(op.result, self._window(op.source, op.spans) + ".copy()" * is_written)
            case tile.StoreOp():
                value = self._aligned(op.tile, op.spans)
                self.out.line(f"{self._window(op.buffer, op.spans)} = {value}")
            case tile.BodyOp():
                self.define(op.result, self._elementwise(op))
            case tile.DotOp():
                self.define(op.result, self._dot(op))
            case tile.IotaOp():
                span = self.names[op.span]
                self.define(op.result, f"np.arange({span}.start, {span}.stop, dtype=np.int64)")
            case tile.BoundOp():
                bound = "start" if isinstance(op, tile.FirstOp) else "stop - 1"
                self.define(op.result, f"{self.names[op.span]}.{bound}")
            case _:
                super().statement(op)

    def _loop_header(self, span: SSAValue, within: SSAValue | None) -> str:
        extent, size, _ = tile.span_of(span)
        outer = within and self.names[within]
        bounds = f"{outer}.start, {outer}.stop" if outer else f"0, {self.names[extent]}"
        return f"for {self.names[span]} in spans({bounds}, {size}):"

    def _window(self, tensor: SSAValue, spans: Sequence[SSAValue]) -> str:
        return f"{self.names[tensor]}[{', '.join(self.names[span] for span in spans) or '...'}]"

    def _aligned(self, value: SSAValue, spans: Sequence[SSAValue]) -> str:
        """A tile with its axes in the order of `spans`, ready to broadcast along the others."""
        text = _turned(self.names[value], own := tile.axes(value), spans)
        first = next((n for n, span in enumerate(spans) if span in own), len(spans))
        subscripts = [":" if span in own else "None" for span in spans[first:]]
        return f"{text}[{', '.join(subscripts)}]" if "None" in subscripts else text

    def _loop(self, op: tile.ForOp) -> None:
        for carried, initial, final in zip(op.carried, op.initial, op.final, strict=True):
            self.define(carried, self.names[initial])
            self.names[final] = self.names[carried]
        targets = ", ".join(self.names[carried] for carried in op.carried)
        levels = op.runs and self._levels(op, op.runs)
        with self.out.block(self._loop_header(op.span, op.within)):
            self.block(op.body.block)
            if op.carried:
                self.out.line(f"{targets} = {self._updates(op, op.body.block)}")
            if levels:
                self.out.line(f"[{targets}] = {levels}.count({targets})")
        if levels:
            self.out.line(f"[{targets}] = {levels}.total({targets})")

    def _updates(self, op: tile.ForOp, block: Block) -> str:
        return ", ".join(self._aligned(new, tile.axes(old)) for old, new in op.updates(block))

    def _levels(self, op: tile.ForOp, runs: tile.Runs) -> str:
        merge, levels = self.names.fresh("merge"), self.names.fresh("levels")
        with self.out.block(f"def {merge}({', '.join(self.names[x] for x in runs.merge.args)}):"):
            self.block(runs.merge)
            self.out.line(f"return [{self._updates(op, runs.merge)}]")
        starts = map(self.scalars.literal, runs.identities, map(tile.element, op.carried))
        self.out.line(f"{levels} = Levels({runs.length}, {merge}, {', '.join(starts)})")
        return levels

    def _elementwise(self, op: tile.BodyOp) -> str:
        spans = (*op.spans, *op.reduced)
        if op.reduced:
            widest = tile.axes(max(op.inputs, key=lambda t: len(tile.axes(t))))
            spans = tuple(dict.fromkeys((*(s for s in spans if s not in widest), *widest)))
        value = self.scalars.body(op.body, [self._aligned(t, spans) for t in op.inputs])
        if set(tile.all_axes(_varying_operands(op))) != set(spans):
            value = f"np.full({as_tuple([f'length({self.names[s]})' for s in spans])}, {value})"
        if not isinstance(op, tile.ReduceOp):
            return value
        axes = [spans.index(span) for span in op.reduced]
        axis = axes[0] if len(axes) == 1 else as_tuple(axes)
        element = tile.element(op.result)
        widens = element not in FLOAT_TYPES and op.monoid in (Monoid.ADD, Monoid.MUL)
        dtype = f", dtype={DTYPES[element]}" if widens else ""
        value = f"np.{_REDUCTIONS[op.monoid]}({value}, axis={axis}{dtype})"
        return _turned(value, [span for span in spans if span in op.spans], op.spans)

    def _dot(self, op: tile.DotOp) -> str:
        """The factors keep their order whatever the result's, since BLAS's last bits follow it."""
        left, right = op.inputs[:2]
        rows, columns = ([s for s in op.spans if s not in tile.axes(x)] for x in (right, left))
        batch = [span for span in op.spans if span not in rows + columns]
        a = self._aligned(left, (*batch, *rows, *op.reduced))
        b = self._aligned(right, (*batch, *op.reduced, *columns))
        product = f"product({a}, {b}, {len(batch)}, {len(op.reduced)})"
        product = _turned(product, [*batch, *rows, *columns], op.spans)
        return f"{self._aligned(op.addend, op.spans)} + {product}" if op.addend else product
