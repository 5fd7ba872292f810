"""Refusals, and the place in the user's text that each points at."""

from __future__ import annotations

import re
from dataclasses import dataclass

_CONTEXT_COLUMNS = 100


@dataclass(frozen=True)
class Location:
    """A character of the user's text. Lines and columns count from 1."""

    origin: str
    line: int
    column: int
    line_text: str

    @staticmethod
    def in_text(origin: str, text: str, offset: int) -> Location:
        start = text.rfind("\n", 0, offset) + 1
        end = text.find("\n", offset)
        line_text = text[start : end if end >= 0 else None].rstrip("\r")
        return Location(origin, text.count("\n", 0, start) + 1, offset - start + 1, line_text)

    def annotate(self, message: str) -> str:
        at = self.column - 1
        start = max(0, at - _CONTEXT_COLUMNS)
        shown = self.line_text[start : at + _CONTEXT_COLUMNS]
        # Tabs stay tabs, so that the caret lines up at any tab width.
        padding = re.sub(r"[^\t]", " ", self.line_text[start:at])
        return f"{self.origin}:{self.line}:{self.column}: {message}\n  {shown}\n  {padding}^"


class Error(RuntimeError):
    """kopt refused a program or a call. The message names the cause."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(location.annotate(message) if location else message)


class BadTypeError(Error, TypeError):
    """An argument is not of a type that kopt takes."""


class BadValueError(Error, ValueError):
    """An argument's contents do not form a tensor."""


def counted(number: int, noun: str) -> str:
    """`1 input`, `2 inputs`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
