"""Rewrite each loop that updates a state linearly as a `graph.scan`.

`tokens` does the body for all tokens at once, and `algebra` finds the class in that. A chunk then
goes in `steps` or by `products`, and `strips` puts the scan between its sources and its stores.
"""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace

from xdsl.dialects import scf
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.function import memories_written, memory_of
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.limits import MAX_EXTENT
from ..base import FALLBACK, FunctionPass, is_over_chunks, is_redone, note, symbols_around
from ..cleanup import erase_repeats, erase_unused
from ..form import Form
from ..machines import Recurrences, machine_of
from ..reaches import is_from, most_trips
from . import stages
from .rewriting import Rewriting
from .tokens import Outside

_FEW_TOKENS, _LEAST_STRIP, _WIDEST_STRIP = 8, 8, 2**12


def _goes_through_tokens(loop: scf.ForOp) -> bool:
    """A loop over chunks, or within one, is what a scan has become."""
    counts = [n.number for n in most_trips(loop)]
    is_bounded = any(n is not None and (n <= _FEW_TOKENS or counts[0] is None) for n in counts)
    around: Operation | None = loop
    while around and not isinstance(around, graph.ChunkedOp):
        around = around.parent_op()
    return not (is_bounded or is_over_chunks(loop) or is_redone(loop) or around)


def carried_shapes(loop: scf.ForOp) -> list[tuple[graph.Extent, ...]]:
    """Those of the floats that a loop hands from each iteration to the next."""
    written, readers = memories_written(loop), graph.LoadOp | graph.ReadOp
    whole = (
        op.operands[0] for op in loop.walk() if isinstance(op, readers) and not op.operands[1:]
    )
    kinds = [
        graph.tensor_type(each)
        for each in dict.fromkeys(whole)
        if memory_of(each) in written and not is_from(graph.root_of(each), loop)
    ]
    return [kind.shape for kind in kinds if kind.element in FLOAT_TYPES]


def active_in_a_branch(loop: scf.ForOp, active: Container[SSAValue]) -> Operation | None:
    """A scan computes both arms, and going back a cotangent of 0 would meet the other's NaN."""
    branches = (op for op in loop.walk() if isinstance(op, scf.IfOp))
    moves = graph.AllocOp | graph.LoadOp | graph.ReadOp | graph.ViewOp
    ops = (op for branch in branches for op in branch.walk() if not isinstance(op, moves))
    return next((op for op in ops if any(each in active for each in op.results)), None)


def find_recurrences(
    function: FuncOp,
    choices: Recurrences,
    is_forced: bool = False,
    active: Container[SSAValue] = (),
) -> set[str]:
    """`active` has the values that a gradient will go back through.

    Gives the chunks' symbols of the new scans that hide a value with a factor of 0, on the way
    forward or back, and so would spread a NaN.
    """
    loops = [op for op in function.walk(region_first=True) if isinstance(op, scf.ForOp)]
    symbols, forms = set[str](), list[stages.Form]()
    for loop in loops:
        if not (shapes := carried_shapes(loop)) or not _goes_through_tokens(loop):
            continue
        symbols = symbols or symbols_around(function)
        try:
            if op := active_in_a_branch(loop, active):
                raise Outside(op, "its gradient must leave out the tokens that skip this branch")
            with Rewriting(loop, choices, symbols) as rewriting:
                forms += rewriting.run(is_forced)
        except Outside as outside:
            if any(shapes):
                cause = f"a loop goes token by token, and is no scan, since {outside.cause}"
                note(outside.op, cause, FALLBACK)
    if forms:
        erase_repeats(function)
        erase_unused(function)
    return {form.symbol for form in forms if form.hides_by_zeros}


@dataclass(frozen=True)
class FindRecurrences(FunctionPass):
    """Rewrite each loop that updates a state by gates, rank-one terms and writes as a scan."""

    name = "find-recurrences"

    target: str = "c"
    form: Form | None = None
    """With `parallel`, a short loop that carries only numbers is rewritten too."""
    chunk: int | None = None
    products: bool | None = None
    """Whether a chunk is matrix products where it can be. By default the target decides."""
    strip: int | None = None
    """The bytes of one row of a strip of the state."""

    def run(self, function: FuncOp) -> None:
        choices = machine_of(self.target).recurrences
        if not choices or any(tile.kernels(function)):
            return
        if self.products is not None:
            choices = replace(choices, prefers_products=self.products)
        if self.strip is not None:
            choices = replace(
                choices, strip_bytes=min(max(self.strip, _LEAST_STRIP), _WIDEST_STRIP)
            )
        if self.chunk and 0 < self.chunk <= MAX_EXTENT:
            choices = replace(choices, product_chunk=self.chunk, step_chunk=self.chunk)
        find_recurrences(function, choices, is_forced=self.form == "parallel")
