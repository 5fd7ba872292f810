"""What imperative programs need besides `scf`: new extents, parallel loops and atomics."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import IndexType, IntAttr, StringAttr, UnitAttr
from xdsl.ir import Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import (
    MemoryReadEffect,
    MemoryWriteEffect,
    NoTerminator,
    Pure,
    RecursiveMemoryEffect,
)

from ..assembly import (
    parse_region,
    parse_subscripts,
    parse_value,
    print_parts,
    print_region,
    require,
)
from ..directives import Size, Word
from ..limits import MAX_EXTENT
from . import scalar
from .attributes import Extent, TensorType, extent_attr, parse_extent, tensor_type
from .memory import ElementOp, Writes


@irdl_op_definition
class BindOp(IRDLOperation):
    """Name a run-time size, for the rest of the block: `graph.bind n = %size max 64`.

    A negative size is 0, and one beyond `max` is `max`. A last word `parts` says that it counts the
    parts into which an axis was cut, so that workers should share a loop over it.
    """

    name = "graph.bind"

    symbol = prop_def(StringAttr)
    limit = opt_prop_def(IntAttr)
    parts = opt_prop_def(UnitAttr)
    size = operand_def(IndexType)

    assembly_format = (
        "custom<Word>($symbol) `=` $size (`max` custom<Size>($limit)^)? (`parts` $parts^)? "
        "attr-dict"
    )
    custom_directives = (Size, Word)

    def __init__(self, symbol: str, size: SSAValue, limit: int | None = None) -> None:
        super().__init__(
            operands=[size],
            properties={"symbol": StringAttr(symbol), "limit": IntAttr(limit) if limit else None},
        )

    @property
    def largest(self) -> int:
        return self.limit.data if self.limit else MAX_EXTENT


@irdl_op_definition
class ParallelOp(IRDLOperation):
    """Run the body once for each position, in any order: `graph.parallel %i in n { ... }`."""

    name = "graph.parallel"

    count = prop_def(StringAttr | IntAttr)
    body = region_def("single_block")

    traits = traits_def(NoTerminator(), RecursiveMemoryEffect())

    def __init__(self, extent: Extent, body: Region) -> None:
        super().__init__(properties={"count": extent_attr(extent)}, regions=[body])

    @property
    def extent(self) -> Extent:
        return self.count.data

    def verify_(self) -> None:
        require(self.body.block.arg_types == (IndexType(),), "the body takes one index")

    @classmethod
    def parse(cls, parser: Parser) -> ParallelOp:
        position = parser.parse_argument(expect_type=False).resolve(IndexType())
        parser.parse_keyword("in")
        return cls(parse_extent(parser), parser.parse_region([position]))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.body.block.args, f" in {self.extent} ")
        printer.print_region(self.body, print_entry_block_args=False, print_empty_block=False)


@irdl_op_definition
class WorkersOp(IRDLOperation):
    """How many workers the call has: `%n = graph.workers`."""

    name = "graph.workers"

    result = result_def(IndexType)

    traits = traits_def(Pure())
    assembly_format = "attr-dict"

    def __init__(self) -> None:
        super().__init__(result_types=[IndexType()])


@irdl_op_definition
class AtomicOp(ElementOp, Writes):
    """Replace one element by a function of it, indivisibly, and give what it was.

    ```
    %old = graph.atomic %counts[%bin] (%count) {
      %next = arith.addi %count, %one : i32
      graph.yield %next
    }
    ```
    """

    name = "graph.atomic"

    tensor = operand_def(TensorType)
    indices = var_operand_def(IndexType)
    old = result_def()
    body = region_def("single_block")

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    def __init__(
        self, tensor: SSAValue, indices: Sequence[SSAValue], body: Region | scalar.Formula
    ) -> None:
        element = tensor_type(tensor).element
        body = body if isinstance(body, Region) else scalar.build_body([element], body)
        super().__init__(operands=[tensor, indices], result_types=[element], regions=[body])

    @property
    def destination(self) -> SSAValue:
        return self.tensor

    def verify_(self) -> None:
        scalar.verify_body(self.body, [self.old.type])
        self.verify_element(self.old, *scalar.yielded(self.body))

    @classmethod
    def parse(cls, parser: Parser) -> AtomicOp:
        tensor, indices = parse_value(parser), parse_subscripts(parser)
        return cls(tensor, indices, parse_region(parser, [tensor_type(tensor).element]))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.tensor, "[", self.indices, "] ")
        print_region(printer, self.body)
