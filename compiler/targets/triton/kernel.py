"""Print the body of one kernel: its grid, and its loops over spans."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial, reduce
from itertools import count
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.graph.arithmetic import constant_value
from ...dialects.scope import binding_of, largest_extent
from ..scalars import grouped
from .levels import Levels
from .memory import Memory
from .ranges import Range, is_invariant, live_range, sum_text, unmasked_range
from .registers import is_variable
from .spans import Span, Spans, block_size, is_axis
from .statements import TritonStatements
from .text import product, total
from .tiles import Tile, TilePrinter, product_sides


class _Stretch(NamedTuple):
    """Of a loop's iterations."""

    start: str
    stop: str
    is_unmasked: bool = False
    is_whole: bool = False
    """Whether none of its spans is cut short by the end of the axis."""


def _extreme(kind: str, values: Sequence[str]) -> str:
    return reduce(lambda a, b: f"tl.{kind}({a}, {b})", values)


def has_buffers(kernel: tile.KernelOp) -> bool:
    return any(isinstance(op, graph.AllocOp) and not is_variable(op.buffer) for op in kernel.walk())


def _is_single(span: SSAValue, within: SSAValue | None, at: Operation) -> bool:
    """Whether one span covers all that its loop goes through."""
    extent, size, _ = tile.span_of(span)
    largest = tile.span_of(within).size if within else largest_extent(extent, at)
    return largest is not None and largest <= size


def _may_be_empty(extent: graph.Extent, at: Operation) -> bool:
    if isinstance(extent, int):
        return not extent
    size = (bind := binding_of(extent, at)) and bind.size.owner
    return not (isinstance(size, arith.MaxSIOp) and (constant_value(size.rhs) or 0) > 0)


def _is_last_reader(op: Operation | Block, carried: BlockArgument) -> bool:
    """Whether nothing reads a carried tile after this op of its loop, not even through a copy."""
    if not isinstance(op, tile.ComputeOp) or op.parent is not carried.block:
        return False
    return all(
        isinstance(reader := use.operation, tile.ComputeOp)
        and reader.parent is op.parent
        and (reader is op or (reader.is_before_in_block(op) and not _may_alias(reader)))
        for use in carried.uses
    )


def _may_alias(op: tile.ComputeOp) -> bool:
    """A map that computes nothing is printed as its operand's name."""
    return isinstance(op, tile.MapOp) and not any(
        each.results and not isinstance(each, arith.IndexCastOp | arith.ConstantOp)
        for each in op.body.block.ops
    )


class KernelEmitter(TritonStatements):
    def __init__(
        self, root: tile.KernelOp, memory: Memory, tunable: Sequence[SSAValue], tf32: bool
    ) -> None:
        super().__init__(root, memory)
        self.root, self.spans, self.order = root, Spans(), count()
        self.printer = TilePrinter(self.scalars, self.spans, tf32)
        self.blocks = {
            span: self.names.fresh(f"BLOCK_{span.name_hint or ''}".upper()) for span in tunable
        }
        """The constexpr parameter of each span whose size the autotuner may change."""
        self.even: dict[tuple[str, int], None] = {}
        """The symbols and sizes that divide if the parameter EVEN is true."""
        self.long: dict[tuple[str, int], str] = {}
        """The constexpr parameter that says whether a symbol exceeds a length."""
        self.multiplies = any(isinstance(op, tile.DotOp) for op in root.walk())
        self.printed: set[Operation] = set()
        self.taken: set[Operation] = set()
        """The skips whose conditions hold all through the loop that is being printed."""

    def step(self, span: SSAValue) -> str:
        return self.blocks.get(span) or str(tile.span_of(span).size)

    def _tile_count(self, span: SSAValue) -> str:
        extent, size, _ = tile.span_of(span)
        if isinstance(extent, int) and span not in self.blocks:
            return str(-(-extent // size) or 1)
        return (
            f"tl.cdiv({self.names[extent]}, {self.step(span)})" if size > 1 else self.names[extent]
        )

    def launch(self) -> None:
        """The grid is flat, since its other axes would end at 65,535."""
        if self.memory.stops:
            # Another program may set the flag meanwhile, and all threads must see one value.
            self.out.line('ok = tl.atomic_or(fault, 0, sem="relaxed") == 0')
        with ExitStack() as loop:
            if has_buffers(self.root) and self.root.grid:
                header = "for point in range(tl.program_id(0), programs, tl.num_programs(0)):"
                loop.enter_context(self.out.block(header))
                self.out.line("tl.debug_barrier()")
                self.out.line("program = tl.cast(point, tl.int64)")
            else:
                self.out.offer("program", "tl.program_id(0).to(tl.int64)")
            self._enter_grid()
            self.block(self.root.body.block)
        if self.memory.stops:
            self.out.line("tl.store(fault, 1, mask=~ok)")

    def _enter_grid(self) -> None:
        counts = list(map(self._tile_count, self.root.grid))
        for axis, span in enumerate(self.root.grid):
            number, inner = "program", product(counts[axis + 1 :])
            number += f" // {grouped(inner)}" * (inner != "1")
            number += f" % {counts[axis]}" * any(each != "1" for each in counts[:axis])
            is_fixed = counts[axis] == "1"
            first = "0" if is_fixed else f"{number}{f' * {self.step(span)}' * is_axis(span)}"
            if is_axis(span) and not is_fixed:
                first = self.out.offer(self.names.fresh(f"{self.names[span]}_first"), first)
            self._enter(span, first, None, is_typed=not is_fixed)

    def _enter(
        self,
        span: SSAValue,
        first: str,
        within: SSAValue | None,
        *,
        is_typed: bool = False,
        is_whole: bool = False,
    ) -> None:
        """Triton's interpreter counts loops in Python's integers, which have no type."""
        extent, size, _ = tile.span_of(span)
        name, block = self.names[span], self.blocks.get(span) or str(block_size(span))
        stop = self.spans[within].end if within else self.names[extent]
        reach = total([first, self.step(span)])
        is_whole |= isinstance(extent, int) and extent % size == 0
        if within:
            is_whole = self.spans[within].mask is None and tile.span_of(within).size % size == 0
        end = reach if is_whole else f"tl.minimum({reach}, {stop})"
        if is_whole or (isinstance(extent, int) and not within):
            end = f"tl.cast({end}, tl.int64)"
        end = self.out.offer(self.names.fresh(f"{name}_end"), end)
        if not is_axis(span):
            self.out.offer(name, first if is_typed else f"tl.cast({first}, tl.int64)")
            self.spans[span] = Span(name, end, name, "1", None, next(self.order))
            return
        self.out.offer(name, total([first, f"tl.arange(0, {block}).to(tl.int64)"]))
        mask = None
        if not is_whole or block_size(span) != size:
            is_cut = block_size(span) != size and not _is_single(span, within, self.root)
            holds = f"{name} < {end if is_cut else stop}"
            # Masks cost little beside memory, but much beside a product's other arithmetic.
            is_plain = block_size(span) == size and not within
            if is_plain and self.multiplies and self._is_the_hosts(extent):
                self.even[str(extent), size] = None
                holds = f"({holds}) | EVEN"
            mask = self.out.offer(self.names.fresh(f"{name}_mask"), holds)
        self.spans[span] = Span(first, end, name, block, mask, next(self.order))

    def _is_the_hosts(self, extent: graph.Extent) -> bool:
        bound = {op.symbol.data for op in self.root.walk() if isinstance(op, graph.BindOp)}
        return isinstance(extent, str) and extent not in bound

    def _bounds(self, span: SSAValue, within: SSAValue | None, live: Range) -> tuple[str, str]:
        if within:
            return self.spans[within].first, self.spans[within].end
        extent, size, _ = tile.span_of(span)
        start, stop, name = "0", self.names[extent], self.names[span]

        def rounded(position: str) -> str:
            return f"tl.maximum({position}, {start}) // {size} * {size}"

        for lowest in (sum_text(each, self.text) for each in live.last_from):
            lowest = self.out.offer(self.names.fresh(f"{name}_lowest"), lowest)
            start, stop = rounded(lowest), f"tl.where({lowest} < {self.names[extent]}, {stop}, 0)"
        for lowest in live.first_from:
            start = rounded(f"{sum_text(lowest, self.text)} + {size - 1}")
        for limit in live.first_below:
            stop = f"tl.minimum({stop}, {sum_text(limit, self.text)})"
        if live.last_from or live.first_from:
            start = self.out.offer(self.names.fresh(f"{name}_start"), start)
        if live.last_from or live.first_below:
            stop = self.out.offer(self.names.fresh(f"{name}_stop"), stop)
        return start, stop

    @contextmanager
    def _steps(self, op: Operation, span: SSAValue, start: str, stop: str) -> Iterator[str]:
        first = self.names.fresh(f"{self.names[span]}_first")
        with self.out.block(f"for {first} in {self.range(op, start, stop, self.step(span))}:"):
            yield first

    @contextmanager
    def _loop(
        self, op: Operation, span: SSAValue, within: SSAValue | None, live: Range
    ) -> Iterator[None]:
        extent = tile.span_of(span).extent
        start, stop = self._bounds(span, within, live)
        with ExitStack() as inside:
            if _is_single(span, within, op) and live == Range():
                if not within and _may_be_empty(extent, op):
                    inside.enter_context(self.out.block(f"if {stop} > 0:"))
            else:
                start = inside.enter_context(self._steps(op, span, start, stop))
            self._enter(span, start, within)
            yield

    def kernel(self, op: tile.KernelOp) -> None:
        with ExitStack() as loops:
            for span in op.grid:
                loops.enter_context(self._loop(op, span, None, Range()))
            self.block(op.body.block)

    def _carry(self, op: tile.ForOp) -> None:
        tiles = self.printer.tiles
        for carried, initial, final, update in zip(
            op.carried, op.initial, op.final, op.updated, strict=True
        ):
            start = tiles[initial]
            axes, dot = start.axes, update
            while isinstance(inner := dot.owner, tile.ForOp):
                dot = inner.updated[inner.final.index(dot)]  # pyright: ignore[reportArgumentType]
            if isinstance(dot := dot.owner, tile.DotOp):
                rows, columns = product_sides(dot, self.spans.axes(axes))
                axes = (*(span for span in axes if span not in rows + columns), *rows, *columns)
            is_own = (
                isinstance(initial.owner, tile.MapOp | tile.DotOp)
                and start == Tile(self.names[initial], axes)
                and initial.owner.parent is op.parent
                and initial.has_one_use()
            )
            name = start.name if is_own else self.names[carried]
            if not is_own:
                self.out.line(f"{name} = {self.printer.aligned(initial, axes)}")
            tiles[carried] = tiles[final] = Tile(name, axes)
            if _is_last_reader(update.owner, carried):
                self.printer.homes[update] = tiles[carried]

    def _iteration(self, op: tile.ForOp, levels: Levels | None) -> None:
        with ExitStack() as skips:
            for each in op.body.block.ops:
                if isinstance(each, tile.SkipOp) and each not in self.printed:
                    condition = self.scalars.tensor(each.condition)
                    skips.enter_context(self.out.block(f"if not {condition}:"))
                elif each not in self.printed and not isinstance(each, graph.YieldOp):
                    self.statement(each)
            self._update(op)
            if levels:
                levels.count()

    def _stretches(self, op: tile.ForOp, live: Range, unmasked: Range) -> list[_Stretch]:
        """The unmasked one, and those before and after it."""
        (extent, size, _), name = tile.span_of(op.span), self.names[op.span]
        start, stop = self._bounds(op.span, None, live)
        found = list[_Stretch]()

        def cut(limits: Sequence[str], hint: str) -> str:
            position = f"tl.maximum({_extreme('minimum', [stop, *limits])}, {start})"
            rounded = f"tl.cdiv({position}, {size}) * {size}"
            return self.out.offer(self.names.fresh(f"{name}_{hint}"), rounded)

        if lowest := [sum_text(each, self.text) for each in unmasked.first_from]:
            found.append(_Stretch(start, start := cut([_extreme("maximum", lowest)], "unmasked")))
        if not (limits := [sum_text(each, self.text) for each in unmasked.first_below]):
            return [*found, _Stretch(start, stop, is_unmasked=True)]
        end = cut([f"{self.names[extent]} - {size - 1}", *limits], "masked")
        return [*found, _Stretch(start, end, is_unmasked=True, is_whole=True), _Stretch(end, stop)]

    def _for(self, op: tile.ForOp) -> None:
        self._carry(op)
        if not self.taken.isdisjoint(op.body.block.ops):
            return
        live, is_split = live_range(op), self.multiplies and not _is_single(op.span, op.within, op)
        unmasked = unmasked_range(op) if is_split else Range()
        has_bounds = live != Range() or unmasked.skips
        hoisted = [each for each in op.body.block.ops if has_bounds and is_invariant(each, op)]
        for each in hoisted:
            self.statement(each)
        self.printed.update(hoisted, live.skips)
        levels = op.runs and Levels(self.printer, op, op.runs, partial(self._exceeds, op))
        for stretch in self._stretches(op, live, unmasked) if unmasked.skips else ():
            self.taken = set(unmasked.skips if stretch.is_unmasked else ())
            with self._steps(op, op.span, stretch.start, stretch.stop) as first:
                self._enter(op.span, first, None, is_whole=stretch.is_whole)
                self._iteration(op, levels)
            self.taken = set()
        if not unmasked.skips:
            with self._loop(op, op.span, op.within, live):
                self._iteration(op, levels)
        if levels:
            levels.total()

    def _exceeds(self, op: tile.ForOp, iterations: int) -> str | None:
        """The parameter that says whether a loop has several runs, if the host can tell."""
        extent, size, _ = tile.span_of(op.span)
        if not self._is_the_hosts(extent):
            return None
        name = self.names.fresh(f"LONG_{op.span.name_hint or ''}".upper())
        return self.long.setdefault((str(extent), size * iterations), name)

    def _update(self, op: tile.ForOp) -> None:
        homes = [self.printer.tiles[carried] for carried in op.carried]
        moves = {
            home.name: self.printer.aligned(update, home.axes)
            for home, update in zip(homes, op.updated, strict=True)
        }
        moves = {name: update for name, update in moves.items() if name != update}
        if moves:
            self.out.line(f"{', '.join(moves)} = {', '.join(moves.values())}")

    def dispatch(self, op: Operation) -> None:
        match op:
            case tile.ForOp():
                self._for(op)
            case tile.LoadOp():
                self.printer.load(op)
            case tile.StoreOp():
                self.printer.store(op)
            case tile.MapOp():
                self.printer.map(op)
            case tile.ReduceOp():
                self.printer.reduce(op)
            case tile.DotOp():
                self.printer.dot(op)
            case tile.IotaOp():
                self.printer.iota(op)
            case tile.BoundOp() if not is_axis(op.span):
                self.names[op.result] = self.spans[op.span].positions
            case tile.BoundOp():
                span, is_first = self.spans[op.span], isinstance(op, tile.FirstOp)
                name = self.names.fresh(f"{span.positions}_{'from' if is_first else 'last'}")
                position = f"tl.cast({span.first}, tl.int64)" if is_first else f"{span.end} - 1"
                self.names[op.result] = self.out.offer(name, position)
            case _:
                super().dispatch(op)
