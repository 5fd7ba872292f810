"""Fewer kinds of op to differentiate: folds and scans become loops, and maps take one step each."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.graph import Access, Affine, MapOp
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.formulas import selected
from ...dialects.graph.indexed import default_extents
from ...dialects.graph.scalar import identity, yielded
from ..chunk_scans import outermost_scans, pick_chunk
from ..chunk_scans.scans import chunk_scan
from ..cleanup import erase_unused
from ..expressions import Expressions, stamp
from ..fold_movement.gathers import AbsorbPositions
from ..fold_movement.lowering import AffineOperands
from ..machines import Machine
from .liveness import statements


def _as_scan(fold: graph.FoldOp) -> graph.ScanOp:
    new, axis, sources = Expressions(), fold.axis.data, list[tuple[SSAValue, int]]()
    starts = [
        new.spread(constant(start.value.data, start.type), default_extents(result))
        for start, result in zip(fold.identities, fold.outputs, strict=True)
    ]
    for (value, indices), part in zip(fold.accesses, fold.summarize.block.args, strict=True):
        if axis in indices:
            sources.append((value, indices.index(axis)))
        else:
            part.replace_all_uses_with(value)
            fold.summarize.block.erase_arg(part)
    stages = list(map(Rewriter.move_region_contents_to_new_regions, fold.regions))
    new.block.add_op(scan := graph.ScanOp(sources, fold.chunk.data, starts, (), stages))
    stamp(new.block, fold)
    Rewriter.inline_block(new.block, InsertPoint.before(fold))
    Rewriter.replace_op(fold, [], scan.results)
    return scan


def unfold_chunks(function: FuncOp, active: Container[SSAValue], machine: Machine) -> None:
    """The loop over chunks then gives checkpoints: the state before each is all that it tapes."""
    plain = replace(machine, scans_in_levels=False)
    for op in list(function.walk()):
        if isinstance(op, graph.FoldOp) and any(each in active for each in op.results):
            scan = _as_scan(op)
            chunk_scan(scan, 1 if op.each else pick_chunk(scan, machine), False, plain)
            Rewriter.erase_op(scan)
    while scans := outermost_scans(function):
        for scan in scans:
            chunk_scan(scan, pick_chunk(scan, machine), False, plain)
        erase_unused(function)


def step_of(op: MapOp) -> Operation | None:
    """The one op of a split map's body, unless it only copies."""
    step = yielded(op.body)[0].owner
    return step if isinstance(step, Operation) and step.parent is op.body.block else None


def operands_of(op: MapOp, step: Operation | None) -> list[Access | SSAValue]:
    """Those of its step, or what it copies."""
    accesses = op.accesses
    return [
        accesses[x.index] if isinstance(x, BlockArgument) and x.block is op.body.block else x
        for x in (step.operands if step else yielded(op.body))
    ]


def _is_one_step(op: MapOp) -> bool:
    steps = [x for x in list(op.body.block.ops)[:-1] if not isinstance(x, arith.ConstantOp)]
    if not steps:
        return True
    tensors = (x for x in operands_of(op, steps[0]) if isinstance(x, Access))
    is_whole = {index for each in tensors for index in each.indices} == set(op.kept) and op.inputs
    return steps == [step_of(op)] and bool(is_whole) and not isinstance(steps[0], graph.ReadOp)


def _gathered(new: Expressions, read: graph.ReadOp, operands: list[Access | SSAValue]) -> Access:
    count = len(read.indices)
    at, rest = operands[1 : 1 + count], operands[1 + count :]
    subscripts = [Affine.of(x) if isinstance(x, Access) else new.term(x) for x in at]
    guard = new.tensor(rest[0]) if rest else None
    tensors = [x for x in (*at, guard) if isinstance(x, Access)]
    indices = tuple(dict.fromkeys(index for each in tensors for index in each.indices))
    picked = Access(new.add(graph.GatherOp(read.tensor, subscripts, indices, guard=guard)), indices)
    return new.tensor(new.apply(selected, guard, picked, rest[1])) if rest else picked


def _split(op: MapOp) -> None:
    new = Expressions()
    known: dict[SSAValue, Access | SSAValue] = dict(
        zip(op.body.block.args, op.accesses, strict=True)
    )
    for step in list(op.body.block.ops)[:-1]:
        operands = [known.get(x, x) for x in step.operands]
        if not any(isinstance(x, Access) for x in operands):
            scalars = dict(zip(step.operands, operands, strict=True))
            known[step.results[0]] = new.add(step.clone(scalars))  # pyright: ignore[reportArgumentType]
        elif isinstance(step, graph.ReadOp):
            known[step.results[0]] = _gathered(new, step, operands)
        else:
            term = new.terms.like(step, *map(new.term_of, operands))
            known[step.results[0]] = new.tensor(term)
    (value,) = yielded(op.body)
    result = new.spread(known.get(value, value), {index: op.extents[index] for index in op.kept})
    if op.schedule_attr:
        result = new.add(copy := MapOp([Access(result, op.kept)], op.kept, identity))
        copy.set_schedule(op.schedule)
    result.name_hint = op.result.value.name_hint
    stamp(new.block, op)
    Rewriter.inline_block(new.block, InsertPoint.before(op))
    Rewriter.replace_op(op, [], [result])


def split_steps(function: FuncOp, active: Container[SSAValue]) -> None:
    """Afterwards each active map has one scalar op, and only gathers have subscripts."""
    for op in [op for op in statements(function) if any(each in active for each in op.results)]:
        AffineOperands().match_and_rewrite(op, PatternRewriter(op))
        if isinstance(op, MapOp) and not _is_one_step(op):
            _split(op)
    for op in list(statements(function)):
        AbsorbPositions().match_and_rewrite(op, PatternRewriter(op))
