"""Reading what `mlir-opt` prints, where xDSL's parser would fail or misread it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import prod
from typing import Any

from xdsl.context import Context
from xdsl.dialects.arith import TruncFOp
from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    LocationAttr,
    UnknownLoc,
    bf16,
    f16,
    i1,
)
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa
from xdsl.utils.mlir_lexer import MLIRTokenKind

from .assembly import require
from .linalg import NAMED_OPS, Linalg, Tensor

_BLOB = re.compile(r'(?:(?<=<)|(?<=: ))"0x([0-9A-Fa-f]{64,})"')
_RESOURCE = re.compile(r'(?<![\w$.])([\w$.]+|"[^"\n]*")\s*:\s*"(0x[^"\n]*)"')
_ALIGNMENT_BYTES = 4
"""A resource starts with the alignment that it wants."""
_LIBERTIES = {"fastmath", "overflowFlags"}
"""Newer MLIR puts these flags on conversions too, which xDSL does not know."""
_ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
"""In the order of their numbers."""


def _require_usual_rounding(op: Operation, mode: Attribute) -> None:
    number = mode.value.data if isa(mode, IntegerAttr) else None
    name = dict[int | None, str](enumerate(_ROUNDING_MODES)).get(number, mode)
    require(number == 0, f"{op.name}: kopt rounds only {_ROUNDING_MODES[0]}, not {name}")
    is_widened = not isinstance(op, TruncFOp) and {f16, bf16} & set(op.result_types)
    require(
        not is_widened, f"{op.name}: 16-bit arithmetic is done in f32, and takes no rounding mode"
    )


class _HexElement(Parser._TensorLiteralElement):
    def to_type(self, parser: Any, type: Any) -> Any:
        if not isa(type, AnyFloat):
            return super().to_type(parser, type)
        if self.span.text.startswith("-") or int(self.span.text, 16) >> type.bitwidth:
            parser.raise_error(f"these are not the bits of an {type}", self.span)
        bits = int(self.span.text, 16).to_bytes(type.compile_time_size, "little")
        return next(type.iter_unpack(bits))


def without_blobs(text: str) -> tuple[str, list[str]]:
    """Each long string of hex digits gives way to its number, as xDSL would take long over it."""
    blobs: list[str] = []

    def numbered(match: re.Match[str]) -> str:
        blobs.append(match[1])
        return f'"0x...{len(blobs) - 1}"'

    return _BLOB.sub(numbered, text), blobs


class UpstreamParser(Parser):
    _is_in_arithmetic = False
    _written_mode: Attribute | None = None

    def __init__(self, context: Context, text: str, origin: str, blobs: Sequence[str]) -> None:
        """xDSL would keep resources for the whole process, and rename those that it has seen."""
        super().__init__(context, text, origin)
        self._blobs = blobs
        found = _RESOURCE.findall(text.rpartition("{-#")[2]) if "{-#" in text else []
        self._resources = {name.strip('"'): digits for name, digits in found}

    def _parse_file_metadata_dictionary(self) -> None:
        while self._consume_token().kind != MLIRTokenKind.FILE_METADATA_END:
            if self._current_token.kind == MLIRTokenKind.EOF:
                self.raise_error("expected '#-}'")

    def _bytes_of(self, text: str) -> bytes:
        stem, _, number = text.partition("...")
        is_blob = stem == "0x" and number.isdecimal() and int(number) < len(self._blobs)
        digits = self._blobs[int(number)] if is_blob else text[2:]
        try:
            return bytes.fromhex(digits if text.startswith("0x") else text + "?")
        except ValueError:
            raise VerifyException("expected 0x, and two hex digits for each byte") from None

    def _parse_elements(self, data: bytes) -> DenseIntOrFPElementsAttr:
        """The rest of a constant, from its `>` on. MLIR has packed eight of `i1` into a byte."""
        self.parse_punctuation(">")
        self.parse_punctuation(":")
        kind: Any = self._parse_dense_literal_type()
        count, width = prod(kind.get_shape()), kind.element_type.compile_time_size
        if kind.element_type == i1 and len(data) == -(-count // 8):
            data = bytes(data[n // 8] >> n % 8 & 1 for n in range(count))
        require(
            len(data) in (width, count * width),
            f"a {kind} takes {count * width} bytes, not {len(data)}",
        )
        return DenseIntOrFPElementsAttr(kind, BytesAttr(data))

    def _parse_builtin_dense_resource_attr(self) -> Any:
        self.parse_punctuation("<")
        name = self.parse_optional_str_literal() or self.parse_identifier()
        require(name in self._resources, f"the file does not hold the elements of {name}")
        return self._parse_elements(self._bytes_of(self._resources[name])[_ALIGNMENT_BYTES:])

    def parse_operation(self) -> Operation:
        op = super().parse_operation()
        modes = [each.pop("roundingmode", None) for each in (op.properties, op.attributes)]
        modes.append(self._written_mode)
        self._is_in_arithmetic, self._written_mode = False, None
        for mode in modes:
            if mode is not None:
                _require_usual_rounding(op, mode)
        if isinstance(op, IRDLOperation):
            for name in _LIBERTIES.difference(op.get_irdl_definition().properties):
                op.properties.pop(name, None)
        return op

    def parse_optional_unresolved_operand(self) -> Any:
        """In the custom form, a rounding mode follows the last operand."""
        operand = super().parse_optional_unresolved_operand()
        if operand and self._is_in_arithmetic and self._current_token.text in _ROUNDING_MODES:
            self._written_mode = IntegerAttr(_ROUNDING_MODES.index(self._consume_token().text), 32)
        return operand

    def _parse_tensor_literal_element(self) -> Any:
        """A float's hex digits are its bits."""
        element = super()._parse_tensor_literal_element()
        if not element.span.text.lstrip("- ").lower().startswith("0x"):
            return element
        return _HexElement(element.is_negative, element.value, element.span)

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> DenseIntOrFPElementsAttr:
        """`dense<c>` keeps one element whatever the shape."""
        start = self.pos
        self.parse_punctuation("<")
        if type is None and (digits := self.parse_optional_str_literal()) is not None:
            return self._parse_elements(self._bytes_of(digits))
        is_number = self._parse_optional_bool_int_or_float() is not None
        self._resume_from(start)
        if not is_number or type is not None:
            return super().parse_dense_int_or_fp_elements_attr(type)
        self.parse_punctuation("<")
        literal = self._parse_tensor_literal_element()
        self.parse_punctuation(">")
        self.parse_punctuation(":")
        kind = self._parse_dense_literal_type()
        element: Any = kind.element_type
        if isa(element, AnyFloat):
            number = literal.to_type(self, element)
        else:
            number = IntegerAttr(literal.value, element).value.data
        return DenseIntOrFPElementsAttr(kind, BytesAttr(element.pack([number])))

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
        self._is_in_arithmetic = name.startswith(("arith.", "math."))
        if found := self.ctx.get_optional_op(name, dialect_stack=self._parser_state.dialect_stack):
            return found
        prefix = name.partition(".")[0]
        known = [op for each in (Linalg, Tensor) if each.name == prefix for op in each.operations]
        known = [op.name for op in known if op not in NAMED_OPS]
        known += ["and the named convolutions and poolings that are not quantized"] * (
            prefix == "linalg"
        )
        advice = f": kopt takes {', '.join(known)}" if known else ""
        raise VerifyException(f"the op {name} is not supported{advice}")
