"""What a target provides. Importing one imports neither xDSL nor a device's library."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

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


class HostLaunch(ABC):
    """A launch of native code, which can be prepared for arrays that differ only in address."""

    entry: int
    """The address of `int (const void *fixed, void *const *addresses, int64_t fault[3])`. That
    gives 0, or else a site for `error`: negative, or a failed check's, with the rest in `fault`."""

    @abstractmethod
    def fixed(
        self, threads: int, sizes: Sequence[int], tensors: Sequence[Any], places: Sequence[int]
    ) -> bytes:
        """`tensors` are the arguments, then the results. `places` has each one's in `addresses`."""

    @abstractmethod
    def error(self, site: int, index: int, extent: int) -> Exception: ...

    @abstractmethod
    def bind(
        self, threads: int, sizes: Sequence[int], tensors: Sequence[Any], places: Sequence[int]
    ) -> Callable[[Sequence[int]], None]:
        """The entry as a Python function of the addresses."""

    def __call__(
        self, threads: int, sizes: Sequence[int], inputs: Sequence[Any], out: Sequence[Any]
    ) -> None:
        tensors = [*inputs, *out]
        self.bind(threads, sizes, tensors, range(len(tensors)))(list(map(address, tensors)))


Cache = Callable[[str, Callable[[Path], None]], Path]
"""Gives the file for a key, after calling the function to write it if there is none."""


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
