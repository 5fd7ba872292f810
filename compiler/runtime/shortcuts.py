"""Warm calls. One that looks like an earlier one skips the checks which that has passed.

A call's *signature* has all that those checks and the choice of a variant depend on, apart from
overlaps and the values of numbers. In Python, making it would cost more than a small kernel, so
shortcuts.c does that, and follows the shortcut that this module has stored under it.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from struct import pack
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..errors import Error
from ..targets.addresses import address, byte_range
from ..targets.base import HostLaunch, Launch
from ..targets.c import toolchain
from ..targets.interface import Unit
from . import arrays, cache
from .cache import slow_work
from .torch_tensors import mode_reader

REMEMBERED_SHAPES = 256
DECLINED = object()

_NUMBERS = frozenset([bool, int, float, *(np.dtype(code).type for code in "?bhilqBHILQefd")])
_PROBES: dict[type, tuple[Callable[..., object] | str, ...]] = dict.fromkeys(_NUMBERS, ())
"""For each type besides NumPy's array: what gives the mode of its library, what gives a value's
address, and then the functions and the attributes that give its other facts."""


def _add_torch_probes() -> None:
    if (torch := sys.modules.get("torch")) and torch.Tensor not in _PROBES:
        tensor = torch.Tensor
        _PROBES[torch.nn.Parameter] = _PROBES[tensor] = (
            *(mode_reader(), tensor.data_ptr, tensor.stride, tensor.is_neg),
            *("shape", "dtype", "is_cpu", "requires_grad"),
        )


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
    threads: int
    extents: Sequence[int]
    tensors: Sequence[Passed]
    returned: Sequence[int]
    """The numbers of the tensors that make its result."""
    out_of_memory: Callable[[], Error]


class _Shortcut(NamedTuple):
    """As shortcuts.c reads it."""

    table: bytes
    """The entry point, and the distances between pairs of values at which they overlap."""
    fixed: bytes
    numbers: tuple[tuple[int, Any], ...]
    allocators: tuple[Callable[[], np.ndarray], ...]
    will_write: Callable[[Sequence[Any]], None] | None
    fail: Callable[[int, int, int], NoReturn]
    finish: Callable[..., Any]
    """Makes the result from the values and the new arrays, or from the only one if `is_sole`."""
    is_sole: bool


class Shortcuts:
    """Those of one kernel."""

    def __init__(self) -> None:
        self._known: dict[bytes, _Shortcut] = {}
        self.follow: Callable[[tuple[Any, ...], int | None, int], Any] = lambda *_: DECLINED
        """Takes a call's values, where `out` begins and the thread count. Gives the result."""
        self._describe: Callable[..., Any] | None = None

    def open(self) -> None:
        """Load the native part, which is built once for all kernels."""
        if self._describe is None:
            source = Path(__file__).with_suffix(".c").read_text("utf-8")
            options = [f"-DOBJECT_HEAD={object.__basicsize__}"]
            with slow_work:
                library = toolchain.load_library([Unit(source)], cache, ctypes.PyDLL, options)
            library.kopt_functions.restype = ctypes.py_object
            state = ctypes.py_object((np.ndarray, _PROBES, self._known, DECLINED))
            self.follow, self._describe = library.kopt_functions(state)

    def add(self, route: Route, values: tuple[Any, ...], split: int | None) -> None:
        is_unusual = any(map(arrays.is_torch, values)) and mode_reader()() is None
        if self._describe is None or is_unusual:
            return
        _add_torch_probes()
        if (described := self._describe(values, split, route.threads)) is DECLINED:
            return
        signature, addresses = described
        if shortcut := _shortcut(route, values, memoryview(addresses).cast("P")):
            if len(self._known) >= REMEMBERED_SHAPES:
                self._known.clear()
            self._known[signature] = shortcut


def _overlapping(given: Sequence[tuple[int, Passed]]) -> list[tuple[int, int, int, int]]:
    """The pairs that must be apart, each with the range of distances at which it is not."""
    reaches = [(n, x, *byte_range(0, x.array)) for n, x in given if x.array.size]
    return [
        (first, second, b_low - a_high + 1, b_high - a_low)
        for (first, a, a_low, a_high), (second, b, b_low, b_high) in combinations(reaches, 2)
        if a.is_written or b.is_written or a.is_alone or b.is_alone
    ]


def _shortcut(route: Route, values: Sequence[Any], addresses: Sequence[int]) -> _Shortcut | None:
    """The same route for other values of this signature, unless it took a copy or an overlap."""
    if not isinstance(launch := route.launch, HostLaunch):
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
    pairs = _overlapping(given)
    if any(least <= addresses[a] - addresses[b] < beyond for a, b, least, beyond in pairs):
        return None
    words = [launch.entry, len(pairs), *(word for pair in pairs for word in pair)]
    passed = [tensor.array for tensor in route.tensors]
    written = [n for n, tensor in given if tensor.is_written and arrays.is_torch(values[n])]
    return _Shortcut(
        pack(f"{len(words)}q", *words),
        launch.fixed(route.threads, route.extents, passed, places),
        tuple(numbers),
        tuple(allocators),
        partial(_will_write, written) if written else None,
        partial(_fail, launch, route.out_of_memory),
        *_finisher(values, [(places[n], passed[n].dtype) for n in route.returned]),
    )


def _will_write(positions: Sequence[int], values: Sequence[Any]) -> None:
    for position in positions:
        arrays.will_write(values[position])


def _fail(launch: HostLaunch, out_of_memory: Callable[[], Error], site: int, *at: int) -> NoReturn:
    error = launch.error(site, *at)
    raise out_of_memory() if isinstance(error, MemoryError) else error


def _finisher(
    values: Sequence[Any], returned: Sequence[tuple[int, np.dtype]]
) -> tuple[Callable[..., Any], bool]:
    count, is_torch = len(values), any(map(arrays.is_torch, values))
    wrapped = [
        (place, arrays.torch_wrapper(dtype) if is_torch and place >= count else None)
        for place, dtype in returned
    ]
    if [place for place, _ in wrapped] == [count]:
        return wrapped[0][1] or np.asarray, True

    def finish(values: Sequence[Any], new: Sequence[np.ndarray]) -> Any:
        held = [*values, *new]
        return arrays.none_one_or_tuple([f(held[n]) if f else held[n] for n, f in wrapped])

    return finish, False
