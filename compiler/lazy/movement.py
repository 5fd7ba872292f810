"""Views, and the operations that only move elements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, TypeVar

from ..errors import BadTypeError, Error
from ..frontends.common.shapes import subscript_terms, without_ellipsis
from ..frontends.lazy.storage import Node
from ..frontends.lazy.variables import Size, as_size, is_one, is_same
from ..frontends.lazy.views import Shape, count_of, real_axes
from .base import TensorBase, expansion, is_same_size
from .dtypes import promoted

T = TypeVar("T", bound="Movement")


def listed(items: Sequence[Any]) -> tuple[Any, ...]:
    """Arguments that were given one by one, or as one tuple."""
    return tuple(items[0] if len(items) == 1 and isinstance(items[0], tuple | list) else items)


def as_shape(items: Sequence[Any]) -> Shape:
    shape = tuple(map(as_size, listed(items)))
    if any(size < 0 for size in shape):
        raise Error(f"a shape has no negative sizes, unlike {shape}")
    return shape


def _window(item: slice, size: Size) -> tuple[Size, Size, int]:
    """The start, the length and the step, with Python's wrapping and clamping."""
    start, stop, step = (
        None if x is None else as_size(x) for x in (item.start, item.stop, item.step)
    )
    if step is not None and step != 1:
        if step == 0:
            raise Error("the step of a slice cannot be 0")
        taken = range(*item.indices(size))
        return taken.start if taken else 0, len(taken), taken.step

    def clamped(bound: Size) -> Size:
        bound = bound + size if bound < 0 else bound
        return 0 if bound < 0 else size if bound > size else bound

    first, end = 0 if start is None else clamped(start), size if stop is None else clamped(stop)
    return first, end - first if end >= first else 0, 1


def _reshaping(source: Node, shape: Shape) -> Node:
    old, new = real_axes(source.shape), real_axes(shape)
    before, after = [source.shape[axis] for axis in old], tuple([shape[axis] for axis in new])
    if before == list(after):
        order = tuple([old[new.index(axis)] if axis in new else None for axis in range(len(shape))])
        return Node("arrange", order, source.dtype, shape, (source,))
    shorter, first, last = min(len(old), len(new)) - 1, 0, 0
    while first < shorter and before[first] == after[first]:
        first += 1
    while first + last < shorter and before[-1 - last] == after[-1 - last]:
        last += 1
    detail = tuple([axis in new for axis in range(len(shape))]), first, last
    return Node("reshape", detail, source.dtype, shape, (source,), after)


class Movement(TensorBase):
    def _axis(self, axis: Any, extra: int = 0) -> int:
        rank, number = self.ndim + extra, int(as_size(axis))
        if not -rank <= number < rank:
            raise Error(f"a tensor of shape {self.shape} has no axis {axis}")
        return number % rank

    def _axes(self, axes: Any) -> list[int]:
        found = list(range(self.ndim)) if axes is None else list(map(self._axis, listed([axes])))
        if len(set(found)) < len(found):
            raise Error(f"{axes} names an axis twice")
        return found

    def _pairs(self, pairs: Any) -> list[tuple[int, Size, Size]]:
        is_listed = isinstance(pairs, tuple | list) and len(pairs) == self.ndim
        if not is_listed or not all(
            p is None or (isinstance(p, tuple | list) and len(p) == 2) for p in pairs
        ):
            raise Error(f"expected a pair or None for each axis of {self.shape}, got {pairs}")
        return [
            (axis, as_size(p[0]), as_size(p[1])) for axis, p in enumerate(pairs) if p is not None
        ]

    def _sliced(self: T, axis: int, start: Size, length: Size, step: int = 1) -> T:
        view = self._view.sliced(axis, start, length, step)

        def move(x: Node) -> Node:
            if view is self._view:
                return x
            if is_one(x.shape[axis]):
                return expansion(x, view.shape)
            detail = axis, 1 if is_one(length) else int(step), is_one(length)
            return Node("slice", detail, x.dtype, view.shape, (x,), (start, length))

        return self._viewed(view, move)

    def numel(self) -> Size:
        """How many elements it has."""
        return count_of(self.shape)

    def size(self, dim: int | None = None) -> Any:
        """The shape, or the size of one axis."""
        return self.shape if dim is None else self.shape[self._axis(dim)]

    def __len__(self) -> int:
        return int(self.shape[self._axis(0)])

    def reshape(self: T, *shape: Any) -> T:
        """A view where strides can express it, and otherwise a copy. One size may be -1."""
        sizes = list(map(as_size, listed(shape)))
        inferred = [axis for axis, size in enumerate(sizes) if type(size) is int and size == -1]
        if len(inferred) == 1:
            rest: Any = count_of([size for axis, size in enumerate(sizes) if axis not in inferred])
            sizes[inferred[0]] = self.numel() // rest if rest else 0
        if any(size < 0 for size in sizes) or count_of(sizes) != self.numel():
            raise Error(f"cannot reshape {self.shape} to {listed(shape)}")
        view = self._view.reshaped(tuple(sizes))
        if view is None:
            return self._copy().reshape(sizes)
        return self._viewed(view, lambda x: _reshaping(x, view.shape))

    view = reshape

    def flatten(self: T, start_dim: int = 0, end_dim: int = -1) -> T:
        """A `reshape` that merges these axes, and those between them."""
        first, end = (self._axis(start_dim), self._axis(end_dim) + 1) if self.shape else (0, 0)
        return self.reshape(*self.shape[:first], count_of(self.shape[first:end]), *self.shape[end:])

    def unflatten(self: T, dim: int, sizes: Sequence[Any]) -> T:
        """A `reshape` that splits one axis."""
        axis = self._axis(dim)
        return self.reshape(*self.shape[:axis], *sizes, *self.shape[axis + 1 :])

    def permute(self: T, *order: Any) -> T:
        """A view with the axes in this order."""
        if len(axes := self._axes(listed(order))) != self.ndim:
            raise Error(f"{listed(order)} is no order of the axes of {self.shape}")
        return self._arranged(axes)

    def transpose(self: T, dim0: int = 1, dim1: int = 0) -> T:
        """A view with two axes swapped."""
        swap = {self._axis(dim0): self._axis(dim1), self._axis(dim1): self._axis(dim0)}
        return self.permute([swap.get(axis, axis) for axis in range(self.ndim)])

    @property
    def T(self) -> Any:
        """A view with the first two axes swapped."""
        return self.transpose()

    @property
    def mT(self) -> Any:
        """A view with the last two axes swapped."""
        return self.transpose(-2, -1)

    def unsqueeze(self: T, dim: int) -> T:
        """A view with a new axis of 1."""
        axis = self._axis(dim, extra=1)
        return self._arranged([*range(axis), None, *range(axis, self.ndim)])

    def squeeze(self: T, dim: int | None = None) -> T:
        """A view without this axis if it has size 1, or by default without any such."""
        dropped = [axis for axis in self._axes(dim) if self.shape[axis] == 1]
        return self._arranged(n for n in range(self.ndim) if n not in dropped)

    def expand(self: T, *shape: Any) -> T:
        """A size of -1 stays as it is."""
        sizes = listed(shape)
        own = (*[1] * (len(sizes) - self.ndim), *self.shape)
        kept = [
            old if type(new) is int and new == -1 else new
            for old, new in zip(own, sizes, strict=False)
        ]
        view = self._view.expanded(as_shape([kept]))
        return self._viewed(view, lambda x: expansion(x, view.shape))

    def flip(self: T, *axis: Any, **named: Any) -> T:
        """A view that runs backwards along these axes."""
        if set(named) - {"axis", "dim", "dims"}:
            raise BadTypeError(f"flip takes axes, and no {', '.join(named)}")
        axis = (*axis, *named.values())
        result = self._arranged(range(self.ndim))
        for each in self._axes(listed(axis)):
            if (size := self.shape[each]) > 0:
                result = result._sliced(each, size - 1, size, -1)
        return result

    def shrink(self: T, arg: Any) -> T:
        """A start and a stop, or None, for each axis."""
        result = self._arranged(range(self.ndim))
        for axis, start, stop in self._pairs(arg):
            if not 0 <= start <= stop <= self.shape[axis]:
                raise Error(f"cannot shrink {self.shape} to {arg}")
            result = result._sliced(axis, start, stop - start)
        return result

    def pad(self: T, padding: Any, value: Any = 0) -> T:
        """How much to add before and after, or None, for each axis. A negative amount crops."""
        inner, shape, sizes = self, list(self.shape), dict[int, tuple[Size, Size]]()
        for axis, before, after in self._pairs(padding):
            first, lost = -before if before < 0 else 0, -after if after < 0 else 0
            if first + lost > shape[axis]:
                raise Error(f"cannot crop {self.shape} by {padding}")
            inner = inner._sliced(axis, first, shape[axis] - first - lost)
            shape[axis] += before + after
            if not is_same(shape[axis], inner.shape[axis]):
                sizes[axis] = before + first, shape[axis]
        fill = self._operand(value)._told()
        if fill.ndim:
            raise BadTypeError(f"a pad's value is a number, not a tensor of shape {fill.shape}")
        if not sizes:
            return inner._copy()
        fill = fill if fill.dtype == self.dtype else fill._mapped("cast", self.dtype, (), fill)
        detail = tuple((axis, is_one(shape[axis])) for axis in sizes)
        listed_sizes = tuple(size for pair in sizes.values() for size in pair)
        operands = inner._read(), fill._read()
        return self._computed(Node("pad", detail, self.dtype, tuple(shape), operands, listed_sizes))

    def cat(self: T, *others: T, dim: int = 0) -> T:
        """Joined along an axis: `a.cat(b, c, dim=1)`."""
        if not isinstance(self, Movement):  # pyright: ignore[reportUnnecessaryIsInstance]
            raise BadTypeError("cat takes its tensors one by one, as in a.cat(b, c, dim=1)")
        axis, parts, dtype = self._axis(dim), [self, *map(self._operand, others)], self.dtype
        for part in parts:
            is_alike = part.ndim == self.ndim and all(
                part.shape[n] == self.shape[n] for n in range(self.ndim) if n != axis
            )
            if not is_alike:
                raise Error(f"cannot join {self.shape} and {part.shape} along axis {dim}")
            dtype = promoted(dtype, part.dtype)

        def with_length(length: Any) -> Shape:
            return *self.shape[:axis], length, *self.shape[axis + 1 :]

        nodes: list[Node] = []
        for part in parts:
            node, own = part._read(), with_length(part.shape[axis])
            node = node if all(map(is_same_size, node.shape, own)) else expansion(node, own)
            nodes.append(node if part.dtype == dtype else Node("map", "cast", dtype, own, (node,)))
        total: Any = sum(part.shape[axis] for part in parts)
        return self._computed(
            Node("concat", (axis, is_one(total)), dtype, with_length(total), nodes, (total,))
        )

    def stack(self: T, *others: Any, dim: int = 0) -> T:
        """Joined along a new axis: `a.stack(b, c, dim=1)`."""
        if not isinstance(self, Movement):  # pyright: ignore[reportUnnecessaryIsInstance]
            raise BadTypeError("stack takes its tensors one by one, as in a.stack(b, c, dim=1)")
        first, *rest = (self._operand(part).unsqueeze(dim) for part in (self, *others))
        return first.cat(*rest, dim=dim)

    def repeat(self: T, *repeats: Any) -> T:
        """A copy that has the whole tensor this often along each axis."""
        counts = as_shape(repeats)
        if len(counts) < self.ndim:
            raise Error(f"{counts} has too few counts to repeat the shape {self.shape}")
        own = (*[1] * (len(counts) - self.ndim), *self.shape)
        pairs = list(zip(counts, own, strict=True))
        spread = self.reshape([n for size in own for n in (1, size)])
        copies = spread.expand([n for pair in pairs for n in pair])._copy()
        return copies.reshape([count * size for count, size in pairs])

    def repeat_interleave(self: T, repeats: Any, dim: int | None = None) -> T:
        """A copy that has each element this often in a row."""
        if dim is None:
            return self.flatten().repeat_interleave(repeats, 0)
        end, (count,) = self._axis(dim) + 1, as_shape([[repeats]])
        copies = self.unsqueeze(end).expand(*self.shape[:end], count, *self.shape[end:])._copy()
        return copies.flatten(end - 1, end)

    def split(self: T, sizes: Any, dim: int = 0) -> tuple[T, ...]:
        """Into parts of one size, of which the last may be short, or of the sizes listed."""
        length = self.shape[axis := self._axis(dim)]
        if not isinstance(sizes, tuple | list):
            if (step := int(as_size(sizes))) < 1:
                raise Error(f"cannot split into parts of size {sizes}")
            sizes = [min(step, length - at) for at in range(0, length, step)] or [0]
        if sum(lengths := as_shape([sizes])) != length:
            raise Error(f"the sizes {lengths} do not add up to axis {dim} of {self.shape}")
        parts = zip(accumulate(lengths, initial=0), lengths, strict=False)
        return tuple(self._sliced(axis, *part) for part in parts)

    def chunk(self: T, chunks: int, dim: int = 0) -> list[T]:
        """`split` into at most this many parts."""
        size = int(self.shape[self._axis(dim)])
        return list(self.split(-(-size // max(1, chunks)), dim)) if size else []

    def unbind(self: T, dim: int = 0) -> tuple[T, ...]:
        """A view of each position of an axis, without that axis."""
        axis = self._axis(dim)
        return tuple(self[(*[slice(None)] * axis, at)] for at in range(self.shape[axis]))

    def _indexed(self: T, index: Any) -> tuple[T, list[tuple[int, Any]]]:
        """The view that a subscript's plain terms select, and its axes that tensors index."""
        if (items := without_ellipsis(subscript_terms(index), self.ndim)) is None:
            raise Error(f"too many terms in a subscript of shape {self.shape}")
        view, axes, order, tensors = self, iter(range(self.ndim)), list[int | None](), []
        for item in items:
            axis = None if item is None else next(axes)
            if axis is not None and isinstance(item, slice):
                view = view._sliced(axis, *_window(item, self.shape[axis]))
            elif isinstance(item, TensorBase | list) or getattr(item, "ndim", 0):
                tensors.append((len(order), item))
            elif axis is not None:
                position, size = as_size(item), self.shape[axis]
                if isinstance(item, bool) or not -size <= position < size:
                    raise Error(f"index {item} is out of range for axis {axis} of {self.shape}")
                view = (
                    view
                    if is_one(size)
                    else view._sliced(axis, position + size if position < 0 else position, 1)
                )
                continue
            order.append(axis)
        return view._arranged(order), tensors

    def __getitem__(self: T, index: Any) -> T:
        return self._indexed(index)[0]

    def __iter__(self: T) -> Iterator[T]:
        return (self[position] for position in range(len(self)))
