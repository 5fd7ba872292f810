"""The few facts about a call's sizes for which a program is compiled anew."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from .arrays import Shape
from .forms import is_worth_splitting

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp
    from xdsl.dialects.func import FuncOp
    from xdsl.passes import ModulePass

    from ..dialects.graph import Extent

Sizes = Mapping["Extent", int]

_HEAD_SIZES = range(16, 257, 16)
_FEW, _DEEP = 8, 32
"""The first is `layout.FEW_ROWS`, which a warm process cannot import without xDSL."""


class SizeClass(NamedTuple):
    fixed: tuple[tuple[str, int], ...] = ()
    """Head sizes, which are compiled in."""
    few: tuple[str, ...] = ()
    """The extents that give a product only a few rows."""
    split: tuple[int, ...] = ()
    """The kernels, by number, whose folds the workers share."""

    def added_to(self, passes: Sequence[ModulePass], target: str) -> Iterator[ModulePass]:
        from ..passes.intent_to_graph import IntentToGraph
        from ..passes.merge_grids import MergeGrids
        from ..passes.specialize import Specialize
        from ..passes.split_folds import SplitFolds

        for each in passes:
            yield each
            if isinstance(each, IntentToGraph) and (self.fixed or self.few):
                sizes = [f"{symbol}={size}" for symbol, size in self.fixed]
                yield Specialize(" ".join([*sizes, *(f"{symbol}<={_FEW}" for symbol in self.few)]))
            elif isinstance(each, MergeGrids) and self.split:
                yield SplitFolds(self.split, target)


def _size(extent: Extent, sizes: Sizes) -> int | None:
    """None for an extent that the program computes itself."""
    return extent if isinstance(extent, int) else sizes.get(extent)


class Product(NamedTuple):
    rows: Extent
    columns: Extent
    depth: Extent


class Profile(NamedTuple):
    """What decides a program's size classes."""

    arguments: list[tuple[Extent, ...]]
    products: list[Product]
    heads: list[str]
    """The extents that a chain of products has, and that are only ever an input's last."""

    def sizes(self, shapes: Sequence[Shape]) -> Sizes | None:
        """None if the shapes do not fit the arguments."""
        sizes: dict[Extent, int] = {}
        for extents, shape in zip(self.arguments, shapes, strict=True):
            for extent, size in zip(extents, shape, strict=True):
                if sizes.setdefault(extent, size) != size:
                    return None
        return sizes

    def size_class(self, sizes: Sizes) -> SizeClass:
        fixed = tuple(
            (symbol, sizes[symbol]) for symbol in self.heads if sizes[symbol] in _HEAD_SIZES
        )
        few: dict[str, None] = {}
        for rows, columns, depth in self.products:
            short = (n for n in (rows, columns) if (_size(n, sizes) or _FEW + 1) <= _FEW)
            if isinstance(side := next(short, None), str) and (_size(depth, sizes) or 0) >= _DEEP:
                few[side] = None
        return SizeClass(fixed, tuple(few))


def profile_of(module: ModuleOp, first: Sequence[ModulePass]) -> Profile:
    from ..dialects import graph
    from ..dialects.function import is_writable
    from ..passes.pipelines import run_passes, to_graph
    from ..passes.simplify import Simplify
    from .programs import sole_function

    run_passes(module, (*first, *to_graph(), Simplify()))
    function, products = sole_function(module), list[Product]()
    for op in function.walk():
        if isinstance(op, graph.ContractOp) and op.is_matrix_product:
            indices = (*(side[-1] for side in op.free), op.reduced[-1])
            products.append(Product(*(op.extents[index] for index in indices)))
    inputs = [graph.tensor_type(value).shape for value in function.args if not is_writable(value)]
    last = {shape[-1] for shape in inputs if shape} - {n for shape in inputs for n in shape[:-1]}
    chained = dict.fromkeys(n for product in products for n in product) if products[1:] else ()
    heads = [n for n in chained if isinstance(n, str) and n in last]
    return Profile([graph.tensor_type(value).shape for value in function.args], products, heads)


class KernelFold(NamedTuple):
    """The fold that `split-folds` would share out in one kernel."""

    kernel: int
    grid: list[tuple[Extent, int]]
    length: Extent
    sources: list[tuple[Extent, ...]]

    def wants_splitting(self, sizes: Sizes, workers: int) -> bool:
        extents = [self.length, *(n for n, _ in self.grid), *(n for x in self.sources for n in x)]
        known = {n: size for n in extents if (size := _size(n, sizes)) is not None}
        if len(known) < len(set(extents)):
            return False
        points = prod(-(-known[extent] // size) for extent, size in self.grid)
        elements = sum(prod(known[n] for n in shape) for shape in self.sources)
        return is_worth_splitting(points, known[self.length], elements, workers)


def folds_of(function: FuncOp) -> list[KernelFold]:
    from ..dialects import graph, tile

    found: list[KernelFold] = []
    for number, kernel in enumerate(tile.kernels(function)):
        loop = next((op for op in kernel.walk() if isinstance(op, tile.ForOp) and op.carried), None)
        if loop and not any(tile.kernels(kernel)):
            loads = (op for op in loop.walk() if isinstance(op, tile.LoadOp))
            sources = [graph.tensor_type(op.source).shape for op in loads]
            grid = [tile.span_of(span)[:2] for span in kernel.grid]
            found.append(KernelFold(number, grid, tile.span_of(loop.span).extent, sources))
    return found
