"""The stores that a scan's outputs end in, which move into its loop with all that leads to them."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from ...dialects import graph
from ...dialects.effects import is_pure, memories_read
from ...dialects.function import memories_written
from ...dialects.scope import free_symbols, free_values


def is_sliceable(op: object) -> bool:
    kinds = (graph.MapOp, graph.ReduceOp, graph.ContractOp, graph.GatherOp, graph.IotaOp)
    if not isinstance(op, kinds):
        return False
    return op.schedule.loops is None and op.schedule.place is None and is_pure(op)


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
        elif sliced and isinstance(op, graph.IndexedOp) and is_sliceable(op):
            if isinstance(op, graph.GatherOp) and op.source in axes:
                return None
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
