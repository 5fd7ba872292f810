"""What is known before a kernel runs: which indices are in range, and what the others depend on."""

from __future__ import annotations

from xdsl.dialects import scf
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.function import is_writable
from ...dialects.graph.arithmetic import constant_value
from ...dialects.scope import definer
from ..faults import site_numbers


def _is_at_most(value: SSAValue, extent: graph.Extent) -> bool:
    if isinstance(op := value.owner, graph.ExtentOp):
        return op.symbol.data == extent
    number = constant_value(value)
    return isinstance(extent, int) and number is not None and number <= extent


def is_in_range(index: SSAValue, extent: graph.Extent) -> bool:
    op = definer(index)
    if (number := constant_value(index)) is not None:
        return isinstance(extent, int) and 0 <= number < extent
    if isinstance(op, tile.BoundOp | tile.IotaOp):
        return tile.span_of(op.span).extent == extent
    if isinstance(op, scf.ForOp):
        start = constant_value(op.lb)
        return start is not None and start >= 0 and _is_at_most(op.ub, extent)
    if isinstance(op, tile.BodyOp) and isinstance(index, BlockArgument):
        return is_in_range(op.inputs[index.index], extent)
    return False


def _deciders(op: Operation) -> list[SSAValue]:
    """The values that decide whether a check fails, or whether it is reached."""
    if isinstance(op, graph.ElementOp):
        return [*op.indices, *filter(None, [op.valid if isinstance(op, graph.ReadOp) else None])]
    return list(op.starts if isinstance(op, graph.ViewOp) else op.operands)


def indexing_arguments(function: FuncOp) -> list[int]:
    """The arguments whose contents can decide a check. If only sizes do, it is the empty list."""
    control = (graph.BindOp, scf.ForOp, scf.IfOp, scf.ConditionOp, tile.SkipOp)
    ops = [*site_numbers(function), *(op for op in function.walk() if isinstance(op, control))]
    pending = [value for op in ops for value in _deciders(op)]
    seen: set[SSAValue] = set()
    while pending:
        if (value := pending.pop()) in seen:
            continue
        seen.add(value)
        op = definer(value)
        if isinstance(value.type, graph.TensorType) and is_writable(value):
            return list(range(len(function.args)))
        if isinstance(op, tile.BodyOp) and isinstance(value, BlockArgument):
            pending.append(op.inputs[value.index])
        elif op and not isinstance(op, FuncOp) and not isinstance(value.type, tile.SpanType):
            ends = (region.block.last_op for region in op.regions if region.blocks)
            pending += [*op.operands, *(each for end in ends if end for each in end.operands)]
    return [value.index for value in function.args if value in seen]
