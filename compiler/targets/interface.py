"""What the runtime needs to know of a lowered function, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

from ..errors import Error, Location


class Buffer(NamedTuple):
    shape: tuple[int | str, ...]
    element: str
    item_bytes: int
    unit_axis: int | None

    @property
    def strided_axes(self) -> list[int]:
        return [axis for axis in range(len(self.shape)) if axis != self.unit_axis]

    def sized(self, sizes: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(sizes[extent] if isinstance(extent, str) else extent for extent in self.shape)

    def bytes(self, sizes: Mapping[str, int]) -> int:
        return prod(self.sized(sizes)) * self.item_bytes


class Site(NamedTuple):
    location: Location | None
    message: str | None

    def error(self, index: int, extent: int) -> Error:
        out_of_range = f"index {index} is out of range for an axis of size {extent}"
        return Error(self.message or out_of_range, self.location)


@dataclass(frozen=True)
class Interface:
    symbols: list[str]
    inputs: list[Buffer]
    outputs: list[Buffer]
    slots: list[list[Buffer]]
    kernels: int
    sites: list[Site]
    local_buffers: list[Buffer]
    """Those outside the arena, which each worker may have."""
    limits: dict[str, int | None]
    """The most that each extent that the function binds itself can be, for each worker."""

    def arena_bytes(self, sizes: Mapping[str, int]) -> int:
        return sum(max(buffer.bytes(sizes) for buffer in slot) for slot in self.slots)

    def local_bytes(self, sizes: Mapping[str, int], unknown: int) -> int:
        """An extent that is computed, and has no limit, counts as `unknown`."""
        sizes = {**{symbol: limit or unknown for symbol, limit in self.limits.items()}, **sizes}
        return sum(buffer.bytes(sizes) for buffer in self.local_buffers)


@dataclass(frozen=True)
class Source:
    text: str
    worker_bytes: int
    """The memory that one worker's tiles take."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The text as files, by name, where a folder can take it."""
