"""Watching a lowering: the IR after each pass, and which ops go into which kernel, and why."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import StringIO
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp, NameLoc
from xdsl.dialects.func import ReturnOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.printer import Printer

from ..compiling.lowering import sole_function
from ..dialects import graph, tile
from ..dialects.graph import IndexedOp, Place
from ..dialects.locations import locate
from ..dialects.nesting import inner_ops
from ..dialects.recursion import reachable
from ..passes.base import (
    FALLBACK,
    direct_stores,
    group_of,
    is_stored_whole,
    note,
    noted,
    tensor_ops,
    users,
)
from ..passes.tile import TilePass

_WRITTEN = "a written schedule ends a kernel here"
_WRITES = "it writes memory, which orders it among the other reads and writes"
_PLACED_BY = {
    "alias-analysis": "the memory that it reads is overwritten before its last use",
    "chunk-scans": "each step of a scan keeps it in a buffer",
    "sparse-to-graph": "a worker packs it once for many blocks",
}
_BUFFERED_BY = {
    "": "the program declares it",
    "fold-movement": "a join, a scatter or a reshape that merges axes writes it in parts",
    "chunk-scans": "a scan keeps its states, summaries and outputs in buffers",
    "fuse": "the written order of the loops makes each worker store its share first",
    "skip-tiles": "it bounds the data of a mask over each tile",
}
_MADE_BY = {
    "separate-host": "only a kernel can touch the device's memory",
    "skip-tiles": "it bounds the data of a mask, so that the next kernel can skip tiles",
}


class Stage(NamedTuple):
    name: str
    text: str


class Origin(NamedTuple):
    """What a kernel was made of."""

    ops: list[str]
    reasons: list[str]


class _LinePrinter(Printer):
    """Notes where in the text each op starts."""

    def __init__(self) -> None:
        self.text, self.starts = StringIO(), dict[Operation, int]()
        super().__init__(self.text)

    def print_op(self, op: Operation) -> None:
        self.starts[op] = self.text.tell()
        super().print_op(op)


class Recorder:
    """Observes the passes."""

    def __init__(self, module: ModuleOp) -> None:
        self.stages: list[Stage] = []
        self._placed: dict[Operation, str] = {}
        self._made: dict[Operation, str] = {}
        self.fallbacks: dict[str, None] = {}
        self._origins: list[Origin] = []
        self._contents: list[list[Operation]] = []
        self._observe("", module)

    def __call__(self, done: ModulePass, module: ModuleOp) -> None:
        if isinstance(done, TilePass):
            self._contents = [list(kernel.walk()) for kernel in tile.kernels(module)]
        for kernel in tile.kernels(module):
            self._made.setdefault(kernel, _MADE_BY.get(done.name, f"{done.name} made it"))
        self._observe(done.name, module)

    def finish(self, module: ModuleOp) -> None:
        """At planned `tile`. Later passes may merge kernels, so their ops are followed."""
        self.planned = sole_function(module).clone()
        copy = Origin([], ["it copies a result that is an input, or is returned twice"])
        origins = [*self._origins, *[copy] * len(self._contents)]
        self.origins: list[Origin] = []
        for kernel in tile.kernels(module):
            inside = set(kernel.walk())
            parts = [
                origin
                for origin, contents in zip(origins, self._contents, strict=False)
                if not inside.isdisjoint(contents)
            ]
            ops = dict.fromkeys(line for part in parts for line in part.ops)
            reasons = [why for part in parts for why in part.reasons] or [self._made[kernel]]
            self.origins.append(Origin([*ops], reasons))

    def _observe(self, name: str, module: ModuleOp) -> None:
        causes = {op: noted(op, FALLBACK) for op in module.walk() if FALLBACK in op.attributes}
        for op in causes:
            del op.attributes[FALLBACK]
        printer = _LinePrinter()
        printer.print_op(module)
        self._text, self._starts = printer.text.getvalue() + "\n", printer.starts
        self.stages.append(Stage(name, self._text))
        for op in module.walk():
            if isinstance(op, graph.AllocOp) and not noted(op):
                note(op, _BUFFERED_BY.get(name, f"{name} made it"))
        self.fallbacks |= {f"{cause}: {self._line(op)}": None for op, cause in causes.items()}
        if not self._contents:
            for op in tensor_ops(module):
                if op.schedule.place is Place.KERNEL:
                    self._placed.setdefault(op, _PLACED_BY.get(name, _WRITTEN))
            self._origins = list(self._future_kernels(module))

    def _future_kernels(self, around: Operation) -> Iterator[Origin]:
        """In the order in which the `tile` pass makes them."""
        for op in inner_ops(around):
            if isinstance(op, tile.KernelOp):
                yield Origin([], ["the program was given as kernels"])
            elif isinstance(op, graph.ParallelOp):
                inner = list(self._future_kernels(op))
                lines = [self._line(op), *(f"  {line}" for each in inner for line in each.ops)]
                yield Origin(lines, ["it is a parallel loop, and a worker does all of one step"])
            elif not isinstance(op, IndexedOp):
                yield from self._future_kernels(op)
            elif is_stored_whole(op) and group_of(op)[-1] is op:
                lines = [line for member in self._members(op) for line in self._lines(member)]
                yield Origin(lines, list(map(self._reason, group_of(op))))

    def _members(self, root: IndexedOp) -> list[Operation]:
        def fused_into(op: IndexedOp) -> Iterator[IndexedOp]:
            producers = (value.owner for value in op.operands)
            return (x for x in producers if isinstance(x, IndexedOp) and not is_stored_whole(x))

        members = reachable(group_of(root), fused_into)
        stores = [store for op in group_of(root) for store in direct_stores(op)]
        return sorted([*members, *stores], key=self._starts.__getitem__)

    def _line(self, op: Operation) -> str:
        start = self._starts[op]
        line = self._text[start : self._text.index("\n", start)]
        line = re.sub(r" schedule<[^>]*>|( identity\(.*| \([^()]*\))? \{$", "", line)
        if isinstance(op, graph.MapOp) and not op.function:
            names = [x.name for x in op.body.block.ops if x.operands and x.results]
            line += f" {{{', '.join(names)}}}" * bool(names)
        where = locate(op) if isinstance(op.location, NameLoc) else None
        return f"{line}  // {where.origin}:{where.line}" if where else line

    def _lines(self, op: Operation) -> list[str]:
        inner = op.summarize.block.ops if isinstance(op, graph.FoldOp) else ()
        return [self._line(op), *(f"  {self._line(x)}" for x in inner if isinstance(x, IndexedOp))]

    def _reason(self, op: IndexedOp) -> str:
        name = self._line(op).partition(" = ")[0]
        readers = {user for output in op.outputs for user in users(output)}
        whole = sorted(x.name for x in readers if not isinstance(x, IndexedOp | graph.StoreOp))
        if stores := direct_stores(op):
            memory = graph.root_of(stores[0].memory).owner
            is_ours = isinstance(memory, Operation) and noted(memory) != _BUFFERED_BY[""]
            return noted(memory) if is_ours else _WRITES  # pyright: ignore[reportArgumentType]
        if any(isinstance(each, ReturnOp) for each in readers):
            return f"{name} is a result"
        if whole or not op.schedule.place:
            note(op, f"{whole[0] if whole else 'a gather'} needs it in memory")
        elif not noted(op):
            note(op, self._placed.get(op, _WRITTEN))
        return f"{name} is stored: {noted(op)}"
