"""What is recorded: storages, the expressions that define them, and the writes that wait."""

from __future__ import annotations

import linecache
from dataclasses import dataclass, field
from itertools import count
from math import prod
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np

from ...errors import Location, user_frame
from .variables import value_of
from .views import Shape, View

Site = tuple[str, int]
"""A file and a line of the user's."""

_DEEP, _DEEPEST = 32, 64
clock = count()
waiting: WeakSet[Storage] = WeakSet()
"""The storages that have writes, or a `contiguous`, still to run."""


def caller() -> Site:
    frame, _ = user_frame()
    return frame.f_code.co_filename, frame.f_lineno


def locate_site(site: Site) -> Location:
    text = linecache.getline(*site).rstrip()
    return Location(*site, len(text) - len(text.lstrip()) + 1, text)


class Read(NamedTuple):
    storage: Storage
    version: int
    view: View


class Expression(NamedTuple):
    """An operation whose operands and result name their axes by numbers, as in an einsum."""

    kind: str
    """`map`, `sum`, `max`, `min`, `contract`, `iota`, `gather` or `first`."""
    function: str
    operands: tuple[tuple[Read, tuple[int, ...]], ...]
    axes: tuple[int, ...]
    site: Site

    @property
    def is_reduction(self) -> bool:
        return self.kind in ("sum", "max", "min", "contract")


class Write(NamedTuple):
    view: View
    value: Read
    site: Site
    born: int


@dataclass(eq=False)
class Storage:
    """Version 0 is its definition, and each write adds one. `done` is the one in memory."""

    shape: Shape
    dtype: np.dtype
    memory: np.ndarray | None = None
    definition: Expression | None = None
    constant: Any = None
    """The number that it holds for good, if it is a scalar operand."""
    writes: list[Write] = field(default_factory=list)
    done: int = 0
    is_boundary: bool = False
    was_inlined: bool = False
    born: int = field(default_factory=clock.__next__)

    def __post_init__(self) -> None:
        reads = [read for read, _ in self.definition.operands] if self.definition else []
        inlined = [read.storage for read in reads if read.storage.is_inlined(read)]
        is_reduction = bool(self.definition and self.definition.is_reduction)
        self.depth: int = 1 + max((storage.depth for storage in inlined), default=0)
        self.is_costly: bool = is_reduction or any(storage.is_costly for storage in inlined)
        # A long chain is cut, after a reduction that shrinks it if there is one.
        shrinks = is_reduction and all(self.size <= read.storage.size for read in reads[:1])
        self.is_boundary |= self.depth >= (_DEEP if shrinks else _DEEPEST)

    @property
    def size(self) -> int:
        return prod(value_of(size, {}) for size in self.shape)

    @property
    def version(self) -> int:
        return self.done + len(self.writes)

    @property
    def realized(self) -> Storage | None:
        """tinygrad's name for the buffer, which compares by identity."""
        return None if self.memory is None else self

    def is_inlined(self, read: Read) -> bool:
        is_defined = self.definition is not None and not self.is_boundary
        return is_defined and read.version == 0 and read.view.axes is not None
