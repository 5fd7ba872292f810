"""What an integer op gives when its operands are polynomials of sizes, if that is one too.

Exporters guard each size against being negative, and none is, so most of their arithmetic folds.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce

from xdsl.dialects import arith
from xdsl.ir import Operation

from ...dialects.graph import Affine
from ...dialects.graph.affine import Monomial
from ...dialects.graph.arithmetic import predicate_of

ONE = Affine.size(1)


def product(sizes: Iterable[Affine]) -> Affine:
    return reduce(Affine.__mul__, sizes, ONE)


def is_natural(size: Affine) -> bool:
    return all(factor > 0 for factor in size.terms.values())


def _is_less(a: Affine, b: Affine) -> bool | None:
    return False if is_natural(a - b) else True if is_natural(b - a - ONE) else None


def _compared(predicate: str, a: Affine, b: Affine) -> bool | None:
    if predicate in ("eq", "ne"):
        differ = _is_less(a, b) or _is_less(b, a)
        return predicate == "eq" if a == b else predicate == "ne" if differ else None
    orders = {"slt": (a, b), "sle": (a, b + ONE), "sgt": (b, a), "sge": (b, a + ONE)}
    return _is_less(*orders[predicate]) if predicate in orders else None


def _floored(a: Affine, b: Affine) -> Affine | None:
    """By a single term that divides all of `a`, or by a number that divides all but its own."""
    if len(b.terms) != 1 or not is_natural(b):
        return None
    ((divisor, number),) = b.terms.items()
    terms: list[tuple[Monomial, int]] = []
    for (_, symbols), factor in a.terms.items():
        if Counter(divisor.symbols) - Counter(symbols) or (symbols and factor % number):
            return None
        rest = Counter(symbols) - Counter(divisor.symbols)
        terms.append((Monomial(None, tuple(sorted(rest.elements()))), factor // number))
    return Affine.summing(terms)


def folded(op: Operation, operands: Sequence[Affine | None]) -> Affine | None:
    """A condition is 0 or 1."""
    match op, operands:
        case arith.SelectOp(), [Affine(number=int(holds)), taken, other]:
            return taken if holds else other
        case arith.IndexCastOp() | arith.ExtUIOp(), [a]:
            return a
        case arith.AddiOp(), [Affine() as a, Affine() as b]:
            return a + b
        case arith.SubiOp(), [Affine() as a, Affine() as b]:
            return a - b
        case arith.MuliOp(), [Affine() as a, Affine() as b]:
            return a * b
        case arith.FloorDivSIOp(), [Affine() as a, Affine() as b]:
            return _floored(a, b)
        case arith.DivSIOp() | arith.DivUIOp(), [Affine() as a, Affine() as b]:
            return _floored(a, b) if is_natural(a) else None
        case arith.MinSIOp() | arith.MaxSIOp(), [Affine() as a, Affine() as b]:
            ordered = (a, b) if is_natural(b - a) else (b, a) if is_natural(a - b) else None
            return ordered and ordered[isinstance(op, arith.MaxSIOp)]
        case arith.CmpiOp(), [Affine() as a, Affine() as b]:
            holds = _compared(predicate_of(op), a, b)
            return None if holds is None else Affine.size(int(holds))
    return None
