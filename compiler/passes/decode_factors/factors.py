"""A sum as the factors of its terms, however they were grouped."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import Operation

from ...dialects.graph import Access, ContractOp, Extent, Monoid, ReduceOp, Schedule
from ...dialects.graph.scalar import sole_function
from ..base import fresh_name, fusable_map

Sum = ContractOp | ReduceOp
_MOST_FACTORS = 8


def is_plain_sum(op: object) -> bool:
    is_sum = isinstance(op, Sum) and op.monoid is Monoid.ADD
    return is_sum and op.is_plain and op.schedule == Schedule()  # pyright: ignore


class Product(NamedTuple):
    factors: list[Access]
    extents: dict[str, Extent]


def _operands(factor: Access, extents: dict[str, Extent], opens_sums: bool) -> list[Access] | None:
    maker: Operation = factor.value.owner  # pyright: ignore[reportAssignmentType]
    if not factor.value.has_one_use():
        return None
    if (op := fusable_map(factor.value)) and isinstance(sole_function(op.body), arith.MulfOp):
        return op.accesses_under(factor.indices)
    if not opens_sums or not isinstance(maker, Sum) or not is_plain_sum(maker):
        return None
    names = maker.bind(factor.value, factor.indices)
    for index in maker.reduced:
        extents[names.setdefault(index, fresh_name(index, set(extents)))] = maker.extents[index]
    return [Access(*each) for each in maker.needs(names)]


def product_under(op: Sum, opens_sums: bool) -> Product:
    """With `opens_sums`, a factor that is a sum gives its own factors, and its indices."""
    pending, found, extents = op.accesses, list[Access](), op.extents
    while pending:
        factor, has_room = pending.pop(0), len(pending) + len(found) < _MOST_FACTORS
        if has_room and (operands := _operands(factor, extents, opens_sums)):
            pending[:0] = operands
        else:
            found.append(factor)
    return Product(found, extents)
