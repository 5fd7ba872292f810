"""A product's factor that is a formula of narrow memory is never stored, and has one form."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import Any

from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import IndexType, UnknownLoc, f32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph, tile
from ...dialects.function import SIZES_AGREE, is_ein
from ...dialects.graph import Access, Affine, Extent, Place, Schedule, tensor_type
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.graph.formulas import affine_value, remainder
from ...dialects.nesting import inner_blocks
from ..base import FunctionPass, fresh_name, symbols_around
from ..builders import BlockBuilder
from ..cells import RUN, Formula
from ..cells.vectors import Declined
from ..cleanup import erase_unused
from ..machines import machine_of
from ..sizes import Sizes, parallel_extents
from ..specialize import compile_in
from .elements import Elements, is_given
from .factors import Product, Sum, is_plain_sum, product_under

_LEAST_ELEMENTS, _LEAST_DENSE, _LEAST_DEPTH = 2**12, 2**16, 32
_WAYS = (1, 2, 4, 8)
_SMALLER = 8
"""What a formula reads is memory, or so many times smaller than its result."""
_MOST_BEHIND = 256


def _memory_behind(tensor: SSAValue) -> Iterator[SSAValue]:
    found = [tensor]
    for each in found:
        if is_given(each):
            yield each
        elif isinstance(op := each.owner, graph.MapOp | graph.GatherOp | graph.Movement):
            tensors = (x for x in op.operands if isinstance(x.type, graph.TensorType))
            found += [x for x in tensors if x not in found and len(found) < _MOST_BEHIND]


def _is_packed(tensor: SSAValue) -> bool:
    shape, element = tensor_type(tensor).data
    return bool(shape) and element not in FLOAT_TYPES and graph.ELEMENT_BYTES[element] <= 4


def _times(*factors: Any) -> SSAValue:
    return reduce(lambda a, b: arith.MulfOp(a, b).result, factors)


def _dealt(position: SSAValue, ways: int) -> Operation:
    """As `cells.dealt`."""
    rest = remainder(arith.FloorDivSIOp)
    start = arith.SubiOp(position, rest(position, index(RUN * ways)))
    way = rest(arith.FloorDivSIOp(position, index(RUN)), index(ways))
    return arith.AddiOp(
        arith.AddiOp(start, arith.MuliOp(rest(position, index(RUN)), index(ways))), way
    )


@dataclass
class _Sides:
    """The decoded factors, of which the first has every index of theirs, and the others."""

    op: Sum
    decoded: list[Access]
    others: list[Access]
    extents: dict[str, Extent]

    @property
    def summed(self) -> list[str]:
        return [i for i in self.decoded[0].indices if i not in self.op.kept]

    @property
    def kept(self) -> list[str]:
        return [i for i in self.decoded[0].indices if i in self.op.kept]

    @property
    def rows(self) -> list[str]:
        named = {i for each in self.others for i in each.indices}
        return [i for i in self.op.kept if i in named]

    @staticmethod
    def of(op: Sum, product: Product, large: Access) -> _Sides | None:
        summed, rest = set(product.extents) - set(op.kept), list(product.factors)
        rest.remove(large)
        whole = [each for each in rest if summed <= set(each.indices)]
        if not summed or not summed <= set(large.indices) or not whole:
            return None
        other = min(
            whole, key=lambda x: (len({*x.indices} & {*large.indices}), not is_given(x.value))
        )
        rest.remove(other)
        columns = set(large.indices) - set(other.indices)
        own = [x for x in rest if not columns or not columns.isdisjoint(x.indices)]
        if not all(set(each.indices) <= set(large.indices) for each in own):
            return None
        return _Sides(
            op, [large, *own], [other, *(x for x in rest if x not in own)], product.extents
        )


class _Decoder:
    def __init__(self, function: FuncOp) -> None:
        self.function, self.sizes = function, Sizes(function)
        self.symbols, self.fixed = symbols_around(function), set[str]()

    def _is_large(self, sides: _Sides, least: int, unknown: bool) -> bool:
        sizes, op = self.sizes, sides.op
        depth = sizes.product(map(sides.extents.__getitem__, sides.summed), op)
        around = (*map(sides.extents.__getitem__, sides.kept), *parallel_extents(op))
        holds = (depth >= _LEAST_DEPTH) & (depth * sizes.product(around, op) >= least)
        return bool(holds.decide(unknown))

    def _candidates(self, op: Sum) -> Iterator[_Sides]:
        """Narrow integers, and the matrix of a product with one vector, which no routine serves."""
        product = product_under(op, opens_sums=True)
        for own in (product, product_under(op, opens_sums=False)):
            packed = (x for x in own.factors if any(map(_is_packed, _memory_behind(x.value))))
            for large in sorted(packed, key=lambda each: -len(each.indices)):
                sides = _Sides.of(op, own, large)
                yield from [sides] if sides and self._is_large(sides, _LEAST_ELEMENTS, True) else ()
        for large in op.accesses if isinstance(op, graph.ContractOp) else ():
            sides = _Sides.of(op, Product(op.accesses, op.extents), large)
            if (
                sides
                and sides.kept
                and not sides.rows
                and self._is_large(sides, _LEAST_DENSE, False)
            ):
                yield sides

    def _body(self, sides: _Sides, ways: int) -> Elements:
        block = Block(arg_types=[IndexType()] * (len(sides.kept) + 1))
        elements, (*kept, depth) = Elements(self.function, self.sizes, sides.op, block), block.args
        try:
            flat = elements.add(_dealt(depth, ways)) if ways > 1 else depth
            at = elements.digits(flat, [sides.extents[name] for name in sides.summed])
            named = dict(zip((*sides.kept, *sides.summed), (*kept, *at), strict=True))
            factors = (elements.at(each, named) for each in sides.decoded)
            block.add_op(graph.YieldOp(elements.add(_times(*factors))))
        except Declined:
            block.drop_all_references()
            raise
        Region(block)
        return elements

    def _reads_little(self, sides: _Sides, formula: Formula) -> bool:
        """Whether memory has the bulk of what it reads. All else has to be stored for it."""
        whole = self.sizes.product(
            map(sides.extents.__getitem__, sides.decoded[0].indices), sides.op
        )
        reads = (op.tensor for op in formula.ops if isinstance(op, graph.ReadOp))
        stored = (
            self.sizes.product(tensor_type(x).shape, sides.op) for x in reads if not is_given(x)
        )
        bulk = formula.bulk and formula.bulk.tensor
        is_wanted = bulk and is_given(bulk) and (_is_packed(bulk) or not sides.rows)
        return bool(is_wanted) and all(each * _SMALLER <= whole for each in stored)

    def _is_argument(self, sides: _Sides) -> bool:
        return not sides.others[1:] and sides.others[0].value in self.function.args

    def _ways(self, sides: _Sides, elements: Elements, formula: Formula) -> int:
        """Only an axis of whole runs can be dealt, so its length may have to be compiled in."""
        outer, *inner = (sides.extents[name] for name in sides.summed)
        unit, count = prod(map(elements.number, inner)), self.sizes.of(outer, sides.op).value or 1
        # In a loop over the columns, the other factor must not be dealt anew for each.
        can_deal = formula.is_along and (sides.kept or self._is_argument(sides))
        possible = [n for n in _WAYS if n == 1 or (can_deal and not count * unit % (RUN * n))]
        if not (best := formula.best(possible)):
            raise Declined
        if best[1] > 1 and unit % (RUN * best[1]):
            elements.number(outer)
        return best[1]

    def _planned(self, sides: _Sides) -> tuple[Elements, int, Formula]:
        plain = self._body(sides, 1)
        try:
            *columns, depth = plain.block.args
            formula = Formula(plain.block, depth, columns)
            if not self._reads_little(sides, formula):
                raise Declined
            is_dense = not formula.bulk or not _is_packed(formula.bulk.tensor)
            if is_dense and plain.fixed:  # It would gain too little to be built for each size.
                raise Declined
            ways = self._ways(sides, plain, formula)
        except Declined:
            plain.block.drop_all_references()
            raise
        if ways == 1:
            return plain, ways, formula
        plain.block.drop_all_references()
        elements = self._body(sides, ways)
        elements.fixed |= plain.fixed
        return elements, ways, formula

    def _depth(self, new: BlockBuilder, extents: Sequence[Extent]) -> Extent:
        size = Affine.count(extents)
        if size.extent is not None:
            return size.extent
        symbol = fresh_name("depth", self.symbols)
        new.block.add_op(graph.BindOp(symbol, new.add(affine_value(size, index))))
        return symbol

    def _other(
        self, new: BlockBuilder, sides: _Sides, depth: Extent, name: str, ways: int
    ) -> Access:
        """With its summed axes as one, in the decoded factor's order."""
        indices, (value, own) = (*sides.rows, *sides.summed), sides.others[0]
        if sides.others[1:] or sides.summed[1:]:
            value, own = new.add(graph.MapOp(sides.others, indices, _times)), indices
        if sides.summed[1:]:
            shape = [*map(sides.extents.__getitem__, sides.rows), depth]
            value, own = new.add(graph.ReshapeOp(value, shape)), (*sides.rows, name)
        if ways == 1:
            return Access(value, own)
        positions = Access(new.add(graph.IotaOp(depth)), (name,))
        order = new.add(graph.MapOp([positions], (name,), lambda k: _dealt(k, ways)), "order")
        subscripts = [Access(order, (name,)) if each == name else each for each in own]
        dealt = graph.GatherOp(value, subscripts, (*sides.rows, name))
        dealt.set_schedule(Schedule(Place.KERNEL))
        return Access(new.add(dealt, "dealt"), dealt.kept)

    @staticmethod
    def _insert(new: BlockBuilder, origin: Operation, before: Operation) -> None:
        for each in (each for each in new.block.walk() if isinstance(each.location, UnknownLoc)):
            each.location = origin.location
        Rewriter.inline_block(new.block, InsertPoint.before(before))

    def _rewrite(self, sides: _Sides) -> None:
        (elements, ways, formula), op, new = self._planned(sides), sides.op, BlockBuilder()
        self.fixed |= elements.fixed
        name, depth = sides.summed[0], self._depth(new, [sides.extents[i] for i in sides.summed])
        other, names = self._other(new, sides, depth, name, ways), [*sides.kept, name]
        if ways > 1 and self._is_argument(sides) and is_given(sides.others[0].value):
            self._insert(new, op, self.function.body.block.find_ancestor_op_in_block(op) or op)
            new = BlockBuilder()
        for a, b in elements.agreements if SIZES_AGREE not in self.function.attributes else ():
            if a != b:
                holds = new.add(arith.CmpiOp(affine_value(a, index), affine_value(b, index), "eq"))
                new.block.add_op(cf.AssertOp(holds, "the shapes differ in their elements"))
        extents = sides.extents | {name: depth}
        positions = [Access(new.add(graph.IotaOp(extents[each])), (each,)) for each in names]
        if not formula.is_along and formula.lanes:
            names.append(names.pop(formula.lanes.index))
        body: Any = elements.block.parent
        decoded = graph.MapOp(positions, tuple(names), body)
        decoded.set_schedule(Schedule(Place.FUSED))
        new.add(decoded, "decoded")
        total = new.add(graph.ContractOp(other, decoded.result, op.kept), op.result.value.name_hint)
        self._insert(new, op, op)
        Rewriter.replace_op(op, [], [total])
        erase_unused(self.function)

    def _try(self, op: Sum) -> None:
        for sides in self._candidates(op):
            with suppress(Declined):
                self._rewrite(sides)
                return

    def run(self, around: Operation) -> None:
        """From the end, so that a sum of sums is met first."""
        for block in () if isinstance(around, graph.IndexedOp) else inner_blocks(around):
            for op in (op for op in reversed(list(block.ops)) if op.parent):
                if isinstance(op, Sum) and is_plain_sum(op) and op.result.element == f32:
                    self._try(op)
                else:
                    self.run(op)


@dataclass(frozen=True)
class DecodeFactors(FunctionPass):
    """Make one map of positions of each factor that casts, shifts, tables and scales decode.

    Its product then has one summed axis, in the order in which vectors decode it fastest.
    """

    name = "decode-factors"

    target: str = "c"

    def run(self, function: FuncOp) -> None:
        if not machine_of(self.target).decodes or is_ein(function) or any(tile.kernels(function)):
            return
        (decoder := _Decoder(function)).run(function)
        if decoder.fixed:
            sizes = {x: decoder.sizes.of(x, function).decide() for x in sorted(decoder.fixed)}
            compile_in(function, sizes)
