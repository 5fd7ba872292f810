"""Packing and unpacking block-sparse tensors, and exchanging them with SciPy and torch.

A packed tensor has an axis of live blocks before its first upper-case letter, in row-major order
of the layout, and each upper-case axis has its block's extent.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .calling.gradients import differentiated
from .errors import BadTypeError, BadValueError, Error
from .frontends.sparse.layouts import Layout
from .frontends.sparse.shapes import block_problem, spelled
from .runtime import arrays

__all__ = ["from_bsr", "pack", "to_scipy_bsr", "to_torch_bsr", "unpack"]


class _Format:
    def __init__(self, pattern: str, layout: Any, blocks: Mapping[str, int]) -> None:
        if not isinstance(pattern, str) or not re.fullmatch("[a-z]*[A-Z][a-zA-Z]*", pattern):
            raise Error(
                f"expected a pattern of letters, some upper-case, such as 'bMK', not {pattern!r}"
            )
        self.pattern, self.is_live = (
            pattern,
            Layout.of(arrays.view(layout, "the layout"), "the layout").array,
        )
        self.axes = [axis for axis, letter in enumerate(pattern) if letter.isupper()]
        for letter in filter(str.isupper, pattern):
            size = blocks.get(letter) if isinstance(blocks, Mapping) else None
            if problem := block_problem(size):
                raise Error(f"'{pattern}' is packed, but blocks has {problem} for '{letter}'")
        if self.is_live.ndim != len(self.axes):
            raise Error(
                f"'{pattern}' needs a layout with {len(self.axes)} axes, "
                f"not of shape {self.is_live.shape}"
            )
        self.blocks = {axis: int(blocks[pattern[axis]]) for axis in self.axes}
        self.counts = dict(zip(self.axes, self.is_live.shape, strict=True))

    def check(self, role: str, shape: tuple[int, ...], expected: list[int | str]) -> None:
        is_equal = (
            isinstance(n, str) or n == size for n, size in zip(expected, shape, strict=False)
        )
        if len(shape) != len(expected) or not all(is_equal):
            wanted = spelled(expected)
            raise Error(f"the {role} '{self.pattern}' has shape {shape}, but must have {wanted}")

    def in_blocks(self, dense: np.ndarray) -> np.ndarray:
        """A view whose first axes are those of the layout. Splitting an axis never copies."""
        split = [
            (self.counts[n], self.blocks[n]) if n in self.axes else (size,)
            for n, size in enumerate(dense.shape)
        ]
        view = dense.reshape([size for sizes in split for size in sizes])
        return np.moveaxis(
            view, [axis + n for n, axis in enumerate(self.axes)], range(len(self.axes))
        )

    def pack(self, dense: Any) -> np.ndarray:
        array = arrays.view(dense, "the dense array")
        sizes = [
            self.counts[n] * self.blocks[n] if n in self.axes else letter
            for n, letter in enumerate(self.pattern)
        ]
        self.check("dense array", array.shape, sizes)
        return np.ascontiguousarray(
            np.moveaxis(self.in_blocks(array)[self.is_live], 0, self.axes[0])
        )

    def unpack(self, packed: Any) -> np.ndarray:
        array = arrays.view(packed, "the packed array")
        sizes: list[int | str] = [self.blocks.get(n, x) for n, x in enumerate(self.pattern)]
        sizes.insert(self.axes[0], int(self.is_live.sum()))
        self.check("packed array", array.shape, sizes)
        live = np.moveaxis(array, self.axes[0], 0)
        shape = tuple(size * self.counts.get(n, 1) for n, size in enumerate(live.shape[1:]))
        try:
            dense = np.zeros(shape, array.dtype)
        except (MemoryError, ValueError):
            problem = f"out of memory for the dense '{self.pattern}', which has shape {shape}"
            raise Error(problem) from None
        self.in_blocks(dense)[self.is_live] = live
        return dense


@dataclass
class _Move:
    """The `Rule` of packing or of unpacking: each is the other's transpose."""

    there: Callable[[Any], np.ndarray]
    back: Callable[[Any], np.ndarray]
    wanted: Sequence[int] = (0,)
    kept: Sequence[int] = ()

    def __call__(self, value: Any) -> Any:
        if arrays.needs_gradient(value):
            return differentiated(self, [value])[0]
        return _like(value, self.there(value))

    def forward(self, inputs: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        return [arrays.like(inputs, self.there(inputs[0]))], ()

    def backward(
        self, inputs: Sequence[Any], held: Sequence[Any], cotangents: Sequence[Any]
    ) -> Sequence[Any]:
        return [arrays.like(inputs, self.back(cotangents[0]))]


def _like(original: Any, array: np.ndarray) -> Any:
    return arrays.to_torch(array) if arrays.is_torch(original) else array


def pack(pattern: str, dense: Any, layout: Any, blocks: Mapping[str, int]) -> Any:
    """The live blocks of a dense array. Whatever the others hold is dropped."""
    form = _Format(pattern, layout, blocks)
    return _Move(form.pack, form.unpack)(dense)


def unpack(pattern: str, packed: Any, layout: Any, blocks: Mapping[str, int]) -> Any:
    """The dense array, with zeros for the absent blocks."""
    form = _Format(pattern, layout, blocks)
    return _Move(form.unpack, form.pack)(packed)


def from_bsr(matrix: Any) -> tuple[Any, np.ndarray]:
    """The packed blocks and the layout of a BSR matrix of SciPy's or torch's.

    The blocks have the shape (live, block rows, block columns), for a pattern such as "MK".
    """
    if arrays.is_torch(matrix) and str(matrix.layout) == "torch.sparse_bsr" and matrix.dim() == 2:
        parts = matrix.values(), matrix.col_indices(), matrix.crow_indices()
    elif getattr(matrix, "format", None) == "bsr":
        parts = matrix.data, matrix.indices, matrix.indptr
    else:
        raise BadTypeError(f"expected a BSR matrix with 2 axes, not this {type(matrix).__name__}")
    values, columns, starts = (arrays.view(part, "the matrix") for part in parts)
    height, width = np.floor_divide(tuple(matrix.shape), values.shape[1:])
    layout = np.zeros((height, width), bool)
    # Neither library checks these when it makes a matrix.
    counts, stored = np.diff(starts), min(len(values), len(columns))
    if len(counts) != height or starts[0] or starts[-1] > stored or (counts < 0).any():
        raise BadValueError(f"the matrix needs {height + 1} row pointers from 0 up to {stored}")
    rows, columns = np.repeat(np.arange(height), counts), columns[: starts[-1]]
    if ((columns < 0) | (columns >= width)).any():
        raise BadValueError(f"the matrix has a block outside its {width} columns of blocks")
    # SciPy allows blocks in any order, and a block more than once, which means their sum.
    keys, first, where = np.unique(rows * width + columns, True, True)
    packed, repeats = values[first], np.setdiff1d(np.arange(len(rows)), first)
    np.add.at(packed, where[repeats], values[repeats])
    layout.flat[keys] = True
    return _like(matrix, packed), layout


def _compressed(
    packed: Any, layout: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray, tuple[int, int]]:
    values = arrays.view(packed, "the packed array")
    rows, columns = (1, 1, *values.shape)[-2:]
    form = _Format("MK", layout, {"M": rows, "K": columns})
    form.check("packed array", values.shape, [int(form.is_live.sum()), "M", "K"])
    starts = np.append(0, form.is_live.sum(axis=1).cumsum())
    shape = form.counts[0] * rows, form.counts[1] * columns
    return (
        np.array(values, values.dtype.newbyteorder("="), order="C"),
        form.is_live.nonzero()[1].copy(),
        starts,
        shape,
    )


def to_scipy_bsr(packed: Any, layout: Any) -> Any:
    """A `scipy.sparse.bsr_array`, from blocks of shape (live, block rows, block columns).

    SciPy has no f16 or bf16, so those become f32.
    """
    from scipy.sparse import bsr_array

    values, columns, starts, shape = _compressed(packed, layout)
    if values.dtype in arrays.ELEMENTS and values.itemsize == 2:
        values = values.astype(np.float32)
    return bsr_array((values, columns, starts), shape, blocksize=values.shape[1:])


def to_torch_bsr(packed: Any, layout: Any) -> Any:
    """A torch tensor in the BSR layout, from blocks of shape (live, block rows, block columns)."""
    import torch

    values, columns, starts, shape = _compressed(packed, layout)
    if values.itemsize > 8:
        values = arrays.readable(values, "f64")
    starts, columns, values = map(arrays.to_torch, (starts, columns, values))
    return torch.sparse_bsr_tensor(starts, columns, values, shape, check_invariants=True)
