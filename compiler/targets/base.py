"""What a target provides, and what it tells the runtime about a lowered function."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from ..dialects import tile
from ..dialects.function import return_op, unit_stride_axis
from ..dialects.graph import ELEMENT_BYTES, AllocOp, BindOp, Extent, WorkersOp, tensor_type
from ..dialects.graph.arithmetic import constant_value
from .faults import Site, sites_of


class Buffer(NamedTuple):
    shape: tuple[Extent, ...]
    element: str
    item_bytes: int
    unit_axis: int | None

    @staticmethod
    def of(value: SSAValue) -> Buffer:
        tensor = tensor_type(value)
        element = tensor.element
        return Buffer(tensor.shape, str(element), ELEMENT_BYTES[element], unit_stride_axis(value))

    @property
    def strided_axes(self) -> list[int]:
        return [axis for axis in range(len(self.shape)) if axis != self.unit_axis]

    def sized(self, sizes: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(sizes[extent] if isinstance(extent, str) else extent for extent in self.shape)

    def bytes(self, sizes: Mapping[str, int]) -> int:
        return prod(self.sized(sizes)) * self.item_bytes


def symbols_of(function: FuncOp) -> list[str]:
    """The run-time extents, in the order in which a launch passes them."""
    extents = (extent for value in function.args for extent in tensor_type(value).shape)
    return list(dict.fromkeys(extent for extent in extents if isinstance(extent, str)))


def arena_slots(function: FuncOp) -> list[list[SSAValue]]:
    slots: dict[int, list[SSAValue]] = defaultdict(list)
    for op in function.body.block.ops:
        if isinstance(op, AllocOp) and op.slot is not None:
            slots[op.slot.data].append(op.buffer)
    return list(slots.values())


_COUNTING: dict[type, Callable[[int, int], int]] = {
    arith.AddiOp: operator.add,
    arith.SubiOp: operator.sub,
    arith.MuliOp: operator.mul,
    arith.MaxSIOp: max,
}


def _with_one_worker(size: SSAValue) -> int | None:
    """A size that follows from constants and the number of workers alone."""
    op = size.owner
    if isinstance(op, WorkersOp):
        return 1
    if isinstance(op, Operation) and type(op) in _COUNTING:
        a, b = map(_with_one_worker, op.operands)
        return None if a is None or b is None else _COUNTING[type(op)](a, b)
    return None if (number := constant_value(size)) is None else int(number)


def _limit(op: BindOp) -> int | None:
    size = _with_one_worker(op.size)
    return op.limit.data if op.limit else size and max(0, size)


@dataclass(frozen=True)
class Interface:
    symbols: list[str]
    inputs: list[Buffer]
    outputs: list[Buffer]
    slots: list[list[Buffer]]
    kernels: int
    sites: list[Site]
    local_buffers: list[Buffer]
    """Those outside the arena, which each worker may have."""
    limits: dict[str, int | None]
    """The most that each extent that the function binds itself can be, for each worker."""

    @staticmethod
    def of(function: FuncOp) -> Interface:
        results = return_op(function).arguments
        allocs = (op for op in function.walk() if isinstance(op, AllocOp))
        binds = (op for op in function.walk() if isinstance(op, BindOp))
        return Interface(
            symbols_of(function),
            [Buffer.of(value) for value in function.args],
            [Buffer.of(value) for value in results],
            [[Buffer.of(value) for value in slot] for slot in arena_slots(function)],
            len(list(tile.kernels(function))),
            sites_of(function),
            [Buffer.of(op.buffer) for op in allocs if op.slot is None and op.buffer not in results],
            {op.symbol.data: _limit(op) for op in binds},
        )

    def arena_bytes(self, sizes: Mapping[str, int]) -> int:
        return sum(max(buffer.bytes(sizes) for buffer in slot) for slot in self.slots)

    def local_bytes(self, sizes: Mapping[str, int], unknown: int) -> int:
        """An extent that is computed, and has no limit, counts as `unknown`."""
        sizes = {**{symbol: limit or unknown for symbol, limit in self.limits.items()}, **sizes}
        return sum(buffer.bytes(sizes) for buffer in self.local_buffers)


class Source(NamedTuple):
    text: str
    worker_bytes: int
    """The memory that one worker's tiles take."""


Launch = Callable[[int, Sequence[int], Sequence[np.ndarray], Sequence[np.ndarray]], None]
"""Takes the thread count, the extents, the arguments and row-major results."""

Cache = Callable[[str, Callable[[Path], None]], Path]
"""Gives the file for a key, after calling the function to write it if there is none."""


@dataclass(frozen=True)
class Target:
    name: str
    own_passes: tuple[ModulePass, ...]
    emit: Callable[[FuncOp], Source]
    load: Callable[[str, Interface, Cache], Launch]
    is_threaded: bool
