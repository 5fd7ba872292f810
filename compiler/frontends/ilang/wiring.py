"""Expressions wired into a program by the combinators."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...dialects.ein.rules import check_expression
from ...dialects.ein.syntax import Expression
from ...dialects.limits import MAX_OPS, MAX_TENSORS
from ...errors import Error, Location


class Node(NamedTuple):
    expression: Expression
    operands: tuple[int, ...]


@dataclass(frozen=True)
class Wiring:
    """A program. Its values are numbered: the inputs first, then the result of each node."""

    arity: int
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]

    def __post_init__(self) -> None:
        for count, limit, noun in (
            (len(self.nodes), MAX_OPS, "expressions"),
            (self.arity, MAX_TENSORS, "inputs"),
            (len(self.outputs), MAX_TENSORS, "outputs"),
        ):
            if count > limit:
                last = self.nodes[-1].expression if self.nodes else None
                where = last and last.locate(last.start)
                raise Error(f"a program has at most {limit:,} {noun}", where)

    @staticmethod
    def of(expression: Expression) -> Wiring:
        arity = len(expression.operands)
        return Wiring(arity, (Node(expression, tuple(range(arity))),), (arity,))

    def _append_to(self, nodes: list[Node], arity: int, inputs: Sequence[int]) -> tuple[int, ...]:
        """Add this program's nodes to a larger one's, and give its outputs' numbers there."""
        if not nodes and arity == self.arity and inputs[:arity] == range(arity):
            nodes += self.nodes
            return self.outputs
        first = arity + len(nodes)
        renumbered = [*inputs[: self.arity], *range(first, first + len(self.nodes))]
        for expression, operands in self.nodes:
            nodes.append(Node(expression, tuple(renumbered[value] for value in operands)))
        return tuple(renumbered[value] for value in self.outputs)

    def feed(self, consumer: Wiring, *, unused_first: bool) -> Wiring:
        arity = self.arity + max(0, consumer.arity - len(self.outputs))
        nodes: list[Node] = []
        fed = self._append_to(nodes, arity, range(arity))
        made = consumer._append_to(nodes, arity, [*fed, *range(self.arity, arity)])
        unused = fed[consumer.arity :]
        return Wiring(arity, tuple(nodes), unused + made if unused_first else made + unused)

    def chain(self, other: Wiring) -> Wiring:
        return self.feed(other, unused_first=True)

    def compose(self, other: Wiring) -> Wiring:
        return other.feed(self, unused_first=False)

    def _beside(self, other: Wiring, first_input: int) -> Wiring:
        arity = max(self.arity, first_input + other.arity)
        nodes: list[Node] = []
        outputs = self._append_to(nodes, arity, range(arity))
        outputs += other._append_to(nodes, arity, range(first_input, arity))
        return Wiring(arity, tuple(nodes), outputs)

    def fanout(self, other: Wiring) -> Wiring:
        return self._beside(other, 0)

    def pair(self, other: Wiring) -> Wiring:
        return self._beside(other, self.arity)

    def swap(self) -> Wiring:
        return Wiring(self.arity, self.nodes, self.outputs[:2][::-1] + self.outputs[2:])

    def input_ranks(self) -> list[int | None]:
        """Check the program, and give each input's rank; None if it is only forwarded."""
        ranks: list[int | None] = [None] * self.arity
        for expression, operands in self.nodes:
            producers = [
                self.nodes[value - self.arity].expression if value >= self.arity else None
                for value in operands
            ]
            check_expression(expression, producers)
            for value, pattern in zip(operands, expression.operands, strict=True):
                if value >= self.arity:
                    continue
                if ranks[value] not in (None, len(pattern.text)):
                    expression.fail(
                        pattern.at,
                        f"input {value} has rank {len(pattern.text)} here, "
                        f"but rank {ranks[value]} where it is first used",
                    )
                ranks[value] = len(pattern.text)
        return ranks

    def locate_input(self, number: int) -> Location | None:
        """The pattern that first reads an input."""
        for expression, operands in self.nodes:
            if number in operands and number < self.arity:
                return expression.locate(expression.operands[operands.index(number)].at)
        return None

    def output_shapes(self, input_shapes: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]]:
        shapes = list(input_shapes)
        for expression, operands in self.nodes:
            sizes: dict[str, int] = {}
            for value, (letters, at) in zip(operands, expression.operands, strict=True):
                shape = shapes[value]
                name = f"input {value}" if value < self.arity else "this operand"
                if len(shape) != len(letters):
                    expression.fail(
                        at, f"expected rank {len(letters)}, but {name} has shape {shape}"
                    )
                for axis, (letter, size) in enumerate(zip(letters, shape, strict=True)):
                    if sizes.setdefault(letter, size) != size:
                        expression.fail(
                            at + axis,
                            f"'{letter}' has size {sizes[letter]} in the left operand, "
                            f"but {size} in the right: {name} has shape {shape}",
                        )
            shapes.append(tuple(sizes[letter] for letter in expression.result.text))
        return [shapes[value] for value in self.outputs]


IDENTITY = Wiring(1, (), (0,))
