"""What the forward keeps for the backward: the reductions that are no larger than an argument."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.graph import Cut, Extent, TensorType, tensor_type
from ...dialects.nesting import inner_blocks
from ..base import tensor_ops
from ..comparisons import compared_with_a_window
from ..reaches import are_apart, touch, touches
from .activity import is_float
from .liveness import statements
from .parameters import Parameters

_DEAR = (
    *(graph.ReduceOp, graph.ContractOp, graph.FoldOp, graph.ScanOp),
    *(graph.CumulativeOp, graph.ArgsortOp),
)


def _axes(tensor: SSAValue) -> Counter[Extent]:
    return Counter(extent for extent in tensor_type(tensor).shape if extent != 1)


class Windows:
    """The function's arguments of floats, and its views of them."""

    def __init__(self, function: FuncOp) -> None:
        self.arguments = list(filter(is_float, function.args))
        views = (op for op in statements(function) if isinstance(op, graph.ViewOp))
        self.views = [op for op in views if graph.root_of(op.result) in self.arguments]
        tensors = (*self.arguments, *(op.result for op in self.views))
        self._shapes = list({tensor_type(x).shape: _axes(x) for x in tensors}.values())

    def is_pairs(self, tensor: SSAValue) -> bool:
        own = _axes(tensor)
        return own.total() > 1 and not any(own <= each for each in self._shapes)

    def holds(self, tensor: SSAValue, loops: list[graph.ParallelOp]) -> bool:
        """Whether one argument has room for this tensor of each iteration."""
        if not loops:
            return any(_axes(tensor) <= _axes(each) for each in self.arguments)
        views = (op for op in self.views if _axes(tensor) <= _axes(op.result))
        return any(
            all(loop.is_ancestor(op) and are_apart([touch(op, op.result)], loop) for loop in loops)
            for op in views
        )


def _in_parallel_loops(
    around: Operation, loops: list[graph.ParallelOp]
) -> Iterator[tuple[Operation, list[graph.ParallelOp]]]:
    for op in [op for block in inner_blocks(around) for op in block.ops]:
        yield op, loops
        if isinstance(op, graph.ParallelOp):
            yield from _in_parallel_loops(op, [*loops, op])


def save_reductions(function: FuncOp) -> None:
    """Store each to a new argument. Those that the backward turns out not to read are dropped."""
    windows, parameters = Windows(function), Parameters(function)
    known = {extent for each in function.args for extent in tensor_type(each).shape}
    for op, loops in _in_parallel_loops(function, []):
        for value in op.results if isinstance(op, _DEAR) else ():
            shape, element = tensor_type(value).data
            whole = (*(loop.extent for loop in loops), *shape)
            is_sized = all(isinstance(extent, int) or extent in known for extent in whole)
            if is_sized and value.uses and windows.holds(value, loops):
                name = f"saved_{value.name_hint}" if value.name_hint else "saved"
                memory, ops = parameters.add(TensorType.of(whole, element), name, True), []
                if loops:
                    cuts = [*(Cut(loop.body.block.args[0]) for loop in loops), *[None] * len(shape)]
                    ops.append(view := graph.ViewOp(memory, cuts))
                    memory = view.result
                ops.append(graph.StoreOp(value, memory))
                for each in ops:
                    each.location = op.location
                Rewriter.insert_op(ops, InsertPoint.after(op))
    parameters.commit()


def read_back(function: FuncOp, kept: Sequence[SSAValue]) -> None:
    """What is stored to these arguments is in them already. The earlier ones are preferred."""
    order: dict[Operation | None, int] = {op: n for n, op in enumerate(statements(function))}
    pairs = filter(Windows(function).is_pairs, (op.results[0] for op in tensor_ops(function)))
    exact = set[SSAValue]().union(*map(compared_with_a_window, pairs))
    for store in (each.op for argument in kept for each in touches(argument)):
        if isinstance(store, graph.StoreOp) and (block := store.parent):
            is_computed = isinstance(store.value.owner, graph.IndexedOp | graph.Movement)
            for use in list(store.value.uses) if is_computed and store.value not in exact else ():
                if order.get(block.find_ancestor_op_in_block(use.operation), -1) > order[store]:
                    use.operation.operands[use.index] = store.memory
