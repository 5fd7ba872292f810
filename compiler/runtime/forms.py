"""When a call has too few outer iterations for the workers, so that its scans must be split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..dialects.graph import Extent

_LEAST_LENGTH, _LEAST_ELEMENTS = 1024, 2**17
_ROWS_PER_WORKER = 64
_EXTRA_WORK = 1.5
"""The parallel form summarises most slices twice."""


def is_worth_splitting(points: int, length: int, elements: int, workers: int) -> bool:
    """For `points` independent pieces of work, each of which goes along an axis of this length."""
    is_long = length >= _LEAST_LENGTH and elements >= _LEAST_ELEMENTS
    return is_long and points * _EXTRA_WORK <= workers


class ScanSizes(NamedTuple):
    outer: list[Extent]
    """The parallel loops around it."""
    length: Extent
    sources: list[Sequence[Extent]]
    rows: list[Extent]
    """The extents that all parts of a fold's summary have. Workers can share those too."""

    def wants_splitting(self, sizes: Mapping[str, int], workers: int) -> bool:
        def known(extents: Sequence[Extent]) -> list[int]:
            return [sizes[extent] if isinstance(extent, str) else extent for extent in extents]

        try:
            rows = -(-min(known(self.rows), default=1) // _ROWS_PER_WORKER)
            points, length = prod(known(self.outer)) * rows, known([self.length])[0]
            elements = sum(prod(known(shape)) for shape in self.sources)
        except KeyError:  # The kernel computes one of the extents itself.
            return False
        return is_worth_splitting(points, length, elements, workers)
