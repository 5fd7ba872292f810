"""Memory for large outputs. malloc would hand it to the system, which clears each page anew."""

from __future__ import annotations

import weakref
from collections import deque
from contextlib import suppress

import numpy as np

_LEAST, _MOST, _KEPT = 2**20, 2**25, 4
"""The bytes of a block that is kept, and how many are."""

_blocks: deque[tuple[np.ndarray, weakref.ref[np.ndarray]]] = deque(maxlen=_KEPT)
"""Each with its latest loan. Counts of references will not do: Dynamo's frame hook adds to them."""


def _lent(block: np.ndarray) -> np.ndarray:
    """NumPy's views all refer to the first array over a buffer, so the loan lasts as they do."""
    loan = np.frombuffer(block.data, np.uint8)
    _blocks.append((block, weakref.ref(loan)))
    return loan


def new_bytes(size: int) -> np.ndarray:
    if not _LEAST <= size <= _MOST + _LEAST:
        return np.empty(size, np.uint8)
    with suppress(IndexError):  # Another thread has taken the rest.
        for _ in range(len(_blocks)):
            block, loan = _blocks.popleft()
            if block.size == size and loan() is None:
                return _lent(block)
            _blocks.append((block, loan))
    return _lent(np.empty(size, np.uint8))
