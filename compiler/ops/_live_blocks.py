"""The table of the key blocks that each block of queries attends to."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..dialects.frozen import frozen
from ..errors import Error, is_positive_integer
from ..frontends.sparse.layouts import Layout
from ..frontends.sparse.memo import Memo
from ..runtime import arrays

Table = tuple[np.ndarray, np.ndarray]
"""For each head and block of queries, a range of positions; and at those, the key blocks."""


def _table(
    layout: Layout, edge: int, shape: tuple[int, int, int], is_causal: bool, window: int
) -> Table:
    """Blocks that the causal mask or the window hides wholly are left out."""
    heads, queries, keys = shape
    first_query = np.arange(0, queries, edge)[:, None] + (keys - queries)
    first_key = np.arange(0, keys, edge)
    is_live = layout.array & (first_query - window < np.minimum(first_key + edge - 1, keys - 1))
    if is_causal:
        is_live &= first_key < first_query + edge
    counts = is_live.sum(axis=-1, dtype=np.int64)
    stops = counts.cumsum().reshape(counts.shape)
    # Heads that have one layout share its key blocks.
    bounds = np.broadcast_to(np.stack([stops - counts, stops], -1), (heads, len(first_query), 2))
    columns = np.flatnonzero(is_live).astype(np.int64, copy=False)
    columns %= max(1, len(first_key))
    return frozen(bounds.copy()), frozen(columns)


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
    read = Layout.of(given, "layout")
    return edge, Memo([layout]).get(_table, read, edge, shape, is_causal, window)
