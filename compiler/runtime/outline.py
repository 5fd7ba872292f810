"""What the runtime needs to know of a function before any pass, as plain data."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..errors import Location
from .integers import unsigned_elements
from .parameters import Slot

if TYPE_CHECKING:
    from xdsl.dialects.func import FuncOp


class Declared(NamedTuple):
    rank: int
    element: str
    spelling: str


class Outline(NamedTuple):
    location: Location | None
    arguments: list[Declared]
    output_count: int
    slots: list[Slot]
    """Only a function that writes its arguments has these."""
    unsigned: frozenset[str] = frozenset()


def outline_of(function: FuncOp) -> Outline:
    from ..dialects.function import declared_type
    from ..dialects.text import locate

    arguments = [
        Declared(rank, str(element), str(argument.type))
        for argument in function.args
        for rank, element in [declared_type(argument)]
    ]
    if count := len(function.function_type.outputs):
        return Outline(locate(function), arguments, count, [], unsigned_elements(function))
    slots = list(map(Slot, function.args))
    return Outline(locate(function), arguments, 0, slots)
