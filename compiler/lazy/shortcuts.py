"""A quick way to a replay, for a call that differs from the last only in memory and variables.

It serves where the arguments are not nested, and all that the function reaches is found by name
and never changes in place. Those things need then only be the same objects as before. No tensor may
have a part in gradients, since a `grad` does change in place.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..frontends.lazy.variables import Bound
from ..runtime.settings import target_settings
from .arguments import ATOMS, Arguments, atom_label
from .reach import MISSING, Reach
from .recordings import Recording
from .scripts import Script, listed
from .sizes import numbers_of
from .tensor import PLAIN_TENSORS

Shortcut = Callable[[tuple[Any, ...]], Any]


def _has_no_gradient(storage: str) -> str:
    return f"not ({storage}.history or {storage}.leaf)"


def shortcut_to(recording: Recording, arguments: Arguments, reach: Reach) -> Shortcut | None:
    given = arguments.positional
    is_flat = all(type(x) in (*ATOMS, *PLAIN_TENSORS, Bound) for x in given)
    distinct = len(arguments.storages) + len(arguments.variables)
    is_distinct = distinct == sum(type(x) not in ATOMS for x in given)
    if arguments.keywords or arguments.holders or not (is_flat and is_distinct and reach.lookups):
        return None
    if any(x._storage.history or x._storage.leaf for x in (*arguments.tensors, *reach.tensors)):
        return None
    script, storages, variables = Script(), list[str](), list[str]()
    name = script.constant
    script.require(f"len(given) == {len(given)}")
    script.require(f"{name(target_settings)}() == {name(target_settings())}")
    script.line(f"{listed(f'a{place}' for place in range(len(given)))} = given")
    for place, value in enumerate(given):
        ours = f"a{place}"
        script.require(f"type({ours}) is {name(type(value))}")
        if type(value) is Bound:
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
                f"{storage}.dtype is {name(value.dtype)}",
                f"{storage}.memory.size == {value._storage.size}",
                *(f"{storage} is not {other}" for other in (*storages, *map(name, reach.captured))),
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
    return script.function("given")
