"""Lowering the control flow of one kernel, in one order that holds all three kernels' work."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from xdsl.dialects import cf, scf
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from ...dialects import graph, tile, tt
from ...dialects.graph.arithmetic import SCALAR_OPS
from ...dialects.scope import free_values
from ...dialects.tt.hardware import dst_tiles
from ..base import users
from .base import refuse
from .builder import Builder, Scalar, named
from .expressions import Held, Number
from .indexing import is_integer, wide
from .integers import Run
from .layouts import load_behind
from .sections import capacity
from .tiles import Tiles, factor_layouts


class KernelLowering:
    def __init__(self, kernel: tile.KernelOp, host: Builder, settings: tt.Settings) -> None:
        for op in kernel.walk():
            for value in op.results:
                if isinstance(value.type, TensorType) and len(wide(tile.axes(value))) > 2:
                    refuse(op, "a tile has at most two axes that are longer than 1")
        self.kernel, self.host, self.settings = kernel, host, settings
        self.tiles = Tiles(kernel, host, settings.dst_element == "f32")
        self.builder, self.integers = self.tiles.builder, self.tiles.integers
        self.limits: dict[graph.Extent, int | None] = {}
        """The most that each extent that the kernel binds can be."""
        self.sums: Sequence[SSAValue] = ()
        """The registers of a product that stays in DST, while its loops are lowered."""

    def program(self) -> tt.ProgramOp:
        kernel, build = self.kernel, self.builder
        build.location = kernel.location
        with self._grid():
            for value in free_values(kernel):
                if isinstance(value.owner, graph.ViewOp):
                    self.integers.starts(value.owner)
                elif not isinstance(value.type, graph.TensorType):
                    self.tiles.expression(value)
            self.statements(kernel.body.block)
        whole = tt.KernelOp(tt.Role.WHOLE, Region(build.close()))
        settings = self.settings._replace(dst_element="f32" if self.tiles.has_f32_dst else "bf16")
        return tt.ProgramOp(settings, Region(Block([*self.tiles.buffers, whole])))

    @contextmanager
    def _grid(self) -> Iterator[None]:
        if not (spans := self.kernel.grid):
            yield
            return
        host, build = self.host, self.builder
        kinds = list(map(tile.span_of, spans))
        counts = [host.value(host.ceil_over(host.extent(n), size)) for n, size, _ in kinds]
        with build.scope(lambda body: tt.GridOp(counts, body), len(spans)) as numbers:
            for span, (extent, size, _), number in zip(spans, kinds, numbers, strict=True):
                self._enter(span, build.times(number, size), 0, build.extent(extent))
            yield

    def _enter(self, span: SSAValue, first: Scalar, start: Scalar, stop: Scalar) -> None:
        """`first` is one of the positions that lie a span's size apart, from `start` to `stop`."""
        build, size = self.builder, tile.span_of(span).size
        is_even = isinstance(start, int) and isinstance(stop, int) and (stop - start) % size == 0
        length = size if is_even or size == 1 else build.least(build.minus(stop, first), size)
        name = span.name_hint
        self.integers.runs[span] = Run(named(first, name), named(length, name and f"{name}_count"))

    @contextmanager
    def _span_loop(self, span: SSAValue, within: SSAValue | None = None) -> Iterator[None]:
        extent, size, _ = tile.span_of(span)
        start, stop = 0, self.integers.extent(extent)
        if within is not None:
            start = self.integers.runs[within].first
            stop = self.builder.plus(*self.integers.runs[within])
        with self.builder.loop(start, stop, size, span.name_hint) as first:
            self._enter(span, first, start, stop)
            yield

    def statements(self, block: Block, finish: Callable[[], None] | None = None) -> None:
        with ExitStack() as guards:
            for op in block.ops:
                self.builder.location = op.location
                if isinstance(op, tile.SkipOp):
                    goes_on = self.builder.negated(self.integers.scalar(op.condition, op))
                    guards.enter_context(self.builder.when(goes_on))
                elif not op.has_trait(IsTerminator):
                    self.statement(op)
            if finish:
                finish()

    def statement(self, op: Operation) -> None:
        build, integers, tiles = self.builder, self.integers, self.tiles
        match op:
            case tile.KernelOp():
                with ExitStack() as loops:
                    for span in op.grid:
                        loops.enter_context(self._span_loop(span))
                    self.statements(op.body.block)
            case tile.ForOp():
                self._tile_loop(op)
            case scf.ForOp():
                counter = op.body.block.args[0]
                first, stop = integers.scalar(op.lb, op), integers.scalar(op.ub, op)
                with build.loop(first, stop, 1, counter.name_hint) as integers.given[counter]:
                    self.statements(op.body.block)
            case scf.IfOp():
                condition = integers.scalar(op.cond, op)
                for region, holds in zip(op.regions, (True, False), strict=True):
                    for block in region.blocks:
                        with build.when(condition if holds else build.negated(condition)):
                            self.statements(block)
            case cf.AssertOp():
                build.add(cf.AssertOp(build.value(integers.scalar(op.arg, op)), op.msg))
            case graph.BindOp():
                size = build.most(integers.scalar(op.size, op), 0)
                size = build.least(size, op.limit.data) if op.limit else size
                integers.given[op.symbol.data] = named(size, op.symbol.data)
                self.limits[op.symbol.data] = op.limit.data if op.limit else None
            case graph.ViewOp():
                integers.starts(op)
            case graph.AllocOp():
                self._allocate(op)
            case tile.StoreOp():
                tiles.store(op, op.tile)
            case graph.WriteOp():
                tiles.store(op, op.value)
            case tile.DotOp() if self.sums:
                roles = tiles.layouts.products[op]
                left, right = tiles.factors(roles)
                for number, at in tiles.sections.each_in_use(roles.layout):
                    tiles.sections.multiply(left, right, at, self.sums[number])
            case _:
                self._value(op)

    def _value(self, op: Operation) -> None:
        if not isinstance(
            op, (*SCALAR_OPS, tile.BoundOp, tile.IotaOp, tile.LoadOp, tile.ComputeOp)
        ):
            refuse(op, "it has no such op")
        result = op.results[0]
        if self.tiles.indexing.is_scalar(result):
            self.integers.at_origin(result)
        elif self._is_position(result):
            pass  # Positions are lowered by their users, since a gather needs only the first.
        elif isinstance(op, tile.TileOp) and result.uses:
            self.tiles.define(result)
        else:
            self.tiles.expression(result)

    def _allocate(self, op: graph.AllocOp) -> None:
        tensor = op.buffer.type
        shape = [self.limits.get(extent, extent) for extent in tensor.shape]
        if None in shape:
            refuse(op, "a buffer's size must be known before the kernel starts")
        largest = graph.TensorType.of((n for n in shape if n is not None), tensor.element)
        own = self.builder.add(graph.AllocOp(largest), op.buffer.name_hint)
        self.integers.buffers[op.buffer] = own.buffer

    def _tile_loop(self, loop: tile.ForOp) -> None:
        if any(map(is_integer, loop.initial)):
            refuse(loop, "a loop cannot carry integers")
        if self.sums:
            with self._span_loop(loop.span, loop.within):
                self.statements(loop.body.block)
        elif (dot := self._running_product(loop)) and self._fits_dst(loop, dot):
            self._loop_in_dst(loop, dot)
        else:
            self._loop_in_buffers(loop)

    def _loop_in_buffers(self, loop: tile.ForOp) -> None:
        """What is carried has room for two blocks: the next is pushed before the last is popped."""
        tiles, states = self.tiles, list[Held]()
        for initial, carried, final in zip(loop.initial, loop.carried, loop.final, strict=True):
            layout, start = tiles.layouts.of(tile.axes(initial)), tiles.expression(initial)
            states.append(tiles.held(start, layout, carried.name_hint, tiles.exact, depth=2))
            tiles.expressions[carried] = tiles.expressions[final] = states[-1]

        def carry() -> None:
            for state, updated in zip(states, loop.updated, strict=True):
                tiles.sections.push(tiles.expression(updated), state.layout, state.buffer)
            for state in states:
                self.builder.add(tt.PopOp(state.buffer))
                self.builder.add(tt.WaitOp(state.buffer))

        with self._span_loop(loop.span, loop.within):
            self.statements(loop.body.block, carry)

    def _running_product(self, loop: tile.ForOp) -> tile.DotOp | None:
        """The product, if all that a loop nest computes is to add it to what it carries."""
        if len(loop.carried) != 1 or not loop.carried[0].has_one_use():
            return None
        carried, update = loop.carried[0], loop.updated[0].owner
        for op in loop.body.block.ops:
            if isinstance(op, tile.StoreOp | tile.SpanLoop | tile.ComputeOp) and op is not update:
                result = op.result if isinstance(op, tile.MapOp) else None
                if not result or not (load_behind(result) or self._is_position(result)):
                    return None
        if not isinstance(update, Operation) or update not in users(carried):
            return None
        if isinstance(update, tile.ForOp):
            return self._running_product(update) if update.final[0].has_one_use() else None
        is_sum = isinstance(update, tile.DotOp) and update.addend is carried
        return update if isinstance(update, tile.DotOp) and is_sum else None

    def _is_position(self, value: SSAValue) -> bool:
        return is_integer(value) and self.tiles.indexing.slopes(value) is not None

    def _fits_dst(self, loop: tile.ForOp, dot: tile.DotOp) -> bool:
        tiles = self.tiles
        if not (roles := tiles.layouts.products.get(dot)) or not dot.result.has_one_use():
            return False
        return (
            capacity(*roles.layout) <= dst_tiles("f32" if tiles.has_f32_dst else "bf16")
            and isinstance(tiles.expression(loop.initial[0]), Number)
            and all(map(tiles.is_streamed, (roles.left, roles.right), factor_layouts(roles)))
        )

    def _loop_in_dst(self, loop: tile.ForOp, dot: tile.DotOp) -> None:
        tiles, sections, add = self.tiles, self.tiles.sections, self.builder.add
        layout, start = tiles.layouts.products[dot].layout, tiles.expression(loop.initial[0])
        buffer = tiles.buffer(loop.final[0].name_hint or "product", layout, tiles.exact)
        add(tt.AcquireOp())
        self.sums = [sections.evaluate(start, layout, {}) for _ in range(capacity(*layout))]
        self._tile_loop(loop)
        add(tt.CommitOp())
        add(tt.ReserveOp(buffer))
        for number, at in sections.each_in_use(layout):
            add(tt.PackOp(self.sums[number], buffer, sections.index(layout, at)))
        add(tt.ReleaseOp())
        add(tt.PushOp(buffer))
        tiles.expressions[loop.final[0]], self.sums = tiles.awaited(buffer, layout), ()
