"""The target and the thread count that a call uses."""

from __future__ import annotations

import os
import re
import sys
import warnings
from collections.abc import Hashable, Iterable

from ..errors import BadTypeError, Error, user_frame
from ..targets import C, NumPy, Target, cores, parse_target
from ..targets.c.toolchain import find_compiler
from ..targets.devices import DeviceArray

MAX_THREADS = 1024
_CACHE_MEGABYTES = 512

# `os.environ.get` takes longer than a small kernel, so a warm call reads the dictionary behind it.
_variable = os.environ._data.get  # pyright: ignore[reportAttributeAccessIssue]
_THREADS, _TARGET, _COMPILER, _PATH = map(
    os.environ.encodekey, ("KOPT_THREADS", "KOPT_TARGET", "CC", "PATH")
)
_thread_counts: dict[Hashable, int] = {}
_is_worker = cores.was_forked() or "--multiprocessing-fork" in sys.orig_argv
# A fork may have come before this import, and after another library had started OpenMP's threads.
_is_forked = cores.was_forked() and bool(cores.openmp_libraries())


def _note_fork() -> None:
    global _is_forked
    _is_forked = True
    _thread_counts.clear()


cores.at_fork(after_in_child=_note_fork)


def _number(name: str, most: int) -> int | None:
    if not (chosen := os.environ.get(name, "").strip()):
        return None
    if not chosen.isdecimal() or len(chosen) > 20 or not 1 <= int(chosen) <= most:
        raise Error(f"{name} must be a number from 1 to {most}, not '{chosen}'")
    return int(chosen)


def _openmp_threads() -> int | None:
    """As OpenMP does, this takes the first of a list, and passes over what is no number."""
    asked = re.fullmatch(r"\s*([1-9]\d{0,9})\s*(,.*)?", os.environ.get("OMP_NUM_THREADS", ""))
    return int(asked[1]) if asked else None


def _count_threads(of_torch: int | None) -> int:
    if _is_forked:
        return 1  # OpenMP's workers do not survive a fork, and waiting for them would hang.
    asked = _number("KOPT_THREADS", MAX_THREADS) or (not of_torch and _openmp_threads())
    count = asked or min(of_torch or cores.allowed_cores(), cores.quota_cores() or MAX_THREADS)
    return min(count, MAX_THREADS)


def thread_count() -> int:
    setting = _variable(_THREADS)
    if not setting and _is_worker and (torch := sys.modules.get("torch")):
        setting = torch.get_num_threads()  # A DataLoader sets it well after the worker's start.
    return _thread_counts.get(setting) or _thread_counts.setdefault(
        setting, _count_threads(setting if isinstance(setting, int) else None)
    )


def cache_bytes() -> int:
    return (_number("KOPT_CACHE_MB", 2**30) or _CACHE_MEGABYTES) * 2**20


def target_settings() -> Hashable:
    """All that `find_target` depends on, cheaply."""
    return _variable(_TARGET), _variable(_COMPILER), _variable(_PATH)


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
