"""Bound each mask over the tiles of a fold: drop those that are dead, and unmask the live ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf

from xdsl.dialects import arith
from xdsl.dialects.builtin import TensorType, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph, tile
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.scalar import attach, sole_function
from ...dialects.layout import widened_load
from ...dialects.scope import largest_extent
from ..base import FunctionPass, chunk_loops_near, symbols_around, users
from ..fuse import Fuse
from ..machines import Machine, machine_of
from ..schedule import SchedulePass
from ..tile import TilePass
from .bounds import Bounds, BoundsAnalysis, all_of, are_finite, drop_unattached, negated
from .constants import body_value, conditions_for_identity
from .data import DataBounds


def _passed_through(op: tile.MapOp, mask: SSAValue, holds: bool) -> SSAValue | None:
    """The operand that a map merely selects, wherever the mask has this value."""
    result, scalars = body_value(op, {mask: holds})
    select = result.owner
    if not isinstance(select, arith.SelectOp) or scalars[select.cond] is None:
        return None
    chosen = select.lhs if scalars[select.cond] else select.rhs
    if not isinstance(chosen, BlockArgument) or chosen.block is not op.body.block:
        return None
    operand = op.inputs[chosen.index]
    return operand if tile.axes(operand) == tuple(op.spans) and operand is not mask else None


def _unmask(op: tile.MapOp, operand: SSAValue, is_needless: SSAValue) -> None:
    """Put a select, and the maps that only serve it, in a loop of one trip that may be skipped."""
    assert op.parent
    moved: list[Operation] = [op]
    for earlier in reversed(op.parent.ops):
        if (
            isinstance(earlier, tile.MapOp | tile.IotaOp | tile.LoadOp)
            and earlier.result is not operand
        ):
            readers = users(earlier.result)
            moved[:0] = [earlier] if readers and readers <= set(moved) else []
    body = Block(arg_types=[tile.SpanType(tile.Span(1, 1)), operand.type])
    body.args[0].name_hint, body.args[1].name_hint = "once", operand.name_hint
    loop = tile.ForOp(None, [operand], Region(body))
    Rewriter.insert_op(loop, InsertPoint.after(op))
    op.result.replace_all_uses_with(loop.final[0])
    for each in moved:
        each.detach()
    body.add_ops([tile.SkipOp(is_needless), *moved, graph.YieldOp(op.result)])
    operand.replace_uses_with_if(body.args[1], lambda use: use.operation in moved)


def _wide_spans(value: SSAValue) -> set[SSAValue]:
    return {span for span in tile.axes(value) if tile.span_of(span).size > 1}


class _Skipper:
    def __init__(self, fold: tile.FoldOp, data: DataBounds, machine: Machine) -> None:
        self.fold, self.header, self.data, self.machine = fold, Block(), data, machine
        self.maps = [op for op in fold.summarize.block.ops if isinstance(op, tile.MapOp)]
        self.products = [_wide_spans(op.result) for op in fold.walk() if isinstance(op, tile.DotOp)]
        self.exact = BoundsAnalysis(lambda load: data.of(load, False), machine.wraps)

    def _bounds(self, value: SSAValue, readers: list[tile.MapOp]) -> Bounds | None:
        """A first pass pays over data that is smaller than what it hides, or than a product."""
        hidden = [_wide_spans(op.result) for op in readers]

        def of_data(load: tile.LoadOp) -> Bounds | None:
            own = _wide_spans(load.result)
            pays = any(own < each for each in hidden) or any(own <= each for each in self.products)
            return self.data.of(load, pays)

        return BoundsAnalysis(of_data, self.machine.wraps).of(value)

    def is_positive(self, value: SSAValue) -> SSAValue | None:
        is_tile = isinstance(value.type, TensorType)
        bounds = self.exact.of(value) if is_tile else Bounds(value, value)
        if not bounds or not bounds.is_uniform:
            return None
        return arith.CmpfOp(bounds.low, constant(0, bounds.low.type), "ogt").result

    def is_finite(self, value: SSAValue) -> SSAValue | None:
        analysis = BoundsAnalysis(lambda load: self.data.of(load, True), self.machine.wraps)
        bounds = analysis.of(value)
        return bounds and all_of(are_finite(*bounds.ends), *bounds.provided)

    def _skip_if(
        self, value: SSAValue, number: float, is_so: Callable[[], SSAValue | None]
    ) -> bool:
        """Whether an iteration adds nothing where a tile is this number all over."""
        provided = conditions_for_identity(self.fold, value, number, self)
        if provided is not None and (condition := is_so()):
            (is_dead := all_of(condition, *provided)).name_hint = "is_dead"
            attach(tile.SkipOp(is_dead), self.header)
        return provided is not None

    def _adds_to_product(self, op: tile.MapOp) -> bool:
        is_sum = isinstance(sole_function(op.body), arith.AddfOp)
        return is_sum and any(each <= _wide_spans(op.result) for each in self.products)

    def _is_lowest(self, bias: SSAValue) -> SSAValue | None:
        if not (bounds := self._bounds(bias, [])) or bounds.provided:
            return None
        return arith.CmpfOp(bounds.high, constant(-inf, bounds.high.type), "oeq").result

    def run(self) -> None:
        block = self.fold.summarize.block
        unmaskings: list[tuple[tile.MapOp, SSAValue, bool, SSAValue]] = []
        tiles = [op.result for op in block.ops if isinstance(op, tile.MapOp | tile.LoadOp)]
        for value in (each for each in tiles if self.fold.span in tile.axes(each)):
            readers = [
                op for op in self.maps if value in op.inputs and tile.element(op.result) != i1
            ]
            if _is_data(value) and any(map(self._adds_to_product, readers)):
                self._skip_if(value, -inf, partial(self._is_lowest, value))
            is_mask = readers and tile.element(value) == i1
            if not is_mask or not (bounds := self._bounds(value, readers)):
                continue
            # Beside a product, a select of one row costs less than its test.
            large = [op for op in readers if len(_wide_spans(op.result)) > bool(self.products)]
            for holds, is_everywhere in ((False, negated(bounds.high)), (True, bounds.low)):
                if not self._skip_if(value, holds, lambda x=is_everywhere: x):
                    unmaskings += [(op, value, holds, is_everywhere) for op in large]
        # These come last, since they hide their selects from the search for dead tiles.
        for op, mask, holds, is_everywhere in unmaskings:
            if op.parent is block and (operand := _passed_through(op, mask, holds)):
                is_everywhere.name_hint = "is_live"
                attach(is_everywhere.owner, self.header)
                _unmask(op, operand, is_everywhere)
        Rewriter.inline_block(self.header, InsertPoint.at_start(block))


def _is_all_of_a_chunk(fold: tile.FoldOp) -> bool:
    """Its one tile holds the diagonal of any mask of positions, so tests would only cost."""
    extent, size, _ = tile.span_of(fold.span)
    is_single = isinstance(extent, str) and (largest_extent(extent, fold) or inf) <= size
    return is_single and bool(chunk_loops_near(fold))


def _is_data(value: SSAValue) -> bool:
    return isinstance(value.owner, tile.LoadOp) or widened_load(value) is not None


@dataclass(frozen=True)
class SkipTiles(FunctionPass):
    """Skip the tiles of a fold that a mask hides, and unmask those that it shows.

    A mask of data gets a first kernel, which bounds that data over each tile.
    """

    name = "skip-tiles"

    target: str = "c"

    def run(self, function: FuncOp) -> None:
        machine, passes = machine_of(self.target), dict[tile.KernelOp, DataBounds]()
        symbols = symbols_around(function)
        for fold in [op for op in function.walk() if isinstance(op, tile.FoldOp)]:
            kernel = None if _is_all_of_a_chunk(fold) else tile.enclosing_kernel(fold)
            if kernel and not any(isinstance(op, tile.SkipOp) for op in fold.summarize.block.ops):
                if kernel not in passes:
                    passes[kernel] = DataBounds(kernel, machine.masks_loads, symbols)
                _Skipper(fold, passes[kernel], machine).run()
        is_added = [each.commit() for each in passes.values()]
        drop_unattached(function)
        for each in (SchedulePass(self.target), TilePass(), Fuse()) if any(is_added) else ():
            each.run(function)
