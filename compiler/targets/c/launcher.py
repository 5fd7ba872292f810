"""Build generated C through the cache, and call it through ctypes.

ctypes takes long over each argument, so a call hands over two tables, which `kopt_enter` spreads.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from itertools import count
from struct import Struct, pack
from typing import Any

from ..base import Cache, HostLaunch, Launch
from ..interface import Interface, Source, Unit
from . import interrupts, toolchain

_Fault = ctypes.c_int64 * 3


def _way_in(interface: Interface) -> str:
    words = (f"fixed[{number}]" for number in count())
    arguments = [f"(int){next(words)}", *(next(words) for _ in interface.symbols)]
    for buffer in interface.inputs:
        arguments += [f"given[{next(words)}]", *(next(words) for _ in buffer.strided_axes)]
    arguments += [f"given[{next(words)}]" for _ in interface.outputs]
    arguments += ["fault"] * bool(interface.sites)
    return (
        "\nint kopt_enter(const int64_t *fixed, void *const *given, int64_t *fault) {\n"
        f"  (void)fault;\n  return kopt_run({', '.join(arguments)});\n}}\n"
    )


class _Library(HostLaunch):
    def __init__(self, library: ctypes.CDLL, interface: Interface) -> None:
        self._enter, self._sites = library.kopt_enter, interface.sites
        self.entry = ctypes.cast(self._enter, ctypes.c_void_p).value or 0
        self._raise_again = interrupts.watch(library)
        self._strided = [buffer.strided_axes for buffer in interface.inputs]
        self._strided += [[] for _ in interface.outputs]

    def fixed(
        self, threads: int, sizes: Sequence[int], tensors: Sequence[Any], places: Sequence[int]
    ) -> bytes:
        words = [threads, *sizes]
        for array, place, axes in zip(tensors, places, self._strided, strict=True):
            words.append(place)
            for axis in axes:
                words.append(array.strides[axis] // array.itemsize)
        return pack(f"{len(words)}q", *words)

    def error(self, site: int, index: int, extent: int) -> Exception:
        if site == interrupts.INTERRUPTED:
            self._raise_again()
        if site < 0:
            return MemoryError()
        return self._sites[site - 1].error(index, extent)

    def bind(
        self, threads: int, sizes: Sequence[int], tensors: Sequence[Any], places: Sequence[int]
    ) -> Callable[[Sequence[int]], None]:
        fixed, enter = self.fixed(threads, sizes, tensors, places), self._enter
        pointers, has_sites = Struct(f"{len(places)}P").pack, bool(self._sites)

        def launch(addresses: Sequence[int]) -> None:
            fault = _Fault() if has_sites else None
            if site := enter(fixed, pointers(*addresses), fault):
                raise self.error(site, *(fault[1:] if fault else (0, 0)))

        return launch


def load(source: Source, interface: Interface, cache: Cache) -> Launch:
    *units, entry = source.units
    units += [Unit(interrupts.native_half()), entry._replace(text=entry.text + _way_in(interface))]
    return _Library(toolchain.load_library(units, cache, options=["-DKOPT_WATCHED"]), interface)
