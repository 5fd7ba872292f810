"""The target and the thread count that a call uses."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable

from ..errors import BadTypeError, Error, user_frame
from ..targets import C, NumPy, Target, parse_target
from ..targets.c.toolchain import find_compiler
from ..targets.devices import DeviceArray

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
    if name is None:
        name = os.environ.get("KOPT_TARGET", "").strip() or None
    if name is not None:
        return parse_target(name if isinstance(name, str) else repr(name))
    if find_compiler():
        return C(is_default=True)
    message = "no C compiler was found, so kopt uses its slower numpy target"
    warnings.warn(message, stacklevel=user_frame()[1])
    return NumPy(is_default=True)


def target_for(arguments: Iterable[object], target: Target) -> Target:
    """The target that runs a call: a default one gives way to that of a device's tensors."""
    for array in arguments:
        if isinstance(array, DeviceArray) and array.target != target.name:
            if not target.is_default:
                raise BadTypeError(
                    f"the target {target.name} cannot read tensors that are on this device: "
                    f"use the target {array.target}, or move them to the CPU"
                )
            target = parse_target(array.target)
    return target
