"""`kopt.jit`: record a function's launches, and replay them without running its Python."""

from __future__ import annotations

import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial, reduce, update_wrapper
from types import MethodType
from typing import TYPE_CHECKING, Any
from weakref import ref

from ..calling.interception import recorder
from ..compiling.cache import compiler
from ..compiling.jobs import Job
from ..errors import Error
from ..explain import explain
from ..frontends.lazy.history import release
from ..frontends.lazy.variables import Bound, Fact, facts, value_of
from ..runtime.settings import target_settings
from ..runtime.variants import Plan
from .arguments import Arguments, is_individual
from .calls import record_call
from .leaves import Leaves
from .libraries import CONTENTS
from .reach import Reach
from .realize import lock, realize, save_readers
from .recordings import Recording
from .scripts import DECLINED
from .shortcuts import Shortcut, shortcut_to
from .sizes import numbers_of, sizes_for
from .tensor import Tensor
from .tracing import Trace, tracing
from .trees import leaves_of, map_leaves

if TYPE_CHECKING:
    from ..explain.explanation import Explanation

_SIGNATURES, _RECORDINGS, _SHORTCUTS = 64, 32, 4


@dataclass
class _Shelf:
    """The recordings for one signature of arguments."""

    owners: list[ref[Any]]
    """The objects among the arguments. When one is freed, so is the shelf."""
    recordings: list[Recording] = field(default_factory=list)
    shortcuts: dict[Hashable, Shortcut | None] = field(default_factory=dict)
    latest: Hashable = None
    repeats: int = 0

    def shortcut(
        self, sizes: Hashable, recording: Recording, arguments: Arguments, reach: Reach
    ) -> Shortcut | None:
        """One is made when enough replays in a row have had the same sizes to pay for it."""
        self.repeats, self.latest = self.repeats + 1 if sizes == self.latest else 1, sizes
        if self.repeats >= 3 + min(len(reach.objects) // 8, 9):
            others = list(self.shortcuts.items())[1 - _SHORTCUTS :]
            self.shortcuts = dict(others) | {sizes: shortcut_to(recording, arguments, reach)}
            self.repeats = 0
        return self.shortcuts.get(sizes)

    def wants_variables(self, reach: Reach, numbers: list[int]) -> bool:
        """The first call sees plain sizes. So does the third, if variables gave other kernels."""
        alike = [each for each in self.recordings if each.state == reach.labels]
        return bool(alike) and sum(each.match(numbers) is not DECLINED for each in alike) < 2

    def add(self, new: Recording) -> None:
        kept, own = list[Recording](), new.summary(new.numbers)
        for old in self.recordings:
            if is_alike := old.state == new.state:
                theirs = old.summary(old.numbers)
                if old.summary(new.numbers) == own or new.summary(old.numbers) == theirs:
                    new.is_confirmed = True
            is_replaced = is_alike and new.is_confirmed and old.match(new.numbers) is not DECLINED
            # One that holds tensors which the function has let go of would only keep them alive.
            if old.reached <= new.reached and not is_replaced:
                kept.append(old)
        self.recordings, self.shortcuts = [new, *kept][:_RECORDINGS], {}


def _stop_tracing() -> None:
    tracing.set(None)
    facts.set(None)
    recorder.set(None)


def _traced(trace: Trace, noted: dict[Hashable, Fact], call: Callable[[], Any]) -> Any:
    try:
        try:
            tracing.set(trace)
            facts.set(noted)
            recorder.set(partial(record_call, trace))
            result = call()
            release(trace.spent)
            grads = [leaf.grad for leaf in trace.grads]
            returned = [x._storage for x in leaves_of((result, grads)) if isinstance(x, Tensor)]
            written = (s for s in trace.written if s.born < trace.began)
            realize([*returned, *written])
            return result
        finally:
            _stop_tracing()
    finally:
        _stop_tracing()  # Ctrl-C may have cut the first one short.
        save_readers(trace.exported)


def _leaves(arguments: Arguments, reach: Reach) -> Leaves:
    return Leaves((*arguments.tensors, *reach.tensors), arguments.storages, reach.captured)


def _settled(result: Any, reach: Reach) -> Any:
    """As a replay gives it, with numbers for the variables."""
    leaves = [leaf for leaf in leaves_of(result) if id(leaf) not in reach.numbers]
    for tensor in (leaf for leaf in leaves if isinstance(leaf, Tensor)):
        tensor._view = tensor._view.at({})
    if Bound not in map(type, leaves):
        return result
    return map_leaves(lambda leaf: value_of(leaf, {}), result, whole=reach.numbers)


class jit:
    """Make a function of tensors cheap to call again. Each call has the effects of one plain call.

    Once two calls have done the same, later calls with any sizes, and any values of the bound
    variables, replay the kernels, while all else that the function reaches is equal.
    """

    __slots__ = ("__dict__", "__weakref__", "_function", "_names", "_shelves", "_shortcut")

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function, self._names = function, frozenset[str]()
        self._shelves = OrderedDict[Hashable, _Shelf]()
        self._shortcut: Shortcut | None = None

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
        shortcut = None if keywords else self._shortcut
        if shortcut:
            with lock:
                if (result := shortcut.follow(positional)) is not DECLINED:
                    return result
            self._shortcut = None
        arguments = Arguments(positional, keywords)
        realize(list(arguments.storages))
        sizes = tuple(number for tensor in arguments.tensors for number in numbers_of(tensor))
        numbers = [*sizes, *(variable.value for variable in arguments.variables.values())]
        if not (reach := Reach.of(self._function, arguments, self._names)):
            return self._record(arguments, None, None, may_vary=False)
        self._names = reach.names
        leaves = _leaves(arguments, reach)
        signature = target_settings(), *arguments.labels, *leaves.labels
        if leaves.all:
            realize(leaves.storages)
        with lock:
            shelf = self._shelves.get(signature) or _Shelf([])
            for recording in shelf.recordings:
                is_ready = recording.is_confirmed and recording.state == reach.labels
                if is_ready and (values := recording.match(numbers)) is not DECLINED:
                    self._shelves.move_to_end(signature)
                    self._shortcut = shelf.shortcut(sizes, recording, arguments, reach)
                    return recording.replay(leaves.storages, reach.objects + leaves.all, values)
            may_vary = shelf.wants_variables(reach, numbers) and not reach.can_tell_variables
        is_strict = any(tensor._is_strict for tensor in arguments.tensors)
        return self._record(arguments, reach, signature, may_vary and not is_strict)

    def _record(
        self, arguments: Arguments, reach: Reach | None, signature: Hashable, may_vary: bool
    ) -> Any:
        """The function runs without the lock, since it may wait for other threads."""
        self._shortcut = None
        leaves = reach and _leaves(arguments, reach)
        trace = Trace(can_replay=bool(reach), reaches_arrays=bool(reach and reach.has_arrays))
        stand_ins = {key: Bound(each.value) for key, each in arguments.variables.items()}
        noted: dict[Hashable, Fact] = {}
        with (
            arguments.standing_in(stand_ins) as (positional, keywords),
            sizes_for(arguments.tensors, may_vary) as sizes,
        ):
            noted |= {x.form: Fact(x, ">", 1, True) for x in sizes if type(x) is Bound and x > 1}
            result = _traced(trace, noted, partial(self._function, *positional, **keywords))
        if not reach or not leaves:
            return result
        now = Arguments(arguments.positional, arguments.keywords)
        after = Reach.of(self._function, now, reach.names)
        if trace.can_replay and after and after.is_same(reach) and now.is_same(arguments):
            given = [*sizes, *stand_ins.values()]
            recording = Recording(trace, reach, leaves, result, given, noted.values())
            if recording.can_replay:
                with lock:
                    self._shelf(signature, arguments.others).add(recording)
        _settled([leaf.grad for leaf in trace.grads], reach)
        return _settled(result, reach)

    def _jobs(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> list[Job]:
        """The function runs, and then its writes to tensors are undone."""
        if tracing.get():
            raise Error("a jitted function cannot be inspected inside another")
        realize(list(Arguments(positional, keywords).storages))
        trace = Trace(can_replay=False, saved=(saved := {}))
        try:
            _traced(trace, {}, partial(self._function, *positional, **keywords))
        finally:
            with lock:
                save_readers(saved)
                for storage, memory in saved.items():
                    storage.memory[...] = memory  # pyright: ignore[reportOptionalSubscript]
                for leaf, grad in trace.grads.items():
                    leaf.grad = grad
        return trace.jobs

    def plan(self, /, *positional: Any, **keywords: Any) -> Plan:
        """What a call would do, apart from the compiled kernels and the ops that it calls."""
        plans = [job.plan() for job in self._jobs(positional, keywords)]
        scratch = max((each.scratch_bytes for each in plans), default=0)
        return Plan(sum(each.kernels for each in plans), scratch)

    def mlir(self, /, *positional: Any, **keywords: Any) -> str:
        """The IR of each realize in a call, before any pass."""
        modules = (job.module() for job in self._jobs(positional, keywords))
        return "// -----\n".join(map(compiler().print_module, modules))

    def explain(self, /, *positional: Any, **keywords: Any) -> Explanation:
        """What the compiler makes of each realize in a call."""
        if not (jobs := self._jobs(positional, keywords)):
            raise Error("this call computes nothing with lazy tensors")
        return explain(*jobs)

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
