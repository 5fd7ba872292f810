"""Arguments and results, which may be nested in tuples, lists and dicts."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any


def map_leaves(function: Callable[[Any], Any], value: Any, whole: Container[int] = ()) -> Any:
    """`whole` has the identities of containers that count as leaves."""
    if type(value) in (tuple, list) and id(value) not in whole:
        return type(value)([map_leaves(function, item, whole) for item in value])
    if type(value) is dict and id(value) not in whole:
        return {name: map_leaves(function, item, whole) for name, item in value.items()}
    return function(value)


def leaves_of(value: Any) -> list[Any]:
    if type(value) not in (tuple, list, dict):
        return [value]
    found: list[Any] = []
    map_leaves(found.append, value)
    return found
