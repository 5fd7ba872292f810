"""What has been worked out from layouts, kept up to a number of bytes."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from typing import Any, TypeVar
from weakref import ref

_T = TypeVar("_T")

MOST_BYTES = 2**28
_MOST_ENTRIES = 256

# No lock, since a dying layout calls in at any time. Each step on the dict is atomic.
_entries = OrderedDict[Hashable, tuple[Any, int]]()
"""Each value and the bytes that it holds, from the least recently used."""
_watched: list[ref[Any]] = []


def _bytes_of(thing: Any) -> int:
    return sum(map(_bytes_of, thing)) if isinstance(thing, tuple) else getattr(thing, "nbytes", 0)


def _trim(spared: int = 0) -> bool:
    """Forget the oldest entries, but for the last few. Whether the rest are within the bounds."""
    sizes = [size for _, size in list(_entries.values())]
    excess = sum(sizes) - MOST_BYTES
    with suppress(KeyError):
        while len(_entries) > spared and (excess > 0 or len(_entries) > _MOST_ENTRIES):
            excess -= _entries.popitem(last=False)[1][1]
    return excess <= 0


class Memo:
    """One call's use of the cache, for the layouts as its user gave them.

    What the latest call needs may exceed the bound for as long as those live. Otherwise a call
    with large tables would never be warm.
    """

    def __init__(self, given: Iterable[object]) -> None:
        self._given, self._used = given, 0

    def get(self, work_out: Callable[..., _T], *arguments: Hashable) -> _T:
        key, self._used = (work_out, arguments), self._used + 1
        if entry := _entries.pop(key, None):
            _entries[key] = entry
            return entry[0]
        _trim(self._used - 1)
        value = work_out(*arguments)
        _entries[key] = value, _bytes_of((arguments, value))
        if not _trim(self._used):
            try:
                _watched[:] = [ref(layout, lambda _: _trim()) for layout in self._given]
            except TypeError:  # The end of a list cannot be seen.
                _trim()
        return value
