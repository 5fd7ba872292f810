"""Gathers whose indices rise by 1 along some spans, so that one check covers a row or a tile."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from ...dialects import graph, tile
from ...dialects.effects import is_overwritten
from ...dialects.graph import tensor_type
from ...dialects.graph.scalar import yielded
from ..scalars import grouped
from .scalars import CScalars
from .storage import Positions, View, times
from .tensors import strides_of


class _Ramp(NamedTuple):
    span: SSAValue
    first: list[str | SSAValue]
    """The terms of its first element."""


class Gather:
    """Sorts a body's values into those that are constant along some spans, ramps, and the rest."""

    def __init__(
        self, op: tile.MapOp, spans: Sequence[SSAValue], views: Mapping[SSAValue, View]
    ) -> None:
        self.op, self.ops = op, list(op.body.block.ops)[:-1]
        self.varying: set[SSAValue] = set()
        self.ramps: dict[SSAValue, _Ramp] = {}
        self.known: dict[SSAValue, str] = {}
        """The text of the values that `hoist` has written."""
        for element, operand in zip(op.body.block.args, op.inputs, strict=True):
            if along := [span for span in tile.axes(operand) if span in spans]:
                self.varying.add(element)
                if isinstance(view := views[operand], Positions):
                    self.ramps[element] = _Ramp(along[0], [view.pointer])
        for each in self.ops:
            varying = [operand for operand in each.operands if operand in self.varying]
            self.varying.update(each.results if varying else ())
            if isinstance(each, arith.AddiOp) and len(varying) == 1 and varying[0] in self.ramps:
                span, first = self.ramps[varying[0]]
                other = each.rhs if varying[0] is each.lhs else each.lhs
                self.ramps[each.result] = _Ramp(span, [*first, other])
        reads = (each for each in self.ops if isinstance(each, graph.ReadOp))
        self.reads = [read for read in reads if read.result in self.varying]

    @property
    def is_regular(self) -> bool:
        irregular = self.varying - set(self.ramps)
        return all(irregular.isdisjoint((*read.indices, read.valid)) for read in self.reads)

    def is_window(self, is_narrow: bool) -> bool:
        """Whether the tile, or what it is widened from, is just a part of a tensor that stays."""
        if len(self.reads) != 1 or not self.is_regular:
            return False
        (read,) = self.reads
        spans = [self.ramps[index].span for index in read.indices if index in self.ramps]
        (value,) = yielded(self.op.body)
        if is_narrow and isinstance(value.owner, arith.ExtFOp):
            value = value.owner.input
        is_plain = read.result is value and not read.valid and len(set(spans)) == len(spans)
        return is_plain and not is_overwritten(read.tensor, self.op, self.op.result)

    def _first(self, scalars: CScalars, value: SSAValue) -> str:
        terms = self.ramps[value].first if value in self.ramps else [value]
        return " + ".join(
            term if isinstance(term, str) else self.known.get(term) or scalars.text(term)
            for term in terms
        )

    def hoist(
        self, scalars: CScalars, elements: Sequence[str], length: Callable[[SSAValue], str]
    ) -> None:
        """Write what is constant along the spans, and the checks."""
        self.known.update(zip(self.op.body.block.args, elements, strict=True))
        fixed = [op for op in self.ops if self.varying.isdisjoint(op.results)]
        scalars.write(fixed, self.known, keep=None)
        for read in self.reads:
            guard = f"if ({self._first(scalars, read.valid)}) " if read.valid else ""
            for index, extent in zip(read.indices, tensor_type(read.tensor).shape, strict=True):
                start = f"{scalars.sites[read]}, {self._first(scalars, index)}"
                if ramp := self.ramps.get(index):
                    check = f"KOPT_CHECK_WINDOW({start}, {length(ramp.span)}, 1"
                else:
                    check = f"KOPT_CHECK({start}"
                scalars.out.line(f"{guard}{check}, {scalars.names[extent]});")
        scalars.checked.update(self.reads)

    def window(self, scalars: CScalars) -> View:
        """After `hoist`, the tile where it lies."""
        (read,) = self.reads
        axes = list(zip(read.indices, strides_of(read.tensor, scalars.names), strict=True))
        offsets = [times(grouped(self._first(scalars, index)), stride) for index, stride in axes]
        strides = {self.ramps[index].span: stride for index, stride in axes if index in self.ramps}
        pointer = f"({' + '.join([scalars.names[read.tensor], *offsets])})"
        return View(pointer, read.result.type, {s: strides.get(s, 0) for s in self.op.spans}, False)
