"""Declaring the language. Editors see plain functions and classes, and kernels see `Builtin`s."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar

from ...frontends.intent.definitions import Builtin

_T = TypeVar("_T", bound=Callable[..., Any])


def _format(name: str, doc: str | None) -> Any:
    declared = Builtin(name)
    declared.__module__, declared.__doc__ = __package__ or "", doc
    return declared


def _function(function: _T) -> _T:
    declared: Any = update_wrapper(Builtin(function.__qualname__), function)
    declared.__module__ = __package__
    return declared


def _for_each_rank(stem: str, function: _T) -> list[_T]:
    """One signature under three names, such as `conv1d`, `conv2d` and `conv3d`."""
    ranks = []
    for rank in (1, 2, 3):
        function.__name__ = function.__qualname__ = f"{stem}{rank}d"
        ranks.append(_function(function))
    return ranks


def _group(members: _T) -> _T:
    """A class of static methods. With a `__new__` it is a function too."""
    declared = _format(members.__name__, members.__doc__)
    if "__new__" in vars(members):
        declared.__signature__ = inspect.signature(members)
    names = [name for name in vars(members) if not name.startswith("_")]
    for name in names:
        member = getattr(members, name)
        setattr(declared, name, member if isinstance(member, Builtin) else _function(member))
    declared.__doc__ = f"{inspect.getdoc(members)}\n\nIt has `{'`, `'.join(names)}`."
    return declared
