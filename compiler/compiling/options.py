"""A target, and what a user may decide in place of the compiler."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..targets.base import Form, Target

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp
    from xdsl.passes import ModulePass


@dataclass(frozen=True)
class Options:
    target: Target
    chunk: int | None = None
    form: Form | None = None
    first: tuple[ModulePass, ...] = ()
    """Passes to run before the target's."""
    observer: Callable[[ModulePass, ModuleOp], None] | None = None
    tiles: tuple[tuple[str, int], ...] = ()
    """Sizes to put in place of those that the `schedule` pass picks, by their loops' names."""

    @property
    def key(self) -> str | None:
        """Equal only for options that lower alike. None if they watch, or run users' code."""
        if self.first or self.observer or not type(self.target).__module__.startswith("kopt."):
            return None
        return repr((self.target.fingerprint(), self.chunk, self.form, self.tiles))
