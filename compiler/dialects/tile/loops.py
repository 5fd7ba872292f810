"""Kernels and the loops inside them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, IntAttr, TensorType, i1
from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    opt_region_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import NoTerminator, RecursiveMemoryEffect

from ..assembly import (
    at_value,
    parse_region,
    parse_size,
    parse_some,
    parse_value,
    print_parts,
    print_region,
    require,
)
from ..graph import YieldOp
from ..graph.arithmetic import NumberAttr
from ..graph.attributes import ACCUMULATOR_TYPES, parse_extent
from ..graph.fold import parse_identities, print_identities
from ..graph.scalar import yielded
from ..nesting import inner_ops
from .choices import print_choices, with_choices
from .compute import MapOp
from .values import Span, SpanLoop, Spans, SpanType, TileOp, axes, element, matches, span_of

_LONGEST_RUN, _MOST_LEVELS = 2**16, 8


def _parse_range(parser: Parser) -> tuple[Parser.Argument, SSAValue | None]:
    """`%i in n by 64`, or `%i in %outer by 16`."""
    name = parser.parse_argument(expect_type=False)
    parser.parse_keyword("in")
    enclosing = parse_value(parser) if at_value(parser) else None
    extent = span_of(enclosing).extent if enclosing else parse_extent(parser)
    return name.resolve(SpanType(Span.parse_after(parser, extent))), enclosing


def _print_range(printer: Printer, value: SSAValue, enclosing: SSAValue | None) -> None:
    span = span_of(value)
    print_parts(printer, " ", value, " in ", enclosing or str(span.extent), span.step_text)


def _verify_range(loop: SpanLoop) -> None:
    require(loop.regions[0].block.args, "the loop's first argument must be its span")
    extent = span_of(loop.span).extent
    require(
        loop.enclosing is None or span_of(loop.enclosing).extent == extent,
        "a span lies on the same axis as the span that encloses it",
    )


def _verify_yield(region: Region, expected: Sequence[SSAValue]) -> None:
    values = yielded(region)
    require(
        len(values) == len(expected) and all(map(matches, values, expected)),
        "the region must yield tiles with the spans and element types of those it carries",
    )


@irdl_op_definition
class KernelOp(IRDLOperation):
    """One launch. The body runs once for each point of the grid, in parallel.

    A kernel inside another is no launch: the worker that meets it goes through its grid alone.

    `tile.kernel %i in m by 64, %j in n by 64 { ... }`
    """

    name = "tile.kernel"

    body = region_def("single_block")

    traits = traits_def(NoTerminator(), RecursiveMemoryEffect())

    def __init__(self, body: Region) -> None:
        super().__init__(regions=[body])

    @property
    def grid(self) -> tuple[BlockArgument, ...]:
        return self.body.block.args

    def verify_(self) -> None:
        for span in self.grid:
            span_of(span)
        require(not isinstance(self.body.block.last_op, YieldOp), "a kernel yields nothing")

    @classmethod
    def parse(cls, parser: Parser) -> KernelOp:
        ranges = parse_some(parser, lambda: _parse_range(parser)) if at_value(parser) else []
        require(not any(enclosing for _, enclosing in ranges), "a grid covers whole axes")
        return with_choices(cls(parser.parse_region([argument for argument, _ in ranges])), parser)

    def print(self, printer: Printer) -> None:
        printer.print_list(self.grid, lambda span: _print_range(printer, span, None), ",")
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False, print_empty_block=False)
        print_choices(self, printer)


class Runs(NamedTuple):
    """How a long loop keeps its rounding errors from adding up."""

    length: int
    """After this many iterations, what it carries is set aside and starts from `identities`."""
    levels: int
    """Each but the last takes the runs, or the full levels below it, 16 times."""
    identities: list[float]
    merge: Block


@irdl_op_definition
class ForOp(SpanLoop):
    """A sequential loop over spans, which may carry tiles from one to the next.

    `carry` is optional. `%k in %i by 16` subdivides the span `%i`.

    ```
    %sum = tile.for %k in n by 256 carry(%so_far = %zeros) {
      ...
      graph.yield %next
    } runs 16 levels 4 identity(0.0 : f32) merge(%earlier, %later) { ... }
    ```

    With the optional last part, the tiles are a summary. Runs of 16 iterations each start afresh,
    and are merged in order, in levels, so that the error does not grow with the length.
    """

    name = "tile.for"

    within = opt_operand_def(SpanType)
    initial = var_operand_def(TensorType)
    final = var_result_def(TensorType)
    run_length = opt_prop_def(IntAttr)
    levels = opt_prop_def(IntAttr)
    identities = opt_prop_def(ArrayAttr[NumberAttr])
    body = region_def("single_block")
    merge = opt_region_def("single_block")

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(NoTerminator(), RecursiveMemoryEffect())

    def __init__(self, within: SSAValue | None, initial: Sequence[SSAValue], body: Region) -> None:
        super().__init__(
            operands=[within, initial],
            result_types=[[tile.type for tile in initial]],
            regions=[body, None],
        )

    def set_runs(
        self, length: int, levels: int, identities: Sequence[NumberAttr], merge: Region
    ) -> None:
        self.run_length, self.levels = IntAttr(length), IntAttr(levels)
        self.identities = ArrayAttr(identities)
        self.add_region(merge)

    @property
    def runs(self) -> Runs | None:
        if not (self.merge and self.run_length and self.levels and self.identities):
            return None
        identities = [start.value.data for start in self.identities]
        return Runs(self.run_length.data, self.levels.data, identities, self.merge.block)

    def updates(self, block: Block | None) -> list[tuple[BlockArgument, SSAValue]]:
        """What the body, or the merge, finds in the carried tiles' place, and what it leaves."""
        if not self.initial or not block or not block.last_op:
            return []
        return list(zip(block.args[-len(self.initial) :], block.last_op.operands, strict=True))

    @property
    def enclosing(self) -> SSAValue | None:
        return self.within

    @property
    def carried(self) -> tuple[BlockArgument, ...]:
        return self.body.block.args[1:]

    @property
    def updated(self) -> Sequence[SSAValue]:
        return yielded(self.body) if self.initial else ()

    def axes_of(self, tile: SSAValue) -> Spans:
        assert isinstance(tile, OpResult | BlockArgument)
        number = tile.index - (tile.owner is self.body.block)
        return axes(self.initial[number % len(self.initial)])

    def verify_(self) -> None:
        _verify_range(self)
        types = [tile.type for tile in self.initial]
        require(
            types == [tile.type for tile in self.carried] == list(self.result_types),
            "a loop carries and returns the types of its initial tiles",
        )
        if self.initial or isinstance(self.body.block.last_op, YieldOp):
            _verify_yield(self.body, self.initial)
        if self.merge or self.properties.keys() & {"run_length", "levels", "identities"}:
            self._verify_runs()

    def _verify_runs(self) -> None:
        runs, elements = self.runs, [element(tile) for tile in self.initial]
        require(runs and elements, "runs need carried tiles, levels, identities and a merge")
        assert runs and self.merge and self.identities
        require(0 < runs.length <= _LONGEST_RUN, f"a run has 1 to {_LONGEST_RUN} iterations")
        require(0 < runs.levels <= _MOST_LEVELS, f"there are 1 to {_MOST_LEVELS} levels")
        require(
            elements == [start.type for start in self.identities],
            "expected one identity for each carried tile, of its element type",
        )
        require(runs.merge.arg_types == self.initial.types * 2, "merge takes two summaries")
        _verify_yield(self.merge, self.initial)
        for op in runs.merge.ops:
            require(isinstance(op, MapOp | YieldOp), f"{op.name} is not supported in merge")

    @classmethod
    def parse(cls, parser: Parser) -> ForOp:
        def parse_carry() -> tuple[Parser.Argument, SSAValue]:
            name = parser.parse_argument(expect_type=False)
            parser.parse_punctuation("=")
            initial = parse_value(parser)
            return name.resolve(initial.type), initial

        span, within = _parse_range(parser)
        carries = []
        if parser.parse_optional_keyword("carry"):
            carries = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_carry)
        body = parser.parse_region([span, *(argument for argument, _ in carries)])
        op = cls(within, [initial for _, initial in carries], body)
        if parser.parse_optional_keyword("runs"):
            length = parse_size(parser)
            parser.parse_keyword("levels")
            levels, identities = parse_size(parser), parse_identities(parser)
            parser.parse_keyword("merge")
            op.set_runs(length, levels, identities, parse_region(parser, op.initial.types * 2))
        return with_choices(op, parser)

    def print(self, printer: Printer) -> None:
        _print_range(printer, self.span, self.within)
        if self.initial:
            with printer.delimited(" carry(", ")"):
                printer.print_list(
                    zip(self.carried, self.initial, strict=True),
                    lambda carry: print_parts(printer, carry[0], " = ", carry[1]),
                )
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False, print_empty_block=False)
        if (runs := self.runs) and self.merge and self.identities:
            printer.print_string(f" runs {runs.length} levels {runs.levels}")
            print_identities(printer, self.identities)
            printer.print_string(" merge")
            print_region(printer, self.merge)
        print_choices(self, printer)


@irdl_op_definition
class FoldOp(SpanLoop):
    """Summarise each span and merge the summaries, in an arrangement that is still open.

    ```
    %sum = tile.fold %k in n by 256 identity(0.0 : f32) {
      ...
      graph.yield %part
    } combine(%earlier, %later) { ... }
    ```
    """

    name = "tile.fold"

    within = opt_operand_def(SpanType)
    identities = prop_def(ArrayAttr[NumberAttr])
    summaries = var_result_def(TensorType)
    summarize = region_def("single_block")
    combine = region_def("single_block")

    traits = traits_def(RecursiveMemoryEffect())

    def __init__(
        self,
        within: SSAValue | None,
        identities: Sequence[NumberAttr],
        summarize: Region,
        combine: Region | None = None,
    ) -> None:
        types = [tile.type for tile in yielded(summarize)]
        super().__init__(
            operands=[within],
            properties={"identities": ArrayAttr(identities)},
            result_types=[types],
            regions=[summarize, combine or Region(Block(arg_types=types * 2))],
        )

    @property
    def enclosing(self) -> SSAValue | None:
        return self.within

    def axes_of(self, tile: SSAValue) -> Spans:
        assert isinstance(tile, OpResult | BlockArgument)
        parts = yielded(self.summarize)
        return axes(parts[tile.index % len(parts)])

    def verify_(self) -> None:
        _verify_range(self)
        parts = yielded(self.summarize)
        types = tuple(part.type for part in parts)
        require(len(self.summarize.block.args) == 1, "the summary takes only its span")
        require(types == tuple(self.result_types), "a fold returns the types of its summary")
        require(
            parts and [element(part) for part in parts] == [s.type for s in self.identities],
            "expected one identity for each tile of the summary, of its element type",
        )
        require(all(element(p) in ACCUMULATOR_TYPES for p in parts), "summaries have 32 or 64 bits")
        require(
            all(self.span not in axes(part) for part in parts),
            "a summary cannot keep the span that is folded",
        )
        require(self.combine.block.arg_types == types * 2, "combine takes two summaries")
        _verify_yield(self.combine, parts)

    @classmethod
    def parse(cls, parser: Parser) -> FoldOp:
        span, within = _parse_range(parser)
        identities = parse_identities(parser)
        summarize = parser.parse_region([span])
        parser.parse_keyword("combine")
        combine = parse_region(parser, [tile.type for tile in yielded(summarize)] * 2)
        return cls(within, identities, summarize, combine)

    def print(self, printer: Printer) -> None:
        _print_range(printer, self.span, self.within)
        print_identities(printer, self.identities)
        printer.print_string(" ")
        printer.print_region(self.summarize, print_entry_block_args=False)
        printer.print_string(" combine")
        print_region(printer, self.combine)


@irdl_op_definition
class SkipOp(IRDLOperation):
    """End this iteration if the condition holds: `tile.skip %is_dead`.

    A loop keeps the tiles that it carries, and a fold's summary is its identity. It stands before
    anything in the body that computes a tile.
    """

    name = "tile.skip"

    condition = operand_def(i1)

    assembly_format = "$condition attr-dict"

    def __init__(self, condition: SSAValue) -> None:
        super().__init__(operands=[condition])

    def verify_(self) -> None:
        loop = self.parent_op()
        require(
            isinstance(loop, SpanLoop) and self.parent is loop.span.block,
            "only an iteration of a tile.for or a tile.fold can be skipped",
        )
        earlier = self.prev_op
        while earlier:
            require(not isinstance(earlier, TileOp), "a skip must come before any tile")
            earlier = earlier.prev_op


def kernels(around: Operation) -> Iterator[KernelOp]:
    """The kernels inside an op that no other of them holds."""
    for op in inner_ops(around):
        yield from [op] if isinstance(op, KernelOp) else kernels(op)
