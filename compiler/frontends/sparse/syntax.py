"""The text of an einsum, such as `bHMK,bhkn->bhmn` or `...ii`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_letters, ascii_lowercase
from typing import NoReturn

from ...dialects.ein.syntax import Scanner, Token
from ...dialects.limits import MAX_TENSORS
from ...dialects.sparse_patterns import as_plain, as_written, stored_axes
from ...errors import BadTypeError, Error, Location

ELLIPSIS = "..."


@dataclass(frozen=True)
class Pattern:
    items: tuple[Token, ...]
    at: int

    @property
    def text(self) -> str:
        return "".join(item.text for item in self.items)

    @property
    def least_rank(self) -> int:
        return len(stored_axes(self.text.replace(ELLIPSIS, "")))


@dataclass(frozen=True)
class Einsum:
    text: str
    operands: tuple[Pattern, ...]
    result: Pattern
    is_dense: bool
    """Whether capitals are indices of their own. The patterns then have their stand-ins."""

    def fail(self, at: int, message: str) -> NoReturn:
        raise Error(as_written(message), Location.in_text("<einsum>", self.text, at))

    def spelled_out(self, ranks: Sequence[int]) -> list[str]:
        """Every pattern, the result's last, with unused letters in place of its ellipsis."""
        counts = [
            max(0, rank - pattern.least_rank) * (ELLIPSIS in pattern.text)
            for pattern, rank in zip(self.operands, ranks, strict=True)
        ]
        alphabet = as_plain(ascii_letters) if self.is_dense else ascii_lowercase
        used = "".join(pattern.text for pattern in self.operands).lower()
        unused = [letter for letter in alphabet if letter not in used]
        if max(counts) > len(unused):
            self.fail(0, f"an einsum has at most {len(alphabet)} indices, '...' included")
        if max(counts) and ELLIPSIS not in self.result.text:
            self.fail(self.result.at, "the operands have axes under '...', so the result needs it")
        return [
            pattern.text.replace(ELLIPSIS, "".join(unused[:count][::-1]))
            for pattern, count in zip(
                (*self.operands, self.result), (*counts, max(counts)), strict=True
            )
        ]


def _scan_pattern(scanner: Scanner, is_dense: bool, may_repeat: bool) -> Pattern:
    items: list[Token] = []
    while item := scanner.take(r"[a-zA-Z]|\.\.\."):
        items.append(Token(as_plain(item.text), item.at) if is_dense else item)
    is_packed = any(item.text.isupper() for item in items)
    seen: set[str] = set()
    for text, at in items:
        if text.lower() in seen and (text == ELLIPSIS or is_packed or not may_repeat):
            rule = "only a dense operand may repeat a letter"
            scanner.fail(at, f"'{as_written(text)}' occurs twice: {rule}")
        seen.add(text.lower())
    return Pattern(tuple(items), items[0].at if items else scanner.end_of_last)


def _implicit_result(operands: Sequence[Pattern], at: int) -> Pattern:
    counts = Counter(item.text.lower() for pattern in operands for item in pattern.items)
    kept = [text for text, count in counts.items() if count == 1 or text == ELLIPSIS]
    return Pattern(tuple(Token(text, at) for text in sorted(kept, key=as_written)), at)


def parse_einsum(text: str, is_dense: bool) -> Einsum:
    if not isinstance(text, str):
        raise BadTypeError(f"expected an einsum such as 'ik,kj->ij', not {type(text).__name__}")
    return _parse(text, is_dense)


@lru_cache(256)
def _parse(text: str, is_dense: bool) -> Einsum:
    scanner = Scanner(text)
    operands = [_scan_pattern(scanner, is_dense, may_repeat=True)]
    while comma := scanner.take(","):
        if len(operands) == MAX_TENSORS:
            scanner.fail(comma.at, f"an einsum has at most {MAX_TENSORS} operands")
        operands.append(_scan_pattern(scanner, is_dense, may_repeat=True))
    if not scanner.take("->"):
        scanner.expect(r"\Z", "a letter, '...', ',' or '->'")
        return Einsum(text, tuple(operands), _implicit_result(operands, len(text)), is_dense)
    result = _scan_pattern(scanner, is_dense, may_repeat=False)
    scanner.expect(r"\Z", "a letter, '...' or the end")
    known = {item.text.lower() for pattern in operands for item in pattern.items}
    for letter, at in result.items:
        if letter != ELLIPSIS and letter.lower() not in known:
            scanner.fail(at, f"the result's index '{as_written(letter)}' is in no operand")
    return Einsum(text, tuple(operands), result, is_dense)
