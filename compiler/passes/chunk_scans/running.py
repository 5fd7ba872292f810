"""The state of a scan, as it goes from chunk to chunk in buffers."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.formulas import remainder
from ..builders import BufferBuilder

RUN, _LEVELS = 16, 4

Values = Sequence[SSAValue]
Merge = Callable[[Values, Values], Values]
"""From a state or a summary, and the summary that follows it."""

_modulo = remainder(arith.FloorDivSIOp)


class Running:
    """`buffers` have the first state, and after `finish` the last."""

    def __init__(self, builder: BufferBuilder, buffers: Values, advance: Merge) -> None:
        self.builder, self.buffers, self.advance = builder, buffers, advance

    def state(self) -> Values:
        return self.builder.load(self.buffers)

    def take(self, summary: Values, number: SSAValue) -> None:
        """The summary of the chunk with this number."""
        self.builder.store(self.advance(self.state(), summary), self.buffers)

    def finish(self) -> None: ...


class InLevels(Running):
    """Keeps rounding errors from adding up, as the runs of a `tile.for` do.

    Summaries are merged in runs, and runs are set aside in levels, like the digits of their count.
    The state is worked out anew from those, so it comes of few steps however long the axis is.
    """

    def __init__(
        self,
        builder: BufferBuilder,
        buffers: Values,
        advance: Merge,
        merge: Merge,
        identity: Values,
    ) -> None:
        super().__init__(builder, buffers, advance)
        self.merge, self.identity = merge, identity
        self.before_run, self.run = builder.allocate(buffers), builder.allocate(identity)
        self.aside = builder.allocate(identity, _LEVELS)
        self._start_run()

    def _start_run(self) -> None:
        self.builder.store(self.builder.load(self.buffers), self.before_run)
        self.builder.store(self.identity, self.run)

    def state(self) -> Values:
        return self.advance(self.builder.load(self.before_run), self.builder.load(self.run))

    def _unit(self, level: SSAValue) -> SSAValue:
        """The runs that one entry of a level stands for."""
        unit = index(1)
        for height in range(1, _LEVELS):
            unit = arith.SelectOp(
                arith.CmpiOp(level, index(height), "eq"), index(RUN**height), unit
            )
        return self.builder.add(unit, "unit")

    def _holds_any(self, level: SSAValue, runs: SSAValue | Operation) -> Operation:
        entries = arith.FloorDivSIOp(runs, self._unit(level))
        is_top = arith.CmpiOp(level, index(_LEVELS - 1), "eq")
        digit = arith.SelectOp(is_top, entries, _modulo(entries, index(RUN)))
        return arith.CmpiOp(digit, index(0), "ne")

    def take(self, summary: Values, number: SSAValue) -> None:
        builder = self.builder
        builder.store(self.merge(builder.load(self.run), summary), self.run)
        done = builder.add(arith.AddiOp(number, index(1)), "done")
        with builder.only_if(arith.CmpiOp(_modulo(done, index(RUN)), index(0), "eq")):
            runs = builder.add(arith.FloorDivSIOp(done, index(RUN)), "runs")
            with builder.counting(index(_LEVELS), "level") as level:
                is_reached = arith.CmpiOp(_modulo(runs, self._unit(level)), index(0), "eq")
                with builder.only_if(is_reached):
                    aside = builder.rows(self.aside, level)
                    with builder.only_if(self._holds_any(level, arith.SubiOp(runs, index(1)))):
                        merged = self.merge(builder.load(aside), builder.load(self.run))
                        builder.store(merged, self.run)
                    builder.store(builder.load(self.run), aside)
            self._start_run()
            with builder.counting(index(_LEVELS), "depth") as depth:
                level = builder.add(arith.SubiOp(index(_LEVELS - 1), depth), "level")
                with builder.only_if(self._holds_any(level, runs)):
                    aside = builder.load(builder.rows(self.aside, level))
                    builder.store(
                        self.advance(builder.load(self.before_run), aside), self.before_run
                    )

    def finish(self) -> None:
        self.builder.store(self.state(), self.buffers)
