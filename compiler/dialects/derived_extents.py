"""An extent that follows from others, as text: `(H - 3) // 2 + 1`. It needs no xDSL."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from .limits import MAX_EXTENT

_Tree = int | str | tuple[str, "_Tree", "_Tree"]
_SYMBOL = re.compile(r"(?!\d)[\w$.]+")
_TOKEN = re.compile(r"[\w$.]+|//|\S")
_LEVELS = (("+", "-"), ("*", "//", "%"))
_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
}
_MOST_TOKENS = 100


def is_derived(extent: object) -> bool:
    """Whether it is neither a number nor a single symbol."""
    return isinstance(extent, str) and not _SYMBOL.fullmatch(extent)


@lru_cache(1024)
def _parsed(text: str) -> _Tree:
    tokens = ["", *reversed(_TOKEN.findall(text))]
    if len(tokens) > _MOST_TOKENS + 1:
        raise ValueError(f"an extent has at most {_MOST_TOKENS} symbols, numbers and signs")
    malformed = ValueError(
        f"expected an extent made of symbols, integers, + - * // % and parentheses, not {text!r}"
    )

    def closed_by(ending: str) -> _Tree:
        tree = chain(0)
        if tokens.pop() != ending:
            raise malformed
        return tree

    def chain(level: int) -> _Tree:
        if level == len(_LEVELS):
            return factor()
        tree = chain(level + 1)
        while tokens[-1] in _LEVELS[level]:
            tree = tokens.pop(), tree, chain(level + 1)
        return tree

    def factor() -> _Tree:
        if (token := tokens.pop()) == "(":
            return closed_by(")")
        if token == "-":
            return "-", 0, factor()
        if _SYMBOL.fullmatch(token):
            return token
        if not token.isdecimal():
            raise malformed
        if int(token) > MAX_EXTENT:
            raise ValueError(f"an extent's numbers are at most {MAX_EXTENT}")
        return int(token)

    return closed_by("")


def symbols_in(text: str) -> list[str]:
    """A ValueError says why, if the text is no extent."""
    _parsed(text)
    return list(filter(_SYMBOL.fullmatch, _TOKEN.findall(text)))


def substituted(text: str, meanings: Mapping[Any, int | str]) -> str:
    """With numbers or other symbols in place of some symbols."""
    return _TOKEN.sub(lambda token: str(meanings.get(token[0], token[0])), text)


def evaluate(
    text: str,
    sizes: Mapping[str, Any],
    apply: Callable[[str, Any, Any], Any] = lambda sign, a, b: _OPERATORS[sign](a, b),
) -> Any:
    def value(tree: _Tree) -> Any:
        if isinstance(tree, tuple):
            return apply(tree[0], value(tree[1]), value(tree[2]))
        return sizes[tree] if isinstance(tree, str) else tree

    return value(_parsed(text))
