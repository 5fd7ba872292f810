"""The `sparse` dialect: one einsum of one or two operands, driven by tables of live blocks."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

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

from .assembly import parse_value, parse_values, print_parts, require
from .graph import Extent, TensorType, tensor_type
from .graph.attributes import FLOAT_TYPES, MAX_EXTENT, parse_size
from .graph.memory import Writes

LIVE = "#"
"""Stands for a packed tensor's axis of live blocks."""


def block_letters(pattern: str) -> str:
    return "".join(filter(str.isupper, pattern)).lower()


def stored_axes(pattern: str) -> str:
    """A letter for each axis of the array, with `LIVE` before the first that is upper-case."""
    return re.sub("(?=[A-Z])", LIVE, pattern, count=1)


@dataclass(frozen=True)
class Expression:
    """The patterns of the operands and of the result, and the layout of the tables that follows.

    A *group* is one block of the result, and a *term* one product of blocks that is added to it.
    Each table has one row for each of its items:

    - tasks: the first group, and the one after the last. One worker does a task.
    - groups: the first term, the one after the last, then `group_columns`.
    - terms: `term_columns`.

    A column is a block's coordinate along a letter, or a tensor's number, for the position of its
    block on its axis of live blocks.
    """

    patterns: tuple[str, ...]

    @staticmethod
    def parse(text: str) -> Expression:
        is_valid = re.fullmatch("[a-zA-Z]*(,[a-zA-Z]*)?->[a-zA-Z]*", text)
        require(is_valid, "expected one or two patterns of letters, '->', and the result's")
        return Expression(tuple(re.split(",|->", text)))

    def __str__(self) -> str:
        return f"{','.join(self.operands)}->{self.result}"

    @property
    def operands(self) -> tuple[str, ...]:
        return self.patterns[:-1]

    @property
    def result(self) -> str:
        return self.patterns[-1]

    @cached_property
    def blocked(self) -> list[str]:
        """The letters that any tensor is sparse along."""
        return list(dict.fromkeys(block_letters("".join(self.patterns))))

    @cached_property
    def summed(self) -> list[str]:
        letters = dict.fromkeys("".join(self.operands).lower())
        return [letter for letter in letters if letter not in self.result.lower()]

    @cached_property
    def group_columns(self) -> list[str | int]:
        kept = [letter for letter in self.blocked if letter not in self.summed]
        return [*kept, *[len(self.operands)] * bool(block_letters(self.result))]

    @cached_property
    def term_columns(self) -> list[str | int]:
        packed = [number for number, each in enumerate(self.operands) if block_letters(each)]
        return [*(letter for letter in self.blocked if letter in self.summed), *packed]

    @property
    def table_widths(self) -> list[int]:
        return [2, 2 + len(self.group_columns), len(self.term_columns)] if self.blocked else []

    @cached_property
    def panel(self) -> tuple[int, str] | None:
        """A dense operand of a matrix product, and a letter of the result that it alone has.

        A task copies a strip of that letter once, and then finds it in the cache for each group.
        So all groups of a task must agree on the block coordinates that this operand has.
        """
        if len(self.operands) < 2 or not self.summed:
            return None
        left, right = (pattern.lower() for pattern in self.operands)
        free = [(int(x in right), x) for x in self.result.lower() if (x in left) != (x in right)]
        dense = [
            (number, letter)
            for number, letter in free
            if (pattern := self.operands[number]).islower() and len(set(pattern)) == len(pattern)
        ]
        return dense[-1] if dense and len({number for number, _ in free}) == 2 else None


@irdl_op_definition
class EinsumOp(IRDLOperation, Writes):
    """An upper-case letter marks a tensor as packed along it. With none there are no tables.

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
        return Expression.parse(self.text.data)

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
        require(len(axes) == len(tensor.shape), f"'{pattern}' needs {len(axes)} axes")
        is_distinct = len(set(axes.lower())) == len(axes)
        require(is_distinct or LIVE not in axes, f"'{pattern}' is packed, and repeats a letter")
        for letter, extent in zip(axes, tensor.shape, strict=True):
            if letter != LIVE:
                known = (
                    self.blocks.get(letter.lower())
                    if letter.isupper()
                    else extents.setdefault(letter, extent)
                )
                require(known == extent, f"{letter} has two extents, {known} and {extent}")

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
