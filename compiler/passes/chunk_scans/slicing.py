"""Moving a scan's producers and consumers into its loop, so that none is computed whole."""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import graph
from ...dialects.effects import is_pure, memories_read
from ...dialects.function import memories_written
from ...dialects.graph import Access, Cut, tensor_type
from ...dialects.graph.indexed import result_type
from ...dialects.scope import free_symbols, free_values


def _is_sliceable(op: object) -> bool:
    return (
        isinstance(op, graph.MapOp | graph.ReduceOp | graph.ContractOp)
        and op.schedule.loops is None
        and op.schedule.place is None
        and is_pure(op)
    )


@dataclass
class Slicer:
    """Builds, at the end of a block, one chunk of a tensor from chunks of its operands."""

    block: Block
    start: SSAValue
    chunk: str
    built: dict[tuple[SSAValue, int], SSAValue] = field(default_factory=dict)

    def slice(self, tensor: SSAValue, axis: int) -> SSAValue:
        if (tensor, axis) not in self.built:
            op = self._rebuild(tensor, axis)
            self.block.add_op(op)
            op.results[0].name_hint = tensor.name_hint
            self.built[tensor, axis] = op.results[0]
        return self.built[tensor, axis]

    def _rebuild(self, tensor: SSAValue, axis: int) -> Operation:
        op = tensor.owner
        if isinstance(op, graph.IotaOp):
            self.block.add_op(local := graph.IotaOp(self.chunk))
            return graph.MapOp([local.result], ("i",), lambda i: arith.AddiOp(i, self.start))
        if not _is_sliceable(op):
            rank, cut = len(tensor_type(tensor).shape), Cut(self.start, self.chunk)
            return graph.ViewOp(tensor, [cut if each == axis else None for each in range(rank)])
        assert isinstance(op, graph.IndexedOp)
        index = op.result.indices[axis]
        accesses = [
            Access(self.slice(value, indices.index(index)) if index in indices else value, indices)
            for value, indices in op.accesses
        ]
        return op.create(
            operands=[access.value for access in accesses],
            result_types=[result_type(accesses, op.result.indices, op.result.element)],
            properties=op.properties,
            regions=[region.clone() for region in op.regions],
        )


@dataclass
class Tail:
    """The stores that a scan's outputs end in, each with the axis that the scan goes along."""

    stores: dict[graph.StoreOp, int]
    followers: list[Operation]
    """What uses the last state before the last of the stores. It moves behind the loop."""


def find_tail(scan: graph.ScanOp, axes: dict[SSAValue, int]) -> Tail | None:
    """The tail, if each chunk of the outputs can go straight on to memory."""
    axes, stores = dict(axes), dict[graph.StoreOp, int]()
    after_state: set[SSAValue | str] = set(scan.outputs[scan.emitted_count :])
    followers: list[Operation] = []
    passed: list[Operation] = []
    waiting = sum(1 for value in axes for _ in value.uses)
    op = scan.next_op
    while waiting and op:
        passed.append(op)
        used = [*free_values(op), *free_symbols(op)]
        sliced = [value for value in op.operands if value in axes]
        if not after_state.isdisjoint(used):
            followers.append(op)
            after_state.update([op.symbol.data] if isinstance(op, graph.BindOp) else op.results)
        elif sliced and isinstance(op, graph.StoreOp) and op.memory not in axes:
            stores[op] = axes[op.value]
            waiting -= 1
        elif sliced and isinstance(op, graph.IndexedOp) and _is_sliceable(op):
            along = {indices[axes[value]] for value, indices in op.accesses if value in axes}
            if len(along) > 1 or not along <= set(op.kept):
                return None
            axes[op.result.value] = op.kept.index(along.pop())
            waiting += sum(1 for _ in op.result.value.uses) - len(sliced)
        op = op.next_op
    if waiting or not _may_delay([*stores, *followers], passed):
        return None
    return Tail(stores, followers)


def _may_delay(moved: list[Operation], passed: list[Operation]) -> bool:
    for op in moved:
        written, read = memories_written(op), memories_read(op)
        for other in (other for other in passed if other is not op):
            if (written | read) & memories_written(other) or written & memories_read(other):
                return False
    return True
