"""Arguments and results, which may be nested in tuples, lists and dicts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)([map_leaves(function, item) for item in value])
    if type(value) is dict:
        return {name: map_leaves(function, item) for name, item in value.items()}
    return function(value)


def leaves_of(value: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, value)
    return found
