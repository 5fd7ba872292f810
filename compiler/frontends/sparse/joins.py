"""Joining sets of blocks on their letters, a piece at a time, so that no join is held whole."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod

import numpy as np

_WORD = np.dtype("<u8")
_BITS = 64
_PIECE = 2**13
"""Items that are worked on at once. Each may be a word, which stands for up to 64 blocks."""


@dataclass(frozen=True)
class Blocks:
    """Some blocks of a grid. A block is known by its position in the columns."""

    count: int
    columns: Mapping[str, np.ndarray]
    """The blocks' coordinates along each letter."""
    extents: Mapping[str, int]

    @staticmethod
    def of(letters: Sequence[str], is_live: np.ndarray) -> Blocks:
        """In row-major order, as in a packed tensor."""
        rest, columns = np.flatnonzero(is_live), dict[str, np.ndarray]()
        count, extents = len(rest), dict(zip(letters, is_live.shape, strict=True))
        for letter, extent in reversed(extents.items()):
            rest, column = np.divmod(rest, max(1, extent))
            columns[letter] = column.astype(np.min_scalar_type(-1 - extent))
        return Blocks(count, columns, extents)

    def cells(self, letters: Sequence[str]) -> int:
        return prod(self.extents[letter] for letter in letters)

    def keys(self, letters: Sequence[str]) -> np.ndarray:
        """Each block's row-major place in the grid of these letters."""
        keys = np.zeros(self.count, np.int64)
        for letter in letters:
            keys *= self.extents[letter]
            keys += self.columns[letter]
        return keys

    def shared(self, other: Blocks) -> list[str]:
        return [letter for letter in self.extents if letter in other.extents]

    def taken(self, order: np.ndarray) -> Blocks:
        return Blocks(len(order), {x: at[order] for x, at in self.columns.items()}, self.extents)


def _in_ranges(first: np.ndarray, stop: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every number of every range, after which range it is in."""
    ends = (stop - first).cumsum()
    total = int(ends[-1]) if len(ends) else 0
    for low in range(0, total, _PIECE):
        high = min(total, low + _PIECE)
        begin, last = np.searchsorted(ends, [low, high - 1], "right")
        lengths = np.diff(np.minimum(ends[begin : last + 1], high), prepend=low)
        which = np.repeat(np.arange(begin, last + 1), lengths)
        yield which, np.arange(low, high) + (stop[which] - ends[which])


def _bits_of(words: np.ndarray, count: int | None = None) -> np.ndarray:
    octets = words.astype(_WORD, copy=False).view(np.uint8)
    return np.unpackbits(octets, -1, count, "little").view(bool)


class _Rows:
    """Blocks sorted into rows by the `outer` letters, each a bit set along the `inner` ones.

    Only the words that have a bit are kept, so that a row is short whether it is sparse or dense.
    """

    def __init__(self, blocks: Blocks, outer: Sequence[str], inner: Sequence[str]) -> None:
        self.width = max(1, -(-blocks.cells(inner) // _BITS))
        places = blocks.keys(outer) * (self.width * _BITS) + blocks.keys(inner)
        self._order = np.argsort(places, kind="stable")
        places = places[self._order]
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        self._places, self._bounds = places[firsts], np.append(firsts, blocks.count)
        words, bits = np.divmod(self._places, _BITS)
        firsts = np.flatnonzero(np.diff(words, prepend=-1))
        self.word_places = words[firsts]
        self.words = np.bitwise_or.reduceat(np.uint64(1) << bits.view(np.uint64), firsts)

    def spans(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The range of `words` that each row has."""
        find = partial(np.searchsorted, self.word_places)
        return find(rows * self.width), find((rows + 1) * self.width)

    def words_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        places = rows * self.width + columns
        at = np.searchsorted(self.word_places[:-1], places)
        return self.words[at] * (self.word_places[at] == places)

    def blocks_at(
        self, rows: np.ndarray, bits: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For bits that are set: which of them, and the position of a block that is there."""
        at = np.searchsorted(self._places, rows * (self.width * _BITS) + bits)
        if len(self._places) == len(self._order):
            yield np.arange(len(at)), self._order[at]
            return
        for which, position in _in_ranges(self._bounds[at], self._bounds[at + 1]):
            yield which, self._order[position]


def pairs(left: Blocks, right: Blocks) -> Iterator[tuple[np.ndarray, ...]]:
    """The positions of every two blocks that agree on the letters that both have."""
    shared = left.shared(right)
    ours, theirs = left.keys(shared), right.keys(shared)
    order = np.argsort(theirs, kind="stable")
    find = partial(np.searchsorted, theirs[order], ours)
    for which, at in _in_ranges(find("left"), find("right")):
        yield which, order[at]


class _Search:
    """Finds triples from one set's blocks: each names a row of both others, which must meet."""

    def __init__(self, driver: Blocks, left: Blocks, right: Blocks) -> None:
        inner = [letter for letter in left.shared(right) if letter not in driver.extents]
        self._sides = [_Rows(each, each.shared(driver), inner) for each in (left, right)]
        self._rows = [driver.keys(each.shared(driver)) for each in (left, right)]
        spans = map(_Rows.spans, self._sides, self._rows)
        (first, stop), (other_first, other_stop) = spans
        self._is_left_shorter = stop - first <= other_stop - other_first
        self._first = np.where(self._is_left_shorter, first, other_first)
        self._stop = np.where(self._is_left_shorter, stop, other_stop)
        self.cost = int((self._stop - self._first).sum())

    def _common_bits(self, side: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The driver's positions whose row is shorter on one side, and where both rows are set."""
        short, long = self._sides[side], self._sides[1 - side]
        stop = np.where(self._is_left_shorter == (side == 0), self._stop, self._first)
        for driven, at in _in_ranges(self._first, stop):
            columns = short.word_places[at] % short.width
            common = short.words[at] & long.words_at(self._rows[1 - side][driven], columns)
            met = np.flatnonzero(common)
            word, bit = np.divmod(np.flatnonzero(_bits_of(common[met])), _BITS)
            yield driven[met][word], columns[met][word] * _BITS + bit

    def triples(self) -> Iterator[tuple[np.ndarray, ...]]:
        (left, right), (left_rows, right_rows) = self._sides, self._rows
        for side in (0, 1):
            for driven, bits in self._common_bits(side):
                for hit, of_left in left.blocks_at(left_rows[driven], bits):
                    ours = driven[hit]
                    for which, of_right in right.blocks_at(right_rows[ours], bits[hit]):
                        yield ours[which], of_left[which], of_right


def triples(*sets: Blocks) -> Iterator[tuple[np.ndarray, ...]]:
    """The positions of every three blocks that agree, in no particular order.

    Any two of the sets may have far more pairs than there are triples. The cheapest search looks
    at no more words than the fewest of those, and at a 64th as many where the rows are dense.
    """
    search, driver = _Search(*sets), 0
    # To weigh another search takes about as long as to look at a few words for each block.
    if search.cost > 4 * sum(each.count for each in sets):
        for number in (1, 2):
            other = _Search(*sets[number:], *sets[:number])
            if other.cost < search.cost:
                search, driver = other, number
            del other
    for found in search.triples():
        yield *found[-driver:], *found[:-driver]


def reached(left: Blocks, right: Blocks, ours: Sequence[str], theirs: Sequence[str]) -> np.ndarray:
    """Where any pair agrees, in the grid of some letters of `left`, and then some of `right`."""
    shared = right.shared(left)
    rows = _Rows(right, shared, theirs)
    words = np.zeros((left.cells(ours), rows.width), _WORD)
    starts = left.keys(ours) * rows.width
    for which, at in _in_ranges(*rows.spans(left.keys(shared))):
        places = starts[which] + rows.word_places[at] % rows.width
        np.bitwise_or.at(words.reshape(-1), places, rows.words[at])
    shape = [*(left.extents[x] for x in ours), *(right.extents[x] for x in theirs)]
    return _bits_of(words, right.cells(theirs)).reshape(shape)
