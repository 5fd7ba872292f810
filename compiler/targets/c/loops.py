"""Print the loops over the elements of tiles: copies, maps and reductions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.graph.scalar import has_reads
from ...dialects.layout import vector_span
from ..writer import Names, Writer
from .prefetch import plan_fetches
from .runs import Run
from .scalars import merge_function
from .statements import CStatements, Resources
from .storage import Positions, View, times
from .support import C_TYPES
from .tensors import strides_of

Indices = dict[SSAValue, str]


class ElementLoops(CStatements):
    """For a span `i`, `i_at` is its start, `i_len` its length, and `i` counts within it."""

    def __init__(
        self, root: tile.KernelOp, resources: Resources, names: Names, out: Writer
    ) -> None:
        super().__init__(resources, names, out)
        self.root, self.fetches, self.run = root, plan_fetches(root), Run()
        self.views: dict[SSAValue, View] = {}

    def _extent(self, span: SSAValue) -> str:
        return self.names[tile.span_of(span).extent]

    def _length(self, span: SSAValue) -> str:
        return "1" if tile.span_of(span).size == 1 else f"{self.names[span]}_len"

    @contextmanager
    def _loops(
        self, spans: Sequence[SSAValue], vector: SSAValue | None = None
    ) -> Iterator[Indices]:
        """Loops over the elements of `spans`, and innermost over those of `vector`.

        The maps that were put off are printed first, which keeps all loops in order.
        """
        self._catch_up()
        order = [span for span in spans if span is not vector] + [vector] * (vector is not None)
        indices = {s: self.names[s] for s in order if s is not None and tile.span_of(s).size > 1}
        with ExitStack() as loops:
            for position, (span, i) in enumerate(indices.items(), start=1):
                header = f"for (int64_t {i} = 0; {i} < {self._length(span)}; {i}++)"
                header = f"KOPT_SIMD {header}" if span is vector else header
                is_last = position == len(indices)
                loops.enter_context(self.out.block(header + " {" * is_last, "}" * is_last))
            yield indices

    def _copy(self, source: View, target: View) -> None:
        rows, columns = target.adjacent, source.adjacent
        if source is target:
            return
        is_plain = not isinstance(source, Positions) and ELEMENT_BYTES[source.element] > 1
        if rows and columns and rows is not columns and is_plain:
            with self._loops([s for s in target.strides if s not in (rows, columns)]) as at:
                self.out.line(
                    f"kopt_transpose_{8 * ELEMENT_BYTES[source.element]}("
                    f"{self._length(rows)}, {self._length(columns)}, "
                    f"{target.address(at)}, {target.strides[columns]}, "
                    f"{source.address(at)}, {source.strides[rows]});"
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
        self.out.line(f"{result.at(at)} = {text};")

    def _put_off(self, op: tile.MapOp, result: View, store: tile.StoreOp | None) -> None:
        """The next map may share this one's loop."""
        if not self.run.can_take(op, store):
            self._catch_up()
        self.run.take(op, result, store)

    def _catch_up(self) -> None:
        maps, self.run = self.run.maps, Run()
        if not maps:
            return
        vector = vector_span(maps[0][0])
        with self._rows(maps[0][0], vector) as at:
            elements = [self._elements(op, at, vector) for op, _ in maps]
            with self._loops([], vector):
                for (op, result), known in zip(maps, elements, strict=True):
                    self._assign(op, result, at, known)

    def _read_each(self, op: tile.MapOp, result: View) -> None:
        with self._loops(op.spans) as at:
            self._assign(op, result, at, self._elements(op, at, None))

    def _reduce(self, op: tile.ReduceOp) -> None:
        result = self.views[op.result]
        start = self.scalars.literal(op.monoid.identity(result.element), result.element)
        merge, vector = merge_function(op.monoid, result.element), vector_span(op)
        with self._loops(op.spans, result.adjacent) as at:
            self.out.line(f"{result.at(at)} = {start};")
        if vector and self._goes_down(op, vector):
            self._reduce_down(op, vector)
            return
        with self._rows(op, vector) as at:
            total, elements = result.at(at), self._elements(op, at, vector)
            if vector and vector in op.reduced and vector in at and not has_reads(op.body):
                head = f"{C_TYPES[result.element]}, {total}, {start}, {merge}, {at[vector]}"
                with self.out.block(f"KOPT_REDUCE({head}, {self._length(vector)},"):
                    self._prefetch(op, at)
                    self.out.line(f"{self.scalars.merged(op, 'so_far_', elements)});")
                return
            with (
                self._loops([vector]) if vector and has_reads(op.body) else self._loops([], vector)
            ):
                self.out.line(f"{total} = {self.scalars.merged(op, total, elements)};")

    def _goes_down(self, op: tile.ReduceOp, vector: SSAValue) -> bool:
        """Whether to reduce a strip at a time. Tiles in memory are better read row by row."""
        is_near = all(self.views[value].is_scratch for value in op.inputs)
        is_across = vector is self.views[op.result].adjacent and not has_reads(op.body)
        return (
            is_near
            and is_across
            and all(tile.span_of(s).size > 1 for s in (vector, op.reduced[-1]))
        )

    def _reduce_down(self, op: tile.ReduceOp, vector: SSAValue) -> None:
        result, down = self.views[op.result], op.reduced[-1]
        with self._rows(op, down, vector) as at:
            row = result.address({span: index for span, index in at.items() if span is not vector})
            loops = ", ".join(f"{at[span]}, {self._length(span)}" for span in (vector, down))
            head = f"KOPT_REDUCE_DOWN({C_TYPES[result.element]}, {row}, {loops},"
            with self.out.block(head):
                elements = [self.views[value].at(at) for value in op.inputs]
                self.out.line(f"{self.scalars.merged(op, 'so_far_', elements)});")

    def _prefetch(self, op: tile.ReduceOp, at: Indices) -> None:
        calls: list[str] = []
        grid, along = self.root.grid, op.reduced[0]
        for tensor, spans, is_next_tile, first, last in self.fetches.get(op, ()):
            terms: list[str] = []
            for span, stride in zip(spans, strides_of(tensor, self.names), strict=True):
                if span in grid:
                    skip = f" + {tile.span_of(span).size}" * (is_next_tile and span is grid[-1])
                    position = f"({self.names[span]}_at + {at.get(span, 0)}{skip})"
                    terms.append(times(position, stride))
            row = f"{self.names[tensor]}, {' + '.join(terms)}, {self._extent(along)}"
            calls.append(f"KOPT_FETCH({row}, {self.names[along]}_at, {first}, {last})")
        for call in calls[:-1]:
            self.out.line(f"{call};")
        self.out.line(f"{calls[-1] if calls else '(void)0'},")
