"""Reductions and scans by the user's own `combine`: region ops that go through their slices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ....dialects.graph import Monoid
from ...common.dtypes import F64, DType
from ...common.polynomials import product
from ...common.refusal import Refusal
from .. import cells, indexing, pointwise
from ..builder import Builder
from ..definitions import Builtin, FrontendError
from ..indexing import Range
from ..values import Domain, Shape, Tensor, View, leaves, map_leaves, shape_of, with_leaves
from .element_folds import fold_elements
from .reductions import accumulated, extreme, reduce_by
from .regions import Chunked, loaded
from .registry import Caller, axes_argument, axis_argument, builtin, flag_argument
from .shapes import reshaped

_MONOIDS = {"add": Monoid.ADD, "maximum": Monoid.MAX, "minimum": Monoid.MIN}


def _checked_identity(b: Builder, identity: Any, dtype: DType, shape: Shape) -> pointwise.Operand:
    identity = pointwise.with_dtype(b, identity, dtype, "the identity")
    if shape_of(identity) not in ((), shape):
        raise Refusal(f"the identity is a scalar or has the shape {b.spell(shape)}")
    return identity


@dataclass
class _Walk:
    """A pass along one axis of some tensors, which combines their elements one by one."""

    b: Builder
    combine: Callable[[Any, Any], Any]
    is_inclusive: bool | None = None
    """None for a reduction."""
    working: DType | None = None
    """What to combine in, if not in the elements' own dtype."""

    def run(self, value: Any, identity: Any, axis: int) -> Any:
        b = self.b
        identity = map_leaves(partial(self._start, axis), value, identity)
        chunked = Chunked(b, [(part, axis) for part in leaves(value)])

        def merge(earlier: Any, later: Any) -> Any:
            return map_leaves(self._stretched, identity, self.combine(earlier, later))

        def go_through(slices: Sequence[Tensor], incoming: Any = None) -> tuple[Any, Any]:
            """Each slice starts afresh, since small terms would be lost beside a large state."""
            state = cells.carry(b, "running", identity)
            outputs = [b.buffer(x.dtype, x.shape) for x in slices if incoming is not None]
            with b.loop(Domain(0, slices[0].shape[axis]), name="t") as t:
                before = state.read()
                elements = [indexing.read(b, x, indexing.along(x, axis, t)) for x in slices]
                if self.working:
                    elements = [pointwise.cast(b, x, self.working) for x in elements]
                after = merge(before, with_leaves(value, elements))
                seen = (
                    leaves(merge(incoming, after if self.is_inclusive else before))
                    if outputs
                    else ()
                )
                for output, part in zip(outputs, seen, strict=True):
                    element = pointwise.cast(b, part, output.dtype)
                    indexing.write(b, output, indexing.along(output, axis, t), element)
                state.write(after)
            return with_leaves(value, outputs) if outputs else None, state.read()

        def summarize(*slices: Tensor) -> Any:
            return go_through(slices)[1]

        if self.is_inclusive is None:
            return chunked.fold(identity, summarize, merge)
        outputs, _ = chunked.scan(
            identity,
            summarize,
            merge,
            identity,
            lambda summary, state: merge(state, summary),
            lambda *arguments: go_through(arguments[:-1], arguments[-1]),
            is_widened=bool(self.working),
        )
        return outputs

    def _start(self, axis: int, part: Tensor, identity: Any) -> Any:
        shape = (*part.shape[:axis], *part.shape[axis + 1 :])
        dtype = self.working or part.dtype
        start = _checked_identity(self.b, identity, dtype, shape)
        if shape:
            return pointwise.laid_out(self.b, start, dtype, shape)
        return pointwise.scalar(self.b, start, dtype)

    def _stretched(self, like: Any, value: Any) -> Any:
        b, role = self.b, "what combine returns"
        value = pointwise.with_dtype(b, value, like.dtype, role)
        if shape_of(like) and not shape_of(value):
            return pointwise.laid_out(b, value, like.dtype, like.shape)
        return cells.Kind.of(b, like).check(b, value, role)

    def row_by_row(self, value: Any, identity: Any, axis: int, looped: Sequence[int]) -> Any:
        """Run once for each position along the `looped` axes, in parallel."""
        b, shape = self.b, leaves(value)[0].shape
        if not looped:
            return self.run(value, identity, axis)
        kept = [each for each in range(len(shape)) if each != axis or self.is_inclusive is not None]
        results = map_leaves(
            lambda x: b.buffer(x.dtype, tuple(shape[each] for each in kept)), value
        )
        with indexing.loops_over(b, tuple(shape[each] for each in looped), is_parallel=True) as at:
            terms = indexing.whole(leaves(value)[0])
            for each, position in zip(looped, at, strict=True):
                terms[each] = position
            row = map_leaves(lambda x: indexing.read(b, x, terms), value)
            done = self.run(row, identity, axis - sum(each < axis for each in looped))
            map_leaves(
                lambda to, x: indexing.write(b, to, [terms[n] for n in kept], x), results, done
            )
        return map_leaves(partial(pointwise.tensor, b), results)

    def along(self, value: Any, identity: Any, axis: int) -> Any:
        """With a scalar identity `combine` sees elements, but most work on rows of them as well."""
        shapes = {part.shape for part in leaves(value)}
        if any(map(shape_of, leaves(identity))) or len(shapes) > 1:
            return self.run(value, identity, axis)
        rank = len(shapes.pop())
        is_by_rows = axis < rank - 1 and self._takes_rows(value, axis)
        others = [each for each in range(axis if is_by_rows else rank) if each != axis]
        return self.row_by_row(value, identity, axis, others)

    def _takes_rows(self, value: Any, axis: int) -> bool:
        """Trace it once on rows, into a block that is thrown away."""
        b = self.b
        with b.nested() as trial:
            row = map_leaves(
                lambda x: pointwise.laid_out(b, 0, x.dtype, x.shape[axis + 1 :]), value
            )
            try:
                self.combine(row, row)
            except (FrontendError, Refusal):
                return False
            finally:
                trial.block.drop_all_references()
        return True


def _operands(b: Builder, value: Any, acc_dtype: Any) -> Any:
    if not leaves(value):
        raise Refusal("expected at least one tensor")
    return map_leaves(lambda part: accumulated(b, part, acc_dtype, widens=False), value)


def _combiner(b: Builder, call: Caller, combine: Any, operands: Any) -> Callable[[Any, Any], Any]:
    operands = loaded(b, operands)
    if isinstance(combine, Builtin):
        return partial(map_leaves, lambda earlier, later: call(combine, earlier, later, *operands))
    return lambda earlier, later: call(combine, earlier, later, *operands)


def _lowest_rank(value: Any) -> int:
    return min(len(part.shape) for part in leaves(value))


@builtin("reduce")
def _reduce(
    b: Builder,
    call: Caller,
    value: Any,
    axis: Any,
    identity: Any,
    combine: Any,
    combine_operands: Any = (),
    acc_dtype: Any = None,
) -> Any:
    value, merge = _operands(b, value, acc_dtype), _combiner(b, call, combine, combine_operands)
    if isinstance(combine, Builtin) and combine.name in _MONOIDS:
        monoid = _MONOIDS[combine.name]
        total = map_leaves(lambda part: reduce_by(b, monoid, part, axis), value)
        map_leaves(
            lambda x, start: _checked_identity(b, start, x.dtype, shape_of(x)), total, identity
        )
        return merge(identity, total)
    if not (axes := sorted(axes_argument(b, axis, _lowest_rank(value)))):
        return value
    if (folded := fold_elements(b, value, identity, axes, merge)) is not None:
        return folded
    first, *more = axes

    def flattened(part: Tensor) -> Tensor:
        rest = [each for each in range(len(part.shape)) if each not in axes]
        length = product(part.shape[each] for each in axes)
        return reshaped(b, part.arranged([*rest, *axes]), (*(part.shape[n] for n in rest), length))

    if more:
        value = map_leaves(flattened, value)
    return _Walk(b, merge).along(value, identity, _lowest_rank(value) - 1 if more else first)


def _flipped(b: Builder, axis: int, part: Tensor | View) -> Tensor:
    length = part.shape[axis]
    term = Range(0, 1) if length == 1 else Range(length - 1, length, -1)
    return indexing.read(b, part, indexing.along(part, axis, term))


def _scanned(
    b: Builder,
    value: Any,
    axis: Any,
    identity: Any,
    merge: Callable[[Any, Any], Any],
    inclusive: Any,
    reverse: Any,
    working: DType | None = None,
) -> Any:
    axis = axis_argument(b, axis, _lowest_rank(value))
    walk, flip = _Walk(b, merge, flag_argument(b, inclusive), working), partial(_flipped, b, axis)
    if not flag_argument(b, reverse):
        return walk.along(value, identity, axis)
    return map_leaves(flip, walk.along(map_leaves(flip, value), identity, axis))


@builtin("scan")
def _scan(
    b: Builder,
    call: Caller,
    value: Any,
    axis: Any,
    identity: Any,
    combine: Any,
    combine_operands: Any = (),
    inclusive: Any = None,
    reverse: Any = False,
    acc_dtype: Any = None,
) -> Any:
    if inclusive is None:
        raise Refusal("I.scan needs inclusive=True or inclusive=False")
    merge = _combiner(b, call, combine, combine_operands)
    return _scanned(b, _operands(b, value, acc_dtype), axis, identity, merge, inclusive, reverse)


def _cumulative(
    operator: str,
    b: Builder,
    value: Any,
    axis: Any,
    inclusive: Any = True,
    reverse: Any = False,
    acc_dtype: Any = None,
) -> Any:
    value = accumulated(b, value, acc_dtype, widens=operator == "+")
    identity = 0 if operator == "+" else extreme(value.dtype, is_greatest=False)
    # Wider sums hide where the axis was cut, so that sums of positive numbers never fall.
    working = F64 if operator == "+" and value.dtype.is_float and value.dtype != F64 else None
    merge = partial(pointwise.binary, b, operator)
    return _scanned(b, value, axis, identity, merge, inclusive, reverse, working)


builtin("cumsum")(partial(_cumulative, "+"))
builtin("cummax")(partial(_cumulative, "maximum"))
