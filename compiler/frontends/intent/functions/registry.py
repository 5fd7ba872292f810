"""Finding a function of the language by name, and the checks that many of them share."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ...common.dtypes import DType
from ...common.refusal import Refusal
from ..builder import Builder
from ..definitions import Builtin

Caller = Callable[..., Any]
"""Traces a call to a helper or to a function of the language."""

_Function = TypeVar("_Function", bound=Callable[..., Any])
_FUNCTIONS: dict[str, Callable[..., Any]] = {}
PYTHONS = {"range": range, "slice": slice, "float": float}
"""Those of Python's own functions that a kernel may call."""


def builtin(name: str) -> Callable[[_Function], _Function]:
    """The function takes the builder, a `Caller` if it names one `call`, then the user's own."""

    def register(function: _Function) -> _Function:
        _FUNCTIONS[name] = function
        return function

    return register


def call_builtin(
    name: str, b: Builder, call: Caller, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Any:
    if name not in _FUNCTIONS:
        raise Refusal(f"kopt does not support I.{name}")
    signature = inspect.signature(function := _FUNCTIONS[name])
    leading = (b, call) if "call" in signature.parameters else (b,)
    if "dim" in keywords and "axis" in signature.parameters:
        by_position = list(signature.parameters)[: len(leading) + len(arguments)]
        if "axis" in keywords or "axis" in by_position:
            raise Refusal(f"I.{name} takes axis or dim, not both")
        keywords = {"axis" if key == "dim" else key: value for key, value in keywords.items()}
    try:
        signature.bind(*leading, *arguments, **keywords)
    except TypeError as error:
        prefix = "" if name in PYTHONS else "I."
        raise Refusal(f"{prefix}{name}: {error}") from None
    return function(*leading, *arguments, **keywords)


def dtype_argument(b: Builder, value: Any) -> DType:
    if not isinstance(value, DType):
        raise Refusal(f"expected a dtype such as I.f32, got {b.describe(value)}")
    return value


def format_argument(b: Builder, value: Any, *names: str) -> str:
    if not isinstance(value, Builtin) or value.name not in names:
        expected = " or ".join(f"I.{name}" for name in names)
        raise Refusal(f"expected the format {expected}, got {b.describe(value)}")
    return value.name


def flag_argument(b: Builder, value: Any) -> bool:
    if not isinstance(value, bool):
        raise Refusal(f"expected a compile-time True or False, got {b.describe(value)}")
    return value


def axis_argument(b: Builder, axis: Any, rank: int) -> int:
    if type(axis) is not int:
        raise Refusal(f"an axis is a compile-time integer, not {b.describe(axis)}")
    if not -rank <= axis < rank:
        raise Refusal(f"a tensor of rank {rank} has no axis {axis}")
    return axis % rank


def axes_argument(b: Builder, axes: Any, rank: int) -> list[int]:
    numbers = [
        axis_argument(b, axis, rank) for axis in (axes if isinstance(axes, tuple) else [axes])
    ]
    if len(set(numbers)) < len(numbers):
        raise Refusal("an axis is named twice")
    return numbers
