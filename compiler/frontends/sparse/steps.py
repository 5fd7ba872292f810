"""An einsum of any number of operands, as steps of one or two."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .intermediates import intermediate
from .memo import Memo
from .shapes import Operand


class Step(NamedTuple):
    """Its result joins the list of tensors, which starts as the operands."""

    sources: tuple[int, ...]
    tensors: tuple[Operand, ...]
    """The sources, then the result."""


def _order(
    operands: Sequence[Operand], result: Operand, sizes: Mapping[str, int]
) -> Iterator[tuple[int, ...]]:
    """Positions in a list from which each step takes its sources, and to which it appends."""
    patterns = [operand.pattern.lower() for operand in operands]
    if len(operands) < 3:
        yield tuple(range(len(operands)))
        return
    shapes = [tuple(max(1, sizes[letter]) for letter in pattern) for pattern in patterns]
    from opt_einsum import contract_path  # It takes as long to import as all of kopt.

    text = f"{','.join(patterns)}->{result.pattern.lower()}"
    count = len(operands)
    for group in contract_path(text, *shapes, shapes=True)[0]:  # pyright: ignore
        *rest, first, second = sorted(group) if len(group) > 1 else (None, None)
        if first is None or second is None:
            yield tuple(group)
            continue
        yield first, second
        count -= 1
        for position in reversed(rest):
            yield position, count - 1
            count -= 1


def plan_steps(
    operands: Sequence[Operand], result: Operand, sizes: Mapping[str, int], memo: Memo
) -> list[Step]:
    tensors, live, steps = list(operands), list(range(len(operands))), list[Step]()

    def add(sources: tuple[int, ...]) -> int:
        used = [tensors[number] for number in sources]
        others = [tensors[number] for number in live if number not in sources]
        tensors.append(intermediate(used, [*others, result], memo) if others else result)
        steps.append(Step(sources, (*used, tensors[-1])))
        return len(tensors) - 1

    holders = Counter(x for each in (*operands, result) for x in set(each.pattern.lower()))
    for position, operand in enumerate(operands):
        # A letter that one operand alone has is summed first, or the product would repeat it.
        # The sum of no blocks could be a zero that is multiplied, which an absent block never is.
        has_blocks = not operand.layout or operand.layout.live
        if operands[1:] and has_blocks and any(holders[x] == 1 for x in operand.pattern.lower()):
            live[position] = add((position,))
    for positions in _order([tensors[number] for number in live], result, sizes):
        sources = tuple(live[position] for position in positions)
        made = add(sources)
        live[:] = [*(number for number in live if number not in sources), made]
    return steps
