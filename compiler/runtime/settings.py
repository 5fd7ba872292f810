"""The target and the thread count that a call uses."""

from __future__ import annotations

import os
import warnings
from typing import TYPE_CHECKING

from ..errors import Error, user_frame

if TYPE_CHECKING:
    from ..targets import Target

MAX_THREADS = 1024

_is_forked = False


def _note_fork() -> None:
    global _is_forked
    _is_forked = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def thread_count() -> int:
    if _is_forked:
        return 1  # OpenMP's workers do not survive a fork, and waiting for them would hang.
    chosen = os.environ.get("KOPT_THREADS", "").strip()
    if not chosen:
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
    if not chosen.isdecimal() or not 1 <= int(chosen) <= MAX_THREADS:
        raise Error(f"KOPT_THREADS must be a number from 1 to {MAX_THREADS}, not '{chosen}'")
    return int(chosen)


def find_target(name: str | None) -> Target:
    """The named target, or that of KOPT_TARGET, or else `c` if there is a compiler for it."""
    from ..targets import TARGETS
    from ..targets.c.toolchain import find_compiler

    if name is None:
        name = os.environ.get("KOPT_TARGET", "").strip() or None
    if name is None:
        name = "c" if find_compiler() else "numpy"
        if name != "c":
            message = "no C compiler was found, so kopt uses its slower numpy target"
            warnings.warn(message, stacklevel=user_frame()[1])
    if not isinstance(name, str) or name not in TARGETS:
        raise Error(f"there is no target {name!r}: use {' or '.join(map(repr, TARGETS))}")
    return TARGETS[name]
