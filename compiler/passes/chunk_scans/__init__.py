"""Turn folds and scans into loops over chunks.

It runs twice. A `graph.scan` becomes a loop before scheduling, so that the work on each chunk is
tiled like any other. A `graph.fold` is tiled first, and its `tile.fold` becomes a loop after.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from xdsl.dialects import scf
from xdsl.dialects.func import FuncOp

from ...dialects import graph, tile
from ...dialects.graph.arithmetic import rounds
from ...dialects.limits import MAX_EXTENT
from ...errors import Error
from ..base import FunctionPass
from ..cleanup import erase_unused
from ..form import Form
from ..machines import machine_of
from .folds import chunk_fold
from .scans import chunk_scan

_QUADRATIC_CHUNK, _STEPPED_CHUNK, _ROWS_CHUNK, _ELEMENTS_CHUNK = 64, 128, 256, 4096


def _pick_chunk(scan: graph.ScanOp) -> int:
    """As long as keeps what is computed from one slice in the cache."""
    values = [value for op in scan.walk() for value in op.operands]
    shapes = [value.type.shape for value in values if isinstance(value.type, graph.TensorType)]
    sliced = [shape for shape in shapes if scan.chunk.data in shape]
    if any(shape.count(scan.chunk.data) > 1 for shape in sliced):
        return _QUADRATIC_CHUNK
    if any(isinstance(op, scf.ForOp) and rounds(op.body) for op in scan.walk()):
        return _STEPPED_CHUNK  # The errors of a loop's steps add up.
    return _ROWS_CHUNK if any(len(shape) > 1 for shape in sliced) else _ELEMENTS_CHUNK


@dataclass(frozen=True)
class ChunkScans(FunctionPass):
    """Turn each fold and scan into a loop over chunks, of which the last is short."""

    name = "chunk-scans"

    chunk: int | None = None
    form: Form = "sequential"
    target: str = "c"

    def run(self, function: FuncOp) -> None:
        if self.chunk is not None and not 1 <= self.chunk <= MAX_EXTENT:
            raise Error(f"a chunk has from 1 to {MAX_EXTENT} elements, not {self.chunk}")
        is_parallel, machine = self.form == "parallel", machine_of(self.target)
        while scans := _outermost_scans(function):
            for scan in scans:
                chunk_scan(scan, self.chunk or _pick_chunk(scan), is_parallel, machine.scan_parts)
            erase_unused(function)
            is_parallel = False  # The scans that are left run inside a worker.
        for op in list(function.walk(region_first=True)):
            if isinstance(op, tile.FoldOp):
                chunk_fold(op, machine)
            elif isinstance(op, graph.FoldOp) and self.chunk and op.schedule.loops is None:
                op.set_schedule(replace(op.schedule, loops=(graph.Loop(op.axis.data, self.chunk),)))


def _outermost_scans(function: FuncOp) -> list[graph.ScanOp]:
    scans = [op for op in function.walk() if isinstance(op, graph.ScanOp)]
    return [op for op in scans if not any(o is not op and o.is_ancestor(op) for o in scans)]
