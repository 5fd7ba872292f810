"""The parameters of a program that writes its arguments, and the checks on what is passed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ..errors import BadTypeError, BadValueError, Error, Location
from . import arrays
from .arrays import Shape

if TYPE_CHECKING:
    from xdsl.ir import BlockArgument

    from ..dialects.graph import Extent

_NUMBERS = {"b": bool, "i": int, "u": int}


@dataclass(frozen=True)
class Parameter:
    """One run-time parameter of a kernel. A scalar has the shape `()`."""

    name: str
    role: str
    """One of "in", "out" and "inout"."""
    dtype: np.dtype
    shape: tuple[Extent, ...]


@cache
def _range_of(dtype: np.dtype) -> range:
    limits = np.iinfo(dtype if dtype.kind in "iu" else np.int64)
    return range(limits.min, limits.max + 1)


class Slot:
    """A parameter, and how to take an argument for it."""

    def __init__(self, argument: BlockArgument) -> None:
        from ..dialects.function import Mark, has_mark, parameter_name, required_strides
        from ..dialects.graph import tensor_type
        from ..dialects.text import locate

        tensor, function = tensor_type(argument), argument.block.parent_op()
        dtype = arrays.DTYPES[str(tensor.element)]
        if has_mark(argument, Mark.UNSIGNED) and dtype.kind == "i":
            dtype = np.dtype(f"u{dtype.itemsize}")
        marks = {Mark.OUT: "out", Mark.INOUT: "inout"}
        role = next((role for mark, role in marks.items() if has_mark(argument, mark)), "in")
        self.parameter = Parameter(parameter_name(argument), role, dtype, tensor.shape)
        self.name, self.role, self.dtype, self.shape = vars(self.parameter).values()
        self.is_written, self.is_alone = role != "in", has_mark(argument, Mark.NO_ALIAS)
        self.strides = required_strides(argument)
        self.location: Location | None = function and locate(function)

    def refuse(self, problem: str, kind: type[Error] = Error) -> NoReturn:
        raise kind(f"{self.name} {problem}", self.location)

    def take(self, value: Any) -> arrays.Array:
        """The argument's own memory, or a new array for a number."""
        if not self.shape and not self.is_written and isinstance(value, int | float | np.generic):
            return self.take_number(value)
        if not arrays.is_array(value):
            wanted = "an array" if self.shape or self.is_written else "a number"
            self.refuse(f"must be {wanted}, not {type(value).__name__}", BadTypeError)
        array = arrays.memory(value, self.name)
        if array.ndim != len(self.shape):
            self.refuse(f"has shape {array.shape}, but is declared as {self.shape}")
        if array.dtype != self.dtype and array.dtype.newbyteorder("=") != self.dtype:
            self.refuse(f"is {array.dtype}, but is declared as {self.dtype}", BadTypeError)
        if self.is_written and (problem := arrays.write_problem(value, array)):
            self.refuse(f"is written, but the array {problem}")
        return array

    def take_number(self, value: Any) -> np.ndarray:
        number = value.item() if isinstance(value, np.generic) else value
        if not isinstance(number, _NUMBERS.get(self.dtype.kind, (int, float))):
            self.refuse(f"is declared as {self.dtype}, but is {number!r}", BadTypeError)
        if isinstance(number, int) and int(number) not in _range_of(self.dtype):
            self.refuse(f"is declared as {self.dtype}, which cannot hold {number}", BadValueError)
        return arrays.converted(number, self.dtype)


def _as_written(symbol: str) -> str:
    """The Intent frontend spells `é` as `ue9$`."""
    return re.sub(r"u([0-9a-f]{2,5})\$", lambda match: chr(int(match[1], 16)), symbol)


class Symbols:
    """The numbers that one call's arguments give to symbols."""

    def __init__(self, shapes: Iterable[tuple[Slot, Shape]]) -> None:
        self._bound: dict[str, tuple[int, str]] = {}
        for slot, shape in shapes:
            self.bind(slot, slot.shape, shape, "size")

    @property
    def values(self) -> dict[str, int]:
        return {symbol: number for symbol, (number, _) in self._bound.items()}

    def bind(self, slot: Slot, declared: Sequence[Extent | None], given: Shape, what: str) -> None:
        for axis, (item, number) in enumerate(zip(declared, given, strict=True)):
            if isinstance(item, str):
                known, where = self._bound.setdefault(item, (number, f"axis {axis} of {slot.name}"))
                reason = f"{_as_written(item)} is {known} on {where}"
            else:
                known, reason = item, f"is declared with {item}"
            if known not in (None, number):
                slot.refuse(f"has {what} {number} on axis {axis}, but {reason}")

    def shape_of(self, slot: Slot) -> Shape:
        values = self.values
        if unknown := [size for size in slot.shape if isinstance(size, str) and size not in values]:
            name = _as_written(unknown[0])
            slot.refuse(f"has the extent {name}, which no input gives: pass an array for it")
        return tuple(values[size] if isinstance(size, str) else size for size in slot.shape)
