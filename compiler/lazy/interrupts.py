"""Holding back Ctrl-C, and any other signal with a Python handler, while a write is half done."""

from __future__ import annotations

# The functions of `signal` convert to enums, which takes longer than a small kernel.
import _signal  # pyright: ignore[reportMissingImports]
import ctypes
import os
from collections.abc import Callable
from contextlib import ExitStack
from itertools import compress
from threading import get_ident, main_thread
from types import FrameType
from typing import Any, TypeVar

_T = TypeVar("_T")
_SIGNALS = sorted(_signal.valid_signals())
_sigaction = ctypes.PyDLL(None).sigaction if os.name == "posix" else lambda *_: None
_Action = ctypes.c_int64 * 32
"""It has room for any system's `struct sigaction`."""


class Gate:
    """Stands in for the handlers of signals, and passes each on at once unless it is shut."""

    def __init__(self) -> None:
        self._handlers: dict[int, Any] = {}
        self._actions: dict[int, Any] = {}
        """Setting a handler also drops the system's flags, and any handler that C put before it."""
        self._held: dict[int, FrameType | None] | None = None

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if self._held is None:
            self._handlers[number](number, frame)
        else:
            self._held[number] = frame

    def installed(self, action: Callable[..., _T], *arguments: Any) -> _T:
        if get_ident() == main_thread().ident:  # No other runs handlers.
            for number in compress(_SIGNALS, map(callable, map(_signal.getsignal, _SIGNALS))):
                self._handlers[number], self._actions[number] = _signal.getsignal(number), _Action()
                _sigaction(number, None, self._actions[number])
        try:
            try:
                for number in self._handlers:
                    _signal.signal(number, self)
                return action(*arguments)
            finally:
                self._remove()
        except BaseException:
            self._remove()  # A handler may have cut the first one short.
            raise

    def _remove(self) -> None:
        for number, handler in self._handlers.items():
            if _signal.getsignal(number) is self:  # A handler may have put another in its place.
                _signal.signal(number, handler)
            if _signal.getsignal(number) is handler:
                _sigaction(number, self._actions[number], None)

    def shut(self, action: Callable[..., _T], *arguments: Any) -> _T:
        """The handlers of the signals that arrive meanwhile run when the action has ended."""
        self._held = held = {}
        try:
            return action(*arguments)
        finally:
            self._held = None
            if held:
                with ExitStack() as each_in_turn:
                    for number, frame in reversed(held.items()):
                        each_in_turn.callback(self._handlers[number], number, frame)


def uninterrupted(action: Callable[..., _T], *arguments: Any) -> _T:
    gate = Gate()
    return gate.installed(gate.shut, action, *arguments)
