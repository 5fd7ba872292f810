"""A recording's actions, prepared so that running them again takes little Python."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..frontends.lazy.storage import Storage
from ..frontends.lazy.variables import Bindings, value_of
from ..frontends.lazy.views import Shape, View
from ..targets.addresses import address
from .interrupts import Gate
from .launches import BoundAction, allocate
from .tracing import Action

_LARGEST_KEPT = 2**18
"""The bytes of a temporary that stays allocated between replays."""


class Fresh(NamedTuple):
    """A storage that each call makes anew."""

    shape: Shape
    dtype: np.dtype
    number: Any

    @property
    def is_small(self) -> bool:
        is_fixed = self.number is None and all(isinstance(size, int) for size in self.shape)
        return is_fixed and prod(self.shape) * self.dtype.itemsize <= _LARGEST_KEPT

    def memory(self, bindings: Bindings) -> np.ndarray:
        if self.number is None:
            return allocate(self.shape, self.dtype, bindings)
        return np.array([value_of(self.number, bindings)], self.dtype)


@dataclass
class _Step:
    action: Action
    made: Sequence[int]
    """The slots that the action fills."""
    operands: list[Any] = field(default_factory=list)
    """None where the memory or the view differs between replays."""
    varying: list[tuple[int, int, int]] = field(default_factory=list)
    """For each such operand its position, its slot and the number of its view."""
    keeps_layout: bool = True
    """Whether those differ only in their addresses."""
    bound: BoundAction | None = None
    """The action, once no replay has to bind it again."""
    allocated: list[tuple[int, Fresh]] = field(default_factory=list)
    released: list[int] = field(default_factory=list)


class Replay:
    """Each slot is a captured storage, a fresh one, or None for an argument."""

    def __init__(
        self,
        actions: Sequence[tuple[Action, list[int]]],
        slots: Sequence[Storage | Fresh | None],
        returned: Collection[int],
        threads: int,
    ) -> None:
        self.threads = threads
        self._memories: list[Any] = [s.memory if isinstance(s, Storage) else None for s in slots]
        self._steps = [_Step(action, used[len(action.views) :]) for action, used in actions]
        self._plan_memory([used for _, used in actions], slots, returned)
        views: dict[Hashable, tuple[int, View]] = {}
        for step, (action, used) in zip(self._steps, actions, strict=True):
            for position, (view, slot) in enumerate(zip(action.views, used, strict=False)):
                is_known = view.is_fixed and self._memories[slot] is not None
                step.operands.append(
                    action.operand(view, self._memories[slot]) if is_known else None
                )
                if not is_known:
                    number, _ = views.setdefault(view.key, (len(views), view))
                    step.varying.append((position, slot, number))
                    step.keeps_layout &= view._replace(offset=0).is_fixed
            if not step.varying:
                step.bound = action.bind(step.operands, threads)
        self._views = [view for _, view in views.values()]
        self._overwrites = any(action.overwritten for action, _ in actions)

    def _plan_memory(
        self,
        uses: Sequence[list[int]],
        slots: Sequence[Storage | Fresh | None],
        returned: Collection[int],
    ) -> None:
        """Small temporaries take turns in arrays that stay. The others last while they are used."""
        unborn = {slot: each for slot, each in enumerate(slots) if isinstance(each, Fresh)}
        last_use = {
            slot: step
            for step, used in zip(self._steps, uses, strict=True)
            for slot in used
            if slot in unborn and slot not in returned
        }
        free: dict[Hashable, list[np.ndarray]] = defaultdict(list)
        for step, used in zip(self._steps, uses, strict=True):
            for slot in used:
                if (fresh := unborn.pop(slot, None)) is None:
                    continue
                if fresh.is_small and slot not in returned:
                    spare = free[prod(fresh.shape), fresh.dtype]
                    self._memories[slot] = spare.pop() if spare else fresh.memory({})
                elif slot not in step.made:
                    step.allocated.append((slot, fresh))
            for slot in (slot for slot in dict.fromkeys(used) if last_use.get(slot) is step):
                if (memory := self._memories[slot]) is None:
                    step.released.append(slot)
                else:
                    free[memory.size, memory.dtype].append(memory)

    def run(self, arguments: Sequence[Storage], bindings: Bindings) -> list[Any]:
        """Gives the memory of each slot that is returned."""
        gate = Gate()
        if self._overwrites:
            return gate.installed(self._run, arguments, bindings, gate)
        return self._run(arguments, bindings, gate)

    def _run(self, arguments: Sequence[Storage], bindings: Bindings, gate: Gate) -> list[Any]:
        memories = self._memories.copy()
        memories[: len(arguments)] = [each.memory for each in arguments]
        views: list[Any] = [view.at(bindings) for view in self._views]
        for step in self._steps:
            for slot, fresh in step.allocated:
                memories[slot] = fresh.memory(bindings)
            action, bound = step.action, step.bound
            if bound is None:
                operands = step.operands.copy()
                for position, slot, number in step.varying:
                    operands[position] = action.operand(views[number], memories[slot])
                bound = action.bind(operands, self.threads)
                if step.keeps_layout and bound.addresses is not None:
                    step.bound = bound
            elif addresses := bound.addresses:
                for position, slot, number in step.varying:
                    memory = memories[slot]
                    addresses[position] = address(memory) + views[number].offset * memory.itemsize
            if (
                made := gate.shut(bound.run, bindings)
                if action.overwritten
                else bound.run(bindings)
            ):
                for slot, memory in zip(step.made, made, strict=True):
                    if memories[slot] is None:
                        memories[slot] = memory
                    else:  # A small copy costs less than binding its readers again.
                        memories[slot][:] = memory
            for slot in step.released:
                memories[slot] = None
        return memories
