"""The runs of a long loop, set aside in variables. A call compiles the levels that it reaches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext

from xdsl.dialects.builtin import i64

from ...dialects import tile
from .scalars import number, typed
from .text import dtype_of
from .tiles import Tile, TilePrinter


class Levels:
    def __init__(
        self,
        printer: TilePrinter,
        loop: tile.ForOp,
        runs: tile.Runs,
        exceeds: Callable[[int], str | None],
    ) -> None:
        """Print what goes before the loop. `exceeds` names the constant, if the host has one,
        that says whether the loop has more than so many iterations."""
        self.printer, self.loop, self.runs = printer, loop, runs
        self.periods = [runs.length * 16**height for height in range(runs.levels)]
        self.reached = [exceeds(period) for period in self.periods]
        self.out, names = printer.out, printer.names
        self.carried = [printer.tiles[each] for each in loop.carried]
        self.done = names.fresh(f"{names[loop.span]}_done")
        self.aside = [
            [Tile(names.fresh(f"{each.name}_aside"), each.axes) for each in self.carried]
            for _ in range(runs.levels)
        ]
        for height, level in enumerate(self.aside):
            with self._if_reached(height):
                if not height:
                    self.out.line(f"{self.done} = {typed(0, i64)}")
                self._clear(level)

    def _if_reached(self, height: int) -> AbstractContextManager[None]:
        flag = self.reached[height]
        return self.out.block(f"if {flag}:") if flag else nullcontext()

    def _clear(self, summary: Sequence[Tile]) -> None:
        elements = map(tile.element, self.loop.carried)
        for held, start, element in zip(summary, self.runs.identities, elements, strict=True):
            fill = f"{number(start, element)}, {dtype_of(element)}"
            self.out.line(f"{held.name} = tl.full({self.printer.spans.shape(held.axes)}, {fill})")

    def _merge(self, earlier: Sequence[Tile], later: Sequence[Tile], to: Sequence[Tile]) -> None:
        printer, block = self.printer, self.runs.merge
        printer.tiles.update(zip(block.args, [*earlier, *later], strict=True))
        for op in block.ops:
            if isinstance(op, tile.MapOp):
                printer.names[op.result] = printer.names.fresh(op.result.name_hint)
                printer.map(op)
        pairs = zip(self.loop.updates(block), to, strict=True)
        merged = [printer.aligned(new, home.axes) for (_, new), home in pairs]
        self.out.line(f"{', '.join(home.name for home in to)} = {', '.join(merged)}")

    def count(self) -> None:
        """At the end of an iteration."""
        with ExitStack() as branches:
            for height, level in enumerate(self.aside):
                branches.enter_context(self._if_reached(height))
                if not height:
                    self.out.line(f"{self.done} += 1")
                below = self.aside[height - 1] if height else self.carried
                is_full = f"{self.done} % {self.periods[height]} == 0"
                branches.enter_context(self.out.block(f"if {is_full}:"))
                self._merge(level, below, level)
                self._clear(below)

    def total(self) -> None:
        for height, level in enumerate(self.aside):
            with self._if_reached(height):
                self._merge(level, self.carried, self.carried)
