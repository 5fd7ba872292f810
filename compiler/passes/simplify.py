"""Algebra on `graph` that is always a gain."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.rewriter import Rewriter

from ..dialects import tile
from ..dialects.graph import (
    Access,
    ContractOp,
    FoldOp,
    IndexedOp,
    IndicesAttr,
    MapOp,
    Monoid,
    ReadOp,
    ReduceOp,
    StoreOp,
    WriteOp,
)
from ..dialects.graph.scalar import is_copy, yielded
from .base import FunctionPass, fusable_map, tensor_ops, users
from .builders import GraphBuilder
from .cleanup import erase_repeats, erase_unused


def _read_through_copies(op: IndexedOp) -> None:
    """f(transpose(x)[i, j]) -> f(x[j, i])"""
    accesses = op.accesses
    for position, (value, indices) in enumerate(accesses):
        if (copy := fusable_map(value)) and is_copy(copy.body):
            (source,) = copy.accesses_under(indices)
            # A fold's region takes the slices with their axes in the operand's order.
            if not isinstance(op, FoldOp) or source.indices == indices:
                accesses[position] = source
    op.operands = [access.value for access in accesses]
    op.input_indices = IndicesAttr(tuple(access.indices for access in accesses))


def _keep_scalars_scalar(op: ReadOp | StoreOp) -> None:
    """read(tensor(a)) -> a, and store(tensor(a)) -> write(a), for a tensor of rank 0."""
    wrapper = fusable_map(op.operands[0])
    if not wrapper or wrapper.inputs or (isinstance(op, ReadOp) and op.valid):
        return
    (value,) = yielded(wrapper.body)
    if wrapper.is_ancestor(value.owner):
        return
    if isinstance(op, ReadOp):
        Rewriter.replace_op(op, [], [value])
    else:
        Rewriter.replace_op(op, WriteOp(op.memory, [], value))


def _factors(product: Access) -> list[Access] | None:
    op = fusable_map(product.value)
    if op and isinstance(op.function, arith.MulfOp):
        return op.accesses_under(product.indices)
    return None


def _two_sides(product: Access) -> list[list[Access]] | None:
    """Group a product's factors so that neither side is larger than it has to be.

    (a[i, k] * b[k, j]) * c[k] becomes (a[i, k] * c[k]) and b[k, j].
    """
    if not (outermost := _factors(product)):
        return None
    pending, leaves = list(outermost), list[Access]()
    while pending:
        factor = pending.pop(0)
        is_whole = len(factor.indices) == len(product.indices) and len(users(factor.value)) == 1
        inner = _factors(factor) if is_whole else None
        if inner and inner[0] != inner[1]:
            pending[:0] = inner
        else:
            leaves.append(factor)
    sides: list[list[Access]] = []
    for leaf in sorted(leaves, key=lambda leaf: -len(leaf.indices)):
        side = next((s for s in sides if set(leaf.indices) <= set(s[0].indices)), None)
        if side is None:
            sides.append([leaf])
        else:
            side.append(leaf)
    if len(sides) != 2:
        return [[factor] for factor in outermost]
    return sorted(sides, key=lambda side: leaves.index(side[0]))


def _scaling(access: Access) -> MapOp | None:
    """The map that only multiplies or divides its one operand by a scalar."""
    op = fusable_map(access.value)
    if op is None or len(op.inputs) != 1:
        return None
    last, (x,) = yielded(op.body)[0].owner, op.body.block.args
    is_linear = isinstance(last, arith.MulfOp) or (isinstance(last, arith.DivfOp) and last.lhs is x)
    is_alone = [use.operation for use in x.uses] == [last]
    return op if is_linear and is_alone else None


def _contract_product(op: ReduceOp) -> None:
    """sum(a * b) -> contract(a, b), and sum(a * b * 2) -> contract(a * 2, b)"""
    terms = op.accesses[0]
    scaling = _scaling(terms)
    product = scaling.accesses_under(terms.indices)[0] if scaling else terms
    if op.monoid is not Monoid.ADD or not (sides := _two_sides(product)):
        return
    builder = GraphBuilder()
    left, right = (
        reduce(lambda a, b: builder.map("product", arith.MulfOp, a, b), side) for side in sides
    )
    if scaling:
        if len(terms.indices) in (len(left.indices), len(right.indices)):
            return  # No element is reused, so there is nothing to gain.
        left = builder.add("scaled", MapOp([left], left.indices, scaling.body.clone()))
    contract = ContractOp(left, right, op.result.indices)
    contract.set_schedule(op.schedule)
    contract.location = op.location
    Rewriter.replace_op(op, [*builder.ops, contract])


@dataclass(frozen=True)
class Simplify(FunctionPass):
    """Turn a product and its sum into a contraction; drop transposes, repeats and dead ops."""

    name = "simplify"

    def run(self, function: FuncOp) -> None:
        if any(tile.kernels(function)) and not tensor_ops(function):
            return
        for op in list(function.walk()):
            if isinstance(op, IndexedOp):
                _read_through_copies(op)
            elif isinstance(op, ReadOp | StoreOp):
                _keep_scalars_scalar(op)
        erase_unused(function)
        for op in list(function.walk()):
            if isinstance(op, ReduceOp):
                _contract_product(op)
        erase_repeats(function)
        erase_unused(function)
