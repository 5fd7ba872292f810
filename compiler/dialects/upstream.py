"""Reading what `mlir-opt` prints, where xDSL's parser would fail or misread it."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    LocationAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa
from xdsl.utils.mlir_lexer import MLIRTokenKind

from .linalg import Linalg, Tensor

_LIBERTIES = {"fastmath", "overflowFlags"}
"""Newer MLIR puts these flags on conversions too, which xDSL does not know."""


class UpstreamParser(Parser):
    def parse_operation(self) -> Operation:
        op = super().parse_operation()
        if isinstance(op, IRDLOperation):
            for name in _LIBERTIES.difference(op.get_irdl_definition().properties):
                op.properties.pop(name, None)
        return op

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> DenseIntOrFPElementsAttr:
        """`dense<c>` keeps one element whatever the shape. A float's hex digits are its bits."""
        start = self.pos
        self.parse_punctuation("<")
        is_hex = self._current_token.text.startswith("0x")
        number: Any = self.parse_optional_number(allow_boolean=True)
        if number is None or type is not None:
            self._resume_from(start)
            return super().parse_dense_int_or_fp_elements_attr(type)
        self.parse_punctuation(">")
        self.parse_punctuation(":")
        kind = self._parse_dense_literal_type()
        element: Any = kind.element_type
        if not isa(element, AnyFloat):
            data = element.pack([IntegerAttr(number, element).value.data])
        elif is_hex:
            data = int(number).to_bytes(element.compile_time_size, "little")
        else:
            data = element.pack([number])
        return DenseIntOrFPElementsAttr(kind, BytesAttr(data))

    def parse_optional_str_literal(self) -> str | None:
        """Printers escape the bytes of a letter such as é, which xDSL would not read as text."""
        start, data = self.pos, self.parse_optional_bytes_literal()
        try:
            return super().parse_optional_str_literal() if data is None else data.decode()
        except UnicodeDecodeError:
            self.raise_error("this string is not UTF-8", start)

    def parse_optional_attr_dict(self) -> dict[str, Attribute]:
        if self.parse_optional_keyword("fastmath") or self.parse_optional_keyword("overflow"):
            self.parse_comma_separated_list(self.Delimiter.ANGLE, self.parse_identifier)
        return super().parse_optional_attr_dict()

    def parse_optional_location(self) -> LocationAttr | None:
        """Errors point at the text in hand, so the places that it names are passed over."""
        if not self.parse_optional_keyword("loc"):
            return None
        self.parse_punctuation("(")
        depth = 1
        while depth:
            if self._current_token.kind == MLIRTokenKind.EOF:
                self.raise_error("expected ')' after a location")
            depth += {"(": 1, ")": -1}.get(self._consume_token().text, 0)
        return UnknownLoc()

    def _get_op_by_name(self, name: str) -> type[Operation]:
        if found := self.ctx.get_optional_op(name, dialect_stack=self._parser_state.dialect_stack):
            return found
        prefix = name.partition(".")[0]
        known = [
            op.name for each in (Linalg, Tensor) if each.name == prefix for op in each.operations
        ]
        advice = f": kopt takes {', '.join(known)}" if known else ""
        raise VerifyException(f"the op {name} is not supported{advice}")
