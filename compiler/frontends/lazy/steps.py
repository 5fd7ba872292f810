"""Each kind of step: the sizes of its result, and the `graph` ops that compute it.

A kind is a generator. It yields its result's axes, from its operands', and once all sizes have
symbols it goes on to build its ops. An axis of size 1 is in no IR value.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects import arith, math
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import graph, lazy
from ...dialects.float8s import FLOAT8S
from ...dialects.graph import Access, Affine, Cut, Indices, Monoid, Place, Schedule
from ...dialects.graph.arithmetic import extent_value
from ...dialects.graph.formulas import nearest_even
from ...dialects.graph.scalar import Formula, attach, identity
from ..common.dtypes import DTYPES, I64, INDEX, DType
from ..common.formulas import binary_formula, convert, literal, widened
from .extents import Axes, Extents

_UNARY: dict[str, Formula] = {
    "exp": math.ExpOp,
    "exp2": math.Exp2Op,
    "log": math.LogOp,
    "log1p": math.Log1pOp,
    "sqrt": math.SqrtOp,
    "sin": math.SinOp,
    "cos": math.CosOp,
    "tanh": math.TanhOp,
    "erf": math.ErfOp,
    "asin": math.AsinOp,
    **{name: partial(graph.SpecialOp, name) for name in graph.SpecialOp.FUNCTIONS},
    "floor": math.FloorOp,
    "round": nearest_even,
    "negative": arith.NegfOp,
    "abs": math.AbsFOp,
}
_DTYPE_NAMES = {
    "bool": "bool",
    "bfloat16": "bf16",
    **{dtype.name: name for name, dtype in FLOAT8S.items()},
}
_MONOIDS = {"sum": Monoid.ADD, "max": Monoid.MAX, "min": Monoid.MIN, "prod": Monoid.MUL}


def dtype_of(dtype: np.dtype) -> DType:
    return DTYPES[_DTYPE_NAMES.get(dtype.name) or f"{dtype.kind}{8 * dtype.itemsize}"]


def names(axes: Sequence[int]) -> Indices:
    return tuple(f"i{axis}" for axis in axes)


@dataclass(eq=False)
class Value:
    """One step's result."""

    dtype: DType
    axes: Axes = ()
    tensor: SSAValue = field(init=False)
    order: Sequence[int] = ()
    """Which of its axes each of the tensor's is."""
    number: Any = None
    """What it is all over, if that is compiled in."""
    parts: Sequence[Value] = ()
    """The results of a step that has several."""

    @property
    def real(self) -> list[int]:
        return [axis for axis, size in enumerate(self.axes) if size is not None]

    def named(self, numbers: Sequence[int]) -> Access:
        """With a number for the name of each axis."""
        return Access(self.tensor, names([numbers[axis] for axis in self.order]))

    def broadcast(self, rank: int) -> Access:
        return self.named(range(rank - len(self.axes), rank))


@dataclass
class Context:
    """What a step is built from."""

    extents: Extents
    block: Block
    detail: Any
    result: Value
    operands: list[Value]
    sizes: Mapping[int, Hashable]
    """The axes of its argument, as many as it asks for."""

    def add(self, op: Operation | SSAValue) -> SSAValue:
        attach((value := SSAValue.get(op)).owner, self.block)
        return value

    def give(self, op: Operation | SSAValue, order: Sequence[int] | None = None) -> None:
        self.result.tensor = self.add(op)
        self.result.order = self.result.real if order is None else order

    def size(self, size: Hashable | None) -> SSAValue:
        return self.add(extent_value(self.extents.symbol(size)))

    def iota(self, size: Hashable, axis: int) -> Access:
        return Access(self.add(graph.IotaOp(self.extents.symbol(size))), names([axis]))

    def in_order(self, value: Value, axes: Sequence[int] | None = None) -> SSAValue:
        """A value's tensor with its axes in order, and with those of size 1 that are listed."""
        tensor = value.tensor
        if list(value.order) != value.real:
            source = value.broadcast(len(value.axes))
            tensor = self.add(graph.MapOp([source], names(value.real), identity))
        if axes is None or list(axes) == value.real:
            return tensor
        return self.add(graph.ReshapeOp(tensor, [self.extents.symbol(value.axes[n]) for n in axes]))

    def ending_kernel(self, value: Value) -> SSAValue:
        source = Access(self.in_order(value), names(value.real))
        copy = graph.MapOp([source], source.indices, identity)
        copy.set_schedule(Schedule(Place.KERNEL))
        return self.add(copy)

    def without(self, tensor: SSAValue, order: Sequence[int], dropped: Sequence[int]) -> Value:
        """A tensor at position 0 of some of its axes."""
        value = Value(self.result.dtype, order=[axis for axis in order if axis not in dropped])
        cuts = [Cut(self.add(extent_value(0))) if axis in dropped else None for axis in order]
        value.tensor = self.add(graph.SliceOp(tensor, cuts)) if any(cuts) else tensor
        return value

    def settle(self, tensor: SSAValue, order: Sequence[int]) -> None:
        """Give a tensor that may have axes of size 1."""
        value = self.without(tensor, order, [n for n in order if self.result.axes[n] is None])
        self.give(value.tensor, value.order)


Building = Generator[Axes, None, None]
KINDS: dict[str, Callable[[Context], Building]] = {}


def _kind(function: Callable[[Context], Building]) -> Callable[[Context], Building]:
    KINDS[function.__name__.lstrip("_")] = function
    return function


def _map_of(
    c: Context, operands: Sequence[Value], formula: Formula, extra: Sequence[Access] = ()
) -> None:
    """Numbers that are compiled in stand in the body."""
    rank = len(c.result.axes)
    tensors = [each.broadcast(rank) for each in operands if each.number is None]
    spanned = {name for each in (*tensors, *extra) for name in each.indices}
    lacking = [axis for axis in c.result.real if f"i{axis}" not in spanned]

    def body(*elements: SSAValue) -> SSAValue | Operation:
        given = iter(elements)
        return formula(
            *[next(given) if x.number is None else literal(x.number, x.dtype) for x in operands]
        )

    iotas = [c.iota(c.result.axes[axis], axis) for axis in lacking]
    c.give(graph.MapOp([*tensors, *extra, *iotas], names(c.result.real), body))


@_kind
def _constant(c: Context) -> Building:
    """Its detail is a number that the compiler can do much with, such as a mask's -inf."""
    yield ()
    c.result.number = c.detail[0]
    c.give(graph.MapOp([], (), lambda: literal(c.detail[0], c.result.dtype)))


@_kind
def _map(c: Context) -> Building:
    yield c.extents.broadcast([each.axes for each in c.operands])
    dtype, source = c.result.dtype, c.operands[0].dtype
    if c.detail == "cast":
        _map_of(c, c.operands, lambda x: convert(x, source, dtype))
    elif c.detail in _UNARY or c.detail == "where":
        _map_of(c, c.operands, widened(dtype, _UNARY.get(c.detail, arith.SelectOp)))
    else:
        _map_of(c, c.operands, binary_formula(c.detail, source))


@_kind
def _copy(c: Context) -> Building:
    """A gradient can tell it from its operand. With the detail `alone` it ends a kernel."""
    (source,) = c.operands
    yield source.axes
    if c.detail == "alone":
        c.give(c.ending_kernel(source))
    else:
        _map_of(c, [source], identity)


@_kind
def _gradient(c: Context) -> Building:
    """Its operands are values, their seeds, variables, and what is held. Its detail counts them."""
    count, end = c.detail[0], 2 * c.detail[0] + c.detail[1]
    values, seeds = c.operands[:count], c.operands[count : 2 * count]
    variables, held = c.operands[2 * count : end], c.operands[end:]
    for value, seed in zip(values, seeds, strict=True):
        c.extents.broadcast([value.axes, seed.axes])
    gradients = [Value(each.dtype, each.axes, each.real) for each in variables]
    c.result.parts = [*values, *gradients]
    yield ()
    op = lazy.GradientOp(
        list(map(c.in_order, values)),
        list(map(c.in_order, seeds)),
        [each.tensor for each in variables],
        list(dict.fromkeys(each.tensor for each in held)),
    )
    c.block.add_op(op)
    for gradient, tensor in zip(gradients, op.gradients, strict=True):
        gradient.tensor = tensor


@_kind
def _result(c: Context) -> Building:
    part = c.operands[0].parts[c.detail]
    yield part.axes
    c.give(part.tensor, part.order)


@_kind
def _iota(c: Context) -> Building:
    yield (c.sizes[0],)
    positions = c.iota(c.sizes[0], 0)
    c.give(graph.MapOp([positions], positions.indices, lambda x: convert(x, INDEX, c.result.dtype)))


@_kind
def _arrange(c: Context) -> Building:
    """Its detail has the operand's axis that each is, or None for a new one."""
    (source,) = c.operands
    yield tuple(None if axis is None else source.axes[axis] for axis in c.detail)
    value = c.without(source.tensor, source.order, [n for n in source.order if n not in c.detail])
    c.give(value.tensor, [c.detail.index(axis) for axis in value.order])
    c.result.number = source.number


@_kind
def _expand(c: Context) -> Building:
    """Its detail says of each axis whether it is `kept`, `new` or `one`. Sizes are the result's."""
    (source,), rank = c.operands, len(c.detail)
    own = (None,) * (rank - len(source.axes)) + source.axes
    sizes = [
        c.extents.common(c.sizes[n], own[n] if how == "kept" else None)
        for n, how in enumerate(c.detail)
    ]
    yield tuple(None if how == "one" else size for how, size in zip(c.detail, sizes, strict=True))
    dropped = [axis for axis in source.order if c.detail[axis + rank - len(source.axes)] != "kept"]
    value = c.without(source.tensor, source.order, dropped)
    value.axes, value.number = source.axes, source.number
    _map_of(c, [value], identity)
    c.result.number = source.number


@_kind
def _slice(c: Context) -> Building:
    """Its detail has the axis, the step, and whether one element is taken. Sizes: start, length."""
    (source,), (axis, step, is_one) = c.operands, c.detail
    start, length = c.sizes[0], c.sizes[1]
    yield (*source.axes[:axis], None if is_one else length, *source.axes[axis + 1 :])
    cut = Cut(c.size(start)) if is_one else Cut.of(c.size(start), c.extents.symbol(length), step)
    part = graph.SliceOp(source.tensor, [cut if each == axis else None for each in source.order])
    c.give(part, [each for each in source.order if each != axis or not is_one])


@_kind
def _reshape(c: Context) -> Building:
    """Its detail says which axes are not 1, and how many of those stay at each end."""
    (source,), (is_real, first, last) = c.operands, c.detail
    before = [size for size in source.axes if size is not None]
    after = [c.sizes[n] for n in range(sum(is_real))]
    for position in (*range(first), *range(-last, 0)):
        c.extents.join(before[position], after[position])
    sizes = iter(after)
    yield tuple(next(sizes) if each else None for each in is_real)
    c.give(graph.ReshapeOp(c.in_order(source), list(map(c.extents.symbol, after))))


@_kind
def _pad(c: Context) -> Building:
    """Its detail has the padded axes, and whether each comes to 1. Sizes: offsets and lengths."""
    (source, fill), padded = c.operands, dict(c.detail)
    offsets = {axis: c.sizes[2 * n] for n, axis in enumerate(padded)}
    axes = [*source.axes]
    for number, axis in enumerate(padded):
        axes[axis] = c.sizes[2 * number + 1]
    yield tuple(None if padded.get(axis) else size for axis, size in enumerate(axes))
    order = sorted({*source.real, *padded})
    scalar = graph.ReadOp(fill.tensor) if fill.number is None else literal(fill.number, fill.dtype)
    whole = graph.PadOp(
        c.in_order(source, order),
        [c.size(offsets[axis]) if axis in offsets else None for axis in order],
        [c.extents.symbol(axes[axis]) for axis in order],
        c.add(scalar),
    )
    c.settle(c.add(whole), order)


@_kind
def _concat(c: Context) -> Building:
    """Its detail has the axis, and whether that comes to 1. Its size is that axis's."""
    (axis, is_one), total = c.detail, c.sizes[0]
    others = c.extents.broadcast([(*x.axes[:axis], None, *x.axes[axis + 1 :]) for x in c.operands])
    yield (*others[:axis], None if is_one else total, *others[axis + 1 :])
    order = sorted({*c.result.real, axis})
    parts = [c.in_order(each, order) for each in c.operands]
    c.settle(c.add(graph.ConcatOp(parts, order.index(axis), c.extents.symbol(total))), order)


@_kind
def _reduce(c: Context) -> Building:
    """Its detail has the monoid, the axes, and whether those stay as 1."""
    (source,), (name, axes, stays) = c.operands, c.detail
    kept = [axis for axis in range(len(source.axes)) if stays or axis not in axes]
    yield tuple(None if axis in axes else source.axes[axis] for axis in kept)
    order = [axis for axis in source.real if axis not in axes]
    terms = source.broadcast(len(source.axes))
    is_reduced = len(order) < len(terms.indices)
    op = graph.ReduceOp(_MONOIDS[name], terms, names(order)) if is_reduced else c.in_order(source)
    c.give(op, [kept.index(axis) for axis in order])


@_kind
def _contract(c: Context) -> Building:
    """Its detail has a number for each axis of each factor, and then of the result."""
    *patterns, kept = c.detail
    sizes: dict[int, Hashable | None] = {}
    for pattern, factor in zip(patterns, c.operands, strict=True):
        for name, size in zip(pattern, factor.axes, strict=True):
            sizes[name] = c.extents.common(sizes.get(name), size)
    yield tuple(sizes[name] for name in kept)
    left, right = (
        factor.named(pattern) for pattern, factor in zip(patterns, c.operands, strict=True)
    )
    indices = names([name for name in kept if sizes[name] is not None])
    if set(indices).issuperset(left.indices + right.indices):
        c.give(graph.MapOp([left, right], indices, Monoid.MUL.op(left.element)))
    else:
        c.give(graph.ContractOp(left, right, indices))


def _wrapped(c: Context, positions: Value, first: int, extent: Hashable | None) -> Access:
    """As `index`, and counted from the end where they are negative."""

    def position(given: SSAValue) -> Operation:
        at = convert(given, positions.dtype, INDEX)
        from_end = arith.AddiOp(at, extent_value(c.extents.symbol(extent)))
        return arith.SelectOp(arith.CmpiOp(at, extent_value(0), "slt"), from_end, at)

    source = positions.named(range(first, first + len(positions.axes)))
    return Access(c.add(graph.MapOp([source], source.indices, position)), source.indices)


@_kind
def _gather(c: Context) -> Building:
    """The operands after the first hold positions, and their axes end at the result's axis `stop`.

    Its detail has `stop`, the result's rank, and for each of the source's axes the number of an
    operand, or else an axis of the result, with whether that has the same size.
    """
    (source, *tensors), (stop, rank, subscripts) = c.operands, c.detail
    picked = c.extents.broadcast([each.axes for each in tensors])
    axes = [*[None] * (stop - len(picked)), *picked, *[None] * (rank - stop)]
    for size, term in zip(source.axes, subscripts, strict=True):
        if isinstance(term, tuple) and term[1]:
            axes[term[0]] = size
    yield tuple(axes)
    terms: dict[int, Any] = {}
    for axis, (size, term) in enumerate(zip(source.axes, subscripts, strict=True)):
        if not isinstance(term, tuple):
            terms[axis] = _wrapped(c, tensors[term], stop - len(tensors[term].axes), size)
        elif axes[term[0]] is not None or size is not None:
            terms[axis] = Affine({}) if axes[term[0]] is None else f"i{term[0]}"
    over = {f"i{axis}": c.extents.symbol(axes[axis]) for axis in c.result.real}
    c.give(graph.GatherOp(c.in_order(source, list(terms)), list(terms.values()), tuple(over), over))


@_kind
def _scatter(c: Context) -> Building:
    """Its operands are the table, the rows and the positions. Its detail says whether to add."""
    base, rows, *at = c.operands
    picked, rest = c.extents.broadcast([each.axes for each in at]), base.axes[len(at) :]
    c.extents.broadcast([rows.axes, (*picked, *rest)])
    yield base.axes
    positions: list[SSAValue] = []
    for each, size in zip(at, base.axes, strict=False):
        place = _wrapped(c, each, 0, size)
        positions.append(c.add(graph.MapOp([place], names(each.real), identity)))
    order = [*range(len(at)), *(axis for axis in base.real if axis >= len(at))]
    kind = graph.ScatterAddOp if c.detail else graph.ScatterOp
    c.settle(c.add(kind(c.in_order(rows), positions, c.in_order(base, order))), order)


@_kind
def _cumulative(c: Context) -> Building:
    """Its detail has the monoid and the axis."""
    (source,), (name, axis) = c.operands, c.detail
    yield source.axes
    tensor, is_real = c.in_order(source), axis in source.real
    c.give(
        graph.CumulativeOp(_MONOIDS[name], tensor, source.real.index(axis)) if is_real else tensor
    )


@_kind
def _sort(c: Context) -> Building:
    """Its detail has the axis, whether the greatest are first, and if all or one are wanted."""
    (source,), (axis, is_descending, is_all, is_one) = c.operands, c.detail
    count = c.extents.common(c.sizes[0], source.axes[axis] if is_all else None)
    yield (*source.axes[:axis], None if is_one else count, *source.axes[axis + 1 :])
    order, first = sorted({*source.real, axis}), 1 if is_one else c.extents.symbol(count)
    places = c.add(
        graph.ArgsortOp(c.in_order(source, order), order.index(axis), first, is_descending)
    )
    cast = graph.MapOp(
        [Access(places, names(order))], names(order), lambda x: convert(x, INDEX, I64)
    )
    c.settle(c.add(cast), order)


@_kind
def _windows(c: Context) -> Building:
    """Its last axes count windows, then go through one. Its detail has their steps, and if 1."""
    (source,), (steps, are_one) = c.operands, c.detail
    rank = len(steps) // 2
    first, sizes = len(source.axes) - rank, [c.sizes[n] for n in range(len(steps))]
    yield (*source.axes[:first], *(None if x else n for x, n in zip(are_one, sizes, strict=True)))

    def subscript(axis: int) -> Any:
        own = [n for n in (axis, axis + rank) if n in c.result.real]
        terms = (Affine.of(f"i{n}") * Affine.size(steps[n - first]) for n in own)
        return f"i{axis}" if axis < first else sum(terms, Affine({}))

    over = {f"i{axis}": c.extents.symbol(c.result.axes[axis]) for axis in c.result.real}
    c.give(graph.GatherOp(source.tensor, list(map(subscript, source.order)), tuple(over), over))
