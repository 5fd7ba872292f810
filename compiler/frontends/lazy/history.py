"""How a value came from the tensors that want gradients, which lasts when the value is realized."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any
from weakref import ref

from .views import Shape


def add_user(users: set[ref[Any]], user: Any) -> None:
    users.add(ref(user, users.discard))


def alive(references: set[ref[Any]]) -> list[Any]:
    return [found for each in references.copy() if (found := each())]


class History:
    """A copy of a node. An operand is a history, or else a node through which nothing flows.

    One with an `origin` was not computed by a plan, and its first operand reads its value.
    """

    __slots__ = (
        *("__weakref__", "kind", "detail", "dtype", "shape", "operands", "sizes", "site"),
        *("born", "origin", "users", "is_released"),
    )

    def __init__(self, node: Any, operands: Sequence[Any], origin: Any = None) -> None:
        self.kind, self.detail, self.dtype = node.kind, node.detail, node.dtype
        self.shape, self.sizes, self.site, self.born = node.shape, node.sizes, node.site, node.born
        self.operands, self.origin, self.is_released = operands, origin, False
        self.users: set[ref[History]] = set()
        for operand in operands:
            operand.used_by(self)
        if any(isinstance(each, History) and each.is_released for each in operands):
            release([self])

    def used_by(self, user: History) -> None:
        add_user(self.users, user)


def release(histories: Iterable[History]) -> None:
    """These, and all that was computed from them, let go of their operands."""
    pending = list(histories)
    for history in pending:
        if not history.is_released:
            history.is_released, history.operands = True, ()
            pending += alive(history.users)


class Leaf:
    """A tensor whose gradient is wanted, or was."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self.is_frozen = shape, True
        self.grad: Any = None
        self.reads: set[ref[History]] = set()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "reads": set()}
