"""A cumulative op as a scan of each row, which `chunk-scans` may then share among workers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from xdsl.dialects.builtin import f32, f64
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...dialects import graph
from ...dialects.graph import Access, Cut, Monoid, TensorType, tensor_type
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import default_indices
from ...dialects.graph.scalar import Formula
from ...dialects.graph.scan import slice_type
from ..base import fresh_name
from ..machines import Machine
from .lowering import Replacement


class _Scanner:
    """A step takes the later axes whole. With none, its values are scalars."""

    def __init__(
        self, new: Replacement, op: graph.CumulativeOp, wide: Attribute, chunk: str
    ) -> None:
        self.new, self.op, self.merge = new, op, op.monoid.op(wide)
        rest = op.result.type.shape[op.axis.data + 1 :]
        self.state, self.whole = TensorType.of(rest, wide), [None] * len(rest)
        self.chunk = chunk
        names = default_indices(op.result)[: len(rest)]
        axes = [Access(new.add(graph.IotaOp(n)), (i,)) for n, i in zip(rest, names, strict=True)]
        start = op.monoid.identity(wide)
        self.identity = new.add(graph.MapOp(axes, names, lambda *_: constant(start, wide)))

    def _apply(self, formula: Formula, *values: SSAValue) -> SSAValue:
        if not isinstance(values[0].type, TensorType):
            return self.new.add(formula(*values))
        names = default_indices(values[0])
        return self.new.add(graph.MapOp([Access(x, names) for x in values], names, formula))

    def _get(self, tensor: SSAValue, *at: SSAValue, is_memory: bool = False) -> SSAValue:
        if not self.whole:
            return self.new.add(graph.ReadOp(tensor, at))
        part = self.new.add(graph.ViewOp(tensor, [*map(Cut, at), *self.whole])) if at else tensor
        return self.new.add(graph.LoadOp(part)) if is_memory else part

    def _put(self, value: SSAValue, memory: SSAValue, *at: SSAValue) -> None:
        if self.whole:
            place = (
                self.new.add(graph.ViewOp(memory, [*map(Cut, at), *self.whole])) if at else memory
            )
            self.new.block.add_op(graph.StoreOp(value, place))
        else:
            self.new.block.add_op(graph.WriteOp(memory, at, value))

    def _go_through(self, part: SSAValue, incoming: SSAValue | None = None) -> Sequence[SSAValue]:
        """Each slice starts afresh, since small terms would be lost beside a large state."""
        new, wide, element = self.new, self.state.element, tensor_type(part).element
        running = new.add(graph.AllocOp(self.state), "running")
        self._put(self._get(self.identity), running)
        outputs = [new.add(graph.AllocOp(tensor_type(part)))] if incoming else []
        earlier = incoming and self._get(incoming)
        with new.counting(index(self.chunk), "t") as t:
            before, term = self._get(running, is_memory=True), self._get(part, t)
            after = self._apply(lambda a, x: self.merge(a, converted(x, wide)), before, term)
            if earlier:
                total = self._apply(self.merge, earlier, before if self.op.exclusive else after)
                self._put(self._apply(lambda x: converted(x, element), total), outputs[0], t)
            self._put(after, running)
        return [new.add(graph.LoadOp(each)) for each in (*outputs, running)]

    def _stage(self, types: list[Attribute], build: Callable[..., Sequence[SSAValue]]) -> Region:
        outer, self.new.block = self.new.block, Block(arg_types=types)
        results = build(*self.new.block.args)
        block, self.new.block = self.new.block, outer
        block.add_op(graph.YieldOp(*results))
        return Region(block)

    def scan(self, row: SSAValue) -> SSAValue:
        part, state = slice_type(row, 0, self.chunk), self.state
        stages = [
            self._stage([part], self._go_through),
            self._stage([state, state], lambda a, b: [self._apply(self.merge, a, b)]),
            self._stage([state, state], lambda a, b: [self._apply(self.merge, b, a)]),
            self._stage([part, state], self._go_through),
        ]
        scan = graph.ScanOp([(row, 0)], self.chunk, [self.identity], [self.identity], stages, True)
        self.new.block.add_op(scan)
        return scan.outputs[0]


@dataclass
class LowerCumulative(RewritePattern):
    machine: Machine
    symbols: set[str]

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.CumulativeOp, rewriter: PatternRewriter, /) -> None:
        new, (shape, element), axis = Replacement(op, rewriter), op.result.type.data, op.axis.data
        # Wider sums hide where the axis was cut, so that sums of positive numbers never fall.
        widens = element == f32 and op.monoid is Monoid.ADD and self.machine.has_doubles
        scanner = _Scanner(new, op, f64 if widens else element, fresh_name("chunk", self.symbols))
        if not axis:
            new.finish(scanner.scan(op.source))
            return
        results = new.add(graph.AllocOp(op.result.type))
        with ExitStack() as loops:
            at = [loops.enter_context(new.parallel(n, "row")) for n in shape[:axis]]
            cuts = [*map(Cut, at), *[None] * (len(shape) - axis)]
            sums = scanner.scan(new.add(graph.ViewOp(op.source, cuts)))
            new.block.add_op(graph.StoreOp(sums, new.add(graph.ViewOp(results, cuts))))
        new.finish(new.add(graph.LoadOp(results)))
