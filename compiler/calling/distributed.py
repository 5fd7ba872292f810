"""Calling a kernel on DTensors. All that can be refused is, before the first message."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

from ..compiling.programs import InputType, ModuleProgram, distribution
from ..explain import explain
from ..runtime import arrays
from ..runtime.rounds import Distribution
from ..runtime.settings import target_for
from ..runtime.shortcuts import REMEMBERED_SHAPES
from ..runtime.signatures import Printed
from ..torch import autograd
from ..torch.distributed import tensors
from ..torch.distributed.spreads import Placed, Spread

if TYPE_CHECKING:
    from ..explain.explanation import Explanation


class Distributed:
    """What one kernel keeps for such calls. Its results count as parameters after its inputs."""

    def __init__(self, kernel: Any, load: Callable[[Printed], Any]) -> None:
        self._kernel, self._load, self._plan = kernel, cache(load), cache(self._plan_for)
        self._spread = lru_cache(REMEMBERED_SHAPES)(self._spread_for)

    def _plan_for(
        self, types: Sequence[InputType], target: Any, function: Printed | None, *how: Any
    ) -> Distribution:
        program = ModuleProgram.of_printed(function) if function else self._kernel._program
        return distribution(program, types, target, *how)

    def _spread_for(
        self,
        types: Sequence[InputType],
        target: Any,
        mesh: Any,
        groups: object,
        given: tuple[tuple[int, Placed], ...],
        wanted: tuple[int, ...],
    ) -> Spread:
        """Meshes of different process groups may be equal, so the groups are in the key too."""
        return Spread(partial(self._plan, types, target), self._load, mesh, dict(given), wanted)

    def _read(
        self, types: Sequence[InputType], given: Mapping[int, Any], names: Sequence[str]
    ) -> tuple[Spread, Any, dict[int, Any]]:
        mesh = tensors.common_mesh({names[n]: x for n, x in given.items()})
        places = {n: tensors.placed(x, mesh, names[n]) for n, x in given.items()}
        own = {n: tensors.held(x, places[n], mesh, names[n]) for n, x in given.items()}
        own = {n: self._kernel._as_declared(types, n, x) for n, x in own.items()}
        wanted = tuple(n for n, x in own.items() if arrays.needs_gradient(x))
        target = target_for(arrays.on_devices(list(own.values())), self._kernel._options.target)
        groups = tuple(mesh.get_all_groups())
        spread = self._spread(types, target, mesh, groups, tuple(places.items()), wanted)
        written = [n for n, slot in enumerate(spread.slots) if slot.is_written]
        for number, result in zip(written, spread.results, strict=True):
            if number in given and (
                places[number] != result or not arrays.is_distributed(given[number])
            ):
                spread.slots[number].refuse(
                    f"is written, so it must be a DTensor placed as {tensors.placements_of(result)}"
                )
        for number, value in own.items():
            spread.slots[number].take(value)
        return spread, mesh, own

    def run(
        self, types: Sequence[InputType], given: Mapping[int, Any], names: Sequence[str]
    ) -> dict[int, Any]:
        """Gives the written parameters, of which those that were given are written in place."""
        spread, mesh, own = self._read(types, given, names)
        written = [n for n, slot in enumerate(spread.slots) if slot.is_written]
        targets = {number: given[number] for number in written if number in given}
        if spread.wanted:
            for number, target in targets.items():
                autograd.check_writable(target, names[number])
                own[number] = own[number].clone()  # The backward reads it as it is now.
            outputs = autograd.differentiated(spread, list(own.values()))
        else:
            outputs = spread.run(*own.values())
        results = {
            number: tensors.joined(output, where, mesh)
            for number, output, where in zip(written, outputs, spread.results, strict=True)
        }
        return results | {number: x.copy_(results[number]) for number, x in targets.items()}

    def explain(
        self, types: Sequence[InputType], given: Mapping[int, Any], names: Sequence[str]
    ) -> Explanation:
        spread, _, _ = self._read(types, given, names)
        explanation = explain(*(kernel._job_for(blanks) for kernel, blanks in spread.calls()))
        explanation.add_messages(*spread.messages())
        return explanation
