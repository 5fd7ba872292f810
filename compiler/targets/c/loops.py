"""Print the loops over the elements of tiles: copies, maps and reductions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise

from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.graph.scalar import has_reads
from ...dialects.layout import alike_spans
from ...dialects.tile.choices import IN_MEMORY, Choice
from ...passes.c.products import long_spans
from ..writer import Names, Writer
from .scalars import merge_function
from .statements import CStatements, Resources
from .storage import Held, Positions, View, times
from .support import C_TYPES
from .tensors import strides_of

Indices = dict[SSAValue, str]
Maps = list[tuple[tile.MapOp, View]]


class ElementLoops(CStatements):
    """For a span `i`, `i_at` is its start, `i_len` its length, and `i` counts within it."""

    def __init__(
        self, root: tile.KernelOp, resources: Resources, names: Names, out: Writer
    ) -> None:
        super().__init__(resources, names, out)
        self.root, self.run = root, Maps()
        """The maps of one loop that are not printed yet, each with where its result goes."""
        self.sums: list[tile.ReduceOp] = []
        """The reductions in strips that follow them in that loop."""
        self.streams = {n: op for op in root.walk() for n in Choice.STREAM.numbers(op)}
        self.views: dict[SSAValue, View] = {}

    def _extent(self, span: SSAValue) -> str:
        return self.names[tile.span_of(span).extent]

    def _length(self, span: SSAValue) -> str:
        return "1" if tile.span_of(span).size == 1 else f"{self.names[span]}_len"

    @contextmanager
    def _loops(
        self, spans: Sequence[SSAValue], vector: SSAValue | None = None, length: str = ""
    ) -> Iterator[Indices]:
        """Loops over the elements of `spans`, and innermost over those of `vector`.

        The maps that were put off are printed first, which keeps all loops in order.
        """
        self._catch_up()
        order = [span for span in spans if span is not vector] + [vector] * (vector is not None)
        indices = {s: self.names[s] for s in order if s is not None and tile.span_of(s).size > 1}
        with ExitStack() as loops:
            for position, (span, i) in enumerate(indices.items(), start=1):
                end = length if length and span is vector else self._length(span)
                header = f"for (int64_t {i} = 0; {i} < {end}; {i}++)"
                header = f"KOPT_SIMD {header}" if span is vector else header
                is_last = position == len(indices)
                loops.enter_context(self.out.block(header + " {" * is_last, "}" * is_last))
            yield indices

    def _copy(self, source: View, target: View) -> None:
        rows, columns = target.adjacent, source.adjacent
        if source is target or source.home == target.home != IN_MEMORY:
            return
        is_plain = not isinstance(source, Positions) and ELEMENT_BYTES[source.element] > 1
        if is_plain and len(spans := long_spans(tuple(target.strides))) > 2:
            axes = (
                f"{{{self._length(x)}, {target.strides[x]}, {source.strides[x]}}}" for x in spans
            )
            with self._loops([]):
                self.out.line(
                    f"kopt_regroup_{8 * ELEMENT_BYTES[source.element]}({len(spans)}, "
                    f"(kopt_axis[]){{{', '.join(axes)}}}, {target.pointer}, {source.pointer});"
                )
        elif rows and columns and rows is not columns and is_plain:
            with self._loops([s for s in target.strides if s not in (rows, columns)]) as at:
                self.out.line(
                    f"kopt_transpose_{8 * ELEMENT_BYTES[source.element]}("
                    f"{self._length(rows)}, {self._length(columns)}, "
                    f"{target.address(at)}, {target.strides[columns]}, "
                    f"{source.address(at)}, {source.strides[rows]});"
                )
        elif rows and not columns and is_plain and long_spans((rows,)):
            with self._loops([s for s in target.strides if s is not rows]) as at:
                self.out.line(
                    f"kopt_strided_{8 * ELEMENT_BYTES[source.element]}({self._length(rows)}, "
                    f"{target.address(at)}, {source.address(at)}, {source.strides[rows]});"
                )
        else:
            with self._loops(list(target.strides), rows) as at:
                self.out.line(f"{target.at(at)} = {source.at(at)};")

    def _elements(self, op: tile.BodyOp, at: Indices, vector: SSAValue | None) -> list[str]:
        """Each operand's element. Those that the vector loop does not vary are read before it."""
        elements: list[str] = []
        for value in op.inputs:
            view = self.views[value]
            if vector in at and vector not in view.strides:
                name = self.names.fresh(value.name_hint)
                self.scalars.define(name, view.element, view.at(at))
                elements.append(name)
            else:
                elements.append(view.at(at))
        return elements

    @contextmanager
    def _rows(self, op: tile.BodyOp, *inner: SSAValue | None) -> Iterator[Indices]:
        """All of an op's loops but the inner ones, with the indices of those too."""
        with self._loops([span for span in (*op.spans, *op.reduced) if span not in inner]) as at:
            yield at | {s: self.names[s] for s in inner if s and tile.span_of(s).size > 1}

    def _assign(self, op: tile.MapOp, result: View, at: Indices, known: list[str]) -> None:
        is_narrow = result.element != tile.element(op.result)
        text = (self.scalars.narrow_body if is_narrow else self.scalars.body)(op.body, known)
        if isinstance(result, Held):
            self.scalars.define(result.pointer, result.element, text)
        else:
            self.out.line(f"{result.at(at)} = {text};")

    def _put_off(self, op: tile.MapOp, result: View) -> None:
        """The next map may share this one's loop."""
        if not Choice.SHARES_LOOP.holds(op):
            self._catch_up()
        self.run.append((op, result))

    def _joined(self, spans: Sequence[SSAValue], views: Sequence[View]) -> list[SSAValue]:
        """The spans that run on into the last one in all these tiles, and so need no loop."""
        joined, long = list[SSAValue](), long_spans(tuple(spans))
        for inner, outer in pairwise(reversed(long)) if long[-1:] == tuple(spans[-1:]) else ():
            steps = (view.strides for view in views if {inner, outer} & set(view.strides))
            if any(x.get(outer) != times(self._length(inner), x.get(inner, 0)) for x in steps):
                break
            joined.append(outer)
        return joined

    def _catch_up(self) -> None:
        maps, sums, self.run, self.sums = self.run, self.sums, [], []
        if sums:
            self._reduce_down(sums, maps)
        if sums or not maps:
            return
        vector = next(reversed(maps[0][0].spans), None)
        views = [x for op, result in maps for x in (result, *map(self.views.get, op.inputs))]
        views = [each for each in views if each and not isinstance(each, Held)]
        joined = self._joined(maps[0][0].spans, views)
        with self._rows(maps[0][0], vector, *joined) as at:
            at = {span: index for span, index in at.items() if span not in joined}
            elements = [self._elements(op, at, vector) for op, _ in maps]
            length = " * ".join(self._length(span) for span in (*joined, vector) if span)
            with self._loops([], vector, length):
                for (op, result), known in zip(maps, elements, strict=True):
                    self._assign(op, result, at, known)

    def _read_each(self, op: tile.MapOp, result: View) -> None:
        with self._loops(op.spans) as at:
            self._assign(op, result, at, self._elements(op, at, None))

    def _reduce(self, op: tile.ReduceOp) -> None:
        if Choice.IN_STRIPS.holds(op):
            self.sums.append(op)
            return
        result, maps, self.run = self.views[op.result], self.run, []
        start, merge = self._start(op), merge_function(op.monoid, result.element)
        vector = (*op.spans, *op.reduced)[Choice.LANES.numbers(op)[0]]
        if is_several := bool(long_spans(op.reduced)):
            with self._loops(op.spans, result.adjacent) as at:
                self.out.line(f"{result.at(at)} = {start};")
        with self._rows(op, vector) as at:
            total, elements = result.at(at), self._elements(op, at, vector)
            known = [self._elements(each, at, vector) for each, _ in maps]
            if vector in op.reduced and vector in at and not has_reads(op.body):
                head = f"{C_TYPES[result.element]}, {total}, {start}, {merge}, {at[vector]}"
                with self.out.block(f"KOPT_REDUCE({head}, {self._length(vector)},"):
                    self._prefetch(op, at)
                    for (each, its), operands in zip(maps, known, strict=True):
                        self._assign(each, its, at, operands)
                    self.out.line(f"{self.scalars.merged(op, 'so_far_', elements)});")
                return
            with self._loops([vector]) if has_reads(op.body) else self._loops([], vector):
                so_far = total if is_several else start
                self.out.line(f"{total} = {self.scalars.merged(op, so_far, elements)};")

    def _reduce_down(self, sums: list[tile.ReduceOp], maps: Maps) -> None:
        op, vector, results = sums[0], sums[0].spans[-1], [self.views[x.result] for x in sums]
        slides = [(*op.spans, *op.reduced)[number] for number in Choice.SLIDES.numbers(op)]
        down = sorted(long_spans(op.reduced), key=slides.__contains__)
        with self._rows(op, *down, *slides[:1], vector) as at, ExitStack() as otherwise:
            if slides:
                self._reduce_sliding(op, at, self._start(op), *slides)
                otherwise.enter_context(self._loops(slides[:1]))
            rows = {span: index for span, index in at.items() if span is not vector}
            arguments = [
                C_TYPES[results[0].element],
                f"({', '.join(each.address(rows) for each in results)})",
                f"({', '.join(map(self._start, sums))})",
                *(at[vector], self._length(vector), str(int(not maps)), self._each(down)),
            ]
            with self.out.block(f"KOPT_REDUCE_DOWN({', '.join(arguments)},", ");"):
                known = {x: self._elements(x, at, vector) for x in (*(x for x, _ in maps), *sums)}
                self.out.line(",")
                for each, its in maps:
                    self._assign(each, its, at, known[each])
                for number, each in enumerate(sums):
                    total = f"KOPT_TOTAL({number})"
                    self.out.line(f"{total} = {self.scalars.merged(each, total, known[each])};")

    def _start(self, op: tile.ReduceOp) -> str:
        element = tile.element(op.result)
        return self.scalars.literal(op.monoid.identity(element), element)

    def _each(self, spans: Iterable[SSAValue]) -> str:
        return " ".join(f"KOPT_EACH({self.names[span]}, {self._length(span)})" for span in spans)

    def _reduce_sliding(
        self, op: tile.ReduceOp, at: Indices, start: str, rows: SSAValue, terms: SSAValue
    ) -> None:
        """It ends with an `else`, for a tile that is smaller than a block."""
        result, vector = self.views[op.result], op.spans[-1]
        kind, edges = C_TYPES[result.element], (rows, vector)
        slid = {span: index for span, index in at.items() if span is not terms} | {rows: "slid_"}
        arguments = [
            *(kind, result.at(at), start),
            *(each for span in edges for each in (at[span], self._length(span))),
            *(at[terms], self._extent(terms)),
            self._each(span for span in long_spans(op.reduced) if span is not terms),
        ]
        test = f"KOPT_CAN_SLIDE({', '.join(map(self._length, edges))})"
        with (
            self.out.block(f"if ({test}) {{", "} else"),
            self.out.block(f"KOPT_REDUCE_SLIDING({', '.join(arguments)},"),
        ):
            places = (slid if (rows, terms) in alike_spans(x) else at for x in op.inputs)
            elements = [self.views[x].at(each) for x, each in zip(op.inputs, places, strict=True)]
            self.out.line(f"{self.scalars.merged(op, 'so_far_', elements)})")

    def _prefetch(self, op: tile.ReduceOp, at: Indices) -> None:
        calls: list[str] = []
        grid = self.root.grid if set(self.root.grid) == set(op.spans) else op.spans
        along = op.reduced[0]
        numbers = iter(Choice.FETCHES.numbers(op))
        for stream, first, last in zip(numbers, numbers, numbers, strict=True):
            access, terms = self.streams[stream], list[str]()
            assert isinstance(access, tile.LoadOp | tile.StoreOp)
            is_next_tile = isinstance(access, tile.LoadOp)
            tensor = access.source if isinstance(access, tile.LoadOp) else access.buffer
            for span, stride in zip(access.spans, strides_of(tensor, self.names), strict=True):
                if span in grid:
                    skip = f" + {tile.span_of(span).size}" * (is_next_tile and span is grid[-1])
                    position = f"({self.names[span]}_at + {at.get(span, 0)}{skip})"
                    terms.append(times(position, stride))
            row = f"{self.names[tensor]}, {' + '.join(terms)}, {self._extent(along)}"
            calls.append(f"KOPT_FETCH({row}, {self.names[along]}_at, {first}, {last})")
        for call in calls[:-1]:
            self.out.line(f"{call};")
        self.out.line(f"{calls[-1] if calls else '(void)0'},")
