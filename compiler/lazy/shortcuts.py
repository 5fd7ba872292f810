"""A quick way to a replay, for a call that differs from the last only in memory and variables.

It serves where the arguments are not nested. All that the function reaches must then be the very
objects that it was. No tensor may have a part in gradients, since a `grad` changes in place.
"""

from __future__ import annotations

import gc
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any
from weakref import WeakSet, ref

from ..calling.kernel import Kernel
from ..frontends.lazy.variables import Bound
from ..runtime.settings import target_settings
from .arguments import ATOMS, Arguments, atom_label, is_individual
from .reach import MISSING, Reach
from .recordings import Recording
from .scripts import DECLINED, Script, listed
from .sizes import numbers_of
from .tensor import PLAIN_TENSORS, Tensor

_NO_MODELS = FunctionType, Tensor, Kernel


class Shortcut:
    """It holds what the function reaches, but lets go before that could keep a model alive."""

    def __init__(self, follow: Callable[[tuple[Any, ...]], Any], owners: list[Any]) -> None:
        self.follow, self._owners = follow, [ref(each, self.drop) for each in owners]

    def drop(self, _: object = None) -> None:
        self.follow, self._owners = lambda _: DECLINED, []


_holding_objects = WeakSet[Shortcut]()


def _before_collection(phase: str, info: dict[str, int]) -> None:
    """A model whose parts point back at it is freed only by a collection."""
    with suppress(KeyError):
        while info["generation"] == 2:
            _holding_objects.pop().drop()


gc.callbacks.append(_before_collection)


def _has_no_gradient(storage: str) -> str:
    return f"not ({storage}.history or {storage}.leaf)"


def shortcut_to(recording: Recording, arguments: Arguments, reach: Reach) -> Shortcut | None:
    given = arguments.positional
    owners = [x for x in arguments.others if is_individual(x) and type(x).__weakrefoffset__]
    places = {id(x): f"a{place}" for place, x in enumerate(given) if id(x) in map(id, owners)}
    is_flat = len(owners) == len(arguments.others) and all(
        type(x) in (*ATOMS, *PLAIN_TENSORS, Bound) or id(x) in places for x in given
    )
    distinct = len(arguments.storages) + len(arguments.variables) + len(places)
    is_distinct = distinct == sum(type(x) not in ATOMS for x in given)
    if arguments.keywords or arguments.holders or not (is_flat and is_distinct and reach.lookups):
        return None
    if any(x._storage.history or x._storage.leaf for x in (*arguments.tensors, *reach.tensors)):
        return None
    script, storages, variables = Script(), list[str](), list[str]()

    def name(value: Any) -> str:
        return places.get(id(value)) or script.constant(value)

    script.require(f"len(given) == {len(given)}")
    script.require(f"{name(target_settings)}() == {name(target_settings())}")
    script.line(f"{listed(f'a{place}' for place in range(len(given)))} = given")
    for place, value in enumerate(given):
        ours = f"a{place}"
        script.require(f"type({ours}) is {name(type(value))}")
        if id(value) in places:
            script.require(f"{ours} is {name(ref(value))}()")
        elif type(value) is Bound:
            script.require(" and ".join(f"{ours} is not {other}" for other in variables) or "True")
            variables.append(ours)
        elif type(value) in ATOMS:
            script.require(f"{name(atom_label)}({ours}) == {name(atom_label(value))}")
        else:
            script.line(f"{(storage := f's{place}')} = {ours}._storage")
            conditions = [
                f"len({ours}.__dict__) == 2 and {ours}._view == {name(value._view.at({}))}",
                f"not ({storage}.writes or {storage}.definition)",
                _has_no_gradient(storage),
                f"{storage}.dtype == {name(value.dtype)}",
                f"{storage}.memory.size == {value._storage.size}",
                f"{storage} not in {name(reach.captured)}",
                *(f"{storage} is not {other}" for other in storages),
            ]
            script.require(" and ".join(conditions))
            storages.append(storage)
    for storage in reach.captured:
        script.require(_has_no_gradient(name(storage)))
    script.fix("MISSING", MISSING)
    lookups = (f"{how.format(name(x), name(key))} is {name(y)}" for how, x, key, y in reach.lookups)
    script.line(f"try: is_same = {' and '.join(dict.fromkeys(lookups))}")
    script.line("except (AttributeError, ValueError): is_same = False")
    script.require("is_same")
    numbers = [n for tensor in arguments.tensors for n in numbers_of(tensor)]
    values = listed([*numbers, *(f"{each}.value" for each in variables)])
    script.require(f"(values := {name(recording.match)}({values})) is not DECLINED")
    tensors = (f"a{place}" for place, x in enumerate(given) if type(x) in PLAIN_TENSORS)
    objects = listed([*tensors, *map(name, reach.objects[len(storages) :])])
    script.line(f"return {name(recording.replay)}({listed(storages)}, {objects}, values)")
    shortcut = Shortcut(script.function("given"), owners)
    if not all(isinstance(each, _NO_MODELS) for each in reach.objects):
        _holding_objects.add(shortcut)
    return shortcut
