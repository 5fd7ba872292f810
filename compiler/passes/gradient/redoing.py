"""A backward through the loops as written, for when the one through scans is not finite.

Going back through a scan, a cotangent of 0 meets values that the loop never multiplies by it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from contextlib import ExitStack
from functools import reduce

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.function import return_op
from ...dialects.graph import Cut, Extent, tensor_type
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.arithmetic import extent_value as index
from ..base import REDO, fresh_name, symbols_around
from ..builders import ceil_div
from ..expressions import Expressions, stamp
from ..find_recurrences.redoing import is_not_finite
from .activity import is_float
from .tapes import carried

_ROWS = 256
"""Of a gradient, that one worker looks at."""


def _bound_in(ops: Iterable[Operation]) -> set[str]:
    return {op.symbol.data for op in ops if isinstance(op, graph.BindOp)}


class _Watch(Expressions):
    """Raises one flag wherever it finds an infinity or a NaN."""

    def __init__(self, function: FuncOp, symbols: set[str]) -> None:
        super().__init__()
        self.symbols = symbols
        self.flag = self.add(graph.AllocOp(graph.TensorType.of((), i1)), "is_not_finite")
        self._set(False)
        Rewriter.inline_block(self.block, InsertPoint.at_start(function.body.block))
        self.block = Block()

    def _set(self, holds: bool) -> None:
        self.block.add_op(graph.WriteOp(self.flag, [], self.add(constant(holds, i1))))

    def insert_after(self, op: Operation) -> None:
        stamp(self.block, op)
        Rewriter.inline_block(self.block, InsertPoint.after(op))
        self.block = Block()

    def look_at(self, memories: Sequence[SSAValue]) -> None:
        if tests := [is_not_finite(self, each) for each in self.load(memories)]:
            with self.only_if(reduce(lambda a, b: self.add(arith.OrIOp(a, b)), tests)):
                self._set(True)

    def look_in_parallel(self, memories: Sequence[SSAValue], leading: Sequence[Extent]) -> None:
        """They have these extents and one more. A plain reduction would go to one worker."""
        *outer, rows = leading
        blocks, length = (fresh_name(stem, self.symbols) for stem in ("blocks", "rows"))
        self.block.add_op(graph.BindOp(blocks, self.add(ceil_div(index(rows), index(_ROWS)))))
        with ExitStack() as loops:
            *at, block = (loops.enter_context(self.parallel(n, "at")) for n in (*outer, blocks))
            first = self.add(arith.MuliOp(block, index(_ROWS)), "first")
            rest = self.add(arith.SubiOp(index(rows), first))
            self.block.add_op(graph.BindOp(length, rest, _ROWS))
            cuts = [*map(Cut, at), Cut.of(first, length), None]
            self.look_at([self.add(graph.ViewOp(each, cuts)) for each in memories])


def redo_if_not_finite(
    function: FuncOp, plain: FuncOp, gradients: int, chunks: Container[str]
) -> None:
    """Both write so many last arguments. `chunks` has the symbols of the scans that are in doubt.

    A scan's last state counts too, since a comparison may turn its outputs' NaN into a number.
    """
    block, shared = function.body.block, _bound_in(function.body.block.ops)
    new = _Watch(function, symbols_around(function) | symbols_around(plain))
    for loop in [op for op in function.walk() if isinstance(op, scf.ForOp)]:
        if any(symbol in chunks for symbol in _bound_in(loop.body.block.ops)):
            roots = dict.fromkeys(box.root for box in carried(loop))
            new.look_at([x for x in roots if is_float(x) and x.owner.parent is loop.parent])
            new.insert_after(loop)
    alike = defaultdict[tuple[Extent, ...], list[SSAValue]](list)
    for each in block.args[-gradients:]:
        alike[tensor_type(each).shape[:-1]].append(each)
    new.look_at(alike.pop((), []))
    for leading, memories in alike.items():
        new.look_in_parallel(memories, leading)
    last = return_op(function).prev_op
    assert last
    stamp(new.block, last)
    given: dict[SSAValue, SSAValue] = dict(zip(plain.args, block.args, strict=True))
    with new.only_if(graph.ReadOp(new.flag), REDO):
        ops = (op for op in list(plain.body.block.ops)[:-1] if not _bound_in([op]) & shared)
        new.block.add_ops([op.clone(given) for op in ops])
    Rewriter.inline_block(new.block, InsertPoint.after(last))
