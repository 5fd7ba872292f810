"""Ctrl-C during a long call. runtime/watch.h is the native half."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from ..cores import at_fork

INTERRUPTED = -3
"""What a call returns when a signal's handler has raised."""

_FUNCTIONS = (
    *("PyThread_get_thread_ident", "PyGILState_Ensure", "PyGILState_Release"),
    *("PyErr_CheckSignals", "PyErr_Fetch", "PyErr_Restore"),
)
_main_thread = ctypes.c_ulong(threading.main_thread().ident or 0)


def _note_fork() -> None:
    """Whichever thread forks is the child's main one."""
    _main_thread.value = threading.get_ident()


at_fork(after_in_child=_note_fork)


@cache
def native_half() -> str:
    return (Path(__file__).parent / "runtime" / "watch.h").read_text(encoding="utf-8")


def watch(library: ctypes.CDLL) -> Callable[[], None]:
    """Let a library's loops run the handlers. Gives a function that raises what one has raised."""
    table = (ctypes.c_void_p * (1 + len(_FUNCTIONS))).in_dll(library, "kopt_python")
    functions = (ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p) for name in _FUNCTIONS)
    table[:] = [ctypes.addressof(_main_thread), *functions]
    return ctypes.PYFUNCTYPE(None)(("kopt_raise_again", library))
