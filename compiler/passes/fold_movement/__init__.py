"""Movement costs no kernel: it becomes a gather, which sinks to memory and ends as a view."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from ...dialects.function import is_ein
from ..base import FunctionPass, rewrite, symbols_around
from ..cleanup import erase_repeats, erase_unused
from ..machines import machine_of
from ..sizes import Sizes
from .cumulatives import LowerCumulative
from .few_terms import UnrollFewTerms
from .gathers import AbsorbPositions, GatherAsView
from .in_place import fill_in_place
from .lowering import (
    AffineOperands,
    LowerComposite,
    LowerConcat,
    LowerPad,
    LowerReshape,
    LowerSlice,
    moves,
)
from .scatters import LowerScatter
from .sinking import Sinker
from .sorts import LowerArgsort


@dataclass(frozen=True)
class FoldMovement(FunctionPass):
    """Fold slices, pads, joins, reshapes and affine indices into what their readers load.

    Scatters and sorts become loops. With `unroll`, a reduction of a few terms becomes a map.
    """

    name = "fold-movement"

    target: str = "c"
    unroll: bool = False

    def run(self, function: FuncOp) -> None:
        if is_ein(function):
            return
        machine, sizes = machine_of(self.target), Sizes(function)
        if self.unroll:
            rewrite(function, UnrollFewTerms(machine, sizes))
        if not any(map(moves, function.walk())):
            return
        symbols = symbols_around(function)
        rewrite(
            function,
            *(LowerSlice(), LowerPad(machine, symbols), LowerConcat(machine, sizes)),
            *(LowerComposite(), AffineOperands(), LowerReshape(sizes, symbols)),
            *(LowerScatter(machine, sizes, symbols), LowerCumulative(machine, symbols)),
            LowerArgsort(self.target),
        )
        rewrite(function, AbsorbPositions())
        erase_unused(function)
        Sinker(function, sizes, machine).run()
        rewrite(function, GatherAsView())
        erase_repeats(function)
        erase_unused(function)
        fill_in_place(function)
