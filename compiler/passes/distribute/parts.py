"""A function on one rank's part of each split axis, in which positions still count from the whole.

Each split extent gets two symbols: one for the rank's own part, and one for a visiting part.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import IndexType, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.function import NAME
from ...dialects.graph import Access, Extent, TensorType, tensor_type
from ...dialects.graph.arithmetic import constant, constant_value
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.attributes import extent_attr
from ...dialects.graph.indexed import default_extents
from ...dialects.nesting import inner_blocks
from ...dialects.scope import binding_of
from ..base import fresh_name, symbols_around
from ..builders import BlockBuilder
from ..gradient.parameters import Parameters
from ..rounds import POSITIONS, Part
from .axes import Axes, Window, extent_of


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
    def __init__(self, function: FuncOp, like: Parts | None = None) -> None:
        """`like` is that of a function of which this one is a copy."""
        self.function, self.parameters = function, Parameters(function)
        self.symbols: dict[str, Part] = dict(like.symbols if like else {})
        self.whole: dict[Extent, Extent] = dict(like.whole if like else {})
        """What each own extent is a part of. That of a window is in no argument."""
        self._visiting: dict[Extent, str] = dict(like._visiting if like else {})
        self._taken = symbols_around(function) | set(self.symbols)
        self._windows: dict[Hashable, str] = {}
        self._in_windows: dict[str, SSAValue] = {}

    def _pair(self, extent: Extent) -> tuple[str, str]:
        own, visiting = (fresh_name(f"{x}_{extent}", self._taken) for x in ("own", "visiting"))
        self.whole[own], self._visiting[own] = extent, visiting
        return own, visiting

    def symbol(self, extent: Extent) -> str:
        """For the own part of an argument's extent."""
        if (part := Part(extent, False)) not in self.symbols.values():
            self.symbols.update(zip(self._pair(extent), (part, Part(extent, True)), strict=True))
        return next(symbol for symbol, each in self.symbols.items() if each == part)

    def visiting(self, own: Extent) -> str:
        return self._visiting[own]

    def is_own(self, extent: Extent) -> bool:
        return extent in self.whole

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

    def positions(self, symbol: str) -> SSAValue:
        return self._in_windows.get(symbol) or self.read(
            TensorType.of([symbol], IndexType()), POSITIONS
        )

    def retype(self, value: SSAValue, kind: TensorType) -> SSAValue:
        hint, new = value.name_hint, Rewriter.replace_value_with_new_type(value, kind)
        if value in self.parameters.attributes:
            self.parameters.attributes[new] = self.parameters.attributes.pop(value)
        new.name_hint = hint
        return new

    def narrow(self, axes: Axes) -> None:
        """Give each split axis the extent of the own part."""
        ops = list(self.function.walk())
        for window in axes.windows:
            self._narrow_window(window, ops)

        def narrowed(member: Hashable, extent: Extent) -> Extent:
            if not axes.is_split(member):
                return extent
            return symbols[x] if (x := axes.window_of(member)) else self.symbol(extent)

        symbols = {window: self._windows[window.key] for window in axes.windows}
        gathers = {
            op: {i: str(x) for i, n in op.extents.items() if (x := narrowed((op, i), n)) != n}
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
            own = [narrowed((value, axis), extent) for axis, extent in enumerate(shape)]
            if tuple(own) != shape:
                self.retype(value, TensorType.of(own, element))
        for op in ops:
            if isinstance(op, graph.IotaOp) and self.is_own(extent := op.extents["i"]):
                Rewriter.replace_op(op, [], [self.positions(str(extent))])
            elif isinstance(op, graph.GatherOp) and gathers[op]:
                self._narrow_gather(op, gathers[op])
        self.parameters.commit()

    def _narrow_window(self, window: Window, ops: list[Operation]) -> None:
        if window.key not in self._windows:
            self._windows[window.key] = self._bind(window, new := BlockBuilder())
            for op in new.block.walk():
                op.location = window.op.location
            Rewriter.inline_block(new.block, _where_known(window, ops))
        place = place_of(window.op, window.source[1])
        window.op.operands[place] = start_of(self._windows[window.key], window.op)

    def _bind(self, window: Window, new: BlockBuilder) -> str:
        """Its length within the own part, whose symbol this gives, and within a visiting one."""
        length, extent = extent_of(window.result), extent_of(window.source)
        number = constant_value(window.start)
        start = window.start if number is None else new.add(index(int(number)))
        stop = new.add(arith.AddiOp(start, index(length)))
        ends = arith.CmpiOp(start, index(0), "sge"), arith.CmpiOp(stop, index(extent), "sle")
        holds = new.add(arith.OrIOp(arith.AndIOp(*ends), arith.CmpiOp(start, stop, "eq")))
        new.block.add_op(cf.AssertOp(holds, "a window is out of range"))
        (own, visiting), part = self._pair(length), self.symbol(extent)
        _clip(new, visiting, self.positions(self.visiting(part)), start, stop)
        cut = graph.Cut.of(_clip(new, own, self.positions(part), start, stop), own)
        seen = Access(new.add(graph.ViewOp(self.positions(part), [cut])), ("i",))
        counted = graph.MapOp([seen], ("i",), lambda position: arith.SubiOp(position, start))
        self._in_windows[own] = new.add(counted, "positions")
        return own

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
            place = place_of(link.op, link.axis[1])
            link.op.operands[place] = again(link.start, link.op)
            local.add((link.op, place))
        for use in uses:
            if (use.operation, use.index) not in local:
                use.operation.operands[use.index] = position.result
        Rewriter.insert_op(position, InsertPoint.at_start(loop.body.block))
        position.result.name_hint = "position"

    def _narrow_gather(self, op: graph.GatherOp, own: Mapping[str, str]) -> None:
        def placed(x: Any) -> Any:
            return Access(self.positions(own[x]), (x,)) if x in own else x

        local = self.own_axes(op.source)
        subscripts = [
            x if n in local else x.substituted(placed) for n, x in enumerate(op.subscripts)
        ]
        Rewriter.replace_op(op, regathered(op, op.source, subscripts, op.guard, op.outputs[0].type))


def _where_known(window: Window, ops: list[Operation]) -> InsertPoint:
    """The first place that has its start and its length. `ops` are the function's, in order."""
    length, owners = extent_of(window.result), list[Any](ops[0].regions[0].blocks)
    owners += [window.start.owner] * (constant_value(window.start) is None)
    owners += filter(None, [isinstance(length, str) and binding_of(length, window.op)])
    last = max(owners, key=lambda x: ops.index(x if isinstance(x, Operation) else x.parent_op()))
    return InsertPoint.after(last) if isinstance(last, Operation) else InsertPoint.at_start(last)


def _clip(
    new: BlockBuilder, symbol: str, positions: SSAValue, start: SSAValue, stop: SSAValue
) -> SSAValue:
    """Bind how much of a window lies in a part that is one run, and give its start there."""
    size, zero = new.add(index(tensor_type(positions).shape[0])), new.add(index(0))
    first = graph.ReadOp(positions, [zero], arith.CmpiOp(size, zero, "sgt").result, zero)
    ends = (arith.MaxSIOp(arith.SubiOp(each, first), zero) for each in (start, stop))
    low, high = (new.add(arith.MinSIOp(each, size)) for each in ends)
    new.block.add_op(graph.BindOp(symbol, new.add(arith.SubiOp(high, low))))
    return low


def start_of(symbol: str, op: Operation) -> SSAValue:
    """Of the window that `_clip` bound to this extent."""
    bind = binding_of(symbol, op)
    assert bind and isinstance(bind.size.owner, arith.SubiOp)
    return bind.size.owner.rhs


def regathered(
    op: graph.GatherOp,
    source: SSAValue,
    subscripts: Sequence[Any],
    guard: Access | None,
    kind: TensorType,
) -> graph.GatherOp:
    """A gather like this one, whose result has that type."""
    extents = dict(zip(op.kept, kind.shape, strict=True))
    new = graph.GatherOp(source, subscripts, op.kept, extents, guard, bool(op.padded))
    new.location = op.location
    return new


def place_of(op: Operation, axis: int) -> int:
    """Which operand says where a window starts on an axis of its tensor."""
    cut = op.cuts[:axis] if isinstance(op, graph.CutOp) else [op] * axis
    return 1 + sum(each is not None for each in cut)
