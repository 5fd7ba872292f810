"""Tile sizes that a function's attribute puts in place of the scheduler's, as the tuner does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from xdsl.dialects.builtin import DictionaryAttr, IntegerAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ...dialects.assembly import require
from ...dialects.graph import IndexedOp, Loop
from ...dialects.verify import verify_module

_TILES = "kopt.tiles"


def _loops(op: IndexedOp) -> tuple[Loop, ...]:
    return (*(op.schedule.grid or ()), *(op.schedule.loops or ()))


def named_loops(around: Operation) -> Iterator[tuple[IndexedOp, dict[str, Loop]]]:
    """`2.k` is the loop over `k` of the third op that has loops, and `2.k'` subdivides it."""
    ops = (op for op in around.walk() if isinstance(op, IndexedOp) and _loops(op))
    for number, op in enumerate(ops):
        named: dict[str, Loop] = {}
        for loop in _loops(op):
            name = f"{number}.{loop.index}"
            while name in named:
                name += "'"
            named[name] = loop
        yield op, named


def set_tile_sizes(function: FuncOp, sizes: Mapping[str, int]) -> None:
    function.attributes[_TILES] = DictionaryAttr({k: IntegerAttr(n, 64) for k, n in sizes.items()})


def apply_tile_sizes(function: FuncOp) -> None:
    if not isinstance(given := function.attributes.pop(_TILES, None), DictionaryAttr):
        return
    sizes = {k: n.value.data if isinstance(n, IntegerAttr) else 0 for k, n in given.data.items()}
    require(min(sizes.values(), default=1) > 0, f"{_TILES} takes positive integers")
    for op, named in named_loops(function):
        new = tuple(Loop(loop.index, sizes.get(name, loop.size)) for name, loop in named.items())
        old, parallel = op.schedule, len(op.schedule.grid or ())
        grid, loops = old.grid and new[:parallel], old.loops and new[parallel:]
        op.set_schedule(replace(old, grid=grid, loops=loops))
    verify_module(function.parent_op())  # pyright: ignore[reportArgumentType]
