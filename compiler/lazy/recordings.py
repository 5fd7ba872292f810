"""What one call of a jitted function did, in a form that another call can do again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..frontends.common.polynomials import Polynomial
from ..frontends.lazy.history import History
from ..frontends.lazy.storage import Storage
from ..frontends.lazy.variables import Bindings, Bound, Fact, Size, value_of
from ..frontends.lazy.views import Shape, View, count_of
from ..runtime import arrays
from ..runtime.settings import thread_count
from ..targets.addresses import address
from .arguments import ATOMS
from .launches import allocate
from .leaves import Leaves
from .reach import Reach
from .realize import realize, save_readers
from .scripts import DECLINED, Script, listed
from .tensor import PLAIN_TENSORS, Tensor
from .tracing import Trace
from .trees import leaves_of, map_leaves

_SCRIPTS = 16
_KEPT_BYTES = 2**16
"""A script keeps temporaries up to this size, since making one costs as much as filling it."""

_Spare = defaultdict[tuple[Size, np.dtype], list[np.ndarray]]


class _Fresh(NamedTuple):
    """A storage that each call makes anew."""

    shape: Shape
    dtype: np.dtype
    number: Any


class _New(NamedTuple):
    """A tensor among the results that the call made."""

    slot: int
    view: View
    kind: type[Tensor]
    is_detached: bool


class _Reached(NamedTuple):
    """A result that is an argument, or some other object that the function reaches."""

    number: int


def _matcher(sizes: Sequence[Size], facts: Iterable[Fact]) -> tuple[list[int], Callable[..., Any]]:
    """The variables, and a function that gives their values from a call's numbers, or declines."""
    script, variables = Script(), list[int]()

    def define(variable: Bound, expression: str) -> None:
        variables.extend(variable.bindings)
        script.variables.update(variable.bindings)
        script.line(f"v{variables[-1]} = {expression}")

    script.line(f"{listed(f'n{place}' for place in range(len(sizes)))} = numbers")
    for place, size in enumerate(sizes):
        is_variable = type(size) is Bound and size.form == Polynomial.variable(min(size.bindings))
        if is_variable and script.variables.isdisjoint(size.bindings):  # pyright: ignore
            define(size, f"n{place}")  # pyright: ignore[reportArgumentType]
    for place, size in enumerate(sizes):
        script.require(f"n{place} == {script.size(size)}")
    for left, symbol, right, outcome in facts:
        expression = f"{script.value(left)} {symbol} {script.value(right)}"
        if type(outcome) is Bound:
            define(outcome, expression)
        else:
            script.require(f"{'' if outcome else 'not '}{expression} or is_lax")
    script.line(f"return {listed(f'v{number}' for number in variables)}")
    return variables, script.function("numbers, is_lax=False")


class Recording:
    """Storages have slots: the arguments', then those of the captured and of the fresh ones."""

    def __init__(
        self,
        trace: Trace,
        reach: Reach,
        leaves: Leaves,
        result: Any,
        sizes: Sequence[Size],
        facts: Iterable[Fact],
    ) -> None:
        arguments, first = leaves.storages, len(reach.objects)
        grads = {n: x.grad for n, x in enumerate(leaves.all, first) if x in trace.grads}
        returned = [x._storage for x in leaves_of((result, grads)) if isinstance(x, Tensor)]
        new = [storage for storage in returned if storage.born > trace.began]
        written = [storage for storage in trace.written if storage.born < trace.began]
        self._outlasts = any(s.has_graph for s in (*new, *written)) or any(s.leaf for s in new)
        """Whether a later `backward` may need what only a plain call records."""
        used = [storage for _, storages in trace.actions for storage in storages]
        slots = {s: slot for slot, s in enumerate(dict.fromkeys([*arguments, *used, *returned]))}
        self._count = len(arguments)
        self._others = [
            s
            if s.born < trace.began or type(s.number) in (bool, int, float)
            else _Fresh(s.shape, s.dtype, s.number)
            for s in list(slots)[len(arguments) :]
        ]
        self._captured = [s for s in self._others if isinstance(s, Storage) and s.number is None]
        self._actions = [(each, [slots[s] for s in storages]) for each, storages in trace.actions]
        self._written_leaves = [slots[s] for s in written if s in slots and s.leaf]
        self._released = {slots[s]: s.history for s in new if isinstance(s.history, History)}
        self._returned = {slots[storage] for storage in returned}
        self._written = [slots[s] for s in written if s in slots]

        def template(x: Any) -> Any:
            if id(x) in reach.numbers:
                return _Reached(reach.numbers[id(x)])
            if type(x) not in PLAIN_TENSORS:
                return x
            return _New(slots[x._storage], x._view, type(x), x._is_detached)

        self._result = map_leaves(template, result, whole=reach.numbers)
        self._grads = map_leaves(template, grads)
        """By the leaf's place among the objects."""
        self.state, self.reached, self.is_confirmed = reach.labels, reach.captured, False
        self.numbers = [value_of(size, {}) for size in sizes]
        """Those of the call that it was made from."""
        self._variables, self.match = _matcher(sizes, facts)
        self._scripts: list[Callable[..., Any]] = []

    @property
    def can_replay(self) -> bool:
        kinds = {*ATOMS, Bound, _New, _Reached}
        is_plain = kinds.issuperset(map(type, leaves_of((self._result, self._grads))))
        return is_plain and not self._outlasts and self.reached.issuperset(self._captured)

    def _bindings(self, values: Sequence[int]) -> Bindings:
        return dict(zip(self._variables, values, strict=True))

    def summary(self, numbers: Sequence[int]) -> Any:
        """All that a replay would do for a call with these numbers, or None if they do not fit."""
        values = DECLINED
        with suppress(ZeroDivisionError):
            values = self.match(numbers, is_lax=True)
        if values is DECLINED:
            return None
        bindings = self._bindings(values)  # pyright: ignore[reportArgumentType]

        def resolved(x: Any) -> Any:
            if isinstance(x, _New):
                return x.slot, x.view.at(bindings)[:]
            if not isinstance(x, Storage | _Fresh):
                return repr(value_of(x, bindings))
            return x.dtype, [resolved(each) for each in (*x.shape, x.number)]

        actions = [
            (action.summary(bindings), [view.at(bindings) for view in action.views], slots)
            for action, slots in self._actions
        ]
        outcome = map_leaves(resolved, (self._others, self._result, self._grads))
        return self._captured, actions, outcome

    def replay(self, arguments: Sequence[Storage], objects: Sequence[Any], values: Any) -> Any:
        """`objects` are the call's reach's, and then its leaves. `values` are from `match`."""
        if self._captured:
            realize(self._captured)
        threads = thread_count()
        scripts, self._scripts = self._scripts, []  # A signal's handler must not share temporaries.
        try:
            for script in scripts:
                if (result := script(arguments, objects, values, threads)) is not DECLINED:
                    return result
            scripts = [self._script(self._bindings(values), threads), *scripts][:_SCRIPTS]
            return scripts[0](arguments, objects, values, threads)
        finally:
            self._scripts = scripts

    def _script(self, bindings: Bindings, threads: int) -> Callable[..., Any]:
        """For the calls that get the same variants as this one."""
        script = Script(self._variables)
        script.require(f"threads == {threads}")
        script.line(f"{listed(f'v{number}' for number in self._variables)} = values")
        script.line(f"{listed(f's{slot}' for slot in range(self._count))} = arguments")
        for action, _ in self._actions:
            action.write_guards(script, bindings, threads)
        for slot in (slot for slot in self._written if slot < self._count):
            script.line(f"s{slot}.memory.flags.writeable or s{slot}.refuse_if_constant()")
        for slot in self._written_leaves:
            script.line(f"{self._storage(script, slot)}.will_change()")
        for slot in self._written:
            script.line(f"if {(storage := self._storage(script, slot))}.readers:")
            script.line(f"    {script.constant(save_readers)}([{storage}])")
            script.line(f"{storage}.done += 1")
        self._write_actions(script, bindings, threads)
        for slot, fresh in enumerate(self._others, self._count):
            if slot in self._returned and isinstance(fresh, _Fresh):
                parts = listed(map(script.size, fresh.shape)), script.constant(fresh.dtype)
                script.line(f"s{slot} = {script.constant(Storage)}({', '.join(parts)}, m{slot})")
        for slot, history in self._released.items():
            script.line(f"s{slot}.history = {script.constant(history)}")
        for number, grad in self._grads.items():
            script.line(f"objects[{number}].grad = {self._rebuilt(script, grad)}")
        script.line(f"return {script.tree(self._result, partial(self._rebuilt, script))}")
        return script.function("arguments, objects, values, threads")

    def _other(self, slot: int) -> Storage | _Fresh | None:
        """None for an argument."""
        return self._others[slot - self._count] if slot >= self._count else None

    def _storage(self, script: Script, slot: int) -> str:
        other = self._other(slot)
        return script.constant(other) if isinstance(other, Storage) else f"s{slot}"

    def _kept(self, slot: int, spare: _Spare) -> np.ndarray | None:
        """The memory of a slot, if all calls have the same."""
        other = self._other(slot)
        if not isinstance(other, _Fresh):
            return other and other.memory
        count = count_of(other.shape)
        is_small = type(count) is int and count * other.dtype.itemsize <= _KEPT_BYTES
        if not is_small or other.number is not None or slot in self._returned:
            return None
        alike = spare[count, other.dtype]
        return alike.pop() if alike else allocate((count,), other.dtype)

    def _write_memory(self, script: Script, slot: int, spare: _Spare) -> None:
        other = self._other(slot)
        name = script.constant
        if (kept := self._kept(slot, spare)) is not None:
            script.fix(f"m{slot}", kept)
            script.fix(f"m{slot}_at", address(kept))
            return
        if other is None:
            memory = f"s{slot}.memory"
            script.lasting.add(f"m{slot}")
        elif other.number is None:
            memory = (
                f"{name(allocate)}(({script.size(count_of(other.shape))},), {name(other.dtype)})"
            )
        else:
            memory = f"{name(arrays.converted)}([{script.size(other.number)}], {name(other.dtype)})"
        script.line(f"m{slot}_at = {name(address)}(m{slot} := {memory})")

    def _write_actions(self, script: Script, bindings: Bindings, threads: int) -> None:
        """A temporary lasts from its first use to its last."""
        last_use = {slot: action for action, slots in self._actions for slot in slots}
        born, spare = set[int](), _Spare(list)
        for action, slots in self._actions:
            given, made = slots[: len(action.views)], slots[len(action.views) :]
            for slot in sorted(set(given) - born):
                self._write_memory(script, slot, spare)
            action.write(script, [f"m{slot}" for slot in slots], bindings, threads)
            for slot in made:
                script.line(f"m{slot}_at = {script.constant(address)}(m{slot})")
            born.update(slots)
            for slot in sorted(set(slots) - self._returned):
                if type(self._other(slot)) is not _Fresh or last_use[slot] is not action:
                    continue
                if (kept := script.fixed(f"m{slot}")) is None:
                    script.line(f"del m{slot}")
                else:
                    spare[kept.size, kept.dtype].append(kept)

    def _rebuilt(self, script: Script, template: Any) -> str:
        kind = type(template)
        if kind is _New:
            storage, view = self._storage(script, template.slot), script.view(template.view)
            tensor = f"{script.constant(template.kind._of)}({storage}, {view})"
            return f"{tensor}._alias()" if template.is_detached else tensor
        return f"objects[{template.number}]" if kind is _Reached else script.value(template)
