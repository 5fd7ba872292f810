"""A `tile.fold` as a loop that merges each slice into a carried summary."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.ir import BlockArgument
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import tile
from ...dialects.graph import ELEMENT_BYTES, Monoid
from ...dialects.graph.arithmetic import rounds
from ...dialects.graph.scalar import sole_function, uniform_value, yielded
from ...dialects.narrow import narrow_factors
from ...dialects.scope import largest_extent
from ..base import users
from ..machines import Machine
from .peaks import carry_peaks


def _runs(fold: tile.FoldOp, machine: Machine) -> tuple[int, int] | None:
    """The length of a run and the number of levels, unless the fold is short or exact."""
    products = [op for op in fold.walk() if isinstance(op, tile.DotOp)]
    narrow = {ELEMENT_BYTES[narrow_factors(op) or tile.element(op.result)] for op in products}
    machine = machine.by_factor_bytes.get(max(narrow, default=0), machine)
    extent, size, _ = tile.span_of(fold.span)
    longest = tile.span_of(fold.within).size if fold.within else largest_extent(extent, fold)
    levels, run = machine.levels, machine.run
    if products and size == 1:  # Each step is a whole block, and a shallow one.
        run *= 4
    while levels and longest is not None and longest <= size * run * 16 ** (levels - 1):
        levels -= 1
    return (run, levels) if levels and rounds(fold.combine) else None


def _has_one_slice(fold: tile.FoldOp) -> bool:
    """Then a plain reduction has nothing to merge. A product merges at no cost."""
    extent, size, _ = tile.span_of(fold.span)
    if not isinstance(extent, int) or extent > size or len(fold.combine.block.ops) != 2:
        return False
    merge, start = fold.combine.block.first_op, fold.identities.data[0]
    function = sole_function(merge.body) if isinstance(merge, tile.MapOp) else None
    is_neutral = any(
        isinstance(function, each.op(start.type)) and each.identity(start.type) == start.value.data
        for each in Monoid
    )
    is_plain = is_neutral and merge and set(merge.operands) >= set(fold.combine.block.args)
    return bool(is_plain) and not any(isinstance(op, tile.DotOp) for op in fold.walk())


def _chunk(fold: tile.FoldOp, machine: Machine) -> tile.ForOp:
    runs = _runs(fold, machine)
    merge = fold.combine.clone() if runs else None
    body, parts = fold.summarize.block, list(yielded(fold.summarize))
    starts = [
        tile.fill(start.value.data, start.type, tile.axes(part))
        for start, part in zip(fold.identities, parts, strict=True)
    ]
    carried = [body.insert_arg(part.type, len(body.args)) for part in parts]
    for start, state, summary in zip(starts, carried, fold.summaries, strict=True):
        start.result.name_hint = state.name_hint = summary.name_hint
    assert body.last_op
    if not _has_one_slice(fold):
        Rewriter.erase_op(body.last_op)
        Rewriter.inline_block(fold.combine.block, InsertPoint.at_end(body), [*carried, *parts])
    region = Rewriter.move_region_contents_to_new_regions(fold.summarize)
    loop = tile.ForOp(fold.within, [start.result for start in starts], region)
    if runs and merge:
        loop.set_runs(*runs, fold.identities.data, merge)
    Rewriter.replace_op(fold, [*starts, loop])
    return loop


def _is_running_product(loop: tile.ForOp) -> bool:
    """Whether all that a loop does with its one tile is to add products to it."""
    if len(loop.carried) != 1 or not loop.carried[0].has_one_use():
        return False
    update = loop.updated[0].owner
    if isinstance(update, tile.ForOp):
        return tuple(update.initial) == loop.carried and _is_running_product(update)
    return isinstance(update, tile.DotOp) and update.addend is loop.carried[0]


def _accumulate_in_dot(op: tile.MapOp) -> None:
    """c + dot(a, b) -> dot(a, b, c), and likewise for a loop of products that starts from zero."""
    last = yielded(op.body)[0].owner
    if (
        not isinstance(last, arith.AddfOp | arith.AddiOp)
        or tuple(last.operands) != op.body.block.args
    ):
        return
    addend, product = op.inputs
    maker = product.owner
    if not (
        maker.parent is op.parent
        and users(product) == {op}
        and addend is not product
        and tile.axes(addend) == tile.axes(product) == tuple(op.spans)
    ):
        return
    if isinstance(maker, tile.DotOp) and maker.addend is None:
        Rewriter.replace_op(op, tile.DotOp([*maker.inputs, addend], op.spans))
        Rewriter.erase_op(maker)
    elif (
        isinstance(maker, tile.ForOp)
        and isinstance(addend, BlockArgument)
        and _is_running_product(maker)
        and isinstance(zeros := maker.initial[0].owner, tile.MapOp)
        and uniform_value(zeros.body) == 0
    ):
        maker.operands[len(maker.operands) - 1] = addend
        Rewriter.replace_op(op, [], [product])
        if not zeros.result.uses:
            Rewriter.erase_op(zeros)


def chunk_fold(fold: tile.FoldOp, machine: Machine) -> None:
    """Folds inside it must be chunked first."""
    loop = _chunk(fold, machine)
    if machine.carries_peaks:
        carry_peaks(loop)
    for update in list(loop.updated):
        if isinstance(update.owner, tile.MapOp) and update.owner.parent:
            _accumulate_in_dot(update.owner)
