"""One function of a plan, called on the parts that its parameters name."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from ...passes.rounds import EARLIER, LATER, POSITIONS, SIZE, Part
from ...runtime import arrays
from ...runtime.parameters import Parameter
from ...runtime.shapes import Extent
from .layouts import Layout
from .messages import Ranks, Tensors


class Geometry(NamedTuple):
    """The sizes of one call."""

    ranks: Ranks
    device: torch.device
    sizes: dict[Extent, int]
    symbols: Mapping[str, Part]
    layouts: dict[Extent, Layout]
    axes: dict[str, int]
    """The axis of each tensor of which a rank holds only its own part."""

    def part(self, extent: Extent, visitor: int) -> tuple[Layout, int] | None:
        """The layout of a split extent, and whose part is meant."""
        if not (part := self.symbols.get(str(extent))):
            return None
        return self.layouts[part.extent], visitor if part.is_visiting else self.ranks.rank

    def shape(self, parameter: Parameter, visitor: int) -> tuple[int, ...]:
        parts = ((n, self.part(n, visitor)) for n in parameter.shape)
        return tuple(x[0].size(x[1]) if x else int(self.sizes.get(n, n)) for n, x in parts)

    def held_shape(self, parameter: Parameter, owner: int) -> tuple[int, ...]:
        """Of all that a rank holds of the tensor that a parameter has a window of."""
        shape = list(self.shape(parameter, owner))
        for axis, extent in enumerate(parameter.shape):
            if part := self.part(extent, owner):
                is_held = axis == self.axes.get(parameter.name)
                shape[axis] = part[0].size(owner) if is_held else part[0].length
        return tuple(shape)

    def travels(self, parameter: Parameter) -> bool:
        axis = self.axes.get(parameter.name)
        return axis is not None and self.symbols[str(parameter.shape[axis])].is_visiting

    def windows(self, parameter: Parameter, visitor: int) -> list[tuple[Any, ...]]:
        """The subscripts that cut a parameter out of what a rank holds."""
        return [
            (*[slice(None)] * axis, part[0].subscript(part[1], self.device))
            for axis, extent in enumerate(parameter.shape)
            if axis != self.axes.get(parameter.name) and (part := self.part(extent, visitor))
        ]


def dtype_of(parameter: Parameter) -> torch.dtype:
    return getattr(torch, parameter.dtype.name)


def widened(cotangent: torch.Tensor) -> torch.Tensor:
    return cotangent.to(torch.promote_types(cotangent.dtype, torch.float32))


def add_to(totals: Tensors, terms: Mapping[str, torch.Tensor]) -> None:
    """In place, so nothing else may hold either."""
    for name, term in terms.items():
        totals[name] = widened(totals[name]).add_(term) if name in totals else term


class Stage:
    def __init__(self, kernel: Any, geometry: Geometry, active: Collection[str]) -> None:
        self.kernel, self._geometry = kernel, geometry
        self.inputs: list[Parameter] = [x for x in kernel.interface if x.role == "in"]
        self.outputs: list[Parameter] = [x for x in kernel.interface if x.role == "out"]
        self.wanted = tuple(
            number
            for number, each in enumerate(self.inputs)
            if each.name.removesuffix(EARLIER).removesuffix(LATER) in active
            and any(output.name in active for output in self.outputs)
        )
        self.travellers = {each.name: each for each in self.inputs if geometry.travels(each)}

    def arguments(
        self, own: Mapping[str, Any], visitor: int = 0, blocks: Tensors | None = None
    ) -> list[Any]:
        geometry, found = self._geometry, list[Any]()
        for each in self.inputs:
            if each.name == SIZE:
                one = torch.zeros((), dtype=torch.bool, device=geometry.device)
                value = one.expand(geometry.shape(each, visitor))
            elif each.name == POSITIONS and (part := geometry.part(each.shape[0], visitor)):
                value = part[0].positions(part[1], geometry.device)
            else:
                value = (blocks if blocks and geometry.travels(each) else own)[each.name]
                for window in geometry.windows(each, visitor):
                    value = value[window]
            found.append(value)
        return found

    def _named(self, outputs: Sequence[Any]) -> Tensors:
        return {
            each.name: x if arrays.is_torch(x) else arrays.to_torch(x).to(self._geometry.device)
            for each, x in zip(self.outputs, outputs, strict=True)
        }

    def blanks(self) -> list[torch.Tensor]:
        """Arguments of the sizes that this rank's own part gives, with no contents."""
        shape, rank, device = self._geometry.shape, self._geometry.ranks.rank, self._geometry.device
        return [torch.empty(shape(x, rank), dtype=dtype_of(x), device=device) for x in self.inputs]

    def derive(self) -> None:
        """What cannot be differentiated is refused now, and not between two messages."""
        if self.wanted:
            self.kernel._rule(self.blanks(), self.wanted)

    def run(self, arguments: Sequence[Any]) -> Tensors:
        return self._named(arrays.as_tuple(self.kernel.run(*arguments)))

    def forward(self, arguments: Sequence[Any]) -> tuple[Tensors, list[torch.Tensor]]:
        """Also gives what the backward reads."""
        rule = self.kernel._rule(arguments, self.wanted) if self.wanted else None
        if not rule or not rule.needs_forward:
            return self.run(arguments), []
        outputs, saved = rule.forward(arguments)
        return self._named(outputs), [*(outputs[number] for number in rule.kept), *saved]

    def backward(
        self,
        arguments: Sequence[Any],
        cotangents: Tensors,
        held: Sequence[Any] = (),
        visitor: int = 0,
    ) -> tuple[Tensors, Tensors]:
        """The gradients of what the rank holds, and of what visits it."""
        geometry, own, visiting = self._geometry, Tensors(), Tensors()
        seeds = [
            cotangents[x.name].to(dtype_of(x)) if x.name in cotangents else None
            for x in self.outputs
        ]
        if not self.wanted or all(each is None for each in seeds):
            return own, visiting
        rule = self.kernel._rule(arguments, self.wanted)
        if rule.needs_forward and not held:
            _, held = self.forward(arguments)
        for number, gradient in zip(
            self.wanted, rule.backward(arguments, held, seeds), strict=True
        ):
            parameter = self.inputs[number]
            travels = geometry.travels(parameter)
            whole = geometry.held_shape(parameter, visitor if travels else geometry.ranks.rank)
            for window in geometry.windows(parameter, visitor):
                axis, shape = len(window) - 1, list(gradient.shape)
                shape[axis] = whole[axis]
                gradient, part = gradient.new_zeros(shape), gradient
                gradient[window] = part
            add_to(visiting if travels else own, {parameter.name: gradient})
        return own, visiting
