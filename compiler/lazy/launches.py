"""One launch of a plan's compiled function."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..compiling.cache import compiler
from ..compiling.jobs import Job, Variants
from ..compiling.options import Options
from ..errors import Error
from ..frontends.lazy.plans import STEP_ORIGIN, Plan
from ..frontends.lazy.storage import Site, locate_site
from ..frontends.lazy.variables import Bindings, Bound, value_of
from ..frontends.lazy.views import Shape, View
from ..passes.guards import Call
from ..runtime import arrays
from ..runtime.settings import thread_count
from ..runtime.variants import Variant
from ..targets.addresses import address
from ..targets.base import HostLaunch, Target

_AT_STEP = re.compile(rf"{re.escape(STEP_ORIGIN)}:(\d+):\d+: (.*)(?:\n.*\n *\^)?")


class RunError(Error):
    """An index was out of range, or memory ran out. No tensor is partly written."""


def allocate(shape: Shape, dtype: np.dtype, bindings: Bindings) -> np.ndarray:
    try:
        return arrays.empty((prod([value_of(size, bindings) for size in shape]),), dtype)
    except MemoryError:
        raise RunError(f"out of memory for a tensor of shape {shape}") from None


def _at_sites(error: Error, sites: Sequence[Site], kind: type[Error] = Error) -> Error:
    """With the user's lines in place of the steps' numbers."""
    text, count = _AT_STEP.subn(
        lambda at: locate_site(sites[int(at[1]) - 1]).annotate(at[2]), str(error)
    )
    return kind(text) if count else error


def _unit_axis(view: View) -> int | None:
    adjacent = [n for n, stride in enumerate(view.strides) if type(stride) is int and stride == 1]
    return adjacent[-1] if adjacent else None


@lru_cache(1024)
def _variants(
    steps: tuple[Any, ...], unit_axes: tuple[int | None, ...], target: Target
) -> Variants:
    return Variants(
        Job(lambda: compiler().to_lazy(steps), f"lazy {steps}", Options(target), unit_axes)
    )


def job_for(plan: Plan, target: Target) -> Job:
    """With the user's lines, for those who want to look at it."""
    views = [view.at({}) for _, view in plan.arguments]
    call = Call([view.shape for view in views], target.workers(thread_count()))  # pyright: ignore
    module = partial(compiler().to_lazy, plan.steps, plan.sites)
    return Job(
        module, None, Options(target), [_unit_axis(view) for _, view in plan.arguments], call
    )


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

    @staticmethod
    def of(plan: Plan, target: Target) -> Launch:
        steps, views = tuple(plan.steps), [view for _, view in plan.arguments]
        variants, shapes = (
            _variants(steps, tuple(map(_unit_axis, views)), target),
            [x.shape for x in views],
        )
        try:
            if any(Bound in map(type, shape) for shape in shapes):
                variant = variants.general  # A replay gives the variables other values.
            else:
                variant = variants.choose(shapes, thread_count()).variant  # pyright: ignore
        except Error as error:
            raise _at_sites(error, plan.sites) from None
        written = {
            x[4] for x in steps if x[0] == "write" and plan.arguments[x[4]][0].memory is not None
        }
        return Launch(variant, views, plan.sites, sorted(written))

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
        if self.overwritten and (addresses is None or self.variant.interface.checks_after_writing):
            targets, addresses = [operands[number] for number in self.overwritten], None
            kernel = partial(_whole_or_not_at_all, kernel, targets)
        return BoundAction(partial(self._checked, kernel), addresses)

    def _checked(self, kernel: Callable[[], None], bindings: Bindings) -> Sequence[np.ndarray]:
        try:
            kernel()
        except MemoryError:
            raise RunError("out of memory for a kernel's temporaries") from None
        except Error as error:
            raise _at_sites(error, self.sites, RunError) from None
        GlobalCounters.kernel_count += self.variant.interface.kernels
        return ()

    def prepared(self, memories: Iterable[np.ndarray]) -> Callable[[], object]:
        views = (view.at({}) for view in self.views)
        operands = list(map(self.operand, views, memories))
        return partial(lambda _, run: run({}), operands, self.bind(operands, thread_count()).run)
