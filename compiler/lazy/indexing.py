"""Reading and writing at positions that tensors hold, and putting an axis in order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import BadTypeError, Error
from ..frontends.common.shapes import subscript_terms
from ..frontends.lazy.storage import Node
from ..frontends.lazy.variables import as_size, is_one
from ..frontends.lazy.views import Shape
from .base import expansion, is_same_size
from .dtypes import accumulator, dtypes, kind_of
from .elementwise import Elementwise, broadcast_shape

if TYPE_CHECKING:
    from typing_extensions import Self


class Sorted(NamedTuple):
    values: Any
    indices: Any


class Indexing(Elementwise):
    def _positions_in(self, value: Any) -> Self:
        positions = self._operand(value)
        if kind_of(positions.dtype) != 1:
            hint = ": for a mask, use where or masked_fill" * (positions.dtype == dtypes.bool)
            raise BadTypeError(f"positions are integers, not {positions.dtype}{hint}")
        return positions

    def _gathered(self, shape: Shape, stop: int, subscripts: tuple[Any, ...], *at: Self) -> Self:
        operands = self._read(), *(each._read_for(shape[:stop]) for each in at)
        detail = stop, len(shape), subscripts
        return self._computed(Node("gather", detail, self.dtype, shape, operands))

    def _picks(
        self, index: Any, tensors: list[tuple[int, Any]]
    ) -> tuple[list[int], list[Self], int]:
        """The axes that tensors index, those tensors, and where in the result their axes start."""
        terms = subscript_terms(index)
        picks = [
            n
            for n, x in enumerate(terms)
            if x is not None and x is not ... and type(x) is not slice
        ]
        axes = [axis for axis, _ in tensors]
        are_adjacent = axes[-1] - axes[0] < len(axes)
        if are_adjacent and axes[0] and picks[-1] - picks[0] >= len(picks):
            raise Error(
                "NumPy and torch order the axes differently where a slice parts a tensor from an "
                "integer: subscript by the integer first"
            )
        return axes, [self._positions_in(x) for _, x in tensors], axes[0] if are_adjacent else 0

    def __getitem__(self, index: Any) -> Self:
        view, tensors = self._indexed(index)
        if not tensors:
            return view
        axes, at, start = self._picks(index, tensors)
        picked = broadcast_shape(*(each.shape for each in at))
        others = [axis for axis in range(view.ndim) if axis not in axes]
        places = {axis: n + len(picked) * (n >= start) for n, axis in enumerate(others)}
        sizes = [view.shape[axis] for axis in others]
        subscripts = (axes.index(n) if n in axes else (places[n], True) for n in range(view.ndim))
        shape = (*sizes[:start], *picked, *sizes[start:])
        return view._gathered(shape, start + len(picked), tuple(subscripts), *at)

    def __setitem__(self, index: Any, value: Any) -> None:
        view, tensors = self._indexed(index)
        if not tensors:
            view.assign(value)
            return
        axes, at, start = self._picks(index, tensors)
        rows = view._as_rows(self._operand(value), axes, at, start)
        view._scatter_in_place(axes, at, rows, is_added=False)

    def _scatter_in_place(
        self, axes: Sequence[int], at: Sequence[Self], rows: Self, is_added: bool
    ) -> None:
        """It reads and writes one view, so that only the rows need be touched."""
        view = self._arranged([*axes, *(axis for axis in range(self.ndim) if axis not in axes)])
        view.assign(view._scattered(range(len(axes)), at, rows, is_added))

    def _as_rows(self, value: Any, axes: Sequence[int], at: Sequence[Any], start: int) -> Any:
        """For `_scattered`, from a value that has the positions' axes from `start` on."""
        picked = broadcast_shape(*(each.shape for each in at))
        sizes = [size for axis, size in enumerate(self.shape) if axis not in axes]
        rows = self._assignable(value, len(picked) + len(sizes))
        rows = rows.expand(*sizes[:start], *picked, *sizes[start:])
        leading = range(start, start + len(picked))
        return rows._arranged([*leading, *range(start), *range(leading.stop, rows.ndim)])

    def _exactly(self, shape: Shape) -> Node:
        node = self._read()
        is_exact = len(node.shape) == len(shape) and all(map(is_same_size, node.shape, shape))
        return node if is_exact else expansion(node, shape)

    def _scattered(
        self, axes: Sequence[int], at: Sequence[Self], rows: Self, is_added: bool
    ) -> Self:
        """`rows` has the axes of the positions, and then those of this tensor's that they leave."""
        order = [*axes, *(axis for axis in range(self.ndim) if axis not in axes)]
        working = accumulator(self.dtype) if is_added else self.dtype
        base, picked = self._arranged(order)._as(working), broadcast_shape(*(x.shape for x in at))
        updates = rows._as(self.dtype)._as(working)._exactly((*picked, *base.shape[len(axes) :]))
        operands = base._read(), updates, *(each._exactly(picked) for each in at)
        result = self._computed(Node("scatter", is_added, working, base.shape, operands))
        return result._as(self.dtype)._arranged(map(order.index, range(self.ndim)))

    def _fitting_index(self, dim: int, index: Any, *others: Shape) -> tuple[int, Self]:
        axis, index = self._axis(dim), self._positions_in(index)
        own = tuple(
            index.shape[n] if n == axis < index.ndim else x for n, x in enumerate(self.shape)
        )
        for shape, shown in ((own, self.shape), *zip(others, others, strict=True)):
            if index.ndim != len(shape) or any(
                a > b for a, b in zip(index.shape, shape, strict=True)
            ):
                raise Error(f"an index of shape {index.shape} cannot gather from {shown}")
        return axis, index

    def gather(self, dim: int, index: Any) -> Self:
        """As torch's: the result has the shape of `index`."""
        axis, index = self._fitting_index(dim, index)
        subscripts = tuple(0 if n == axis else (n, False) for n in range(self.ndim))
        return self._gathered(index.shape, self.ndim, subscripts, index)

    def index_select(self, dim: int, index: Any) -> Self:
        """The slices at these positions of an axis."""
        return self[(*[slice(None)] * self._axis(dim), self._positions_in(index))]

    def _scatter(self, dim: int, index: Any, src: Any, is_added: bool) -> Self:
        source = self._assignable(self._operand(src))
        axis, index = self._fitting_index(dim, index, *filter(None, [source.shape]))
        rows = source.shrink([(0, size) for size in index.shape]) if source.shape else source
        at = [
            index if n == axis else self._along(n, self.ndim, size)
            for n, size in enumerate(index.shape)
        ]
        return self._scattered(range(self.ndim), at, rows, is_added)

    def scatter(self, dim: int, index: Any, src: Any) -> Self:
        """As torch's, a new tensor. Of several values for one element, the last stays."""
        return self._scatter(dim, index, src, is_added=False)

    def scatter_add(self, dim: int, index: Any, src: Any) -> Self:
        """As torch's, a new tensor, with `src` added at `index` along an axis."""
        return self._scatter(dim, index, src, is_added=True)

    def index_add(self, dim: int, index: Any, source: Any, alpha: Any = 1) -> Self:
        """A new tensor, with slice `i` of `source` added to slice `index[i]`."""
        axis, index, source = self._axis(dim), self._positions_in(index), self._operand(source)
        wanted = (*self.shape[:axis], *(index.shape or (1,)), *self.shape[axis + 1 :])
        if index.ndim > 1 or source.shape != wanted:
            raise Error(f"cannot add {source.shape} to {self.shape} at an index of {index.shape}")
        rows = self._assignable(source if is_one(alpha) else source * alpha)
        before = [self._along(n, axis + 1, self.shape[n]) for n in range(axis)]
        return self._scattered(range(axis + 1), [*before, index.reshape(wanted[axis])], rows, True)

    @classmethod
    def _positions(cls, length: Any, dtype: Any = dtypes.int64) -> Self:
        if is_one(length):
            return cls._computed(expansion(cls._scalar(0, dtype)._told()._read(), (1,)))
        return cls._computed(Node("iota", None, dtype, (length,), (), (length,)))

    @classmethod
    def _along(cls, axis: int, rank: int, length: Any) -> Self:
        return cls._positions(length)._arranged([0, *[None] * (rank - axis - 1)])

    def _order(self, axis: int, count: Any, is_descending: bool) -> Self:
        keys = self._as(accumulator(self.dtype))
        if self.dtype == dtypes.uint64:
            keys = keys ^ -(2**63)
        shape = (*self.shape[:axis], count, *self.shape[axis + 1 :])
        detail = axis, bool(is_descending), count is self.shape[axis], is_one(count)
        return self._computed(Node("sort", detail, dtypes.int64, shape, (keys._read(),), (count,)))

    def argsort(self, dim: int = -1, descending: bool = False, stable: bool = True) -> Self:
        """NaN is the greatest, and equal elements always keep their order."""
        if not self.shape:
            return self[None].argsort(dim)[0]
        axis = self._axis(dim)
        return self._order(axis, self.shape[axis], descending)

    def sort(self, dim: int = -1, descending: bool = False, stable: bool = True) -> Sorted:
        """The sorted `values`, and their `indices` from `argsort`."""
        indices = self.argsort(dim, descending)
        return Sorted(self.gather(dim, indices) if self.shape else self._copy(), indices)

    def topk(self, k: Any, dim: int = -1, largest: bool = True, sorted: bool = True) -> Sorted:
        """The first `k` of `sort`, at less cost."""
        if not 0 <= (count := as_size(k)) <= self.shape[axis := self._axis(dim)]:
            raise Error(f"axis {dim} of {self.shape} does not have {k} elements")
        indices = self._order(axis, count, largest)
        return Sorted(self.gather(axis, indices), indices)
