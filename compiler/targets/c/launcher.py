"""Build generated C through the cache, and call it through ctypes.

ctypes takes long over each argument, so a call hands over two tables, which `kopt_enter` spreads.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from itertools import count
from struct import Struct, pack

import numpy as np

from ...errors import Error
from ..base import Cache, HostLaunch, Launch
from ..interface import Interface
from . import toolchain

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
    def __init__(self, enter: Callable[..., int], interface: Interface) -> None:
        self._enter, self._sites = enter, interface.sites
        self._strided = [buffer.strided_axes for buffer in interface.inputs]
        self._strided += [[] for _ in interface.outputs]

    def bind(
        self,
        threads: int,
        sizes: Sequence[int],
        tensors: Sequence[np.ndarray],
        places: Sequence[int],
    ) -> Callable[[Sequence[int]], None]:
        words = [threads, *sizes]
        for array, place, axes in zip(tensors, places, self._strided, strict=True):
            words.append(place)
            for axis in axes:
                words.append(array.strides[axis] // array.itemsize)
        fixed, pointers = pack(f"{len(words)}q", *words), Struct(f"{len(places)}P").pack
        enter, sites = self._enter, self._sites

        def launch(addresses: Sequence[int]) -> None:
            fault = _Fault() if sites else None
            if site := enter(fixed, pointers(*addresses), fault):
                raise sites[site - 1].error(*fault[1:]) if fault and site > 0 else MemoryError

        return launch


def load(source: str, interface: Interface, cache: Cache) -> Launch:
    source += _way_in(interface)
    compiler = toolchain.require_compiler()
    key = f"{toolchain.fingerprint(compiler)}\n{source}"
    library = cache(key, lambda path: toolchain.build(compiler, source, path))
    try:
        return _Library(ctypes.CDLL(str(library)).kopt_enter, interface)
    except (OSError, AttributeError) as error:
        raise Error(f"cannot load the compiled kernel: {error}") from None
