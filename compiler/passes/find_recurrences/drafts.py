"""Ops that are in no program. Each is copied to wherever it turns out to be needed."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.scope import free_values


class Draft:
    def __init__(self, block: Block) -> None:
        self.block, self._shared = block, dict[SSAValue, SSAValue]()

    def __contains__(self, op: object) -> bool:
        return isinstance(op, Operation) and op.parent is self.block

    def behind(
        self, values: Iterable[SSAValue], known: Container[SSAValue] = ()
    ) -> list[Operation]:
        """The ops that these values come of, each after those that it needs."""
        ordered, seen = list[Operation](), set[Operation]()
        pending = [(value, False) for value in reversed(list(values))]
        while pending:
            value, is_ready = pending.pop()
            if value in known or not isinstance(op := value.owner, Operation) or op not in self:
                continue
            if is_ready:
                ordered.append(op)
            elif op not in seen:
                seen.add(op)
                pending += [(value, True), *((each, False) for each in free_values(op)[::-1])]
        return ordered

    def share(self, value: SSAValue, block: Block) -> None:
        """One copy, at the end of a block, serves all that follows."""
        block.add_ops([op.clone(self._shared) for op in self.behind([value], self._shared)])

    def fetch(self, block: Block, given: Mapping[SSAValue, SSAValue]) -> None:
        copies = {**self._shared, **given}
        for op in list(block.ops):
            needed = [each.clone(copies) for each in self.behind(free_values(op), copies)]
            Rewriter.insert_op(needed, InsertPoint.before(op))
            for each in op.walk():
                each.operands = [copies.get(value, value) for value in each.operands]

    def erase(self) -> None:
        self.block.drop_all_references()
