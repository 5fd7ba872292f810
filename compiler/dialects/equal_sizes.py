"""Which axes must have one size, for whatever gives them their symbols. It needs no xDSL."""

from collections.abc import Hashable


class EqualSizes:
    """Sets of equal sizes. An `int` is that number, and anything else stands for an axis."""

    def __init__(self) -> None:
        self._equal_to: dict[Hashable, Hashable] = {}

    def root(self, size: Hashable) -> Hashable:
        """The same for all of a set: its number, if it has one."""
        while size in self._equal_to:
            parent = self._equal_to[size]
            self._equal_to[size] = self._equal_to.get(parent, parent)
            size = self._equal_to[size]
        return size

    def join(self, first: Hashable, second: Hashable) -> bool:
        """Merge their sets, unless those have different numbers."""
        kept, merged = self.root(first), self.root(second)
        if kept == merged:
            return True
        if isinstance(merged, int):
            if isinstance(kept, int):
                return False
            kept, merged = merged, kept
        self._equal_to[merged] = kept
        return True
