"""The removal of ops that are unused or repeated."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.traits import IsTerminator

from ..dialects import graph, tile
from ..dialects.effects import memories_read, only_computes
from ..dialects.function import memories_written
from ..dialects.nesting import inner_blocks, inner_ops

_CONTROL = (scf.IfOp, scf.ForOp, graph.ParallelOp, tile.KernelOp)


def _is_unused(op: Operation) -> bool:
    if isinstance(op, _CONTROL):
        inner = inner_ops(op)
        return all(each.has_trait(IsTerminator) or isinstance(each, graph.BindOp) for each in inner)
    is_removable = only_computes(op) or isinstance(op, graph.ChunkedOp | graph.AllocOp)
    return is_removable and not any(result.uses for result in op.results)


def _writes_unread_buffer(op: Operation) -> bool:
    """Only a buffer with no views counts, since to write through one can fail its check."""
    if not isinstance(op, graph.StoreOp | graph.WriteOp):
        return False
    buffer = op.destination
    if not isinstance(buffer.owner, graph.AllocOp) or (
        isinstance(op, graph.WriteOp) and op.indices
    ):
        return False
    return all(isinstance(use.operation, graph.StoreOp | graph.WriteOp) for use in buffer.uses)


def erase_unused(around: Operation) -> None:
    for block in inner_blocks(around):
        for op in reversed(list(block.ops)):
            if op.regions:
                erase_unused(op)
            if _is_unused(op) or _writes_unread_buffer(op):
                Rewriter.erase_op(op, safe_erase=False)


def _fingerprint(op: Operation, inner: dict[SSAValue, int]) -> Hashable:
    """Equal for ops that compute the same. xDSL's own CSE overlooks the types inside regions."""
    operands = tuple(inner.get(operand, operand) for operand in op.operands)
    regions: list[Hashable] = []
    for region in op.regions:
        inner.update({value: len(inner) + value.index for value in region.block.args})
        regions.append(tuple(_fingerprint(each, inner) for each in region.block.ops))
    inner.update({value: len(inner) + value.index for value in op.results})
    properties = frozenset(op.properties.items())
    return op.name, operands, properties, tuple(op.result_types), tuple(regions)


def _shares_a_kernel(op: Operation) -> bool:
    """Such ops are known by their order, so none can be left out."""
    before = op.prev_op
    while isinstance(op, graph.IndexedOp) and isinstance(before, graph.StoreOp):
        before = before.prev_op
    ops = (each for each in (op, before) if isinstance(each, graph.IndexedOp))
    return any(each.schedule.place is graph.Place.JOINED for each in ops)


def _erase_repeats(
    block: Block, outer: ChainMap[Hashable, Operation], versions: dict[object, Operation]
) -> None:
    """`versions` has the last op that wrote each memory, which is a part of its readers' keys."""
    known = outer.new_child()
    for op in list(block.ops):
        if only_computes(op) and not _shares_a_kernel(op):
            read = frozenset((memory, versions.get(memory)) for memory in memories_read(op))
            earlier = known.setdefault((_fingerprint(op, {}), read), op)
            if earlier is not op:
                Rewriter.replace_op(op, [], earlier.results)
            elif isinstance(op, graph.FoldOp):
                erase_repeats(op)
            continue
        written = dict.fromkeys(memories_written(op), op)
        for inner in inner_blocks(op):
            versions |= written
            _erase_repeats(inner, known, versions)
        versions |= written


def erase_repeats(around: Operation) -> None:
    """Replace each op by an equal one before it, unless memory that they read changes between."""
    for block in inner_blocks(around):
        _erase_repeats(block, ChainMap(), {})
