"""A recurrence as scans of strips of its columns, each between its sources and its stores."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.graph import Access, Affine, Extent, Indices, tensor_type
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.indexed import by_default, default_extents
from ...dialects.scope import binding_of
from ..base import REDO, fresh_name
from ..builders import BlockBuilder, ceil_div
from ..chunk_scans.tails import is_sliceable
from ..sizes import parallel_extents
from ..terms import Term
from ..windows import Window, Windows
from .drafts import Draft
from .ends import Ends
from .redoing import is_not_finite, one_token
from .stages import Form, Stages, extents_of
from .tokens import TOKEN, Output

Parts = Mapping[Term, Access | Term]


class Width(NamedTuple):
    columns: int | None
    is_shared: bool
    """Whether workers should share the strips, since the loops around would leave some idle."""


class Strips:
    def __init__(
        self, loop: Operation, draft: Draft, form: Form, width: Width, symbols: set[str]
    ) -> None:
        self.loop = loop
        self.new, self.draft, self.form, self.symbols = form.new, draft, form, symbols
        recurrence, self.extents = form.recurrence, default_extents(form.recurrence.state.memory)
        whole, self.columns = self.extents.get(recurrence.columns or "", 0), recurrence.columns
        is_narrow = isinstance(whole, int) and whole <= (width.columns or 0)
        self.width = width._replace(columns=None) if is_narrow else width
        self.apart = [axis for axis in self.extents if axis not in form.axes]
        self.reads: dict[SSAValue, Indices] = {}
        for read, value in recurrence.outputs.items():
            summed = None if read.weights is None else recurrence.rows
            self.reads[value] = (TOKEN, *(axis for axis in self.extents if axis != summed))
        self.cuts: dict[str, tuple[Affine, Extent | None]] = {}
        """Where a strip starts along each axis, and its length unless it is one position."""

    def _count(self, columns: Extent, width: int) -> str:
        """Bound outside the parallel loops if it can be, so that it can join their grid."""
        counting, outermost = BlockBuilder(), self.loop
        strips = counting.add(ceil_div(index(columns), index(width)))
        counting.block.add_op(bind := graph.BindOp(fresh_name("strips", self.symbols), strips))
        bind.parts = UnitAttr() if self.width.is_shared else None
        is_given = isinstance(columns, int) or not binding_of(columns, self.loop)
        while is_given and isinstance(around := outermost.parent_op(), graph.ParallelOp):
            outermost = around
        Rewriter.inline_block(counting.block, InsertPoint.before(outermost))
        return bind.symbol.data

    def _open_loops(self, loops: ExitStack) -> None:
        new, width = self.new, self.width.columns
        count = self._count(self.extents[self.columns], width) if width and self.columns else ""
        if self.width.is_shared and not count and not parallel_extents(self.loop):
            loops.enter_context(new.parallel(1, "strip"))  # So that it is one kernel.
        for axis in self.apart:
            position = loops.enter_context(new.parallel(self.extents[axis], axis))
            self.cuts[axis] = new.term(position), None
        if width and self.columns:
            strip, whole = (
                loops.enter_context(new.parallel(count, "strip")),
                self.extents[self.columns],
            )
            start, length = new.add(arith.MuliOp(strip, index(width)), "column"), width
            if isinstance(whole, str) or whole % width:
                rest = new.add(arith.SubiOp(index(whole), start))
                new.block.add_op(
                    graph.BindOp(length := fresh_name("columns", self.symbols), rest, width)
                )
            self.cuts[self.columns] = new.term(start), length

    def _window(self, tensor: Access) -> Window:
        subscripts, extents = list[Affine](), dict[str, Extent]()
        for axis, whole in enumerate(tensor_type(tensor.value).shape):
            start, length = self.cuts.get(tensor.indices[axis], (Affine({}), whole))
            subscripts.append(start if length is None else start + Affine.of(f"i{axis}"))
            extents |= {} if length is None else {f"i{axis}": length}
        return Window(tuple(subscripts), extents)

    def _part(self, tensor: Access) -> Access:
        if self.cuts.keys().isdisjoint(tensor.indices):
            return tensor
        kept = tuple(index for index in tensor.indices if index not in self.apart)
        return Access(self.windows.read(tensor.value, self._window(tensor)), kept)

    def _turned(self, tensor: Access, order: Indices) -> Access:
        extents = extents_of(tensor)
        return self.form.whole(tensor, {x: extents[x] for x in order if x in extents})

    def stored_in_strips(self, outputs: Sequence[Output]) -> dict[Output, Indices]:
        """Those that come of the reads, if each strip gives a part of each, with their axes."""
        cut = {TOKEN, *self.apart, *[self.columns] * bool(self.width.columns)}
        found = dict(self.reads)
        for op in self.draft.behind(each.value for each in outputs):
            if not isinstance(op, graph.IndexedOp) or found.keys().isdisjoint(op.operands):
                continue
            pairs = (
                zip(indices, found.get(value, ()), strict=False) for value, indices in op.accesses
            )
            named = {pair for each in pairs for pair in each if pair[1] in cut}
            names = {own: name for own, name in named if own in op.kept}
            if isinstance(op, graph.GatherOp) or not len(named) == len(names) == len(cut):
                return {}
            found[op.outputs[0]] = tuple(names.get(index, "") for index in op.kept)
        return {each: found[each.value] for each in outputs if each.value in found}

    def build(
        self,
        sources: Parts,
        factors: Parts,
        ends: Ends,
        stored: Mapping[Output, Indices],
        guard: SSAValue | None,
    ) -> None:
        """With no outputs to be `stored`, the reads go to memory."""
        new, axes = self.new, self.form.axes
        for value in () if stored else self.reads:
            self.draft.share(value.owner.operands[0], new.block)  # pyright: ignore[reportAttributeAccessIssue]
        with ExitStack() as loops:
            self._open_loops(loops)
            if guard:
                loops.enter_context(new.only_if(guard))
            self._open_windows()
            parts = self._parts(sources)
            first = self._turned(self._part(by_default(ends.first)), axes)
            new.block.add_op(scan := Stages(self.form, parts, first).scan())
            *emitted, final = scan.outputs
            given = self._emit(emitted, stored)
            if self.form.is_redone:
                last = self.form.buffer("last", Access(final, axes))
                with new.only_if(is_not_finite(new, self.form.load(last).value), REDO):
                    self._redo(scan.extent, factors, ends.first, last, stored)
                final = self.form.load(last).value
            if ends.last:
                last = self._part(by_default(ends.last))
                new.store([self._turned(Access(final, axes), last.indices).value], [last.value])
            self.draft.fetch(new.block, {} if self.cuts else given)

    def _open_windows(self) -> None:
        self.windows = Windows(self.new.block, lambda op: op in self.draft or is_sliceable(op))

    def _parts(self, tensors: Parts) -> Parts:
        return {x: self._part(y) if isinstance(y, Access) else y for x, y in tensors.items()}

    def _emit(
        self, emitted: Sequence[SSAValue], stored: Mapping[Output, Indices]
    ) -> dict[SSAValue, SSAValue]:
        """Gives what takes the place of the draft's reads, where a strip is all of them."""
        new, given = self.new, dict[SSAValue, SSAValue]()
        axes = [axis for axis in (TOKEN, *self.form.axes) if axis not in self.apart]
        for (value, indices), part in zip(self.reads.items(), emitted, strict=True):
            own = Access(part, tuple(axis for axis in axes if axis in indices))
            given[value] = self._turned(own, indices).value
            self.windows.know(value, self._window(Access(value, indices)), given[value])
            if not stored:
                memory = Access(value.owner.operands[0], indices)  # pyright: ignore[reportAttributeAccessIssue]
                new.store([given[value]], [self._part(memory).value])
        for output, indices in stored.items():
            new.store(*([self._part(Access(each, indices)).value] for each in output))
        return given

    def _redo(
        self,
        tokens: Extent,
        factors: Parts,
        first: SSAValue,
        state: Access,
        stored: Mapping[Output, Indices],
    ) -> None:
        """A token is one more axis that is cut."""
        new, form, own = self.new, self.form, copy(self)
        own._open_windows()
        form.store(own._part(by_default(first)), state)
        with new.counting(index(tokens), "again") as token:
            own.cuts, own.apart = self.cuts | {TOKEN: (new.term(token), None)}, [*self.apart, TOKEN]
            own._open_windows()
            parts = own._parts(factors)
            reads, after = one_token(form, lambda x: new.term_of(parts[x]), form.load(state))
            own._emit([each.value for each in reads], stored)
            form.store(after, state)
