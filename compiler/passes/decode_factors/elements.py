"""One element of a tensor that maps and movement make, as scalar ops on reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...dialects import graph
from ...dialects.function import SIZES_AGREE, is_writable
from ...dialects.graph import Access, Affine, Extent, Schedule, tensor_type
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.formulas import affine_value, remainder, selected
from ...dialects.graph.scalar import attach, yielded
from ..cells.vectors import TABLE_ENTRIES, Declined
from ..guards import Formula
from ..sizes import Sizes

Positions = tuple[SSAValue, ...]
_MOST_OPS, _MOST_PARTS = 768, 16


def is_given(tensor: SSAValue) -> bool:
    """Whether it lies in memory that nothing writes."""
    is_memory = isinstance(graph.root_of(tensor), BlockArgument)
    return is_memory and not is_writable(tensor)


def _leaves(formula: Any) -> Iterator[Formula]:
    if isinstance(formula, tuple) and formula[0] != "size" and formula[1:]:
        yield from (leaf for each in formula[1:] for leaf in _leaves(each))
    elif isinstance(formula, tuple):
        yield formula


def _reads_check(tensor: SSAValue, depth: int = 8) -> bool:
    """Whether a position outside it is outside something that it reads."""
    op = tensor.owner
    if not isinstance(op, graph.MapOp) or not op.is_plain or not depth:
        return not isinstance(op, graph.IndexedOp | graph.Movement)
    used = (x for x, element in zip(op.accesses, op.body.block.args, strict=True) if element.uses)
    checked = {i for value, indices in used if _reads_check(value, depth - 1) for i in indices}
    return checked == set(op.kept)


class Elements:
    """Its block takes positions, of which the last is along the summed axis."""

    def __init__(self, function: FuncOp, sizes: Sizes, user: Operation, block: Block) -> None:
        self.function, self.sizes, self.user, self.block = function, sizes, user, block
        self.fixed: set[str] = set()
        """The symbols whose typical sizes stand in the block as numbers."""
        self.agreements: list[tuple[Affine, Affine]] = []
        """Sizes that the movement needs to be equal."""
        self.sources: dict[SSAValue, set[SSAValue]] = {x: {x} for x in block.args}
        """The positions and the tensors that each scalar comes of."""
        self._known: dict[tuple[SSAValue, Positions], SSAValue] = {}

    def add(self, made: Operation | SSAValue) -> SSAValue:
        value, last = SSAValue.get(made), self.block.last_op
        attach(value.owner, self.block)
        op = last.next_op if last else self.block.first_op
        while op:
            found = set[SSAValue]().union(*(self.sources.get(x, ()) for x in op.operands))
            self.sources[op.results[0]] = found | {*op.operands[: isinstance(op, graph.ReadOp)]}
            op = op.next_op
        if len(self.sources) > _MOST_OPS:
            raise Declined
        return value

    def number(self, extent: Extent) -> int:
        size = self.sizes.of(extent, self.user)
        leaves: list[Any] = list(_leaves(size.formula))
        if not size.value or any(leaf[0] != "size" for leaf in leaves):
            raise Declined
        shapes = [tensor_type(each).shape for each in self.function.args]
        self.fixed.update(str(shapes[number][axis]) for _, number, axis in leaves)
        return size.value

    def _is_small(self, extent: Extent) -> bool:
        return 0 < (self.sizes.of(extent, self.user).value or 0) <= TABLE_ENTRIES

    def _size(self, extent: Extent, beside: Sequence[SSAValue]) -> SSAValue:
        """It is compiled in where it decides how neighbouring elements are decoded."""
        is_summed = any(self.block.args[-1] in self.sources.get(x, ()) for x in beside)
        return index(self.number(extent) if is_summed or self._is_small(extent) else extent)

    def digits(self, flat: SSAValue, shape: Sequence[Extent]) -> list[SSAValue]:
        found: list[SSAValue] = []
        for extent in reversed(shape[1:]):
            above = self.add(arith.FloorDivSIOp(flat, size := self._size(extent, [flat])))
            found.append(self.add(arith.SubiOp(flat, arith.MuliOp(above, size))))
            flat = above
        return [*[flat] * bool(shape), *reversed(found)]

    def _reshaped(self, op: graph.ReshapeOp, at: Positions) -> SSAValue:
        before, after = tensor_type(op.source).shape, op.result.type.shape
        first, last = op.unchanged_ends
        old, new = (each[first : len(each) - last] for each in (before, after))
        self.agreements.append((Affine.count(before), Affine.count(after)))
        own = at[first : len(at) - last]
        flat = own[0] if own else self.add(index(0))
        for position, extent in zip(own[1:], new[1:], strict=True):
            flat = self.add(arith.AddiOp(arith.MuliOp(flat, self._size(extent, own)), position))
        return self.of(op.source, (*at[:first], *self.digits(flat, old), *at[len(at) - last :]))

    def _joined(self, op: graph.ConcatOp, at: Positions) -> SSAValue:
        """Each part is read at a position that it has, and one is selected."""
        axis, start, value = op.axis.data, 0, None
        for part in op.parts:
            length = self.number(tensor_type(part).shape[axis])
            own = remainder(arith.FloorDivSIOp)(arith.SubiOp(at[axis], index(start)), index(length))
            element = self.of(part, (*at[:axis], self.add(own), *at[axis + 1 :]))
            is_before = arith.CmpiOp(at[axis], index(start), "slt").result if value else None
            value = (
                self.add(selected(is_before, value, element)) if is_before and value else element
            )
            start += length
        assert value
        self.agreements.append((Affine.size(start), Affine.size(op.result.type.shape[axis])))
        return value

    def _window(
        self, op: graph.GatherOp | graph.SliceOp, at: Positions, is_trusted: bool
    ) -> SSAValue:
        source, last = op.source, self.block.last_op
        has_data = [any(x not in self.block.args for x in self.sources.get(n, ())) for n in at]
        for extent, is_table in zip(tensor_type(source).shape, has_data, strict=True):
            if is_table and self._is_small(extent):
                self.number(extent)
        is_open = not any(has_data) and (is_trusted or _reads_check(source))
        value = self.of(source, at) if is_open else self.add(graph.ReadOp(source, at))
        while last := last.next_op if last else self.block.first_op:
            last.location = op.location  # A position out of range is this op's fault.
        return value

    def _gathered(self, op: graph.GatherOp, at: Positions) -> SSAValue:
        named = dict(zip(op.kept, at, strict=True))

        def variable(x: Any) -> SSAValue:
            return self.at(x, named) if isinstance(x, Access) else named[x]

        own = tuple(self.add(affine_value(each, variable)) for each in op.subscripts)
        return self._window(op, own, is_trusted=False)

    def _sliced(self, op: graph.SliceOp, at: Positions) -> SSAValue:
        rest, own = iter(at), list[SSAValue]()
        for cut in op.cuts:
            own.append(cut.start if cut else next(rest))
            for _, step in cut.runs if cut else ():
                own[-1] = self.add(arith.AddiOp(own[-1], arith.MuliOp(next(rest), index(step))))
        return self._window(op, tuple(own), SIZES_AGREE in self.function.attributes)

    def _mapped(self, op: graph.MapOp, at: Positions) -> SSAValue:
        named, body = dict(zip(op.kept, at, strict=True)), op.body.block
        pairs = zip(body.args, op.accesses, strict=True)
        values: dict[SSAValue, SSAValue] = {x: self.at(of, named) for x, of in pairs if x.uses}
        for each in list(body.ops)[:-1]:
            self.add(each.clone(values))
        return values.get(result := yielded(op.body)[0], result)

    def at(self, tensor: Access, named: dict[str, SSAValue]) -> SSAValue:
        return self.of(tensor.value, tuple(named[name] for name in tensor.indices))

    def _new(self, tensor: SSAValue, at: Positions) -> SSAValue:
        op = tensor.owner
        match op if not isinstance(op, graph.IndexedOp) or op.schedule == Schedule() else None:
            case graph.IotaOp():
                return at[0]
            case graph.MapOp() as maker if maker.is_plain:
                return self._mapped(maker, at)
            case graph.GatherOp() as maker if not maker.padded and not maker.guard:
                return self._gathered(maker, at)
            case graph.ReshapeOp() as maker:
                return self._reshaped(maker, at)
            case graph.ConcatOp() as maker if len(maker.parts) <= _MOST_PARTS:
                return self._joined(maker, at)
            case graph.SliceOp() as maker:
                return self._sliced(maker, at)
        return self.add(graph.ReadOp(tensor, at))

    def of(self, tensor: SSAValue, at: Positions) -> SSAValue:
        if (tensor, at) not in self._known:
            self._known[tensor, at] = self._new(tensor, at)
        return self._known[tensor, at]
