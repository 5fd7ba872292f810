"""Lowering what a core's processors compute: positions, sizes, lookups and windows."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, i1, i32
from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile, tt
from ...dialects.function import is_writable
from ...dialects.graph import ELEMENT_BYTES, tensor_type
from ...dialects.graph.arithmetic import FOLD_NAMES, constant_value
from ...dialects.scope import definer
from .base import refuse
from .builder import Builder, Scalar, named
from .indexing import (
    CASTS,
    Access,
    Indexing,
    is_wide,
    numeric_step,
    reads_argument,
    source_of,
    tensor_of,
)

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge")
LARGEST_SCALAR = 2**28
"""The processors have 32 bits. Inputs and products stay below this, which leaves room for sums."""
_TOO_LARGE = "a product of integers is beyond 2^28, the most that the tenstorrent target takes"


class Run(NamedTuple):
    """A span's positions."""

    first: Scalar
    length: Scalar


class Integers:
    def __init__(
        self, kernel: tile.KernelOp, host: Builder, builder: Builder, indexing: Indexing
    ) -> None:
        self.kernel, self.host, self.builder, self.indexing = kernel, host, builder, indexing
        self.runs: dict[SSAValue, Run] = {}
        self.given: dict[SSAValue | str, Scalar] = {}
        """The loops' counters, and the extents that the kernel binds."""
        self.buffers: dict[SSAValue, SSAValue] = {}
        """What stands for each of the kernel's own allocations."""

    def extent(self, extent: graph.Extent) -> Scalar:
        is_bound = isinstance(extent, str) and extent in self.given
        return self.given[str(extent)] if is_bound else self.builder.extent(extent)

    def is_from_host(self, value: SSAValue) -> bool:
        op = definer(value)
        return op is None or not self.kernel.is_ancestor(op)

    def scalar(self, value: SSAValue, user: Operation) -> Scalar:
        if not self.indexing.is_scalar(value):
            refuse(user, "a size, an index or a condition cannot depend on floats or on a loop")
        return self.at_origin(value)

    def at_origin(self, value: SSAValue) -> Scalar:
        """An integer, or a tile's first, if it has slopes."""
        value = source_of(value)
        if value in self.given:
            return self.given[value]
        return self.builder.remembered(value, lambda: named(self._lower(value), value.name_hint))

    def _lower(self, value: SSAValue) -> Scalar:
        build, op = self.builder, value.owner
        if (number := constant_value(value)) is not None:
            if abs(number) > LARGEST_SCALAR:
                refuse(value, f"an integer is at most 2^28 in size, not {number}")
            return number if isinstance(number, bool) else int(number)
        if isinstance(op, graph.ExtentOp):
            return self.extent(op.symbol.data)
        if isinstance(op, Operation) and reads_argument(op) and not self.is_from_host(value):
            value = self.host.hoisted(graph.ReadOp, op.operands[0])
        if self.is_from_host(value):
            if value.type in (i1, IndexType()):
                return value
            return build.hoisted(lambda x: arith.IndexCastOp(x, IndexType()), value, key="cast")
        assert isinstance(op, Operation)
        match op:
            case tile.FirstOp() | tile.IotaOp():
                return self.runs[op.span].first
            case tile.LastOp():
                return build.minus(build.plus(*self.runs[op.span]), 1)
            case tile.LoadOp() | graph.ReadOp():
                return self._look_up(op)
            case graph.WorkersOp():
                refuse(op, "only the host knows the number of cores")
        require_supported(op)
        operands = list(map(self.at_origin, op.operands))
        if isinstance(op, CASTS):
            return build.select(operands[0], 1, 0) if op.operands[0].type == i1 else operands[0]
        if isinstance(op, arith.CmpiOp):
            return build.compare(PREDICATES[op.predicate.value.data], *operands)
        if isinstance(op, arith.SelectOp):
            return build.select(*operands)
        result = build.binary(type(op), *operands)
        if isinstance(op, arith.MuliOp):
            build.limit(build.magnitude(result), LARGEST_SCALAR, _TOO_LARGE)
        return result

    def _look_up(self, op: tile.LoadOp | graph.ReadOp) -> Scalar:
        if not tt.is_table(op.operands[0]) or is_writable(op.operands[0]):
            refuse(op, "a kernel can read integers only from inputs that it does not write")
        tensor, origin = self.window(op)
        indices = list(map(self.builder.value, origin))
        return self.builder.remembered(
            (tensor, *indices), lambda: self.builder.add(tt.LookupOp(tensor, indices)).result
        )

    def window(self, op: Access) -> tuple[SSAValue, list[Scalar]]:
        """The memory that an access touches, and its first element there."""
        tensor = tensor_of(op)
        if isinstance(op, tile.LoadOp | tile.StoreOp):
            return self._resolve(tensor, [self.runs[span].first for span in op.spans])
        if isinstance(op, graph.ReadOp) and op.valid:
            refuse(op, "a read cannot have a condition")
        origin: list[Scalar] = []
        for index, extent in zip(op.indices, tensor_type(tensor).shape, strict=True):
            if (slopes := self.indexing.slopes(index)) is None:
                refuse(op, "an index cannot depend on floats or on a loop")
            sides = []
            for span, slope in slopes.items():
                if is_wide(span):
                    if slope is None:
                        refuse(op, "its indices must advance evenly along one axis or more")
                    sides.append((self.runs[span].length, slope))
            origin.append(self.at_origin(index))
            self._check(op, origin[-1], sides, extent)
        return self._resolve(tensor, origin)

    def _check(
        self,
        op: Operation,
        first: Scalar,
        sides: Sequence[tuple[Scalar, int]],
        extent: graph.Extent,
    ) -> None:
        """Check both ends of the indices that go so many steps of such a size from the first."""
        build, ends = self.builder, [first, first]
        for length, step in sides:
            ends[step > 0] = build.plus(ends[step > 0], build.times(build.minus(length, 1), step))
        outer, build.location = build.location, op.location
        for end in ends:
            build.check(end, self.extent(extent))
        build.location = outer

    def starts(self, view: graph.ViewOp) -> list[Scalar]:
        """Where a view starts on each axis of its source. The first call checks its bounds."""
        return self.builder.remembered(view, lambda: self._checked_starts(view))

    def _checked_starts(self, view: graph.ViewOp) -> list[Scalar]:
        if isinstance(view.source.owner, graph.ViewOp):
            self.starts(view.source.owner)
        starts = [self.scalar(cut.start, view) if cut else 0 for cut in view.cuts]
        for cut, start, size in zip(view.cuts, starts, tensor_type(view.source).shape, strict=True):
            if cut:
                sides = [(self.extent(n), numeric_step(view, step)) for n, step in cut.runs]
                with ExitStack() as guards:
                    for length, _ in sides:
                        guards.enter_context(
                            self.builder.when(self.builder.compare("sgt", length, 0))
                        )
                    self._check(view, start, sides, size)
        return starts

    def _resolve(self, tensor: SSAValue, origin: list[Scalar]) -> tuple[SSAValue, list[Scalar]]:
        while isinstance(view := tensor.owner, graph.ViewOp):
            outer = list(self.starts(view))
            for (axis, step), index in zip(view.kept_axes, origin, strict=True):
                outer[axis] = self.builder.plus(outer[axis], self.builder.times(index, int(step)))
            tensor, origin = view.source, outer
        return self.buffers.get(tensor, tensor), origin

    def bound(self, value: SSAValue) -> Scalar:
        """No element of an integer tile, or of one that it was computed from, is larger."""
        value, build = source_of(value), self.builder
        op = value.owner
        if value.type == i1:
            return 1
        if self.indexing.is_scalar(value):
            return build.magnitude(self.at_origin(value))
        if isinstance(op, tile.IotaOp):
            return self.extent(tile.span_of(op.span).extent)
        assert isinstance(op, Operation)
        bounds = [build.remembered(("bound", x), lambda x=x: self.bound(x)) for x in op.operands]
        if isinstance(op, arith.AddiOp | arith.SubiOp):
            return build.plus(*bounds)
        if isinstance(op, arith.MuliOp):
            return build.times(*bounds)
        return bounds[0] if isinstance(op, CASTS) else build.most(*bounds[-2:])


def require_supported(op: Operation) -> None:
    """For an op on integers. They are signed, have 32 bits, and never wrap."""
    if not isinstance(op, (*FOLD_NAMES, *CASTS, arith.CmpiOp, arith.SelectOp)):
        refuse(op, "it has no such operation on integers")
    kinds = {value.type for value in (*op.operands, *op.results)} - {i1}
    is_short = any(ELEMENT_BYTES[kind] < ELEMENT_BYTES[i32] for kind in kinds)
    is_unsigned = isinstance(op, arith.ExtUIOp) and op.input.type != i1
    if isinstance(op, arith.CmpiOp):
        is_unsigned = op.predicate.value.data >= len(PREDICATES)
    if is_short or is_unsigned:
        refuse(op, "integers must be signed, and have 32 bits or more")
