"""The memory that a call takes, by the process's resident pages, so that every library counts."""

from __future__ import annotations

import ctypes
import gc
import mmap
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event, Thread
from typing import Any

_SAMPLE_SECONDS = 5e-4


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def peak_megabytes() -> int:
    """Of this process alone. `ru_maxrss` starts from that of its parent."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) >> 10


def bytes_beyond_results(run: Callable[[], Sequence[Any]]) -> int:
    """At the peak of a call that has been made before, and so compiles nothing."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Or the call could use freed pages that are still resident.
    samples, is_done = [_resident_bytes()], Event()

    def watch() -> None:
        while not is_done.wait(_SAMPLE_SECONDS):
            samples.append(_resident_bytes())

    (watcher := Thread(target=watch)).start()
    try:
        results = run()
    finally:
        is_done.set()
        watcher.join()
    peak = max(*samples, _resident_bytes())
    return max(0, peak - samples[0] - sum(each.nbytes for each in results))
