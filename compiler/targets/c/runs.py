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


def _windows(op: tile.MapOp, store: tile.StoreOp | None) -> set[tuple[SSAValue, ...]]:
    loads = [value.owner for value in op.inputs if isinstance(value.owner, tile.LoadOp)]
    windows = {(load.source, *load.spans) for load in loads}
    return windows | {(store.buffer, *store.spans)} if store else windows


class Run:
    """Maps that are not printed yet, each with where its result goes."""

    def __init__(self) -> None:
        self.maps: list[tuple[tile.MapOp, View]] = []
        self._windows: set[tuple[SSAValue, ...]] = set()
        self._written: set[object] = set()

    def can_take(self, op: tile.MapOp, store: tile.StoreOp | None) -> bool:
        """Whether the loops agree, and all maps would see each written memory by one window."""
        if len(self.maps) == _MOST_MAPS or any(_loops(op) != _loops(x) for x, _ in self.maps[:1]):
            return False
        written = self._written | ({memory_of(store.buffer)} if store else set())
        seen = [memory_of(tensor) for tensor, *_ in self._windows | _windows(op, store)]
        return all(seen.count(memory) == 1 for memory in written)

    def take(self, op: tile.MapOp, result: View, store: tile.StoreOp | None) -> None:
        self.maps.append((op, result))
        self._windows |= _windows(op, store)
        if store:
            self._written.add(memory_of(store.buffer))
