"""How the result of an einsum's early step is packed.

It has the blocks that some product of live blocks gives, and that some later product needs.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from ...dialects.sparse_patterns import block_letters
from .joins import Blocks, reached
from .layouts import Layout
from .memo import Memo
from .shapes import Operand


class _Mask(NamedTuple):
    letters: str
    is_live: np.ndarray

    def onto(self, kept: Collection[str]) -> _Mask:
        """Where it is live at any place along the other letters."""
        if all(letter in kept for letter in self.letters):
            return self
        axes = tuple(axis for axis, letter in enumerate(self.letters) if letter not in kept)
        letters = "".join(x for x in self.letters if x in kept)
        return _Mask(letters, np.asarray(self.is_live.any(axes)))

    def times(self, other: _Mask, kept: Collection[str]) -> _Mask:
        ours = "".join(x for x in self.letters if x in kept)
        theirs = "".join(x for x in other.letters if x in kept and x not in ours)
        return _Mask(ours + theirs, reached(Blocks.of(*self), Blocks.of(*other), ours, theirs))

    def along(self, letters: str) -> np.ndarray:
        """A view that broadcasts to the grid of some letters, among which are its own."""
        order = [self.letters.index(letter) for letter in letters if letter in self.letters]
        missing = [axis for axis, letter in enumerate(letters) if letter not in self.letters]
        return np.expand_dims(self.is_live.transpose(order), missing)


def _live_along(letters: str, patterns: Sequence[str], layouts: Sequence[Layout]) -> Layout:
    """The places in the grid of `letters` at which all the layouts can be live at once.

    Layouts are multiplied in pairs to be rid of the other letters. Where that would take a larger
    grid than all that are given, each counts alone, and some blocks are kept that are not needed.
    """
    masks = [_Mask(x, layout.array) for x, layout in zip(patterns, layouts, strict=True)]
    extents = {
        x: n for mask in masks for x, n in zip(mask.letters, mask.is_live.shape, strict=True)
    }
    is_live = np.ones([extents[letter] for letter in letters], bool)
    room = is_live.size + sum(mask.is_live.size for mask in masks)

    def letters_without(number: int | None) -> set[str]:
        return set(letters).union(*(x.letters for n, x in enumerate(masks) if n != number))

    while masks:
        mask = masks.pop()
        mask = mask.onto(letters_without(None))
        sizes = [
            (prod(extents[x] for x in {*mask.letters, *other.letters} & letters_without(n)), n)
            for n, other in enumerate(masks)
            if set(mask.letters).intersection(other.letters).difference(letters)
        ]
        size, partner = min(sizes, default=(room + 1, 0))
        if size <= room:
            masks[partner] = masks[partner].times(mask, letters_without(partner))
        else:
            is_live &= mask.onto(letters).along(letters)
    return Layout.of(is_live, "an intermediate's layout")


def _tied_letters(tensors: Sequence[Operand], kept: str) -> Iterator[set[str]]:
    """The kept letters of each layout that has no others, and those that chains of layouts relate.

    To pack along a lone letter would save only its empty rows, and cost the step its dense operand.
    """
    chains: list[set[str]] = []
    for tensor in tensors:
        letters = set(block_letters(tensor.pattern))
        linked = [chain for chain in chains if (chain & letters).difference(kept)]
        chains = [*(chain for chain in chains if chain not in linked), letters.union(*linked)]
    for chain in chains:
        if chain.issubset(kept) or len(chain.intersection(kept)) > 1:
            yield chain.intersection(kept)


def intermediate(used: Sequence[Operand], others: Sequence[Operand], memo: Memo) -> Operand:
    """Its pattern follows from the other patterns alone, so that a new layout compiles nothing."""
    needed = "".join(other.pattern for other in others).lower()
    letters = dict.fromkeys("".join(each.pattern for each in used).lower())
    kept = "".join(letter for letter in letters if letter in needed)
    sides = [[each for each in side if each.layout] for side in (used, others)]
    tied = set[str]().union(*(x for side in sides for x in _tied_letters(side, kept)))
    if not used[1:]:
        # A sum over one operand stays packed, so that its absent blocks are still not multiplied.
        tied.update(block_letters(used[0].pattern))
    pattern = "".join(letter.upper() if letter in tied else letter for letter in kept)
    if not (packed := block_letters(pattern)):
        return Operand(pattern)
    tensors = (*used, *others)
    patterns = tuple(block_letters(each.pattern) for each in tensors if each.layout)
    layouts = tuple(each.layout for each in tensors if each.layout)
    return Operand(pattern, memo.get(_live_along, packed, patterns, layouts))
