"""What is recorded: storages, the expressions that define them, and the writes that wait."""

from __future__ import annotations

import linecache
from dataclasses import dataclass, field
from itertools import count
from math import prod
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from ...errors import Location, user_frame
from .variables import value_of
from .views import Shape, View

Site = tuple[str, int]
"""A file and a line of the user's."""

_DEEP, _DEEPEST = 32, 64
clock = count()


class _Waiting:
    """The storages that have writes, or a `contiguous`, still to run.

    Unlike a `WeakSet`, it can be listed while other threads add to it.
    """

    def __init__(self) -> None:
        self._references: set[ref[Storage]] = set()

    def __bool__(self) -> bool:
        return bool(self._references)

    def add(self, storage: Storage) -> None:
        self._references.add(ref(storage, self._references.discard))

    def discard(self, storage: Storage) -> None:
        self._references.discard(ref(storage))

    def listed(self) -> list[Storage]:
        return [storage for each in self._references.copy() if (storage := each())]


waiting = _Waiting()


def caller() -> Site:
    frame, _ = user_frame()
    return frame.f_code.co_filename, frame.f_lineno


def locate_site(site: Site) -> Location:
    text = linecache.getline(*site).rstrip()
    return Location(*site, len(text) - len(text.lstrip()) + 1, text)


class Readers:
    """What the reads of a storage share, so that they can be counted and sent to a copy of it."""

    copy: Storage | None = None


class Read(NamedTuple):
    storage: Storage
    version: int
    view: View
    readers: Readers | None = None

    def resolved(self) -> Read:
        """Where its elements lie now."""
        copy = self.readers and self.readers.copy
        storage = copy if copy and copy.done == self.version else self.storage
        return Read(storage, self.version, self.view)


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
    version: int
    is_defining: bool = False
    """It fills in a new tensor, as for `cat`, so it can be repeated but not left out."""
    is_cancelled: bool = False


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
    readers: ref[Readers] | None = None
    exports: tuple[ref[np.ndarray], ...] = ()
    """The arrays through which DLPack has shared the memory."""

    def __post_init__(self) -> None:
        reads = [read for read, _ in self.definition.operands] if self.definition else []
        inlined = [read.storage for read in reads if read.storage.is_inlined(read)]
        is_reduction = bool(self.definition and self.definition.is_reduction)
        self.depth: int = 1 + max((storage.depth for storage in inlined), default=0)
        self.is_costly: bool = is_reduction or any(storage.is_costly for storage in inlined)
        # A long chain is cut, after a reduction that shrinks it if there is one.
        shrinks = is_reduction and all(self.size <= read.storage.size for read in reads[:1])
        self.is_boundary |= self.depth >= (_DEEP if shrinks else _DEEPEST)

    def __getstate__(self) -> dict[str, Any]:
        shape = tuple(value_of(size, {}) for size in self.shape)
        return vars(self) | {"shape": shape, "readers": None, "exports": ()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy is born by this process's clock, and has memory that nobody has only lent it."""
        vars(self).update(state, born=next(clock))
        if self.memory is not None and not self.memory.flags.owndata:
            self.memory = self.memory.copy()

    @property
    def size(self) -> int:
        if self.memory is not None:
            return self.memory.size
        return prod(value_of(size, {}) for size in self.shape)

    @property
    def version(self) -> int:
        last = self.writes[-1:]  # In one step, for another thread may be running them.
        return last[0].version if last else self.done

    def read(self, view: View) -> Read:
        if not (readers := self.readers and self.readers()):
            self.readers = ref(readers := Readers())
        return Read(self, self.version, view, readers)

    def cancel(self, version: int) -> None:
        """A waiting write still makes its version, but that equals the one before."""
        write = self.writes[position := version - self.done - 1]
        same = Read(self, version - 1, write.view)
        self.writes[position] = write._replace(value=same, is_cancelled=True)

    @property
    def realized(self) -> Storage | None:
        """tinygrad's name for the buffer, which compares by identity."""
        return None if self.memory is None else self

    def is_inlined(self, read: Read) -> bool:
        is_defined = self.definition is not None and not self.is_boundary
        return is_defined and read.version == 0 and read.view.axes is not None
