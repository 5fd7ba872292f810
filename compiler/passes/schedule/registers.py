"""The steps of a scan take their tensors whole where that leaves its state in registers."""

from __future__ import annotations

from functools import cache
from math import prod

from xdsl.dialects.builtin import f32
from xdsl.ir import Operation

from ...dialects import graph
from ...dialects.narrow import narrow_factors
from ...dialects.scope import largest_extent
from ..base import chunk_loops_near, tensor_ops
from ..find_recurrences import carried_shapes
from ..machines import Machine
from .boundaries import Axis, Kernel
from .sizes import Tiles

_UNBOUNDED = 2**62


def _block(extent: graph.Extent, op: Operation) -> int:
    return 1 << ((largest_extent(extent, op) or _UNBOUNDED) - 1).bit_length()


class Registers:
    def __init__(self, machine: Machine, has_fast_floats: bool) -> None:
        self.machine, self.has_fast_floats = machine, has_fast_floats
        self._holds_state = cache(self._fits)

    def _is_light(self, op: graph.IndexedOp) -> bool:
        """A product that no tensor core does has all of its depth in registers."""
        if not isinstance(op, graph.ContractOp) or not op.is_matrix_product:
            return all(_block(n, op) < _UNBOUNDED for n in op.extents.values())
        is_fast = narrow_factors(op) or (self.has_fast_floats and op.result.element == f32)
        most = self.machine.held_elements if is_fast else self.machine.product.depth
        return all(_block(n, op) <= most for n in op.extents.values())

    def _fits(self, loop: Operation) -> bool:
        shapes = carried_shapes(loop)  # pyright: ignore[reportArgumentType]
        elements = sum(prod(_block(n, loop) for n in shape) for shape in shapes)
        return 0 < elements <= self.machine.held_elements and all(
            map(self._is_light, tensor_ops(loop))
        )

    def whole_tiles(self, kernel: Kernel) -> Tiles | None:
        loops = chunk_loops_near(kernel.root) if self.machine.held_elements else []
        if not loops or not all(map(self._holds_state, loops)):
            return None
        sizes: dict[Axis, int] = {
            axis: _block(op.extents[index], op)
            for op, axes in kernel.members
            for index, axis in axes.items()
        }
        tiles = [*(axes for _, axes in kernel.reads), *(x.result_axes for x in kernel.members)]
        is_small = all(prod(sizes[x] for x in axes) <= self.machine.held_elements for axes in tiles)
        return (
            Tiles(sizes, None)
            if is_small and all(self._is_light(x.op) for x in kernel.members)
            else None
        )
