"""Where each tile of a kernel lives: in a tensor, in a dead tile's place, or in new scratch."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import tile
from ...dialects.graph import ELEMENT_BYTES

_LINE_BYTES = 64
_CONFLICT_BYTES = 256


def times(a: str, b: str | int) -> str:
    return a if str(b) == "1" else f"{a} * {b}"


@dataclass(frozen=True)
class View:
    """A tile in memory: a pointer, and a stride in elements for each span."""

    pointer: str
    element: Attribute
    strides: Mapping[SSAValue, str | int]
    is_scratch: bool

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


class Scratch:
    """One worker's tiles, as a stack that each loop body pops."""

    def __init__(self, reserved_bytes: int) -> None:
        self.top = self.peak = reserved_bytes

    @contextmanager
    def scope(self) -> Iterator[None]:
        top = self.top
        yield
        self.top = top

    def reserve(self, size: int) -> int:
        """The offset of this many new bytes."""
        offset, self.top = self.top, self.top + size + -size % _LINE_BYTES
        self.peak = max(self.peak, self.top)
        return offset

    def reserve_copies(self, view: View, count: int) -> tuple[int, int]:
        """The offset of this many tiles with a view's strides, and the bytes of each."""
        rows = (int(stride) * tile.span_of(span).size for span, stride in view.strides.items())
        size = max(rows, default=1) * ELEMENT_BYTES[view.element]
        size += -size % _LINE_BYTES
        return self.reserve(count * size), size

    def push(self, spans: tile.Spans, element: Attribute) -> tuple[int, dict[SSAValue, str | int]]:
        """The byte offset and the strides of a new tile. Rows are padded to whole cache lines."""
        item = ELEMENT_BYTES[element]
        strides: dict[SSAValue, str | int] = {}
        size = item
        for span in reversed(spans):
            strides[span] = size // item
            size *= tile.span_of(span).size
            size += -size % _LINE_BYTES
            if span is spans[-1] and size % _CONFLICT_BYTES == 0:
                size += _LINE_BYTES  # Or a column would fall in only a few cache sets.
        return self.reserve(size), {span: strides[span] for span in spans}


class Liveness:
    """Which tile an op may overwrite with its result."""

    def __init__(self, kernel: tile.KernelOp) -> None:
        self._position = {op: number for number, op in enumerate(kernel.walk())}

    def _last_reader(self, value: SSAValue, block: Block) -> Operation | None:
        readers = [block.find_ancestor_op_in_block(use.operation) for use in value.uses]
        return max(filter(None, readers), key=self._position.__getitem__, default=None)

    def may_overwrite(self, op: Operation, old: SSAValue, new: SSAValue) -> bool:
        """Whether `old` has the layout of `new`, and nothing reads it after `op`."""
        owner, block = old.owner, op.parent
        assert block is not None
        if (owner if isinstance(owner, Block) else owner.parent) is not block:
            return False  # A later iteration will read it again.
        last = self._last_reader(old, block)
        is_dead = last is None or self._position[last] <= self._position[op]
        return is_dead and old.type == new.type and tile.axes(old) == tile.axes(new)
