"""A loop's skips as bounds on its range, since Triton does not pipeline loads under an `if`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.graph.arithmetic import PURE_SCALAR_OPS, constant_value, predicate_of
from .text import product

_Sum = Counter[SSAValue | str]
"""A coefficient for each value, and under the keys below for the span's ends and for 1."""
_FIRST, _LAST, _ONE = "first", "last", "one"
_OPPOSITES = {"slt": "sge", "sle": "sgt", "sgt": "sle", "sge": "slt"}


@dataclass
class Range:
    """The iterations that are left, if a span must satisfy all of these."""

    first_from: list[_Sum] = field(default_factory=list)
    first_below: list[_Sum] = field(default_factory=list)
    last_from: list[_Sum] = field(default_factory=list)
    skips: list[tile.SkipOp] = field(default_factory=list)
    """Those that the bounds stand for."""


def is_invariant(op: Operation, loop: tile.ForOp) -> bool:
    if not loop.is_ancestor(op):
        return True
    is_scalar = isinstance(op, (*PURE_SCALAR_OPS, tile.BoundOp, graph.WorkersOp))
    owners = (value.owner for value in op.operands)
    return is_scalar and all(
        is_invariant(each, loop) if isinstance(each, Operation) else not loop.is_ancestor(each)
        for each in owners
    )


def _as_sum(value: SSAValue, loop: tile.ForOp) -> _Sum | None:
    op = value.owner
    if (number := constant_value(value)) is not None:
        return _Sum({_ONE: int(number)})
    if isinstance(op, tile.BoundOp) and op.span is loop.span:
        return _Sum({_FIRST if isinstance(op, tile.FirstOp) else _LAST: 1})
    if isinstance(op, arith.AddiOp | arith.SubiOp) and loop.is_ancestor(op):
        left, right = _as_sum(op.lhs, loop), _as_sum(op.rhs, loop)
        if left is None or right is None:
            return None
        (left.update if isinstance(op, arith.AddiOp) else left.subtract)(right)
        return left
    return _Sum({value: 1}) if not isinstance(op, Operation) or is_invariant(op, loop) else None


def _inequalities(condition: SSAValue, holds: bool, loop: tile.ForOp) -> list[_Sum | None]:
    """Sums that are all at least 0 just where a condition has this value. None is another part."""
    op = condition.owner
    if isinstance(op, arith.XOrIOp) and constant_value(op.rhs):
        return _inequalities(op.lhs, not holds, loop)
    if isinstance(op, arith.AndIOp if holds else arith.OrIOp):
        return [x for each in op.operands for x in _inequalities(each, holds, loop)]
    if not isinstance(op, arith.CmpiOp) or op.lhs.type != IndexType():
        return [None]
    predicate = predicate_of(op)
    left, right = _as_sum(op.lhs, loop), _as_sum(op.rhs, loop)
    if predicate not in _OPPOSITES or left is None or right is None:
        return [None]
    predicate = predicate if holds else _OPPOSITES[predicate]
    excess, least = (left, right) if predicate in ("sgt", "sge") else (right, left)
    excess.subtract(least)
    excess[_ONE] -= predicate.endswith("t")
    return [excess]


def _add(bounds: Range, excess: _Sum | None) -> bool:
    """Add the bound under which a sum is at least 0, if there is one."""
    if excess is None:
        return False
    ends = excess.pop(_FIRST, 0), excess.pop(_LAST, 0)
    if ends == (-1, 0):
        excess[_ONE] += 1
        bounds.first_below.append(excess)
    elif ends in ((1, 0), (0, 1)):
        lowest = _Sum({term: -count for term, count in excess.items()})
        (bounds.first_from if ends[0] else bounds.last_from).append(lowest)
    return ends in ((-1, 0), (1, 0), (0, 1))


def _skips(loop: tile.ForOp) -> list[tile.SkipOp]:
    return [op for op in loop.body.block.ops if isinstance(op, tile.SkipOp)]


def live_range(loop: tile.ForOp) -> Range:
    """A bound from part of a skip is still true, so it stays even if the skip must too."""
    bounds = Range()
    for op in _skips(loop) if loop.within is None else ():
        are_bounds = [_add(bounds, each) for each in _inequalities(op.condition, False, loop)]
        bounds.skips += [op] * all(are_bounds)
    return bounds


def _by_first(excess: _Sum | None, size: int) -> _Sum | None:
    """With the span's last position at its worst."""
    if excess is not None:
        count = excess.pop(_LAST, 0)
        excess.update({_FIRST: count, _ONE: min(0, count) * (size - 1)})
    return excess


def unmasked_range(loop: tile.ForOp) -> Range:
    """Iterations that skip these inner loops, in which `skip-tiles` has put the masks.

    A card would go through a short branch with its lanes off, so they get a loop of their own.
    """
    bounds, size = Range(), tile.span_of(loop.span).size
    inner = [op for op in loop.body.walk() if isinstance(op, tile.ForOp)]
    are_masks = all(tile.span_of(op.span).extent == 1 or not _skips(op) for op in inner)
    if loop.within or not are_masks or any(isinstance(op, graph.AllocOp) for op in loop.walk()):
        return bounds
    for op in (skip for each in inner if each.parent_op() is loop for skip in _skips(each)):
        own, sums = Range(), _inequalities(op.condition, True, loop)
        if all(_add(own, _by_first(each, size)) for each in sums):
            bounds.first_from += [x for x in own.first_from if x not in bounds.first_from]
            bounds.first_below += [x for x in own.first_below if x not in bounds.first_below]
            bounds.skips.append(op)
    return bounds


def sum_text(terms: _Sum, text: Callable[[SSAValue], str]) -> str:
    named = [(text(term), count) for term, count in terms.items() if not isinstance(term, str)]
    signed = [
        f"{'-' if count < 0 else '+'} {product([abs(count), name])}"
        for name, count in (*sorted(named, key=lambda pair: pair[1] < 0), ("1", terms[_ONE]))
        if count
    ]
    return " ".join(signed).removeprefix("+ ") or "0"
