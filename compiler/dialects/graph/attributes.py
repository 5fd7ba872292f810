"""Tensors with symbolic extents, the indices of an op, and its schedule."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from xdsl.dialects.builtin import (
    IndexType,
    IntAttr,
    IntegerType,
    StringAttr,
    bf16,
    f16,
    f32,
    f64,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, Data, SSAValue, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ..assembly import parse_size, require
from ..limits import MAX_RANK
from .affine import Affine

Extent = int | str
"""A size, or the symbol of a size that the function's arguments give at run time."""

Indices = tuple[str, ...]

FLOAT_TYPES = (f16, bf16, f32, f64)
INTEGER_TYPES = (IntegerType(8), IntegerType(16), i32, i64, IndexType())
ELEMENT_BYTES: dict[Attribute, int] = {
    **dict(zip(FLOAT_TYPES, (2, 2, 4, 8), strict=True)),
    **dict(zip(INTEGER_TYPES, (1, 2, 4, 8, 8), strict=True)),
    i1: 1,
}
ELEMENTS_BY_NAME = {str(element): element for element in ELEMENT_BYTES}
ARITHMETIC_TYPES = (f32, f64)
"""The floats that are computed with. The others are only stored."""
ACCUMULATOR_TYPES = (f32, f64, i32, i64, IndexType())


def working_type(element: Attribute) -> Attribute:
    """What values of this type, and their cotangents, are computed in."""
    return f32 if element in (f16, bf16) else element


def parse_extent(parser: AttrParser) -> Extent:
    return parser.parse_optional_identifier() or parse_size(parser, least=0)


def extent_attr(extent: Extent) -> StringAttr | IntAttr:
    return StringAttr(extent) if isinstance(extent, str) else IntAttr(extent)


def parse_indices(parser: AttrParser) -> Indices:
    return tuple(
        parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_identifier)
    )


def parse_terms(parser: AttrParser) -> tuple[Any, ...]:
    """`[i, 2 * j + 1]`: names, and `Affine`s for what is more than a name."""
    terms = parser.parse_comma_separated_list(
        parser.Delimiter.SQUARE, lambda: Affine.parse(parser, parser.parse_identifier)
    )
    return tuple(term.plain for term in terms)


def bracketed(items: Iterable[object]) -> str:
    return f"[{', '.join(map(str, items))}]"


@irdl_attr_definition
class TensorType(Data[tuple[tuple[Extent, ...], Attribute]], TypeAttribute):
    """`!graph.tensor<[m, 64], f32>`. Equal symbols are equal sizes."""

    name = "graph.tensor"

    @staticmethod
    def of(shape: Iterable[Extent], element: Attribute) -> TensorType:
        return TensorType((tuple(shape), element))

    @property
    def shape(self) -> tuple[Extent, ...]:
        return self.data[0]

    @property
    def element(self) -> Attribute:
        return self.data[1]

    def verify(self) -> None:
        require(len(self.shape) <= MAX_RANK, f"a tensor has at most {MAX_RANK} axes")
        if self.element not in ELEMENT_BYTES:
            raise VerifyException(f"a tensor cannot hold {self.element}")

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[tuple[Extent, ...], Attribute]:
        with parser.in_angle_brackets():
            shape = parser.parse_comma_separated_list(
                parser.Delimiter.SQUARE, lambda: parse_extent(parser)
            )
            parser.parse_punctuation(",")
            return tuple(shape), parser.parse_type()

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{bracketed(self.shape)}, {self.element}>")


def tensor_type(value: SSAValue) -> TensorType:
    if not isinstance(value.type, TensorType):
        raise VerifyException(f"expected a !graph.tensor, got {value.type}")
    return value.type


@irdl_attr_definition
class IndicesAttr(Data[tuple[Indices, ...]]):
    """The index names of each operand, or of each result: `#graph.indices<[i, k], [k, j]>`."""

    name = "graph.indices"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Indices, ...]:
        return tuple(
            parser.parse_comma_separated_list(parser.Delimiter.ANGLE, lambda: parse_terms(parser))
        )

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{', '.join(map(bracketed, self.data))}>")


@irdl_attr_definition
class ExtentsAttr(Data[tuple[tuple[str, Extent], ...]]):
    """The extents of the indices that no operand has plainly: `#graph.extents<(i: m, a: 3)>`."""

    name = "graph.extents"

    @staticmethod
    def parse_list(parser: AttrParser) -> tuple[tuple[str, Extent], ...]:
        def parse_one() -> tuple[str, Extent]:
            index = parser.parse_identifier()
            parser.parse_punctuation(":")
            return index, parse_extent(parser)

        return tuple(parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_one))

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[tuple[str, Extent], ...]:
        with parser.in_angle_brackets():
            return cls.parse_list(parser)

    @property
    def text(self) -> str:
        return f"({', '.join(f'{index}: {extent}' for index, extent in self.data)})"

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.text}>")


class Place(Enum):
    """Where an op is computed."""

    KERNEL = "kernel"
    """By a kernel of its own, into a whole buffer."""
    FUSED = "fused"
    """Tile by tile, inside each kernel that uses it."""
    STAGED = "staged"
    """By each worker of a kernel that uses it, for all of that worker's share at once."""
    JOINED = "joined"
    """Into a whole buffer, by the next op's kernel. Indices of one name share their loops."""


class Loop(NamedTuple):
    """A loop over tiles of an index. A later loop over the same index subdivides them."""

    index: str  # pyright: ignore[reportIncompatibleMethodOverride]
    size: int | None = None

    def __str__(self) -> str:
        return self.index if self.size is None else f"{self.index}:{self.size}"


@dataclass(frozen=True)
class Schedule:
    """How to compute an op. What is None is left to the `schedule` pass."""

    place: Place | None = None
    grid: tuple[Loop, ...] | None = None
    """A kernel's parallel loops."""
    loops: tuple[Loop, ...] | None = None
    """The sequential loops, outermost first."""
    lanes: str | None = None
    """The index that a kernel's computed tiles keep innermost."""


@irdl_attr_definition
class ScheduleAttr(Data[Schedule]):
    """`#graph.schedule<kernel grid(i:64, j:64) loops(k:256) lanes(j)>`; each part is optional."""

    name = "graph.schedule"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Schedule:
        def parse_loop() -> Loop:
            index = parser.parse_identifier()
            return Loop(
                index, parse_size(parser) if parser.parse_optional_characters(":") else None
            )

        def parse_loops(keyword: str) -> tuple[Loop, ...] | None:
            if not parser.parse_optional_keyword(keyword):
                return None
            return tuple(parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_loop))

        with parser.in_angle_brackets():
            place = next((p for p in Place if parser.parse_optional_keyword(p.value)), None)
            grid, loops, lanes = parse_loops("grid"), parse_loops("loops"), None
            if parser.parse_optional_keyword("lanes"):
                with parser.in_parens():
                    lanes = parser.parse_identifier()
            return Schedule(place, grid, loops, lanes)

    def print_parameter(self, printer: Printer) -> None:
        schedule = self.data
        parts = [schedule.place.value] if schedule.place else []
        for keyword, loops in (("grid", schedule.grid), ("loops", schedule.loops)):
            if loops is not None:
                parts.append(f"{keyword}({', '.join(map(str, loops))})")
        if schedule.lanes:
            parts.append(f"lanes({schedule.lanes})")
        printer.print_string(f"<{' '.join(parts)}>")
