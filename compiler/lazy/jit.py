"""`kopt.jit`: record a function's launches, and replay them without running its Python."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial, update_wrapper
from types import MethodType
from typing import Any, NamedTuple
from weakref import ref

from ..frontends.lazy.storage import Storage
from ..frontends.lazy.variables import Bindings, Bound, Guard, guards, value_of
from ..frontends.lazy.views import View
from ..runtime.recording import recorder
from ..runtime.settings import find_target, thread_count
from .calls import record_call
from .realize import Trace, lock, realize, save_readers, tracing
from .replay import Fresh, Replay
from .tensor import Tensor
from .trees import leaves_of, map_leaves

_RECORDINGS = 64


class _Result(NamedTuple):
    slot: int
    view: View


class _Recording:
    """Storages have slots: the arguments', then those of the captured and of the fresh ones."""

    def __init__(
        self,
        trace: Trace,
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
            if s.born < trace.began or isinstance(s.constant, int | float)
            else Fresh(s.shape, s.dtype, s.constant)
            for s in list(slots)[len(arguments) :]
        ]
        self.captured = [s for s in self.others if isinstance(s, Storage) and s.constant is None]
        self.slots = [*[None] * len(arguments), *self.others]
        self.actions = [(each, [slots[s] for s in storages]) for each, storages in trace.actions]
        self.returned = {slots[storage] for storage in returned}
        self.written = [slots[s] for s in trace.written if s in slots and s.born < trace.began]
        self.result = map_leaves(
            lambda x: _Result(slots[x._storage], x._view) if isinstance(x, Tensor) else x, result
        )
        self.guards, self.variables, self.is_confirmed = facts, variables, False
        self._prepared: Replay | None = None

    def _bindings(self, values: Sequence[int]) -> Bindings:
        return dict(zip(self.variables, values, strict=True))

    def outline(self, values: Sequence[int]) -> Any:
        """All that a replay would do with these values of the variables."""
        bindings = self._bindings(values)

        def resolved(x: Any) -> Any:
            if isinstance(x, _Result):
                return x.slot, x.view.at(bindings)[:3]
            if not isinstance(x, Storage | Fresh):
                return repr(value_of(x, bindings))
            return x.dtype, [resolved(each) for each in (*x.shape, x.constant)]

        actions = [
            (action.outline(bindings), [view.at(bindings)[:3] for view in action.views], slots)
            for action, slots in self.actions
        ]
        return self.captured, actions, map_leaves(resolved, (self.others, self.result))

    def holds(self, values: Sequence[int]) -> bool:
        bindings = self._bindings(values)
        return all(guard(bindings) for guard in self.guards)

    def replay(self, arguments: Sequence[Storage], values: Sequence[int]) -> Any:
        bindings = self._bindings(values)
        realize([storage for storage in self.captured if storage.writes])
        storages: list[Any] = [*arguments, *self.others]
        save_readers(written := {storages[slot] for slot in self.written})
        for storage in written:
            storage.done += 1
        if not self._prepared or self._prepared.threads != thread_count():
            self._prepared = Replay(self.actions, self.slots, self.returned, thread_count())
        memories = self._prepared.run(arguments, bindings)
        for slot in self.returned:
            if isinstance(fresh := storages[slot], Fresh):
                shape = tuple(value_of(size, bindings) for size in fresh.shape)
                storages[slot] = Storage(shape, fresh.dtype, memories[slot])

        def rebuild(leaf: Any) -> Any:
            if isinstance(leaf, _Result):
                return Tensor._of(storages[leaf.slot], leaf.view.at(bindings))
            return value_of(leaf, bindings)

        return map_leaves(rebuild, self.result)


def _settled(leaf: Any) -> Any:
    """A result as a replay gives it: a new object, with numbers for the variables."""
    if isinstance(leaf, Tensor):
        return Tensor._of(leaf._storage, leaf._view.at({}))
    return value_of(leaf, {})


def _disown(trace: Trace) -> None:
    """What outlives a call is no longer an argument."""
    for each in trace.made:
        if (tensor := each()) is not None:
            tensor._is_argument = False


class jit:
    """Make a function of tensors cheap to call again. Each call has the effects of one plain call.

    Once two calls have done the same, with the same captured tensors and numbers, later calls with
    arguments of the same shapes, and any values of the bound variables, replay the kernels.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function, self._recordings = function, dict[Any, list[_Recording]]()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if tracing.get():
            return self._function(*arguments, **keywords)
        with lock:
            given = leaves_of(call := (arguments, keywords))
            storages = list(dict.fromkeys(x._storage for x in given if isinstance(x, Tensor)))
            values = [x.at({}) for x in given if isinstance(x, Bound)]
            realize(storages)
            recordings = self._recordings_for(call, given, storages)
            for recording in recordings:
                fits = recording.is_confirmed and not set(storages).intersection(recording.captured)
                if fits and recording.holds(values):
                    return recording.replay(storages, values)
            return self._record(call, storages, values, recordings)

    def _recordings_for(
        self, call: Any, leaves: list[Any], storages: list[Storage]
    ) -> list[_Recording]:
        def describe(leaf: Any) -> Any:
            if isinstance(leaf, Tensor):
                storage = leaf._storage
                return storages.index(storage), storage.dtype, storage.size, leaf._view.at({})[:3]
            if isinstance(leaf, Bound):
                return Bound
            if type(leaf).__hash__ is object.__hash__ and hasattr(leaf, "__weakref__"):
                return ref(leaf, self._forget)  # A model's recordings hold all its weights.
            return type(leaf), leaf, repr(leaf) * isinstance(leaf, float)

        key = find_target(None), repr(map_leaves(lambda _: 0, call)), *map(describe, leaves)
        try:
            recordings = self._recordings.pop(key, [])
        except TypeError:  # An argument that cannot be hashed may change unseen.
            return []
        self._recordings[key] = recordings
        if len(self._recordings) > _RECORDINGS:
            del self._recordings[next(iter(self._recordings))]
        return recordings

    def _forget(self, dead: ref[Any]) -> None:
        for key in list(self._recordings):
            if any(part is dead for part in key):
                self._recordings.pop(key, None)

    def _record(
        self, call: Any, storages: list[Storage], values: list[int], recordings: list[_Recording]
    ) -> Any:
        variables: list[int] = []

        def stand_in(leaf: Any) -> Any:
            if isinstance(leaf, Bound):
                variables.extend((leaf := Bound.fresh(leaf.at({}))).bindings)
            elif isinstance(leaf, Tensor):
                leaf = Tensor._of(leaf._storage, leaf._view.at({}), is_argument=True)
            return leaf

        trace, facts = Trace(set(storages)), dict[Hashable, Guard]()
        tokens = tracing.set(trace), guards.set(facts), recorder.set(partial(record_call, trace))
        try:
            arguments, keywords = map_leaves(stand_in, call)
            result = self._function(*arguments, **keywords)
            returned = [x._read().storage for x in leaves_of(result) if isinstance(x, Tensor)]
            realize([*returned, *(s for s in trace.written if s.born < trace.began)])
        finally:
            tracing.reset(tokens[0])
            guards.reset(tokens[1])
            recorder.reset(tokens[2])
            _disown(trace)
        plain = (Tensor, Bound, int, float, str, type(None))
        if not trace.can_replay or not all(isinstance(leaf, plain) for leaf in leaves_of(result)):
            return result
        recording = _Recording(trace, storages, result, list(facts.values()), variables)
        result = map_leaves(_settled, result)
        del arguments, keywords
        # A tensor that the call made and left somewhere is an effect that a replay would not have.
        if not any(tensor() is not None for tensor in trace.made):
            outline = recording.outline(values)
            recording.is_confirmed = any(
                each.outline(values) == outline for each in recordings
            ) and (recordings[0].captured == recording.captured)
            kept = [each for each in recordings if each.is_confirmed or not each.holds(values)]
            recordings[:] = [recording, *kept[:7]]
        return result
