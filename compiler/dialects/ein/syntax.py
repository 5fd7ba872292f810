"""The grammar of one einsum expression, such as `+ijk~ij | i:16 | ii'jk0`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from ...errors import Error, Location

_ORIGIN = "<einsum>"
_OPERATOR = r">>|>=|<<|<=|==|!=|&&|\|\||\^\^|!!|[-+*/<>^$]"
_PATTERN = r"[a-z]+|\."
_ORDER_ITEM = r"[a-z](?:\s*')*|[0-9!]"


class Token(NamedTuple):
    text: str
    at: int


class Split(NamedTuple):
    letter: Token
    factors: tuple[Token, ...]


@dataclass(frozen=True)
class Expression:
    """A parsed expression. Token positions refer to `context`, the text that it stands in."""

    context: str
    start: int
    end: int
    operator: Token
    operands: tuple[Token, ...]
    """Patterns. That of rank 0 has empty text."""
    result: Token
    splits: tuple[Split, ...] = ()
    order: tuple[Token, ...] = ()
    is_scheduled: bool = False

    @property
    def text(self) -> str:
        return self.context[self.start : self.end]

    @property
    def reduced(self) -> list[str]:
        seen = dict.fromkeys("".join(operand.text for operand in self.operands))
        return [letter for letter in seen if letter not in self.result.text]

    @property
    def letters(self) -> list[str]:
        return [*self.result.text, *self.reduced]

    def factors(self, letter: str) -> tuple[int, ...]:
        split = next((split for split in self.splits if split.letter.text == letter), None)
        return tuple(int(factor.text) for factor in split.factors) if split else ()

    @property
    def levels(self) -> list[str]:
        """Every loop, such as `i` or `i'`, in the default order."""
        return [
            letter + "'" * primes
            for letter in self.letters
            for primes in range(len(self.factors(letter)) + 1)
        ]

    @property
    def loops(self) -> list[str]:
        """Every loop, outermost first."""
        return [item.text for item in self.order if item.text[0].isalpha()] or self.levels

    def marker(self, text: str) -> Token | None:
        """The order's `0`, `1` or `!`."""
        return next((item for item in self.order if item.text == text), None)

    def loops_around(self, marker: Token) -> list[str]:
        return [item.text for item in self.order if item.at < marker.at and item.text[0].isalpha()]

    def locate(self, at: int) -> Location:
        return Location.in_text(_ORIGIN, self.context, at)

    def fail(self, at: int, message: str) -> NoReturn:
        raise Error(message, self.locate(at))


class Scanner:
    """A position in a text, which moves past tokens and the blanks between them."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.end_of_last = 0

    def peek(self, pattern: str) -> Token | None:
        match = re.compile(rf"\s*({pattern})").match(self.text, self.end_of_last)
        return Token(match[1], match.start(1)) if match else None

    def take(self, pattern: str) -> Token | None:
        if token := self.peek(pattern):
            self.end_of_last = token.at + len(token.text)
        return token

    def expect(self, pattern: str, description: str) -> Token:
        if not (token := self.take(pattern)):
            found = self.peek(r"\S") or Token("", len(self.text))
            what = repr(found.text) if found.text else "the end"
            self.fail(found.at, f"expected {description}, found {what}")
        return token

    def fail(self, at: int, message: str) -> NoReturn:
        raise Error(message, Location.in_text(_ORIGIN, self.text, at))


def parse_expression(text: str) -> Expression:
    scanner = Scanner(text)
    expression = scan_expression(scanner, schedule_start=r"\|")
    if expression.is_scheduled:
        scanner.expect(r"\Z", "a loop letter, 0, 1 or '!'")
    else:
        scanner.expect(r"\Z", "'|' and a schedule, or the end")
    return expression


def scan_expression(scanner: Scanner, schedule_start: str) -> Expression:
    """Read one expression. A schedule follows if `schedule_start` matches after the result."""
    operator = scanner.take(_OPERATOR)
    operands = [_scan_pattern(scanner)]
    start = (operator or operands[0]).at
    if not operator and (operator := scanner.take(_OPERATOR)):
        operands.append(_scan_pattern(scanner))
    scanner.expect("~", "'~' and the output pattern" if operator else "an operator or '~'")
    result = _scan_pattern(scanner)
    splits, order = (), ()
    if is_scheduled := scanner.take(schedule_start) is not None:
        splits = _scan_splits(scanner)
        scanner.expect(r"\|", "a split such as i:16, or the schedule's second '|'")
        order = _scan_order(scanner)
    return Expression(
        scanner.text,
        start,
        scanner.end_of_last,
        operator or Token("+", start),
        tuple(operands),
        result,
        splits,
        order,
        is_scheduled,
    )


def _scan_pattern(scanner: Scanner) -> Token:
    text, at = scanner.expect(_PATTERN, "index letters a to z, or '.' for a scalar")
    return Token(text.replace(".", ""), at)


def _scan_splits(scanner: Scanner) -> tuple[Split, ...]:
    splits: dict[str, Split] = {}
    letter = scanner.take("[a-z]")
    while letter:
        if letter.text in splits:
            scanner.fail(letter.at, f"'{letter.text}' is split twice")
        factors: list[Token] = []
        while not factors or scanner.peek(":"):
            scanner.expect(":", "':' and a split factor (a loop order follows the second '|')")
            factors.append(scanner.expect("[0-9]{1,18}(?![0-9])", "a factor of 1 to 18 digits"))
        splits[letter.text] = Split(letter, tuple(factors))
        letter = scanner.take(",") and scanner.expect("[a-z]", "a letter to split")
    return tuple(splits.values())


def _scan_order(scanner: Scanner) -> tuple[Token, ...]:
    order: list[Token] = []
    while item := scanner.take(_ORDER_ITEM):
        if item.text.isdigit() and item.text not in "01":
            scanner.fail(item.at, f"there is no operand {item.text}: 0 is the left, 1 the right")
        if item.text in "01!" and any(item.text == earlier.text for earlier in order):
            scanner.fail(item.at, f"'{item.text}' appears twice in the loop order")
        order.append(Token("".join(item.text.split()), item.at))
    return tuple(order)
