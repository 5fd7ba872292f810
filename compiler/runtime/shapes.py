"""Giving the symbols in declared shapes the sizes of a call's arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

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
    return next((n for n in shape if isinstance(n, str) and n not in sizes), None)
