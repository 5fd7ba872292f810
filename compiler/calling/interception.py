"""How `kopt.jit` learns of the calls that a function makes to kernels and ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ..runtime.arrays import needs_gradient

_P = ParamSpec("_P")
_R = TypeVar("_R")

ShapeRule = Callable[..., Sequence[Sequence[Any]]]
"""Takes a call's arguments, and gives its new results' shapes in terms of theirs."""

Recorder = Callable[[Callable[..., Any], ShapeRule, tuple[Any, ...], dict[str, Any]], Any]

recorder: ContextVar[Recorder | None] = ContextVar("recorder", default=None)


def recorded(shapes: ShapeRule) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """For a function whose only effects are its results and its writes to its arguments."""

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        @wraps(function)
        def call(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
            # For a gradient, it is the kernels inside that a replay must run.
            if (record := recorder.get()) and not any(
                map(needs_gradient, (*arguments, *keywords.values()))
            ):
                return record(function, shapes, arguments, keywords)
            return function(*arguments, **keywords)

        return call

    return decorate
