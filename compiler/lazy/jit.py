"""`kopt.jit`: record a function's launches, and replay them without running its Python."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import update_wrapper
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from ..frontends.lazy.storage import Storage
from ..frontends.lazy.variables import Bindings, Bound, Guard, guards, value_of
from ..frontends.lazy.views import Shape, View
from ..runtime.settings import find_target
from .realize import Trace, allocate, lock, realize, save_readers, tracing
from .tensor import Tensor

_RECORDINGS = 64


def _map(function: Callable[[Any], Any], value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_map(function, item) for item in value)
    if type(value) is dict:
        return {name: _map(function, item) for name, item in value.items()}
    return function(value)


def _leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    _map(found.append, value)
    return found


class _Fresh(NamedTuple):
    """A storage that each call makes anew."""

    shape: Shape
    dtype: np.dtype
    constant: Any

    def make(self, bindings: Bindings) -> Storage:
        shape = tuple(value_of(size, bindings) for size in self.shape)
        if self.constant is None:
            return Storage(shape, self.dtype, allocate(shape, self.dtype, bindings))
        return Storage(shape, self.dtype, np.array([value_of(self.constant, bindings)], self.dtype))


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
        returned = [leaf._storage for leaf in _leaves(result) if isinstance(leaf, Tensor)]
        used = [storage for _, storages in trace.launches for storage in storages]
        slots = {s: slot for slot, s in enumerate(dict.fromkeys([*arguments, *used, *returned]))}
        self.others = [
            s
            if s.born < trace.began or isinstance(s.constant, int | float)
            else _Fresh(s.shape, s.dtype, s.constant)
            for s in list(slots)[len(arguments) :]
        ]
        self.captured = [s for s in self.others if isinstance(s, Storage) and s.constant is None]
        self.launches = [
            (launch, [slots[s] for s in storages]) for launch, storages in trace.launches
        ]
        self.written = [slots[s] for s in trace.written if s in slots and s.born < trace.began]
        self.result = _map(
            lambda x: _Result(slots[x._storage], x._view) if isinstance(x, Tensor) else x, result
        )
        self.guards, self.variables, self.is_confirmed = facts, variables, False

    def _bindings(self, values: Sequence[int]) -> Bindings:
        return dict(zip(self.variables, values, strict=True))

    def outline(self, values: Sequence[int]) -> Any:
        """All that a replay would do with these values of the variables."""
        bindings = self._bindings(values)

        def resolved(x: Any) -> Any:
            if isinstance(x, _Result):
                return x.slot, x.view.at(bindings)[:3]
            if not isinstance(x, Storage | _Fresh):
                return repr(value_of(x, bindings))
            return x.dtype, [resolved(each) for each in (*x.shape, x.constant)]

        launches = [
            (launch.variant, [view.at(bindings)[:3] for view in launch.views], slots)
            for launch, slots in self.launches
        ]
        return self.captured, launches, _map(resolved, (self.others, self.result))

    def holds(self, values: Sequence[int]) -> bool:
        bindings = self._bindings(values)
        return all(guard(bindings) for guard in self.guards)

    def replay(self, arguments: Sequence[Storage], values: Sequence[int]) -> Any:
        bindings = self._bindings(values)
        realize(self.captured)
        storages = [
            *arguments,
            *(s if isinstance(s, Storage) else s.make(bindings) for s in self.others),
        ]
        save_readers(written := {storages[slot] for slot in self.written})
        for storage in written:
            storage.done += 1
        for launch, slots in self.launches:
            launch.run((storages[slot].memory for slot in slots), bindings)  # pyright: ignore[reportArgumentType]

        def rebuild(leaf: Any) -> Any:
            if isinstance(leaf, _Result):
                return Tensor._of(storages[leaf.slot], leaf.view.at(bindings))
            return value_of(leaf, bindings)

        return _map(rebuild, self.result)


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
        self._function, self._recordings = function, dict[Hashable, list[_Recording]]()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if tracing.get():
            return self._function(*arguments, **keywords)
        with lock:
            given = _leaves(call := (arguments, keywords))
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
            return (
                Bound
                if isinstance(leaf, Bound)
                else (type(leaf), leaf, repr(leaf) * isinstance(leaf, float))
            )

        key = find_target(None), repr(_map(lambda _: 0, call)), *map(describe, leaves)
        try:
            recordings = self._recordings.pop(key, [])
        except TypeError:  # An argument that cannot be hashed may change unseen.
            return []
        self._recordings[key] = recordings
        if len(self._recordings) > _RECORDINGS:
            del self._recordings[next(iter(self._recordings))]
        return recordings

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

        trace, facts = Trace(set(storages)), list[Guard]()
        tokens = tracing.set(trace), guards.set(facts)
        try:
            arguments, keywords = _map(stand_in, call)
            result = self._function(*arguments, **keywords)
            returned = [x._read().storage for x in _leaves(result) if isinstance(x, Tensor)]
            realize([*returned, *(s for s in trace.written if s.born < trace.began)])
        finally:
            tracing.reset(tokens[0])
            guards.reset(tokens[1])
            _disown(trace)
        plain = (Tensor, Bound, int, float, str, type(None))
        if not trace.can_replay or not all(isinstance(leaf, plain) for leaf in _leaves(result)):
            return result
        recording = _Recording(trace, storages, result, facts, variables)
        result = _map(_settled, result)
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
