"""One launch of a lazy graph's kernel."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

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
from .failures import RunError
from .interrupts import uninterrupted

_FAULT = re.compile(rf"{re.escape(STEP_ORIGIN)}:(\d+):\d+: (.*)")


class GlobalCounters:
    kernel_count = 0
    """The kernels that lazy tensors have launched."""

    @staticmethod
    def reset() -> None:
        GlobalCounters.kernel_count = 0


class BoundAction(NamedTuple):
    """An action with its operands, which the caller keeps alive."""

    run: Callable[[Bindings], Sequence[np.ndarray]]
    """Gives the memory of the storages that it makes."""
    addresses: list[int] | None = None
    """Of the operands, if setting one is all that it takes to move that."""


def _whole_or_not_at_all(kernel: Callable[[], None], targets: Sequence[np.ndarray]) -> None:
    saved = [target.copy("K") for target in targets]
    try:
        kernel()
    except BaseException:
        for target, old in zip(targets, saved, strict=True):
            target[...] = old
        raise


@dataclass(eq=False)
class Launch:
    variant: Variant
    views: list[View]
    sites: Sequence[Site]
    """The user's line for each step. Graphs from other lines share the variant."""
    overwritten: Sequence[int]
    """The views that it writes in tensors that have a value already."""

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

    def bind(self, operands: list[Any], threads: int) -> BoundAction:
        sizes = [operands[number].shape[axis] for number, axis in self._size_places]
        launch, addresses = self.variant.launch, None
        if isinstance(launch, HostLaunch):
            addresses = list(map(address, operands))
            kernel = partial(launch.bind(threads, sizes, operands, range(len(operands))), addresses)
        else:
            kernel = partial(launch, threads, sizes, operands, [])
        # Native code allocates before it writes, so only a check can stop it halfway.
        if self.overwritten and (addresses is None or self.variant.interface.sites):
            targets, addresses = [operands[number] for number in self.overwritten], None
            kernel = partial(_whole_or_not_at_all, kernel, targets)
        return BoundAction(partial(self._checked, kernel), addresses)

    def _checked(self, kernel: Callable[[], None], bindings: Bindings) -> Sequence[np.ndarray]:
        try:
            kernel()
        except MemoryError:
            raise RunError("out of memory for a kernel's temporaries") from None
        except Error as error:
            if fault := _FAULT.match(str(error)):
                raise RunError(fault[2], locate_site(self.sites[int(fault[1]) - 1])) from None
            raise
        GlobalCounters.kernel_count += self.variant.interface.kernels
        return ()

    def run(self, memories: Iterable[np.ndarray], commit: Callable[[], None]) -> None:
        """No signal comes between a write in place and `commit`, which notes that it is done."""
        views = (view.at({}) for view in self.views)
        operands = list(map(self.operand, views, memories))
        launch = self.bind(operands, thread_count()).run
        if self.overwritten:
            uninterrupted(lambda: (launch({}), commit()))
        else:
            launch({})
            uninterrupted(commit)
