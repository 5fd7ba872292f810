"""What a target provides. Importing one imports neither xDSL nor a device's library."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from .interface import Interface, Source

if TYPE_CHECKING:
    from xdsl.dialects.func import FuncOp
    from xdsl.passes import ModulePass

Form = Literal["sequential", "parallel"]

Launch = Callable[[int, Sequence[int], Sequence[Any], Sequence[Any]], None]
"""Takes the thread count, the extents, the arguments and row-major results.

Each array is NumPy's, or a `DeviceArray` of this target. One call may have both kinds.
"""

Cache = Callable[[str, Callable[[Path], None]], Path]
"""Gives the file for a key, after calling the function to write it if there is none."""


@dataclass(frozen=True)
class Target(ABC):
    """A subclass's fields are its options, which users write as `name{option=value}`.

    Each is a bool, an int, or a string with `choices` in its metadata.
    """

    name: ClassVar[str]

    is_default: bool = field(default=False, kw_only=True)
    """Nobody asked for it, so it gives way to the target of a device's tensors."""

    @abstractmethod
    def passes(self, chunk: int | None, form: Form) -> Sequence[ModulePass]:
        """From any stage to planned `tile`, from which the interface is read."""

    def final_passes(self) -> Sequence[ModulePass]:
        """From there to what `emit` prints."""
        return ()

    @abstractmethod
    def emit(self, function: FuncOp) -> Source: ...

    @abstractmethod
    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch: ...

    def workers(self, threads: int) -> int:
        """How many parts of a kernel run at once, if the host has this many threads."""
        return 1
