"""One launch of a lazy graph's kernel."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..errors import Error
from ..frontends.lazy.storage import Site, locate_site
from ..frontends.lazy.to_lazy import STEP_ORIGIN
from ..frontends.lazy.variables import Bindings
from ..frontends.lazy.views import View
from ..runtime import arrays
from ..runtime.settings import thread_count
from ..runtime.variant import Variant
from ..targets.addresses import address
from ..targets.base import HostLaunch

_FAULT = re.compile(rf"{re.escape(STEP_ORIGIN)}:(\d+):\d+: (.*)")


class GlobalCounters:
    kernel_count = 0
    """The kernels that lazy tensors have launched."""

    @staticmethod
    def reset() -> None:
        GlobalCounters.kernel_count = 0


@dataclass(eq=False)
class Launch:
    variant: Variant
    views: list[View]
    sites: Sequence[Site]
    """The user's line for each step. Graphs from other lines share the variant."""

    @cached_property
    def _size_places(self) -> list[tuple[int, int]]:
        """An argument and an axis that has each size."""
        interface = self.variant.interface
        places = {
            symbol: (number, axis)
            for number, buffer in enumerate(interface.inputs)
            for axis, symbol in enumerate(buffer.shape)
        }
        return [places[symbol] for symbol in interface.symbols]

    def outline(self, bindings: Bindings) -> Hashable:
        return self.variant

    @staticmethod
    def operand(view: View, memory: np.ndarray) -> Any:
        return arrays.signless(view.onto(memory))

    def bind(self, operands: list[Any], threads: int) -> Callable[[Bindings], Sequence[np.ndarray]]:
        sizes = [operands[number].shape[axis] for number, axis in self._size_places]
        if isinstance(launch := self.variant.launch, HostLaunch):
            native = launch.bind(threads, sizes, operands, range(len(operands)))
            return partial(self._checked, partial(native, list(map(address, operands))))
        return partial(self._checked, partial(launch, threads, sizes, operands, []))

    def _checked(self, launch: Callable[[], None], bindings: Bindings) -> Sequence[np.ndarray]:
        try:
            launch()
        except MemoryError:
            raise Error("out of memory for a kernel's temporaries") from None
        except Error as error:
            if fault := _FAULT.match(str(error)):
                raise Error(fault[2], locate_site(self.sites[int(fault[1]) - 1])) from None
            raise
        GlobalCounters.kernel_count += self.variant.interface.kernels
        return ()

    def run(self, memories: Iterable[np.ndarray]) -> None:
        views = (view.at({}) for view in self.views)
        operands = list(map(self.operand, views, memories))
        self.bind(operands, thread_count())({})
