"""Where each tile lives: in a tensor, in a dead tile's place, or in new scratch."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import tile
from ...dialects.effects import is_overwritten
from ...dialects.footprints import Side, footprint
from ...dialects.function import memory_of, unit_stride_axis
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.layout import adjacent_span, has_windows, is_window, widened_load
from ...dialects.narrow import narrow_type
from ...dialects.nesting import inner_blocks
from ...dialects.tile.choices import IN_MEMORY, Choice, Home, forget, set_homes
from ..base import FunctionPass, is_only_written
from .decoding import decoded_factor
from .products import Product, size_of
from .scratch import Liveness, Stack, laid_out, pitches
from .select_microkernels import microkernel_of
from .sums import sum_from


def _joins(kernel: tile.KernelOp) -> Iterator[tuple[SSAValue, SSAValue]]:
    for op in (op for op in kernel.walk() if isinstance(op, tile.DotOp)):
        for edge in microkernel_of(op).edges(Product(op)):
            yield from pairwise(edge)


def _next_store(op: Operation) -> tile.StoreOp | None:
    """The store right after an op, if nothing else reads its tile."""
    store = op.results[0].get_user_of_unique_use()
    return store if isinstance(store, tile.StoreOp) and op.next_op is store else None


def _stores_itself(op: tile.MapOp) -> bool:
    """Whether a map can do the store after it, with no tile in between."""
    if not (store := _next_store(op)):
        return False
    overlaps = any(
        isinstance(load := operand.owner, tile.LoadOp)
        and memory_of(load.source) == memory_of(store.buffer)
        and tuple(load.operands) != tuple(store.operands)[1:]
        for operand in op.inputs
    )
    return store.spans[-1:] == op.spans[-1:] and not overlaps


def _give_map(store: tile.StoreOp) -> None:
    """As a map, the store of a tile that others read too can share their loop."""
    op = store.tile.owner
    if not isinstance(op, tile.MapOp) or not op.inputs or op.parent is not store.parent:
        return
    is_along = unit_stride_axis(store.buffer) == len(store.spans) - 1
    if is_along and tuple(op.spans) == tuple(store.spans) and _next_store(op) is not store:
        Rewriter.insert_op(copy := tile.MapOp([store.tile], store.spans), InsertPoint.before(store))
        store.operands[0] = copy.result


def _can_fill_store(op: tile.GatherOp | tile.ReduceOp) -> bool:
    if not (store := _next_store(op)):
        return False
    unit = unit_stride_axis(store.buffer)
    is_apart = is_only_written(store.buffer, tile.enclosing_kernel(op) or op)
    return is_apart and unit is not None and store.spans[unit] is adjacent_span(op.result)


def _takes_any_strides(reader: Operation, value: SSAValue) -> bool:
    if not isinstance(reader, tile.DotOp) or value not in reader.factors:
        return True
    kernel, product = microkernel_of(reader), Product(reader)
    rows, _, depth = kernel.edges(product)
    is_matrix = len(rows) == len(depth) == 1
    if value is product.right:
        return kernel.reads_windows
    return is_matrix and "a_depth" in kernel.parameters


class _Allocator:
    def __init__(self, kernel: tile.KernelOp) -> None:
        self.stack, self.liveness, self.joins = Stack(), Liveness(kernel), set(_joins(kernel))
        self.homes: dict[SSAValue, Home] = {}
        """Of the tiles that are a worker's own."""
        self._locals = count()

    def _new(self, like: SSAValue, element: Attribute | None = None) -> Home:
        if not (spans := tile.axes(like)):
            return Home("local", next(self._locals))
        strides, size = laid_out(spans, element or tile.element(like), self.joins)
        return Home("scratch", self.stack.push(size), strides)

    def _reused(self, op: Operation, old: SSAValue, new: SSAValue) -> Home | None:
        is_free = old in self.homes and self.liveness.may_overwrite(op, old, new)
        return self.homes[old] if is_free else None

    def _updated(self, op: Operation, old: SSAValue, new: SSAValue) -> Home:
        """For a tile that starts as `old`, and that `op` changes."""
        reads = [use for use in old.uses if op.is_ancestor(use.operation)]
        return (len(reads) == 1 and self._reused(op, old, new)) or self._new(new)

    def _of_map(self, op: tile.MapOp) -> Home:
        if Choice.NARROW.holds(op):
            loaded = widened_load(op.result)
            return IN_MEMORY if loaded else self._new(op.result, narrow_type(op.result))
        if _stores_itself(op):
            return IN_MEMORY
        carried: list[SSAValue] = []
        if isinstance(loop := op.parent_op(), tile.ForOp):
            carried = [old for old, new in loop.updates(op.parent) if new is op.result]
        operands = [each for each in op.inputs if not isinstance(each.owner, Block)]
        reused = (self._reused(op, old, op.result) for old in carried + operands)
        return next(filter(None, reused), None) or self._new(op.result)

    def _of_footprint(self, op: tile.GatherOp, sides: list[Side]) -> Home:
        strides, size = pitches(sides, tile.element(op.result))
        pairs = zip(sides, strides, strict=True)
        steps = {span: step * by for side, by in pairs for span, step in side.steps.items()}
        return Home("scratch", self.stack.push(size), tuple(steps.get(x, size) for x in op.spans))

    def _of_dot(self, op: tile.DotOp) -> Home:
        home = self._updated(op, op.addend, op.result) if op.addend else self._new(op.result)
        kernel, item = microkernel_of(op), ELEMENT_BYTES[tile.element(op.result)]
        rows, columns, depth = map(size_of, kernel.edges(Product(op)))
        if room := kernel.room(rows, columns, depth, item):
            with self.stack.scope():
                Choice.ROOM.set_numbers(op, [self.stack.push(room)])
        return home

    def _of_decoding(self, op: tile.DotOp | tile.ReduceOp) -> Home:
        addend = op.addend if isinstance(op, tile.DotOp) else None
        home = self._updated(op, addend, op.result) if addend else self._new(op.result)
        with self.stack.scope():
            edges = tuple(op.spans), op.reduced
            Choice.ROOM.set_numbers(op, [self.stack.push(4 * size_of(each)) for each in edges])
        return home

    def _home(self, op: Operation) -> Home | None:
        match op:
            case tile.MapOp() if Choice.IN_REGISTERS.holds(op):
                return IN_MEMORY
            case tile.DotOp() | tile.ReduceOp() if decoded_factor(op):
                return self._of_decoding(op)
            case tile.LoadOp():
                is_stale = is_overwritten(op.source, op, op.result)
                return self._new(op.result) if is_stale else IN_MEMORY
            case tile.GatherOp() if sides := footprint(op.result):
                return self._of_footprint(op, sides)
            case tile.GatherOp() if is_window(op):
                suits = all(_takes_any_strides(x.operation, op.result) for x in op.result.uses)
                return IN_MEMORY if suits else self._new(op.result)
            case tile.GatherOp() if _can_fill_store(op):
                Choice.IN_RESULT.set(op)
                return IN_MEMORY
            case tile.MapOp():
                return self._of_map(op)
            case tile.ReduceOp() if any(map(has_windows, op.inputs)) and _can_fill_store(op):
                Choice.IN_RESULT.set(op)
                return IN_MEMORY
            case tile.GatherOp() | tile.ReduceOp():
                return self._new(op.result)
            case tile.DotOp():
                return self._of_dot(op)
        return None

    def _place(self, op: Operation, home: Home) -> None:
        set_homes(op, [home])
        if home != IN_MEMORY and not footprint(op.results[0]):  # Its elements overlap.
            self.homes[op.results[0]] = home

    def block(self, block: Block) -> None:
        for op in block.ops:
            if isinstance(op, tile.ForOp):
                self._loop(op)
            elif home := self._home(op):
                self._place(op, home)
            else:
                for inner in inner_blocks(op):
                    with self.stack.scope():
                        self.block(inner)

    def _loop(self, op: tile.ForOp) -> None:
        homes = [self._updated(op, *each) for each in zip(op.initial, op.carried, strict=True)]
        self.homes.update(zip((*op.carried, *op.final), homes * 2, strict=True))
        if homes:
            set_homes(op, homes)
        with self.stack.scope():
            if runs := op.runs:
                sizes = [laid_out(tile.axes(x), tile.element(x), self.joins)[1] for x in op.carried]
                places = [(self.stack.push(runs.levels * size), size) for size in sizes]
                Choice.ASIDE.set_numbers(op, (number for each in places for number in each))
                self.homes.update(zip(runs.merge.args[len(homes) :], homes, strict=True))
            for block in inner_blocks(op):
                with self.stack.scope():
                    self.block(block)
                    self._part_swaps(op, block, homes)

    def _part_swaps(self, op: tile.ForOp, block: Block, homes: list[Home]) -> None:
        """Copy a yielded tile that lies where another is about to be moved."""
        for number, (_, update) in enumerate(op.updates(block)):
            if (home := self.homes.get(update)) != homes[number] and home in homes:
                end = block.last_op
                assert end
                copy = tile.MapOp([update], tile.axes(update))
                Rewriter.insert_op(copy, InsertPoint.before(end))
                self._place(copy, self._new(update))
                end.operands[number] = copy.result


@dataclass(frozen=True)
class Bufferize(FunctionPass):
    """Record where each tile lives: in its tensor, in a local, or at an offset in scratch."""

    name = "bufferize"

    def run(self, function: FuncOp) -> None:
        forget(function, Choice.HOME, Choice.ASIDE, Choice.ROOM, Choice.SCRATCH)
        forget(function, Choice.BLANK, Choice.IN_RESULT)
        for kernel in tile.kernels(function):
            for store in [op for op in kernel.walk() if isinstance(op, tile.StoreOp)]:
                _give_map(store)
            (allocator := _Allocator(kernel)).block(kernel.body.block)
            Choice.SCRATCH.set_numbers(kernel, [allocator.stack.peak])
            for each in filter(None, map(sum_from, kernel.walk())):
                Choice.BLANK.set(each.zeros)
                if each.store:
                    Choice.IN_RESULT.set(each.zeros)
