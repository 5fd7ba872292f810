"""The terms of neighbouring elements as steps on whole vectors, whose lanes have 32 bits."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import f32, f64

from ...dialects.function import unit_stride_axis
from ...dialects.graph import tensor_type
from .terms import INTEGER, Term, Terms

Lanes = tuple[Term, ...]
TABLE_ENTRIES = 16
"""So many stay in registers."""
_MOST_PICKED = 8
_COSTS = {
    "numbers": 0,
    "bits": 0,
    "table": 3,
    "gather": 16,
    "op": 6,
    "wrap": 2,
    "select": 2,
    "/": 6,
}


class Declined(Exception):
    """No few steps on vectors give these lanes."""


@dataclass(frozen=True, eq=False)
class Vector:
    """`kind` is that of all its terms, or one of these.

    | `splat`, `numbers` | One term in all lanes; a number in each |
    | `load` | Adjacent elements of a tensor |
    | `table`, `gather` | Reads at data, which the detail's axis takes from the operand |
    | `blend` | The first operand in the detail's lanes, and the second in the others |
    | `widen` | A 16-bit float as f32 |
    """

    kind: str
    operands: tuple[Vector, ...]
    lanes: Lanes
    detail: Any = None

    @property
    def term(self) -> Term:
        return self.lanes[0]

    @property
    def is_signed(self) -> bool:
        return all(each.fits(32, True) for each in self.lanes)

    @cached_property
    def depth(self) -> int:
        return max(each.depth for each in (*self.lanes, *self.operands))

    @property
    def cost(self) -> int:
        """Roughly in instructions, for each trip of the inner loop."""
        return _COSTS.get(self.kind, 1) * (self.depth > 1)


def _shape(term: Term) -> Hashable:
    if term.kind == "linear":
        return term.kind, term.detail[0]
    return term.kind, None if term.kind == "number" else term.detail


def _widens(term: Term) -> bool:
    return term.kind == "op" and isinstance(term.detail, arith.ExtFOp) and term.type == f32


def _require(condition: object) -> None:
    if not condition:
        raise Declined


def _is_whole(lanes: Sequence[Term]) -> bool:
    """Whether 32 bits have all of each."""
    return any(all(each.fits(32, sign) for each in lanes) for sign in (True, False))


def _changes_nothing(kind: str, a: Lanes, b: Lanes) -> bool:
    if any(each.kind != "number" for each in b):
        return False
    if kind != "&":
        return kind in ("<<", ">>", "|", "^") and not any(each.detail for each in b)
    pairs = zip(a, (each.detail for each in b), strict=True)
    return all(not mask & (mask + 1) and 0 <= x.low <= x.high <= mask for x, mask in pairs)


class Vectors:
    def __init__(self, terms: Terms) -> None:
        self.terms, self.known = terms, dict[Lanes, Vector]()

    def of(self, lanes: Sequence[Term]) -> Vector:
        if (key := tuple(lanes)) not in self.known:
            self.known[key] = self._new(key)
        return self.known[key]

    def _new(self, lanes: Lanes) -> Vector:
        first = lanes[0]
        _require(first.type != f64)
        if all(each.kind == "number" for each in lanes):
            return Vector("numbers", (), lanes)
        if len(set(lanes)) == 1 and not self._is_spread_first(first):
            return Vector("splat", (), lanes)
        if len(set(map(_shape, lanes))) > 1:
            return self._blended(lanes, [_shape(each) == _shape(first) for each in lanes])
        if first.kind == "read":
            return self._read(lanes)
        _require(first.kind not in ("given", "//"))
        operands = list(zip(*(each.operands for each in lanes), strict=True))
        if len(operands) == 2 and first.type == INTEGER and _changes_nothing(first.kind, *operands):
            return self.of(operands[0])
        if first.kind in ("<", "=="):
            _require(_is_whole([x for each in operands for x in each]))
        elif first.kind in (">>", "float"):
            _require(_is_whole(operands[0]))
        elif first.kind == "op":
            values = (*first.detail.operands, *first.detail.results)
            _require(all(getattr(each.type, "bitwidth", 64) <= 32 for each in values))
        if first.kind in ("<<", ">>"):
            _require(all(each.high < 32 for each in operands[1]))
        return Vector(
            "widen" if _widens(first) else first.kind, tuple(map(self.of, operands)), lanes
        )

    @staticmethod
    def _is_spread_first(term: Term) -> bool:
        """A step on floats costs no more in all lanes, and 16-bit ones are widened faster so."""
        is_exact = term.kind == "float" and _is_whole(term.operands)
        return (
            term.depth > 0
            and term.type == f32
            and (term.kind in "+-*" or is_exact or _widens(term))
        )

    def _blended(self, lanes: Lanes, taken: Sequence[bool]) -> Vector:
        """The lanes that a side does not give repeat a neighbour's term."""

        def side(wanted: bool) -> Vector:
            own = [number for number, each in enumerate(taken) if each == wanted]
            nearest = (min(own, key=lambda at, n=n: abs(at - n)) for n in range(len(lanes)))
            return self.of([lanes[number] for number in nearest])

        return Vector("blend", (side(True), side(False)), lanes, tuple(taken))

    def _read(self, lanes: Lanes) -> Vector:
        tensor, size, _ = lanes[0].detail
        by_axis = list(zip(*(each.operands for each in lanes), strict=True))
        varying = [axis for axis, at in enumerate(by_axis) if len(set(at)) > 1]
        at = by_axis[axis := varying[-1]]
        if len(varying) == 1 and all(each.has_data for each in at) and not _are_offsets(at):
            _require(size <= 4 and _is_whole(at))
            extent, others = tensor_type(tensor).shape[axis], by_axis[:axis] + by_axis[axis + 1 :]
            is_small = isinstance(extent, int) and 0 < extent <= TABLE_ENTRIES
            is_kept = is_small and not any(each[0].depth for each in others)
            return Vector("table" if is_kept else "gather", (self.of(at),), lanes, axis)
        if varying == [unit_stride_axis(tensor)] and _are_offsets(at) and size <= 4:
            offsets = [each.parts[1] - at[0].parts[1] for each in at]
            if offsets == list(range(len(lanes))):
                return Vector("load", (), lanes)
            if size < 4 and lanes[0].type == INTEGER and size == _own_size(lanes[0]):
                return self.of(self._from_words(lanes, axis, offsets))
        _require(len(set(lanes)) <= _MOST_PICKED)
        return self._blended(lanes, [each is lanes[0] for each in lanes])

    def _from_words(self, lanes: Lanes, axis: int, offsets: Sequence[int]) -> list[Term]:
        """Narrow elements that lie close, as bit fields of a few wider reads between them."""
        terms, (tensor, size, is_signed), at = self.terms, lanes[0].detail, list(lanes[0].operands)
        least, stop, start = min(offsets), max(offsets) + 1, at[axis]
        count = 4 // size if (stop - least) * size >= 4 else 2
        fields: list[Term] = []
        for offset in offsets:
            first = min(offset - (offset - least) % count, stop - count)
            at[axis] = terms.linear((start, 1), constant=first)
            word, bits = terms.read(tensor, at, count * size, False), 8 * size
            moved = terms.binary(">>", word, terms.number((offset - first) * bits))
            fields.append(terms.make("wrap", [moved], (bits, is_signed), INTEGER, _ends(lanes[0])))
        return fields


def _ends(term: Term) -> tuple[int, int]:
    return term.low, term.high


def _own_size(read: Term) -> int:
    return getattr(tensor_type(read.detail[0]).element, "bitwidth", 64) // 8


def _are_offsets(positions: Sequence[Term]) -> bool:
    """Whether they differ only by constants."""
    return all(each.parts[0] == positions[0].parts[0] for each in positions)
