"""The words in which `distribute` and the ranks agree on a plan. It needs no xDSL."""

from __future__ import annotations

from typing import Literal, NamedTuple

Kind = Literal["own", "gather", "scan", "ring"]
"""Of a round. The first sends nothing, and a scan is a gather that also gives what lies before."""

POSITIONS, SIZE = "@positions", "@size"
"""Names of arguments: a part's positions in the whole, and a tensor that only has an extent."""
EARLIER, LATER, BEFORE = ".earlier", ".later", ".before"
"""After a summary's name: the two that merge, and that of all the parts before a rank's."""


class Part(NamedTuple):
    """What a symbol stands for: the length of a rank's own part of an extent, or a visitor's."""

    extent: int | str
    is_visiting: bool


class Pace(NamedTuple):
    """A loop that goes along an axis: `per` iterations for each `step` positions."""

    loop: int | str
    axis: int | str
    step: int
    per: int
