"""A loop that adds products to a tile of zeros."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ...dialects import tile
from ...dialects.function import unit_stride_axis
from ...dialects.graph.scalar import uniform_value
from ...dialects.tile.choices import homes_of
from ..base import is_only_written
from .decoding import decoded_factor
from .products import Product
from .select_microkernels import microkernel_of


class Sum(NamedTuple):
    zeros: tile.MapOp
    loop: tile.ForOp
    dot: tile.DotOp
    total: SSAValue

    @property
    def store(self) -> tile.StoreOp | None:
        """That of the total, if the products can go straight to its tensor."""
        store, kernel = self.total.get_user_of_unique_use(), microkernel_of(self.dot)
        if not isinstance(store, tile.StoreOp) or store is not self.loop.next_op:
            return None
        unit, (_, columns, _) = unit_stride_axis(store.buffer), kernel.edges(Product(self.dot))
        is_along = unit is not None and columns[-1] is store.spans[unit]
        is_apart = is_only_written(store.buffer, tile.enclosing_kernel(store) or store)
        return store if kernel.stores and is_along and is_apart else None


def sum_from(zeros: Operation) -> Sum | None:
    """Only if every iteration has its product, and all add in the zeros' place."""
    if not isinstance(zeros, tile.MapOp) or zeros.inputs or uniform_value(zeros.body) != 0:
        return None
    loop = zeros.result.get_user_of_unique_use()
    if not isinstance(loop, tile.ForOp) or loop.parent is not zeros.parent or loop.within:
        return None
    number = list(loop.initial).index(zeros.result)
    carried, dot = loop.carried[number], loop.updated[number].owner
    if not isinstance(dot, tile.DotOp) or dot.addend is not carried or not carried.has_one_use():
        return None
    if decoded_factor(dot):
        return None
    skips = any(isinstance(op, tile.SkipOp) for op in loop.body.block.ops)
    is_in_place = homes_of(zeros) == homes_of(dot) == [homes_of(loop)[number]]
    return Sum(zeros, loop, dot, loop.final[number]) if is_in_place and not skips else None
