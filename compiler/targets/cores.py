"""What the system says of this process: the cores that it may use, and how it came to be."""

from __future__ import annotations

import ctypes
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

_PROCESS = Path("/proc/self")
_FORKED_WITH_NO_EXEC = 0x40
"""Linux's PF_FORKNOEXEC."""
_BINDING_VARIABLES = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")

at_fork: Callable[..., None] = getattr(os, "register_at_fork", lambda **_: None)
"""Windows has no fork."""


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def was_forked() -> bool:
    """Whether this process is a copy of its parent, and no new program."""
    fields = _read(_PROCESS / "stat").rpartition(")")[2].split()
    return len(fields) > 6 and bool(int(fields[6]) & _FORKED_WITH_NO_EXEC)


def openmp_libraries() -> set[str]:
    """Those that are loaded. Wheels bring their own, under names such as libgomp-a34b3233.so.1."""
    return set(re.findall(r"(?m) (/.*/lib[gi]?omp5?[-.][^/\n]*)$", _read(_PROCESS / "maps")))


def allowed_cores() -> int:
    """Told to bind its threads, OpenMP pins the first to one core, and only it knows the rest."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()]
    for path in openmp_libraries() if any(map(os.environ.get, _BINDING_VARIABLES)) else ():
        with suppress(OSError, AttributeError):
            counts.append(ctypes.CDLL(path).omp_get_num_procs())
    return max(count or 1 for count in counts)


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)


def _cpu_groups() -> Iterator[Path]:
    """The folder of this process's cgroup, and those of the groups around it, in either version."""
    lines = re.findall(r"(?m)^\d+:([^:\n]*):(.*)", _read(_PROCESS / "cgroup"))
    groups = {name: Path(path) for names, path in lines for name in names.split(",")}
    mounts = r"(?m)^\S+ \S+ \S+ (\S+) (\S+) .* - cgroup(2?) \S+ (\S+)"
    for root, folder, is_unified, options in re.findall(mounts, _read(_PROCESS / "mountinfo")):
        group = groups.get("" if is_unified else "cpu")
        if group and (is_unified or "cpu" in options.split(",")):
            # A container may have its own group mounted as the root.
            root = _unescaped(root)
            inner = group.relative_to(root) if group.is_relative_to(root) else Path()
            yield from (_unescaped(folder) / each for each in (inner, *inner.parents))


def quota_cores() -> int | None:
    """The cores' worth of time that the strictest cgroup gives, rounded up."""
    counts: list[int] = []
    for group in _cpu_groups():
        files = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        limit = " ".join(_read(group / name) for name in files)
        if match := re.match(r"\s*([1-9]\d*)\s+([1-9]\d*)", limit):
            counts.append(-(-int(match[1]) // int(match[2])))
    return min(counts, default=None)


def usable_cores() -> int:
    return min(allowed_cores(), quota_cores() or sys.maxsize)
