"""Giving the symbols in declared shapes the sizes of a call's arrays."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from ..dialects.derived_extents import evaluate, is_derived, symbols_in
from ..dialects.limits import MAX_EXTENT
from ..errors import Error, Location

Extent = int | str


class Clash(NamedTuple):
    """An axis whose size is not the one that it must have."""

    argument: int
    axis: int
    size: int
    expected: int
    extent: Extent
    source: tuple[int, int] | None
    """The argument and the axis that gave a symbol its size."""


class Symbols:
    def __init__(self, refuse: Callable[[Clash], NoReturn] | None = None) -> None:
        """With nothing to refuse a clash, sizes are never compared, so they may be symbolic too."""
        self.sizes: dict[str, Any] = {}
        self._sources: dict[str, tuple[int, int]] = {}
        self.refuse = refuse

    def bind(self, argument: int, declared: Sequence[Extent | None], shape: Sequence[Any]) -> None:
        for axis, (extent, size) in enumerate(zip(declared, shape, strict=True)):
            expected, source = extent, None
            if isinstance(extent, str):
                expected = self.sizes.setdefault(extent, size)
                source = self._sources.setdefault(extent, (argument, axis))
            if self.refuse and extent is not None and size != expected:
                self.refuse(Clash(argument, axis, size, expected, extent, source))  # pyright: ignore


def bound_sizes(
    declared: Iterable[Sequence[Extent]],
    shapes: Iterable[Sequence[Any]],
    refuse: Callable[[Clash], NoReturn] | None = None,
) -> dict[str, Any]:
    symbols = Symbols(refuse)
    for number, (extents, shape) in enumerate(zip(declared, shapes, strict=True)):
        symbols.bind(number, extents, shape)
    return symbols.sizes


def unknown_in(shape: Sequence[Extent], sizes: Mapping[str, Any]) -> str | None:
    """The first symbol of a shape that has no size."""
    texts = (extent for extent in shape if isinstance(extent, str))
    symbols = (n for text in texts for n in (symbols_in(text) if is_derived(text) else [text]))
    return next((symbol for symbol in symbols if symbol not in sizes), None)


def as_written(text: str) -> str:
    """The Intent frontend spells `é` as `ue9$`."""
    return re.sub(r"u([0-9a-f]{2,5})\$", lambda match: chr(int(match[1], 16)), text)


def size_of(
    extent: Extent, sizes: Mapping[str, Any], owner: str, location: Location | None = None
) -> Any:
    """`owner` names what has the extent, for when no array can have it."""
    if isinstance(extent, int) or not is_derived(extent):
        return extent if isinstance(extent, int) else sizes[extent]
    try:
        size = evaluate(extent, sizes)
    except ZeroDivisionError:
        problem = "divides by zero"
    else:
        if not isinstance(size, int) or 0 <= size <= MAX_EXTENT:
            return size
        problem = f"is {'negative' if size < 0 else 'too large'}: {size}"
    given = " and ".join(f"{n} is {sizes[n]}" for n in dict.fromkeys(symbols_in(extent)))
    cause = as_written(f"{extent}, which {problem}") + (given and f", since {as_written(given)}")
    raise Error(f"{owner} has the extent {cause}", location)
