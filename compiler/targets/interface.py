"""What the runtime needs to know of a lowered function, as plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

from ..errors import Error, Location
from ..passes.guards import Call, Formula


def sized(shape: Sequence[int | str], sizes: Mapping[str, Any]) -> tuple[Any, ...]:
    return tuple([sizes[extent] if isinstance(extent, str) else extent for extent in shape])


class Buffer(NamedTuple):
    shape: tuple[int | str, ...]
    element: str
    item_bytes: int
    unit_axis: int | None

    @property
    def strided_axes(self) -> list[int]:
        return [axis for axis in range(len(self.shape)) if axis != self.unit_axis]

    def sized(self, sizes: Mapping[str, int]) -> tuple[int, ...]:
        return sized(self.shape, sizes)

    def bytes(self, sizes: Mapping[str, int]) -> int:
        return prod(self.sized(sizes)) * self.item_bytes


class Temporary(NamedTuple):
    bytes: Formula
    """An extent that depends on data, and has no limit, counts as the arguments' longest."""
    is_own: bool
    """Whether each worker has one."""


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
    temporaries: list[Temporary]
    """Those outside the arena."""
    checks_after_writing: bool = True
    """Whether data can still make a check fail once an argument has been written."""

    def scratch_bytes(self, sizes: Mapping[str, int], call: Call) -> tuple[int, int]:
        """What the workers share, and what each has for itself."""
        arena = sum(max(buffer.bytes(sizes) for buffer in slot) for slot in self.slots)
        shared, own = (
            sum(call.value(each.bytes) for each in self.temporaries if each.is_own == is_own)
            for is_own in (False, True)
        )
        return arena + shared, own


@dataclass(frozen=True)
class Source:
    text: str
    worker_bytes: int
    """The memory that one worker's tiles take."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The text as files, by name, where a folder can take it."""
    for_launcher: Mapping[str, str] = field(default_factory=dict)
    """Any other text that the target's launcher needs."""
    checks: Sequence[Location | None] = ()
    """Where the user wrote what each of that launcher's own checks is for."""
