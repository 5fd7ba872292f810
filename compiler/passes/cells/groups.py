"""What several vectors of a cell have in common leaves their sum."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import f32

from . import Phase
from .vectors import Vector, Vectors

_CODE_BITS = 9
"""Beside the offset of a wider integer, too much of a sum could cancel."""


class Offset(NamedTuple):
    sign: str
    vector: Vector


class Group(NamedTuple):
    """Each of its phases is `(own factors + inner) * scale + outer`."""

    scale: tuple[Vector, ...]
    inner: Offset | None
    outer: Offset | None


Groups = dict[Group, list[tuple[Phase, list[Vector]]]]
"""The phases of each, with their own factors."""


def _factors(vector: Vector) -> list[Vector]:
    is_product = vector.kind == "*"
    return [x for each in vector.operands for x in _factors(each)] if is_product else [vector]


def _is_code(vector: Vector) -> bool:
    return vector.kind == "float" and all(
        x.operands[0].fits(_CODE_BITS, True) for x in vector.lanes
    )


def _without_offset(vector: Vector, vectors: Vectors) -> tuple[Vector, Offset | None]:
    """A multiple of small integers, and one number that is added to it in all lanes."""
    if vector.kind in ("+", "-") and len(set(vector.operands[1].lanes)) == 1:
        rest, offset = vector.operands
        if any(map(_is_code, _factors(rest))):
            return rest, Offset(vector.kind, offset)
    if _is_code(vector) and (whole := vector.operands[0]).kind == "linear":
        terms, (constant, *others) = vectors.terms, {each.detail[1] for each in whole.lanes}
        if constant and not others:
            codes = (terms.linear((each, 1), constant=-constant) for each in whole.lanes)
            rest = vectors.of([terms.make("float", [each], None, f32) for each in codes])
            offset = vectors.of([terms.number(constant, f32)] * len(vector.lanes))
            return (rest, Offset("+", offset)) if _is_code(rest) else (vector, None)
    return vector, None


def grouped(phases: Sequence[Phase], vectors: Vectors | None = None) -> Groups:
    """Offsets are taken out only if `vectors` is given."""

    def split(vector: Vector) -> tuple[Vector, Offset | None]:
        return _without_offset(vector, vectors) if vectors and phases[1:] else (vector, None)

    parts = [split(each.vector) for each in phases]
    counts = Counter(x for rest, _ in parts for x in set(_factors(rest)))
    groups: Groups = defaultdict(list)
    for phase, (rest, outer) in zip(phases, parts, strict=True):
        factors = _factors(rest)
        own = [each for each in factors if counts[each] == 1] or factors
        first, inner = (own[0], None) if own[1:] else split(own[0])
        scale = tuple(each for each in factors if each not in own)
        groups[Group(scale, inner, outer)].append((phase, [first, *own[1:]]))
    return groups
