"""Elementwise maps, reductions and contractions of whole tensors."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, StringAttr, UnitAttr, i32
from xdsl.ir import Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, Pure

from ..assembly import parse_value, print_parts, require
from ..traits import ComputesInRegions
from . import scalar
from .adjoint import Adjoint, Part
from .arithmetic import Monoid, extent_value
from .attributes import (
    ACCUMULATOR_TYPES,
    ARITHMETIC_TYPES,
    Extent,
    Indices,
    IndicesAttr,
    Schedule,
    TensorType,
    parse_extent,
)
from .formulas import converted
from .indexed import Access, Extents, IndexedOp, default_indices
from .partials import choose, compare, divided, times
from .scalar import Formula


def _parse_single(parser: Parser) -> tuple[list[Access], Indices, Extents, Schedule]:
    accesses, outputs, over, schedule = IndexedOp.parse_signature(parser)
    require(len(outputs) == 1, f"expected the indices of 1 result, got {len(outputs)}")
    return accesses, outputs[0], over, schedule


@irdl_op_definition
class MapOp(IndexedOp):
    """Apply a scalar body to every element. Indices broadcast and transpose the operands.

    ```
    %y = graph.map arith.subf %x[i, j], %peak[i] -> [j, i]
    %z = graph.map %x[i, j] -> [i, j] (%a) {
      %square = arith.mulf %a, %a : f32
      graph.yield %square
    }
    ```
    """

    name = "graph.map"

    body = region_def("single_block")

    traits = traits_def(ComputesInRegions())

    def __init__(
        self,
        accesses: Sequence[Access],
        indices: Indices,
        body: Region | Formula,
        over: Extents | None = None,
    ) -> None:
        if not isinstance(body, Region):
            body = scalar.build_body([access.element for access in accesses], body)
        super().__init__(
            accesses, [(indices, scalar.result_element(body))], regions=[body], over=over
        )

    @property
    def function(self) -> Operation | None:
        return scalar.sole_function(self.body)

    def keeps_positions_of(self, operand: SSAValue) -> bool:
        """Whether each of its elements goes only into the same element of the result."""
        return all(each.indices == self.kept for each in self.accesses if each.value is operand)

    def accesses_under(self, indices: Indices) -> list[Access]:
        """The operands, in the names of a reader who indexes the result by `indices`."""
        return [Access(*need) for need in self.needs(self.bind(self.outputs[0], indices))]

    def verify_(self) -> None:
        self.verify_indices([scalar.result_element(self.body)])
        scalar.verify_body(self.body, [access.element for access in self.accesses])
        require(not self.reduced, f"a map keeps every index, but drops {', '.join(self.reduced)}")

    @classmethod
    def parse(cls, parser: Parser) -> MapOp:
        function = scalar.parse_function(parser)
        accesses, indices, over, schedule = _parse_single(parser)
        body = scalar.parse_body(parser, function, [access.element for access in accesses])
        op = cls(accesses, indices, body, over)
        op.set_schedule(schedule)
        return op

    def print(self, printer: Printer) -> None:
        scalar.print_function(printer, self.body)
        self.print_signature(printer)
        scalar.print_body(printer, self.body)


@irdl_op_definition
class IotaOp(IndexedOp):
    """The positions along an axis, from 0: `%positions = graph.iota n`."""

    name = "graph.iota"

    traits = traits_def(Pure())

    def __init__(self, extent: Extent) -> None:
        IRDLOperation.__init__(
            self,
            operands=[[]],
            result_types=[[TensorType.of([extent], IndexType())]],
            properties={"input_indices": IndicesAttr(()), "output_indices": IndicesAttr((("i",),))},
        )

    @property
    def extents(self) -> dict[str, Extent]:
        return {"i": self.outputs[0].type.shape[0]}

    def verify_(self) -> None:
        types = [(len(value.type.shape), value.type.element) for value in self.outputs]
        require(types == [(1, IndexType())] and not self.inputs, "expected one axis of indices")
        require(self.output_indices.data == (("i",),), "the result's index is i")
        self.verify_schedule()

    @classmethod
    def parse(cls, parser: Parser) -> IotaOp:
        op = cls(parse_extent(parser))
        op.set_schedule(cls.parse_schedule(parser))
        return op

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.extents['i']}")
        self.print_schedule(printer)


def numbered(adjoint: Adjoint, extents: Extents) -> Part:
    """Each element's position in row-major order."""
    number = extent_value(0)
    for index, extent in extents.items():
        number = adjoint.apply(
            lambda outer, at, n=extent: arith.AddiOp(arith.MuliOp(outer, extent_value(n)), at),
            number,
            Access(adjoint.add(IotaOp(extent)), (index,)),
        )
    return number


@irdl_op_definition
class LoadOp(IndexedOp):
    """What writable memory holds now, whatever is written later: `%t = graph.load %y`.

    `graph.load apart %y` says that the next write to that memory touches other elements.
    """

    name = "graph.load"

    apart = opt_prop_def(UnitAttr)

    traits = traits_def(MemoryReadEffect())

    def __init__(self, memory: SSAValue, is_apart: bool = False) -> None:
        source, apart = Access(memory, default_indices(memory)), {"apart": UnitAttr()}
        super().__init__([source], [(source.indices, source.element)], apart if is_apart else {})

    def pull_back(self, adjoint: Adjoint, cotangent: Part) -> None:
        adjoint.give(self.accesses[0], cotangent, self.extents)

    def verify_(self) -> None:
        require(len(self.inputs) == 1, f"expected 1 operand, got {len(self.inputs)}")
        self.verify_indices([self.accesses[0].element])
        require(self.is_plain, "a load reads whole axes")
        require(self.input_indices == self.output_indices, "a load keeps the order of the axes")

    @classmethod
    def parse(cls, parser: Parser) -> LoadOp:
        is_apart = bool(parser.parse_optional_keyword("apart"))
        op = cls(parse_value(parser), is_apart)
        op.set_schedule(cls.parse_schedule(parser))
        return op

    def print(self, printer: Printer) -> None:
        print_parts(printer, " apart " if self.apart else " ", self.inputs)
        self.print_schedule(printer)


def _verify_reduction(op: IndexedOp, arity: int) -> None:
    require(len(op.inputs) == arity, f"expected {arity} operands, got {len(op.inputs)}")
    element = op.inputs[0].type.element  # pyright: ignore[reportAttributeAccessIssue]
    op.verify_indices([element])
    require(
        element in ACCUMULATOR_TYPES and all(access.element == element for access in op.accesses),
        "operands must have one type, of 32 or 64 bits",
    )
    require(op.reduced, "no index is reduced")


@irdl_op_definition
class ReduceOp(IndexedOp):
    """Reduce by a monoid, in any order: `%peak = graph.reduce max %x[i, j] -> [i]`.

    The monoids are `add`, `mul`, `max` and `min`. They take 32 or 64 bits, and order integers as
    signed. Affine indices make a pooling of it: `%x[2 * i + a] -> [i] over(i: m, a: 3)`.
    """

    name = "graph.reduce"

    kind = prop_def(StringAttr)

    traits = traits_def(Pure())

    def __init__(
        self, monoid: Monoid, source: Access, indices: Indices, over: Extents | None = None
    ) -> None:
        super().__init__(
            [source], [(indices, source.element)], {"kind": StringAttr(monoid.value)}, over=over
        )

    @property
    def monoid(self) -> Monoid:
        return Monoid.named(self.kind.data)

    def _over_the_same(self, adjoint: Adjoint, monoid: Monoid, terms: Part) -> Access:
        indices = self.accesses[0].indices
        tensor = adjoint.spread(terms, {index: self.extents[index] for index in indices})
        return Access(adjoint.add(ReduceOp(monoid, Access(tensor, indices), self.kept)), self.kept)

    def _count(self, adjoint: Adjoint, holds: Part) -> Access:
        ones = adjoint.apply(lambda x: converted(x, self.result.element, is_unsigned=True), holds)
        return self._over_the_same(adjoint, Monoid.ADD, ones)

    def _of_factors(self, adjoint: Adjoint) -> Part:
        """The product of all the others, which is exact at zeros."""
        (source,), apply = self.accesses, adjoint.apply
        is_zero = apply(lambda x: compare(x, 0, "oeq"), source)
        factors = apply(lambda zero, x: choose(zero, 1, x), is_zero, source)
        rest = apply(divided, self._over_the_same(adjoint, Monoid.MUL, factors), factors)

        def of_others(zero: SSAValue, zeros: SSAValue, part: SSAValue) -> SSAValue:
            own = converted(zero, zeros.type, is_unsigned=True)
            return choose(compare(zeros, own, "oeq"), part, 0)

        return apply(of_others, is_zero, self._count(adjoint, is_zero), rest)

    def _shared_by_ties(self, adjoint: Adjoint, cotangent: Part) -> Part:
        """A sum that is computed again may round otherwise, so its extreme is known by position."""
        (source,), apply = self.accesses, adjoint.apply

        def is_tie(x: SSAValue, peak: SSAValue) -> Operation:
            return arith.OrIOp(compare(x, peak, "oeq"), compare(x, x, "une"))

        is_exact = not adjoint.comes_of_a_sum(source)
        peak = self.result if is_exact else self._over_the_same(adjoint, self.monoid, source)
        count = self._count(adjoint, picked := apply(is_tie, source, peak))
        if not is_exact:
            at = numbered(adjoint, {index: self.extents[index] for index in self.reduced})
            marks = apply(lambda tie, n: choose(tie, n, extent_value(-1)), picked, at)
            picked = apply(
                lambda tie, ties, n, last: arith.OrIOp(
                    arith.CmpiOp(n, last, "eq"), arith.AndIOp(tie, compare(ties, 1, "ogt"))
                ),
                *(picked, count, at, self._over_the_same(adjoint, Monoid.MAX, marks)),
            )
        return apply(lambda tie, x: choose(tie, x, 0), picked, apply(divided, cotangent, count))

    def pull_back(self, adjoint: Adjoint, cotangent: Part) -> None:
        if self.monoid is Monoid.MUL:
            cotangent = adjoint.apply(times, cotangent, self._of_factors(adjoint))
        elif self.monoid is not Monoid.ADD:
            cotangent = self._shared_by_ties(adjoint, cotangent)
        adjoint.give(self.accesses[0], cotangent, self.extents)

    def verify_(self) -> None:
        Monoid.named(self.kind.data)
        _verify_reduction(self, arity=1)

    @classmethod
    def parse(cls, parser: Parser) -> ReduceOp:
        monoid = Monoid.named(parser.parse_identifier())
        accesses, indices, over, schedule = _parse_single(parser)
        require(len(accesses) == 1, f"expected 1 operand, got {len(accesses)}")
        op = cls(monoid, accesses[0], indices, over)
        op.set_schedule(schedule)
        return op

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.kind.data}")
        self.print_signature(printer)


@irdl_op_definition
class ContractOp(IndexedOp):
    """Multiply two tensors and sum: `%c = graph.contract %a[i, k], %b[k, j] -> [i, j]`.

    With `bytes` before its operands, one of `i32` is lowered to tile products, as one of floats is.
    """

    name = "graph.contract"

    of_bytes = opt_prop_def(UnitAttr)

    traits = traits_def(Pure())

    def __init__(
        self, left: Access, right: Access, indices: Indices, over: Extents | None = None
    ) -> None:
        super().__init__([left, right], [(indices, left.element)], over=over)

    @property
    def monoid(self) -> Monoid:
        return Monoid.ADD

    @property
    def free(self) -> tuple[Indices, Indices]:
        """The result indices that only the left operand has, and those of only the right."""
        left, right = self.input_indices.data
        kept = self.kept
        return tuple(i for i in kept if i not in right), tuple(i for i in kept if i not in left)

    @property
    def is_matrix_product(self) -> bool:
        """Whether each element of both operands is reused, so that register blocking pays."""
        left, right = self.input_indices.data
        has_blocks = self.of_bytes is not None or self.result.element in ARITHMETIC_TYPES
        return has_blocks and all(self.free) and all(i in left and i in right for i in self.reduced)

    def pull_back(self, adjoint: Adjoint, cotangent: Part) -> None:
        for factor, other in (self.accesses, self.accesses[::-1]):
            adjoint.give(factor, adjoint.apply(times, cotangent, other), self.extents)

    def verify_(self) -> None:
        _verify_reduction(self, arity=2)
        require(self.of_bytes is None or self.result.element == i32, "`bytes` sums in i32")

    @classmethod
    def parse(cls, parser: Parser) -> ContractOp:
        of_bytes = UnitAttr() if parser.parse_optional_keyword("bytes") else None
        accesses, indices, over, schedule = _parse_single(parser)
        require(len(accesses) == 2, f"expected 2 operands, got {len(accesses)}")
        op = cls(accesses[0], accesses[1], indices, over)
        op.of_bytes = of_bytes
        op.set_schedule(schedule)
        return op

    def print(self, printer: Printer) -> None:
        printer.print_string("" if self.of_bytes is None else " bytes")
        self.print_signature(printer)
