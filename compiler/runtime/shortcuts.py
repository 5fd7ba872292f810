"""Warm calls. One that looks like an earlier one skips the checks which that has passed."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..errors import Error
from ..targets.addresses import address
from ..targets.base import HostLaunch, Launch
from . import arrays
from .settings import thread_count

Shortcut = Callable[[Sequence[Any], list[int]], Any]
"""Takes a call's values and their addresses, and gives its result or else `DECLINED`."""
DECLINED = object()

_NUMBERS = frozenset([bool, int, float, *(np.dtype(code).type for code in "?bhilqBHILQefd")])
_NO_SIGNATURE: tuple[None, list[int]] = None, []


def signature_of(values: Sequence[Any], context: Hashable) -> tuple[Hashable, list[int]]:
    """All that a call's checks and choices depend on, apart from overlaps and numbers' values;
    and the values' addresses. The first is None unless all are plain arrays or numbers."""
    facts, addresses = [context, thread_count()], []
    for value in values:
        kind = type(value)
        if kind is np.ndarray:
            facts += value.dtype, value.shape, value.strides, value.flags.num
            addresses.append(address(value))
        elif kind in _NUMBERS:
            facts.append(kind)
            addresses.append(0)
        elif (torch := sys.modules.get("torch")) and (
            kind is torch.Tensor or kind is torch.nn.Parameter
        ):
            try:
                start = value.data_ptr()
                facts += value.dtype, value.shape, value.stride(), start % 8
            except RuntimeError:  # It is not dense.
                return _NO_SIGNATURE
            needs_gradient = value.requires_grad and torch.is_grad_enabled()
            if needs_gradient or not start or not value.is_cpu or value.is_neg():
                return _NO_SIGNATURE
            addresses.append(start)
        else:
            return _NO_SIGNATURE
    return tuple(facts), addresses


class Passed(NamedTuple):
    """One tensor of a launch."""

    array: Any
    position: int | None
    """Which of the call's values it comes from. None for a new array."""
    is_written: bool = False
    is_alone: bool = False
    """Whether even an overlap with what is only read matters."""
    take_number: Callable[[Any], np.ndarray] | None = None


class Route(NamedTuple):
    """What one call came to."""

    launch: Launch
    extents: Sequence[int]
    tensors: Sequence[Passed]
    returned: Sequence[int]
    """The numbers of the tensors that make its result."""
    out_of_memory: Callable[[], Error]


def _close_distances(a: np.ndarray, b: np.ndarray) -> range:
    """The distances from b's first element to a's at which the two may overlap."""
    (a_low, a_high), (b_low, b_high) = arrays.reach(a), arrays.reach(b)
    return range(b_low - a_high + 1, b_high - a_low)


def shortcut_for(route: Route, values: Sequence[Any], addresses: Sequence[int]) -> Shortcut | None:
    """The same route for other values of this signature, unless it took a copy or an overlap."""
    if not isinstance(route.launch, HostLaunch):
        return None
    numbers: list[tuple[int, Any]] = []
    given: list[tuple[int, Passed]] = []
    allocators: list[Callable[[], np.ndarray]] = []
    places: list[int] = []
    for tensor in route.tensors:
        array, position = tensor.array, tensor.position
        if position is None:
            position = len(values) + len(allocators)
            allocators.append(arrays.allocator(array.shape, array.dtype))
        elif type(values[position]) in _NUMBERS:
            numbers.append((position, tensor.take_number))
        elif address(array) == addresses[position]:
            given.append((position, tensor))
        else:
            return None
        places.append(position)
    apart = [
        (first, second, _close_distances(a.array, b.array))
        for (first, a), (second, b) in combinations(given, 2)
        if (a.is_written or b.is_written or a.is_alone or b.is_alone)
        and a.array.size
        and b.array.size
    ]
    if any(addresses[first] - addresses[second] in close for first, second, close in apart):
        return None
    passed = [tensor.array for tensor in route.tensors]
    launch = route.launch.bind(thread_count(), route.extents, passed, places)
    written = [n for n, tensor in given if tensor.is_written and arrays.is_torch(values[n])]
    is_torch = any(map(arrays.is_torch, values))
    returned, out_of_memory = [places[number] for number in route.returned], route.out_of_memory
    sole = returned[0] if len(returned) == 1 else None

    def shortcut(values: Sequence[Any], addresses: list[int]) -> Any:
        for first, second, close in apart:
            if addresses[first] - addresses[second] in close:
                return DECLINED
        held = [*values]
        for position, take in numbers:
            held[position] = array = take(values[position])
            addresses[position] = address(array)
        try:
            for allocate in allocators:
                addresses.append(address(array := allocate()))
                held.append(arrays.to_torch(array) if is_torch else array)
            launch(addresses)
        except MemoryError:
            raise out_of_memory() from None
        for position in written:
            arrays.note_written(values[position])
        return held[sole] if sole is not None else tuple(map(held.__getitem__, returned)) or None

    return shortcut
