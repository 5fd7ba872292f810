"""How integers follow from positions, and so which window of its tensor each access touches."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerType, TensorType, i1
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue

from ...dialects import graph, tile, tt
from ...dialects.function import is_writable
from ...dialects.graph.arithmetic import PURE_SCALAR_OPS, constant_value
from ...dialects.graph.scalar import yielded
from .base import refuse

Access = tile.LoadOp | tile.StoreOp | graph.ReadOp | graph.WriteOp
Slopes = Mapping[SSAValue, int | None]
"""For each span along which an integer varies, its step; or None if it has no fixed step."""

CASTS = (arith.IndexCastOp, arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp)


class Layout(NamedTuple):
    """The spans that run down a hardware tile and across it."""

    rows: SSAValue | None = None
    columns: SSAValue | None = None

    @property
    def spans(self) -> frozenset[SSAValue]:
        return frozenset(span for span in self if span is not None)

    def crosses(self, other: Layout) -> bool:
        """Whether a tile must be transposed to go from one to the other."""
        return any(a is not None and a is b for a, b in zip(self, reversed(other), strict=True))


def is_wide(span: SSAValue) -> bool:
    """A wide span lies along hardware tiles. Any other is one position, and so just a scalar."""
    return tile.span_of(span).size > 1


def wide(spans: Iterable[SSAValue]) -> frozenset[SSAValue]:
    return frozenset(filter(is_wide, spans))


def element_of(value: SSAValue) -> Attribute:
    return value.type.element_type if isinstance(value.type, TensorType) else value.type


def is_integer(value: SSAValue) -> bool:
    element = element_of(value)
    return isinstance(element, IndexType | IntegerType) and element != i1


def source_of(value: SSAValue) -> SSAValue:
    """Looks through maps: from a result into the body, and from an element out to its tile."""
    while True:
        if isinstance(value.owner, tile.MapOp):
            value = yielded(value.owner.body)[0]
        elif isinstance(value, BlockArgument) and isinstance(
            op := value.block.parent_op(), tile.BodyOp
        ):
            value = op.inputs[value.index]
        else:
            return value


def tensor_of(op: Access) -> SSAValue:
    return op.buffer if isinstance(op, tile.StoreOp) else op.operands[0]


def numeric_step(view: graph.ViewOp, step: graph.Extent) -> int:
    """A transfer's steps are compiled in."""
    if isinstance(step, str):
        refuse(view, "a window's step must be a number")
    return step


def reads_argument(op: object) -> bool:
    """Whether an op reads a scalar argument, which the host passes to the kernels by value."""
    if not isinstance(op, tile.LoadOp | graph.ReadOp) or len(op.operands) > 1:
        return False
    tensor = op.operands[0]
    return isinstance(tensor, BlockArgument) and not is_writable(tensor)


class Indexing:
    def __init__(self) -> None:
        self._slopes: dict[SSAValue, Slopes | None] = {}

    def slopes(self, value: SSAValue) -> Slopes | None:
        """None for a value that depends on more than positions, sizes and tables."""
        value = source_of(value)
        if value not in self._slopes:
            is_counted = is_integer(value) or element_of(value) == i1
            self._slopes[value] = self._find_slopes(value.owner) if is_counted else None
        return self._slopes[value]

    def _find_slopes(self, op: Operation | Block) -> Slopes | None:
        if isinstance(op, Block):
            return None if isinstance(op.parent_op(), tile.SpanLoop) else {}
        if isinstance(op, tile.BoundOp | graph.WorkersOp) or reads_argument(op):
            return {}
        if isinstance(op, tile.IotaOp):
            return {op.span: 1}
        if isinstance(op, tile.LoadOp):
            return dict.fromkeys(op.spans) if tt.is_table(op.source) else None
        if isinstance(op, graph.ReadOp):
            return self._irregular(op.operands[1:]) if tt.is_table(op.tensor) else None
        if not isinstance(op, PURE_SCALAR_OPS):
            return None
        if isinstance(op, CASTS):
            return self.slopes(op.operands[0])
        if isinstance(op, arith.AddiOp | arith.SubiOp):
            return self._sum((op.lhs, 1), (op.rhs, 1 if isinstance(op, arith.AddiOp) else -1))
        if isinstance(op, arith.MuliOp):
            for term, factor in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
                if (number := constant_value(source_of(factor))) is not None:
                    return self._sum((term, int(number)))
        return self._irregular(op.operands)

    def _sum(self, *terms: tuple[SSAValue, int]) -> Slopes | None:
        total: dict[SSAValue, int | None] = {}
        for value, factor in terms:
            if (slopes := self.slopes(value)) is None:
                return None
            for span, slope in slopes.items():
                so_far = total.get(span, 0)
                total[span] = None if slope is None or so_far is None else so_far + slope * factor
        return total

    def _irregular(self, operands: Iterable[SSAValue]) -> Slopes | None:
        total = self._sum(*((operand, 1) for operand in operands))
        return None if total is None else dict.fromkeys(total)

    def is_scalar(self, value: SSAValue) -> bool:
        """Whether a processor can compute it: it is an integer, and the same all over a tile."""
        slopes = self.slopes(value)
        return slopes is not None and not wide(slopes)

    def index_slopes(self, op: Access) -> list[Slopes | None]:
        if isinstance(op, tile.LoadOp | tile.StoreOp):
            return [{span: 1} for span in op.spans]
        return list(map(self.slopes, op.indices))

    def steps(self, op: Access) -> dict[SSAValue, tuple[int, ...]]:
        """For each span with a fixed step, that step along each axis of the memory."""
        indices = [slopes or {} for slopes in self.index_slopes(op)]
        spans = dict.fromkeys(span for slopes in indices for span in slopes)
        steps = {span: [slopes.get(span) or 0 for slopes in indices] for span in spans}
        tensor = tensor_of(op)
        while isinstance(view := tensor.owner, graph.ViewOp):
            tensor = view.source
            for span, inner in steps.items():
                steps[span] = [0] * len(view.cuts)
                for (axis, stride), step in zip(view.kept_axes, inner, strict=True):
                    steps[span][axis] += numeric_step(view, stride) * step
        return {span: tuple(each) for span, each in steps.items() if any(each)}

    def layout(self, op: Access) -> Layout:
        """The last two axes of a tensor lie in tiles, so that is how its spans should."""
        steps = {span: (0, *each) for span, each in self.steps(op).items() if is_wide(span)}
        order = sorted(steps, key=lambda span: list(map(bool, reversed(steps[span]))))
        if len(order) == 1 and not (steps[order[0]][-2] and not steps[order[0]][-1]):
            return Layout(None, order[0])
        return Layout(*order)
