"""All that one realize has to compute, as steps that hold no buffer, size or number.

Two plans with equal steps share one compiled program, whose arguments are their views.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .storage import Gradient, Node, Site, Storage, Write
from .variables import Bound, is_one, value_of
from .views import Shape, View

STEP_ORIGIN = "<step>"
_SIZES = Storage((), np.dtype(np.int8), np.zeros(1, np.int8), number=0)
"""Viewed with a first axis of 0, it gives a kernel sizes that no operand has."""
_COSTLY = frozenset({"reduce", "contract", "scatter", "cumulative", "sort"})
_MOVES = frozenset({"arrange", "expand", "slice", "reshape", "windows", "copy"})
_SHALLOW, _SHALLOW_POSITIONS = 4, 32
"""A value that is needed again is kept in memory if it took more steps, or any reduction."""


class Step(NamedTuple):
    """A plan has them as plain tuples, which are quicker to make."""

    kind: str
    detail: Any
    dtype: np.dtype
    operands: tuple[int, ...]
    """The numbers of earlier steps."""
    argument: int | None
    """The one that it reads or writes, or that has its sizes."""


class Access(NamedTuple):
    """The detail of a read or a write."""

    buffer: int
    version: int
    is_real: tuple[bool, ...]
    """For each axis, whether the argument has it, which it does unless the size is 1."""
    fact: str = ""


def _is_apart(a: View, b: View, storage: Storage) -> bool:
    # Only the addresses are compared, so the memory is never touched.
    memory = np.empty(storage.size, np.uint8)
    return not np.shares_memory(a.at({}).onto(memory), b.at({}).onto(memory))


def _number_key(number: Any) -> Hashable:
    kind = type(number)
    return number.form if kind is Bound else (kind, number.hex() if kind is float else number)


class Plan:
    def __init__(self, versions: Mapping[Storage, int], nodes: Iterable[Node] = ()) -> None:
        """To bring storages to some versions, and to put some nodes in memory."""
        self.steps: list[tuple[Any, ...]] = []
        self.sites: list[Site] = []
        self.arguments: list[tuple[Storage, View]] = []
        self.versions: dict[Storage, int] = {}
        """Of the storages that it writes."""
        self.kept: dict[Node, Storage] = {}
        """The values that it puts in memory."""
        self.numbers: dict[Node, int] = {}
        """The step of each node, with operands before their readers."""
        self.relies_on_offsets = False
        self._known: dict[Hashable, int] = {}
        self._buffers: dict[Storage, int] = {}
        self._wanted = dict.fromkeys(nodes)
        roots = [*self._wanted, *((s, v) for s, v in versions.items() if v > s.done)]
        self._walk(roots[::-1])

    def _walk(self, pending: list[Any]) -> None:
        numbers, versions = self.numbers, self.versions
        while pending:
            item = pending[-1]
            if type(item) is tuple:
                storage, version = item
                if (reached := versions.get(storage, storage.done)) >= version:
                    pending.pop()
                elif (write := storage.writes[reached - storage.done]).value in numbers:
                    self._write(storage, write)
                else:
                    pending.append(write.value)
            elif item in numbers:
                pending.pop()
            elif item.kind == "read":
                storage, version, view = item.detail
                if version > versions.get(storage, storage.done):
                    pending.append((storage, version))
                else:
                    self._finish(pending.pop(), self._read(storage, version, view, item.site))
            elif missing := [each for each in item.operands if each not in numbers]:
                pending += reversed(missing)
            else:
                self._finish(pending.pop(), self._compute(item))
                if type(item) is Gradient:  # Or each result would take a backward pass of its own.
                    results = [node for each in item.results if (node := each())]
                    self._wanted |= dict.fromkeys(results)
                    pending += reversed(results)

    def _finish(self, node: Node, number: int) -> None:
        if node in self._wanted:
            home = self.kept[node] = node.storage or Storage(node.shape, node.dtype)
            whole = View.whole(node.shape)
            self._add_write(home, Write(whole, node, node.site, node.born, 1), number, "")
            number = self._read(home, 1, whole, node.site)
        self.numbers[node] = number

    def _add(self, step: tuple[Any, ...], site: Site) -> int:
        self.steps.append(step)
        self.sites.append(site)
        return len(self.steps) - 1

    def _argument(self, storage: Storage, view: View) -> int:
        self.arguments.append((storage, view))
        return len(self.arguments) - 1

    def _compute(self, node: Node) -> int:
        kind, numbers = node.kind, self.numbers
        if kind == "number":
            return -1  # Its reader adds it, unless an equal reader has.
        key = (
            # Sizes that happen to be equal must not give another program. A node that is made
            # again from its history has the same birth.
            node.born if node.sizes else kind,
            node.detail,
            node.dtype,
            *[
                numbers[x] if numbers[x] >= 0 else (x.dtype, _number_key(x.detail))
                for x in node.operands
            ],
        )
        if (number := self._known.get(key)) is None:
            operands = tuple([self._operand(each) for each in node.operands])
            sizes = self._sizes(node.sizes) if node.sizes else None
            number = self._known[key] = self._add(
                (kind, node.detail, node.dtype, operands, sizes), node.site
            )
        return number

    def _sizes(self, sizes: Shape) -> int:
        return self._argument(_SIZES, View((0, *sizes), (0,) * (len(sizes) + 1), 0))

    def _operand(self, node: Node) -> int:
        if (number := self.numbers[node]) >= 0:
            return number
        with np.errstate(over="ignore"):
            memory = np.array([value_of(node.detail, {})], node.dtype)
        argument = self._argument(Storage((), node.dtype, memory, node.detail), View((), (), 0))
        return self._add(("number", None, node.dtype, (), argument), node.site)

    def _access(
        self, storage: Storage, version: int, view: View, fact: str
    ) -> tuple[tuple[Any, ...], int]:
        is_real = tuple([not is_one(size) for size in view.shape])
        view = view if all(is_real) else view.without_ones()
        if (argument := self._known.get(key := (storage, view.key))) is None:
            argument = self._known[key] = self._argument(storage, view)
        buffer = self._buffers.setdefault(storage, len(self._buffers))
        return (buffer, max(0, version - storage.done), is_real, fact), argument

    def _read(self, storage: Storage, version: int, view: View, site: Site) -> int:
        fact, following = "", max(0, version - storage.done)
        for write in storage.writes[following : following + 1]:
            ours, theirs = view.without_ones(), write.view.without_ones()
            is_fixed = ours.is_fixed and theirs.is_fixed
            if ours.key != theirs.key and (is_fixed or write.is_strict):
                fact = "apart" * _is_apart(ours, theirs, storage)
                self.relies_on_offsets |= not is_fixed
        detail, argument = self._access(storage, version, view, fact)
        if (
            number := self._known.get(step := ("read", detail, storage.dtype, (), argument))
        ) is None:
            number = self._known[step] = self._add(step, site)
        return number

    def _add_write(self, storage: Storage, write: Write, value: int, fact: str) -> None:
        detail, argument = self._access(storage, write.version, write.view, fact)
        self._add(("write", detail, storage.dtype, (value,), argument), write.site)

    def _write(self, storage: Storage, write: Write) -> None:
        fact = "strict " * write.is_strict + "alone" * write.is_boundary
        self._add_write(storage, write, self._operand(write.value), fact)
        self.versions[storage] = write.version

    @property
    def writes(self) -> list[tuple[Storage, Write]]:
        """In the order in which they were recorded."""
        found = [
            (s, w) for s, version in self.versions.items() for w in s.writes[: version - s.done]
        ]
        return sorted(found, key=lambda each: each[1].born)

    @property
    def has_aliases(self) -> bool:
        """Whether several arguments are views of a storage that it writes."""
        written = [storage for storage, _ in self.arguments if storage in self.versions]
        return len(written) > len(self.versions)

    def needed_later(self) -> set[Node]:
        """Those of its nodes that something else may still ask for, and that it does not keep."""
        seen = Counter(write.value for _, write in self.writes)
        seen.update(operand for node in self.numbers for operand in node.operands)
        needed: set[Node] = set()
        for node in reversed(self.numbers):
            if node in self.kept or type(node) is Gradient:
                continue
            uses = node.uses if node.users else node.holders
            if node in needed or uses > seen[node] or node.storage:
                needed.update([node, *node.operands])
        return needed - set(self.kept)

    def worth_keeping(self) -> list[Node]:
        """The values that an earlier realize computed in passing, and that are dear to repeat."""
        reused = [node for node in self.numbers if node.was_inlined and node.operands]
        if not reused:
            return []
        cost: dict[Node, tuple[int, bool]] = {}
        for node in self.numbers:
            before = [cost[each] for each in node.operands]
            steps = _SHALLOW_POSITIONS + 1 if node.kind in _COSTLY else node.kind not in _MOVES
            reads = node.kind == "read" or any(reads for _, reads in before)
            cost[node] = steps + max((depth for depth, _ in before), default=0), reads
        moved = sum(node.size for node in self.numbers if node.kind == "read" or node in self.kept)
        moved += sum(write.value.size for _, write in self.writes)
        fresh = (node for node in self.numbers if not node.was_inlined)
        pending = [
            *(x for node in fresh for x in node.operands),
            *(w.value for _, w in self.writes),
        ]
        found, seen = list[Node](), set[Node](self.kept)
        for node in pending:
            if node.was_inlined and node not in seen:
                seen.add(node)
                depth, reads = cost[node]
                if node.kind in _MOVES or node.size > 2 * moved:
                    pending += node.operands
                elif depth > (_SHALLOW if reads else _SHALLOW_POSITIONS):
                    found.append(node)
        return found
