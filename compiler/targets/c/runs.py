"""Neighbouring maps that share one loop, so that their streams through memory overlap."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.function import memory_of
from ...dialects.layout import vector_span
from .storage import View

_MOST_MAPS = 8
"""More would run out of registers, and of the streams that a processor prefetches."""


def _loops(op: tile.MapOp) -> tuple[SSAValue | None, ...]:
    return (*(span for span in op.spans if tile.span_of(span).size > 1), vector_span(op))


class Run:
    """Maps that are not printed yet, each with where its result goes."""

    def __init__(self) -> None:
        self.maps: list[tuple[tile.MapOp, View]] = []
        self._windows: set[tuple[SSAValue, ...]] = set()
        self._written: set[object] = set()

    def takes(self, op: tile.MapOp, result: View, store: tile.StoreOp | None) -> bool:
        """Add a map, unless it would meet another's element of some memory that is written."""
        loads = [value.owner for value in op.inputs if isinstance(value.owner, tile.LoadOp)]
        windows = self._windows | {(load.source, *load.spans) for load in loads}
        written = self._written
        if store:
            windows.add((store.buffer, *store.spans))
            written = written | {memory_of(store.buffer)}
        shared = [memory for tensor, *_ in windows if (memory := memory_of(tensor)) in written]
        if self.maps and (
            len(shared) > len(written)
            or len(self.maps) == _MOST_MAPS
            or _loops(op) != _loops(self.maps[0][0])
        ):
            return False
        self.maps.append((op, result))
        self._windows, self._written = windows, written
        return True
