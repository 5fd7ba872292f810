"""Cutting a function wherever it reduces or scans a split axis.

The op is left to summarise one part into new outputs. Beside it, its `combine` merges two such
summaries, and what used its results reads the merged ones from new inputs.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import i64
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.effects import is_pure
from ...dialects.graph import Access, Cut, Extent, IndexedOp, Monoid, TensorType, tensor_type
from ...dialects.graph.arithmetic import constant
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import by_default
from ...dialects.graph.partials import compare
from ...dialects.scope import definer
from ..base import fresh_name
from ..builders import BufferBuilder
from ..gradient.activity import is_float
from ..parts import combine_of, inlined
from ..rounds import BEFORE, EARLIER, LATER, Kind
from ..windows import rebuilt
from .axes import extent_of, refusal
from .parts import Parts, filled, loops_around, place_of, regathered, start_of, with_extent

TWO_AXES = "a value here would be split along two axes, and no reduction takes one of them"


@dataclass
class Summary:
    kind: Kind
    op: Operation
    names: list[str] = field(default_factory=list)
    written: list[SSAValue] = field(default_factory=list)
    merged: list[SSAValue] = field(default_factory=list)
    is_sum: bool = True
    """Whether each part has the cotangent of the whole, if any."""


def reduced_parts(op: Operation, parts: Parts) -> list[Extent]:
    """The own extents that an op reduces or scans."""
    if isinstance(op, IndexedOp):
        extents = [op.extents[index] for index in op.reduced]
    elif isinstance(op, graph.ScatterAddOp):
        extents = tensor_type(op.positions[0]).shape
    else:
        extents = [op.extent] if isinstance(op, graph.ChunkedOp) else []
    return list(filter(parts.is_own, extents))


class _Site(BufferBuilder):
    """New ops beside one, with arguments that have a row for each iteration of its loops."""

    def __init__(self, parts: Parts, op: Operation) -> None:
        super().__init__()
        self.parts, self.op, self.loops = parts, op, list[graph.ParallelOp]()
        for loop in loops_around(op):
            if isinstance(loop, scf.IfOp):  # Where it is not taken, nothing reads the summary.
                continue
            if not isinstance(loop, graph.ParallelOp):
                problem = f"this needs other ranks' parts inside a {loop.name}"
                raise refusal(op, f"{problem}, but only parallel loops may stand around a message")
            self.loops.insert(0, loop)

    def row(self, like: SSAValue, name: str, is_written: bool = False) -> SSAValue:
        shape, element = tensor_type(like).data
        kind = TensorType.of((*(loop.extent for loop in self.loops), *shape), element)
        known = {n for each in self.parts.function.args for n in tensor_type(each).shape}
        known |= {part.extent for part in self.parts.symbols.values()}
        if any(isinstance(n, str) and n not in known for n in kind.shape):
            raise refusal(
                self.op, "a message from here would have a size that no argument's shape gives"
            )
        argument = self.parts.argument(kind, name, is_written)
        cuts = [*(Cut(loop.body.block.args[0]) for loop in self.loops), *[None] * len(shape)]
        return self.add(graph.ViewOp(argument, cuts), like.name_hint) if self.loops else argument

    def rows_for(
        self, like: Sequence[SSAValue], names: Sequence[str], end: str = ""
    ) -> list[SSAValue]:
        return [self.row(x, name + end) for x, name in zip(like, names, strict=True)]

    def write(
        self, values: Sequence[SSAValue], names: Sequence[str], end: str = ""
    ) -> list[SSAValue]:
        rows = [self.row(x, name + end, True) for x, name in zip(values, names, strict=True)]
        self.store(values, rows)
        return list(map(graph.root_of, rows))

    def place(self, point: InsertPoint) -> None:
        for op in self.block.ops:
            op.location = self.op.location
        Rewriter.inline_block(self.block, point)


def _is_window(op: graph.CutOp, axis: int) -> bool:
    return extent_of((op.result, axis)) != extent_of((op.source, op.kept_axes[axis][0]))


def write_out(parts: Parts, value: SSAValue, name: str) -> list[SSAValue]:
    """Store a value to a new output."""
    op = value.owner
    assert isinstance(op, Operation)
    written = (site := _Site(parts, op)).write([value], [name])
    site.place(InsertPoint.after(op))
    return written


def _counting_ties(monoid: Monoid, summary: Sequence[SSAValue]) -> Region:
    """Merges extremes and how often they occur, so that equal ones share a cotangent evenly."""
    block, element = Block(arg_types=[x.type for x in summary] * 2), tensor_type(summary[0]).element
    operands, extreme = list(map(by_default, block.args)), monoid.op(element)

    def count(a: SSAValue, m: SSAValue, b: SSAValue, n: SSAValue) -> Operation:
        peak, none = extreme(a, b).results[0], constant(0, i64)
        m, n = (
            arith.SelectOp(compare(x, peak, "ueq"), k, none).result for x, k in ((a, m), (b, n))
        )
        return arith.AddiOp(m, n)

    def value(a: SSAValue, m: SSAValue, b: SSAValue, n: SSAValue) -> Operation:
        gap, total = arith.SubfOp(b, a), arith.MaxSIOp(arith.AddiOp(m, n), constant(1, i64))
        share = arith.DivfOp(converted(n, element), converted(total.result, element))
        between = arith.AddfOp(a, arith.MulfOp(gap, share))
        return arith.SelectOp(compare(gap.result, 0, "oeq"), between, extreme(a, b))

    maps = [graph.MapOp(operands, operands[0].indices, each) for each in (value, count)]
    block.add_ops([*maps, graph.YieldOp(*(each.outputs[0] for each in maps))])
    return Region(block)


class Cutter:
    def __init__(self, parts: Parts, active: Collection[SSAValue], names: set[str]) -> None:
        """`active` has the values that need a cotangent, and `names` those that are taken."""
        self.parts, self._active, self._names = parts, set(active), names
        self.summaries: list[Summary] = []
        self.active: list[str] = []
        self._visitors: dict[tuple[SSAValue, int], SSAValue] = {}

    def _begin(self, kind: Kind, op: Operation, like: Sequence[SSAValue], has: bool) -> Summary:
        names = [fresh_name(each.name_hint or "summary", self._names) for each in like]
        self.active += [name for name, x in zip(names, like, strict=True) if has and is_float(x)]
        self.summaries.append(summary := Summary(kind, op, names))
        return summary

    def cut(self, op: Operation) -> None:
        (_, *others), site = reduced_parts(op, self.parts), _Site(self.parts, op)
        if others:
            raise refusal(op, TWO_AXES)
        is_scan = isinstance(op, graph.ScanOp) and any(
            x.uses for x in op.outputs[: op.emitted_count]
        )
        kept = op.identity if isinstance(op, graph.ScanOp) else op.results
        has_rows = any(map(self.parts.own_axes, kept)) or bool(self.parts.own_loops(op))
        if has_rows and (is_scan or isinstance(op, graph.ScatterAddOp)):
            raise refusal(op, "this has another split axis, besides the one that it goes along")
        is_active = not self._active.isdisjoint(op.results)
        own, combine, is_sum = self._summarized(site, op, has_rows, is_active)
        summary = self._begin(
            "ring" if has_rows else "scan" if is_scan else "gather", op, own, is_active
        )
        names, summary.is_sum = summary.names, is_sum or not is_active
        summary.written = site.write(own, names)
        halves = [*site.rows_for(own, names, EARLIER), *site.rows_for(own, names, LATER)]
        summary.merged = site.write(inlined(site.block, combine, halves), names)
        results = site.rows_for(own, names)
        if isinstance(op, graph.ScanOp) and op.initial:
            results = inlined(site.block, op.stages[2], [*results, *op.initial])
        if isinstance(op, graph.ScanOp) and is_scan:
            summary.written += site.write(op.identity, names, BEFORE)
            self.active += [name + BEFORE for name in names if name in self.active]
            before = site.rows_for(own, names, BEFORE)
            incoming = inlined(site.block, op.stages[2], [*before, *op.initial])
            op.operands = [*op.sources, *op.identity, *incoming]
        elif isinstance(op, graph.ScatterAddOp):
            results = inlined(site.block, combine, [op.base, *results])
        site.place(InsertPoint.before(op))
        emitted = op.emitted_count if isinstance(op, graph.ScanOp) else 0
        for old, new in zip(op.results[emitted:], results, strict=False):
            old.replace_all_uses_with(new)

    def _summarized(
        self, site: _Site, op: Operation, visits: bool, is_active: bool
    ) -> tuple[list[SSAValue], Region, bool]:
        """A part's summary, how two merge, and whether that is by a sum."""
        if isinstance(op, graph.ScanOp):
            cut = [(self._visitor(x, n) if visits else x, n) for x, n in op.cut_sources]
            stages = [stage.clone() for stage in op.stages[:2]]
            site.block.add_op(fold := graph.ScanOp(cut, op.chunk.data, op.identity, (), stages))
            fold.widened, fold.limit = op.widened, op.limit
            for output, like in zip(fold.outputs, op.identity, strict=True):
                output.name_hint = like.name_hint
            return list(fold.outputs), op.stages[1], False
        if isinstance(op, graph.ScatterAddOp):
            zeros = filled(site, op.base, 0, tensor_type(op.base).element)
            total = site.add(graph.ScatterAddOp(op.updates, op.positions, zeros), "total")
            return [total], combine_of(by_default(total), Monoid.ADD), True
        assert isinstance(op, IndexedOp)
        (index,) = (i for i in op.reduced if self.parts.is_own(op.extents[i]))
        accesses = self._visitors_of(op, index) if visits else op.accesses
        site.block.add_op(new := rebuilt(op, accesses, op.output_indices.data))
        for ours, theirs in zip(new.outputs, op.outputs, strict=True):
            ours.name_hint = theirs.name_hint
        if isinstance(new, graph.FoldOp):
            return list(new.outputs), new.combine, False
        assert isinstance(new, graph.ReduceOp | graph.ContractOp)
        if not is_active or new.monoid in (Monoid.ADD, Monoid.MUL):
            return [new.outputs[0]], combine_of(new.result, new.monoid), new.monoid is Monoid.ADD

        def is_tie(x: SSAValue, peak: SSAValue) -> SSAValue:
            return converted(SSAValue.get(compare(x, peak, "oeq")), i64, is_unsigned=True)

        indices = accesses[0].indices
        ties = site.add(graph.MapOp([accesses[0], new.result], indices, is_tie))
        count = site.add(graph.ReduceOp(Monoid.ADD, Access(ties, indices), new.kept), "ties")
        return [new.outputs[0], count], _counting_ties(new.monoid, [new.outputs[0], count]), False

    def _visitors_of(self, op: IndexedOp, index: str) -> list[Access]:
        return [self._under(each, index) for each in op.accesses]

    def _under(self, access: Access, index: str) -> Access:
        value, indices = access
        is_along = index in indices
        return Access(self._visitor(value, indices.index(index)) if is_along else value, indices)

    def _visitor(self, value: SSAValue, axis: int) -> SSAValue:
        """A value with the visiting part of an axis: what it comes of travels, if it can."""
        if (value, axis) not in self._visitors:
            kind = with_extent(
                tensor_type(value), axis, self.parts.visiting(extent_of((value, axis)))
            )
            if isinstance(value, BlockArgument):
                new = self.parts.read(kind, self.parts.name_of(value))
            else:
                new = self._again(value, axis, kind)
            self._visitors[value, axis] = new
        return self._visitors[value, axis]

    def _again(self, value: SSAValue, axis: int, kind: TensorType) -> SSAValue:
        op, parts = definer(value), self.parts
        assert op
        if not is_pure(op):
            return self._stored(op, value, axis)
        number = op.results.index(value)  # pyright: ignore[reportArgumentType]
        if isinstance(op, graph.GatherOp):
            index = op.kept[axis]
            along = [n for n in parts.own_axes(op.source) if op.subscripts[n].plain == index]
            source = self._visitor(op.source, along[0]) if along else op.source
            moved = {each: self._under(each, index) for each in op.accesses}
            subscripts = [each.substituted(lambda x: moved.get(x, x)) for each in op.subscripts]
            new = regathered(op, source, subscripts, op.guard and moved[op.guard], kind)
        elif isinstance(op, IndexedOp):
            index = op.output_indices.data[number][axis]
            new = rebuilt(op, self._visitors_of(op, index), op.output_indices.data)
        else:
            if isinstance(op, graph.CutOp):
                moved = {op.source: self._visitor(op.source, op.kept_axes[axis][0])}
            else:  # Movement keeps the order of the axes that it leaves alone.
                nth = parts.own_axes(value).index(axis)
                split = (x for x in op.operands if parts.own_axes(x))
                moved = {x: self._visitor(x, parts.own_axes(x)[nth]) for x in split}
            parts.retype((new := op.clone(moved)).results[0], kind)
            if isinstance(op, graph.CutOp) and _is_window(op, axis):
                new.operands[place_of(op, op.kept_axes[axis][0])] = start_of(
                    str(kind.shape[axis]), op
                )
        Rewriter.insert_op(new, InsertPoint.after(op))
        new.results[number].name_hint = value.name_hint
        return new.results[number]

    def _stored(self, op: Operation, value: SSAValue, axis: int) -> SSAValue:
        """What a visitor's rank alone can compute, it computes first."""
        site = _Site(self.parts, op)
        summary = self._begin("own", op, [value], value in self._active)
        summary.written = write_out(self.parts, value, summary.names[0])
        (own,) = site.rows_for([value], summary.names)
        site.place(InsertPoint.after(op))
        return self._visitor(own, axis)
