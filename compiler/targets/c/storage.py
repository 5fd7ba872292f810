"""A tile as C addresses it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.ir import Attribute, SSAValue

from ...dialects.tile.choices import IN_MEMORY, Home


def times(a: str, b: str | int) -> str:
    return a if str(b) == "1" else f"{a} * {b}"


@dataclass(frozen=True)
class View:
    """A tile in memory: a pointer, and a stride in elements for each span."""

    pointer: str
    element: Attribute
    strides: Mapping[SSAValue, str | int]
    home: Home = IN_MEMORY

    @property
    def adjacent(self) -> SSAValue | None:
        return next(
            (span for span in reversed(list(self.strides)) if self.strides[span] == 1), None
        )

    def offset(self, indices: Mapping[SSAValue, str]) -> str:
        terms = [times(indices[s], stride) for s, stride in self.strides.items() if s in indices]
        return " + ".join(terms) or "0"

    def at(self, indices: Mapping[SSAValue, str]) -> str:
        return f"{self.pointer}[{self.offset(indices)}]"

    def address(self, indices: Mapping[SSAValue, str]) -> str:
        offset = self.offset(indices)
        return self.pointer if offset == "0" else f"{self.pointer} + {offset}"


@dataclass(frozen=True)
class Positions(View):
    """An iota takes no memory: `pointer` is its first element."""

    def at(self, indices: Mapping[SSAValue, str]) -> str:
        return f"{self.pointer} + {self.offset(indices)}"


@dataclass(frozen=True)
class Held(View):
    """A tile of which only the current element exists, in the variable `pointer`."""

    def at(self, indices: Mapping[SSAValue, str]) -> str:
        return self.pointer
