"""The `lazy` dialect: reads and writes that are not yet in order, and gradients not yet taken."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from xdsl.dialects.builtin import AnyFloat, UnitAttr
from xdsl.ir import Data, Dialect, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    BaseAttr,
    IRDLOperation,
    VarConstraint,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.irdl.declarative_assembly_format import PrintingState
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from .assembly import (
    parse_region,
    parse_some,
    parse_value,
    print_parts,
    print_region,
    require,
)
from .directives import Inferred, Known, Word
from .graph import TensorType, tensor_type
from .graph.memory import Writes
from .graph.scalar import yielded


class Version(NamedTuple):
    """A state of a buffer. What memory holds now is 0, so one below that is lost."""

    buffer: str
    number: int
    fact: str = ""
    """`apart` for a read that shares no element with the next write, `strict` for a write that
    must need no copy, and `repeats` for one whose target has an element twice."""

    @staticmethod
    def parse(parser: AttrParser) -> Version:
        with parser.in_parens():
            buffer, number = parser.parse_identifier(), parser.parse_integer(allow_boolean=False)
            facts = (
                fact
                for fact in ("apart", "strict", "repeats")
                if parser.parse_optional_keyword(fact)
            )
            return Version(buffer, number, next(facts, ""))

    def __str__(self) -> str:
        return f"({self.buffer} {self.number}{' ' * bool(self.fact)}{self.fact})"


@irdl_attr_definition
class VersionsAttr(Data[tuple[Version, ...]]):
    """`#lazy.versions<(a 1), (a 0 apart)>`."""

    name = "lazy.versions"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Version, ...]:
        items = parser.parse_comma_separated_list(
            parser.Delimiter.ANGLE, lambda: Version.parse(parser)
        )
        return tuple(items)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{', '.join(map(str, self.data))}>")


class OneVersion(Word):
    def read(self, parser: Parser) -> VersionsAttr:
        return VersionsAttr((Version.parse(parser),))

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        printer.print_string(str(op.version))  # pyright: ignore[reportAttributeAccessIssue]


class _Versioned(IRDLOperation):
    versions = prop_def(VersionsAttr)

    @property
    def version(self) -> Version:
        return self.versions.data[0]


@irdl_op_definition
class ReadOp(_Versioned):
    """What a view of a buffer holds in one version: `%old = lazy.read %x(a 0)`."""

    name = "lazy.read"

    T: ClassVar = VarConstraint("T", BaseAttr(TensorType))

    view = operand_def(T)
    result = result_def(T)

    assembly_format = "$view custom<OneVersion>($versions) attr-dict custom<Known>(type(operands))"
    custom_directives = (Known, OneVersion)

    def __init__(self, view: SSAValue, version: Version) -> None:
        properties = {"versions": VersionsAttr((version,))}
        super().__init__(operands=[view], result_types=[view.type], properties=properties)

    def verify_(self) -> None:
        require(len(self.versions.data) == 1, "expected one version")


@irdl_op_definition
class WriteOp(_Versioned, Writes):
    """Make a version of a buffer, by writing a view of it: `lazy.write %new, %x(a 1)`.

    Only the versions order reads and writes, until `alias-analysis` has sorted them.
    """

    name = "lazy.write"

    value = operand_def(TensorType)
    view = operand_def(TensorType)

    assembly_format = (
        "$value `,` $view custom<OneVersion>($versions) attr-dict custom<Known>(type(operands))"
    )
    custom_directives = (Known, OneVersion)

    def __init__(self, value: SSAValue, view: SSAValue, version: Version) -> None:
        super().__init__(operands=[value, view], properties={"versions": VersionsAttr((version,))})

    @property
    def destination(self) -> SSAValue:
        return self.view

    def verify_(self) -> None:
        require(len(self.versions.data) == 1, "expected one version")
        require(self.version.number >= 1, "a write makes version 1 or a later one")
        require(self.value.type == self.view.type, "the value has the type of the view")


@irdl_op_definition
class AssignOp(IRDLOperation, Writes):
    """Some reads, and the write of what the body makes of them, as stored files may have it.

    ```
    lazy.assign %x(a 1) from %x(a 0), %y(b 0) (%old, %step) {
      %new = graph.map arith.addf %old[i], %step[i] -> [i]
      graph.yield %new
    }
    ```
    """

    name = "lazy.assign"

    target = operand_def(TensorType)
    sources = var_operand_def(TensorType)
    versions = prop_def(VersionsAttr)
    in_place = opt_prop_def(UnitAttr)
    body = region_def("single_block")

    def __init__(self, accesses: Sequence[tuple[SSAValue, Version]], body: Region) -> None:
        views = [view for view, _ in accesses]
        super().__init__(
            operands=[views[0], views[1:]],
            properties={"versions": VersionsAttr(tuple(version for _, version in accesses))},
            regions=[body],
        )

    @property
    def destination(self) -> SSAValue:
        return self.target

    @property
    def written(self) -> Version:
        return self.versions.data[0]

    @property
    def read(self) -> tuple[Version, ...]:
        return self.versions.data[1:]

    def verify_(self) -> None:
        require(len(self.versions.data) == len(self.operands), "each view needs a version")
        require(self.written.number >= 1, "an assign makes version 1 or a later one")
        require(self.body.block.arg_types == self.sources.types, "the body takes what is read")
        types = [value.type for value in yielded(self.body)]
        require(types == [self.target.type], "the body must yield the type of the target")

    @classmethod
    def parse(cls, parser: Parser) -> AssignOp:
        def parse_access() -> tuple[SSAValue, Version]:
            return parse_value(parser), Version.parse(parser)

        is_in_place, target = parser.parse_optional_keyword("in_place"), parse_access()
        reads = parse_some(parser, parse_access) if parser.parse_optional_keyword("from") else []
        op = cls([target, *reads], parse_region(parser, [view.type for view, _ in reads]))
        op.in_place = UnitAttr() if is_in_place else None
        return op

    def print(self, printer: Printer) -> None:
        print_parts(printer, " in_place " if self.in_place else " ", self.target, str(self.written))
        for number, (view, version) in enumerate(zip(self.sources, self.read, strict=True)):
            print_parts(printer, ", " if number else " from ", view, str(version))
        printer.print_string(" ")
        print_region(printer, self.body)


@irdl_op_definition
class GradientOp(IRDLOperation):
    """The gradient of the sum of `values * seeds` with respect to each variable.

    `%dx, %dw = lazy.gradient %loss seeds %one variables %x, %w held %target`

    A variable is any tensor of the function. Nothing flows through one that is held.
    """

    name = "lazy.gradient"

    values = var_operand_def(TensorType)
    seeds = var_operand_def(TensorType)
    variables = var_operand_def(TensorType)
    held = var_operand_def(TensorType)
    gradients = var_result_def(TensorType)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Pure())
    assembly_format = (
        "$values `seeds` $seeds `variables` $variables (`held` $held^)? attr-dict "
        "custom<Known>(type($values)) custom<Known>(type($seeds)) "
        "custom<Known>(type($variables)) custom<Known>(type($held)) "
        "custom<Inferred>(type(results))"
    )
    custom_directives = (Inferred, Known)

    def __init__(
        self,
        values: Sequence[SSAValue],
        seeds: Sequence[SSAValue],
        variables: Sequence[SSAValue],
        held: Sequence[SSAValue] = (),
    ) -> None:
        super().__init__(
            operands=[values, seeds, variables, held],
            result_types=[[variable.type for variable in variables]],
        )

    def verify_(self) -> None:
        require(self.values and self.variables, "expected a value and a variable")
        require(self.seeds.types == self.values.types, "each value needs a seed of its type")
        require(self.gradients.types == self.variables.types, "a result has its variable's type")
        elements = (tensor_type(each).element for each in (*self.values, *self.variables))
        require(all(isinstance(x, AnyFloat) for x in elements), "only floats have gradients")


Lazy = Dialect("lazy", [ReadOp, WriteOp, AssignOp, GradientOp], [VersionsAttr])
