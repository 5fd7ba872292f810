"""Algebra on `graph` that is always a gain."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

from xdsl.dialects import arith
from xdsl.dialects.builtin import f32, f64
from xdsl.dialects.func import FuncOp
from xdsl.rewriter import Rewriter

from ..dialects import tile
from ..dialects.graph import (
    Access,
    ContractOp,
    FoldOp,
    IndexedOp,
    Indices,
    IndicesAttr,
    MapOp,
    Monoid,
    ReadOp,
    ReduceOp,
    StoreOp,
    WriteOp,
)
from ..dialects.graph.formulas import converted, zero_if_empty
from ..dialects.graph.scalar import is_copy, yielded
from .base import FunctionPass, fusable_map, tensor_ops, users
from .builders import GraphBuilder, spread_schedule
from .cleanup import erase_repeats, erase_unused
from .machines import machine_of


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


def _is_dense(access: Access, product: Access) -> bool:
    return len(access.indices) == len(product.indices)


def _two_sides(product: Access) -> list[list[Access]] | None:
    """Group a product's factors so that neither side has all of its indices, if that can be.

    (a[i, k] * b[k, j]) * c[k] becomes (a[i, k] * c[k]) and b[k, j].
    """
    pending, leaves = list(_factors(product) or ()), list[Access]()
    while pending:
        factor = pending.pop(0)
        is_own = _is_dense(factor, product) and len(users(factor.value)) == 1
        inner = _factors(factor) if is_own else None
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
    if len(sides) != 2 or any(_is_dense(side[0], product) for side in sides):
        return None
    return sorted(sides, key=lambda side: leaves.index(side[0]))


def _scaled_by_constant(terms: Access, kept: Indices) -> tuple[MapOp, int] | None:
    """A map that multiplies or divides one operand, at this position, by what no sum varies."""
    op = fusable_map(terms.value)
    operands = op.accesses_under(terms.indices) if op else []
    varying = [n for n, each in enumerate(operands) if not set(each.indices) <= set(kept)]
    if op is None or len(varying) != 1 or not _is_dense(operands[varying[0]], terms):
        return None
    last, x = yielded(op.body)[0].owner, op.body.block.args[varying[0]]
    is_linear = isinstance(last, arith.MulfOp) or (isinstance(last, arith.DivfOp) and last.lhs is x)
    is_alone = [use.operation for use in x.uses] == [last]
    return (op, varying[0]) if is_linear and is_alone else None


def _contraction(
    builder: GraphBuilder, terms: Access, op: ReduceOp, has_doubles: bool
) -> Access | None:
    """The sum as a product of matrices. No value goes out of range that the formula keeps in it."""
    kept, element = op.result.indices, op.result.element
    if scaled := _scaled_by_constant(terms, kept):
        scaling, position = scaled
        operands = scaling.accesses_under(terms.indices)
        if not (total := _contraction(builder, operands[position], op, has_doubles)):
            return None
        operands[position] = total
        return builder.add("scaled", MapOp(operands, kept, scaling.body.clone()))
    sides = _two_sides(terms)
    is_regrouped = bool(sides and sum(map(len, sides)) > 2)
    if not sides or (is_regrouped and not (has_doubles and element == f32)):
        return None

    def side_product(side: list[Access]) -> Access:
        if not is_regrouped:
            return side[0]
        return builder.map(
            "product", lambda *x: reduce(arith.MulfOp, (converted(n, f64) for n in x)), *side
        )

    total = builder.add("total", ContractOp(side_product(sides[0]), side_product(sides[1]), kept))
    return builder.map("total", lambda x: converted(x, element), total) if is_regrouped else total


def _contract_product(op: ReduceOp, has_doubles: bool) -> None:
    """sum(a * b) -> contract(a, b), and sum(a * b * 2) -> contract(a, b) * 2"""
    builder, terms = GraphBuilder(), op.accesses[0]
    if op.monoid is not Monoid.ADD:
        return
    if not (total := _contraction(builder, terms, op, has_doubles)):
        if not (factors := _factors(terms)):
            return
        total = builder.add("total", ContractOp(factors[0], factors[1], op.result.indices))
    first = next(n for n, each in enumerate(builder.ops) if isinstance(each, ContractOp))
    if not isinstance(total.value.owner, ContractOp):
        extents = [op.extents[index] for index in op.reduced]
        builder.map("total", lambda x: reduce(zero_if_empty, extents, x), total)
        spread_schedule(builder.ops[first:], op.schedule)
    else:
        total.value.owner.set_schedule(op.schedule)
    for each in builder.ops:
        each.location = op.location
    builder.ops[-1].results[0].name_hint = op.result.value.name_hint
    Rewriter.replace_op(op, builder.ops)


@dataclass(frozen=True)
class Simplify(FunctionPass):
    """Turn a product and its sum into a contraction; drop transposes, repeats and dead ops."""

    name = "simplify"

    target: str = "c"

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
                _contract_product(op, machine_of(self.target).has_doubles)
        erase_repeats(function)
        erase_unused(function)
