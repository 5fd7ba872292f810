"""Building the folds whose operands' elements are summaries already, and are only merged."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Region

from .arithmetic import Monoid, NumberAttr
from .attributes import Indices, Loop, Schedule
from .fold import FoldOp, chunk_type
from .indexed import Access, result_type
from .ops import MapOp, ReduceOp
from .scalar import YieldOp


def _region(block: Block, ops: Sequence[MapOp | ReduceOp]) -> Region:
    for op in ops:
        op.result.value.name_hint = "summary"
    block.add_ops([*ops, YieldOp(*(op.result.value for op in ops))])
    return Region(block)


def elementwise_combine(
    sources: Sequence[Access], kept: Indices, bodies: Sequence[Region]
) -> Region:
    """Each scalar body takes all of the earlier summary, then the later, and gives one part."""
    block = Block(arg_types=[result_type(sources, kept, x.element) for x in sources] * 2)
    for half in block.args:
        half.name_hint = "earlier" if half.index < len(sources) else "later"
    halves = [Access(half, kept) for half in block.args]
    return _region(block, [MapOp(halves, kept, body.clone()) for body in bodies])


def element_fold(
    sources: Sequence[Access],
    axis: str,
    chunk: str,
    identities: Sequence[NumberAttr],
    combine: Region,
) -> FoldOp:
    """Each result has its source's other indices."""
    outputs = [tuple(index for index in source.indices if index != axis) for source in sources]
    block = Block(arg_types=[chunk_type(source, axis, chunk) for source in sources])
    # The maximum of one element is that element.
    elements = [
        ReduceOp(Monoid.MAX, Access(part, source.indices), kept)
        for part, source, kept in zip(block.args, sources, outputs, strict=True)
    ]
    fold = FoldOp(sources, outputs, axis, chunk, identities, _region(block, elements), combine)
    fold.each = UnitAttr()
    fold.set_schedule(Schedule(loops=(Loop(axis, 1),)))
    return fold
