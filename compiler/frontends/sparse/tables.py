"""The tables that drive a `sparse.einsum`, built from its layouts by sorting and joining."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce

import numpy as np

from ...dialects.frozen import frozen
from ...dialects.sparse_patterns import Expression, block_letters
from .layouts import Layout

Rows = dict[str | int, np.ndarray]
"""Columns of one length: block coordinates by letter, and positions by a tensor's number."""

_GROUP = -1
_REMEMBERED_TABLES = 64


def _live_blocks(letters: Sequence[str], is_live: np.ndarray, name: int) -> Rows:
    coordinates = np.argwhere(is_live)
    return {**dict(zip(letters, coordinates.T, strict=True)), name: np.arange(len(coordinates))}


def _keys(rows: Rows, letters: Sequence[str], counts: Mapping[str, int]) -> np.ndarray:
    start = np.zeros_like(next(iter(rows.values())))
    return reduce(lambda key, letter: key * counts[letter] + rows[letter], letters, start)


def _joined(left: Rows, right: Rows, counts: Mapping[str, int]) -> Rows:
    """Every pair of rows that agree on the letters that both have, in the order of `left`."""
    shared = [letter for letter in counts if letter in left and letter in right]
    ours, theirs = _keys(left, shared, counts), _keys(right, shared, counts)
    order = np.argsort(theirs, kind="stable")
    first, stop = (np.searchsorted(theirs[order], ours, side) for side in ("left", "right"))
    matches = stop - first
    from_left = np.repeat(np.arange(len(ours)), matches)
    from_right = order[np.arange(len(from_left)) + (stop - matches.cumsum())[from_left]]
    return {key: column[from_right] for key, column in right.items()} | {
        key: column[from_left] for key, column in left.items()
    }


def _tasks(panels: np.ndarray, costs: np.ndarray, pieces: int) -> np.ndarray:
    """Runs of groups that share a panel, cut further so that each has about the same work."""
    shares = (costs.cumsum() - costs) * pieces // max(1, costs.sum())
    firsts = np.flatnonzero(np.diff(panels, prepend=-1) | np.diff(shares, prepend=-1))
    return np.stack([firsts, np.append(firsts, len(costs))[1:]], axis=1)


def _table(columns: Sequence[np.ndarray], length: int) -> np.ndarray:
    return np.array(columns, np.int64).reshape(len(columns), length).T.copy()


@lru_cache(_REMEMBERED_TABLES)
def build_tables(
    expression: Expression, layouts: tuple[Layout | None, ...], pieces: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tasks, the groups and the terms. There are `pieces` tasks or more, if groups allow."""
    counts: dict[str, int] = {}
    packed: dict[int, Rows] = {}
    for number, (pattern, layout) in enumerate(zip(expression.patterns, layouts, strict=True)):
        if layout:
            counts.update(zip(block_letters(pattern), layout.shape, strict=True))
            packed[number] = _live_blocks(block_letters(pattern), layout.array, number)
    result = len(expression.operands)
    kept = [letter for letter in expression.group_columns if isinstance(letter, str)]
    groups = packed.pop(result, None) or _live_blocks("", np.ones((), bool), result)
    for letter in (letter for letter in kept if letter not in groups):
        groups = _joined(groups, {letter: np.arange(counts[letter])}, counts)
    of_panel = expression.operands[expression.panel[0]] if expression.panel else ""
    panels = _keys(groups, [letter for letter in kept if letter in of_panel], counts)
    order = np.argsort(panels, kind="stable")
    groups = {key: column[order] for key, column in groups.items()} | {
        _GROUP: np.arange(len(order))
    }
    terms = groups
    if packed:
        terms = _joined(groups, reduce(lambda a, b: _joined(a, b, counts), packed.values()), counts)
    ends = np.searchsorted(terms[_GROUP], np.arange(len(order) + 1))
    group_columns = [ends[:-1], ends[1:], *(groups[key] for key in expression.group_columns)]
    return (
        frozen(_tasks(panels[order], np.diff(ends) + 1, pieces)),
        frozen(_table(group_columns, len(order))),
        frozen(_table([terms[key] for key in expression.term_columns], ends[-1])),
    )
