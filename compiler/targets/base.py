"""What a target provides. Importing one imports neither xDSL nor a device's library."""

from __future__ import annotations

import ctypes
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from struct import pack
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from ..passes.form import Form
from .addresses import address
from .host import processor
from .interface import Interface, Source

if TYPE_CHECKING:
    from xdsl.dialects.func import FuncOp
    from xdsl.passes import ModulePass


Launch = Callable[[int, Sequence[int], Sequence[Any], Sequence[Any]], None]
"""Takes the thread count, the extents, the arguments and row-major results.

Each array is NumPy's, or a `DeviceArray` of this target. One call may have both kinds.
"""


new_fault = ctypes.c_int64 * 3


class HostLaunch(ABC):
    """A launch of native code, which can be prepared for arrays that differ only in address."""

    enter: Any
    """`int (const void *fixed, void *const *addresses, int64_t fault[3])`, through ctypes. It gives
    0, or else a site for `error`: negative, or a failed check's, with the rest in `fault`."""
    enter_whole: Any
    """The same, but no signal's handler runs meanwhile."""
    enter_each: Any
    """The same for several launches, of any programs. In place of `fixed` it takes each one's
    `entry`, the address of its `fixed` and its count of addresses, and then a 0. A fourth argument
    gets the number of the one that failed."""

    @abstractmethod
    def words(
        self,
        threads: int,
        sizes: Sequence[Any],
        strides: Sequence[Sequence[Any]],
        places: Sequence[int] | None = None,
    ) -> list[Any]:
        """Of `fixed`. For each tensor: its strides in elements, and its place in `addresses`."""

    @abstractmethod
    def error(self, site: int, index: int, extent: int) -> Exception: ...

    @property
    def entry(self) -> int:
        return ctypes.cast(self.enter, ctypes.c_void_p).value or 0

    def fixed(
        self,
        threads: int,
        sizes: Sequence[int],
        tensors: Sequence[Any],
        places: Sequence[int] | None = None,
    ) -> bytes:
        """`tensors` are the arguments, then the results."""
        strides = [[stride // x.itemsize for stride in x.strides] for x in tensors]
        words = self.words(threads, sizes, strides, places)
        return pack(f"{len(words)}q", *words)

    def failure(self, site: int, fault: Any) -> Exception:
        return self.error(site, *(fault[1:] if fault else (0, 0)))

    def call(self, fixed: bytes, addresses: bytes) -> None:
        if site := self.enter(fixed, addresses, fault := new_fault()):
            raise self.failure(site, fault)

    def __call__(
        self, threads: int, sizes: Sequence[int], inputs: Sequence[Any], out: Sequence[Any]
    ) -> None:
        tensors = [*inputs, *out]
        addresses = pack(f"{len(tensors)}P", *map(address, tensors))
        self.call(self.fixed(threads, sizes, tensors), addresses)


class Cache(Protocol):
    """Files on disk, by key."""

    def cached_file(self, key: str, write: Callable[[Path], object]) -> Path:
        """A library, which the function writes if there is none."""
        ...

    def find(self, key: str) -> tuple[Path, bytes] | None: ...

    def add(self, key: str, write: Callable[[Path], object], suffix: str) -> Path: ...


@dataclass(frozen=True)
class Target(ABC):
    """A subclass's fields are its options, which users write as `name{option=value}`.

    Each is a bool, an int, or a string with `choices` in its metadata.
    """

    name: ClassVar[str]
    prints_one_file: ClassVar[bool] = False
    """Whether a source's text can be built as it is, though it also comes as several files."""

    shares_memory: ClassVar[bool] = True
    """Whether a kernel sees through one argument what it has written through another."""

    is_default: bool = field(default=False, kw_only=True)
    """Nobody asked for it, so it gives way to the target of a device's tensors."""

    @property
    def _compiler(self) -> ModuleType:
        """The module `compiler` in its package. Only a miss in the cache needs it."""
        own = (each.__module__ for each in type(self).__mro__)
        return import_module(".compiler", next(x for x in own if x.startswith(f"{__package__}.")))

    def passes(self, chunk: int | None, form: Form | None) -> Sequence[ModulePass]:
        """From any stage to planned `tile`, from which the interface is read."""
        return self._compiler.passes(self, chunk, form)

    def final_passes(self) -> Sequence[ModulePass]:
        """From there to what `emit` prints."""
        return ()

    def emit(self, function: FuncOp) -> Source:
        return self._compiler.emit(self, function)

    @abstractmethod
    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch: ...

    def fingerprint(self) -> str:
        """All that decides what the passes and `emit` make of a module, besides kopt's own code.

        What they make is cached, and other processes with the same fingerprint take it as it is.
        """
        return f"{self!r} {processor()} {os.environ.get('CC')}"

    def multiplies(self, element: str) -> bool:
        """Whether a product is faster if both its factors have this 16-bit type."""
        return False

    def workers(self, threads: int) -> int:
        """How many parts of a kernel run at once, if the host has this many threads."""
        return 1
