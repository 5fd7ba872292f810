"""A scatter, a sort or a running sum fills a buffer, which can be the memory that it ends in."""

from __future__ import annotations

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects import graph
from ...dialects.function import memories_written, memory_of
from ...dialects.graph.scalar import is_copy
from ..base import fusable_map


def _loaded(value: SSAValue) -> list[Operation]:
    """The load that a value is, and the copies in between, if nothing else reads any of them."""
    chain: list[Operation] = []
    while value.has_one_use():
        if isinstance(value.owner, graph.LoadOp):
            return [*chain, value.owner]
        op = fusable_map(value)
        if not op or not is_copy(op.body) or op.accesses[0].indices != op.kept:
            break
        chain, value = [*chain, op], op.inputs[0]
    return []


def store_back(old: SSAValue, new: SSAValue) -> graph.StoreOp | None:
    """The only use of a changed tensor, if that puts it where it was loaded from and still lies."""
    store, load = new.get_user_of_unique_use(), old.owner
    if not isinstance(store, graph.StoreOp) or not isinstance(load, graph.LoadOp):
        return None
    if load.operands[0] is not store.memory or not old.has_one_use():
        return None
    op = load.next_op
    while op and op is not store and memory_of(store.memory) not in memories_written(op):
        op = op.next_op
    return store if op is store and new.owner.parent is store.parent else None


def _is_last_use(load: Operation, function: FuncOp) -> bool:
    block, buffer = function.body.block, load.operands[0]
    users = {block.find_ancestor_op_in_block(use.operation) for use in buffer.uses}
    op: Operation | None = load
    while op and (op := op.next_op):
        if op in users:
            return False
    return load.parent is block and not any(isinstance(each, graph.ViewOp) for each in users)


def fill_in_place(function: FuncOp) -> None:
    """Only for an argument that nothing else touches, so that it can be written early."""
    for store in [op for op in function.body.ops if isinstance(op, graph.StoreOp)]:
        target, chain = store.memory, _loaded(store.value)
        if not chain or target not in function.args or not target.has_one_use():
            continue
        buffer = chain[-1].operands[0]
        is_alone = sum(memory_of(each) == memory_of(target) for each in function.args) == 1
        if not isinstance(alloc := buffer.owner, graph.AllocOp) or buffer.type != target.type:
            continue
        if is_alone and _is_last_use(chain[-1], function):
            for op in (store, *chain):
                Rewriter.erase_op(op)
            buffer.replace_all_uses_with(target)
            Rewriter.erase_op(alloc)
