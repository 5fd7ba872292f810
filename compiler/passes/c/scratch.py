"""A worker's scratch: where new tiles go, and when an old one's place is free."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import tile
from ...dialects.footprints import Side
from ...dialects.graph import ELEMENT_BYTES

_LINE_BYTES = 64
_CONFLICT_BYTES = 256


def _in_lines(size: int) -> int:
    return size + -size % _LINE_BYTES


def laid_out(
    spans: tile.Spans, element: Attribute, joins: Collection[tuple[SSAValue, SSAValue]]
) -> tuple[tuple[int, ...], int]:
    """A tile's strides and bytes. Rows are whole cache lines, but for joined pairs of spans."""
    size = item = ELEMENT_BYTES[element]
    strides, inner, is_first_row = list[int](), None, True
    for span in reversed(spans):
        count, is_joined = tile.span_of(span).size, (span, inner) in joins
        if strides and not is_joined and count > 1:
            size = _in_lines(size)
            # Or a column would fall in only a few cache sets.
            size += _LINE_BYTES * (is_first_row and size % _CONFLICT_BYTES == 0)
            is_first_row = False
        is_idle = strides and count == 1
        strides.append(0 if is_joined else (_in_lines(size) if is_idle else size) // item)
        size, inner = size * count, span if count > 1 else inner
    return tuple(reversed(strides)), _in_lines(size)


def pitches(sides: Sequence[Side], element: Attribute) -> tuple[list[int], int]:
    """The strides of a footprint's box, and its bytes."""
    item, strides, size = ELEMENT_BYTES[element], list[int](), 1
    for side in reversed(sides):
        strides.insert(0, size)
        # An odd number of lines, so that a column falls in all cache sets.
        is_row = size == 1 and side.reach > 1
        size = (_in_lines(side.reach * item) | _LINE_BYTES) // item if is_row else size * side.reach
    return strides, _in_lines(size * item)


class Stack:
    """Each loop's body pops what it has pushed."""

    def __init__(self) -> None:
        self.top = self.peak = 0

    @contextmanager
    def scope(self) -> Iterator[None]:
        top = self.top
        yield
        self.top = top

    def push(self, size: int) -> int:
        """The offset of this many new bytes."""
        offset, self.top = self.top, self.top + _in_lines(size)
        self.peak = max(self.peak, self.top)
        return offset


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
