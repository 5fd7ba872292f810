"""What one call of a jitted function did, in a form that another call can do again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..frontends.lazy.storage import Storage
from ..frontends.lazy.variables import Bindings, Bound, Guard, value_of
from ..frontends.lazy.views import View
from ..runtime.settings import thread_count
from .arguments import ATOMS
from .reach import Reach
from .realize import realize, save_readers
from .replay import Fresh, Replay
from .tensor import PLAIN_TENSORS, Tensor
from .tracing import Trace
from .trees import leaves_of, map_leaves


class _New(NamedTuple):
    """A tensor among the results that the call made."""

    slot: int
    view: View
    kind: type[Tensor]


class _Reached(NamedTuple):
    """A result that is an argument, or some other object that the function reaches."""

    number: int


class Recording:
    """Storages have slots: the arguments', then those of the captured and of the fresh ones."""

    def __init__(
        self,
        trace: Trace,
        reach: Reach,
        arguments: Sequence[Storage],
        result: Any,
        facts: list[Guard],
        variables: list[int],
    ) -> None:
        returned = [leaf._storage for leaf in leaves_of(result) if isinstance(leaf, Tensor)]
        used = [storage for _, storages in trace.actions for storage in storages]
        slots = {s: slot for slot, s in enumerate(dict.fromkeys([*arguments, *used, *returned]))}
        self.others = [
            s
            if s.born < trace.began or isinstance(s.number, int | float)
            else Fresh(s.shape, s.dtype, s.number)
            for s in list(slots)[len(arguments) :]
        ]
        self.captured = [s for s in self.others if isinstance(s, Storage) and s.number is None]
        self.slots = [*[None] * len(arguments), *self.others]
        self.actions = [(each, [slots[s] for s in storages]) for each, storages in trace.actions]
        self.returned = {slots[storage] for storage in returned}
        self.written = [slots[s] for s in trace.written if s in slots and s.born < trace.began]

        def template(x: Any) -> Any:
            if id(x) in reach.numbers:
                return _Reached(reach.numbers[id(x)])
            return _New(slots[x._storage], x._view, type(x)) if type(x) in PLAIN_TENSORS else x

        self.result = map_leaves(template, result, whole=reach.numbers)
        self.state, self.reached = reach.labels, reach.captured
        self.guards, self.variables, self.is_confirmed = facts, variables, False
        self._prepared: Replay | None = None

    @property
    def can_replay(self) -> bool:
        kinds = {*ATOMS, Bound, _New, _Reached}
        is_plain = kinds.issuperset(map(type, leaves_of(self.result)))
        return is_plain and self.reached.issuperset(self.captured)

    def bindings(self, values: Sequence[int]) -> Bindings:
        return dict(zip(self.variables, values, strict=True))

    def outline(self, values: Sequence[int]) -> Any:
        """All that a replay would do with these values of the variables."""
        bindings = self.bindings(values)

        def resolved(x: Any) -> Any:
            if isinstance(x, _New):
                return x.slot, x.view.at(bindings)[:3]
            if not isinstance(x, Storage | Fresh):
                return repr(value_of(x, bindings))
            return x.dtype, [resolved(each) for each in (*x.shape, x.number)]

        actions = [
            (action.outline(bindings), [view.at(bindings)[:3] for view in action.views], slots)
            for action, slots in self.actions
        ]
        return self.captured, actions, map_leaves(resolved, (self.others, self.result))

    def holds(self, reach: Reach, values: Sequence[int]) -> bool:
        bindings = self.bindings(values)
        return self.state == reach.labels and all(guard(bindings) for guard in self.guards)

    def replay(self, arguments: Sequence[Storage], reach: Reach, values: Sequence[int]) -> Any:
        bindings, threads = self.bindings(values), thread_count()
        realize(self.captured)
        storages: list[Any] = [*arguments, *self.others]
        if not self._prepared or self._prepared.threads != threads:
            self._prepared = Replay(self.actions, self.slots, self.returned, threads)
        save_readers(written := {storages[slot] for slot in self.written})
        for storage in written:
            storage.done += 1
        memories = self._prepared.run(arguments, bindings)
        for slot in self.returned:
            if isinstance(fresh := storages[slot], Fresh):
                shape = tuple(value_of(size, bindings) for size in fresh.shape)
                storages[slot] = Storage(shape, fresh.dtype, memories[slot])

        def rebuild(leaf: Any) -> Any:
            if type(leaf) is _New:
                return leaf.kind._of(storages[leaf.slot], leaf.view.at(bindings))
            return (
                reach.objects[leaf.number] if type(leaf) is _Reached else value_of(leaf, bindings)
            )

        return map_leaves(rebuild, self.result)
