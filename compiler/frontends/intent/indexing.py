"""Subscripts. A window becomes a view; anything else is read or written element by element."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from ...dialects import graph
from ...dialects.function import is_writable
from ...dialects.graph import Access, Cut
from ..common.dtypes import BOOL, INDEX, DType
from ..common.polynomials import Size
from ..common.refusal import Refusal
from ..common.shapes import subscript_terms, without_ellipsis
from . import pointwise
from .builder import Builder
from .pointwise import Operand, binary
from .values import Domain, Scalar, Shape, Tensor, View, shape_of

Array = Tensor | View


@dataclass
class Range:
    start: Size
    length: Size
    step: Size = 1

    def __post_init__(self) -> None:
        self.length = max(self.length, 0) if isinstance(self.length, int) else self.length


Term = Size | Range | Tensor | None
"""One position, a range of them, a tensor of them, or a new axis."""


def slice_bounds(b: Builder, item: slice, start: Size, stop: Size) -> tuple[Size, Size]:
    first, end = (
        default if bound is None else pointwise.bound(b, bound)
        for bound, default in ((item.start, start), (item.stop, stop))
    )
    if (
        any(isinstance(bound, int) and bound < 0 for bound in (item.start, item.stop))
        and start == 0
    ):
        raise Refusal("slice bounds do not count from the end: write x[:N - 1], not x[:-1]")
    return first, end


def as_positions(b: Builder, value: Any) -> Tensor:
    if not (value := pointwise.tensor(b, value)).dtype.is_integer:
        raise Refusal(f"a tensor of positions holds integers, not {value.dtype}")
    return pointwise.tensor(b, pointwise.cast(b, value, INDEX))


def _term(b: Builder, item: Any, extent: Size) -> Term:
    if isinstance(item, Domain):
        return Range(item.start, item.length)
    if isinstance(item, slice):
        first, end = slice_bounds(b, item, 0, extent)
        step = 1 if item.step is None else pointwise.size(b, item.step)
        if isinstance(step, int) and step < 1:
            raise Refusal("the step of a slice must be positive")
        return Range(first, pointwise.quotient(b, end - first + (step - 1), step), step)
    if isinstance(item, Array):
        return as_positions(b, item)
    position = pointwise.size(b, item)
    return position + extent if isinstance(item, int) and item < 0 else position


def terms_of(b: Builder, array: Array, index: Any) -> list[Term]:
    written = subscript_terms(index)
    if sum(item is ... for item in written) > 1:
        raise Refusal("a subscript has at most one '...'")
    if (items := without_ellipsis(written, len(array.shape))) is None:
        raise Refusal(f"this subscript has more terms than {b.describe(array)} has axes")
    extents = iter(array.shape)
    return [None if item is None else _term(b, item, next(extents)) for item in items]


def _with_checked_axes(b: Builder, array: Array, terms: Sequence[Term]) -> Array:
    """An axis of size 1 has to be in the IR where an index into it needs a check."""
    indexing = [term for term in terms if term is not None]
    unchecked = [
        axis
        for axis, term in enumerate(indexing)
        if array.axes[axis] is None and term not in (0, Range(0, 1))
    ]
    if isinstance(array, View) or not unchecked:
        return array
    return pointwise.laid_out(b, array, array.dtype, array.shape, unchecked)


def _is_window(terms: Sequence[Term]) -> bool:
    return not any(
        isinstance(term, Tensor) or (isinstance(term, Range) and not isinstance(term.step, int))
        for term in terms
    )


def in_ir_order(array: Array, items: Sequence[Any]) -> list[Any]:
    real = {axis: item for axis, item in zip(array.axes, items, strict=True) if axis is not None}
    return [real[axis] for axis in sorted(real)]


def window(b: Builder, array: Array, terms: Sequence[Term]) -> Tensor:
    """The memory that these terms select, without reading it."""
    array = _with_checked_axes(b, array, terms)
    axes = iter(zip(array.axes, array.shape, strict=True))
    cuts: dict[int, Cut | None] = {}
    kept: list[tuple[Size, int | None]] = []
    for term in terms:
        axis, extent = (None, 1) if term is None else next(axes)
        if term is None or isinstance(term, Range):
            length = term.length if term else 1
            kept.append((length, None if length == 1 else axis))
        if axis is None or term is None or isinstance(term, Tensor):
            continue
        if not isinstance(term, Range) or term.length == 1:
            cuts[axis] = Cut(b.index(term.start if isinstance(term, Range) else term))
        elif term == Range(0, extent):
            cuts[axis] = None
        else:
            assert isinstance(term.step, int)
            cuts[axis] = Cut.of(b.index(term.start), b.extent(term.length), term.step)
    value = array.value
    if any(cuts.values()):
        value = b.emit(graph.ViewOp(value, [cuts[axis] for axis in sorted(cuts)]))
    real = sorted(axis for _, axis in kept if axis is not None)
    own = tuple(None if axis is None else real.index(axis) for _, axis in kept)
    return Tensor(array.dtype, tuple(length for length, _ in kept), value, own)


def coordinates(b: Builder, terms: Sequence[Term]) -> tuple[Shape, list[Scalar | Tensor]]:
    """The shape that terms select, and for each axis the positions, which broadcast to it."""
    tensors = [number for number, term in enumerate(terms) if isinstance(term, Tensor)]
    shapes: list[Shape] = [
        (1,) if t is None else (t.length,) if isinstance(t, Range) else () for t in terms
    ]
    # As in torch, the tensors' axes come first if another axis stands between two of them.
    first = tensors[0] if tensors and not any(shapes[tensors[0] : tensors[-1]]) else 0
    picked = pointwise.broadcast_shape(b, *map(shape_of, terms))
    before, after = sum(shapes[:first], ()), sum(shapes[first:], ())
    places: list[Scalar | Tensor] = []
    for number, term in enumerate(terms):
        if isinstance(term, Range):
            later = sum(map(len, shapes[number + 1 :])) + len(picked) * (number < first)
            places.append(range_positions(b, term).arranged([0, *[None] * later]))
        elif isinstance(term, Tensor):
            places.append(term.arranged([*range(len(term.shape)), *[None] * len(after)]))
        elif term is not None:
            places.append(Scalar.of_size(term))
    return (*before, *picked, *after), places


def range_positions(b: Builder, term: Range) -> Tensor:
    positions = pointwise.positions(b, term.length)
    if term.step != 1:
        positions = binary(b, "*", positions, Scalar.of_size(term.step))
    return positions if term.start == 0 else binary(b, "+", positions, Scalar.of_size(term.start))


def read(b: Builder, array: Array, terms: Sequence[Term], valid: Any = True, fill: Any = 0) -> Any:
    is_element = all(isinstance(term, Size) for term in terms)
    if valid is True and _is_window(terms) and not is_element:
        part = window(b, array, terms)
        value = b.emit(graph.LoadOp(part.value)) if is_writable(part.value) else part.value
        return Tensor(part.dtype, part.shape, value, part.axes)
    array = _with_checked_axes(b, array, terms)
    shape, places = coordinates(b, terms)
    places = in_ir_order(array, places)
    if valid is not True:
        fill = False if array.dtype == BOOL and fill == 0 else fill
        valid = pointwise.with_dtype(b, valid, BOOL, "valid")
        fill = pointwise.with_dtype(b, fill, array.dtype, "fill")
    if is_element and not isinstance(valid, Tensor) and not isinstance(fill, Tensor):
        operands: list[tuple[Operand, Any]] = [(each, INDEX) for each in places]
        operands += [] if valid is True else [(valid, BOOL), (fill, array.dtype)]
        rank = len(places)
        return pointwise.apply(
            b, lambda *x: graph.ReadOp(array.value, x[:rank], *x[rank:]), array.dtype, *operands
        )
    gathered = _gather(
        b, array, places, valid, pointwise.broadcast_shape(b, shape, shape_of(valid))
    )
    return gathered if valid is True else pointwise.select(b, valid, gathered, fill)


def _gather(
    b: Builder, array: Array, places: Sequence[Operand], valid: Any, shape: Shape
) -> Tensor:
    names = pointwise.axis_names(len(shape))

    def access(value: Operand, dtype: DType) -> Access:
        held = value if isinstance(value, Tensor) else pointwise.laid_out(b, value, dtype, ())
        return Access(held.value, held.indices(names[len(shape) - len(held.shape) :]))

    extents = {name: b.extent(size) for name, size in zip(names, shape, strict=True) if size != 1}
    subscripts = [access(each, INDEX) for each in places]
    guard = None if valid is True else access(valid, BOOL)
    op = graph.GatherOp(array.value, subscripts, tuple(extents), extents, guard)
    return Tensor.in_order(array.dtype, shape, b.emit(op))


def writable(b: Builder, target: Any) -> View:
    if isinstance(target, Tensor):
        raise Refusal("a tensor cannot be changed: store into an Out, an InOut or an I.buffer")
    if not isinstance(target, View):
        raise Refusal(f"cannot store into {b.describe(target)}")
    if target.is_read_only:
        raise Refusal("an I.In view is read-only: declare it as I.InOut")
    b.written.append(target.value)
    return target


def stored_value(b: Builder, target: View, value: Any, shape: Shape) -> Operand:
    """A value with the dtype of the target, whose shape broadcasts to the one that is indexed."""
    value = pointwise.with_dtype(b, value, target.dtype, "the stored value")
    own = shape_of(value)
    extra = max(0, len(own) - len(shape))
    pairs = zip(own[::-1], (*shape[::-1], *[1] * extra), strict=False)
    if any(ours not in (1, theirs) for ours, theirs in pairs):
        raise Refusal(f"cannot store shape {b.spell(own)} into shape {b.spell(shape)}")
    return value.arranged(range(extra, len(own))) if isinstance(value, Tensor) else value


@contextmanager
def loops_over(b: Builder, shape: Shape, is_parallel: bool = False) -> Iterator[list[Size]]:
    with ExitStack() as loops:
        yield [
            0 if size == 1 else loops.enter_context(b.loop(Domain(0, size), is_parallel, name))
            for size, name in zip(shape, pointwise.axis_names(len(shape)), strict=True)
        ]


def element_at(b: Builder, value: Operand, position: Sequence[Size]) -> Any:
    """One element of a value that broadcasts to the shape that `position` lies in."""
    if not isinstance(value, Tensor):
        return value
    own = position[len(position) - len(value.shape) :]
    return read(
        b, value, [0 if size == 1 else at for size, at in zip(value.shape, own, strict=True)]
    )


def for_each_element(
    b: Builder,
    target: View,
    terms: Sequence[Term],
    values: Sequence[Any],
    action: Callable[..., Scalar | None],
) -> Scalar | Tensor | None:
    """Call `action` with the indices and the values of each element, and collect what it gives."""
    shape, places = coordinates(b, terms)
    operands = [stored_value(b, target, value, shape) for value in values]
    results = b.buffer(target.dtype, shape)
    with loops_over(b, shape) as position:
        indices = [b.value(element_at(b, each, position)) for each in places]
        elements = (element_at(b, each, position) for each in operands)
        result = action(indices, *(b.value(pointwise.scalar(b, x, target.dtype)) for x in elements))
        if result is None or not shape:
            results = None
        else:
            write(b, results, position, result)
    return result if results is None else pointwise.tensor(b, results)


def write(b: Builder, target: View, terms: Sequence[Term], value: Any) -> None:
    if not _is_window(terms) or all(isinstance(term, Size) for term in terms):
        for_each_element(
            b, target, terms, [value], lambda at, x: b.add(graph.WriteOp(target.value, at, x))
        )
        return
    part = window(b, target, terms)
    value = stored_value(b, target, value, part.shape)
    b.add(graph.StoreOp(pointwise.laid_out(b, value, part.dtype, part.shape).value, part.value))


def whole(array: Array) -> list[Term]:
    return [Range(0, size) for size in array.shape]


def without_unit_axes(b: Builder, value: Tensor) -> Tensor:
    """For the result of an op that needed axes of size 1 in the IR."""
    return window(b, value, whole(value))


def own_positions(b: Builder, shape: Shape) -> list[Tensor]:
    """For each axis, the position along it of each element. They broadcast to the shape."""
    return [
        pointwise.positions(b, size).arranged([0, *[None] * (len(shape) - axis - 1)])
        for axis, size in enumerate(shape)
    ]


def along(array: Array, axis: int, term: Term) -> list[Term]:
    """A term for one axis, and all of the others."""
    terms = whole(array)
    terms[axis] = term
    return terms
