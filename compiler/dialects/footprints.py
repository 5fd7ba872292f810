"""Sliding windows of a padded tensor. Their tile needs only the box that they cover together."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from xdsl.ir import SSAValue

from . import graph, tile
from .graph import ELEMENT_BYTES, Affine


class Side(NamedTuple):
    """Of the box, along one axis of the source."""

    steps: dict[SSAValue, int]
    """Of the spans that are longer than 1."""

    @property
    def reach(self) -> int:
        return 1 + sum(step * (tile.span_of(x).size - 1) for x, step in self.steps.items())


def slides_evenly(op: graph.GatherOp | tile.GatherOp) -> bool:
    """Whether some indices add up along one axis, and each goes forward along just one."""
    if op.inputs or ELEMENT_BYTES[graph.tensor_type(op.source).element] == 1:
        return False
    subscripts: list[Affine] = op.subscripts
    steps = [each.factor(x).number or 0 for each in subscripts for x in each.variables]
    count = len(op.kept if isinstance(op, graph.GatherOp) else op.spans)
    is_once = len({x for each in subscripts for x in each.variables}) == len(steps) == count
    return is_once and min(steps, default=0) > 0 and any(x.variables[1:] for x in subscripts)


def footprint(value: SSAValue) -> list[Side] | None:
    """For a padded gather's tile, unless its windows lie so far apart that the box is larger."""
    op = value.owner
    if not isinstance(op, tile.GatherOp) or not op.padded or not slides_evenly(op):
        return None
    sides = [
        Side({x: each.factor(x).number or 0 for x in each.variables if tile.span_of(x).size > 1})
        for each in op.subscripts
    ]
    box = prod(side.reach for side in sides)
    elements = prod(tile.span_of(span).size for span in op.spans)
    return sides if any(len(side.steps) > 1 for side in sides) and box <= 2 * elements else None
