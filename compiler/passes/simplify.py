"""Algebra on `graph` that is always a gain."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import f32, f64
from xdsl.dialects.func import FuncOp
from xdsl.rewriter import Rewriter

from ..dialects import tile
from ..dialects.graph import (
    Access,
    ContractOp,
    FoldOp,
    GatherOp,
    IndexedOp,
    Monoid,
    ReadOp,
    ReduceOp,
    StoreOp,
    WriteOp,
)
from ..dialects.graph.formulas import converted
from ..dialects.graph.scalar import is_copy, yielded
from .base import FunctionPass, fusable_map, tensor_ops, users
from .builders import spread_schedule
from .cleanup import erase_repeats, erase_unused
from .machines import machine_of
from .terms import Factor, Term, TermBuilder, Terms, times


def _read_through_copies(op: IndexedOp) -> None:
    """f(transpose(x)[i, j]) -> f(x[j, i])"""
    accesses = op.accesses
    for position, (value, indices) in enumerate(accesses):
        if (copy := fusable_map(value)) and is_copy(copy.body) and op.is_plain:
            (source,) = copy.accesses_under(indices)
            # A fold's region takes the slices with their axes in the operand's order.
            if not isinstance(op, FoldOp) or source.indices == indices:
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


def _replace(op: ReduceOp, builder: TermBuilder, total: IndexedOp) -> None:
    """By a reduction, which may have a wider type."""
    result, first = builder.add("total", total), len(builder.ops) - 1
    if result.element == op.result.element:
        total.set_schedule(op.schedule)
    else:
        builder.map("total", lambda x: converted(x, op.result.element), result)
        spread_schedule(builder.ops[first:], op.schedule)
    for each in builder.ops:
        each.location = op.location
    builder.ops[-1].results[0].name_hint = op.result.value.name_hint
    Rewriter.replace_op(op, builder.ops)


def _rewrite_reduction(op: ReduceOp, has_doubles: bool) -> None:
    """sum(a * b) -> contract(a, b)

    Factors are regrouped only in f64, where no product of them leaves the range that the formula
    keeps. A long product is taken in f64 too, since each of its roundings counts in full.
    """
    terms, builder, kept = Terms(), TermBuilder(), op.result.indices
    operand, can_widen = terms.of(op.accesses[0]), has_doubles and op.result.element == f32
    if op.monoid is Monoid.MUL and can_widen:
        wide = builder.tensor(_in_doubles(terms, [Factor(operand)]))
        _replace(op, builder, ReduceOp(Monoid.MUL, wide, kept))
    if op.monoid is not Monoid.ADD:
        return
    product, factors = terms.opened(operand), _factors(terms, operand)
    is_pair = product.op is arith.MulfOp and all(
        isinstance(x.head, Access) for x in product.operands
    )
    is_plain = is_pair and set(product.indices) == set(operand.indices)
    sides = _two_sides(factors, operand) if can_widen and (factors[2:] or not is_plain) else None
    if sides or is_plain:
        pair = [_in_doubles(terms, side) for side in sides] if sides else product.operands
        left, right = map(builder.tensor, pair)
        _replace(op, builder, ContractOp(left, right, kept))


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
        erase_repeats(function)
        erase_unused(function)
