"""The scan: a fold that also emits each slice's output from the state that reaches it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from xdsl.dialects.builtin import ArrayAttr, IntAttr, StringAttr, UnitAttr
from xdsl.ir import Attribute, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    traits_def,
    var_operand_def,
    var_region_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import RecursiveMemoryEffect

from ..assembly import (
    parse_region,
    parse_size,
    parse_some,
    parse_value,
    print_parts,
    print_region,
    require,
)
from .attributes import Extent, TensorType, tensor_type
from .scalar import yielded

_Op = TypeVar("_Op", bound="ChunkedOp")
_STAGES = ("summarize", "combine", "apply", "emit")


def slice_type(source: SSAValue, axis: int, chunk: Extent) -> TensorType:
    whole = tensor_type(source)
    require(axis < len(whole.shape), f"a source has no axis {axis}")
    return TensorType.of((*whole.shape[:axis], chunk, *whole.shape[axis + 1 :]), whole.element)


class ChunkedOp(IRDLOperation):
    """Cut one axis of the sources into slices, of the extent named after `as`.

    `summarize` takes the slices, and `combine` two summaries, the earlier first. A fold has no
    more, and gives the summary of everything. A scan has a state too: `apply` takes a summary and
    a state, and `emit` the slices and the state that reaches them. It gives the outputs of all
    slices, joined, then the last state. Where the slice's summary comes for free, `emit` may yield
    it after its outputs, and is then followed by `summarizes`. Where the next state costs less than
    the summary, it may yield that instead, and is followed by `advances`. A last word `widened`
    says that its f64 is only for accuracy, so that a target with none may use f32. With
    `as chunk max 16`, no slice is longer than that. After `sequential`, workers do not share the
    slices.
    """

    STAGE_COUNTS: ClassVar[tuple[int, ...]] = (2, 4)

    sources = var_operand_def(TensorType)
    identity = var_operand_def(TensorType)
    initial = var_operand_def(TensorType)
    axes = prop_def(ArrayAttr[IntAttr])
    chunk = prop_def(StringAttr)
    summarizes = opt_prop_def(UnitAttr)
    advances = opt_prop_def(UnitAttr)
    sequential = opt_prop_def(UnitAttr)
    widened = opt_prop_def(UnitAttr)
    limit = opt_prop_def(IntAttr)
    outputs = var_result_def(TensorType)
    stages = var_region_def("single_block")

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(RecursiveMemoryEffect())

    def __init__(
        self,
        sources: Sequence[tuple[SSAValue, int]],
        chunk: str,
        identity: Sequence[SSAValue],
        initial: Sequence[SSAValue],
        stages: Sequence[Region],
        summarizes: bool = False,
    ) -> None:
        require(sources, "expected at least one source")
        super().__init__(
            operands=[[source for source, _ in sources], identity, initial],
            properties={
                "axes": ArrayAttr(IntAttr(axis) for _, axis in sources),
                "chunk": StringAttr(chunk),
                "summarizes": UnitAttr() if summarizes else None,
            },
            result_types=[_result_types(sources[0], chunk, initial or identity, stages)],
            regions=[stages],
        )

    @property
    def cut_sources(self) -> list[tuple[SSAValue, int]]:
        return [(source, axis.data) for source, axis in zip(self.sources, self.axes, strict=True)]

    @property
    def extent(self) -> Extent:
        return tensor_type(self.sources[0]).shape[self.axes.data[0].data]

    @property
    def state(self) -> Sequence[SSAValue]:
        """The state before the first slice. That of a fold is the summary so far."""
        return self.initial or self.identity

    @property
    def emitted_count(self) -> int:
        return len(self.outputs) - len(self.state)

    def verify_(self) -> None:
        require(len(self.stages) in self.STAGE_COUNTS, f"{self.name} has other regions")
        require(self.sources and len(self.sources) == len(self.axes), "each source needs an axis")
        require(self.identity, "expected an identity")
        require(bool(self.initial) == (len(self.stages) == 4), "only a scan has an initial state")
        chunk, sources = self.chunk.data, self.cut_sources
        expected = _argument_types(sources, chunk, self.identity, self.initial)
        for stage, name, types in zip(self.stages, _STAGES, expected, strict=False):
            require(list(stage.block.arg_types) == types, f"{name} takes other arguments")
        require(
            all(tensor_type(source).shape[axis] == self.extent for source, axis in sources),
            "the sources differ in the extent that is cut",
        )
        gives = [[value.type for value in yielded(stage)] for stage in self.stages]
        summary, state = ([value.type for value in each] for each in (self.identity, self.state))
        for name, got, wanted in zip(_STAGES, gives, (summary, summary, state), strict=False):
            require(got == wanted, f"{name} must yield the types of the identity or the state")
        beyond_outputs = gives[3][self.emitted_count :] if self.initial else []
        require(not self.advances or self.initial, "only a scan advances a state")
        require(not (self.advances and self.summarizes), "emit summarizes or advances, not both")
        require(not self.advances or beyond_outputs == state, "emit must yield the next state last")
        require(not self.limit or self.limit.data > 0, "a slice has at least one element")
        require(
            self.advances or beyond_outputs == (summary if self.summarizes else []),
            f"emit must yield tensors with one axis of extent {chunk}, and any summary after them",
        )
        require(
            list(self.result_types) == _result_types(sources[0], chunk, self.state, self.stages),
            "the results are the joined outputs, then the state",
        )

    @classmethod
    def parse(cls: type[_Op], parser: Parser) -> _Op:
        def parse_source() -> tuple[SSAValue, int]:
            source = parse_value(parser)
            parser.parse_keyword("axis")
            return source, parse_size(parser, least=0)

        def parse_list() -> list[SSAValue]:
            return parser.parse_comma_separated_list(
                parser.Delimiter.PAREN, lambda: parse_value(parser)
            )

        sources = parse_some(parser, parse_source)
        parser.parse_keyword("as")
        chunk = parser.parse_identifier()
        limit = IntAttr(parse_size(parser)) if parser.parse_optional_keyword("max") else None
        parser.parse_keyword("identity")
        identity = parse_list()
        initial = parse_list() if parser.parse_optional_keyword("initial") else []
        types = _argument_types(sources, chunk, identity, initial)
        stages: list[Region] = []
        for name, arguments in zip(_STAGES[: 4 if initial else 2], types, strict=False):
            parser.parse_keyword(name)
            stages.append(parse_region(parser, arguments))
        summarizes = bool(parser.parse_optional_keyword("summarizes"))
        op = cls(sources, chunk, identity, initial, stages, summarizes)
        op.limit = limit
        op.advances = UnitAttr() if parser.parse_optional_keyword("advances") else None
        op.sequential = UnitAttr() if parser.parse_optional_keyword("sequential") else None
        op.widened = UnitAttr() if parser.parse_optional_keyword("widened") else None
        # Stored files may yield the next state as well, which follows from the other regions.
        end, count = stages[-1].block.last_op, op.emitted_count
        is_plain = initial and not summarizes and not op.advances
        if end and is_plain and end.operand_types[count:] == op.initial.types:
            end.operands = end.operands[:count]
        return op

    def print(self, printer: Printer) -> None:
        printer.print_list(
            self.cut_sources, lambda cut: print_parts(printer, " ", cut[0], f" axis {cut[1]}"), ","
        )
        limit = f" max {self.limit.data}" if self.limit else ""
        print_parts(printer, f" as {self.chunk.data}{limit} identity(", self.identity, ")")
        if self.initial:
            print_parts(printer, " initial(", self.initial, ")")
        for name, stage in zip(_STAGES, self.stages, strict=False):
            printer.print_string(f" {name}")
            print_region(printer, stage)
        for word in ("summarizes", "advances", "sequential", "widened"):
            printer.print_string(f" {word}" * (word in self.properties))


def _argument_types(
    sources: Sequence[tuple[SSAValue, int]],
    chunk: str,
    identity: Sequence[SSAValue],
    initial: Sequence[SSAValue],
) -> list[list[Attribute]]:
    slices: list[Attribute] = [slice_type(source, axis, chunk) for source, axis in sources]
    summary, state = [value.type for value in identity], [value.type for value in initial]
    return [slices, summary * 2, summary + state, slices + state]


def _result_types(
    source: tuple[SSAValue, int], chunk: str, state: Sequence[SSAValue], stages: Sequence[Region]
) -> list[Attribute]:
    extent = tensor_type(source[0]).shape[source[1]]
    emitted = yielded(stages[3]) if len(stages) == 4 else ()
    joined: list[Attribute] = [
        slice_type(value, shape.index(chunk), extent)
        for value in emitted
        if (shape := tensor_type(value).shape).count(chunk) == 1
    ]
    return joined + [value.type for value in state]


@irdl_op_definition
class ScanOp(ChunkedOp):
    """A scan, or a fold whose regions hold more than `graph.fold` can tile.

    It gives the outputs, then the last state. `emit` may also yield the slice's summary, if it is
    followed by `summarizes`. With only the first two regions it is a fold.

    ```
    %sums, %total = graph.scan %x axis 0 as chunk identity(%zero) initial(%zero)
        summarize(%part) {...} combine(%a, %b) {...} apply(%a, %s) {...} emit(%part, %s) {...}
    ```
    """

    name = "graph.scan"
