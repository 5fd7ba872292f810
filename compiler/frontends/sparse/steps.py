"""An einsum of any number of operands, as steps of one or two."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .intermediates import intermediate
from .memo import Memo
from .orders import Path, Search, in_pairs
from .shapes import Operand


class Step(NamedTuple):
    """Its result joins the list of tensors, which starts as the operands."""

    sources: tuple[int, ...]
    tensors: tuple[Operand, ...]
    """The sources, then the result."""


def plan_steps(
    operands: Sequence[Operand],
    result: Operand,
    sizes: Mapping[str, int],
    order: Path | Search,
    memo: Memo,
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
    patterns = [tensors[number].pattern.lower() for number in live]
    for positions in in_pairs(order, patterns, result.pattern.lower(), sizes):
        sources = tuple(live[position] for position in positions)
        made = add(sources)
        live[:] = [*(number for number in live if number not in sources), made]
    return steps
