"""A `graph.scan` as a loop over chunks, whose state lives in buffers.

The parallel form cuts the axis into one part for each worker, and each part into segments. The
workers first summarise the segments that lie before the last part. Each then applies those before
its own part to the initial state, and goes through its part as the sequential form would.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.graph import Place, Schedule, tensor_type
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.arithmetic import rounds
from ...dialects.graph.scalar import attach, yielded
from ..base import users
from ..builders import BufferBuilder, ceil_div, counting_loop
from ..machines import Machine
from ..parts import Parts, inlined, parallel_loops
from ..windows import Slices
from .running import RUN, InLevels, Merge, Running, Values
from .tails import find_tail, is_sliceable

_SEGMENTS = 2
"""In each part. With one, two workers would have a single segment to summarise between them."""


def _make_sequential(op: Operation) -> None:
    """The parallel loops around an op give their workers up to it."""
    while (parent := op.parent_op()) is not None:
        op = parent
        if isinstance(parent, graph.ParallelOp):
            block = Block()
            op = counting_loop(index(parent.extent), parent.body.detach_block(0))
            attach(op, block)
            Rewriter.inline_block(block, InsertPoint.before(parent))
            Rewriter.erase_op(parent)


class _Chunk(NamedTuple):
    number: SSAValue
    slices: Slices
    parts: list[SSAValue]
    """The sources' slices."""


class _Chunker(BufferBuilder):
    def __init__(self, scan: graph.ScanOp, chunk: int, machine: Machine) -> None:
        super().__init__()
        self.scan, self.chunk, self.machine = scan, chunk, machine
        self.symbol = scan.chunk.data
        self.emitted = list(scan.outputs[: scan.emitted_count])
        parts = yielded(scan.stages[-1])[: scan.emitted_count]
        self.axes = [tensor_type(part).shape.index(self.symbol) for part in parts]
        self.tail = find_tail(scan, dict(zip(self.emitted, self.axes, strict=True)))
        self.whole = [] if self.tail else self.allocate(self.emitted)
        """Buffers for the outputs, where they cannot go straight on."""

    def call(self, stage: int, *arguments: SSAValue) -> list[SSAValue]:
        return inlined(self.block, self.scan.stages[stage], arguments)

    def advance(self, state: Values, summary: Values) -> list[SSAValue]:
        return (
            self.call(2, *summary, *state) if self.scan.initial else self.call(1, *state, *summary)
        )

    def merge(self, earlier: Values, later: Values) -> list[SSAValue]:
        return self.call(1, *earlier, *later)

    @contextmanager
    def chunks(self, first: SSAValue, stop: SSAValue) -> Iterator[_Chunk]:
        """A loop over the chunks from `first` to `stop`."""
        count = self.add(ceil_div(arith.SubiOp(stop, first), index(self.chunk)), "chunks")
        with self.counting(count, "number") as number:
            start = self.add(arith.AddiOp(first, arith.MuliOp(number, index(self.chunk))), "start")
            rest = self.add(arith.SubiOp(stop, start), "rest")
            if self.machine.held_elements:  # Registers are dear across a test for an empty chunk.
                rest = self.add(arith.MaxSIOp(rest, index(1)), "rest")
            self.block.add_op(graph.BindOp(self.symbol, rest, self.chunk))
            slices = Slices(self.block, start, self.symbol, is_sliceable)
            parts = [slices.of(*source) for source in self.scan.cut_sources]
            yield _Chunk(number, slices, parts)
            for part in () if self.scan.advances and self.machine.held_elements else parts:
                # Several ops read it, and a chunk of it stays in the cache. Registers are too few.
                if isinstance(op := part.owner, graph.MapOp) and len(users(part)) > 1:
                    op.set_schedule(Schedule(Place.KERNEL if len(op.kept) > 1 else None))

    def running(self, state: Values, advance: Merge) -> Running:
        is_short = isinstance(n := self.scan.extent, int) and n <= RUN * self.chunk
        if is_short or not self.machine.scans_in_levels or not rounds(self.scan.stages[1]):
            return Running(self, state, advance)
        return InLevels(self, state, advance, self.merge, self.scan.identity)

    def walk(self, first: SSAValue, stop: SSAValue, state: Values) -> None:
        """Emit the outputs from `first` to `stop`, and leave the state that follows in `state`."""
        takes_state = Running(self, state, lambda _, following: following)
        running = takes_state if self.scan.advances else self.running(state, self.advance)
        with self.chunks(first, stop) as (number, slices, parts):
            emitted = self.call(3, *parts, *running.state()) if self.scan.initial else []
            outputs, summary = emitted[: len(self.emitted)], emitted[len(self.emitted) :]
            for given in zip(self.emitted, self.axes, outputs, strict=True):
                slices.give(*given)
            self.store(outputs, list(map(slices.of, self.whole, self.axes)))
            for store, axis in self.tail.stores.items() if self.tail else ():
                self.store([slices.of(store.value, axis)], [slices.of(store.memory, axis)])
            running.take(summary or self.call(0, *parts), number)
        running.finish()

    def sequential(self, final: Values) -> None:
        self.store(self.scan.state, final)
        self.walk(self.add(index(0)), self.add(index(self.scan.extent)), final)

    def shared(self, final: Values, workers: SSAValue | Operation) -> None:
        has_outputs = bool(self.emitted)
        parts = self.add(arith.MaxSIOp(workers, index(2)), "parts")
        last = self.add(arith.SubiOp(parts, index(1)), "last")
        count = self.add(arith.MuliOp(last if has_outputs else parts, index(_SEGMENTS)), "segments")
        shares = arith.MuliOp(parts, index(_SEGMENTS))
        segments = Parts(self, self.scan.extent, self.chunk, shares)
        segments.bind(f"{self.symbol}_segments", count)
        summaries = segments.summaries(self.scan.identity)

        def catch_up(state: Values, stop: SSAValue) -> None:
            self.store(self.scan.state, state)
            with self.counting(stop, "segment") as segment:
                summary = self.load(self.rows(summaries, segment))
                self.store(self.advance(self.load(state), summary), state)

        with self.parallel(segments.symbol, "segment") as segment:
            self.store(self.scan.identity, summary := self.rows(summaries, segment))
            running = self.running(summary, self.merge)
            with self.chunks(*segments.bounds(segment)) as (number, _, slices):
                running.take(self.call(0, *slices), number)
            running.finish()
        if not has_outputs:
            catch_up(final, count)
            return
        self.block.add_op(bind := graph.BindOp(f"{self.symbol}_parts", parts))
        bind.parts = UnitAttr()
        with self.parallel(bind.symbol.data, "part") as part:
            first = self.add(arith.MuliOp(part, index(_SEGMENTS)), "first")
            catch_up(state := self.allocate(final), first)
            self.walk(*segments.bounds(first, _SEGMENTS), state)
            with self.only_if(arith.CmpiOp(part, last, "eq")):
                self.store(self.load(state), final)


def chunk_scan(scan: graph.ScanOp, chunk: int, is_parallel: bool, machine: Machine) -> None:
    chunker, most_parts = _Chunker(scan, chunk, machine), machine.scan_parts
    final = chunker.allocate(scan.outputs[scan.emitted_count :])
    if not is_parallel:
        chunker.sequential(final)
    elif most_parts and (loops := parallel_loops(scan)):
        outer = reduce(arith.MuliOp, (index(loop.extent) for loop in loops))
        each = ceil_div(graph.WorkersOp(), arith.MaxSIOp(outer, index(1)))
        chunker.shared(final, arith.MinSIOp(each, index(most_parts)))
    else:
        workers = graph.WorkersOp()
        chunker.shared(final, arith.MinSIOp(workers, index(most_parts)) if most_parts else workers)
        _make_sequential(scan)
    replaced = scan.outputs[scan.emitted_count if chunker.tail else 0 :]
    for output, value in zip(replaced, chunker.load([*chunker.whole, *final]), strict=True):
        output.replace_all_uses_with(value)
    stores = list(chunker.tail.stores) if chunker.tail else []
    for follower in chunker.tail.followers if chunker.tail else ():
        follower.detach()
        chunker.block.add_op(follower)
    Rewriter.inline_block(chunker.block, InsertPoint.after(stores[-1] if stores else scan))
    for store in stores:
        Rewriter.erase_op(store)
