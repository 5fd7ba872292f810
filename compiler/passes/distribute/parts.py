"""A function on one rank's part of each split axis, in which positions still count from the whole.

Each split extent gets two symbols: one for the rank's own part, and one for a visiting part.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from xdsl.dialects.builtin import IndexType, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.function import NAME
from ...dialects.graph import Access, Extent, TensorType, tensor_type
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.attributes import extent_attr
from ...dialects.graph.indexed import default_extents
from ...dialects.nesting import inner_blocks
from ..base import fresh_name, symbols_around
from ..builders import BlockBuilder
from ..gradient.parameters import Parameters
from ..rounds import POSITIONS, Part
from .axes import Axes


def with_extent(kind: TensorType, axis: int, extent: Extent) -> TensorType:
    return TensorType.of((*kind.shape[:axis], extent, *kind.shape[axis + 1 :]), kind.element)


def filled(builder: BlockBuilder, like: SSAValue, number: float, element: Attribute) -> SSAValue:
    """A tensor of another's shape, which does not depend on it."""
    extents = default_extents(like)
    axes = [Access(builder.add(graph.IotaOp(n)), (index,)) for index, n in extents.items()]
    return builder.add(graph.MapOp(axes, tuple(extents), lambda *_: constant(number, element)))


def loops_around(op: Operation) -> Iterator[Operation]:
    """And any other ops, from the inside out."""
    while not isinstance(parent := op.parent_op(), FuncOp | None):
        yield (op := parent)


class Parts:
    def __init__(self, function: FuncOp, symbols: Mapping[str, Part] | None = None) -> None:
        self.function, self.parameters = function, Parameters(function)
        self.symbols: dict[str, Part] = dict(symbols or {})
        self._taken = symbols_around(function)

    def symbol(self, extent: Extent, is_visiting: bool = False) -> str:
        part = Part(extent, is_visiting)
        if part not in self.symbols.values():
            stem = f"{'visiting' if is_visiting else 'own'}_{extent}"
            self.symbols[fresh_name(stem, self._taken)] = part
        return next(symbol for symbol, each in self.symbols.items() if each == part)

    def is_own(self, extent: Extent) -> bool:
        return extent in self.symbols and not self.symbols[extent].is_visiting

    def own_axes(self, value: SSAValue) -> list[int]:
        shape = value.type.shape if isinstance(value.type, TensorType) else ()
        return [axis for axis, extent in enumerate(shape) if self.is_own(extent)]

    def own_loops(self, op: Operation) -> list[graph.ParallelOp]:
        loops = (x for x in loops_around(op) if isinstance(x, graph.ParallelOp))
        return [loop for loop in loops if self.is_own(loop.extent)]

    def argument(self, kind: TensorType, name: str, is_written: bool = False) -> BlockArgument:
        argument = self.parameters.add(kind, name.strip("@").replace(".", "_"), is_written)
        self.parameters.attributes[argument][NAME] = StringAttr(name)
        return argument

    def name_of(self, argument: SSAValue) -> str:
        name = self.parameters.attributes[argument][NAME]
        assert isinstance(name, StringAttr)
        return name.data

    def read(self, kind: TensorType, name: str) -> BlockArgument:
        """The one argument that reads a tensor as this type."""
        found = (x for x in self.function.args if x.type == kind and self.name_of(x) == name)
        return next(found, None) or self.argument(kind, name)

    def positions(self, symbol: str) -> BlockArgument:
        return self.read(TensorType.of([symbol], IndexType()), POSITIONS)

    def retype(self, value: SSAValue, kind: TensorType) -> SSAValue:
        hint, new = value.name_hint, Rewriter.replace_value_with_new_type(value, kind)
        if value in self.parameters.attributes:
            self.parameters.attributes[new] = self.parameters.attributes.pop(value)
        new.name_hint = hint
        return new

    def narrow(self, axes: Axes) -> None:
        """Give each split axis the extent of the own part."""
        ops = list(self.function.walk())
        gathers = {
            op: {i: self.symbol(n) for i, n in op.extents.items() if axes.is_split((op, i))}
            for op in ops
            if isinstance(op, graph.GatherOp)
        }
        for op in ops:
            if isinstance(op, graph.ParallelOp) and axes.is_split(op):
                self._narrow_loop(op, axes)
        blocks = (block for op in ops for block in inner_blocks(op))
        values = [
            *(x for block in blocks for x in block.args),
            *(x for op in ops for x in op.results),
        ]
        for value in (each for each in values if isinstance(each.type, TensorType)):
            shape, element = tensor_type(value).data
            own = [self.symbol(n) if axes.is_split((value, i)) else n for i, n in enumerate(shape)]
            if tuple(own) != shape:
                self.retype(value, TensorType.of(own, element))
        for op in ops:
            if isinstance(op, graph.IotaOp) and self.is_own(extent := op.extents["i"]):
                Rewriter.replace_op(op, [], [self.positions(str(extent))])
            elif isinstance(op, graph.GatherOp) and gathers[op]:
                self._narrow_gather(op, gathers[op])
        self.parameters.commit()

    def _narrow_loop(self, loop: graph.ParallelOp, axes: Axes) -> None:
        """Only the subscripts of split axes count from the part's start."""
        symbol, (counter,) = self.symbol(loop.extent), loop.body.block.args
        uses, local = list(counter.uses), set[tuple[Operation, int]]()
        loop.count, position = extent_attr(symbol), graph.ReadOp(self.positions(symbol), [counter])

        def again(value: SSAValue, before: Operation) -> SSAValue:
            if not isinstance(op := value.owner, Operation) or not op.operands:
                return value
            new = op.clone({x: again(x, before) for x in op.operands})
            Rewriter.insert_op(new, InsertPoint.before(before))
            return new.results[0]

        for link in (each for each in axes.links if each.loop is loop):
            place = _place_of(link.op, link.axis[1])
            link.op.operands[place] = again(link.start, link.op)
            local.add((link.op, place))
        for use in uses:
            if (use.operation, use.index) not in local:
                use.operation.operands[use.index] = position.result
        Rewriter.insert_op(position, InsertPoint.at_start(loop.body.block))
        position.result.name_hint = "position"

    def _narrow_gather(self, op: graph.GatherOp, own: Mapping[str, str]) -> None:
        def placed(variable: object) -> object:
            is_own = isinstance(variable, str) and variable in own
            return Access(self.positions(own[variable]), (variable,)) if is_own else variable

        local = self.own_axes(op.source)
        subscripts = [
            x if n in local else x.substituted(placed) for n, x in enumerate(op.subscripts)
        ]
        Rewriter.replace_op(
            op, regathered(op, op.source, subscripts, op.guard, op.result.value.type)
        )


def regathered(
    op: graph.GatherOp, source: SSAValue, subscripts: Sequence, guard: Access | None, kind: object
) -> graph.GatherOp:
    """A gather like this one, whose result has that type."""
    assert isinstance(kind, TensorType)
    extents = dict(zip(op.kept, kind.shape, strict=True))
    new = graph.GatherOp(source, subscripts, op.kept, extents, guard, bool(op.padded))
    new.location = op.location
    return new


def _place_of(op: Operation, axis: int) -> int:
    """Which operand says where a window starts on an axis of its tensor."""
    cut = op.cuts[:axis] if isinstance(op, graph.CutOp) else [op] * axis
    return 1 + sum(each is not None for each in cut)
