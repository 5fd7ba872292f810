"""The letters of a `sparse.einsum`, apart from the op so that a call needs no xDSL."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from string import ascii_uppercase

LIVE = "#"
"""Stands for a packed tensor's axis of live blocks."""

_STAND_INS = "".join(chr(ord("\N{CYRILLIC SMALL LETTER A}") + n) for n in range(26))
_TO_PLAIN = str.maketrans(ascii_uppercase, _STAND_INS)
_TO_WRITTEN = str.maketrans(_STAND_INS, ascii_uppercase)


def as_plain(text: str) -> str:
    """For an einsum without blocks. Upper case means packed, so capitals get small stand-ins."""
    return text.translate(_TO_PLAIN)


def as_written(text: str) -> str:
    return text.translate(_TO_WRITTEN)


@lru_cache(1024)
def block_letters(pattern: str) -> str:
    return "".join(filter(str.isupper, pattern)).lower()


@lru_cache(1024)
def stored_axes(pattern: str) -> str:
    """A letter for each axis of the array, with `LIVE` before the first that is upper-case."""
    return re.sub("(?=[A-Z])", LIVE, pattern, count=1)


@dataclass(frozen=True)
class Expression:
    """The patterns of the operands and of the result, and the layout of the tables that follows.

    A *group* is one block of the result, and a *term* one product of blocks that is added to it.
    Each table has one row for each of its items:

    - tasks: the first group, and the one after the last. One worker does a task.
    - groups: the first term, the one after the last, then `group_columns`.
    - terms: `term_columns`.

    A column is a block's coordinate along a letter, or a tensor's number, for the position of its
    block on its axis of live blocks.
    """

    patterns: tuple[str, ...]

    def __str__(self) -> str:
        return as_written(f"{','.join(self.operands)}->{self.result}")

    @property
    def operands(self) -> tuple[str, ...]:
        return self.patterns[:-1]

    @property
    def result(self) -> str:
        return self.patterns[-1]

    @cached_property
    def blocked(self) -> list[str]:
        """The letters that any tensor is sparse along."""
        return list(dict.fromkeys(block_letters("".join(self.patterns))))

    @cached_property
    def summed(self) -> list[str]:
        letters = dict.fromkeys("".join(self.operands).lower())
        return [letter for letter in letters if letter not in self.result.lower()]

    @cached_property
    def group_columns(self) -> list[str | int]:
        kept = [letter for letter in self.blocked if letter not in self.summed]
        return [*kept, *[len(self.operands)] * bool(block_letters(self.result))]

    @cached_property
    def term_columns(self) -> list[str | int]:
        packed = [number for number, each in enumerate(self.operands) if block_letters(each)]
        return [*(letter for letter in self.blocked if letter in self.summed), *packed]

    @property
    def table_widths(self) -> list[int]:
        return [2, 2 + len(self.group_columns), len(self.term_columns)] if self.blocked else []

    @cached_property
    def panel(self) -> tuple[int, str] | None:
        """A dense operand of a matrix product, and a letter of the result that it alone has.

        A task copies a strip of that letter once, and then finds it in the cache for each group.
        So all groups of a task must agree on the block coordinates that this operand has.
        """
        if len(self.operands) < 2 or not self.summed:
            return None
        left, right = (pattern.lower() for pattern in self.operands)
        free = [(int(x in right), x) for x in self.result.lower() if (x in left) != (x in right)]
        dense = [
            (number, letter)
            for number, letter in free
            if (pattern := self.operands[number]).islower() and len(set(pattern)) == len(pattern)
        ]
        return dense[-1] if dense and len({number for number, _ in free}) == 2 else None


def looped_letters(expression: Expression) -> list[str]:
    """The dense letters of the result that workers share out, one position at a time."""
    result, panel = expression.result.lower(), expression.panel
    dense = [letter for letter in result if letter not in expression.blocked]
    if panel:
        return [x for x in dense if x in expression.operands[panel[0]] and x != panel[1]]
    last_block = max((result.find(letter) for letter in expression.blocked), default=-1)
    return [letter for letter in dense if result.index(letter) < last_block]
