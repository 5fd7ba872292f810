"""What is known of a function before any pass, as plain data."""

from __future__ import annotations

from typing import NamedTuple

from ..errors import Location


class Declared(NamedTuple):
    rank: int
    element: str
    spelling: str


class Writable(NamedTuple):
    """A parameter of a function that writes its arguments."""

    name: str
    role: str
    element: str
    shape: tuple[int | str, ...]
    """Numbers, symbols, and derived extents such as "H - 2"."""
    is_unsigned: bool
    encoding: str | None
    """The 8-bit float whose codes it holds."""
    is_alone: bool
    strides: tuple[int | str | None, ...] | None


class Weight(NamedTuple):
    shape: tuple[int, ...]
    data: bytes


class Signature(NamedTuple):
    location: Location | None
    arguments: list[Declared]
    output_count: int
    parameters: list[Writable]
    unsigned: frozenset[str] = frozenset()
    weights: tuple[Weight, ...] = ()
    """The values of the last arguments."""


class Printed(NamedTuple):
    """A module that can be copied to another process, as ops and users' functions cannot."""

    text: str
    locations: tuple[Location | None, ...]
    """Each op's place in the user's own text, at which errors go on pointing."""


class Derivation(NamedTuple):
    """Two programs that write their arguments.

    The forward takes the original's, then an output for each saved tensor. The backward takes the
    inputs, the kept outputs, the saved tensors and the cotangents, and writes the gradients.
    """

    forward: Printed
    backward: Printed
    kept: list[int]
    """The numbers of the written parameters whose final contents the backward reads."""
    saved: int
