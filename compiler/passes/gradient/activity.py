"""Which values, and which memory, a change of the wanted inputs would change."""

from __future__ import annotations

from collections.abc import Container, Iterable

from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import graph
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.graph.memory import Writes
from ...dialects.recursion import reachable


def element_of(value: SSAValue) -> Attribute:
    return value.type.element if isinstance(value.type, graph.TensorType) else value.type


def is_float(value: SSAValue) -> bool:
    return element_of(value) in FLOAT_TYPES


def _changed_by(op: Operation) -> Iterable[SSAValue]:
    if isinstance(op, Writes):
        yield graph.root_of(op.destination)
    yield from op.results
    if isinstance(op, graph.YieldOp) and (parent := op.parent_op()):
        yield from _changed_by(parent)
    if isinstance(op, graph.IndexedOp | graph.ChunkedOp | graph.AtomicOp):
        yield from (value for region in op.regions for value in region.block.args)


def active_values(sources: Iterable[SSAValue], held: Container[SSAValue] = ()) -> set[SSAValue]:
    """Memory counts as a whole, and at all times."""

    def changed(value: SSAValue) -> Iterable[SSAValue]:
        found = (x for use in value.uses for x in _changed_by(use.operation))
        return (x for x in found if x not in held and is_float(x))

    return set(reachable(sources, changed))
