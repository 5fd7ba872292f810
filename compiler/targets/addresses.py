"""Where arrays lie in memory, and which of them overlap."""

from collections.abc import Mapping
from ctypes import c_size_t
from dataclasses import dataclass, field

import numpy as np

from .devices import DeviceArray

_word_at = c_size_t.from_address
_DATA_FIELD = object.__basicsize__
"""In NumPy's C interface, the pointer is what follows the header that all objects have."""


def address(array: np.ndarray) -> int:
    """At a tenth of the cost of `array.ctypes`."""
    return _word_at(id(array) + _DATA_FIELD).value


def byte_range(start: int, array: np.ndarray | DeviceArray) -> tuple[int, int]:
    """The addresses that an array covers, if its first element is at `start`."""
    if not array.size:
        return start, start
    steps = [(size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)]
    below, above = sum(n for n in steps if n < 0), sum(n for n in steps if n > 0)
    return start + below, start + above + array.itemsize


@dataclass
class Region:
    """A run of bytes, with the numbers of the arrays that lie in it."""

    low: int
    high: int
    numbers: list[int] = field(default_factory=list)


def regions_of(arrays: Mapping[int, np.ndarray]) -> list[Region]:
    regions: list[Region] = []
    for (low, high), number in sorted((byte_range(address(x), x), n) for n, x in arrays.items()):
        if not regions or low >= regions[-1].high:
            regions.append(Region(low, high))
        regions[-1].high = max(regions[-1].high, high)
        regions[-1].numbers.append(number)
    return regions
