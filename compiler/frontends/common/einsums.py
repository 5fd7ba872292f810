"""Reading the text of an einsum, as NumPy and torch write it, and the order of its products."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from .refusal import Refusal

Names = tuple[str, ...]
_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


class Product(NamedTuple):
    """It takes two of the operands that are left, and its result comes last."""

    first: int
    second: int
    kept: Names


def _names(term: str, rank: int | None, most: int = 0) -> Names:
    """The axes of `...` are named from the last, so that they broadcast."""
    if not (match := _TERM.fullmatch(term)):
        raise Refusal(f"an einsum's term has letters and at most one `...`, unlike '{term}'")
    before, dots, after = match.groups()
    extra = most * bool(dots) if rank is None else rank - len(before + after)
    if extra < 0 or (extra and not dots):
        raise Refusal(f"the term '{term}' does not fit an operand with {rank} axes")
    return *before, *(f"b{axis}" for axis in reversed(range(extra))), *after


def read_einsum(text: object, ranks: Sequence[int]) -> tuple[list[Names], Names]:
    """The names of each operand's axes, and of the result's."""
    if not isinstance(text, str):
        raise Refusal("an einsum starts with its text, such as 'ik,kj->ij'")
    given, arrow, wanted = "".join(text.split()).partition("->")
    if len(terms := given.split(",")) != len(ranks):
        raise Refusal(f"'{text}' has {len(terms)} terms, but {len(ranks)} operands were given")
    patterns = list(map(_names, terms, ranks))
    used = [name for pattern in patterns for name in pattern]
    if not arrow:
        wanted = "..." + "".join(sorted(x for x in used if len(x) == 1 and used.count(x) == 1))
    result = _names(wanted, None, len({name for name in used if len(name) > 1}))
    if len(set(result)) < len(result) or not set(used).issuperset(result):
        raise Refusal(f"the result of '{text}' takes each letter once, and from its operands")
    return patterns, result


def products_of(patterns: Sequence[Names], result: Names, sizes: dict[str, int]) -> list[Product]:
    order = [(0, 1)] * (len(patterns) - 1)
    if len(patterns) > 2:
        from opt_einsum import get_symbol, paths  # It takes as long to import as all of kopt.

        letters = {name: get_symbol(number) for number, name in enumerate(sizes)}
        sets = [frozenset(map(letters.__getitem__, each)) for each in (*patterns, result)]
        lengths = {letters[name]: max(1, size) for name, size in sizes.items()}
        order = paths.auto(sets[:-1], sets[-1], lengths)
    left, products = list(patterns), list[Product]()
    for pair in order:
        first, second = sorted(pair)
        both = dict.fromkeys((*left[first], *left.pop(second)))
        del left[first]
        needed = {*result, *(name for pattern in left for name in pattern)}
        left.append(tuple(name for name in both if name in needed) if left else result)
        products.append(Product(first, second, left[-1]))
    return products
