"""A scalar body at one position, with all that follows from the position worked out.

An integer term is a plain number with a range, which equals the IR's value in the IR's bits.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import gcd
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, f32, f64, i1
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import graph
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.graph.arithmetic import constant_value, predicate_of
from ...dialects.graph.attributes import INTEGER_TYPES
from ...dialects.limits import MAX_EXTENT

INTEGER = IndexType()
_LEAST, _MOST = -(2**63), 2**63 - 1

_FOLDS: dict[str, Callable[[int, int], int]] = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    ">>": operator.rshift,
    "<<": operator.lshift,
    "*": operator.mul,
    "<": operator.lt,
    "==": operator.eq,
}
_BITWISE = {arith.AndIOp: "&", arith.OrIOp: "|", arith.XOrIOp: "^"}
_FLOAT = {arith.AddfOp: "+", arith.SubfOp: "-", arith.MulfOp: "*", arith.DivfOp: "/"}
_RELATIONS = {"oeq": "==", "une": "!=", "olt": "<", "ole": "<=", "ogt": ">", "oge": ">="}
_PICKS = (arith.MinSIOp, arith.MinUIOp, arith.MaxSIOp, arith.MaxUIOp)
_UNSIGNED = (arith.ExtUIOp, arith.UIToFPOp, arith.DivUIOp, arith.ShRUIOp, *_PICKS[1::2])


@dataclass(frozen=True, eq=False)
class Term:
    """`kind` is an operator of C's, or one of these.

    | `number`, `given` | The detail is the number, or a scalar, a symbol or a loop's name |
    | `linear` | The operands' factors, and a constant |
    | `read` | The tensor, the bytes that are read, and whether they are signed |
    | `//`, `wrap` | The divisor; the bits, and whether they are signed |
    | `select`, `float`, `bits` | Nothing. The last is a bitcast to or from f32. |
    | `compare` | The operator, for floats |
    | `op` | Any other op of the body |
    """

    kind: str
    operands: tuple[Term, ...]
    detail: Any
    type: Attribute
    """A float of 32 or 64 bits, `i1`, or `INTEGER`, which also holds the bits of narrow floats."""
    low: int
    high: int
    depth: int
    """How many of the loops it changes with."""
    has_data: bool

    def fits(self, bits: int, is_signed: bool) -> bool:
        least, most = _range(bits, is_signed)
        return least <= self.low and self.high <= most

    @property
    def parts(self) -> tuple[dict[Term, int], int]:
        """As a sum of multiples, and a constant."""
        if self.kind == "linear":
            return dict(zip(self.operands, self.detail[0], strict=True)), self.detail[1]
        return ({}, self.detail) if self.kind == "number" else ({self: 1}, 0)


def _bits(element: Attribute) -> int:
    return 1 if element == i1 else 8 * ELEMENT_BYTES[element]


def _range(bits: int, is_signed: bool) -> tuple[int, int]:
    least = -(2 ** (bits - 1)) if is_signed else 0
    return least, least + 2**bits - 1


def _held_as(element: Attribute) -> Attribute:
    return element if element in (f32, f64, i1) else INTEGER


class Terms:
    """Equal terms are one object."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Term] = {}

    def make(
        self,
        kind: str,
        operands: Sequence[Term],
        detail: Any,
        of: Attribute,
        ends: Iterable[int] = (0, 1),
        depth: int = 0,
    ) -> Term:
        key = kind, *operands, repr(detail) if type(detail) is float else detail, of.name
        if key not in self._known:
            low, high = min(ends := list(ends)), max(ends)
            low, high = (low, high) if low >= _LEAST and high <= _MOST else (_LEAST, _MOST)
            depth = max((depth, *(each.depth for each in operands)))
            has_data = kind == "read" or any(each.has_data for each in operands)
            term = Term(kind, tuple(operands), detail, of, low, high, depth, has_data)
            self._known[key] = term
        return self._known[key]

    def number(self, value: Any, of: Attribute = INTEGER) -> Term:
        if of in (f32, f64):
            return self.make("number", (), float(value), of)
        return self.make("number", (), int(value), of, [int(value)])

    def position(self, name: Hashable, depth: int = 0) -> Term:
        return self.make("given", (), name, INTEGER, (0, MAX_EXTENT), depth)

    def _of_type(self, kind: str, operands: Sequence[Term], detail: Any, of: Attribute) -> Term:
        ends = _range(_bits(of), of in INTEGER_TYPES)
        return self.make(kind, operands, detail, _held_as(of), ends)

    def read(self, tensor: SSAValue, at: Sequence[Term], size: int, is_signed: bool) -> Term:
        element = graph.tensor_type(tensor).element
        ends = _range(1 if element == i1 else 8 * size, is_signed)
        return self.make("read", at, (tensor, size, is_signed), _held_as(element), ends)

    def linear(self, *multiples: tuple[Term, int], constant: int = 0) -> Term:
        factors: dict[Term, int] = {}
        for term, by in multiples:
            own, more = term.parts
            constant += more * by
            factors |= {each: factors.get(each, 0) + n * by for each, n in own.items()}
        for term, by in list(factors.items()):  # A remainder of data is its low bits.
            if term.kind == ">>" and (count := term.operands[1]).kind == "number":
                whole, unit = term.operands[0], 2**count.detail
                if by and factors.get(whole, 0) * unit == -by:
                    rest = self.binary("&", whole, self.number(unit - 1))
                    factors[rest] = factors.get(rest, 0) + factors.pop(whole)
                    del factors[term]
        factors = {term: by for term, by in factors.items() if by}
        if not factors or (list(factors.values()) == [1] and not constant):
            return next(iter(factors), None) or self.wrapped_number(constant)
        low = sum(min(x.low * by, x.high * by) for x, by in factors.items()) + constant
        high = sum(max(x.low * by, x.high * by) for x, by in factors.items()) + constant
        sized = [self.wrapped_number(n).detail for n in (*factors.values(), constant)]
        total = self.make(
            "linear", [*factors], (tuple(sized[:-1]), sized[-1]), INTEGER, (low, high)
        )
        may_wrap = low < _LEAST or high > _MOST
        return self.make("wrap", [total], (64, True), INTEGER, (low, high)) if may_wrap else total

    def wrapped_number(self, number: int) -> Term:
        return self.number((number - _LEAST) % 2**64 + _LEAST)

    def wrapped(self, x: Term, bits: int, is_signed: bool) -> Term:
        """As so many bits say. 64 unsigned ones may not fit."""
        if x.fits(bits, is_signed) or bits == 64:
            return x
        low, high = _range(bits, is_signed)
        if x.kind == "number":
            return self.number((x.detail - low) % 2**bits + low)
        if x.kind == "read" and 8 * x.detail[1] == bits:
            return self.read(x.detail[0], x.operands, x.detail[1], is_signed)
        if x.kind == "wrap" and x.detail[0] >= bits:
            return self.wrapped(x.operands[0], bits, is_signed)
        return self.make("wrap", [x], (bits, is_signed), INTEGER, (low, high))

    def divided(self, x: Term, by: int) -> Term:
        """Neighbouring positions get one term, wherever they have one quotient."""
        if x.has_data and not by & (by - 1):
            return self.binary(">>", x, self.number(by.bit_length() - 1))
        factors, constant = x.parts
        whole = [(term, n // by) for term, n in factors.items() if not n % by]
        if rest := {term: n for term, n in factors.items() if n % by}:
            unit = gcd(by, *rest.values())
            part = self.linear(
                *((t, n // unit) for t, n in rest.items()), constant=constant % by // unit
            )
            ends = (end // (by // unit) for end in (part.low, part.high))
            whole.append((self.make("//", [part], by // unit, INTEGER, ends), 1))
        return self.linear(*whole, constant=constant // by)

    def binary(self, kind: str, a: Term, b: Term) -> Term:
        if a.kind == b.kind == "number":
            value = _FOLDS[kind](a.detail, b.detail)
            return self.number(value, i1) if a.type == i1 else self.wrapped_number(value)
        a, b = (b, a) if a.kind == "number" and kind in "&|^*" else (a, b)
        if b.kind == "number" and a.type != i1:
            if kind == "*" or (kind == "<<" and not a.has_data):
                return self.linear((a, b.detail if kind == "*" else 2**b.detail))
            if kind == ">>" and not a.has_data:
                return self.divided(a, 2**b.detail)
            unit = b.detail + 1
            is_low = kind == "&" and unit > 0 and not unit & b.detail and not a.has_data
            if is_low and not any(n % unit for n in a.parts[0].values()):
                return self.number(a.parts[1] % unit)
        if b.kind == "number" and a.type == i1 and kind != "^":
            return a if bool(b.detail) == (kind == "&") else b
        return self.make(kind, (a, b), None, a.type, _ends(kind, a, b))

    def compared(self, kind: str, a: Term, b: Term) -> Term:
        """`<` or `==`."""
        gap = self.linear((a, 1), (b, -1))
        if gap.low >= (kind == "==") or gap.high < 0 or gap.kind == "number":
            return self.number(_FOLDS[kind](gap.low, 0) and _FOLDS[kind](gap.high, 0), i1)
        if kind == "<" and not gap.has_data and gap.kind == "linear":
            a, b = self.divided(gap, gcd(*gap.detail[0])), self.number(0)
        return self.make(kind, (a, b), None, i1)

    def selected(self, holds: Term, a: Term, b: Term) -> Term:
        if holds.kind == "number" or a is b:
            return a if holds.detail or a is b else b
        return self.make("select", (holds, a, b), None, a.type, (a.low, a.high, b.low, b.high))

    def outside(self, value: SSAValue) -> Term:
        if (number := constant_value(value)) is not None:
            return self.number(number, _held_as(value.type))
        if isinstance(op := value.owner, graph.ExtentOp):
            return self.position(("extent", op.symbol.data))
        return self._of_type("given", (), value, value.type)

    def _integers(self, op: Operation, given: Sequence[Term]) -> Term | None:
        bits, is_signed = _bits(op.operands[0].type), not isinstance(op, _UNSIGNED)
        is_signed &= not isinstance(op, arith.CmpiOp) or predicate_of(op)[0] != "u"
        if type(op) in _BITWISE:
            return self.binary(_BITWISE[type(op)], *given)
        if isinstance(op, arith.AddiOp | arith.SubiOp):
            return self.linear((given[0], 1), (given[1], 1 if isinstance(op, arith.AddiOp) else -1))
        if isinstance(op, arith.MuliOp):
            return self.binary("*", *given)
        if isinstance(op, arith.BitcastOp):
            return None
        if isinstance(op, arith.TruncIOp):
            return given[0]
        if isinstance(op, arith.ShLIOp):
            return self.binary("<<", given[0], self.binary("&", given[1], self.number(bits - 1)))
        if bits == 1:
            given, bits = [self.selected(given[0], self.number(1), self.number(0))], 8
        a, b = (self.wrapped(each, bits, is_signed) for each in (given[0], given[-1]))
        if not is_signed and min(a.low, b.low) < 0:
            return None
        if isinstance(op, arith.ExtSIOp | arith.ExtUIOp | arith.IndexCastOp):
            return a
        if isinstance(op, arith.SIToFPOp | arith.UIToFPOp) and op.result.type == f32:
            return self.make("float", [a], None, f32)
        if isinstance(op, arith.ShRSIOp | arith.ShRUIOp):
            return self.binary(">>", a, self.binary("&", given[1], self.number(bits - 1)))
        if isinstance(op, arith.FloorDivSIOp | arith.DivUIOp):
            return self.divided(a, b.detail) if b.kind == "number" and b.detail > 0 else None
        if isinstance(op, _PICKS):
            order = (a, b) if isinstance(op, _PICKS[:2]) else (b, a)
            return self.selected(self.compared("<", a, b), *order)
        return self._tested(predicate_of(op)[-2:], a, b) if isinstance(op, arith.CmpiOp) else None

    def _tested(self, relation: str, a: Term, b: Term) -> Term:
        pair = (b, a) if relation in ("gt", "le") else (a, b)
        test = self.compared("==" if relation in ("eq", "ne") else "<", *pair)
        is_opposite = relation in ("ne", "le", "ge")
        return self.binary("^", test, self.number(1, i1)) if is_opposite else test

    def _floats(self, kind: str, a: Term, b: Term) -> Term:
        """A whole offset is taken from the integer, where more of a processor's units can."""
        if kind in "+-" and a.kind == "float" and b.kind == "number" and b.detail.is_integer():
            whole = self.linear((a.operands[0], 1), constant=int(b.detail) * int(f"{kind}1"))
            if all(each.fits(24, True) for each in (whole, a.operands[0])):
                return self.make("float", [whole], None, f32)
        return self.make(kind, (a, b), None, a.type)

    def applied(self, op: Operation, given: Sequence[Term]) -> Term:
        result = op.results[0].type
        if isinstance(op, arith.SelectOp):
            return self.selected(*given)
        if type(op) in _FLOAT:
            return self._floats(_FLOAT[type(op)], *given)
        if isinstance(op, arith.BitcastOp) and _bits(result) <= 32:
            is_same = given[0].type == _held_as(result)
            return given[0] if is_same else self._of_type("bits", given, None, result)
        if isinstance(op, arith.CmpfOp) and predicate_of(op) in _RELATIONS:
            return self.make("compare", given, _RELATIONS[predicate_of(op)], i1)
        if op.operands[0].type in (i1, *INTEGER_TYPES) and (term := self._integers(op, given)):
            return term
        return self._of_type("op", given, op, result)

    def _read(self, op: graph.ReadOp, known: Callable[[SSAValue], Term]) -> Term | None:
        if op.valid and op.fill and (valid := known(op.valid)) is not self.number(1, i1):
            return known(op.fill) if valid.kind == "number" else None
        size = ELEMENT_BYTES[op.result.type]
        return self.read(op.tensor, list(map(known, op.indices)), size, size == 8)

    def evaluated(self, ops: Sequence[Operation], given: Mapping[Any, Term]) -> list[Term] | None:
        """The result of a body and then all that it reads, unless a read depends on a condition."""
        values, reads = dict(given), list[Term]()

        def known(value: SSAValue) -> Term:
            return values.get(value) or values.setdefault(value, self.outside(value))

        for op in (op for op in ops[:-1] if op.operands and op.results[0] not in values):
            if not isinstance(op, graph.ReadOp):
                values[op.results[0]] = self.applied(op, list(map(known, op.operands)))
            elif term := self._read(op, known):
                values[op.result] = term
                reads += [term] * (term.kind == "read")
            else:
                return None
        return [known(ops[-1].operands[0]), *reads]


def _ends(kind: str, a: Term, b: Term) -> list[int]:
    if kind not in "&|^":
        return [_FOLDS[kind](x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    if kind == "&" and (limits := [each.high for each in (a, b) if each.low >= 0]):
        return [0, min(limits)]
    bits = max(max(end, ~end).bit_length() for end in (a.low, a.high, b.low, b.high))
    return [-(2**bits) * (min(a.low, b.low) < 0), 2**bits - 1]
