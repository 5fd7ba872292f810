"""Joining a call to the gradients of the library that its tensors come from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from types import ModuleType
from typing import Any

from ..errors import BadTypeError, Error
from ..runtime import arrays
from ..runtime.arrays import Array, Deferred
from ..runtime.rules import Rule

OVERWRITTEN = "but is an output, whose earlier values get none"


@cache
def _autograd() -> ModuleType:
    from ..torch import autograd

    return autograd


def needing_gradients(inputs: Sequence[Any]) -> tuple[int, ...]:
    return tuple(n for n, value in enumerate(inputs) if arrays.needs_gradient(value))


def differentiated(rule: Rule, inputs: Sequence[Any]) -> Sequence[Any]:
    """The rule's outputs, from which gradients flow back to the inputs that it wants them for."""
    leader = inputs[rule.wanted[0]]
    is_lazy = isinstance(leader, Deferred)
    if any(isinstance(inputs[n], Deferred) != is_lazy for n in rule.wanted):
        raise BadTypeError("a torch tensor and a lazy one cannot both need a gradient in one call")
    # A library notices changes only to its own tensors.
    own = [
        value if _is_like(value, leader) else arrays.snapshot(_foreign(value, number))
        for number, value in enumerate(inputs)
    ]
    return leader._differentiated(rule, own) if is_lazy else _autograd().differentiated(rule, own)


def _is_like(value: Any, other: Any) -> bool:
    return isinstance(value, Deferred) if isinstance(other, Deferred) else arrays.is_torch(value)


def _foreign(value: Any, number: int) -> Any:
    return arrays.view(value, f"input {number}") if arrays.is_tensor(value) else value


def overwrite(targets: Sequence[tuple[str, Any, Any]]) -> None:
    """Each has a name, the user's array, and the result of `differentiated` that it is to hold."""
    for name, target, result in targets:
        if arrays.needs_gradient(result) and not _is_like(target, result):
            raise BadTypeError(
                f"{name} is of type {type(target).__name__}, which would lose the gradient of what "
                "is written to it: pass a tensor of the inputs' kind"
            )
        if arrays.is_torch(target):
            _autograd().check_writable(target, name)
    for name, target, result in targets:
        if not _is_like(target, result):
            arrays.will_write(target)
            arrays.store(target, arrays.any_memory(target, name), arrays.any_memory(result, name))
        elif arrays.is_torch(target):
            target.copy_(result)
        else:
            target.assign(result)


def refuse_overlaps(arguments: Mapping[str, Array], written: Iterable[str]) -> None:
    """A `Rule` is pure, so what it reads cannot follow what it writes."""
    for name in written:
        for other, array in arguments.items():
            if other != name and arrays.overlap(arguments[name], array, is_exact=True):
                raise Error(
                    f"{name} is written and overlaps {other}, in a call that needs a gradient: "
                    "pass a copy"
                )


def refuse_gradient(name: str, value: Any, reason: str) -> None:
    if arrays.needs_gradient(value):
        raise Error(f"{name} needs a gradient, {reason}: detach it")
