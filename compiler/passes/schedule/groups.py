"""Tile sizes for a product whose axes are too short alone, so that several make one edge."""

from __future__ import annotations

from collections.abc import Sequence

from ..sizes import Sizes
from .boundaries import Axis, Kernel

_CLASSES = (2, 3, 4, 8, 12, 16, 24, 32, 64, 128, 256)
"""A tile is sized for the least of these that holds an axis. It computes only what is there."""


def _class_of(axis: Axis, most: int, kernel: Kernel, typical: Sizes) -> int | None:
    length, classes = typical.of(axis.extent, kernel.root), [n for n in _CLASSES if n <= most]
    if not classes or not typical.is_known(axis.extent, kernel.root) or not length <= classes[-1]:
        return None
    while len(classes) > 1:
        half = len(classes) // 2
        classes = classes[:half] if length <= classes[half - 1] else classes[half:]
    return classes[0]


def grouped_sizes(
    axes: Sequence[Axis], short: int, edge: int, kernel: Kernel, typical: Sizes
) -> dict[Axis, int]:
    """If the last axis is shorter than `short`, it and those before it fill an edge."""
    *outer, last = axes
    if not outer or not (size := _class_of(last, short - 1, kernel, typical)):
        return {}
    sizes, room = {last: size}, edge // size
    for axis in reversed(outer):
        sizes[axis] = _class_of(axis, room // 2, kernel, typical) or 1 << room.bit_length() - 1
        room //= sizes[axis]
    return sizes
