"""Where a program compares a sum with a window of it, as in `s[i, i] >= max(s[i, :])`.

A window that is summed alone may round otherwise, and the comparison would then fail on equals.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from ..dialects import graph
from ..dialects.graph import Monoid
from ..dialects.graph.attributes import FLOAT_TYPES
from ..dialects.recursion import reachable
from .base import is_sum, users


class _Route(NamedTuple):
    """A tensor that has some of the sum's own digits."""

    value: SSAValue
    window: Operation | None = None
    """The last movement before any reduction."""
    is_reduced: bool = False


def _gives_floats(op: Operation) -> bool:
    kinds = op.result_types[:1]
    return any(isinstance(x, graph.TensorType) and x.element in FLOAT_TYPES for x in kinds)


def _onwards(route: _Route) -> Iterator[_Route]:
    for op in filter(_gives_floats, users(route.value)):
        if isinstance(op, graph.MapOp):
            yield route._replace(value=op.results[0])
        elif isinstance(op, graph.ReduceOp) and op.monoid in (Monoid.MAX, Monoid.MIN):
            yield route._replace(value=op.results[0], is_reduced=True)
        elif isinstance(op, graph.GatherOp | graph.Movement | graph.ViewOp):
            window = route.window if route.is_reduced else op
            yield route._replace(value=op.results[0], window=window)


def compared_with_a_window(total: SSAValue) -> set[SSAValue]:
    """If a sum is, all that maps, movement and extremes make of it. They must share its bits."""
    routes = list(reachable([_Route(total)], _onwards)) if is_sum(total) else []
    compared = defaultdict[Operation, list[_Route]](list)
    for route in routes:
        for op in users(route.value):
            if any(isinstance(each, arith.CmpfOp) for each in op.walk()):
                compared[op].append(route)
    is_at_risk = any(
        len({x.window for x in met}) > 1 and any(x.is_reduced or not x.window for x in met)
        for met in compared.values()
    )
    return {route.value for route in routes if is_at_risk}
