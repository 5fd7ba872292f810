"""Refusals, and the place in the user's text that each points at."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from types import FrameType
from typing import Any

_CONTEXT_COLUMNS = 100
_NOT_THE_USERS = ("kopt.", "torch._dynamo.")
"""The second wraps what `torch.compile` must not trace."""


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


def user_frame() -> tuple[FrameType, int]:
    """The innermost frame outside kopt, and its `stacklevel` as the caller would give it."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_NOT_THE_USERS):
        frame, level = frame.f_back, level + 1
    return frame, level


def is_positive_integer(value: Any) -> bool:
    """NumPy's integers count, and a bool does not."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def check_arity(count: int, arity: int, locate_input: Callable[[int], Location | None]) -> None:
    if count != arity:
        where = locate_input(min(count, arity - 1))
        raise Error(f"the program takes {counted(arity, 'input')}, got {count}", where)


def counted(number: int, noun: str) -> str:
    """`1 input`, `2 inputs`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
