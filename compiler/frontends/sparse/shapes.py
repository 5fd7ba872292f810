"""Checking an einsum's operands against its layouts and blocks, and finding each letter's size."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from ...dialects.limits import MAX_EXTENT
from ...dialects.sparse_patterns import LIVE, block_letters, stored_axes
from ...errors import is_positive_integer
from .layouts import Layout
from .syntax import Einsum

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Operand:
    """A tensor of an einsum, by its pattern. Only one with upper-case letters has a layout."""

    pattern: str
    layout: Layout | None = None

    def shape(self, sizes: Mapping[str, int], blocks: Mapping[str, int]) -> Shape:
        live = self.layout.live if self.layout else 0
        return tuple(
            live
            if letter == LIVE
            else blocks[letter.lower()]
            if letter.isupper()
            else sizes[letter]
            for letter in stored_axes(self.pattern)
        )


def block_problem(size: Any) -> str | None:
    """What `blocks` has in place of a block's extent, if it is none."""
    if size is None:
        return "no size"
    if not is_positive_integer(size):
        return f"{size!r}, which is no positive integer,"
    return f"{size}, which is too large," if int(size) > MAX_EXTENT else None


def spelled(items: Sequence[object]) -> str:
    return f"({', '.join(map(str, items))}{',' * (len(items) == 1)})"


class Checker:
    """`tensors` ends with the result. `sizes` are the dense ones, and `blocks` is by lower case."""

    def __init__(
        self,
        einsum: Einsum,
        shapes: Sequence[Shape],
        layouts: Mapping[str, Layout],
        blocks: Mapping[str, Any],
    ) -> None:
        self.einsum, self.shapes = einsum, shapes
        self.written = (*einsum.operands, einsum.result)
        patterns = einsum.spelled_out(list(map(len, shapes)))
        self.tensors = [
            Operand(pattern, layouts.get(written.text) if block_letters(pattern) else None)
            for pattern, written in zip(patterns, self.written, strict=True)
        ]
        self.blocks: dict[str, int] = {}
        self.sizes: dict[str, int] = {}
        self._givers: dict[str, int] = {}
        for number in range(len(shapes)):
            self._take_sizes(number)
        for number in range(len(self.tensors)):
            self._take_blocks(number, blocks)
        for number in range(len(self.tensors)):
            self._check_layout(number)
        for number in range(len(shapes)):
            self._check_shape(number)

    def _name(self, number: int) -> str:
        role = f"operand {number}" if number < len(self.shapes) else "the result"
        return f"{role} ('{self.written[number].text}')"

    def _fail(self, number: int, problem: str) -> NoReturn:
        self.einsum.fail(self.written[number].at, f"{self._name(number)} {problem}")

    def _expected(self, number: int) -> str:
        """The shape that a tensor must have, with names for the sizes that are not known."""
        tensor = self.tensors[number]
        known: dict[str, object] = {
            **self.sizes,
            **{letter.upper(): size for letter, size in self.blocks.items()},
            LIVE: tensor.layout.live if tensor.layout else "live blocks",
        }
        names = [f"block {x}" if x.isupper() else x for x in stored_axes(tensor.pattern)]
        return spelled(list(map(known.get, stored_axes(tensor.pattern), names)))

    def _take_sizes(self, number: int) -> None:
        axes, shape = stored_axes(self.tensors[number].pattern), self.shapes[number]
        for letter, size in zip(axes, shape, strict=False) if len(axes) == len(shape) else ():
            if letter.islower() and self.sizes.get(letter, 1) == 1:
                self.sizes[letter], self._givers[letter] = size, number

    def _take_blocks(self, number: int, blocks: Mapping[str, Any]) -> None:
        for letter in filter(str.isupper, self.tensors[number].pattern):
            if problem := block_problem(blocks.get(letter)):
                self._fail(
                    number,
                    f"is packed as {self._expected(number)}, "
                    f"but blocks has {problem} for '{letter}'",
                )
            self.blocks[letter.lower()] = int(blocks[letter])

    def _check_layout(self, number: int) -> None:
        tensor = self.tensors[number]
        if not (letters := block_letters(tensor.pattern)):
            return
        for letter in letters:
            size, block = self.sizes.get(letter, 0), self.blocks[letter]
            if size % block:
                giver = self._givers[letter]
                self._fail(
                    number,
                    f"has blocks of {block} along '{letter}', which do not divide its size of "
                    f"{size} in {self._name(giver)}: expected a multiple of {block}, "
                    f"as in the shape {self._rounded_up(giver, letter)}",
                )
        wanted = [
            self.sizes[x] // self.blocks[x] if x in self.sizes else f"{x} / {self.blocks[x]}"
            for x in letters
        ]
        if tensor.layout is None:
            key = self.written[number].text
            self._fail(number, f"needs a layout: pass layouts['{key}'], of shape {spelled(wanted)}")
        given = tensor.layout.shape
        if len(given) != len(wanted) or any(
            isinstance(count, int) and count != got
            for count, got in zip(wanted, given, strict=True)
        ):
            self._fail(number, f"has a layout of shape {given}, but needs {spelled(wanted)}")
        for letter, count in zip(letters, given, strict=True):
            self.sizes.setdefault(letter, count * self.blocks[letter])
            self._givers.setdefault(letter, number)

    def _rounded_up(self, number: int, letter: str) -> Shape:
        axes, block = stored_axes(self.tensors[number].pattern), self.blocks[letter]
        pairs = zip(axes, self.shapes[number], strict=True)
        return tuple(size + -size % block if x == letter else size for x, size in pairs)

    def _check_shape(self, number: int) -> None:
        tensor, shape = self.tensors[number], self.shapes[number]
        axes = stored_axes(tensor.pattern)
        if len(axes) == len(shape):
            expected = tensor.shape(self.sizes, self.blocks)
            # As in NumPy, a size of 1 stretches, but not along a diagonal or over blocks.
            stretches = [x.islower() and x not in self.blocks for x in axes]
            by_letter = dict(zip(axes, shape, strict=True))
            if all(
                size == by_letter[x] and (size == wanted or (size == 1 and may))
                for x, size, wanted, may in zip(axes, shape, expected, stretches, strict=True)
            ):
                return
        hint = ""
        if tensor.layout and len(shape) == len(axes) - 1:
            hint = ": it looks dense, so pack it with kopt.sparse.pack"
        elif tensor.layout:
            hint = f": its layout has {tensor.layout.live} live blocks"
        self._fail(number, f"has shape {shape}, but must have {self._expected(number)}{hint}")
