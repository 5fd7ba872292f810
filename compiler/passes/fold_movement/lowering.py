"""Each kind of movement as gathers, or as stores where those are cheaper."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import copysign

from xdsl.dialects import arith, cf
from xdsl.ir import Operation, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...dialects import graph
from ...dialects.function import SIZES_AGREE
from ...dialects.graph import Access, Affine, Cut, Extent, IndexedOp, TensorType, tensor_type
from ...dialects.graph.arithmetic import constant_value
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.formulas import remainder, selected
from ...dialects.graph.indexed import default_indices
from ...dialects.locations import locate
from ...dialects.nesting import function_around
from ...errors import Error
from ..base import MAX_COPIES, finishes_reduction, fresh_name
from ..machines import Machine
from ..sizes import Sizes
from ..windows import Window, WindowBuilder


def _views_a_value(op: Operation) -> bool:
    source = graph.root_of(op.source).owner if isinstance(op, graph.ViewOp) else None
    return isinstance(source, IndexedOp | graph.Movement)


def moves(op: Operation) -> bool:
    is_affine = isinstance(op, IndexedOp) and not op.is_plain
    return is_affine or isinstance(op, graph.Movement | graph.GatherOp) or _views_a_value(op)


class Replacement(WindowBuilder):
    def __init__(self, op: Operation, rewriter: PatternRewriter) -> None:
        super().__init__()
        self.op, self.rewriter = op, rewriter

    def require_equal(self, a: Affine, b: Affine, problem: str) -> None:
        if (a - b).number:
            raise Error(f"{self.op.name}: {problem}", locate(self.op))
        if a != b and SIZES_AGREE not in function_around(self.op).attributes:
            holds = self.add(arith.CmpiOp(self.scalar(a), self.scalar(b), "eq"))
            self.block.add_op(cf.AssertOp(holds, problem))

    def shifted(self, source: SSAValue, offsets: Sequence[Affine | None]) -> tuple[Access, Access]:
        """A tensor at some offsets in the op's result, and where it lies there."""
        result = self.op.results[0]
        extents = dict(zip(default_indices(result), tensor_type(result).shape, strict=True))
        subscripts = (
            Affine.of(i) - (by or Affine({})) for i, by in zip(extents, offsets, strict=True)
        )
        window = Window(tuple(subscripts), extents, is_padded=True)
        moved = self.add(window.gather(source), source.name_hint)
        return Access(moved, window.indices), self.inside(window, tensor_type(source).shape)

    def store_at(self, part: SSAValue, memory: SSAValue, offsets: Sequence[Affine | None]) -> None:
        pairs = zip(offsets, tensor_type(part).shape, strict=True)
        cuts = [offset and Cut.of(self.scalar(offset), extent) for offset, extent in pairs]
        self.block.add_op(graph.StoreOp(part, self.add(graph.ViewOp(memory, cuts))))

    def bound(self, stem: str, size: Affine, taken: set[str]) -> Extent:
        if size.extent is not None:
            return size.extent
        symbol = fresh_name(stem, taken)
        self.block.add_op(graph.BindOp(symbol, self.scalar(size)))
        return symbol

    def finish(self, *results: SSAValue) -> None:
        ops = list(self.block.ops)
        for op in ops:
            op.detach()
            for each in op.walk():
                each.location = self.op.location
        for new, old in zip(results, self.op.results, strict=True):
            new.name_hint = old.name_hint if new.owner in ops else new.name_hint
        self.rewriter.replace(self.op, ops, results)


class LowerComposite(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.Composite, rewriter: PatternRewriter, /) -> None:
        new = Replacement(op, rewriter)
        new.finish(new.add(op.formula()))


class LowerSlice(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        is_sliced = isinstance(op, graph.ViewOp) and isinstance(op.source.owner, IndexedOp)
        if isinstance(op, graph.CutOp) and (is_sliced or isinstance(op, graph.SliceOp)):
            new = Replacement(op, rewriter)
            new.finish(new.add(new.of_cuts(op.source, op.cuts).gather(op.source)))


@dataclass
class LowerPad(RewritePattern):
    machine: Machine
    symbols: set[str]

    def _overlap(
        self, new: Replacement, offset: Affine | None, old: Extent, wide: Extent
    ) -> tuple[Cut | None, Cut | None]:
        """The part of an axis that the pad keeps: in its operand, and in its result."""
        if offset is None:
            return None, None
        margins = offset, Affine.size(wide) - Affine.size(old) - offset
        at = new.scalar(offset)
        if all(each.number is not None and each.number >= 0 for each in margins):
            return None, Cut.of(at, old)
        skipped = new.add(arith.MaxSIOp(arith.SubiOp(index(0), at), index(0)), "skipped")
        start = new.add(arith.MaxSIOp(at, index(0)), "start")
        count = arith.MinSIOp(arith.SubiOp(index(old), skipped), arith.SubiOp(index(wide), start))
        new.block.add_op(graph.BindOp(kept := fresh_name("kept", self.symbols), new.add(count)))
        return Cut.of(skipped, kept), Cut.of(start, kept)

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.PadOp, rewriter: PatternRewriter, /) -> None:
        new, fill = Replacement(op, rewriter), constant_value(op.fill)
        offsets = [each and new.term(each) for each in op.offset_by_axis]
        moved, inside = new.shifted(op.source, offsets)
        if not self.machine.masks_loads:
            axes = [
                Access(new.add(graph.IotaOp(n)), (i,))
                for i, n in zip(moved.indices, op.result.type.shape, strict=True)
            ]
            buffer = new.add(graph.AllocOp(op.result.type), op.result.name_hint)
            filled = new.add(graph.MapOp(axes, moved.indices, lambda *_: op.fill))
            new.block.add_op(graph.StoreOp(filled, buffer))
            sides = zip(offsets, tensor_type(op.source).shape, op.result.type.shape, strict=True)
            cuts = [self._overlap(new, *each) for each in sides]
            taken, part = [cut for cut, _ in cuts], op.source
            if any(taken):
                part = new.add(new.of_cuts(part, taken).gather(part))
            place = new.add(graph.ViewOp(buffer, [cut for _, cut in cuts]))
            new.block.add_op(graph.StoreOp(part, place))
            new.finish(new.add(graph.LoadOp(buffer)))
        elif fill == 0 and copysign(1, fill) > 0:
            new.finish(moved.value)
        else:
            filled = graph.MapOp(
                [inside, moved], moved.indices, lambda c, x: selected(c, x, op.fill)
            )
            new.finish(new.add(filled))


@dataclass
class LowerConcat(RewritePattern):
    """Each element of a fused join pays for all parts, and a stored part is best left so."""

    machine: Machine
    sizes: Sizes

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.ConcatOp, rewriter: PatternRewriter, /) -> None:
        new, axis, shape = Replacement(op, rewriter), op.axis.data, op.result.type.shape
        placed, end = list[tuple[SSAValue, list[Affine | None]]](), Affine({})
        for part in op.parts:
            placed.append((part, [end if each == axis else None for each in range(len(shape))]))
            end += Affine.size(tensor_type(part).shape[axis])
        new.require_equal(end, Affine.size(shape[axis]), "the parts' extents do not add up")
        store = op.result.get_user_of_unique_use()
        if isinstance(store, graph.StoreOp) and store.prev_op is op:
            buffer = store.memory
            rewriter.erase(store)
        else:
            buffer = new.add(graph.AllocOp(op.result.type)) if self._is_stored(op) else None
        if buffer:
            for part, offsets in placed:
                new.store_at(part, buffer, offsets)
            new.finish(new.add(graph.LoadOp(buffer)))
        else:
            joined, _ = new.shifted(*placed.pop())
            for moved, inside in (new.shifted(*each) for each in placed):
                chosen = new.add(graph.MapOp([inside, moved, joined], moved.indices, selected))
                joined = Access(chosen, moved.indices)
            new.finish(joined.value)

    def _is_stored(self, op: graph.ConcatOp) -> bool:
        is_dear = len(op.parts) > MAX_COPIES or any(map(finishes_reduction, op.parts))
        return not self.machine.masks_loads or (is_dear and not self.sizes.outgrows(op.result, op))


def _later_uses(tensor: SSAValue, op: Operation) -> list[Use]:
    """Those that had better read a stored copy. Positions and broadcasts cost less than a load."""
    source, block = tensor.owner, op.parent
    if not isinstance(source, IndexedOp) or not block:
        return []
    is_whole = any(len(indices) >= len(source.kept) for _, indices in source.accesses)
    readers = (use for use in tensor.uses if isinstance(use.operation, IndexedOp) and is_whole)
    return [
        x for x in readers if x.operation.parent is block and op.is_before_in_block(x.operation)
    ]


@dataclass
class LowerReshape(RewritePattern):
    """To split an axis is affine. To merge some takes a buffer, or a division for each element."""

    sizes: Sizes
    symbols: set[str]

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.ReshapeOp, rewriter: PatternRewriter, /) -> None:
        new = Replacement(op, rewriter)
        before, after = tensor_type(op.source).shape, op.result.type.shape
        first, last = op.unchanged_ends
        new.require_equal(
            Affine.count(before), Affine.count(after), "the shapes differ in their elements"
        )
        source, middle = op.source, before[first : len(before) - last]
        window = self._flattening(op.result, first, last)
        flat, merged = window.subscripts[first], [extent for extent in middle if extent != 1]
        if len(merged) < 2:
            positions = [Affine({}) if extent == 1 else flat for extent in middle]
        elif self.sizes.outgrows(source, op):
            positions = [self._digit(new, window, flat, middle, n) for n in range(len(middle))]
        else:
            source, positions = self._flattened(new, source, first, last, after), [flat]
        subscripts = (*window.subscripts[:first], *positions, *window.subscripts[first + 1 :])
        new.finish(new.add(window._replace(subscripts=subscripts).gather(source)))

    @staticmethod
    def _flattening(tensor: SSAValue, first: int, last: int) -> Window:
        """The tensor, as a window of one in which all but its first and last axes are one."""
        names, shape = default_indices(tensor), tensor_type(tensor).shape
        stop = len(shape) - last
        terms = (
            Affine.of(names[n]) * Affine.count(shape[n + 1 : stop]) for n in range(first, stop)
        )
        subscripts = (*names[:first], sum(terms, Affine({})), *names[stop:])
        return Window(tuple(map(Affine.of, subscripts)), dict(zip(names, shape, strict=True)))

    @staticmethod
    def _digit(
        new: Replacement, window: Window, flat: Affine, shape: Sequence[Extent], axis: int
    ) -> Affine:
        unit, modulo = new.scalar(Affine.count(shape[axis + 1 :])), remainder(arith.FloorDivSIOp)
        return Affine.of(
            new.at_positions(
                window, [flat], lambda at: modulo(arith.FloorDivSIOp(at, unit), index(shape[axis]))
            )
        )

    def _flattened(
        self, new: Replacement, source: SSAValue, first: int, last: int, after: Sequence[Extent]
    ) -> SSAValue:
        shape, element = tensor_type(source).data
        stop = len(shape) - last
        middle = shape[first:stop]
        total = new.bound("flat", Affine.count(after[first : len(after) - last]), self.symbols)
        steps = [
            new.bound("step", Affine.count(middle[n + 1 :]), self.symbols)
            for n in range(len(middle))
        ]
        buffer = new.add(
            graph.AllocOp(TensorType.of((*shape[:first], total, *shape[stop:]), element))
        )
        runs = tuple(graph.Run(n, step or 1) for n, step in zip(middle, steps, strict=True))
        cuts = [*[None] * first, Cut(new.add(index(0)), runs), *[None] * last]
        new.block.add_op(graph.StoreOp(source, place := new.add(graph.ViewOp(buffer, cuts))))
        if later := _later_uses(source, new.op):
            stored = new.add(graph.LoadOp(place))
            for use in later:
                use.operation.operands[use.index] = stored
        return new.add(graph.LoadOp(buffer))


class AffineOperands(RewritePattern):
    """f(x[2 * i + a]) -> f(gather(x)[i, a])"""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, IndexedOp) or op.is_plain:
            return
        extents, accesses = op.extents, op.accesses
        used = {x for _, terms in accesses for term in terms for x in Affine.of(term).variables}
        idle = [name for name in extents if name not in used]
        for position, (value, terms) in enumerate(accesses):
            names = [x for term in terms for x in Affine.of(term).variables]
            names += () if position or isinstance(op, graph.MapOp) else idle
            if (indices := tuple(dict.fromkeys(names))) != terms:
                gather = rewriter.insert(graph.GatherOp(value, terms, indices, extents))
                gather.location, gather.result.value.name_hint = op.location, value.name_hint
                accesses[position] = gather.result
        for name in idle if isinstance(op, graph.MapOp) else ():
            accesses.append(
                Access(rewriter.insert(graph.IotaOp(extents[name])).result.value, (name,))
            )
            op.regions[0].block.insert_arg(accesses[-1].element, len(accesses) - 1)
        op.over = None
        op.set_accesses(accesses)
        rewriter.notify_op_modified(op)
