"""Print a product as a call of its micro-kernel, with the arguments that this one's entry names."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import Operation, SSAValue

from ...dialects import tile
from ...dialects.layout import adjacent_span
from ...dialects.narrow import is_unsigned, narrow_type
from ...dialects.tile.choices import Choice
from ...passes.c.products import Product, long_spans
from ...passes.c.select_microkernels import microkernel_of
from ...passes.c.sums import Sum
from ..scalars import grouped
from ..writer import Names, Writer
from .gathers import GatherLoops
from .statements import Resources
from .storage import View, times
from .support import STORED_TYPES
from .tensors import strides_of


class ProductCalls(GatherLoops):
    def __init__(
        self, root: tile.KernelOp, resources: Resources, names: Names, out: Writer, reserved: int
    ) -> None:
        super().__init__(root, resources, names, out)
        self.reserved = reserved
        self.blank: dict[Operation, Sum] = {}
        """The sums whose zeros are not filled, by their products."""
        self.kept: dict[Operation, str] = {}
        """For a product, where its second factor may lie packed."""

    def _end(self, span: SSAValue, within: SSAValue | None) -> str:
        return f"{self.names[within]}_at + {self._length(within)}" if within else self._extent(span)

    def _scratch(self, offset: object) -> str:
        return f"own + {self.reserved} + {offset}" if self.reserved else f"own + {offset}"

    def _find_kept(self, op: tile.DotOp) -> None:
        product, name = Product(op), self.names.fresh("kept")
        load = product.right.owner
        assert isinstance(load, tile.LoadOp)
        strides = dict(zip(load.spans, strides_of(load.source, self.names), strict=True))
        edges = ", ".join(map(self._extent, (product.rows, product.columns, product.depth)))
        matrix = f"{self.names[load.source]}, {strides[product.depth]}, {strides[product.columns]}"
        element = tile.element(load.result)
        self.out.line(
            f"const {STORED_TYPES[element]} *const {name} = kopt_kept_{element}({edges}, {matrix});"
        )
        starts = (f"{self.names[span]}_at" for span in (product.depth, product.columns))
        self.kept[op] = ", ".join([name, self._extent(product.depth), *starts])

    def _ahead(self, op: tile.DotOp) -> Iterator[str]:
        """Each tile that it fetches, as the next iteration of the loop around will load it."""
        for stream in Choice.FETCHES.numbers(op):
            read, loop = self.streams[stream], op.parent_op()
            assert isinstance(read, tile.LoadOp | tile.GatherOp) and isinstance(loop, tile.ForOp)
            view, columns = self.views[read.result], adjacent_span(read.result)
            (rows,) = set(long_spans(read.spans)) - {columns}
            if isinstance(read, tile.LoadOp):
                step = times(str(tile.span_of(loop.span).size), view.strides[loop.span])
            else:
                has_next = f"({self.names[loop.span]}_at + 1 < {self._end(loop.span, loop.within)})"
                starts = [grouped(self._affine(x, {loop.span: has_next})) for x in read.subscripts]
                view, step = self._part(read, starts, read.spans), "0"
            shape = f"{self._length(rows)}, {view.strides[rows]}, {self._length(columns or rows)}"
            yield f"KOPT_AHEAD({view.pointer}, {step}, {shape})"

    def _is_last_trip(self, loop: Operation | None) -> str:
        if not isinstance(loop, tile.ForOp):
            return "1"
        end = f"{self.names[loop.span]}_at + {self._length(loop.span)}"
        return f"{end} >= {self._end(loop.span, loop.within)}"

    def _edge_axes(self, view: View, spans: tile.Spans) -> str:
        """Their lengths, and their strides if they were dense and as they are."""
        lengths = list(map(self._length, spans))
        axes = (
            f"{{{lengths[n]}, {' * '.join(lengths[n + 1 :]) or 1}, {view.strides.get(span)}}}"
            for n, span in enumerate(spans)
        )
        return f"{len(spans)}, (kopt_axis[]){{{', '.join(axes)}}}"

    def _dot(self, op: tile.DotOp, result: View) -> None:
        kernel = microkernel_of(op)
        if op.addend:
            self._copy(self.views[op.addend], result)
        edges, ahead = kernel.edges(Product(op)), [*self._ahead(op), "{0}"]
        a, b = (self.views[factor] for factor in op.factors)
        others = [x for x in (*op.spans, *op.reduced) if not any(x in edge for edge in edges)]
        with self._loops(others) as at:
            done = [at[span] for span in op.reduced if span in at]
            done += [f"{self.names[self.blank[op].loop.span]}_at"] if op in self.blank else []
            is_later = " || ".join(f"{each} > 0" for each in done)
            known: dict[str, object] = {
                "add": 1 if op.addend and op not in self.blank else is_later or 0,
                "room": "".join(map(self._scratch, Choice.ROOM.numbers(op))),
                "ahead": f"(kopt_ahead[]){{{', '.join(ahead)}}}" if ahead[1:] else 0,
                "kept": f"(kopt_packed_{b.element}){{{self.kept.get(op, 0)}}}",
                "is_last": self._is_last_trip(op.parent_op()),
            }
            for letter, factor in zip("ab", op.factors, strict=True):
                known[f"{letter}_is_unsigned"] = int(
                    bool(narrow_type(factor)) and is_unsigned(factor)
                )
            for letter, view in zip("abc", (a, b, result), strict=True):
                known[letter] = view.address(at)
                for edge, spans in edges._asdict().items():
                    known[f"{letter}_{edge}"] = view.strides.get(spans[-1])
                    known[f"{letter}_{edge}_axes"] = self._edge_axes(view, spans)
            arguments = [" * ".join(map(self._length, edge)) for edge in edges]
            arguments += [str(known[name]) for name in kernel.parameters.split()]
            self.out.line(f"kopt_{kernel.routine}_{b.element}({', '.join(arguments)});")
