"""The extent of each axis: sizes that must be equal get one, which is a number or a symbol."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from xdsl.dialects import arith, tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, i1, i64
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr
from xdsl.utils.exceptions import VerifyException

from ...dialects.assembly import require
from ...dialects.equal_sizes import EqualSizes
from ...dialects.graph import Affine, BindOp, Extent
from ...dialects.graph.arithmetic import constant_value, extent_value
from ...dialects.graph.formulas import affine_value, converted
from ...dialects.limits import MAX_EXTENT
from ...dialects.linalg import indexing_maps, shape_of
from ...dialects.linalg.tensor import PadOp
from ..base import fresh_name
from .axes import by_axis, mixed, reassociation, windows
from .polynomials import folded, is_natural
from .terms import TermBuilder

_MOST_TERMS = 16


def _axis_asked(op: tensor.DimOp) -> tuple[SSAValue, int]:
    axis = constant_value(op.index)
    require(axis in range(len(shape_of(op.source))), "expected a constant axis")
    return op.source, int(axis or 0)


def _kept_axes(
    op: Operation, source: SSAValue, changed: object = None
) -> Iterator[tuple[Hashable, Hashable]]:
    result = op.results[0]
    require(len(shape_of(source)) == len(shape_of(result)), "the result has the operand's rank")
    return (((source, n), (result, n)) for n in range(len(shape_of(source))) if n != changed)


def _equal_sizes(op: Operation) -> Iterator[tuple[Hashable, Hashable]]:
    match op:
        case tensor.DimOp():
            yield _axis_asked(op), op.result
        case tensor.CastOp():
            yield from _kept_axes(op, op.source)
        case tensor.EmptyOp():
            sizes = mixed(shape_of(op.tensor), op.dynamic_sizes)
            yield from ((size, (op.tensor, axis)) for axis, size in enumerate(sizes))
        case tensor.CollapseShapeOp() | tensor.ExpandShapeOp():
            for old, new in reassociation(op):
                old = [axis for axis in old if shape_of(op.src)[axis] != 1]
                new = [axis for axis in new if shape_of(op.result)[axis] != 1]
                if len(old) == len(new) == 1:
                    yield (op.src, old[0]), (op.result, new[0])
            if isinstance(op, tensor.ExpandShapeOp):
                sizes = by_axis(op.static_output_shape, op.dynamic_output_shape, op.result)
                yield from ((size, (op.result, axis)) for axis, size in enumerate(sizes))
        case tensor.ExtractSliceOp():
            yield from ((x.size, (op.result, x.axis)) for x in windows(op) if x.axis is not None)
        case tensor.InsertSliceOp():
            yield from ((x.size, (op.source, x.axis)) for x in windows(op) if x.axis is not None)
            yield from _kept_axes(op, op.dest)
        case tensor.ConcatOp():
            for part in op.inputs:
                yield from _kept_axes(op, part, op.dim.value.data)
        case PadOp():
            lows = by_axis(op.static_low, op.low, op.source)
            highs = by_axis(op.static_high, op.high, op.source)
            for pair, *margins in zip(_kept_axes(op, op.source), lows, highs, strict=True):
                yield from [pair] * (margins == [0, 0])
        case _ if op.dialect_name() == "linalg":
            for operand, each in zip(op.operands, indexing_maps(op), strict=True):
                for axis, position in enumerate(each.results):
                    if isinstance(position, AffineDimExpr):
                        yield (operand, axis), (op, position.position)
            for result, source in zip(reversed(op.results), reversed(op.operands), strict=False):
                yield from (((source, n), (result, n)) for n in range(len(shape_of(result))))


class Sizes:
    """Sets of equal sizes. A member is a number, an `index`, or a tensor or an op with an axis.

    All are learned first. Each then gets its extent from a number in it, from an argument, or from
    the first op that computes it. What later ops compute for it is checked.
    """

    def __init__(self) -> None:
        self._sets = EqualSizes()
        self._extents: dict[Hashable, Extent] = {}
        self._symbols = set[str]()
        self.given = set[Extent]()
        """The symbols of the arguments' axes."""
        self._polynomials: dict[Hashable, Affine] = {}
        """Of a scalar, or of a symbol that stands for one."""
        self._bound: dict[Affine, Extent] = {}
        self._first: dict[Hashable, SSAValue] = {}
        self._same_as: dict[SSAValue, SSAValue] = {}
        """For a scalar that is no polynomial, the first that computes the same."""

    def _merge(self, first: Hashable, second: Hashable) -> None:
        if isinstance(first, SSAValue) and (number := constant_value(first)) is not None:
            first = int(number)
        require(type(first) is not int or first >= 0, "a size cannot be negative")
        if not self._sets.join(first, second):
            numbers = f"{self._sets.root(first)} and {self._sets.root(second)}"
            raise VerifyException(f"one axis has two sizes, {numbers}")

    def declare(self, value: SSAValue) -> None:
        for axis, size in enumerate(shape_of(value)):
            if size != DYNAMIC_INDEX:
                self._merge(size, (value, axis))

    def learn(self, op: Operation) -> None:
        for result in op.results:
            self.declare(result)
        for first, second in _equal_sizes(op):
            self._merge(first, second)

    def name_axes(self, argument: SSAValue) -> None:
        for axis in range(len(shape_of(argument))):
            root = self._sets.root((argument, axis))
            if type(root) is not int and root not in self._extents:
                self._extents[root] = fresh_name("n", self._symbols)
                self.given.add(self._extents[root])

    def _known(self, member: Hashable) -> Extent | None:
        root = self._sets.root(member)
        return root if type(root) is int else self._extents.get(root)

    def extent(self, owner: SSAValue | Operation, axis: int) -> Extent:
        """Of a tensor's axis, or of an op's loop."""
        if (extent := self._known((owner, axis))) is None:
            raise VerifyException("each loop needs an operand with an axis of its own for it")
        return extent

    def shape(self, value: SSAValue) -> list[Extent]:
        return [self.extent(value, axis) for axis in range(len(shape_of(value)))]

    def size(self, value: SSAValue, axis: int) -> Affine:
        return self.meaning(self.extent(value, axis))

    def meaning(self, extent: Extent) -> Affine:
        return self._polynomials.get(extent) or Affine.size(extent)

    def asked(self, op: tensor.DimOp) -> Extent:
        return self.extent(*_axis_asked(op))

    def polynomial(self, scalar: SSAValue) -> Affine | None:
        return self._polynomials.get(self._same_as.get(scalar, scalar))

    def follow(self, op: Operation) -> Affine | None:
        """Note what a scalar op gives. Narrower integers may wrap around, so they stay unknown."""
        result, size = op.results[0], None
        is_wide = result.type in (IndexType(), i64)
        if isinstance(op, tensor.DimOp):
            size = self.meaning(self.asked(op))
        elif (number := constant_value(result)) is not None:
            size = Affine.size(int(number)) if is_wide or result.type == i1 else None
        elif is_wide or isinstance(op, arith.CmpiOp):
            is_signed_bit = i1 in op.operand_types[:1] and not isinstance(
                op, arith.SelectOp | arith.ExtUIOp
            )
            size = None if is_signed_bit else folded(op, list(map(self.polynomial, op.operands)))
        if (
            size
            and len(size.terms) <= _MOST_TERMS
            and all(
                abs(factor) <= MAX_EXTENT and len(symbols) <= _MOST_TERMS
                for (_, symbols), factor in size.terms.items()
            )
        ):
            self._polynomials[result] = size
            return size
        operands = [self._same_as.get(each, each) for each in op.operands]
        if isinstance(op, arith.IndexCastOp) and is_wide and operands[0].type in (IndexType(), i64):
            self._same_as[result] = operands[0]
        elif op.dialect_name() == "arith":
            meanings = tuple(self.polynomial(each) or each for each in operands)
            key = op.name, result.type, frozenset(op.properties.items()), meanings
            self._same_as[result] = self._first.setdefault(key, result)
        return None

    def _bind(self, builder: TermBuilder, size: SSAValue, is_checked: bool) -> str:
        if is_checked:
            builder.check(arith.CmpiOp(size, extent_value(0), "sge"), "a size is negative")
        return builder.add(BindOp(fresh_name("size", self._symbols), size)).symbol.data

    def of_scalar(self, builder: TermBuilder, scalar: SSAValue, lowered: SSAValue) -> Affine:
        """One that is no polynomial of the sizes so far gets a symbol."""
        if (size := self.polynomial(scalar)) is None:
            symbol = self._bind(builder, converted(lowered, IndexType()), is_checked=True)
            size = self._polynomials[self._same_as.get(scalar, scalar)] = Affine.size(symbol)
        return size

    def named(self, builder: TermBuilder, size: Affine) -> Extent:
        if size.extent is not None:
            require(0 <= (size.number or 0) <= MAX_EXTENT, f"an axis cannot have the size {size}")
            return size.extent
        if size not in self._bound:
            symbol = self._bind(builder, affine_value(size, extent_value), not is_natural(size))
            self._bound[size], self._polynomials[symbol] = symbol, size
        return self._bound[size]

    def define(self, builder: TermBuilder, value: SSAValue, axis: int, size: Affine) -> None:
        if (extent := self._known((value, axis))) is None:
            self._extents[self._sets.root((value, axis))] = self.named(builder, size)
        else:
            self.require_equal(builder, self.meaning(extent), size)

    def require_equal(self, builder: TermBuilder, a: Affine, b: Affine) -> None:
        require(not (a - b).number, f"one axis has two sizes, {a} and {b}")
        if a != b:
            first, second = (affine_value(each, extent_value) for each in (a, b))
            builder.check(arith.CmpiOp(first, second, "eq"), "the sizes of an axis disagree")
