"""Dropping all that some memory does not need, loops and their writes included."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from xdsl.dialects import scf
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.traits import IsTerminator

from ...dialects import graph
from ...dialects.effects import memories_read
from ...dialects.graph.memory import Writes
from ...dialects.nesting import inner_ops
from ...dialects.scope import binding_of, definer, free_symbols, free_values, symbols_used

CONTROL = (scf.ForOp, scf.WhileOp, scf.IfOp, graph.ParallelOp)


def statements(around: Operation) -> Iterator[Operation]:
    """The ops that are in no scalar body and no fold."""
    for op in inner_ops(around):
        yield op
        yield from statements(op) if isinstance(op, CONTROL) else ()


def keep_only(
    function: FuncOp, results: Iterable[SSAValue], checks: Iterable[Operation] = ()
) -> None:
    """Other checks go too, for the forward has made them."""
    ops, writers = list(statements(function)), defaultdict[object, list[Operation]](list)
    bound = {op.symbol.data for op in ops if isinstance(op, graph.BindOp)}
    for op in ops:
        if isinstance(op, Writes):
            writers[graph.root_of(op.destination)].append(op)
    pending: list[Operation | None] = [op for each in results for op in writers.pop(each, ())]
    pending += checks
    live: set[Operation | None] = {function, None}
    while pending:
        if (op := pending.pop()) in live or op is None:
            continue
        live.add(op)
        if isinstance(op, CONTROL):
            values, symbols = op.operands, symbols_used(op)
            pending += [each for each in inner_ops(op) if each.has_trait(IsTerminator)]
        else:
            values, symbols = free_values(op), free_symbols(op)
            pending += [each for memory in memories_read(op) for each in writers.pop(memory, ())]
        pending += [op.parent_op(), *map(definer, values)]
        pending += [binding_of(symbol, op) for symbol in symbols if symbol in bound]
    for op in reversed(ops):
        if op not in live and op is not function.body.block.last_op:
            op.detach()
            op.erase(safe_erase=False)
