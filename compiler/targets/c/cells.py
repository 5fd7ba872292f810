"""Print a cell's terms and vectors, each in the outermost loop that it can stand in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.dialects.builtin import bf16, f32, i1
from xdsl.ir import SSAValue

from ...dialects.function import unit_stride_axis
from ...dialects.graph import ELEMENT_BYTES, tensor_type
from ...dialects.graph.attributes import ARITHMETIC_TYPES
from ...passes.cells import INNER, OUTER, Cell
from ...passes.cells.terms import INTEGER, Term
from ...passes.cells.vectors import Vector
from ..scalars import grouped
from .scalars import CScalars
from .storage import times
from .support import C_TYPES, STORED_TYPES
from .tensors import strides_of

FLOATS, _WORDS, _SIGNED = "kopt_vector_f32", "kopt_lanes_f32", "kopt_signed_lanes"
_AHEAD, _LINE = 1024, 64
"""In bytes."""


def _integer_type(size: int, is_signed: bool) -> str:
    return f"{'u' * (not is_signed)}int{8 * size}"


def _whole(number: int) -> str:
    return "INT64_MIN" if number == -(2**63) else f"{number}{'LL' * (abs(number) >= 2**31)}"


class CellPrinter:
    """It jumps to `give_up` where a position is out of range, for scalar code to report."""

    def __init__(
        self,
        cell: Cell,
        scalars: CScalars,
        given: Mapping[Any, str],
        ends: Mapping[str, Sequence[str]],
        give_up: str,
    ) -> None:
        """`given` has the text of each position, and `ends` the first and the last of each loop."""
        self.fetches = True
        """Whether what it reads is prefetched."""
        self.cell, self.scalars, self.names = cell, scalars, scalars.names
        self.given, self.ends, self.give_up = given, ends, give_up
        self.lines: list[list[str]] = [[], [], []]
        """Before the loops, in the outer one, and in the inner one."""
        self.strays = self.names.fresh("strays")
        """The lanes in which a position that data gave has been out of range."""
        self.lines[0].append(f"{_WORDS} {self.strays} = {{0}};")
        self._known: dict[Any, str] = {}
        self._checked: set[str] = set()
        self._in_vectors: set[Term] = set()

    def _defined(self, depth: int, kind: str, text: str) -> str:
        self.lines[depth].append(f"const {kind} {(name := self.names.fresh('v'))} = {text};")
        return name

    def _sum(self, factors: Mapping[Term, int], constant: int, loops: Mapping[str, str]) -> str:
        def text(term: Term) -> str:
            return (term.kind == "given" and loops.get(term.detail)) or self.scalar(term)

        terms = [times(text(term), grouped(_whole(by))) for term, by in factors.items()]
        return " + ".join([*terms, *[grouped(_whole(constant))] * bool(constant or not terms)])

    def _check(self, at: Term, extent: Any) -> None:
        """One that only steps with some loops is checked before them, at their ends."""
        if isinstance(extent, int) and 0 <= at.low <= at.high < extent:
            return
        factors, constant = at.parts
        steps = {
            x: by for x, by in factors.items() if x.kind == "given" and x.detail in (OUTER, INNER)
        }
        depth = max((each.depth for each in factors if each not in steps), default=0)
        for is_last in (False, True):
            loops = {
                x.detail: self.ends[x.detail][is_last == (by > 0)]
                for x, by in steps.items()
                if x.depth > depth
            }
            position = self._sum(factors, constant, loops)
            text = f"(uint64_t)({position}) >= (uint64_t){self.names[extent]}"
            if text not in self._checked:
                self._checked.add(text)
                self.lines[depth].append(f"if ({text}) goto {self.give_up};")

    def _address(self, read: Term, count: int, given: tuple[int, str] | None = None) -> str:
        """Of so many adjacent elements. One axis may have a position that is checked already."""
        tensor: SSAValue = read.detail[0]
        strides, shape = strides_of(tensor, self.names), tensor_type(tensor).shape
        steps, rest = [list[str]() for _ in self.lines], list[str]()
        for axis, (at, stride) in enumerate(zip(read.operands, strides, strict=True)):
            if given and given[0] == axis:
                rest.append(times(given[1], stride))
                continue
            for offset in {0, (count - 1) * (stride == 1)}:
                self._check(self.cell.vectors.terms.linear((at, 1), constant=offset), shape[axis])
            factors, constant = at.parts
            rest += [times(grouped(_whole(constant)), stride)] * bool(constant)
            for term, by in factors.items():
                steps[term.depth].append(times(self._sum({term: by}, 0, {}), stride))
        pointer, kind = self.names[tensor], f"{STORED_TYPES[tensor_type(tensor).element]} *const"
        for depth, own in enumerate(steps):  # So that neighbours share one register.
            if own and (text := " + ".join([pointer, *own])) not in self._known:
                self._known[text] = self._defined(depth, kind, text)
            pointer = self._known[" + ".join([pointer, *own])] if own else pointer
        return " + ".join([pointer, *rest])

    def _read(self, term: Term, given: tuple[int, str] | None = None) -> str:
        tensor, size, is_signed = term.detail
        address = self._address(term, size // ELEMENT_BYTES[tensor_type(tensor).element], given)
        kind = (
            C_TYPES[term.type]
            if term.type in ARITHMETIC_TYPES
            else f"{_integer_type(size, is_signed)}_t"
        )
        return f"KOPT_LANES_READ({kind}, {address})"

    def _op(self, term: Term, operands: Sequence[str]) -> str:
        pairs = zip(term.detail.operands, operands, strict=True)
        own = [
            f"({x} & 1)" if of.type == i1 else f"({C_TYPES[of.type]}){grouped(x)}"
            for of, x in pairs
        ]
        return self.scalars.expression(term.detail, own)

    def _scalar(self, term: Term) -> str:
        if term.kind == "read":
            return self._read(term)
        operands = [grouped(self.scalar(each)) for each in term.operands]
        match term.kind:
            case "//":
                is_shift = not term.detail & (term.detail - 1)
                shifted = f"{operands[0]} >> {term.detail.bit_length() - 1}"
                return shifted if is_shift else f"kopt_floordivsi_i64({operands[0]}, {term.detail})"
            case "wrap":
                return f"({_integer_type(term.detail[0] // 8, term.detail[1])}_t){operands[0]}"
            case "select":
                return "{} ? {} : {}".format(*operands)
            case "float":
                return f"(float){operands[0]}"
            case "op":
                return self._op(term, operands)
            case "bits" if term.type == f32:
                return f"kopt_float((uint32_t){operands[0]})"
            case "bits":
                return f"(int32_t)kopt_bits({operands[0]})"
            case "compare":
                return f" {term.detail} ".join(operands)
            case "<<":
                return "(int64_t)((uint64_t){} << {})".format(*operands)
            case ">>":
                return "(int64_t){} >> {}".format(*operands)
        return f" {term.kind} ".join(operands)

    def scalar(self, term: Term) -> str:
        if term.kind == "number":
            is_float = term.type in ARITHMETIC_TYPES
            return self.scalars.literal(term.detail, term.type) if is_float else _whole(term.detail)
        if term.kind == "linear":
            return self._sum(*term.parts, {})
        if term not in self._known:
            kind = C_TYPES[INTEGER if term.type == i1 else term.type]
            text = self._given(term.detail) if term.kind == "given" else self._scalar(term)
            self._known[term] = self._defined(term.depth, kind, text)
        return self._known[term]

    def _given(self, detail: Any) -> str:
        if detail in self.given:
            return self.given[detail]
        return self.scalars.text(detail) if isinstance(detail, SSAValue) else self.names[detail[1]]

    def _numbers(self, values: Sequence[int]) -> str:
        return f"({_WORDS}){{{', '.join(f'{each % 2**32}u' for each in values)}}}"

    def _splat(self, term: Term) -> str:
        if term.type == f32:
            return f"kopt_splat_f32({self.scalar(term)})"
        return f"kopt_lanes_of({'-' * (term.type == i1)}{grouped(self.scalar(term))})"

    def _fetch(self, read: Term, address: str) -> None:
        """Once for each line that a cell has of a stream."""
        tensor = read.detail[0]
        if self.fetches and read.depth > 1 and (unit := unit_stride_axis(tensor)) is not None:
            at = [each.parts for each in read.operands]
            line = at[unit][1] * ELEMENT_BYTES[tensor_type(tensor).element] // _LINE
            key = tensor, line, *(x if n != unit else None for n, x in enumerate(read.operands))
            if self._known.setdefault(key, address) is address:
                self.lines[2].append(f"kopt_lanes_fetch({address}, {_AHEAD});")

    def _load(self, vector: Vector) -> str:
        term, count = vector.term, len(vector.lanes)
        address, (_, size, is_signed) = self._address(term, count), term.detail
        self._in_vectors.update(vector.lanes)
        self._fetch(term, address)
        loaded = f"kopt_lanes_{_integer_type(size, is_signed)}({address})"
        return f"({FLOATS}){loaded}" if term.type == f32 else f"{'-' * (term.type == i1)}{loaded}"

    def _each_lane(self, vector: Vector, text: str) -> str:
        name, depth = self.names.fresh("lanes"), max(each.depth for each in vector.lanes)
        kind, sign = (
            ("float", "")
            if vector.term.type == f32
            else ("uint32_t", "-" * (vector.term.type == i1))
        )
        self.lines[depth].append(f"_Alignas(64) {kind} {name}[KOPT_LANES];")
        self.lines[depth].append(
            f"KOPT_SIMD for (int l_ = 0; l_ < KOPT_LANES; l_++) {name}[l_] = {sign}({text});"
        )
        return f"*(const {FLOATS if vector.term.type == f32 else _WORDS} *){name}"

    def _looked_up(self, vector: Vector, at: str) -> str:
        term, axis, positions = vector.term, vector.detail, vector.operands[0].lanes
        extent, depth = tensor_type(term.detail[0]).shape[axis], max(x.depth for x in positions)
        self._in_vectors.update(vector.lanes)
        low, high = min(x.low for x in positions), max(x.high for x in positions)
        if not isinstance(extent, int) or low < 0 or high >= extent:
            self._check(self.cell.vectors.terms.number(0), extent)
            size = f"kopt_lanes_of(kopt_min({self.names[extent]}, INT32_MAX))"
            strays = self._defined(depth, _WORDS, f"({_WORDS})({at} >= {size})")
            self.lines[depth].append(f"{self.strays} |= {strays};")
            at = at if vector.kind == "table" else self._defined(depth, _WORDS, f"{at} & ~{strays}")
        if vector.kind == "gather":
            return self._each_lane(vector, self._read(term, (axis, f"(int64_t){at}[l_]")))
        if (
            key := (term.detail, *term.operands[:axis], None, *term.operands[axis + 1 :])
        ) not in self._known:
            entry, name = self._read(term, (axis, "l_")), self.names.fresh("table")
            entry = (
                f"kopt_bits({entry})" if term.type == f32 else f"{'-' * (term.type == i1)}{entry}"
            )
            self._known[key] = name
            self.lines[0] += [
                f"kopt_lanes_table {name} = {{{{{{0}}}}}};",
                f"for (int l_ = 0; l_ < {extent}; l_++)",
                f"  {name}.parts[l_ / KOPT_LANES][l_ % KOPT_LANES] = (uint32_t){entry};",
            ]
        found = f"kopt_lanes_looked_up({self._known[key]}, {extent}, {at})"
        return f"({FLOATS}){found}" if term.type == f32 else found

    def _widened(self, vector: Vector) -> str:
        (source,), half = vector.operands, vector.term.detail.operands[0].type
        if half == bf16:
            return f"({FLOATS})({self.vector(source)} << 16)"
        if source.kind == "splat":
            half = grouped(self.scalar(source.term))
            return f"kopt_lanes_of_halves((uint16_t){half} + (kopt_half_lanes){{0}})"
        if source.kind == "load":
            self._load(source)
            return f"kopt_load_f16((const void *)({self._address(source.term, len(source.lanes))}))"
        return (
            f"kopt_lanes_of_halves(__builtin_convertvector({self.vector(source)}, kopt_half_lanes))"
        )

    def _uniform(self, vector: Vector) -> str:
        """A count for all lanes is cheaper than one for each."""
        is_number = vector.kind == "numbers" and len(set(vector.lanes)) == 1
        return self.scalar(vector.term) if is_number else self.vector(vector)

    def _step(self, vector: Vector) -> str:
        kind, term, first = vector.kind, vector.term, vector.operands[0]
        x, cast = list(map(self.vector, vector.operands)), f"({FLOATS})" * (term.type == f32)
        signed = f"({_SIGNED})" * all(each.is_signed for each in vector.operands)
        match kind:
            case "table" | "gather":
                return self._looked_up(vector, x[0])
            case "blend":
                order = (n + len(vector.lanes) * (not own) for n, own in enumerate(vector.detail))
                lanes = ", ".join(map(str, order))
                return f"{cast}KOPT_SHUFFLE(({_WORDS}){x[0]}, ({_WORDS}){x[1]}, {lanes})"
            case "select":
                return f"{cast}kopt_lanes_chosen({x[0]}, ({_WORDS}){x[1]}, ({_WORDS}){x[2]})"
            case "linear":
                terms = (
                    times(own, f"{by % 2**32}u") if by != 1 else own
                    for own, by in zip(x, term.detail[0], strict=True)
                )
                return " + ".join(
                    [*terms, self._numbers([each.detail[1] for each in vector.lanes])]
                )
            case "wrap":
                spare = max(32 - term.detail[0], 0)
                extended = f"({_WORDS})(({_SIGNED})({x[0]} << {spare}) >> {spare})"
                return extended if term.detail[1] else f"{x[0]} & {2 ** (32 - spare) - 1}u"
            case "float":
                return f"__builtin_convertvector({signed}{x[0]}, {FLOATS})"
            case "op":
                return self._each_lane(vector, self._op(term, [f"{each}[l_]" for each in x]))
            case "<<":
                return f"{x[0]} << {self._uniform(vector.operands[1])}"
            case ">>" if min(each.low for each in first.lanes) < 0:
                count = self._uniform(vector.operands[1])
                return f"({_WORDS})(({_SIGNED}){x[0]} >> {signed * (count == x[1])}{count})"
            case ">>":
                return f"{x[0]} >> {self._uniform(vector.operands[1])}"
            case "<" | "==":
                return f"({_WORDS})({signed}{x[0]} {kind} {signed}{x[1]})"
            case "bits":
                return f"({FLOATS if term.type == f32 else _WORDS}){x[0]}"
            case "compare":
                return f"({_WORDS})({x[0]} {term.detail} {x[1]})"
        return f"{x[0]} {kind} {x[1]}"

    def _vector(self, vector: Vector) -> str:
        term = vector.term
        match vector.kind:
            case "numbers" if term.type == f32:
                return f"({FLOATS}){{{', '.join(map(self.scalar, vector.lanes))}}}"
            case "numbers":
                return self._numbers([x.detail * (-1 if x.type == i1 else 1) for x in vector.lanes])
            case "splat":
                return self._splat(term)
            case "load":
                return self._load(vector)
            case "widen":
                return self._widened(vector)
        return self._step(vector)

    def vector(self, vector: Vector) -> str:
        if vector not in self._known:
            kind, text = FLOATS if vector.term.type == f32 else _WORDS, self._vector(vector)
            self._known[vector] = self._defined(vector.depth, kind, text)
        return self._known[vector]

    def check_the_rest(self) -> None:
        """The reads that no vector needs, since a constant condition passes them over."""
        spans: dict[Any, list[Term]] = {}
        for read in (each for each in self.cell.reads if each not in self._in_vectors):
            for at, extent in zip(read.operands, tensor_type(read.detail[0]).shape, strict=True):
                spans.setdefault((extent, *at.parts[0].items()), []).append(at)
        for (extent, *_), positions in spans.items():
            for pick in (min, max):
                self._check(pick(positions, key=lambda each: each.parts[1]), extent)
