"""The fold: several reductions over one axis that are computed together, slice by slice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from xdsl.dialects.builtin import ArrayAttr, StringAttr, UnitAttr
from xdsl.ir import Region, SSAValue
from xdsl.irdl import irdl_op_definition, opt_prop_def, prop_def, region_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer

from ..assembly import parse_region, print_region, require
from ..recursion import reachable
from ..traits import ComputesInRegions
from .arithmetic import ExtentOp, NumberAttr
from .attributes import ACCUMULATOR_TYPES, Indices, TensorType, tensor_type
from .gather import GatherOp
from .indexed import Access, Axis, IndexedOp, result_type
from .memory import ReadOp
from .ops import ContractOp, MapOp, ReduceOp
from .scalar import yielded


def slices_read(
    region: Region,
    wanted: Mapping[int, tuple[Axis, ...]],
    reduce_axis: Callable[[IndexedOp, str], Axis],
) -> dict[SSAValue, list[tuple[Axis, ...]]]:
    """The slices of each of a region's values that the `wanted` slices of its results need."""
    slices: dict[SSAValue, list[tuple[Axis, ...]]] = defaultdict(list)
    for number, axes in wanted.items():
        slices[yielded(region)[number]].append(axes)
    for op in reversed(region.block.ops):
        if isinstance(op, IndexedOp):
            for axes in dict.fromkeys(slices.get(op.outputs[0], ())):
                loops = {index: reduce_axis(op, index) for index in op.reduced}
                for value, needed in op.needs(op.bind(op.outputs[0], axes) | loops):
                    slices[value].append(needed)
    return dict(slices)


def chunk_type(source: Access, axis: str, chunk: str) -> TensorType:
    shape = tensor_type(source.value).shape
    return TensorType.of(
        (chunk if i == axis else extent for i, extent in zip(source.indices, shape, strict=False)),
        source.element,
    )


def parse_identities(parser: Parser) -> list[NumberAttr]:
    """`identity(0.0 : f32, ...)`."""

    def parse_one() -> NumberAttr:
        start = parser.pos
        value = parser.parse_attribute()
        if not isinstance(value, NumberAttr):
            parser.raise_error("expected a number such as 0.0 : f32", start)
        return value

    parser.parse_keyword("identity")
    return parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_one)


def print_identities(printer: Printer, identities: Iterable[NumberAttr]) -> None:
    with printer.delimited(" identity(", ")"):
        printer.print_list(identities, printer.print_attribute)


@irdl_op_definition
class FoldOp(IndexedOp):
    """Cut one index into slices, summarise each, and merge the summaries in order.

    The compiler picks the slices, so `combine` must be associative, with `identity` as its
    identity. In `summarize`, the cut axis has the extent named after `as`. That region may hold
    maps, reductions, contractions and gathers, and `combine` only maps. With `as one each`, every
    slice has one element, and `as one each commutes` lets them merge in any order.

    ```
    %total = graph.fold %x[i, j] -> [i] over j as chunk identity(0.0 : f32) summarize(%part) {
      %sum = graph.reduce add %part[i, j] -> [i]
      graph.yield %sum
    } combine(%earlier, %later) {
      %sum = graph.map arith.addf %earlier[i], %later[i] -> [i]
      graph.yield %sum
    }
    ```
    """

    name = "graph.fold"

    axis = prop_def(StringAttr)
    chunk = prop_def(StringAttr)
    each = opt_prop_def(UnitAttr)
    commutes = opt_prop_def(UnitAttr)
    identities = prop_def(ArrayAttr[NumberAttr])
    summarize = region_def("single_block")
    combine = region_def("single_block")

    traits = traits_def(ComputesInRegions())

    def __init__(
        self,
        sources: Sequence[Access],
        outputs: Sequence[Indices],
        axis: str,
        chunk: str,
        identities: Sequence[NumberAttr],
        summarize: Region,
        combine: Region,
    ) -> None:
        super().__init__(
            sources,
            [(indices, start.type) for indices, start in zip(outputs, identities, strict=True)],
            {
                "axis": StringAttr(axis),
                "chunk": StringAttr(chunk),
                "identities": ArrayAttr(identities),
            },
            [summarize, combine],
        )

    @property
    def reduced(self) -> Indices:
        return (self.axis.data,)

    def _states_read(self, number: int) -> list[tuple[int, Indices]]:
        """The results, and their slices, that `combine` reads for one result."""
        wanted = {number: self.output_indices.data[number]}
        slices = slices_read(self.combine, wanted, lambda _, index: index)
        return [
            (state.index % len(self.outputs), axes)
            for state in self.combine.block.args
            for axes in slices.get(state, ())
        ]

    def with_dependencies(self, results: Iterable[int]) -> list[int]:
        """These results' numbers, and those of the results that must be carried with them."""
        return sorted(reachable(results, lambda n: (state for state, _ in self._states_read(n))))

    def verify_(self) -> None:
        elements = [start.type for start in self.identities]
        require(elements, "expected at least one result")
        require(all(e in ACCUMULATOR_TYPES for e in elements), "results must have 32 or 64 bits")
        self.verify_indices(elements)
        require(self.is_plain, "a fold reads whole axes")
        axis, chunk = self.axis.data, self.chunk.data
        require(axis in self.extents, f"the folded index {axis} is in no operand")
        require(axis not in self.kept, f"the folded index {axis} cannot be in a result")
        require(chunk not in self.extents.values(), f"the extent {chunk} is already in use")
        self._verify_summarize()
        self._verify_combine()

    def _verify_summarize(self) -> None:
        chunk = self.chunk.data
        require(
            self.summarize.block.arg_types
            == tuple(chunk_type(source, self.axis.data, chunk) for source in self.accesses),
            "summarize takes a slice of each operand",
        )
        self._verify_region(self.summarize, "summarize", (MapOp, ReduceOp, ContractOp, GatherOp))
        for op in self.summarize.block.ops:
            if isinstance(op, IndexedOp):
                uses = list(op.extents.values()).count(chunk)
                require(uses <= 1, f"an op in summarize has at most one index of extent {chunk}")

    def _verify_combine(self) -> None:
        require(
            self.combine.block.arg_types == tuple(self.result_types) * 2,
            "combine takes two summaries",
        )
        self._verify_region(self.combine, "combine", (MapOp,))
        for number in range(len(self.outputs)):
            for state, indices in self._states_read(number):
                require(
                    indices == self.output_indices.data[state],
                    "combine must match the summaries' axes as the results' indices do",
                )

    def _verify_region(self, region: Region, name: str, allowed: tuple[type, ...]) -> None:
        require(
            [value.type for value in yielded(region)] == list(self.result_types),
            f"{name} must yield the types of the results",
        )
        for op in list(region.block.ops)[:-1]:
            require(isinstance(op, allowed), f"{op.name} is not supported in {name}")
        for op in region.walk():
            require(
                not isinstance(op, ExtentOp) or op.symbol != self.chunk or region is self.summarize,
                f"{name} cannot use the length of a slice",
            )
            require(not isinstance(op, IndexedOp) or op.is_plain, f"{name} reads whole axes")
            is_lookup = isinstance(op, ReadOp | GatherOp)
            for position, value in enumerate(op.operands):
                if isinstance(value.type, TensorType):
                    is_table = is_lookup and not position
                    require(
                        region.is_ancestor(value.owner) != is_table,
                        f"{name} gathers only from tensors outside it"
                        if is_table
                        else f"{name} takes tensors only as its arguments",
                    )

    @classmethod
    def parse(cls, parser: Parser) -> FoldOp:
        sources, outputs, over, schedule = cls.parse_signature(parser)
        parser.parse_keyword("over")
        axis = parser.parse_identifier()
        parser.parse_keyword("as")
        chunk = parser.parse_identifier()
        require(not over, "a fold reads whole axes")
        is_each = parser.parse_optional_keyword("each")
        commutes = is_each and parser.parse_optional_keyword("commutes")
        identities = parse_identities(parser)
        require(len(identities) == len(outputs), "expected one identity for each result")
        states = [
            result_type(sources, indices, start.type)
            for indices, start in zip(outputs, identities, strict=True)
        ]
        parser.parse_keyword("summarize")
        summarize = parse_region(parser, [chunk_type(source, axis, chunk) for source in sources])
        parser.parse_keyword("combine")
        combine = parse_region(parser, states * 2)
        op = cls(sources, outputs, axis, chunk, identities, summarize, combine)
        op.each = UnitAttr() if is_each else None
        op.commutes = UnitAttr() if commutes else None
        op.set_schedule(schedule)
        return op

    def print(self, printer: Printer) -> None:
        self.print_signature(printer)
        marks = " each" * bool(self.each) + " commutes" * bool(self.commutes)
        printer.print_string(f" over {self.axis.data} as {self.chunk.data}{marks}")
        print_identities(printer, self.identities)
        printer.print_string(" summarize")
        print_region(printer, self.summarize)
        printer.print_string(" combine")
        print_region(printer, self.combine)
