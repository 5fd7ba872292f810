"""What is noted while a jitted function runs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ..compiling.jobs import Job
from ..frontends.lazy.history import History, Leaf
from ..frontends.lazy.storage import Storage, clock
from ..frontends.lazy.variables import Bindings
from ..frontends.lazy.views import View
from .scripts import Script


class Action(Protocol):
    """A launch, or a call to a kernel or an op."""

    views: list[View]

    def summary(self, bindings: Bindings) -> Any:
        """What it does, apart from its views."""

    def write_guards(self, script: Script, bindings: Bindings, threads: int) -> None:
        """The lines that decline a replay for which `write` would write otherwise."""

    def write(
        self, script: Script, memories: Sequence[str], bindings: Bindings, threads: int
    ) -> None:
        """`memories` names those of its views, and then those that it makes."""


@dataclass
class Trace:
    """What happens during one call of a jitted function."""

    began: int = field(default_factory=clock.__next__)
    actions: list[tuple[Action, list[Storage]]] = field(default_factory=list)
    """Each with the storages of its views, and then those that it makes."""
    written: dict[Storage, None] = field(default_factory=dict)
    """In order, so that equal calls give equal programs."""
    exported: set[Storage] = field(default_factory=set)
    """Those that it used as they lie, although another library shares them."""
    grads: dict[Leaf, Any] = field(default_factory=dict)
    """The leaves whose `grad` it has set, with the one that each had before."""
    spent: list[History] = field(default_factory=list)
    """What `backward` has used, and was not told to retain."""
    can_replay: bool = True
    reaches_arrays: bool = False
    is_in_call: bool = False
    """Whether a call that is being recorded is what reads memory, and not the function."""
    saved: dict[Storage, np.ndarray] | None = None
    """For a call that is only looked at: what the older storages held before it wrote them."""
    jobs: list[Job] = field(default_factory=list)
    """The programs of such a call."""

    def save(self, storages: Iterable[Storage]) -> None:
        for storage in (each for each in storages if not each.is_constant):
            if self.saved is not None and storage.born < self.began and storage.memory is not None:
                self.saved[storage] = self.saved.get(storage, storage.memory).copy()


tracing: ContextVar[Trace | None] = ContextVar("tracing", default=None)


def forbid_replay() -> None:
    if (trace := tracing.get()) and not trace.is_in_call:
        trace.can_replay = False
