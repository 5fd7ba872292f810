"""What makes a well-formed einsum expression meaningful, alone and beside its producers."""

from collections.abc import Sequence
from itertools import pairwise
from math import prod

from .syntax import Expression, Token

REDUCING_OPERATORS = ("+", "*", ">", "<", "&&", "||", "^^")
MAX_TILE = 2**40
MAX_FACTORS = 8


def check_expression(expression: Expression, producers: Sequence[Expression | None]) -> None:
    """Raise a located error for the first broken rule. A program input's producer is None."""
    _check_indices(expression)
    _check_splits(expression)
    _check_order(expression)
    _check_markers(expression)
    for number, (pattern, producer) in enumerate(zip(expression.operands, producers, strict=True)):
        if producer and len(producer.result.text) != len(pattern.text):
            expression.fail(
                pattern.at,
                f"this operand has rank {len(pattern.text)}, but it is fed by "
                f"'{producer.text}', whose output has rank {len(producer.result.text)}",
            )
        if digit := expression.marker(str(number)):
            _check_staged_edge(expression, pattern, digit, producer)


def _check_indices(expression: Expression) -> None:
    operator, operands, result = expression.operator, expression.operands, expression.result
    for pattern in (*operands, result):
        for position, letter in enumerate(pattern.text):
            if letter in pattern.text[:position]:
                expression.fail(pattern.at + position, f"'{letter}' occurs twice in one pattern")
    for position, letter in enumerate(result.text):
        if not any(letter in operand.text for operand in operands):
            expression.fail(result.at + position, f"output index '{letter}' is in no input")
    if operator.text == "!!" and len(operands) == 2:
        expression.fail(operator.at, "'!!' takes one operand")
    if not expression.reduced:
        return
    dropped = expression.reduced[0]
    if len(operands) == 2:
        holder = next(operand for operand in operands if dropped in operand.text)
        expression.fail(
            holder.at + holder.text.index(dropped),
            f"a binary expression must keep every index, but this drops '{dropped}': "
            "keep it, and reduce in a second expression",
        )
    if operator.text not in REDUCING_OPERATORS:
        expression.fail(
            operator.at,
            f"'{operator.text}' cannot reduce over '{dropped}': "
            f"only {' '.join(REDUCING_OPERATORS)} can",
        )


def _check_splits(expression: Expression) -> None:
    for letter, factors in expression.splits:
        if letter.text not in expression.letters:
            expression.fail(letter.at, f"cannot split '{letter.text}': it is not an index here")
        for factor in factors:
            if int(factor.text) == 0:
                expression.fail(factor.at, "a split factor must be at least 1")
        if len(factors) > MAX_FACTORS:
            expression.fail(factors[MAX_FACTORS].at, f"a split has at most {MAX_FACTORS} factors")
        if prod(expression.factors(letter.text)) > MAX_TILE:
            expression.fail(letter.at, f"the factors of a split multiply to at most {MAX_TILE}")


def _check_order(expression: Expression) -> None:
    levels, seen = expression.levels, set[str]()
    for loop, at in expression.order:
        letter = loop[0]
        if not letter.isalpha():
            continue
        if letter not in levels:
            expression.fail(at, f"cannot loop over '{letter}': it is not an index here")
        if loop not in levels:
            known = ", ".join(level for level in levels if level[0] == letter)
            expression.fail(at, f"{loop} has more primes than {letter} has factors: use {known}")
        if loop in seen:
            expression.fail(at, f"loop {loop} appears twice")
        seen.add(loop)
    if expression.order and (missing := [level for level in levels if level not in seen]):
        expression.fail(expression.order[0].at, f"the loop order lacks {', '.join(missing)}")


def _check_markers(expression: Expression) -> None:
    if len(expression.operands) == 1 and (digit := expression.marker("1")):
        expression.fail(digit.at, "a unary expression has no operand 1")
    if not (start := expression.marker("!")):
        return
    if not expression.reduced:
        expression.fail(start.at, "'!' places a reduction's start value, but nothing is reduced")
    for loop in expression.loops:
        if loop[0] in expression.result.text and loop not in expression.loops_around(start):
            expression.fail(start.at, f"'!' must come after the output loop {loop}")


def _check_staged_edge(
    consumer: Expression, pattern: Token, digit: Token, producer: Expression | None
) -> None:
    if producer is None:
        consumer.fail(digit.at, f"operand {digit.text} is a program input, so it cannot be staged")
    theirs = dict(zip(pattern.text, producer.result.text, strict=True))
    for ours in pattern.text:
        if consumer.factors(ours) != producer.factors(theirs[ours]):
            consumer.fail(
                digit.at,
                f"a staged operand needs the same splits on both sides, but it has "
                f"{_describe_split(consumer, ours)} here and "
                f"{_describe_split(producer, theirs[ours])} in '{producer.text}'",
            )
    shared = [loop for loop in consumer.loops_around(digit) if loop[0] in theirs]
    depth = {loop: producer.loops.index(theirs[loop[0]] + loop[1:]) for loop in shared}
    for outer, inner in pairwise(shared):
        if depth[outer] > depth[inner]:
            consumer.fail(
                digit.at,
                f"loops {outer} and {inner} are shared with '{producer.text}', "
                "which lists them in the opposite order",
            )


def _describe_split(expression: Expression, letter: str) -> str:
    factors = expression.factors(letter)
    return ":".join([letter, *map(str, factors)]) if factors else f"{letter} unsplit"
