"""The arithmetic of sizes and positions, on Python's integers. It needs no xDSL."""

import operator
from collections.abc import Callable

FOLDS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    # As on every target, a division by zero gives zero.
    "//": lambda a, b: b and a // b,
    "%": lambda a, b: b and a % b,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<=": lambda a, b: int(a <= b),
    "min": min,
    "max": max,
}


def spelled(name: str, a: object, b: object) -> str:
    return f"{name}({a}, {b})" if name.isidentifier() else f"({a} {name} {b})"
