"""What the emitter hands to the launcher. It is plain data, since it is cached."""

from __future__ import annotations

from dataclasses import dataclass

from ...errors import Location
from ..interface import Source


@dataclass(frozen=True, kw_only=True)
class TensixSource(Source):
    calls: str
    """The generated part of the launcher."""
    sites: tuple[Location | None, ...]
    """Where the user wrote what each of its checks is for."""
    ir: str
    """The function, for the interpreter."""
