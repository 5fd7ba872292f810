"""Print a factor that is decoded in vectors: into its tile, or straight into its product's sums.

Whole cells go first. Scalar code does the rest, and all again if a position was out of range.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.tile.choices import Choice
from ...passes.c.decoding import Decoding
from ...passes.c.products import long_spans
from ...passes.cells import INNER, OUTER, WIDTHS, Phase, shift_of
from ...passes.cells.groups import Groups, grouped
from ...passes.cells.vectors import Declined
from .cells import FLOATS, CellPrinter
from .loops import Indices
from .products import ProductCalls
from .storage import View

_ROWS = 4
"""So many share a decoded vector."""
_STREAMS = 4
"""One row meets so many columns at once, far apart: one stream cannot use all the bandwidth."""
_TOTAL = "all_[stream_][row_]"


class _Edge(NamedTuple):
    span: SSAValue | None
    loop: str
    period: int
    start: str
    length: str
    done: str
    """The elements that whole cells have covered."""


class DecodedFactors(ProductCalls):
    def _edges(self, own: Decoding) -> tuple[_Edge, _Edge]:
        """The summed axis, and the columns."""
        elements, edges = {span: element for element, span in own.spans.items()}, list[_Edge]()
        for span, period in zip((own.depth, own.columns), own.shape, strict=True):
            shift = span and shift_of(elements[span])[1]
            start = (
                f"{self.names[span]}_at{f' + {self.text(shift)}' if shift else ''}" if span else "0"
            )
            loop, done = self.names.fresh("cell"), self.names.fresh("done")
            self.out.line(f"int64_t {done} = 0;")
            edges.append(
                _Edge(span, loop, period, f"({start})", self._length(span) if span else "1", done)
            )
        return edges[0], edges[1]

    def _lines(self, lines: Sequence[str]) -> None:
        for line in lines:
            self.out.line(line)

    def _cells(self, edge: _Edge) -> Any:
        n, count = edge.loop, f"{edge.length} / {edge.period}"
        return self.out.block(f"for (int64_t {n} = 0; {n} < {count}; {n}++) {{", "}")

    def _in_vectors(
        self,
        own: Decoding,
        at: Indices,
        edges: Sequence[_Edge],
        loops: Callable[[CellPrinter], None],
    ) -> None:
        """`loops` asks a printer for what it needs, and then prints its lines."""
        out, give_up = self.out, self.names.fresh("scalar")
        named = dict(zip((OUTER, INNER), edges[:: -1 if own.shape.is_along else 1], strict=True))
        given: dict[Any, str] = {
            x: self.views[of].at(at) for x, of in zip(own.spans, own.op.inputs, strict=True)
        }
        given |= {name: f"{x.start} / {x.period} + {x.loop}" for name, x in named.items()}
        ends = {
            name: (f"({x.start} / {x.period})", f"(({x.start} + {x.length}) / {x.period} - 1)")
            for name, x in named.items()
        }
        fits = " && ".join(
            f"{x.start} >= 0 && {x.start} % {x.period} == 0 && {x.length} >= {x.period}"
            for x in edges
        )
        for width in WIDTHS:
            try:
                printer = CellPrinter(
                    own.formula.cell(own.shape, width), self.scalars, given, ends, give_up
                )
            except Declined:
                continue
            out.line(f"#if KOPT_VECTOR_BYTES == {4 * width}")
            with out.block(f"if ({fits}) {{", "}"):
                loops(printer)
                done = ", ".join(f"{x.done} = {x.length} / {x.period} * {x.period}" for x in edges)
                out.line(f"if (!kopt_lanes_any({printer.strays})) {done};")
            out.line("#endif")
        out.line(f"{give_up}: KOPT_UNUSED;")

    @contextmanager
    def _the_rest(
        self, own: Decoding, at: Indices, edges: Sequence[_Edge]
    ) -> Iterator[tuple[Indices, str]]:
        """Gives an element's indices and its value."""
        depth, columns = edges
        k, j = depth.loop, columns.loop
        start = f"{depth.done} == {depth.length} ? {columns.done} : 0"
        first = f"{j} < {columns.done} ? {depth.done} : 0"
        with (
            self.out.block(f"for (int64_t {j} = {start}; {j} < {columns.length}; {j}++)"),
            self.out.block(f"for (int64_t {k} = {first}; {k} < {depth.length}; {k}++) {{", "}"),
        ):
            at = at | {x.span: x.loop for x in edges if x.span}
            yield at, self.scalars.body(own.op.body, [self.views[x].at(at) for x in own.op.inputs])

    @staticmethod
    def _place(at: Indices, edges: Sequence[_Edge]) -> Indices:
        """Where the cell starts."""
        return at | {x.span: f"({x.loop} * {x.period})" for x in edges if x.span}

    def _beside(self, view: View, at: Indices, edges: Sequence[_Edge], phase: Phase) -> str:
        own = {x.span: str(n) for x, n in zip(edges, phase[:2], strict=True) if x.span}
        return f"({view.address(self._place(at, edges))}) + {view.offset(own)}"

    def _decode(self, op: tile.MapOp, result: View) -> None:
        own = Decoding(op)
        with (
            self._loops([x for x in op.spans if x not in (own.depth, own.columns)]) as at,
            self.out.block("{", "}"),
        ):
            edges = self._edges(own)
            outer, inner = edges[:: -1 if own.shape.is_along else 1]

            def loops(printer: CellPrinter) -> None:
                for phase in printer.cell.phases:
                    place = self._beside(result, at, edges, phase)
                    printer.lines[2].append(
                        f"*(kopt_unaligned_f32 *)({place}) = {printer.vector(phase.vector)};"
                    )
                printer.check_the_rest()
                self._lines(printer.lines[0])
                with self._cells(outer):
                    self._lines(printer.lines[1])
                    with self._cells(inner):
                        self._lines(printer.lines[2])

            self._in_vectors(own, at, edges, loops)
            with self._the_rest(own, at, edges) as (place, value):
                self.out.line(f"{result.at(place)} = {value};")

    def _added(
        self,
        printer: CellPrinter,
        groups: Groups,
        total: str,
        other: Callable[[Phase], str],
        sum_of: Callable[[int], str] = str,
    ) -> list[str]:
        """Lines that add some groups' products to a total. `sum_of` gives a group's `other`s."""
        lines: list[str] = []
        for number, ((scale, inner, outer), members) in enumerate(groups.items()):
            part, terms = self.names.fresh("part"), list[tuple[str, str]]()
            terms += [(other(x), " * ".join(map(printer.vector, own))) for x, own in members]
            start = "{} * ({})".format(*terms[0])
            if inner and (inner.vector.depth or outer):
                start = f"{sum_of(number)} * {inner.sign}{printer.vector(inner.vector)}"
            elif inner:
                start = sum_of(number)
            lines.append(f"{FLOATS} {part} = {start};")
            lines += [f"{part} = kopt_lanes_fma({a}, {b}, {part});" for a, b in terms[not inner :]]
            offset = outer and f"{sum_of(number)} * {outer.sign}{printer.vector(outer.vector)}"
            factor = " * ".join(map(printer.vector, scale))
            if factor and not offset:
                lines.append(f"{total} = kopt_fma_f32({part}, {factor}, {total});")
            elif factor:
                lines.append(f"{total} += kopt_fma_f32({part}, {factor}, {offset});")
            else:
                lines.append(f"{total} += {' + '.join(filter(None, (part, offset)))};")
        return lines

    def _along(
        self, printer: CellPrinter, own: Decoding, at: Indices, edges: Sequence[_Edge], sums: View
    ) -> None:
        out, (depth, columns), left, cell = self.out, edges, self.views[own.other], printer.cell
        rows = next(iter(long_spans(own.rows)), None)
        count = self._length(rows) if rows else "1"
        at = at | ({rows: f"kopt_min(first_ + row_, {count} - 1)"} if rows else {})
        printer.fetches = False  # Software would only hinder the processor on several long streams.
        alone, room = grouped(cell.phases, cell.vectors), Choice.ROOM.numbers(own.reader)[1]

        def other(phase: Phase) -> str:
            return f"*(const kopt_unaligned_f32 *)(other_ + {phase.depth})"

        def sum_of(group: int) -> str:
            return f"(({FLOATS} *)({self._scratch(room)}))[{depth.loop} * {len(alone)} + {group}]"

        start = f"const float *const other_ = {left.address(self._place(at, edges))};"
        # One row is bound by decoding, so its offsets multiply sums that all columns share.
        blocks = {1: self._added(printer, alone, _TOTAL, other, sum_of)}
        if rows:
            blocks[_ROWS] = self._added(printer, grouped(cell.phases), _TOTAL, other)
        shared: list[str] = []
        for number, ((_, inner, outer), members) in enumerate(alone.items()):
            total = " + ".join(other(phase) for phase, _ in members)
            if inner and not inner.vector.depth and not outer:
                total = f"({total}) * {inner.sign}{printer.vector(inner.vector)}"
            shared += [f"{sum_of(number)} = {total};"] * bool(inner or outer)
        printer.check_the_rest()
        self._lines(printer.lines[0])
        for block, added in blocks.items():
            each_row = f"KOPT_UNROLL for (int row_ = 0; row_ < {block}; row_++)"
            firsts = f"first_ = ({count} - 1) & -{_ROWS}; first_ == {count} - 1; first_++"
            firsts = (
                firsts if block == 1 else f"first_ = 0; first_ < {count} - 1; first_ += {block}"
            )
            with out.block(f"for (int64_t {firsts}) {{", "}"):
                if block == 1 and shared:
                    with self._cells(depth):
                        self._lines(["const int row_ = 0;", start, *shared])
                place = sums.at(at | ({columns.span: columns.loop} if columns.span else {}))
                streams = _STREAMS if block == 1 and columns.span else 1
                each_column = (
                    f"KOPT_UNROLL for (int stream_ = 0; stream_ < {streams}; stream_++) {{"
                )
                column = f"kopt_min(column_ + stream_ * apart_, {columns.length} - 1)"
                column = f"const int64_t {columns.loop} KOPT_UNUSED = {column};"
                out.line(f"const int64_t apart_ = ({columns.length} + {streams - 1}) / {streams};")
                with out.block("for (int64_t column_ = 0; column_ < apart_; column_++) {", "}"):
                    out.line(f"{FLOATS} all_[{streams}][{block}] = {{{{{{0}}}}}};")
                    with self._cells(depth), out.block(each_column, "}"):
                        self._lines([column, *printer.lines[1], *printer.lines[2]])
                        with out.block(f"{each_row} {{", "}"):
                            self._lines([start, *added])
                    with out.block(each_column, "}"):
                        out.line(column)
                        out.line(f"{each_row} {place} = kopt_lanes_total({_TOTAL});")

    def _across(
        self, printer: CellPrinter, own: Decoding, at: Indices, edges: Sequence[_Edge], sums: View
    ) -> None:
        (depth, columns), left = edges, self.views[own.other]
        rows = next(iter(long_spans(own.rows)), None)
        count = self._length(rows) if rows else "1"
        at, added = at | ({rows: "row_"} if rows else {}), list[str]()

        def other(phase: Phase) -> str:
            return f"kopt_splat_f32(*({self._beside(left, at, edges, phase)}))"

        for column in dict.fromkeys(each.column for each in printer.cell.phases):
            phases = [each for each in printer.cell.phases if each.column == column]
            total = f"*(kopt_unaligned_f32 *)({self._beside(sums, at, edges, phases[0])})"
            added += self._added(printer, grouped(phases), total, other)
        printer.check_the_rest()
        self._lines(printer.lines[0])
        with self._cells(depth):
            self._lines(printer.lines[1])
            with self.out.block(f"if ({count} == 1)"), self._cells(columns):
                self._lines([*printer.lines[2], "const int row_ = 0;", *added])
            if rows:
                with self.out.block("else"), self._cells(columns):
                    self._lines(printer.lines[2])
                    with self.out.block(f"for (int64_t row_ = 0; row_ < {count}; row_++) {{", "}"):
                        self._lines(added)

    def _multiply_decoded(self, op: tile.MapOp, result: View) -> None:
        own = Decoding(op)
        reader, columns, rows = own.reader, own.columns, long_spans(own.rows)
        addend = reader.addend if isinstance(reader, tile.DotOp) else None
        width = tile.span_of(columns).size if columns else 1
        strides: dict[SSAValue, Any] = dict.fromkeys(rows, width) | (
            {columns: 1} if columns else {}
        )
        room = f"((float *)({self._scratch(Choice.ROOM.numbers(reader)[0])}))"
        sums, spans = View(room, result.element, strides), [*strides]
        with (
            self._loops([x for x in reader.spans if x not in strides]) as at,
            self.out.block("{", "}"),
        ):
            edges = self._edges(own)

            def clear() -> None:
                with self._loops(spans, columns) as place:
                    self.out.line(f"{sums.at(place)} = 0;")

            clear()
            loops = self._along if own.shape.is_along else self._across
            self._in_vectors(own, at, edges, lambda printer: loops(printer, own, at, edges, sums))
            with self.out.block(f"if (!{edges[0].done}) {{", "}"):
                clear()
            with self._the_rest(own, at, edges) as (place, value):
                self.scalars.define(name := self.names.fresh("decoded"), result.element, value)
                with self._loops(rows) as row:
                    total, other = sums.at(place | row), self.views[own.other].at(place | row)
                    self.out.line(f"{total} = KOPT_FMA({other}, {name}, {total});")
            with self._loops(spans, columns) as place:
                so_far = f" + {self.views[addend].at(at | place)}" if addend else ""
                self.out.line(f"{result.at(at | place)} = {sums.at(place)}{so_far};")
