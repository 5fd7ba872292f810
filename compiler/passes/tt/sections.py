"""Evaluating expressions in DST, one hardware tile at a time, and packing them into buffers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import product
from math import inf, prod

from xdsl.ir import SSAValue

from ...dialects import tile, tt
from ...dialects.tt.hardware import EDGE, FUNCTIONS
from .builder import Builder, Scalar
from .expressions import Call, Compound, Expression, Held, Number, Positions, Product, Reduction
from .indexing import Layout
from .integers import Run

At = Mapping[SSAValue | None, Scalar]
"""Which hardware tile of a block, along each span."""

_WAYS = ("down", "across")
_IDENTITIES = {"add": 0.0, "mul": 1.0, "max": -inf, "min": inf}


def capacity(*spans: SSAValue | None) -> int:
    """The hardware tiles in a block with these spans."""
    return prod(-(-tile.span_of(span).size // EDGE) for span in spans if span is not None)


class Sections:
    def __init__(self, builder: Builder, runs: Mapping[SSAValue, Run]) -> None:
        self.builder, self.runs = builder, runs

    def count(self, span: SSAValue | None) -> Scalar:
        """The hardware tiles that are in use along a span."""
        if span is None or capacity(span) == 1:
            return 1
        return self.builder.ceil_over(self.runs[span].length, EDGE)

    @contextmanager
    def tiles(self, *spans: SSAValue | None) -> Iterator[dict[SSAValue | None, Scalar]]:
        with ExitStack() as loops:
            yield {
                span: loops.enter_context(self.builder.loop(0, self.count(span), 1, "tile"))
                for span in spans
            }

    def index(self, layout: Layout, at: At) -> SSAValue:
        row, column = (0 if span is None else at[span] for span in layout)
        build = self.builder
        return build.value(build.plus(build.times(row, capacity(layout.columns)), column))

    def register(self) -> SSAValue:
        return self.builder.add(tt.RegisterOp(), "r").result

    def apply(self, name: str, register: SSAValue, *arguments: float | SSAValue) -> SSAValue:
        self.builder.add(tt.ApplyOp(name, list(map(self.builder.value, arguments)), register))
        return register

    def mask(
        self, register: SSAValue, layout: Layout, at: At, spans: Collection[object], fill: float
    ) -> None:
        """Fill what lies past the ends of these spans. None is a side with no span."""
        build, kept = self.builder, list[Scalar]()
        for span in layout:
            length = 1 if span is None else self.runs[span].length
            if span not in spans or (isinstance(length, int) and length % EDGE == 0):
                kept.append(EDGE)
            else:
                kept.append(build.minus(length, build.times(at.get(span, 0), EDGE)))
        if kept != [EDGE, EDGE]:
            self.apply("mask", register, *kept, fill)

    def push(
        self,
        expression: Expression,
        layout: Layout,
        buffer: SSAValue,
        zeroed: Collection[object] = (),
    ) -> None:
        add = self.builder.add
        add(tt.ReserveOp(buffer))
        with self.tiles(*layout) as at:
            add(tt.AcquireOp())
            register = self.evaluate(expression, layout, at)
            self.mask(register, layout, at, zeroed, 0.0)
            add(tt.CommitOp())
            add(tt.PackOp(register, buffer, self.index(layout, at)))
            add(tt.ReleaseOp())
        add(tt.PushOp(buffer))

    def evaluate(self, expression: Expression, layout: Layout, at: At) -> SSAValue:
        """A register of the caller's own, with one tile that repeats along sides with no span."""
        return _Evaluation(self, expression, layout, at).value(expression)

    def multiply(self, left: Held, right: Held, at: At, register: SSAValue) -> None:
        depth = left.layout.columns
        with self.tiles(depth) as along:
            a, b = (self.index(factor.layout, {**at, **along}) for factor in (left, right))
            is_transposed = right.layout.columns is depth
            operands = [left.buffer, a, right.buffer, b]
            self.builder.add(tt.MatmulOp(operands, register, is_transposed))

    def each_in_use(self, layout: Layout) -> Iterator[tuple[int, At]]:
        """Unrolls a block. The caller builds inside a test of whether each tile is in use."""
        build = self.builder
        for number, place in enumerate(product(*(range(capacity(span)) for span in layout))):
            with ExitStack() as tests:
                for span, position in zip(layout, place, strict=True):
                    if position:
                        is_used = build.compare("slt", position, self.count(span))
                        tests.enter_context(build.when(is_used))
                yield number, dict(zip(layout, place, strict=True))


class _Evaluation:
    """What an expression shares stays in a register. Its leaves are fetched again instead."""

    def __init__(self, sections: Sections, root: Expression, layout: Layout, at: At) -> None:
        self.sections, self.layout, self.at = sections, layout, at
        self.uses = Counter[Expression]()
        self.kept: dict[Expression, SSAValue] = {}
        pending = [root]
        while pending:
            if isinstance(expression := pending.pop(), Call):
                for operand in dict.fromkeys(expression.operands):
                    if isinstance(operand, Call | Compound):
                        pending += [operand] * (not self.uses[operand])
                        self.uses[operand] += 1

    def value(self, expression: Expression) -> SSAValue:
        if expression in self.kept:
            return self.kept[expression]
        register = self._compute(expression)
        if isinstance(expression, Held | Compound):
            own = expression.layout
            if isinstance(expression, Reduction):
                own = Layout(*(None if span in expression.reduced else span for span in own))
            if own.crosses(self.layout):
                self.sections.apply("transpose", register)
        if self.uses[expression]:
            self.kept[expression] = register
        return register

    def _compute(self, expression: Expression) -> SSAValue:
        sections, build = self.sections, self.sections.builder
        match expression:
            case Number():
                return sections.apply("fill", sections.register(), expression.value)
            case Positions(span):
                first = build.plus(sections.runs[span].first, build.times(self.at[span], EDGE))
                way = _WAYS[self.layout.index(span)]
                return sections.apply(f"iota_{way}", sections.register(), first)
            case Held(buffer, layout, read):
                register = sections.register()
                build.add(tt.CopyOp(buffer, sections.index(layout, self.at), register))
                for way, span in zip(_WAYS, layout, strict=True):
                    if read and span is None:
                        sections.apply(f"spread_{way}", register)
                return register
            case Product(layout, left, right, addend):
                register = sections.evaluate(addend, layout, self.at)
                sections.multiply(left, right, self.at, register)
                return register
            case Reduction():
                return self._reduce(expression)
        assert isinstance(expression, Call)
        return self._call(expression)

    def _call(self, call: Call) -> SSAValue:
        sections = self.sections
        order = sorted(dict.fromkeys(call.operands), key=lambda operand: -operand.registers)
        registers = {operand: self.value(operand) for operand in order}
        self.uses.subtract(operand for operand in order if self.uses[operand])
        spent = [registers[operand] for operand in call.operands if not self.uses[operand]]
        sources = [registers[operand] for operand in call.operands]
        target = spent[0] if spent else sections.register()
        if FUNCTIONS[call.function].is_in_place:
            if not spent:
                sections.apply("move", target, *sources)
            sources = []
        scalars = [] if call.scalar is None else [call.scalar]
        return sections.apply(call.function, target, *sources, *scalars)

    def _reduce(self, reduction: Reduction) -> SSAValue:
        """Tiles merge element by element, which leaves one to reduce within itself."""
        sections, layout, monoid = self.sections, reduction.layout, reduction.monoid
        spans, identity = [s for s in layout if s in reduction.reduced], _IDENTITIES[monoid]
        total = None
        if any(sections.count(span) != 1 for span in spans):
            total = sections.apply("fill", sections.register(), identity)
        with sections.tiles(*spans) as along:
            at = {**self.at, **along}
            part = sections.evaluate(reduction.operand, layout, at)
            sections.mask(part, layout, at, spans, identity)
            total = sections.apply(monoid, total, total, part) if total else part
        for span in spans:
            sections.apply(f"{monoid}_{_WAYS[layout.index(span)]}", total)
        return total
