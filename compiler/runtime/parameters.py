"""The parameters of a program that writes its arguments, and the checks on what is passed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

import numpy as np

from ..dialects.derived_extents import is_derived
from ..dialects.float8s import FLOAT8S
from ..errors import BadTypeError, BadValueError, Error, Location
from . import arrays
from .arrays import Shape
from .shapes import Clash, Extent, Symbols, as_written, size_of, unknown_in
from .signatures import Signature, Writable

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

    def __init__(self, declared: Writable, location: Location | None) -> None:
        self.name, self.role, self.shape = declared.name, declared.role, declared.shape
        self.is_alone, self.strides, self.location = declared.is_alone, declared.strides, location
        self.dtype = arrays.DTYPES[declared.element]
        if encoding := declared.encoding:
            if encoding not in FLOAT8S or declared.element != "i8":
                self.refuse(f"is {declared.element}, which has no encoding '{encoding}'")
            self.dtype = FLOAT8S[encoding]
        elif declared.is_unsigned and self.dtype.kind == "i":
            self.dtype = np.dtype(f"u{self.dtype.itemsize}")
        self.parameter = Parameter(self.name, self.role, self.dtype, self.shape)
        self.is_written = self.role != "in"

    @staticmethod
    def all_of(signature: Signature) -> list[Slot]:
        return [Slot(each, signature.location) for each in signature.parameters]

    def refuse(self, problem: str, kind: type[Error] = Error) -> NoReturn:
        raise kind(f"{self.name} {problem}", self.location)

    def take(self, value: Any) -> arrays.Array:
        """The argument's own memory, or a new array for a number."""
        if not self.shape and not self.is_written and isinstance(value, int | float | np.generic):
            return self.take_number(value)
        if not arrays.is_array(value):
            wanted = "an array" if self.shape or self.is_written else "a number"
            self.refuse(f"must be {wanted}, not {type(value).__name__}", BadTypeError)
        array = arrays.any_memory(value, self.name)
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


class SlotSizes:
    """The numbers that one call's arguments give to symbols."""

    def __init__(self, shapes: Iterable[tuple[Slot, Shape]]) -> None:
        self._slots, self._symbols = list[Slot](), Symbols()
        self.values = self._symbols.sizes
        for slot, shape in (given := list(shapes)):
            self.bind(slot, [None if is_derived(n) else n for n in slot.shape], shape, "size")
        for slot, shape in given:
            self._check_derived(slot, shape)

    def _size(self, slot: Slot, extent: Extent) -> int:
        return size_of(extent, self.values, slot.name, slot.location)

    def _check_derived(self, slot: Slot, shape: Shape) -> None:
        for axis, (extent, size) in enumerate(zip(slot.shape, shape, strict=True)):
            is_checked = is_derived(extent) and not unknown_in([extent], self.values)
            if is_checked and size != (expected := self._size(slot, extent)):
                text = as_written(str(extent))
                slot.refuse(f"has size {size} on axis {axis}, but {text} is {expected}")

    def bind(self, slot: Slot, declared: Sequence[Extent | None], given: Shape, what: str) -> None:
        def refuse(clash: Clash) -> NoReturn:
            reason = f"is declared with {clash.extent}"
            if clash.source:
                where = f"axis {clash.source[1]} of {self._slots[clash.source[0]].name}"
                reason = f"{as_written(str(clash.extent))} is {clash.expected} on {where}"
            slot.refuse(f"has {what} {clash.size} on axis {clash.axis}, but {reason}")

        self._slots.append(slot)
        self._symbols.refuse = refuse
        self._symbols.bind(len(self._slots) - 1, declared, given)

    def shape_of(self, slot: Slot) -> Shape:
        if unknown := unknown_in(slot.shape, self.values):
            name = as_written(unknown)
            slot.refuse(f"has the extent {name}, which no input gives: pass an array for it")
        return tuple(self._size(slot, extent) for extent in slot.shape)
