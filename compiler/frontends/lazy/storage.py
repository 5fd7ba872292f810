"""What is recorded: values, the storages that they define, and the writes that wait."""

from __future__ import annotations

import linecache
from collections.abc import Sequence
from itertools import count
from math import prod
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from ...errors import Error, Location, user_frame
from .history import History, Leaf, add_user, alive, release
from .variables import value_of
from .views import Shape, View

Site = tuple[str, int]
"""A file and a line of the user's."""

clock = count()


def caller() -> Site:
    frame, _ = user_frame()
    return frame.f_code.co_filename, frame.f_lineno


def locate_site(site: Site) -> Location:
    text = linecache.getline(*site).rstrip()
    return Location(*site, len(text) - len(text.lstrip()) + 1, text)


class Node:
    """A value, which never changes. Once it is in memory, it becomes a read of that.

    `kind` and `detail` say what it does to its operands, in terms that hold no size and no number:
    steps.py has each kind. `sizes` has what a kernel must be told besides its operands' shapes.
    """

    __slots__ = (
        *("__weakref__", "kind", "detail", "dtype", "shape", "operands", "sizes", "site"),
        *("born", "holders", "home", "was_inlined", "history", "users"),
    )

    def __init__(
        self,
        kind: str,
        detail: Any,
        dtype: np.dtype,
        shape: Shape,
        operands: Sequence[Node] = (),
        sizes: Shape = (),
    ) -> None:
        self.kind, self.dtype, self.shape = kind, dtype, shape
        self.detail: Any = detail
        self.operands, self.sizes, self.born = operands, sizes, next(clock)
        self.site: Site = _NOWHERE
        self.home: ref[Storage] | None = None
        self.holders = 0
        """How many values and writes were ever made of it, apart from its `users`."""
        self.users: set[ref[Node | History]] | None = None
        """Near a history, where many die unrealized, and must not seem to need old parameters."""
        self.history: History | None = None
        self.was_inlined = False
        for operand in operands:
            if operand.users is not None:
                self._follow_operands()
                return
        for operand in operands:
            operand.holders += 1

    def _follow_operands(self) -> None:
        for operand in self.operands:
            operand.used_by(self)
        if self.dtype.kind not in "biu" and any(each.history for each in self.operands):
            self.site = caller()
            self._refuse_float8()
            self.track(History(self, [each.history or each for each in self.operands]))

    def _refuse_float8(self) -> None:
        """Its code is an integer in the IR, where a gradient would end unnoticed."""
        for each in (self, *(operand for operand in self.operands if operand.history)):
            if each.dtype.itemsize == 1:
                problem = f"no gradient flows through {each.dtype}: use the tensor's .detach()"
                raise Error(problem, locate_site(self.site))

    def used_by(self, user: Node | History) -> None:
        self.users = set() if self.users is None else self.users
        add_user(self.users, user)

    def track(self, history: History | None) -> Node:
        self.history, self.users = history, set() if self.users is None else self.users
        return self

    @property
    def uses(self) -> int:
        """How many times something holds it, or may."""
        users = alive(self.users) if self.users else ()
        return self.holders + sum(user.operands.count(self) for user in users)

    def copy(self, role: Any) -> Node:
        """The same value in a step of its own, which is merged only with one of the same role."""
        node = Node("copy", role, self.dtype, self.shape, (self,))
        node.site = caller()
        return node

    def detached(self) -> Node:
        return self.copy("detached").track(None) if self.history else self

    @staticmethod
    def reading(storage: Storage, view: View) -> Node:
        node = Node("read", None, storage.dtype, view.shape)
        node.read(storage, storage.version, view)
        return node

    def read(self, storage: Storage, version: int, view: View) -> None:
        """From now on its value is there."""
        detail = Read(storage, version, view)
        self.kind, self.detail, self.operands, self.sizes = "read", detail, (), ()
        storage.readers.add(ref(self, storage.readers.discard))

    @property
    def size(self) -> int:
        return prod(value_of(size, {}) for size in self.shape)

    @property
    def storage(self) -> Storage | None:
        """The one that it defines, while a tensor has that."""
        home = self.home and self.home()
        return home if home and home.definition is self else None


class Gradient(Node):
    """It has several results, and the plan that computes one puts all that live in memory."""

    __slots__ = ("results",)

    def __init__(
        self,
        values: Sequence[Node],
        seeds: Sequence[Node],
        variables: Sequence[Node],
        held: Sequence[Node],
    ) -> None:
        operands = *values, *seeds, *variables, *held
        super().__init__("gradient", (len(values), len(variables)), values[0].dtype, (), operands)
        self.site, self.results = caller(), list[ref[Node]]()

    def result(self, number: int) -> Node:
        """The values come first, and then the variables' gradients."""
        like = self.operands[number if number < self.detail[0] else number + self.detail[0]]
        node = Node("result", number, like.dtype, like.shape, (self,))
        node.site = self.site
        self.results.append(ref(node))
        return node


_NOWHERE: Site = ("", 0)


class Read(NamedTuple):
    storage: Storage
    version: int
    """Memory holds any version up to the storage's `done`, or the reader would have been moved."""
    view: View


class Write(NamedTuple):
    view: View
    value: Node
    site: Site
    born: int
    version: int
    is_strict: bool = False
    """Whether to refuse it where it would need a copy."""
    is_defining: bool = False
    """It gives a new tensor its first value, so it can be repeated but not left out."""
    is_boundary: bool = False
    """Whether the user has asked for a kernel of its own."""


class Storage:
    """A tensor's elements: a `definition`, or else memory and its waiting writes.

    Each write adds a version, and `done` is the one in memory.
    """

    __slots__ = (
        *("__weakref__", "shape", "dtype", "memory", "definition", "number"),
        *("writes", "done", "born", "readers", "exports", "history", "leaf"),
    )

    def __init__(
        self, shape: Shape, dtype: np.dtype, memory: np.ndarray | None = None, number: Any = None
    ) -> None:
        self.shape, self.dtype, self.memory, self.born = shape, dtype, memory, next(clock)
        self.number = number
        """What it holds for good, if it is a scalar operand."""
        self.definition: Node | None = None
        self.writes: list[Write] = []
        self.done = 0
        self.readers: set[ref[Node]] = set()
        self.exports: tuple[ref[np.ndarray], ...] = ()
        """The arrays through which DLPack has shared the memory."""
        self.history: History | Leaf | None = None
        """Of all its elements, in the history's shape, if they need a gradient."""
        self.leaf: Leaf | None = None

    def define(self, node: Node) -> Storage:
        self.definition, self.history, node.home = node, node.history, ref(self)
        return self

    def settle(self, is_strict: bool = False, is_boundary: bool = False) -> None:
        """Turn its definition into a write, so that its readers will find it in memory."""
        if node := self.definition:
            node.holders += 1
            whole = View.whole(self.shape)
            self.writes.append(
                Write(whole, node, node.site, node.born, 1, is_strict, True, is_boundary)
            )
            self.definition = None

    def __getstate__(self) -> tuple[Shape, np.dtype, np.ndarray | None, Leaf | None]:
        return tuple(value_of(size, {}) for size in self.shape), self.dtype, self.memory, self.leaf

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """A copy is born by this process's clock, and has memory that nobody has only lent it."""
        shape, dtype, memory, leaf = state
        self.__init__(shape, dtype, memory if memory.flags.owndata else memory.copy())
        self.leaf, self.history = leaf, None if not leaf or leaf.is_frozen else leaf

    def will_change(self) -> None:
        """The histories that read a leaf end here, since they would need a copy of it."""
        if self.leaf:
            release(alive(self.leaf.reads))

    @property
    def has_graph(self) -> bool:
        """Whether a gradient could still flow from it to other tensors."""
        return isinstance(self.history, History) and not self.history.is_released

    @property
    def size(self) -> int:
        if self.memory is not None:
            return self.memory.size
        return prod(value_of(size, {}) for size in self.shape)

    @property
    def version(self) -> int:
        last = self.writes[-1:]  # In one step, for another thread may be running them.
        return last[0].version if last else self.done

    @property
    def realized(self) -> Storage | None:
        """tinygrad's name for the buffer, which compares by identity."""
        return None if self.memory is None else self

    @property
    def is_constant(self) -> bool:
        return self.memory is not None and not self.memory.flags.writeable

    def refuse_if_constant(self) -> None:
        if self.is_constant:
            problem = "a constant tensor cannot be written: write to a .clone() of it"
            raise Error(problem, locate_site(caller()))

    def live_readers(self) -> list[Node]:
        nodes = (each() for each in self.readers.copy())
        return [
            node for node in nodes if node and node.kind == "read" and node.detail.storage is self
        ]
