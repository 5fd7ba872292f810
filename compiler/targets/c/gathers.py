"""Print gathers. One check covers all the spans along which the subscripts advance evenly."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from xdsl.dialects.builtin import IndexType
from xdsl.ir import SSAValue

from ...dialects import tile
from ...dialects.footprints import Side, footprint
from ...dialects.graph import ELEMENT_BYTES, Affine, tensor_type
from ...dialects.layout import adjacent_span, is_window
from ...passes.c.scratch import pitches
from ..scalars import grouped
from .loops import ElementLoops, Indices
from .storage import View, times
from .tensors import strides_of


class GatherLoops(ElementLoops):
    def _affine(self, subscript: Affine, at: Indices) -> str:
        def element(variable: SSAValue) -> str:
            if not isinstance(variable.type, tile.SpanType):
                return grouped(self.views[variable].at(at))
            first = f"{self.names[variable]}_at"
            return f"({first} + {at[variable]})" if variable in at else first

        terms: list[str] = []
        for (variable, symbols), number in subscript.terms.items():
            factors = [
                *([element(variable)] if variable else []),
                *(self.names[n] for n in symbols),
            ]
            factors += [self.scalars.literal(number, IndexType())] * (number != 1)
            terms.append(" * ".join(factors) or "1")
        return " + ".join(terms) or "0"

    def _starts(self, op: tile.GatherOp, at: Indices) -> list[str]:
        starts = [self.names.fresh("at") for _ in op.subscripts]
        for name, subscript in zip(starts, op.subscripts, strict=True):
            self.scalars.define(name, IndexType(), self._affine(subscript, at))
        return starts

    def _check(self, op: tile.GatherOp, starts: Sequence[str], spans: Sequence[SSAValue]) -> None:
        shape = tensor_type(op.source).shape
        for start, subscript, extent in zip(starts, op.subscripts, shape, strict=True):
            steps = [
                (span, subscript.factor(span)) for span in spans if span in subscript.variables
            ]
            reaches = [
                [
                    (self._length(span), f"{end}(0, {text})" if step.number is None else text)
                    for span, step in steps
                    for text in [self._affine(step, {})]
                    if step.number is None or (step.number < 0) == (end == "kopt_min")
                ]
                for end in ("kopt_min", "kopt_max")
            ]
            self.check_window(op, start, list(filter(None, reaches)), extent)

    def _part(self, op: tile.GatherOp, starts: Sequence[str], spans: Sequence[SSAValue]) -> View:
        """The source from these subscripts on, along some spans."""
        axes = list(zip(op.subscripts, strides_of(op.source, self.names), strict=True))
        offsets = map(times, starts, (stride for _, stride in axes))
        strides: dict[SSAValue, str | int] = {}
        for span in spans:
            steps = [
                str(stride) if step == "1" else times(grouped(step), stride)
                for subscript, stride in axes
                if (step := self._affine(subscript.factor(span), {})) != "0"
            ]
            total = " + ".join(steps) or "0"
            strides[span] = int(total) if total.isdecimal() else grouped(total)
        pointer = f"({' + '.join([self.names[op.source], *offsets])})"
        return View(pointer, tile.element(op.result), strides)

    def _gather_in_place(self, op: tile.GatherOp) -> View:
        starts = self._starts(op, {})
        self._check(op, starts, [span for span in op.spans if tile.span_of(span).size > 1])
        return self._part(op, starts, op.spans)

    def _gather_lanes(self, op: tile.GatherOp, result: View, vector: SSAValue) -> None:
        """A row's positions are all checked before any is read, so that both are vector loops."""
        extents = [self.names[extent] for extent in tensor_type(op.source).shape]
        with self._loops([span for span in op.spans if span is not vector]) as at:
            at |= {vector: self.names[vector]}
            places = [self._affine(subscript, at) for subscript in op.subscripts]
            pairs = list(map(", ".join, zip(places, extents, strict=True)))
            tests = " | ".join(f"kopt_is_outside({pair})" for pair in pairs)
            checks = " ".join(f"KOPT_CHECK({self.resources.sites[op]}, {pair});" for pair in pairs)
            self.out.line(
                f"KOPT_CHECK_EACH({at[vector]}, {self._length(vector)}, {tests}, {checks});"
            )
            with self._loops([], vector):
                element = self._part(op, list(map(grouped, places)), []).at({})
                self.out.line(f"{result.at(at)} = {element};")

    def _gather_box(self, op: tile.GatherOp, result: View, sides: list[Side]) -> None:
        shape, strides = tensor_type(op.source).shape, strides_of(op.source, self.names)
        axes = (self._starts(op, {}), sides, shape, pitches(sides, result.element)[0], strides)
        described: list[str] = []
        for start, side, extent, pitch, stride in zip(*axes, strict=True):
            steps = (f" + {step} * ({self._length(x)} - 1)" for x, step in side.steps.items())
            described.append(
                f"{{{start}, 1{''.join(steps)}, {self.names[extent]}, {pitch}, {stride}}}"
            )
        box = f"{len(sides)}, (kopt_side[]){{{', '.join(described)}}}"
        bits = 8 * ELEMENT_BYTES[result.element]
        self.out.line(f"kopt_box_{bits}({box}, {result.pointer}, {self.names[op.source]});")

    def _gather(self, op: tile.GatherOp, result: View) -> None:
        if sides := footprint(op.result):
            self._gather_box(op, result, sides)
            return
        if is_window(op):
            self._copy(self._gather_in_place(op), result)
            return
        vector = adjacent_span(op.result)
        along = [vector] if vector and tile.span_of(vector).size > 1 else []
        if vector in tile.all_axes(op.inputs):
            if vector and along and not op.padded and not op.guard:
                self._gather_lanes(op, result, vector)
                return
            along = []
        with self._loops([span for span in op.spans if span not in along]) as at:
            starts, (first, stop) = self._starts(op, at), map(self.names.fresh, ("first", "stop"))
            length = self._length(along[0]) if along else "1"
            guard = op.guard and self.views[op.guard].at(at)
            self.out.line(
                f"int64_t {first} = 0, {stop} = {f'{guard} ? {length} : 0' if guard else length};"
            )
            if op.padded:
                shape = tensor_type(op.source).shape
                for start, subscript, extent in zip(starts, op.subscripts, shape, strict=True):
                    step = self._affine(subscript.factor(along[0]), {}) if along else 0
                    self.out.line(
                        f"kopt_clip(&{first}, &{stop}, {start}, {step}, {self.names[extent]});"
                    )
            else:
                with self.out.block(f"if ({stop}) {{", "}") if guard else nullcontext():
                    self._check(op, starts, along)
            part, bits = self._part(op, starts, along), 8 * ELEMENT_BYTES[result.element]
            if (op.padded or guard) and along and part.adjacent and bits > 8:
                row = f"{result.address(at)}, {part.pointer}, {first}, {stop}, {length}"
                self.out.line(f"kopt_row_{bits}({row});")
                return
            i = self.names[along[0]] if along else "l_"
            at |= dict.fromkeys(along, i)
            parts = [(first, stop, part.at(at))]
            parts += [("0", first, "0"), (stop, length, "0")] if op.padded or guard else []
            for begin, end, value in parts:
                header = f"for (int64_t {i} = {begin}; {i} < {end}; {i}++)"
                self.out.line(f"{'KOPT_SIMD ' * len(along)}{header} {result.at(at)} = {value};")
