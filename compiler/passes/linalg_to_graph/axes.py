"""Where the axes of a `tensor` op's result come from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from xdsl.dialects import tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase
from xdsl.ir import SSAValue

from ...dialects.assembly import require
from ...dialects.linalg import shape_of

Size = int | SSAValue
Group = tuple[Sequence[int], Sequence[int]]
"""Axes of a reshape's operand, and those of its result that hold the same elements."""


def mixed(numbers: Sequence[int], values: Sequence[SSAValue]) -> list[Size]:
    require(list(numbers).count(DYNAMIC_INDEX) == len(values), "expected one size for each ?")
    rest = iter(values)
    return [next(rest) if number == DYNAMIC_INDEX else number for number in numbers]


def by_axis(numbers: DenseArrayBase[Any], values: Sequence[SSAValue], of: SSAValue) -> list[Size]:
    require(len(numbers) == len(shape_of(of)), "expected one item for each axis")
    return mixed(numbers.get_values(), values)


def reassociation(op: tensor.CollapseShapeOp | tensor.ExpandShapeOp) -> list[Group]:
    is_merging = isinstance(op, tensor.CollapseShapeOp)
    few, many = sorted((op.src, op.result), key=lambda each: (each is op.src) == is_merging)
    listed: Any = op.reassociation
    groups = [[axis.value.data for axis in each] for each in listed]
    axes = [axis for each in groups for axis in each]
    is_whole = axes == [*range(len(shape_of(many)))] or not (groups or set(shape_of(many)) - {1})
    require(
        is_whole and all(groups) and len(groups) == len(shape_of(few)),
        "the groups must hold each axis once, in order",
    )
    return [(each, [n]) if is_merging else ([n], each) for n, each in enumerate(groups)]


class Window(NamedTuple):
    """What a slice takes along one axis of the whole."""

    start: Size
    size: Size
    step: Size
    axis: int | None
    """Of the part, which may lack those of size 1."""


def windows(op: tensor.ExtractSliceOp | tensor.InsertSliceOp) -> list[Window]:
    is_taken = isinstance(op, tensor.ExtractSliceOp)
    whole, part = (op.source, op.result) if is_taken else (op.dest, op.source)
    starts = by_axis(op.static_offsets, op.offsets, whole)
    sizes = by_axis(op.static_sizes, op.sizes, whole)
    steps = by_axis(op.static_strides, op.strides, whole)
    found, shape, axis = list[Window](), shape_of(part), 0
    for start, size, step in zip(starts, sizes, steps, strict=True):
        is_spare = len(sizes) - len(found) > len(shape) - axis
        is_dropped = is_spare and size == 1 and shape[axis : axis + 1] != (1,)
        found.append(Window(start, size, step, None if is_dropped else axis))
        axis += not is_dropped
    require(axis == len(shape), f"a {part.type} does not have these sizes")
    return found
