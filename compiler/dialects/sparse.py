"""The `sparse` dialect: one einsum of one or two operands, driven by tables of live blocks."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import DictionaryAttr, IndexType, IntAttr, StringAttr
from xdsl.ir import Dialect, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryWriteEffect

from .assembly import parse_size, parse_value, parse_values, print_parts, require
from .graph import Extent, TensorType, tensor_type
from .graph.attributes import FLOAT_TYPES
from .graph.memory import Writes
from .limits import MAX_EXTENT
from .sparse_patterns import LIVE, Expression, as_plain, as_written, stored_axes


@irdl_op_definition
class EinsumOp(IRDLOperation, Writes):
    """An upper-case letter marks a tensor as packed along it.

    Without `blocks` there are no tables, and upper-case letters are indices like the others.

    `sparse.einsum "MK,kn->mn" %a, %b into %c blocks(M: 32, K: 32) by %tasks, %groups, %terms`
    """

    name = "sparse.einsum"

    inputs = var_operand_def(TensorType)
    output = operand_def(TensorType)
    tables = var_operand_def(TensorType)
    text = prop_def(StringAttr)
    block_sizes = prop_def(DictionaryAttr)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(MemoryWriteEffect())

    def __init__(
        self,
        text: str,
        inputs: Sequence[SSAValue],
        output: SSAValue,
        blocks: Mapping[str, int],
        tables: Sequence[SSAValue],
    ) -> None:
        sizes = DictionaryAttr({letter.upper(): IntAttr(size) for letter, size in blocks.items()})
        super().__init__(
            operands=[inputs, output, tables],
            properties={"text": StringAttr(text), "block_sizes": sizes},
        )

    @property
    def destination(self) -> SSAValue:
        return self.output

    @property
    def expression(self) -> Expression:
        is_valid = re.fullmatch("[a-zA-Z]*(,[a-zA-Z]*)?->[a-zA-Z]*", self.text.data)
        require(is_valid, "expected one or two patterns of letters, '->', and the result's")
        text = self.text.data if self.block_sizes.data else as_plain(self.text.data)
        return Expression(tuple(re.split(",|->", text)))

    @property
    def blocks(self) -> dict[str, int]:
        """By lower-case letter."""
        sizes = self.block_sizes.data.items()
        return {name.lower(): size.data for name, size in sizes if isinstance(size, IntAttr)}

    def verify_(self) -> None:
        expression, blocks = self.expression, self.blocks
        require(len(self.inputs) == len(expression.operands), "each pattern needs an operand")
        require(
            sorted(blocks) == sorted(expression.blocked)
            and all(1 <= size <= MAX_EXTENT for size in blocks.values()),
            "expected a block size for each upper-case letter, and no other",
        )
        tensors = [tensor_type(value) for value in (*self.inputs, self.output)]
        elements = {tensor.element for tensor in tensors}
        require(len(elements) == 1 or elements <= set(FLOAT_TYPES), "only floats can be mixed")
        extents: dict[str, Extent] = {}
        for pattern, tensor in zip(expression.patterns, tensors, strict=True):
            self._verify_pattern(pattern, tensor, extents)
        result = expression.result.lower()
        require(len(set(result)) == len(result), "the result repeats a letter")
        require(
            set(result) <= set("".join(expression.operands).lower()),
            "a result letter is in no operand",
        )
        widths = expression.table_widths
        require(
            [(tensor_type(t).shape[1:], tensor_type(t).element) for t in self.tables]
            == [((width,), IndexType()) for width in widths],
            f"expected tables of indices with {widths} columns",
        )

    def _verify_pattern(self, pattern: str, tensor: TensorType, extents: dict[str, Extent]) -> None:
        axes = stored_axes(pattern)
        require(len(axes) == len(tensor.shape), f"'{as_written(pattern)}' needs {len(axes)} axes")
        is_distinct = len(set(axes.lower())) == len(axes)
        require(is_distinct or LIVE not in axes, f"'{pattern}' is packed, and repeats a letter")
        for letter, extent in zip(axes, tensor.shape, strict=True):
            if letter != LIVE:
                known = (
                    self.blocks.get(letter.lower())
                    if letter.isupper()
                    else extents.setdefault(letter, extent)
                )
                require(
                    known == extent, f"{as_written(letter)} has two extents, {known} and {extent}"
                )

    @classmethod
    def parse(cls, parser: Parser) -> EinsumOp:
        def parse_block() -> tuple[str, int]:
            letter = parser.parse_identifier()
            parser.parse_punctuation(":")
            return letter, parse_size(parser)

        text, inputs = parser.parse_str_literal(), parse_values(parser)
        parser.parse_keyword("into")
        output = parse_value(parser)
        if not parser.parse_optional_keyword("blocks"):
            return cls(text, inputs, output, {}, [])
        blocks = dict(parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_block))
        parser.parse_keyword("by")
        return cls(text, inputs, output, blocks, parse_values(parser))

    def print(self, printer: Printer) -> None:
        print_parts(printer, " ", self.text, " ", self.inputs, " into ", self.output)
        if self.blocks:
            sizes = ", ".join(f"{letter.upper()}: {size}" for letter, size in self.blocks.items())
            print_parts(printer, f" blocks({sizes}) by ", self.tables)


Sparse = Dialect("sparse", [EinsumOp])
