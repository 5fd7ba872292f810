"""What each rank runs for a call with split arguments, as plain data."""

from __future__ import annotations

from typing import NamedTuple

from ..errors import Location
from ..passes.rounds import Kind, Pace, Part
from .signatures import Printed, Signature


class Round(NamedTuple):
    kind: Kind
    summarize: Printed
    merge: Printed | None
    is_sum: bool


class Course(NamedTuple):
    rounds: list[Round]
    finish: Printed


class Distribution(NamedTuple):
    """From the `distribute` pass. Results count as `Out` parameters after a program's inputs."""

    signature: Signature
    extents: list[list[int | str]]
    """Of each parameter, with a symbol for one that the signature derives."""
    names: list[str]
    """Of each parameter."""
    results: list[str]
    """The names of the written parameters' final contents."""
    course: Course
    shortcut: Course | None
    symbols: dict[str, Part]
    paces: list[Pace]
    in_order: list[tuple[int | str, Location | None]]
    active: list[str]
