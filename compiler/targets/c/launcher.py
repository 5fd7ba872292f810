"""Build generated C through the cache, and call it through ctypes.

ctypes takes long over each argument, so a call hands over two tables, which `kopt_enter` spreads.
"""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from itertools import count
from typing import Any

from ..base import Cache, HostLaunch, Launch
from ..interface import Interface, Source, Unit
from . import constants, interrupts, toolchain

_OTHER_WAYS = """
void kopt_ignore_signals(int);
int kopt_enter_whole(const int64_t *fixed, void *const *given, int64_t *fault) {
  kopt_ignore_signals(1);
  const int site = kopt_enter(fixed, given, fault);
  kopt_ignore_signals(0);
  return site;
}

int kopt_enter_each(const int64_t *calls, void *const *given, int64_t *fault, int64_t *at) {
  for (*at = 0; *calls; ++*at, given += calls[2], calls += 3) {
    const int site = ((__typeof__(&kopt_enter))calls[0])((const int64_t *)calls[1], given, fault);
    if (site) return site;
  }
  return 0;
}
"""


def _way_in(interface: Interface) -> str:
    words = (f"fixed[{number}]" for number in count())
    arguments = [f"(int){next(words)}", *(next(words) for _ in interface.symbols)]
    for buffer in interface.inputs:
        arguments += [f"given[{next(words)}]", *(next(words) for _ in buffer.strided_axes)]
    arguments += [f"given[{next(words)}]" for _ in interface.outputs]
    arguments += ["fault"] * bool(interface.sites)
    return (
        "\nint kopt_enter(const int64_t *fixed, void *const *given, int64_t *fault) {\n"
        f"  (void)fault;\n  return kopt_run({', '.join(arguments)});\n}}\n{_OTHER_WAYS}"
    )


class _Library(HostLaunch):
    def __init__(self, library: ctypes.CDLL, interface: Interface) -> None:
        self.enter, self.enter_whole = library.kopt_enter, library.kopt_enter_whole
        self.enter_each = library.kopt_enter_each
        self._sites = interface.sites
        self._raise_again = interrupts.watch(library)
        constants.share_table(library)
        self._strided = [buffer.strided_axes for buffer in interface.inputs]
        self._strided += [[] for _ in interface.outputs]

    def words(
        self,
        threads: int,
        sizes: Sequence[Any],
        strides: Sequence[Sequence[Any]],
        places: Sequence[int] | None = None,
    ) -> list[Any]:
        words = [threads, *sizes]
        for own, place, axes in zip(strides, places or count(), self._strided, strict=False):
            words += [place, *[own[axis] for axis in axes]]
        return words

    def error(self, site: int, index: int, extent: int) -> Exception:
        if site == interrupts.INTERRUPTED:
            self._raise_again()
        if site < 0:
            return MemoryError()
        return self._sites[site - 1].error(index, extent)


def load(source: Source, interface: Interface, cache: Cache) -> Launch:
    *units, entry = source.units
    units += [Unit(interrupts.native_half()), entry._replace(text=entry.text + _way_in(interface))]
    return _Library(toolchain.load_library(units, cache, options=["-DKOPT_WATCHED"]), interface)
