"""Going back through a block's ops.

To go back through a loop or a branch, its body runs again and is then swept. Only what it
overwrites in memory is taped, so no value that is made inside it is kept.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from xdsl.dialects import arith, scf
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import IsTerminator

from ...dialects import graph
from ...dialects.effects import memories_read
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.memory import Writes
from ..base import fresh_name, symbols_around
from ..machines import Machine
from ..reaches import is_from, is_read
from . import tapes
from .cotangents import Cotangents, home_of
from .liveness import CONTROL
from .saving import Windows
from .steps import pull_back, unwrite
from .symmetries import Symmetries
from .tapes import Copier, Tape


def nest_of(loop: graph.ParallelOp) -> list[graph.ParallelOp]:
    """It, and the parallel loops that are all of its body."""
    first = loop.body.block.first_op
    if isinstance(first, graph.ParallelOp) and first.next_op is None:
        return [loop, *nest_of(first)]
    return [loop]


def _roots_written(op: Operation) -> set[SSAValue]:
    roots = (graph.root_of(each.destination) for each in op.walk() if isinstance(each, Writes))
    return {root for root in roots if not is_from(root, op)}


def _statements(block: Block) -> list[Operation]:
    return [op for op in block.ops if not op.has_trait(IsTerminator)]


class Sweep(Cotangents, Copier):
    def __init__(self, function: FuncOp, active: set[SSAValue], machine: Machine) -> None:
        super().__init__(active, machine)
        self.symbols, self.is_pairs = symbols_around(function), Windows(function).is_pairs
        self.here, self.result = function.body.block, Block()
        """`result` gets the sweep of the function's own block."""
        self.targets[self.here] = self.result
        self.seeds: dict[SSAValue, SSAValue] = {}
        """The outputs' cotangents. They need no shadow, being written once and never read."""
        self.written_once: set[SSAValue] = set()
        self.repeated: set[Operation] = set()
        """The copies of the program's own ops."""
        self.nests: list[list[graph.ParallelOp]] = []
        """The parallel loops that go back through others, inner ones first."""

    def _has_cotangent(self, root: SSAValue) -> bool:
        """From inside a loop, an op that stands earlier may still give it one."""
        is_known = root in self.seeds or root in self.shadows
        is_open = home_of(root) is not self.here and is_read(root)
        return root in self.active and (is_known or is_open)

    def _matters(self, op: Operation) -> bool:
        roots = _roots_written(op) & self.active
        has_cotangent = (x in self.seeds or x in self.shadows or is_read(x) for x in roots)
        return any(each in self.active for each in op.results) or any(has_cotangent)

    def _cloned(self, body: Block, *arguments: SSAValue) -> list[Operation]:
        mapping: dict[SSAValue, SSAValue] = dict(zip(body.args, arguments, strict=True))
        ops = [op.clone(mapping) for op in _statements(body)]
        self.repeated.update(each for op in ops for each in op.walk())
        for marked in (self.active, self.written_once):
            marked.update([new for old, new in mapping.items() if old in marked])
        return ops

    def _reshape_loops(self) -> list[Operation]:
        """Gives the ops of the block, apart from those that change nothing."""
        idle: set[Operation] = set()
        for op in _statements(self.here):
            if isinstance(op, scf.WhileOp) and self._matters(op):
                idle.update(tapes.counted(op, self._cloned))
        for op in _statements(self.here):
            if isinstance(op, scf.ForOp) and self._matters(op) and tapes.wants_stretches(op):
                tapes.in_stretches(op)
        return [op for op in _statements(self.here) if op not in idle]

    def through_values(self, ops: Sequence[Operation], end: Operation) -> None:
        """Of the function's own block, as far as an op that reads their results."""
        symmetries = Symmetries([*ops, end], self.active, self.is_pairs)
        for op in reversed(ops):
            with self.writing_to(self.result, op):
                pull_back(self, op, symmetries)

    def through_block(self) -> None:
        """Each loop and branch finds the memory that it reads as it found it on the way forward."""
        ops, read = self._reshape_loops(), set[object]()
        swept = dict.fromkeys(filter(self._matters, ops))
        snapshots: dict[Operation, tuple[list[Tape], list[Tape]]] = {}
        for op in ops:
            own = memories_read(op) if isinstance(op, CONTROL) and op in swept else set()
            at_entry = set() if isinstance(op, scf.ForOp) else own
            kept = tapes.snapshot(op, read | at_entry) if read or at_entry else []
            before, after = ([x for x in kept if x.box.root in roots] for roots in (at_entry, read))
            snapshots[op] = before, after
            read |= own
        symmetries = Symmetries(list(swept), self.active, self.is_pairs)
        for op in reversed(ops):
            before, after = snapshots[op]
            with self.writing_to(self.targets[self.here], op):
                roots = list(filter(self._has_cotangent, _roots_written(op) if op in swept else ()))
                if isinstance(op, CONTROL) and roots:
                    self.exchange(before, is_restoring=True)
                    self._through_control(op)
                elif roots:
                    (root,) = roots
                    shadow = self.seeds.get(root) or self.shadow(root)
                    unwrite(self, op, shadow, clears=root not in self.written_once)
                elif op in swept and not isinstance(op, graph.AllocOp):
                    pull_back(self, op, symmetries)
                self.exchange(after, is_restoring=True)

    def _again(self, ops: list[Operation]) -> None:
        """Run copies of a body's ops, and go back through them."""
        outer, self.here = self.here, Block(ops)
        self.targets[self.here] = self.here
        self.through_block()
        Rewriter.inline_block(self.here, InsertPoint.at_end(self.block))
        self.here = outer

    def _through_control(self, op: Operation) -> None:
        if isinstance(op, graph.ParallelOp):
            self._through_parallel(nest_of(op))
        elif isinstance(op, scf.ForOp):
            self._through_loop(op)
        else:
            assert isinstance(op, scf.IfOp)
            outer, arms = self.block, list[Region]()
            for body in (block for region in op.regions for block in region.blocks):
                self.block = Block()
                self._again(self._cloned(body))
                self.block.add_op(scf.YieldOp())
                arms.append(Region(self.block))
            self.block = outer
            self.block.add_op(scf.IfOp(op.cond, [], arms[0], arms[1] if arms[1:] else None))

    def _through_parallel(self, nest: list[graph.ParallelOp]) -> None:
        """`sharing` mends it, where its iterations meet in a shadow."""
        positions = [loop.body.block.args[0] for loop in nest]
        with ExitStack() as loops:
            own = [
                loops.enter_context(self.parallel(loop.extent, position.name_hint or "i"))
                for loop, position in zip(nest, positions, strict=True)
            ]
            ops = self._cloned(nest[-1].body.block, own[-1])
            for old, new in zip(positions[:-1], own, strict=False):
                old.replace_uses_with_if(new, lambda use: not nest[0].is_ancestor(use.operation))
            self._again(ops)
        outermost = self.block.last_op
        assert isinstance(outermost, graph.ParallelOp)
        self.nests.append(nest_of(outermost)[: len(nest)])

    def _through_loop(self, loop: scf.ForOp) -> None:
        body, symbol = loop.body.block, fresh_name("steps", self.symbols)
        with self.counting(self.add(arith.SubiOp(loop.ub, loop.lb)), "back") as back:
            at = self.add(
                arith.SubiOp(arith.SubiOp(loop.ub, index(1)), back), body.args[0].name_hint
            )
            ops, row = self._cloned(body, at), self.add(arith.SubiOp(at, loop.lb), "row")
            kept = tapes.record(loop, symbol)
            scalars: dict[SSAValue, SSAValue] = {body.args[0]: at}
            self.exchange(kept, True, row, scalars)
            self._again(ops)
            self.exchange([each for each in kept if each.box.moves], True, row, scalars)
