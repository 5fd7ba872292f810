"""Memory that never changes, of which kernels keep packed copies. runtime/constants.h finds it."""

from __future__ import annotations

import ctypes
import weakref
from itertools import count

import numpy as np

from ...errors import Error
from ..addresses import address

MOST = 2**16
_LINE_BYTES, _SPARE_BYTES = 64, 2**16

_table = np.zeros((1 + MOST, 2), np.uint64)
"""How many rows have been used, and then in each a constant's start and end."""
_new_rows, _free_rows = count(1), list[int]()


def share_table(library: ctypes.CDLL) -> None:
    ctypes.c_void_p.in_dll(library, "kopt_constants").value = address(_table)


def _forget(row: int) -> None:
    _table[row, 1] = 0
    _free_rows.append(row)


def frozen_copy(array: np.ndarray) -> np.ndarray:
    """After it comes room for packed copies of twice its size, which is untouched until then."""
    size = array.nbytes + -array.nbytes % _LINE_BYTES
    room = 2 * size + _SPARE_BYTES
    whole = np.empty(size + room + 2 * _LINE_BYTES, np.uint8)
    own = whole[-address(whole) % _LINE_BYTES :]
    np.ndarray(array.shape, array.dtype, own)[...] = array
    np.ndarray(3, np.int64, own, size)[:] = room, 0, 0
    try:
        row = _free_rows.pop()
    except IndexError:
        row = next(_new_rows)
    if row > MOST:
        raise Error(f"at most {MOST} constants can exist at once")
    weakref.finalize(whole, _forget, row).atexit = False
    _table[row, 0] = address(own)
    _table[row, 1] = address(own) + size
    _table[0, 0] = max(_table[0, 0], row)
    # Not even `setflags` makes a view of this writable.
    return np.frombuffer(own[: array.nbytes].data.toreadonly(), array.dtype).reshape(array.shape)
