"""What is noted while a jitted function runs."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ..frontends.lazy.storage import Storage, clock
from ..frontends.lazy.variables import Bindings
from ..frontends.lazy.views import View

if TYPE_CHECKING:
    from .launches import BoundAction


class Action(Protocol):
    """A launch, or a call to a kernel or an op."""

    views: list[View]
    overwritten: Sequence[int]
    """The views that must be written wholly or not at all."""

    def outline(self, bindings: Bindings) -> Any:
        """What it does, apart from its views."""

    @staticmethod
    def operand(view: View, memory: np.ndarray) -> Any: ...

    def bind(self, operands: list[Any], threads: int) -> BoundAction: ...


@dataclass
class Trace:
    """What happens during one call of a jitted function."""

    began: int = field(default_factory=clock.__next__)
    actions: list[tuple[Action, list[Storage]]] = field(default_factory=list)
    """Each with the storages of its views, and then those that it makes."""
    written: set[Storage] = field(default_factory=set)
    exported: set[Storage] = field(default_factory=set)
    """Those that it used as they lie, although another library shares them."""
    can_replay: bool = True
    reaches_arrays: bool = False
    is_in_call: bool = False
    """Whether a call that is being recorded is what reads memory, and not the function."""


tracing: ContextVar[Trace | None] = ContextVar("tracing", default=None)


def forbid_replay() -> None:
    if (trace := tracing.get()) and not trace.is_in_call:
        trace.can_replay = False
