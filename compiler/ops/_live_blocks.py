"""The table of the key blocks that each block of queries attends to."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from ..dialects.frozen import frozen
from ..errors import Error, is_positive_integer
from ..frontends.sparse.layouts import Layout
from ..runtime import arrays

Table = tuple[np.ndarray, np.ndarray]
"""For each head and block of queries, a range of positions; and at those, the key blocks."""


@lru_cache(64)
def _table(
    layout: Layout, edge: int, shape: tuple[int, int, int], is_causal: bool, window: int
) -> Table:
    """Blocks that the causal mask or the window hides wholly are left out."""
    heads, queries, keys = shape
    first_query = np.arange(0, queries, edge)[:, None] + (keys - queries)
    first_key = np.arange(0, keys, edge)
    is_live = layout.array & (first_query - np.minimum(first_key + edge - 1, keys - 1) < window)
    if is_causal:
        is_live &= first_key < first_query + edge
    is_live = np.broadcast_to(is_live, (heads, *is_live.shape[-2:]))
    counts = is_live.sum(axis=2, dtype=np.int64)
    stops = counts.cumsum().reshape(counts.shape)
    bounds = np.stack([stops - counts, stops], axis=2)
    return frozen(bounds), frozen(is_live.nonzero()[2].astype(np.int64))


def live_blocks(
    layout: Any, block: Any, shape: tuple[int, int, int], is_causal: bool, window: int
) -> tuple[int, Table]:
    """The blocks' edge and the table, for a `shape` of heads, queries and keys."""
    if not is_positive_integer(block) or int(block) > 2**31:
        raise Error(
            f"a layout needs block, the edge of its blocks, as a positive integer, not {block!r}"
        )
    edge = int(block)
    expected = (shape[0], -(-shape[1] // edge), -(-shape[2] // edge))
    given = None if layout is None else arrays.view(layout, "layout")
    if given is None or given.shape not in (expected, (1, *expected[1:]), expected[1:]):
        problem = "is missing" if given is None else f"has shape {given.shape}"
        raise Error(
            f"layout {problem}, but blocks of {edge} need "
            f"(heads, query blocks, key blocks) = {expected}"
        )
    return edge, _table(Layout.of(given, "layout"), edge, shape, is_causal, window)
