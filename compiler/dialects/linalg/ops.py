"""The ops of `linalg`, in the syntax of upstream MLIR."""

from __future__ import annotations

from abc import ABC
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    IndexType,
    IntegerAttr,
    StringAttr,
    TensorType,
    i64,
)
from xdsl.dialects.utils import AbstractYieldOperation
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure

from ...errors import counted
from ..assembly import parse_some, parse_values, print_parts, require
from ..graph.formulas import converted
from ..graph.scalar import attach
from ..traits import ComputesInRegions
from .attributes import IteratorTypeAttr, TypeFnAttr
from .layouts import LAYOUTS
from .structure import element_of, indexing_maps, multiply_add, pooled, shape_of

_Values = Sequence[SSAValue]
_ON_TENSORS = "each of the outs must be a tensor, with a result of its type"


@irdl_op_definition
class YieldOp(AbstractYieldOperation[Attribute]):
    """Ends a body, with one element for each result: `linalg.yield %a : f32`."""

    name = "linalg.yield"

    traits = traits_def(IsTerminator(), Pure())


@irdl_op_definition
class IndexOp(IRDLOperation):
    """The position of a loop, in a body: `%i = linalg.index 0 : index`."""

    name = "linalg.index"

    dim = prop_def(IntegerAttr.constr(i64))
    result = result_def(IndexType)

    assembly_format = "$dim attr-dict `:` type($result)"


def _parse_operands(parser: Parser, keyword: str) -> _Values:
    """`ins(%a, %b : TYPE, TYPE)`, if present."""
    if not parser.parse_optional_keyword(keyword):
        return []
    with parser.in_parens():
        values = parse_values(parser)
        if values:
            parser.parse_punctuation(":")
            types = parse_some(parser, parser.parse_type)
            require(types == [value.type for value in values], f"the {keyword} have other types")
    return values


def _parse_ins_and_outs(parser: Parser) -> tuple[_Values, _Values]:
    ins, outs = _parse_operands(parser, "ins"), _parse_operands(parser, "outs")
    require(all(isinstance(each.type, TensorType) for each in outs), _ON_TENSORS)
    return ins, outs


def _parse_results(parser: Parser, outs: _Values) -> None:
    if not outs:  # All that such an op can do is to assert.
        return
    parser.parse_punctuation("->")
    types = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    types = parse_some(parser, parser.parse_type) if types is None else types
    require(types == [each.type for each in outs], _ON_TENSORS)


def _body(operands: _Values, formula: Callable[..., SSAValue]) -> Region:
    block = Block(arg_types=map(element_of, operands))
    attach(YieldOp(formula(*block.args)), block)
    return Region(block)


class StructuredOp(IRDLOperation, ABC):
    """Loops around a body, which gives new elements of the `outs` from those of all operands."""

    ARITY: ClassVar[int | None] = None

    arguments = var_operand_def()
    outputs = var_result_def()
    body = region_def("single_block")
    segments = opt_prop_def(DenseArrayBase, prop_name="operandSegmentSizes")

    traits = traits_def(ComputesInRegions())

    @classmethod
    def of(cls, ins: _Values, outs: _Values, body: Region, given: dict[str, Attribute]) -> Any:
        """Attributes that are not the op's own are hints for other compilers, and are dropped."""
        own = cls.get_irdl_definition().properties
        return cls.create(
            operands=[*ins, *outs],
            result_types=[each.type for each in outs],
            properties={name: value for name, value in given.items() if name in own},
            regions=[body],
        )

    @classmethod
    def require_arity(cls, ins: _Values, outs: _Values) -> None:
        if cls.ARITY:
            is_right = (len(ins), len(outs)) == (cls.ARITY, 1)
            require(is_right, f"expected {counted(cls.ARITY, 'input')} and 1 output")

    @property
    def ins(self) -> _Values:
        return self.arguments[: len(self.arguments) - len(self.outputs)]

    @property
    def outs(self) -> _Values:
        return self.arguments[len(self.ins) :]

    def verify_(self) -> None:
        types = [each.type for each in self.outputs]
        require(self.arguments and types == [each.type for each in self.outs], _ON_TENSORS)
        require(all(isinstance(each, TensorType) for each in types), _ON_TENSORS)
        self.require_arity(self.ins, self.outs)
        maps, block = indexing_maps(self), self.body.block
        require(len(maps) == len(self.arguments), "each operand needs one indexing map")
        for operand, each in zip(self.arguments, maps, strict=True):
            is_plain = each.num_dims == maps[0].num_dims and not each.num_symbols
            require(is_plain, "the indexing maps must have the same loops, and no symbols")
            fits = len(each.results) == len(shape_of(operand))
            require(fits, f"{each} cannot index {operand.type}")
        elements = tuple(map(element_of, self.arguments))
        require(block.arg_types == elements, "the body takes one element of each operand")
        last = block.last_op
        is_yield = isinstance(last, YieldOp) and last.operand_types == elements[len(self.ins) :]
        require(is_yield, "the body must yield one element of each result")
        for op in block.ops:
            if isinstance(op, IndexOp):
                loop = op.dim.value.data
                require(0 <= loop < maps[0].num_dims, f"there is no loop {loop} for linalg.index")

    def print_operands(self, printer: Printer) -> None:
        for keyword, values in (("ins", self.ins), ("outs", self.outs)):
            if values:
                types = ", ".join(str(value.type) for value in values)
                print_parts(printer, f" {keyword}(", values, f" : {types})")

    def print_results(self, printer: Printer) -> None:
        types = ", ".join(str(value.type) for value in self.outputs)
        if types:
            printer.print_string(f" -> ({types})" if len(self.outputs) > 1 else f" -> {types}")


@irdl_op_definition
class GenericOp(StructuredOp):
    """Any body, under any indexing maps. A loop that a result's map lacks is reduced.

    ```
    %y = linalg.generic {indexing_maps = [#all, #rows], iterator_types = ["parallel", "reduction"]}
        ins(%x : tensor<?x?xf32>) outs(%zeros : tensor<?xf32>) {
    ^bb0(%a: f32, %total: f32):
      %sum = arith.addf %total, %a : f32
      linalg.yield %sum : f32
    } -> tensor<?xf32>
    ```
    """

    name = "linalg.generic"

    indexing_maps = prop_def(ArrayAttr[AffineMapAttr])
    iterator_types = prop_def(ArrayAttr[IteratorTypeAttr])
    doc = opt_prop_def(StringAttr)
    library_call = opt_prop_def(StringAttr)

    def verify_(self) -> None:
        super().verify_()
        kinds = [each.data for each in self.iterator_types]
        require(
            len(kinds) == self.indexing_maps.data[0].data.num_dims
            and set(kinds) <= {"parallel", "reduction"},
            "iterator_types must call each loop parallel or reduction",
        )

    @classmethod
    def parse(cls, parser: Parser) -> GenericOp:
        given = parser.parse_attribute()
        assert isinstance(given, DictionaryAttr), "expected a dictionary of attributes"
        properties = dict(given.data)
        if isinstance(kinds := properties.get("iterator_types"), ArrayAttr):
            properties["iterator_types"] = ArrayAttr(
                IteratorTypeAttr(each.data) if isinstance(each, StringAttr) else each
                for each in kinds
            )
        ins, outs = _parse_ins_and_outs(parser)
        if parser.parse_optional_keyword("attrs"):
            parser.parse_punctuation("=")
            parser.parse_optional_attr_dict()
        body = parser.parse_region()
        _parse_results(parser, outs)
        return cls.of(ins, outs, body, properties)

    def print(self, printer: Printer) -> None:
        kinds = ArrayAttr(StringAttr(each.data) for each in self.iterator_types)
        printer.print_string(f" {{indexing_maps = {self.indexing_maps}, iterator_types = {kinds}}}")
        self.print_operands(printer)
        printer.print_string(" ")
        printer.print_region(self.body)
        self.print_results(printer)


class _ProductOp(StructuredOp, ABC):
    ARITY: ClassVar[int | None] = 2

    indexing_maps = opt_prop_def(ArrayAttr[AffineMapAttr])
    cast = opt_prop_def(TypeFnAttr)

    @classmethod
    def parse(cls, parser: Parser) -> _ProductOp:
        given: dict[str, Attribute] = {}
        if parser.parse_optional_keyword("indexing_maps"):
            parser.parse_punctuation("=")
            given["indexing_maps"] = parser.parse_attribute()
        given |= parser.parse_optional_attr_dict()
        ins, outs = _parse_ins_and_outs(parser)
        cls.require_arity(ins, outs)
        given |= parser.parse_optional_attr_dict()
        _parse_results(parser, outs)
        is_unsigned = given.get("cast") == TypeFnAttr("cast_unsigned")

        def formula(a: SSAValue, b: SSAValue, total: SSAValue) -> SSAValue:
            a, b = (converted(each, total.type, is_unsigned) for each in (a, b))
            return multiply_add(a, b, total)

        return cls.of(ins, outs, _body([*ins, *outs], formula), given)

    def print(self, printer: Printer) -> None:
        if self.indexing_maps:
            printer.print_string(f" indexing_maps = {self.indexing_maps}")
        if self.cast:
            printer.print_string(f" {{cast = {self.cast}}}")
        self.print_operands(printer)
        self.print_results(printer)


@irdl_op_definition
class MatmulOp(_ProductOp):
    """Adds a matrix product to the output, in the output's type.

    `linalg.matmul ins(%a, %b : TYPE, TYPE) outs(%c : TYPE) -> TYPE`
    """

    name = "linalg.matmul"


@irdl_op_definition
class BatchMatmulOp(_ProductOp):
    """A `linalg.matmul` for each position of a first axis."""

    name = "linalg.batch_matmul"


class _NamedOp(StructuredOp, ABC):
    """One of `LAYOUTS`: `{strides = ..., dilations = ...} ins(%x, %w : ...) outs(...) -> TYPE`."""

    ARITY: ClassVar[int | None] = 2

    strides = opt_prop_def(DenseIntOrFPElementsAttr)
    dilations = opt_prop_def(DenseIntOrFPElementsAttr)

    @classmethod
    def parse(cls, parser: Parser) -> _NamedOp:
        given = parser.parse_optional_attr_dict()
        ins, outs = _parse_ins_and_outs(parser)
        cls.require_arity(ins, outs)
        given |= parser.parse_optional_attr_dict()
        _parse_results(parser, outs)

        def formula(a: SSAValue, b: SSAValue, total: SSAValue) -> SSAValue:
            if how := LAYOUTS[cls.name].pooling:
                return pooled(how, converted(a, total.type, how.endswith("unsigned")), total)
            return multiply_add(converted(a, total.type), converted(b, total.type), total)

        return cls.of(ins, outs, _body([*ins, *outs], formula), given)

    def print(self, printer: Printer) -> None:
        steps = {"dilations": self.dilations, "strides": self.strides}
        printer.print_op_attributes({name: x for name, x in steps.items() if x is not None})
        self.print_operands(printer)
        self.print_results(printer)


NAMED_OPS = [irdl_op_definition(type(name, (_NamedOp,), {"name": name})) for name in LAYOUTS]


@irdl_op_definition
class FillOp(StructuredOp):
    """One value everywhere: `linalg.fill ins(%a : f32) outs(%y : TYPE) -> TYPE`."""

    name = "linalg.fill"

    ARITY: ClassVar[int | None] = 1

    @classmethod
    def parse(cls, parser: Parser) -> FillOp:
        parser.parse_optional_attr_dict()
        ins, outs = _parse_ins_and_outs(parser)
        cls.require_arity(ins, outs)
        _parse_results(parser, outs)
        return cls.of(ins, outs, _body([*ins, *outs], lambda a, old: converted(a, old.type)), {})

    def print(self, printer: Printer) -> None:
        self.print_operands(printer)
        self.print_results(printer)


class _AxesOp(StructuredOp, ABC):
    """An op with a list of axes after its operands. Unless it says otherwise, it copies."""

    KEYWORD: ClassVar[str] = "dimensions"

    @classmethod
    def parse_axes(cls, parser: Parser) -> dict[str, Attribute]:
        parser.parse_keyword(cls.KEYWORD)
        parser.parse_punctuation("=")
        axes = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
        parser.parse_optional_attr_dict()
        return {cls.KEYWORD: DenseArrayBase.from_list(i64, axes)}

    @classmethod
    def parse(cls, parser: Parser) -> _AxesOp:
        ins, outs = _parse_ins_and_outs(parser)
        cls.require_arity(ins, outs)
        return cls.of(ins, outs, _body([*ins, *outs], lambda a, _: a), cls.parse_axes(parser))

    def print(self, printer: Printer) -> None:
        self.print_operands(printer)
        axes: Any = self.properties[self.KEYWORD]
        printer.print_string(f" {self.KEYWORD} = {list(axes.get_values())}")


@irdl_op_definition
class TransposeOp(_AxesOp):
    """Reorders axes: `linalg.transpose ins(%x : TYPE) outs(%y : TYPE) permutation = [1, 0]`."""

    name = "linalg.transpose"

    ARITY: ClassVar[int | None] = 1
    KEYWORD: ClassVar[str] = "permutation"

    permutation = prop_def(DenseArrayBase.constr(i64))


@irdl_op_definition
class BroadcastOp(_AxesOp):
    """Adds axes: `linalg.broadcast ins(%x : TYPE) outs(%y : TYPE) dimensions = [1]`."""

    name = "linalg.broadcast"

    ARITY: ClassVar[int | None] = 1

    dimensions = prop_def(DenseArrayBase.constr(i64))


@irdl_op_definition
class ReduceOp(_AxesOp):
    """Reduces axes into the outputs, by one op or by a body that follows.

    `linalg.reduce { arith.addf } ins(%x : TYPE) outs(%y : TYPE) dimensions = [1]`
    """

    name = "linalg.reduce"

    dimensions = prop_def(DenseArrayBase.constr(i64))

    @classmethod
    def parse(cls, parser: Parser) -> ReduceOp:
        kind: Any = None
        if parser.parse_optional_punctuation("{"):
            name = parser.parse_identifier()
            kind = parser.ctx.get_optional_op(name)
            require(kind, f"{name} is not supported")
            parser.parse_optional_attr_dict()
            parser.parse_punctuation("}")
        ins, outs = _parse_ins_and_outs(parser)
        axes = cls.parse_axes(parser)
        if kind:
            require(len(ins) == len(outs) == 1, "one op reduces 1 input into 1 output")
            return cls.of(ins, outs, _body([*ins, *outs], lambda a, total: kind(total, a)), axes)

        def parse_argument() -> Parser.Argument:
            argument = parser.parse_argument()
            parser.parse_optional_location()
            return argument

        names = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_argument)
        return cls.of(ins, outs, parser.parse_region(names), axes)

    def print(self, printer: Printer) -> None:
        super().print(printer)
        printer.print_string(" ")
        with printer.in_parens():
            printer.print_list(self.body.block.args, printer.print_block_argument)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False)
