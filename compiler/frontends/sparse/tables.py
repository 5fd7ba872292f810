"""The tables that drive a `sparse.einsum`, built from its layouts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...dialects.frozen import frozen
from ...dialects.sparse_patterns import Expression, block_letters
from .joins import Blocks, pairs, triples
from .layouts import Layout


def _result_blocks(expression: Expression, layouts: Sequence[Layout | None]) -> Blocks:
    """The live ones, at every place along the letters that only an operand is packed along."""
    extents: dict[str, int] = {}
    for pattern, layout in zip(expression.patterns, layouts, strict=True):
        extents.update(zip(block_letters(pattern), layout.shape if layout else (), strict=True))
    own = block_letters(expression.result)
    added = [x for x in expression.group_columns if isinstance(x, str) and x not in own]
    is_live = layouts[-1].array if layouts[-1] else np.ones((), bool)
    shape = (*is_live.shape, *(extents[letter] for letter in added))
    return Blocks.of([*own, *added], np.broadcast_to(is_live[(..., *[None] * len(added))], shape))


def _products(groups: Blocks, factors: Sequence[Blocks]) -> list[np.ndarray]:
    """For each term its group, and then the position of each factor, sorted in that order.

    So the order of a sum does not depend on how its terms were found.
    """
    if not factors:
        return [np.arange(groups.count)]
    sets = (groups, *factors)
    columns = [[np.zeros(0, np.min_scalar_type(-1 - each.count))] for each in sets]
    for found in triples(*sets) if factors[1:] else pairs(*sets):
        for pieces, positions in zip(columns, found, strict=True):
            pieces.append(positions.astype(pieces[0].dtype))
    whole = [np.concatenate(columns.pop(0)) for _ in sets]
    # Terms that differ only in the second factor are found in its order.
    keys = whole[0].astype(np.int64)
    keys *= factors[0].count
    keys += whole[1]
    order = np.argsort(keys, kind="stable")
    del keys
    return [whole.pop(0)[order] for _ in sets]


def _terms(
    expression: Expression, groups: Blocks, factors: Mapping[int, Blocks]
) -> tuple[np.ndarray, np.ndarray]:
    """The table of terms, and where those of each group start, with the end of the last."""
    of_group, *rest = _products(groups, list(factors.values()))
    bounds = np.searchsorted(of_group, np.arange(groups.count + 1, dtype=of_group.dtype))
    del of_group
    positions = dict(zip(factors, rest, strict=True))
    table = np.empty((bounds[-1], len(expression.term_columns)), np.int64)
    for column, key in zip(table.T, expression.term_columns, strict=True):
        if isinstance(key, int):
            column[:] = positions[key]
        else:
            number = next(number for number in factors if key in factors[number].extents)
            column[:] = factors[number].columns[key][positions[number]]
    return table, bounds


def _tasks(panels: np.ndarray, costs: np.ndarray, pieces: int) -> np.ndarray:
    """Runs of groups that share a panel, cut further so that each has about the same work."""
    shares = (costs.cumsum() - costs) * pieces // max(1, costs.sum())
    firsts = np.flatnonzero(np.diff(panels, prepend=-1) | np.diff(shares, prepend=-1))
    return np.stack([firsts, np.append(firsts, len(costs))[1:]], axis=1)


def build_tables(
    expression: Expression, layouts: tuple[Layout | None, ...], pieces: int
) -> tuple[np.ndarray, ...]:
    """The tasks, the groups and the terms. There are `pieces` tasks or more, if groups allow."""
    groups = _result_blocks(expression, layouts)
    of_panel = expression.operands[expression.panel[0]] if expression.panel else ""
    panel_letters = [x for x in expression.blocked if x in groups.extents and x in of_panel]
    order = np.argsort(groups.keys(panel_letters), kind="stable")
    groups = groups.taken(order)
    factors = {
        number: Blocks.of(block_letters(expression.operands[number]), layout.array)
        for number, layout in enumerate(layouts[:-1])
        if layout
    }
    terms, bounds = _terms(expression, groups, factors)
    repeats = groups.cells([x for x in groups.extents if x not in block_letters(expression.result)])
    columns = [
        groups.columns[key] if isinstance(key, str) else order // max(1, repeats)
        for key in expression.group_columns
    ]
    return (
        frozen(_tasks(groups.keys(panel_letters), np.diff(bounds) + 1, pieces)),
        frozen(np.stack([bounds[:-1], bounds[1:], *columns], axis=1, dtype=np.int64)),
        frozen(terms),
    )
