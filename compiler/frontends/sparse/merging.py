"""Neighbouring axes of a dense einsum as one, where the strides of all its arrays allow."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from math import prod

import numpy as np


def _runs_on(pair: str, pattern: str, array: np.ndarray) -> bool:
    counts = tuple(map(pattern.count, pair))
    if counts != (1, 1) or (axis := pattern.find(pair)) < 0:
        return counts == (0, 0)
    return array.strides[axis] == array.shape[axis + 1] * array.strides[axis + 1]


def merged(
    patterns: Sequence[str], arrays: Sequence[np.ndarray]
) -> tuple[tuple[str, ...], list[np.ndarray]]:
    """The patterns without the letters that continue the one before, and views that fit them."""
    pairs = {"".join(pair) for pattern in patterns for pair in pairwise(pattern)}
    tensors = list(zip(patterns, arrays, strict=True))
    inner = {pair[1] for pair in pairs if all(_runs_on(pair, *each) for each in tensors)}
    views: list[np.ndarray] = []
    for pattern, array in tensors:
        starts = [axis for axis, letter in enumerate(pattern) if letter not in inner]
        runs = pairwise([*starts, len(pattern)])
        views.append(array.reshape([prod(array.shape[first:stop]) for first, stop in runs]))
    return tuple("".join(x for x in pattern if x not in inner) for pattern in patterns), views
