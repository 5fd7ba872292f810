"""`kopt.jit`: record a function's launches, and replay them without running its Python."""

from __future__ import annotations

import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial, reduce, update_wrapper
from types import MethodType
from typing import Any
from weakref import ref

from ..calling.interception import recorder
from ..frontends.lazy.variables import Bound, Guard, guards, value_of
from ..runtime.settings import target_settings
from .arguments import Arguments, is_individual
from .calls import record_call
from .libraries import CONTENTS
from .reach import Reach
from .realize import lock, realize, save_readers
from .recordings import Recording
from .tensor import Tensor
from .tracing import Trace, tracing
from .trees import leaves_of, map_leaves

_SIGNATURES, _RECORDINGS = 64, 8


@dataclass
class _Shelf:
    """The recordings for one signature of arguments."""

    owners: list[ref[Any]]
    """The objects among the arguments. When one is freed, so is the shelf."""
    recordings: list[Recording] = field(default_factory=list)

    def add(self, new: Recording, reach: Reach, values: list[int]) -> None:
        outline, kept = new.outline(values), list[Recording]()
        for old in self.recordings:
            if old.state == new.state and old.outline(values) == outline:
                new.is_confirmed = True
            # One that holds tensors which the function has let go of would only keep them alive.
            if old.reached <= new.reached and (old.is_confirmed or not old.holds(reach, values)):
                kept.append(old)
        self.recordings = [new, *kept][:_RECORDINGS]


def _stop_tracing() -> None:
    tracing.set(None)
    guards.set(None)
    recorder.set(None)


def _settled(leaf: Any, reach: Reach) -> Any:
    """A result as a replay gives it, with numbers for the variables."""
    if id(leaf) in reach.numbers:
        return leaf
    if isinstance(leaf, Tensor):
        return leaf._of(leaf._storage, leaf._view.at({}))
    return value_of(leaf, {})


class jit:
    """Make a function of tensors cheap to call again. Each call has the effects of one plain call.

    Once two calls have done the same, later calls with arguments of the same shapes, and any values
    of the bound variables, replay the kernels, while all else that the function reaches is equal.
    """

    __slots__ = ("__dict__", "__weakref__", "_function", "_names", "_shelves")

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function, self._names = function, frozenset[str]()
        self._shelves = OrderedDict[Hashable, _Shelf]()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """One that has taken its function's name goes by that. A copy records for itself."""
        name, module = getattr(self, "__qualname__", ""), sys.modules.get(self.__module__)
        found = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module)
        return name if found is self else (type(self), (self._function,))

    def __call__(self, /, *positional: Any, **keywords: Any) -> Any:
        if tracing.get():
            return self._function(*positional, **keywords)
        arguments = Arguments(positional, keywords)
        storages, values = (
            list(arguments.storages),
            [x.at({}) for x in arguments.variables.values()],
        )
        signature = target_settings(), *arguments.labels
        realize(storages)
        if reach := Reach.of(self._function, arguments, self._names):
            self._names = reach.names
            with lock:
                shelf = self._shelves.get(signature)
                for recording in shelf.recordings if shelf else ():
                    if recording.is_confirmed and recording.holds(reach, values):
                        self._shelves.move_to_end(signature)
                        return recording.replay(storages, reach, values)
        return self._record(arguments, reach, signature, values)

    def _record(
        self, arguments: Arguments, reach: Reach | None, signature: Hashable, values: list[int]
    ) -> Any:
        """The function runs without the lock, since it may wait for other threads."""
        trace = Trace(can_replay=bool(reach), reaches_arrays=bool(reach and reach.has_arrays))
        stand_ins = dict(zip(arguments.variables, map(Bound.fresh, values), strict=True))
        facts: dict[Hashable, Guard] = {}
        with arguments.standing_in(stand_ins) as (positional, keywords):
            result = self._traced(trace, facts, partial(self._function, *positional, **keywords))
        if not reach or not trace.can_replay:
            return result
        now = Arguments(arguments.positional, arguments.keywords)
        after = Reach.of(self._function, now, reach.names)
        if not (after and after.is_same(reach) and now.is_same(arguments)):
            return result
        variables = [number for each in stand_ins.values() for number in each.bindings]
        storages = list(arguments.storages)
        recording = Recording(trace, reach, storages, result, list(facts.values()), variables)
        if not recording.can_replay:
            return result
        with lock:
            self._shelf(signature, arguments.others).add(recording, reach, values)
        return map_leaves(partial(_settled, reach=reach), result, whole=reach.numbers)

    @staticmethod
    def _traced(trace: Trace, facts: dict[Hashable, Guard], call: Callable[[], Any]) -> Any:
        try:
            try:
                tracing.set(trace)
                guards.set(facts)
                recorder.set(partial(record_call, trace))
                result = call()
                returned = [x._storage for x in leaves_of(result) if isinstance(x, Tensor)]
                written = (s for s in trace.written if s.born < trace.began)
                realize([*returned, *written])
                return result
            finally:
                _stop_tracing()
        finally:
            _stop_tracing()  # Ctrl-C may have cut the first one short.
            save_readers(trace.exported)

    def _shelf(self, signature: Hashable, objects: list[Any]) -> _Shelf:
        if (shelf := self._shelves.pop(signature, None)) is None:
            shelf, forget = _Shelf([]), partial(self._shelves.pop, signature)
            for each in filter(is_individual, objects):
                with suppress(TypeError):
                    shelf.owners.append(ref(each, forget))
        self._shelves[signature] = shelf
        for oldest in list(self._shelves)[:-_SIGNATURES]:
            self._shelves.pop(oldest, None)
        return shelf


CONTENTS[jit] = lambda jitted: [jitted._function]
