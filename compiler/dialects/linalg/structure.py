"""Every structured op as a `linalg.generic`: a map from its loops to each operand, and a body.

The maps are read from an op's name and properties, so that xDSL's own ops serve as well.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, DenseIntOrFPElementsAttr, TensorType, i1
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.utils.hints import isa

from ...errors import counted
from ..assembly import require
from ..limits import MAX_EXTENT
from .layouts import LAYOUTS, SLIDING, Layout


def shape_of(value: SSAValue) -> tuple[int, ...]:
    """A scalar has no axes."""
    return value.type.get_shape() if isinstance(value.type, TensorType) else ()


def element_of(value: SSAValue) -> Attribute:
    return value.type.element_type if isa(value.type, TensorType) else value.type


def _maps(loops: int, *operands: Iterable[int]) -> list[AffineMap]:
    return [AffineMap(loops, 0, tuple(map(AffineExpr.dimension, each))) for each in operands]


def _without(loops: int, dropped: Sequence[int]) -> list[int]:
    kept = [loop for loop in range(loops) if loop not in dropped]
    require(len(kept) + len(dropped) == loops, f"the dimensions must differ, and be below {loops}")
    return kept


def _steps(op: Operation, name: str, sliding: Sequence[str]) -> dict[str, int]:
    stated: Any = op.properties.get(name) or op.attributes.get(name)
    if stated is None:
        return dict.fromkeys(sliding, 1)
    problem = f"the {name} must be {counted(len(sliding), 'positive integer')}"
    is_listed = isinstance(stated, DenseIntOrFPElementsAttr)
    require(is_listed and stated.get_shape() == (len(sliding),), problem)
    steps = stated.get_values()
    require(all(isinstance(step, int) and 0 < step <= MAX_EXTENT for step in steps), problem)
    return dict(zip(sliding, cycle(steps)))


def _named_maps(op: Operation, layout: Layout) -> list[AffineMap]:
    letters = dict.fromkeys(layout.result + layout.other)
    loops: dict[str, AffineExpr] = {x: AffineExpr.dimension(n) for n, x in enumerate(letters)}
    sliding = [x for x in layout.source if x in SLIDING]
    strides, dilations = (_steps(op, name, sliding) for name in ("strides", "dilations"))
    read = loops | {x: loops[x] * strides[x] + loops[x.upper()] * dilations[x] for x in sliding}
    operands = (read, layout.source), (loops, layout.other), (loops, layout.result)
    return [AffineMap(len(loops), 0, tuple(at[x] for x in axes)) for at, axes in operands]


def indexing_maps(op: Operation) -> list[AffineMap]:
    properties: dict[str, Any] = op.properties
    if op.name in LAYOUTS:
        return _named_maps(op, LAYOUTS[op.name])
    if "indexing_maps" in properties:
        return [each.data for each in properties["indexing_maps"]]
    first, last = len(shape_of(op.operands[0])), len(shape_of(op.operands[-1]))
    match op.name:
        case "linalg.matmul":
            return _maps(3, (0, 2), (2, 1), (0, 1))
        case "linalg.batch_matmul":
            return _maps(4, (0, 1, 3), (0, 3, 2), (0, 1, 2))
        case "linalg.fill":
            return _maps(last, (), range(last))
        case "linalg.transpose":
            order = properties["permutation"].get_values()
            require(sorted(order) == [*range(first)], "the permutation must have each axis once")
            return _maps(first, range(first), order)
        case "linalg.broadcast":
            return _maps(last, _without(last, properties["dimensions"].get_values()), range(last))
        case _:
            require(op.name == "linalg.reduce", "not supported")
            require(op.results, "expected an output")
            kept, count = _without(first, properties["dimensions"].get_values()), len(op.results)
            return _maps(first, *[range(first)] * count, *[kept] * count)


def pooled(how: str, element: SSAValue, total: SSAValue) -> SSAValue:
    """`how` is the end of a pooling's name, such as `max_unsigned`."""
    merges: dict[str, tuple[Any, Any]] = {
        "sum": (arith.AddiOp, arith.AddfOp),
        "max": (arith.MaxSIOp, arith.MaximumfOp),
        "min": (arith.MinSIOp, arith.MinimumfOp),
        "max_unsigned": (arith.MaxUIOp, arith.MaximumfOp),
        "min_unsigned": (arith.MinUIOp, arith.MinimumfOp),
    }
    merge = (
        arith.OrIOp if (how, total.type) == ("sum", i1) else merges[how][isa(total.type, AnyFloat)]
    )
    return merge(total, element).result


def multiply_add(a: SSAValue, b: SSAValue, total: SSAValue) -> SSAValue:
    if total.type == i1:
        return arith.OrIOp(total, arith.AndIOp(a, b)).result
    if isa(total.type, AnyFloat):
        return arith.AddfOp(total, arith.MulfOp(a, b)).result
    return arith.AddiOp(total, arith.MuliOp(a, b)).result
