"""A whole program in one string, for the command line: `(I & >ij~i) >> ij-i~ij`.

Combinators bind as they do in Python.
"""

import re

from ...dialects.ein.syntax import Scanner, scan_expression
from .wiring import IDENTITY, Wiring

_LOOSEST_FIRST = (
    {"|": Wiring.pair},
    {"&": Wiring.fanout},
    {">>": Wiring.chain, "<<": Wiring.compose},
)
# A bar opens a schedule only if nothing but splits stands between it and the next bar.
_SCHEDULE_START = r"\|(?=[a-z0-9:,\s]*\|)"
_MAX_NESTING = 100


def parse_program(text: str) -> Wiring:
    scanner = Scanner(text)
    program = _scan_level(scanner, 0, 0)
    scanner.expect(r"\Z", "'>>', '<<', '&', '|' or the end")
    return program


def _scan_level(scanner: Scanner, level: int, depth: int) -> Wiring:
    if level == len(_LOOSEST_FIRST):
        return _scan_operand(scanner, depth)
    combinators = _LOOSEST_FIRST[level]
    program = _scan_level(scanner, level + 1, depth)
    while token := scanner.take("|".join(map(re.escape, combinators))):
        program = combinators[token.text](program, _scan_level(scanner, level + 1, depth))
    return program


def _scan_operand(scanner: Scanner, depth: int) -> Wiring:
    if depth > _MAX_NESTING:
        scanner.fail(scanner.end_of_last, f"a program nests at most {_MAX_NESTING} deep")
    if scanner.take("~"):
        return _scan_operand(scanner, depth + 1).swap()
    if scanner.take(r"I\b"):
        return IDENTITY
    if scanner.take(r"\("):
        program = _scan_level(scanner, 0, depth + 1)
        scanner.expect(r"\)", "')'")
        return program
    return Wiring.of(scan_expression(scanner, _SCHEDULE_START))
