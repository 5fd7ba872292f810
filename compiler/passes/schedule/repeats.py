"""What it costs to compute a map again wherever it is read."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import arith, math
from xdsl.ir import Operation

from ...dialects.graph import GatherOp, IndexedOp, IotaOp, MapOp, Place
from ...dialects.graph.arithmetic import is_math_function
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.graph.scalar import has_reads, uniform_value

_FREE_DEPTH, _MOST_OPS = 4, 32
_SINGLE_STEPS = math.AbsFOp, math.FloorOp, math.CeilOp, math.FmaOp, math.SqrtOp


def is_free(op: object, depth: int = _FREE_DEPTH) -> bool:
    """Fills, positions and a few steps on those cost less to make again than to load."""
    if not isinstance(op, MapOp):
        return isinstance(op, IotaOp)
    if uniform_value(op.body) is not None:
        return True
    if not depth or op.result.element in FLOAT_TYPES or op.schedule.place is Place.KERNEL:
        return False
    operands = [value.owner for value, indices in op.accesses if indices]
    is_plain = bool(operands) and not has_reads(op.body)
    return is_plain and all(is_free(each, depth - 1) for each in operands)


class Work(NamedTuple):
    passes: int
    """Over the elements: one for each map and gather."""
    has_functions: bool
    divides: bool


def _is_function(op: Operation) -> bool:
    return is_math_function(op) and not isinstance(op, _SINGLE_STEPS)


def work_of(op: IndexedOp) -> Work:
    """Of a map, with the maps of its own rank that would be fused into it."""
    found = [op]
    for each in found:
        makers = (value.owner for value, indices in each.accesses if len(indices) >= len(op.kept))
        fused = (x for x in makers if isinstance(x, MapOp | GatherOp) and not x.schedule.place)
        is_open = isinstance(each, MapOp) and len(found) < _MOST_OPS
        found += [x for x in dict.fromkeys(fused) if is_open and x not in found and not is_free(x)]
    steps = [x for each in found for x in each.walk()]
    divides = any(isinstance(x, arith.DivfOp) for x in steps)
    return Work(len(found), any(map(_is_function, steps)), divides)
