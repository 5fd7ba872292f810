"""When a call has too few outer iterations for the workers, so that its scans must be split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

from xdsl.dialects import scf
from xdsl.ir import Operation

from ..dialects import graph, intent
from ..dialects.graph import Extent, tensor_type
from ..dialects.nesting import inner_ops

_LEAST_LENGTH, _LEAST_ELEMENTS = 1024, 2**17
_ROWS_PER_WORKER = 64
_EXTRA_WORK = 1.5
"""The parallel form summarises most slices twice."""


class ScanSizes(NamedTuple):
    outer: list[Extent]
    """The parallel loops around it."""
    length: Extent
    sources: list[Sequence[Extent]]
    rows: list[Extent]
    """The extents that all parts of a fold's summary have. Workers can share those too."""

    def wants_splitting(self, sizes: Mapping[str, int], workers: int) -> bool:
        def known(extents: Sequence[Extent]) -> list[int]:
            return [sizes[extent] if isinstance(extent, str) else extent for extent in extents]

        try:
            rows = -(-min(known(self.rows), default=1) // _ROWS_PER_WORKER)
            is_narrow = prod(known(self.outer)) * rows * _EXTRA_WORK <= workers
            elements = sum(prod(known(shape)) for shape in self.sources)
            is_long = known([self.length])[0] >= _LEAST_LENGTH and elements >= _LEAST_ELEMENTS
        except KeyError:  # The kernel computes one of the extents itself.
            return False
        return is_narrow and is_long


def outermost_scans(around: Operation, outer: Sequence[Extent] = ()) -> list[ScanSizes]:
    found: list[ScanSizes] = []
    for op in inner_ops(around):
        if isinstance(op, graph.ChunkedOp):
            shapes = [tensor_type(part).shape for part in op.identity]
            rows = [n for n in shapes[0] if all(n in shape for shape in shapes)]
            sources = [tensor_type(source).shape for source in op.sources]
            is_fold = isinstance(op, intent.RegionFoldOp)
            found.append(ScanSizes(list(outer), op.extent, list(sources), rows if is_fold else []))
        elif isinstance(op, graph.ParallelOp):
            found += outermost_scans(op, [*outer, op.extent])
        elif isinstance(op, scf.ForOp | scf.IfOp | scf.WhileOp):
            found += outermost_scans(op, outer)
    return found
