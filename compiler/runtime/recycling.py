"""Memory for large outputs. malloc would hand it to the system, which clears each page anew."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from sys import getrefcount

import numpy as np

_LEAST, _MOST, _KEPT = 2**20, 2**25, 4
"""The bytes of a block that is kept, and how many are."""

_blocks: deque[np.ndarray] = deque(maxlen=_KEPT)


def _references(block: np.ndarray) -> int:
    return getrefcount(block)


def _unused() -> int:
    block = np.empty(0)
    return _references(block)


_UNUSED = _unused()


def new_bytes(size: int) -> np.ndarray:
    """Every view of a block refers to it, so one that nothing refers to can serve again."""
    if not _LEAST <= size <= _MOST + _LEAST:
        return np.empty(size, np.uint8)
    with suppress(IndexError):  # Another thread has taken the rest.
        for _ in range(len(_blocks)):
            block = _blocks.popleft()
            is_free = block.size == size and _references(block) == _UNUSED
            _blocks.append(block)
            if is_free:
                return block
    _blocks.append(block := np.empty(size, np.uint8))
    return block
