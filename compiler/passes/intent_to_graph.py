"""From `intent` to `graph`: a fold that can be tiled is a `graph.fold`, the rest `graph.scan`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import i1, i32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, Region, SSAValue, Use
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.exceptions import VerifyException

from ..dialects import graph, intent
from ..dialects.assembly import require
from ..dialects.effects import is_pure, memories_read
from ..dialects.graph import Access, Extent, Indices, tensor_type
from ..dialects.graph.arithmetic import NumberAttr, constant, number_attr
from ..dialects.graph.scalar import uniform_value, yielded
from ..dialects.locations import locate
from ..dialects.scope import free_symbols, free_values
from .base import FALLBACK, FunctionPass, note, whole
from .builders import GraphBuilder
from .cleanup import erase_unused


def _hoist_invariants(op: graph.ChunkedOp) -> None:
    """What no slice and no state goes into is computed once, outside."""
    for stage in op.stages:
        own = {op.chunk.data}
        for inner in list(stage.block.ops):
            if isinstance(inner, graph.BindOp):
                own.add(inner.symbol.data)
            is_outside = not any(stage.is_ancestor(value.owner) for value in free_values(inner))
            if is_pure(inner) and is_outside and own.isdisjoint(free_symbols(inner)):
                inner.detach()
                Rewriter.insert_op(inner, InsertPoint.before(op))


def _is_flag(tensor: SSAValue) -> bool:
    """A fold keeps such a part of its summary as an i32."""
    return tensor_type(tensor).element == i1


def _to_flag(builder: GraphBuilder, tensor: SSAValue) -> SSAValue:
    return builder.map(
        "flag", lambda x: arith.CmpiOp(x, constant(0, i32), "ne"), whole(tensor)
    ).value


def _widen_results(stage: Region) -> None:
    end, builder = stage.block.last_op, GraphBuilder()
    assert end
    for position, value in enumerate(yielded(stage)):
        if _is_flag(value):
            wide = builder.map("flag", lambda x: arith.ExtUIOp(x, i32), whole(value))
            end.operands[position] = wide.value
    Rewriter.insert_op(builder.ops, InsertPoint.before(end))


def _widen_arguments(stage: Region) -> None:
    block, builder = stage.block, GraphBuilder()
    for flag in filter(_is_flag, block.args):
        wide = block.insert_arg(graph.TensorType.of(tensor_type(flag).shape, i32), flag.index)
        flag.replace_all_uses_with(_to_flag(builder, wide))
        block.erase_arg(flag)
    Rewriter.insert_op(builder.ops, InsertPoint.at_start(block))


def _as_identity(tensor: SSAValue) -> NumberAttr | None:
    op = tensor.owner
    value = uniform_value(op.body) if isinstance(op, graph.MapOp) else None
    element = i32 if _is_flag(tensor) else tensor_type(tensor).element
    return None if value is None else number_attr(value, element)


def _named_by_extent(shape: Sequence[Extent]) -> Indices:
    """Axes of one extent are one loop. The fold's verifier finds where that guess is wrong."""
    return tuple(
        f"i{extent}{'_' * shape[:axis].count(extent)}" for axis, extent in enumerate(shape)
    )


def _is_sliced(use: Use) -> bool:
    """A table that is gathered from stays outside, and whole."""
    return bool(use.index) or not isinstance(use.operation, graph.GatherOp | graph.ReadOp)


def _sliced_operands(op: Operation) -> Sequence[SSAValue]:
    return op.inputs if isinstance(op, graph.GatherOp) else op.operands


def _as_fold(op: intent.RegionFoldOp) -> graph.FoldOp | str:
    """The fold that does the same, or why there is none that can be tiled."""
    identities = [value for value in map(_as_identity, op.identity) if value is not None]
    if len(identities) < len(op.identity):
        return "its identity is not one constant for each part"
    for inner in (inner for stage in op.stages for inner in stage.block.ops):
        if not isinstance(inner, graph.IndexedOp | graph.YieldOp):
            where = locate(inner)
            return f"it has a {inner.name}" + (f" at {where.origin}:{where.line}" if where else "")
    summarize, combine = op.stages
    sources = [
        Access(source, _named_by_extent(tensor_type(part).shape))
        for source, part in zip(op.sources, summarize.block.args, strict=True)
    ]
    used = dict.fromkeys(x for inner in summarize.block.ops for x in _sliced_operands(inner))
    outside = [value for value in used if not summarize.is_ancestor(value.owner)]
    # The identity's own axes give the extents of results that no other operand has.
    covered = {i for value in outside for i in _named_by_extent(tensor_type(value).shape)}
    covered.update(index for source in sources for index in source.indices)
    outside += [
        value
        for value in dict.fromkeys(op.identity)
        if not covered.issuperset(_named_by_extent(tensor_type(value).shape))
    ]
    sources += [Access(value, _named_by_extent(tensor_type(value).shape)) for value in outside]
    body = summarize.clone()
    for value in outside:
        argument = body.block.insert_arg(value.type, len(body.block.args))
        argument.name_hint = value.name_hint
        value.replace_uses_with_if(
            argument, lambda use: body.is_ancestor(use.operation) and _is_sliced(use)
        )
    outputs = [_named_by_extent(tensor_type(value).shape) for value in op.identity]
    chunk = op.chunk.data
    merge = combine.clone()
    _widen_results(body)
    _widen_results(merge)
    _widen_arguments(merge)
    fold = graph.FoldOp(sources, outputs, f"i{chunk}", chunk, identities, body, merge)
    try:
        fold.verify_()
        require(not memories_read(fold), "it gathers from memory that the kernel writes")
    except VerifyException as error:
        fold.erase(safe_erase=False)
        return str(error)
    return fold


def _replace_by_fold(op: graph.ChunkedOp, fold: graph.FoldOp) -> None:
    builder = GraphBuilder()
    results = [
        _to_flag(builder, new) if _is_flag(old) else new
        for old, new in zip(op.outputs, fold.outputs, strict=True)
    ]
    Rewriter.replace_op(op, [fold, *builder.ops], results)


@dataclass(frozen=True)
class IntentToGraph(FunctionPass):
    """Lower Intent's region operations to folds that can be tiled, or else to scans."""

    name = "intent-to-graph"

    def run(self, function: FuncOp) -> None:
        regional = (intent.RegionFoldOp, intent.RegionScanOp)
        if any(isinstance(op, regional) for op in function.walk()):
            erase_unused(function)
            for op in [op for op in function.walk(region_first=True) if isinstance(op, regional)]:
                _hoist_invariants(op)
                self._lower(op)
            erase_unused(function)

    def _lower(self, op: graph.ChunkedOp) -> None:
        fold = _as_fold(op) if isinstance(op, intent.RegionFoldOp) else None
        if isinstance(fold, graph.FoldOp):
            _replace_by_fold(op, fold)
            return
        stages = [Rewriter.move_region_contents_to_new_regions(stage) for stage in op.stages]
        scan = graph.ScanOp(
            op.cut_sources, op.chunk.data, op.identity, op.initial, stages, bool(op.summarizes)
        )
        scan.limit, scan.advances, scan.sequential = op.limit, op.advances, op.sequential
        scan.widened, scan.location = op.widened, op.location
        if fold:
            note(scan, f"this fold is not tiled, but goes slice by slice, since {fold}", FALLBACK)
        Rewriter.replace_op(op, scan)
