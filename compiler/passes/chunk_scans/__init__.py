"""Turn folds and scans into loops over chunks.

It runs twice. A `graph.scan` becomes a loop before scheduling, so that the work on each chunk is
tiled like any other. A `graph.fold` is tiled first, and its `tile.fold` becomes a loop after.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import reduce

from xdsl.dialects import scf
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ...dialects import graph, tile
from ...dialects.graph.arithmetic import rounds
from ...dialects.limits import MAX_EXTENT
from ...dialects.nesting import function_around
from ...errors import Error
from ..base import FunctionPass
from ..cleanup import erase_unused
from ..form import Form
from ..machines import Machine, machine_of
from ..parts import wants_parts
from ..sizes import ONE, ZERO, Amount, Sizes
from .folds import chunk_fold
from .scans import chunk_scan

_STEPPED_CHUNK, _ROWS_CHUNK, _ELEMENTS_CHUNK = 128, 256, 4096
_ROWS_PER_WORKER = 64


def pick_chunk(scan: graph.ScanOp, machine: Machine, asked: int | None = None) -> int:
    """As long as keeps what is computed from one slice in the cache."""
    if chosen := [n for n in (asked, scan.limit.data if scan.limit else None) if n]:
        return min(chosen)
    values = [value for op in scan.walk() for value in op.operands]
    shapes = [value.type.shape for value in values if isinstance(value.type, graph.TensorType)]
    sliced = [shape for shape in shapes if scan.chunk.data in shape]
    if any(shape.count(scan.chunk.data) > 1 for shape in sliced):
        return machine.quadratic_chunk
    if any(isinstance(op, scf.ForOp) and rounds(op.body) for op in scan.walk()):
        return _STEPPED_CHUNK  # The errors of a loop's steps add up.
    return _ROWS_CHUNK if any(len(shape) > 1 for shape in sliced) else _ELEMENTS_CHUNK


def _wants_parts(scan: graph.ScanOp, sizes: Sizes) -> Amount:
    """Workers can also share the rows that all parts of a fold's summary have."""
    shapes = [graph.tensor_type(part).shape for part in scan.identity]
    rows = [
        sizes.of(n, scan) for n in shapes[0] if all(n in x for x in shapes) and not scan.initial
    ]
    points = reduce(lambda a, b: a.apply("min", b), rows).tiles(_ROWS_PER_WORKER) if rows else ONE
    if scan.advances:  # Its summaries are extra work, which only many idle workers make up for.
        elements = [
            sum((sizes.product(graph.tensor_type(x).shape, scan) for x in each), ZERO)
            for each in (scan.identity, scan.initial)
        ]
        points = elements[0].apply("//", elements[1].apply("max", 1))
    sources = (graph.tensor_type(source).shape for source in scan.sources)
    return wants_parts(scan, points, scan.extent, sources, sizes)


@dataclass(frozen=True)
class ChunkScans(FunctionPass):
    """Turn each fold and scan into a loop over chunks, of which the last is short."""

    name = "chunk-scans"

    chunk: int | None = None
    form: Form | None = None
    """By default a scan is parallel where the typical call would leave workers idle."""
    target: str = "c"

    def _shared(self, scans: list[graph.ScanOp], sizes: Sizes) -> list[graph.ScanOp]:
        """The scans of one loop agree, since it may have to give them its workers."""
        scans = [scan for scan in scans if not scan.sequential]
        if self.form:
            return scans if self.form == "parallel" else []
        by_loop: dict[Operation | None, list[graph.ScanOp]] = defaultdict(list)
        for scan in scans:
            by_loop[function_around(scan).regions[0].block.find_ancestor_op_in_block(scan)].append(
                scan
            )
        wanting = (x for x in by_loop.values() if all(_wants_parts(scan, sizes) for scan in x))
        return [scan for each in wanting for scan in each]

    def run(self, function: FuncOp) -> None:
        if self.chunk is not None and not 1 <= self.chunk <= MAX_EXTENT:
            raise Error(f"a chunk has from 1 to {MAX_EXTENT} elements, not {self.chunk}")
        machine, is_outermost = machine_of(self.target), True
        while scans := outermost_scans(function):
            shared = self._shared(scans, Sizes(function)) if is_outermost else []
            for scan in scans:
                chunk = pick_chunk(scan, machine, self.chunk)
                chunk_scan(scan, chunk, scan in shared, machine)
            erase_unused(function)
            is_outermost = False  # The scans that are left run inside a worker.
        for op in list(function.walk(region_first=True)):
            if isinstance(op, tile.FoldOp):
                chunk_fold(op, machine)
            elif isinstance(op, graph.FoldOp) and self.chunk and op.schedule.loops is None:
                op.set_schedule(replace(op.schedule, loops=(graph.Loop(op.axis.data, self.chunk),)))


def outermost_scans(function: FuncOp) -> list[graph.ScanOp]:
    scans = [op for op in function.walk() if isinstance(op, graph.ScanOp)]
    return [op for op in scans if not any(o is not op and o.is_ancestor(op) for o in scans)]
