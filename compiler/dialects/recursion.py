"""Walks along chains of values, which can be far longer than Python's stack. It needs no xDSL."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


def reachable(starts: Iterable[_Key], step: Callable[[_Key], Iterable[_Key]]) -> Iterator[_Key]:
    """These, and all that steps lead to from them: each once, and the nearest first."""
    seen = dict.fromkeys(starts)
    for key in (pending := list(seen)):
        yield key
        new = dict.fromkeys(each for each in step(key) if each not in seen)
        seen |= new
        pending += new


def recursively(
    step: Callable[[_Key], Generator[_Key, _Value, _Value]], key: _Key, known: dict[_Key, _Value]
) -> _Value:
    """What `step(key)` returns. In place of calling itself it yields a key, and is sent its value.

    Each value is worked out once, and left in `known`.
    """
    stack = [] if key in known else [(key, step(key))]
    answer: Any = None
    while stack:
        current, running = stack[-1]
        try:
            wanted = running.send(answer)
        except StopIteration as end:
            known[current] = answer = end.value
            stack.pop()
        else:
            answer = known.get(wanted)
            stack += [] if wanted in known else [(wanted, step(wanted))]
    return known[key]
