"""Tile sizes for one kernel: what was written, then what products want, then what memory wants."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from math import prod

from xdsl.ir import SSAValue

from ...dialects.function import unit_stride_axis
from ...dialects.graph import ELEMENT_BYTES, ContractOp, FoldOp, IndexedOp, LoadOp, MapOp
from ...dialects.graph.scalar import has_reads
from ...dialects.layout import is_sliding
from ...dialects.narrow import narrow_factors
from ..base import ends_kernel
from ..machines import FEW_ROWS, Machine
from ..sizes import Sizes
from ..specialize import likely_bound
from .boundaries import Axis, Kernel, Member
from .groups import grouped_sizes

_LONG, _SMALL_WINDOW = 16, 128

_LONGER_STREAMS = 3
"""A tile's columns are read as several streams, each of which should span many pages."""


@dataclass
class Tiles:
    sizes: dict[Axis, int]
    lanes: Axis | None


def choose_tiles(kernel: Kernel, machine: Machine, typical: Sizes, cache: int | None) -> Tiles:
    sizes: dict[Axis, int] = {}
    for op, axes in kernel.members:
        written = {axes.get(index): size for index, size in op.schedule.loops or () if size}
        sizes = {axis: size for axis, size in written.items() if axis} | sizes
    written_axes = set(sizes)
    products = [member for member in kernel.members if member.is_product]
    item_bytes = max(map(_factor_bytes, products), default=0)
    machine = machine.by_factor_bytes.get(item_bytes, machine)
    if products[2:] and machine.crowded_product:
        machine = replace(machine, chained_product=machine.crowded_product)
    machine = machine.fitted(cache, max(item_bytes, 4)) if cache and item_bytes != 1 else machine
    written_lanes = kernel.axes.get(kernel.root.schedule.lanes or "")
    pairs = _pairs(kernel)
    is_sole = bool(products) and sum(bool(x.op.reduced) for x in kernel.members) == 1
    lanes = written_lanes or (_beside_windows(products[0], machine, typical) if is_sole else None)
    lanes = lanes or _lanes(kernel, products, machine)
    for member in kernel.members if machine.decodes else ():
        sizes = _decoding_sizes(member, machine) | sizes
    if products:
        edges = dict.fromkeys([*_recomputed_edge(kernel), *kernel.repeating[-1:]])
        sizes = {axis: _widest(axis, kernel, machine, typical) for axis in edges} | sizes
    elif pairs:
        lanes = lanes or _long_result_axis(kernel, pairs, typical)
        sizes = _pair_sizes(kernel, pairs, lanes, machine) | sizes
    elif machine.stores_padding:
        sizes = _window_sizes(kernel, machine) | sizes
    if is_sole and not written_axes:
        sizes |= _grouped_sizes(kernel, products[0], lanes, machine, typical)
    for product in products:
        sizes = _product_sizes(kernel, product, lanes, machine, bool(pairs)) | sizes
    sizes = _streaming_sizes(kernel, machine, has_product=bool(products)) | sizes
    sizes = {axis: 1 for member in kernel.members for axis in member.axes.values()} | sizes
    for op, axes in kernel.members:
        for index, extent in op.extents.items():
            largest = likely_bound(extent, op)
            if isinstance(largest, int) and index in axes and axes[index] not in written_axes:
                largest = 1 << (largest - 1).bit_length() if machine.is_padded else largest
                sizes[axes[index]] = max(1, min(sizes[axes[index]], largest))
    depths = {product.axes[product.op.reduced[-1]] for product in products if _few_rows(product)}
    _shrink_to_fit(kernel, sizes, written_axes or depths, machine)
    return Tiles(sizes, lanes)


def _decoding_sizes(member: Member, machine: Machine) -> dict[Axis, int]:
    """A map of positions times one vector is tiled as a product of few rows is."""
    op, axes = member
    if not isinstance(op, ContractOp) or member.is_product or len(op.reduced) != 1:
        return {}
    for value, indices in op.accesses:
        if (
            isinstance(maker := value.owner, MapOp)
            and has_reads(maker.body)
            and op.reduced[0] in indices
        ):
            tile = machine.along if (is_along := indices[-1] in op.reduced) else machine.across
            assert tile
            kept = [axes[index] for index in indices if index in op.kept]
            return (
                dict.fromkeys(kept, 1)
                | dict.fromkeys(kept[-1:], tile.lanes * (_LONGER_STREAMS if is_along else 1))
                | {axes[op.reduced[0]]: tile.depth}
            )
    return {}


def _pairs(kernel: Kernel) -> list[Axis]:
    """The axes of what a kernel computes that is larger than all that it reads and writes."""
    stored = [x for x in kernel.members if ends_kernel(x.op)]
    held = {*map(frozenset, [*(x for _, x in kernel.reads), *(x.result_axes for x in stored)])}
    larger = (x for x in kernel.members if not any(x.result_axes <= each for each in held))
    return list(dict.fromkeys(x.axes[i] for x in larger for i in x.op.kept if i in x.axes))


def _long_result_axis(kernel: Kernel, pairs: list[Axis], typical: Sizes) -> Axis | None:
    """With the lanes along one, a reduction of pairs adds whole vectors, and never across one.

    One that a later step reduces serves too, or the last bits would depend on that step.
    """
    inner = (x.axes[i] for x in kernel.members if x.op.reduced for i in x.op.kept if i in x.axes)
    results = [*reversed(kernel.axes.values()), *reversed(list(inner))]
    candidates = (axis for axis in results if axis in pairs)
    is_long = (
        (axis, (typical.of(axis.extent, kernel.root) >= _LONG).decide(unknown=True))
        for axis in candidates
        if axis not in kernel.repeating
    )
    return next((axis for axis, holds in is_long if holds), None)


def _pair_sizes(
    kernel: Kernel, pairs: list[Axis], lanes: Axis | None, machine: Machine
) -> dict[Axis, int]:
    sizes = dict.fromkeys(kernel.repeating, FEW_ROWS)
    reduced = [axis for axis in pairs if axis.is_reduced]
    innermost = [axis for axis in reduced if not any(axis in other.inside for other in reduced)]
    if lanes:
        return sizes | dict.fromkeys([lanes, *innermost], machine.square)
    return dict.fromkeys(pairs, machine.rows) | sizes | dict.fromkeys(innermost, machine.strip)


def _window_sizes(kernel: Kernel, machine: Machine) -> dict[Axis, int]:
    """A small sliding window is taken whole, for some long rows of results."""
    windows = (axes for value, axes in kernel.reads if is_sliding(value))
    reduced = dict.fromkeys(axis for axes in windows for axis in axes if axis.is_reduced)
    whole = {axis: axis.extent for axis in reduced if isinstance(axis.extent, int)}
    if len(whole) < len(reduced) or not 1 < prod(whole.values()) <= _SMALL_WINDOW:
        return {}
    edges = zip(reversed(kernel.axes.values()), (machine.strip, machine.square), strict=False)
    return whole | dict(edges)


def _widest(axis: Axis, kernel: Kernel, machine: Machine, typical: Sizes) -> int:
    """For an axis along which each further tile repeats a product."""
    is_wide = typical.of(axis.extent, kernel.root) > machine.recomputed
    return (
        machine.widest
        if machine.widest and is_wide.decide(axis in kernel.repeating)
        else machine.recomputed
    )


def _factor_bytes(product: Member) -> int:
    return ELEMENT_BYTES[narrow_factors(product.op) or product.op.result.element]


def _free_axes(product: Member) -> list[list[Axis]]:
    assert isinstance(product.op, ContractOp)
    return [[product.axes[index] for index in side] for side in product.op.free]


def _few_rows(product: Member) -> Axis | None:
    """The free axis, if any, that is too short for vectors or for a copy of the other factor."""
    op = product.op
    assert isinstance(op, ContractOp)
    bounds = {side[-1]: likely_bound(op.extents[side[-1]], op) for side in op.free if not side[1:]}
    few = (index for index, bound in bounds.items() if bound is not None and bound <= FEW_ROWS)
    return product.axes.get(next(few, ""))


def _sliding_side(product: Member) -> list[Axis] | None:
    """The free axes of the one factor whose windows overlap."""
    sides = zip(product.op.inputs, _free_axes(product), strict=True)
    sliding = [side for factor, side in sides if is_sliding(factor)]
    return sliding[0] if len(sliding) == 1 else None


def _beside_windows(product: Member, machine: Machine, typical: Sizes) -> Axis | None:
    """Windows can be read where they lie one element at a time, but hardly as vectors."""
    if not machine.short_windows or not (windows := _sliding_side(product)):
        return None
    other = next(side[-1] for side in _free_axes(product) if side != windows)
    return other if (typical.of(other.extent, product.op) >= _LONG).decide(unknown=True) else None


def _lanes(kernel: Kernel, products: list[Member], machine: Machine) -> Axis | None:
    """The result axis that most products can vectorise: then no tile is transposed between them."""
    few = set(map(_few_rows, products)) if machine.across else set()
    votes = Counter(side[-1] for product in products for side in _free_axes(product))
    candidates = [
        axis for axis in reversed(kernel.axes.values()) if votes[axis] and axis not in few
    ]
    return max(candidates, key=votes.__getitem__, default=None)


def _recomputed_edge(kernel: Kernel) -> list[Axis]:
    """The last recomputed axis of each fold's results."""
    edges: list[Axis] = []
    for op, axes in kernel.members:
        if isinstance(op, FoldOp):
            for indices in op.output_indices.data:
                edges += [axes[i] for i in indices if i in axes and i not in op.shared][-1:]
    return edges


def _grouped_sizes(
    kernel: Kernel, product: Member, lanes: Axis | None, machine: Machine, typical: Sizes
) -> dict[Axis, int]:
    if not machine.short or not machine.grouped or _few_rows(product):
        return {}
    rows, columns = sorted(_free_axes(product), key=lambda side: lanes in side)
    units = ((axes, unit_stride_axis(value)) for value, axes in kernel.reads)
    along = {axes[unit] for axes, unit in units if unit is not None}
    depth = [product.axes[index] for index in product.op.reduced]
    # An edge is filled from its end, and a tile should take whole lines of each factor's memory.
    edges = [[*sorted(x[:-1], key=along.__contains__), x[-1]] for x in (rows, columns, depth)]
    short = machine.short_windows if _sliding_side(product) == rows else None
    groups = zip(edges, short or machine.short, machine.grouped, strict=True)
    sizes = {x: n for each in groups for x, n in grouped_sizes(*each, kernel, typical).items()}
    tile = machine.product._replace(rows=machine.held_rows or machine.product.rows)
    tile = machine.product._replace(lanes=machine.square) if short else tile
    alone = {edge[-1]: size for edge, size in zip(edges, tile, strict=True)}
    rest = prod((alone | sizes).get(axis, 1) for axis in (*rows, *edges[2]))
    if sizes and rest <= _LONG * 4 and columns[-1] not in sizes:  # It only streams through memory.
        alone[columns[-1]] = machine.row
    return sizes and dict.fromkeys(product.axes.values(), 1) | alone | sizes


def _is_computed(factor: SSAValue) -> bool:
    op = factor.owner
    return isinstance(op, IndexedOp) and not isinstance(op, LoadOp) and not ends_kernel(op)


def _product_sizes(
    kernel: Kernel, product: Member, lanes: Axis | None, machine: Machine, has_pairs: bool
) -> dict[Axis, int]:
    tile = machine.product
    reductions = [member for member in kernel.members if member.op.reduced]
    is_bare = not reductions[1:] and not any(map(_is_computed, product.op.inputs))
    tile = tile if is_bare else tile._replace(rows=machine.held_rows or tile.rows)
    fits = len(reductions) * tile.rows * tile.lanes <= machine.tile_elements or not reductions[1:]
    is_alone = fits and all(
        member.is_product and member.result_axes == product.result_axes for member in reductions
    )
    is_alone &= not has_pairs
    rows, columns = (side[-1] for side in _free_axes(product))
    few, index = _few_rows(product) if machine.across else None, product.op.reduced[-1]
    summed, extent = product.axes[index], product.op.extents[index]
    if rows is lanes or columns is few:
        rows, columns = columns, rows
    others = (set(axes) for _, axes in kernel.reads)
    few = few if not has_pairs or any({columns, summed} <= axes for axes in others) else None
    if few and machine.across and machine.along:
        reads = ((axes, unit_stride_axis(value)) for value, axes in kernel.reads if summed in axes)
        is_across = any(unit is not None and axes[unit] is columns for axes, unit in reads)
        tile = machine.across if is_across else machine.along
    # The depth decides the last bits, so it is the same whatever the product is fused with.
    is_whole = (
        not is_alone and not few and isinstance(extent, int) and extent <= machine.whole_depth
    )
    depth = machine.whole_depth if is_whole else tile.depth
    if not is_alone:
        tile = machine.chained_product
        is_fed = any(summed in member.result_axes for member in reductions)
        depth = depth if few or is_whole or (machine.keeps_depth and not is_fed) else tile.depth
    return {rows: tile.rows, columns: tile.lanes, summed: depth}


def _streaming_sizes(kernel: Kernel, machine: Machine, has_product: bool) -> dict[Axis, int]:
    """Long along memory and short across it. Only the kernel's largest accesses have a say."""
    writes = [(v, tuple(kernel.axes[i] for i in indices)) for v, indices in kernel.root.produced]
    accesses = [(axes, unit_stride_axis(value)) for value, axes in kernel.reads + writes if axes]
    shapes = {frozenset(axes) for axes, _ in accesses}
    largest = [(a, unit) for a, unit in accesses if not any(set(a) < shape for shape in shapes)]
    along = {axes[-1 if unit is None else unit] for axes, unit in largest}
    rows = machine.reread_rows if len(along) > 1 else machine.rows
    sizes: dict[Axis, int] = {}
    for member in kernel.members:
        crossing = along.intersection(member.axes.values())
        if len(crossing) > 1 or has_product:
            sizes |= dict.fromkeys(crossing, machine.square)
    for axes, unit in largest:
        fast = axes[-1 if unit is None else unit]
        across = next((axis for axis in reversed(axes) if axis is not fast), None)
        is_strip = (
            across is not None
            and across.is_reduced
            and (not fast.is_reduced or fast in across.inside)
        )
        sizes.setdefault(fast, machine.strip if is_strip else machine.row)
        if across and across not in along and not has_product:
            sizes.setdefault(across, machine.square if is_strip else rows)
    return sizes


def _shrink_to_fit(
    kernel: Kernel, sizes: dict[Axis, int], written: set[Axis], machine: Machine
) -> None:
    """Halve the longest edge of each tile that is too large, sparing written edges if it can."""

    def takes_room(value: SSAValue) -> bool:
        return not (machine.short_windows and is_sliding(value))

    tiles = [axes for value, axes in kernel.reads if takes_room(value)]
    tiles += [
        tuple(axes[index] for index in indices if index in axes)
        for op, axes in kernel.members
        for value, indices in op.produced
        if takes_room(value)
    ]
    for tile in tiles:
        while prod(sizes[axis] for axis in tile) > machine.tile_elements:
            must = prod(sizes[axis] for axis in tile if axis in written) > machine.tile_elements
            longest = max((a for a in tile if (a in written) == must), key=sizes.__getitem__)
            sizes[longest] = -(-sizes[longest] // 2)
