"""Memory that DLPack has shared, which another library may write at any time.

An expression keeps the values that it was built on, so it reads a copy of such memory.
"""

from __future__ import annotations

from weakref import ref

import numpy as np

from ..frontends.lazy.storage import Storage
from ..frontends.lazy.views import View
from .realize import copy_of, lock, realize, save_readers
from .tracing import forbid_replay, tracing


def note_export(storage: Storage, array: np.ndarray) -> None:
    """The other library keeps `array` for as long as it has the memory."""
    with lock:
        save_readers([storage])
        storage.exports = (*(each for each in storage.exports if each() is not None), ref(array))


def is_exposed(storage: Storage) -> bool:
    """Whether its memory may be written behind the back of what is recorded now."""
    if not storage.exports or all(each() is None for each in storage.exports):
        return False
    if (trace := tracing.get()) and trace.can_replay and not trace.reaches_arrays:
        trace.exported.add(storage)  # Nothing can write it until the jitted function returns.
        return False
    return True


def snapshot(storage: Storage, view: View) -> tuple[Storage, View]:
    """A copy of what the view holds now."""
    forbid_replay()
    realize([storage])
    return copy_of(storage, view)
