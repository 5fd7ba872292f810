"""Memory that DLPack has shared, which another library may write at any time.

An expression keeps the values that it was built on, so it reads a copy of such memory.
"""

from __future__ import annotations

from weakref import ref

import numpy as np

from ..frontends.lazy.storage import Read, Storage
from ..frontends.lazy.views import View
from .realize import allocate, forbid_replay, lock, realize, tracing


def detach_readers(storage: Storage) -> None:
    """Give the expressions that still read a storage a copy of it."""
    with lock:
        if (readers := storage.readers and storage.readers()) and storage.memory is not None:
            memory = allocate(storage.shape, storage.dtype, {})
            memory[:] = storage.memory
            readers.copy = Storage(storage.shape, storage.dtype, memory, done=storage.done)
            storage.readers = None


def note_export(storage: Storage, array: np.ndarray) -> None:
    """The other library keeps `array` for as long as it has the memory."""
    with lock:
        detach_readers(storage)
        storage.exports = (*(each for each in storage.exports if each() is not None), ref(array))


def is_exposed(storage: Storage) -> bool:
    """Whether its memory may be written behind the back of what is recorded now."""
    if not storage.exports or all(each() is None for each in storage.exports):
        return False
    if (trace := tracing.get()) and trace.can_replay and not trace.reaches_arrays:
        trace.exported.add(storage)  # Nothing can write it until the jitted function returns.
        return False
    return True


def read_copy(storage: Storage, view: View) -> Read:
    """A read of what the view holds now."""
    forbid_replay()
    realize([storage])
    assert storage.memory is not None
    varying = view.varying
    source = view.arranged(varying)
    memory, dense = allocate(source.shape, storage.dtype, {}), View.whole(source.shape)
    dense.at({}).onto(memory)[...] = source.at({}).onto(storage.memory)
    order = [varying.index(axis) if axis in varying else None for axis in range(len(view.shape))]
    copy = Storage(source.shape, storage.dtype, memory)
    return Read(copy, 0, dense.arranged(order).expanded(view.shape))
