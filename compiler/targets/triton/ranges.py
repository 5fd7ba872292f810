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


def _add(bounds: Range, condition: SSAValue, holds: bool, loop: tile.ForOp) -> bool:
    """Add the bounds under which a condition has this value, if there are such."""
    op = condition.owner
    if isinstance(op, arith.XOrIOp) and constant_value(op.rhs):
        return _add(bounds, op.lhs, not holds, loop)
    if isinstance(op, arith.AndIOp if holds else arith.OrIOp):
        return all(_add(bounds, each, holds, loop) for each in op.operands)
    if not isinstance(op, arith.CmpiOp) or op.lhs.type != IndexType():
        return False
    predicate = predicate_of(op)
    left, right = _as_sum(op.lhs, loop), _as_sum(op.rhs, loop)
    if predicate not in _OPPOSITES or left is None or right is None:
        return False
    predicate = predicate if holds else _OPPOSITES[predicate]
    excess, least = (left, right) if predicate in ("sgt", "sge") else (right, left)
    excess.subtract(least)
    excess[_ONE] -= predicate.endswith("t")  # Now the condition is that this is not negative.
    ends = excess.pop(_FIRST, 0), excess.pop(_LAST, 0)
    if ends == (-1, 0):
        excess[_ONE] += 1
        bounds.first_below.append(excess)
    elif ends in ((1, 0), (0, 1)):
        lowest = _Sum({term: -count for term, count in excess.items()})
        (bounds.first_from if ends[0] else bounds.last_from).append(lowest)
    return ends in ((-1, 0), (1, 0), (0, 1))


def live_range(loop: tile.ForOp) -> Range:
    """A bound from part of a skip is still true, so it stays even if the skip must too."""
    bounds = Range()
    for op in loop.body.block.ops if loop.within is None else ():
        if isinstance(op, tile.SkipOp) and _add(bounds, op.condition, False, loop):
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
