"""Which axes of a plan's values and arguments must have one size, and a symbol for each set."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ...dialects.equal_sizes import EqualSizes

Axes = tuple[Hashable | None, ...]
"""Something that stands for the size of each axis, or None where that is 1."""


class Extents(EqualSizes):
    def __init__(self) -> None:
        super().__init__()
        self._symbols: dict[Hashable, str] = {}

    def common(self, *sizes: Hashable | None) -> Hashable | None:
        """The size that these have, but for any that are 1."""
        real = [size for size in sizes if size is not None]
        for size in real[1:]:
            self.join(real[0], size)
        return real[0] if real else None

    def broadcast(self, shapes: Sequence[Axes]) -> Axes:
        rank = max(map(len, shapes), default=0)
        padded = ((None,) * (rank - len(shape)) + shape for shape in shapes)
        return tuple(self.common(*sizes) for sizes in zip(*padded, strict=True))

    def symbol(self, size: Hashable | None) -> str | int:
        if size is None:
            return 1
        return self._symbols.setdefault(self.root(size), f"n{len(self._symbols)}")
