"""What a name can hold while a kernel is traced. Literals and tuples are Python's own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.ir import SSAValue

from ..common.dtypes import INDEX, DType
from ..common.polynomials import Size
from ..common.refusal import Refusal

Shape = tuple[Size, ...]


@dataclass(frozen=True)
class Scalar:
    dtype: DType
    value: SSAValue | Size
    """A `Size` if, and only if, the dtype is `index`."""

    @staticmethod
    def of_size(size: Size) -> Scalar:
        return Scalar(INDEX, size)


@dataclass(frozen=True)
class Tensor:
    """An axis of size 1 is not in the IR, and neither is the order of the axes."""

    dtype: DType
    shape: Shape
    value: SSAValue
    axes: tuple[int | None, ...]
    """For each axis of `shape`, the axis of `value` that it is."""

    @staticmethod
    def in_order(dtype: DType, shape: Sequence[Size], value: SSAValue) -> Tensor:
        numbers = iter(range(len(shape)))
        axes = tuple(None if size == 1 else next(numbers) for size in shape)
        return Tensor(dtype, tuple(shape), value, axes)

    def arranged(self, order: Sequence[int | None]) -> Tensor:
        """These of its axes, with a new one of size 1 for each None."""
        shape = tuple(1 if axis is None else self.shape[axis] for axis in order)
        axes = tuple(None if axis is None else self.axes[axis] for axis in order)
        return Tensor(self.dtype, shape, self.value, axes)

    def indices(self, names: Sequence[str]) -> tuple[str, ...]:
        """Names for the axes of `shape`, as names for those of `value`."""
        named = {
            axis: name for axis, name in zip(self.axes, names, strict=True) if axis is not None
        }
        return tuple(named[axis] for axis in sorted(named))


@dataclass(frozen=True)
class View:
    """A parameter or a buffer. Its `value` has every axis."""

    dtype: DType
    shape: Shape
    value: SSAValue
    is_read_only: bool = False

    @property
    def axes(self) -> tuple[int | None, ...]:
        return tuple(range(len(self.shape)))


@dataclass(frozen=True)
class Domain:
    start: Size
    stop: Size
    members: Tensor | View | None = None
    """For a group of a ragged domain, the table that `I.members` looks its coordinates up in."""

    @property
    def length(self) -> Size:
        return self.stop - self.start


@dataclass(frozen=True)
class Ragged:
    outer: Domain
    offsets: Tensor | View
    indices: Tensor | View | None


@dataclass(frozen=True)
class Parallel:
    domains: Domain | tuple[Domain, ...]


@dataclass(frozen=True)
class Record:
    fields: dict[str, Any]


def shape_of(value: Any) -> Shape:
    return value.shape if isinstance(value, Tensor | View) else ()


def named_leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """What tuples and records hold, however nested, each with the name of its field."""
    if isinstance(value, Record):
        for field, item in value.fields.items():
            yield from named_leaves(item, field)
    elif isinstance(value, tuple):
        for item in value:
            yield from named_leaves(item, name)
    else:
        yield name, value


def leaves(value: Any) -> list[Any]:
    return [leaf for _, leaf in named_leaves(value)]


def map_leaves(function: Callable[..., Any], value: Any, *others: Any) -> Any:
    """Apply a function to the corresponding leaves of values, which must nest alike."""
    for other in others:
        if _nesting(other) != _nesting(value):
            raise Refusal(f"expected {_nesting(value)}, got {_nesting(other)}")
    if isinstance(value, Record):
        records = (value, *others)
        return Record(
            {
                name: map_leaves(function, *(r.fields[name] for r in records))
                for name in value.fields
            }
        )
    if isinstance(value, tuple):
        return tuple(map_leaves(function, *items) for items in zip(value, *others, strict=True))
    return function(value, *others)


def with_leaves(value: Any, replacements: Sequence[Any]) -> Any:
    remaining = iter(replacements)
    return map_leaves(lambda _: next(remaining), value)


def _nesting(value: Any) -> str:
    if isinstance(value, Record):
        return f"a record of {', '.join(value.fields)}"
    return f"a tuple of {len(value)}" if isinstance(value, tuple) else "a single value"
