"""The only addition to an element of a shadow need not read it, nor need that be cleared."""

from __future__ import annotations

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.graph.formulas import converted, zero
from ...dialects.graph.indexed import by_default
from ...dialects.graph.memory import Writes
from ..expressions import stamp
from ..reaches import Touch, are_apart, covers, loops_around, touches
from .cotangents import Cotangents


def _sole_addition(new: Cotangents, shadow: SSAValue, fill: Operation) -> Touch | None:
    found = touches(shadow) if fill.parent else []
    writes = [each for each in found if isinstance(each.op, Writes) and each.op is not fill]
    if len(writes) != 1 or writes[0].op not in new.additions:
        return None
    loops = loops_around(writes[0].op, shadow)
    return writes[0] if all(are_apart(writes, loop) for loop in loops) else None


def _put_instead(new: Cotangents, op: Operation, value: SSAValue, root: SSAValue) -> None:
    assert isinstance(op, Writes)
    new.block, element = Block(), graph.tensor_type(root).element
    part = by_default(value) if isinstance(value.type, graph.TensorType) else value
    new.put(new.apply(lambda x: converted(x, element), part), new.mirrored(op.destination, root))
    stamp(new.block, op)
    Rewriter.inline_block(new.block, InsertPoint.before(op))


def overwrite_where_first(new: Cotangents) -> None:
    """Nor does a 16-bit gradient then need a shadow of f32."""
    for shadow, fill in new.fills.items():
        if not (found := _sole_addition(new, shadow, fill)):
            continue
        last = new.roundings.get(shadow)
        root = last.destination if isinstance(last, Writes) else shadow
        if not covers(found, shadow):
            _put_instead(new, fill, zero(graph.tensor_type(root).element), root)
        _put_instead(new, found.op, new.additions[found.op].term, root)
        for op in filter(None, (fill, found.op, last)):
            Rewriter.erase_op(op)
