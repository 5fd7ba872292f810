"""`I.reduce` as a `graph.fold`, where its `combine` is arithmetic on single elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Region

from ....dialects import graph
from ....dialects.graph.arithmetic import NumberAttr, constant_value, number_attr
from ....dialects.graph.element_folds import element_fold, elementwise_combine
from ...common.dtypes import DType, Number
from ...common.formulas import element_of
from ...common.refusal import Refusal
from .. import pointwise
from ..builder import Builder
from ..definitions import FrontendError
from ..straightening import scalar_body
from ..values import Scalar, Tensor, leaves, map_leaves, with_leaves
from .reductions import in_dtype, settled, working_dtype

Combine = Callable[[Any, Any], Any]


def _start(b: Builder, identity: Any, dtype: DType) -> NumberAttr | None:
    if not isinstance(identity, Scalar | Number) or not pointwise.fits(identity, dtype):
        return None
    wide = working_dtype(dtype)
    if not isinstance(identity, Scalar):
        identity = pointwise.scalar(b, identity, wide)
    number = constant_value(b.value(identity)) if identity.dtype == wide else None
    return None if number is None else number_attr(number, element_of(wide))


def _bodies(b: Builder, value: Any, combine: Combine) -> list[Region | None]:
    """One for each part. A fold carries 32 bits or more, so narrower parts are converted."""
    dtypes = [part.dtype for part in leaves(value)]

    def widened(part: Tensor, result: Any) -> Any:
        result = pointwise.with_dtype(b, result, part.dtype, "what combine returns")
        if isinstance(result, Tensor):
            raise Refusal("what combine returns must be an element")
        wide = pointwise.cast(b, pointwise.cast(b, result, part.dtype), working_dtype(part.dtype))
        return b.value(pointwise.scalar(b, wide))

    with b.nested([element_of(working_dtype(dtype)) for dtype in dtypes * 2]) as trial:
        elements = [
            pointwise.cast(b, b.scalar(working_dtype(dtype), argument), dtype)
            for dtype, argument in zip(dtypes * 2, trial.block.args, strict=True)
        ]
        earlier, later = (with_leaves(value, elements[at:]) for at in (0, len(dtypes)))
        try:
            results = leaves(map_leaves(widened, value, combine(earlier, later)))
            return [scalar_body(trial.block, result) for result in results]
        except (FrontendError, Refusal):
            return [None]
        finally:
            trial.block.drop_all_references()


def _fold(
    b: Builder, parts: list[Tensor], axis: int, starts: list[NumberAttr], bodies: list[Region]
) -> list[Tensor]:
    shape = parts[0].shape
    names = pointwise.axis_names(len(shape))
    parts = [pointwise.laid_out(b, part, part.dtype, shape, [axis]) for part in parts]
    sources = [graph.Access(part.value, part.indices(names)) for part in parts]
    kept = tuple(name for name in sources[0].indices if name != names[axis])
    merge = elementwise_combine(sources, kept, bodies)
    fold = element_fold(sources, names[axis], b.fresh_symbol("one"), starts, merge)
    fold.commutes = UnitAttr()
    b.add(fold)
    rest = (*shape[:axis], *shape[axis + 1 :])
    return [Tensor.in_order(x.dtype, rest, y) for x, y in zip(parts, fold.outputs, strict=True)]


def fold_elements(
    b: Builder, value: Any, identity: Any, axes: Sequence[int], combine: Combine
) -> Any:
    """None unless the identity is constant, and `combine` has only arithmetic and branches."""
    parts = leaves(value)
    given = leaves(map_leaves(lambda part, x: _start(b, x, part.dtype), value, identity))
    starts = [start for start in given if start is not None]
    if len(starts) < len(parts) or len({part.shape for part in parts}) > 1:
        return None
    bodies = [body for body in _bodies(b, value, combine) if body]
    if len(bodies) < len(parts):
        return None
    totals = [in_dtype(b, part, working_dtype(part.dtype)) for part in parts]
    for done, axis in enumerate(sorted(axes)):
        totals = _fold(b, totals, axis - done, starts, bodies)
    for body in bodies:
        body.drop_all_references()
    results = (in_dtype(b, total, part.dtype) for total, part in zip(totals, parts, strict=True))
    return with_leaves(value, [settled(b, result) for result in results])
