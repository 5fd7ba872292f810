"""Building what takes an op's place: a chain of tensor ops, or nested loops."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, UnitAttr
from xdsl.ir import Block, Operation, Region, SSAValue

from ..dialects import graph
from ..dialects.graph import (
    Access,
    Cut,
    IndexedOp,
    Indices,
    MapOp,
    Place,
    Schedule,
    TensorType,
    tensor_type,
)
from ..dialects.graph.arithmetic import extent_value as index
from ..dialects.graph.scalar import Formula, attach


class GraphBuilder:
    """Collects new graph ops in order."""

    def __init__(self) -> None:
        self.ops: list[Operation] = []

    def add(self, name: str, op: IndexedOp) -> Access:
        self.ops.append(op)
        op.result.value.name_hint = name
        return op.result

    def map(
        self, name: str, formula: Formula, *operands: Access, indices: Indices | None = None
    ) -> Access:
        """By default the result has the indices of all operands, the largest's first."""
        if indices is None:
            largest_first = sorted(operands, key=lambda operand: -len(operand.indices))
            indices = tuple(dict.fromkeys(i for operand in largest_first for i in operand.indices))
        return self.add(name, MapOp(operands, indices, formula))


def spread_schedule(ops: Sequence[Operation], schedule: Schedule) -> None:
    """Give one expression's schedule to the chain of ops that computes it."""
    for op in ops:
        assert isinstance(op, IndexedOp)
        own = op.kept + op.reduced
        loops = schedule.loops and tuple(loop for loop in schedule.loops if loop.index in own)
        place = schedule.place if op is ops[-1] else schedule.place and Place.FUSED
        op.set_schedule(Schedule(place, loops=loops))


def ceil_div(size: SSAValue | Operation, step: SSAValue | Operation) -> Operation:
    return arith.FloorDivSIOp(arith.SubiOp(arith.AddiOp(size, step), index(1)), step)


def counting_loop(stop: SSAValue, body: Block, start: SSAValue | None = None) -> scf.ForOp:
    body.add_op(scf.YieldOp())
    return scf.ForOp(start or index(0), stop, index(1), [], Region(body))


class BlockBuilder:
    def __init__(self) -> None:
        self.block = Block()

    def add(self, thing: Operation | SSAValue, name: str | None = None) -> SSAValue:
        """Append an op, after those of its operands' ops that are in no block yet."""
        value = SSAValue.get(thing)
        attach(value.owner, self.block)
        value.name_hint = name
        return value

    def counting(
        self, stop: SSAValue, name: str, start: SSAValue | None = None
    ) -> AbstractContextManager[SSAValue]:
        return self._loop(lambda body: counting_loop(stop, body, start), name)

    def parallel(self, extent: graph.Extent, name: str) -> AbstractContextManager[SSAValue]:
        return self._loop(lambda body: graph.ParallelOp(extent, Region(body)), name)

    @contextmanager
    def only_if(self, condition: SSAValue | Operation, *marks: str) -> Iterator[None]:
        holds = self.add(condition)
        outer, self.block = self.block, Block()
        yield
        body, self.block = self.block, outer
        body.add_op(scf.YieldOp())
        outer.add_op(branch := scf.IfOp(holds, [], Region(body)))
        branch.attributes.update(dict.fromkeys(marks, UnitAttr()))

    @contextmanager
    def _loop(self, make: Callable[[Block], Operation], name: str) -> Iterator[SSAValue]:
        outer, self.block = self.block, Block(arg_types=[IndexType()])
        self.block.args[0].name_hint = name
        yield self.block.args[0]
        body, self.block = self.block, outer
        attach(make(body), outer)


class BufferBuilder(BlockBuilder):
    def allocate(self, like: Sequence[SSAValue], *leading: graph.Extent) -> list[SSAValue]:
        types = [TensorType.of((*leading, *t.shape), t.element) for t in map(tensor_type, like)]
        return [self.add(graph.AllocOp(t), x.name_hint) for t, x in zip(types, like, strict=True)]

    def load(self, buffers: Sequence[SSAValue]) -> list[SSAValue]:
        return [self.add(graph.LoadOp(buffer), buffer.name_hint) for buffer in buffers]

    def store(self, values: Sequence[SSAValue], buffers: Sequence[SSAValue]) -> None:
        self.block.add_ops(list(map(graph.StoreOp, values, buffers)))

    def rows(self, buffers: Sequence[SSAValue], row: SSAValue) -> list[SSAValue]:
        cuts = ([Cut(row), *[None] * (len(tensor_type(b).shape) - 1)] for b in buffers)
        return [self.add(graph.ViewOp(*view)) for view in zip(buffers, cuts, strict=True)]
