"""Algebra on `graph` that is always a gain."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnitAttr, f32, f64, i8
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, SSAValue
from xdsl.rewriter import Rewriter

from ..dialects import tile
from ..dialects.graph import (
    Access,
    ContractOp,
    FoldOp,
    GatherOp,
    IndexedOp,
    Indices,
    Monoid,
    ReadOp,
    ReduceOp,
    StoreOp,
    WriteOp,
)
from ..dialects.graph.formulas import converted
from ..dialects.graph.scalar import yielded
from ..dialects.narrow import narrow_factors
from .base import FALLBACK, FunctionPass, fusable_map, note, tensor_ops, users
from .builders import spread_schedule
from .cleanup import erase_repeats, erase_unused
from .machines import machine_of
from .terms import Factor, Term, TermBuilder, Terms, times

_LEAST_SCALE = 2**-16


def _repeated_operand(value: SSAValue, indices: Indices) -> Access | None:
    """What a map does nothing to but transpose and broadcast."""
    if not (copy := fusable_map(value)):
        return None
    (element,) = yielded(copy.body)
    if isinstance(element, BlockArgument) and element.block is copy.body.block:
        return copy.accesses_under(indices)[element.index]
    return None


def _read_through_copies(op: IndexedOp) -> None:
    """f(transpose(x)[i, j]) -> f(x[j, i]), and f(broadcast(x)[i, j], y) -> f(x[i], y)"""
    accesses = op.accesses
    for position, (value, indices) in enumerate(accesses):
        if op.is_plain and (source := _repeated_operand(value, indices)):
            others = (x for n, each in enumerate(accesses) if n != position for x in each.indices)
            # A fold's region takes the slices with their axes in the operand's order.
            is_alike = not isinstance(op, FoldOp) or source.indices == indices
            if is_alike and {*source.indices, *others}.issuperset(indices):
                accesses[position] = source
    op.set_accesses(accesses)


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


def _factors(terms: Terms, term: Term, divides: bool = False) -> list[Factor]:
    """Those of a product, as far as it has all of the term's indices and no other reader."""
    opened = terms.opened(term)
    if opened.op not in (arith.MulfOp, arith.DivfOp) or opened.operands[0] is opened.operands[1]:
        return [Factor(term, divides)]
    found: list[Factor] = []
    for each, inverts in zip(opened.operands, (False, opened.op is arith.DivfOp), strict=True):
        is_shared = isinstance(each.head, Access) and len(users(each.head.value)) > 1
        is_own = len(each.indices) == len(term.indices) and not is_shared
        found += (
            _factors(terms, each, divides != inverts)
            if is_own
            else [Factor(each, divides != inverts)]
        )
    return found


def _two_sides(factors: list[Factor], product: Term) -> list[list[Factor]] | None:
    """Group factors so that neither side has all of the product's indices, if that can be.

    (a[i, k] * b[k, j]) * c[k] becomes (a[i, k] * c[k]) and b[k, j].
    """
    sides: list[list[Factor]] = []
    for factor in sorted(factors, key=lambda each: -len(each.term.indices)):
        own = set(factor.term.indices)
        if side := next((x for x in sides if own <= set(x[0].term.indices)), None):
            side.append(factor)
        else:
            sides.append([factor])
    spanned = {index for side in sides for index in side[0].term.indices}
    is_dense = any(len(side[0].term.indices) == len(product.indices) for side in sides)
    if len(sides) != 2 or is_dense or spanned != set(product.indices):
        return None
    return sorted(sides, key=lambda side: factors.index(side[0]))


def _in_doubles(terms: Terms, side: list[Factor]) -> Term:
    wide = [
        Factor(terms.apply(lambda x: converted(x, f64), term), divides) for term, divides in side
    ]
    return (
        times(terms, terms.number(1, f64), *wide)
        if wide[0].divides
        else times(terms, wide[0].term, *wide[1:])
    )


def _scaled(terms: Terms, factors: list[Factor], total: Access) -> Term:
    return times(terms, terms.of(total), *factors)


def _replace(
    op: ReduceOp, builder: TermBuilder, total: IndexedOp, finish: Callable[[Access], Term]
) -> None:
    result, first = builder.add("total", total), len(builder.ops) - 1
    result = builder.tensor(finish(result))
    if result.element != op.result.element:
        builder.map("total", lambda x: converted(x, op.result.element), result)
    if builder.ops[-1] is total:
        total.set_schedule(op.schedule)
    else:
        spread_schedule(builder.ops[first:], op.schedule)
    total.attributes = op.attributes
    for each in builder.ops:
        each.location = op.location
    builder.ops[-1].results[0].name_hint = op.result.value.name_hint
    Rewriter.replace_op(op, builder.ops)


def _rewrite_reduction(op: ReduceOp, has_doubles: bool) -> None:
    """sum(a * b) -> contract(a, b)

    A moderate number goes into a factor if it shrinks it, and otherwise after the sum. Any other
    factors are regrouped only in f64, where no product leaves the range that the formula keeps.
    A long product is taken in f64 too, since each of its roundings counts in full.
    """
    terms, builder, kept = Terms(), TermBuilder(), op.result.indices
    operand, can_widen = terms.of(op.accesses[0]), has_doubles and op.result.element == f32
    if op.monoid is Monoid.MUL and can_widen:
        wide = builder.tensor(_in_doubles(terms, [Factor(operand)]))
        _replace(op, builder, ReduceOp(Monoid.MUL, wide, kept), terms.of)
    if op.monoid is not Monoid.ADD:
        return
    product, factors = terms.opened(operand), _factors(terms, operand)
    scales = [x for x in factors if _LEAST_SCALE <= abs(x.term.number or 0) <= 1 / _LEAST_SCALE]
    sides, after = _two_sides([x for x in factors if x not in scales], operand), list[Factor]()
    if sides and len(factors) == len(scales) + 2 and not any(side[0].divides for side in sides):
        after = [x for x in scales if (abs(x.term.number or 0) >= 1) != x.divides]
        pair = (
            times(terms, sides[0][0].term, *(x for x in scales if x not in after)),
            sides[1][0].term,
        )
    elif sides and can_widen:
        pair = _in_doubles(terms, sides[0] + scales), _in_doubles(terms, sides[1])
    elif product.op is arith.MulfOp and set(product.indices) == set(operand.indices):
        pair = product.operands
        if sides:
            note(op, "its factors cannot be regrouped into a matrix product without f64", FALLBACK)
    else:
        return
    if not any(each.is_scalar for each in pair):
        left, right = map(builder.tensor, pair)
        _replace(op, builder, ContractOp(left, right, kept), partial(_scaled, terms, after))


@dataclass(frozen=True)
class Simplify(FunctionPass):
    """Turn a product and its sum into a contraction; drop transposes, repeats and dead ops."""

    name = "simplify"

    target: str = "c"

    def run(self, function: FuncOp) -> None:
        if any(tile.kernels(function)) and not tensor_ops(function):
            return
        for op in list(function.walk()):
            if isinstance(op, IndexedOp) and not isinstance(op, GatherOp):
                _read_through_copies(op)
            elif isinstance(op, ReadOp | StoreOp):
                _keep_scalars_scalar(op)
        erase_unused(function)
        for op in list(function.walk()):
            if isinstance(op, ReduceOp) and op.is_plain:
                _rewrite_reduction(op, machine_of(self.target).has_doubles)
        for op in function.walk() if machine_of(self.target).multiplies_bytes else ():
            if isinstance(op, ContractOp) and narrow_factors(op) == i8 and all(op.free):
                op.of_bytes = UnitAttr()
        erase_repeats(function)
        erase_unused(function)
