"""Chains of maps as expressions of single elements, on which rewrites do their algebra."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from xdsl.dialects import arith
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..dialects.effects import is_pure
from ..dialects.graph import Access, Indices, MapOp
from ..dialects.graph.arithmetic import NumberAttr, number_attr
from ..dialects.graph.scalar import yielded
from ..dialects.recursion import reachable
from .base import fusable_map
from .builders import GraphBuilder

_LONGEST_BODY = 32


class Function(NamedTuple):
    """A scalar op without its operands. With no `op` it gives the first of them."""

    op: type[Operation] | None
    properties: tuple[tuple[str, Attribute], ...] = ()


@dataclass(frozen=True, eq=False)
class Term:
    """Equal terms of one `Terms` are one object."""

    head: Any
    """A `Function`, an `Access`, a scalar from outside the maps, or a caller's own kind of leaf."""
    operands: tuple[Term, ...]
    element: Attribute
    indices: Indices
    is_scalar: bool
    """Whether no tensor goes into it."""

    @property
    def op(self) -> type[Operation] | None:
        return self.head.op if isinstance(self.head, Function) else None

    @property
    def number(self) -> float | None:
        value = dict(self.head.properties)["value"] if self.op is arith.ConstantOp else None
        return value.value.data if isinstance(value, NumberAttr) else None

    def leaves(self) -> Iterator[Term]:
        parts = reachable(list[Term]([self]), lambda term: term.operands)
        return (term for term in parts if not isinstance(term.head, Function))


class Terms:
    def __init__(self) -> None:
        self._known: dict[Hashable, Term] = {}
        self._opened: dict[Term, Term] = {}

    def leaf(self, head: Hashable, element: Attribute, indices: Indices) -> Term:
        is_scalar = isinstance(head, SSAValue)
        return self._known.setdefault(head, Term(head, (), element, indices, is_scalar))

    def of(self, access: Access) -> Term:
        return self.leaf(access, access.element, access.indices)

    def _node(self, head: Function, operands: tuple[Term, ...], element: Attribute) -> Term:
        largest_first = sorted(operands, key=lambda each: -len(each.indices))
        indices = tuple(dict.fromkeys(index for each in largest_first for index in each.indices))
        new = Term(head, operands, element, indices, all(each.is_scalar for each in operands))
        return self._known.setdefault((head, operands, element), new)

    def like(self, op: Operation, *operands: Term) -> Term:
        return self._node(
            Function(type(op), (*op.properties.items(),)), operands, op.results[0].type
        )

    def again(self, term: Term, *operands: Term) -> Term:
        return self._node(term.head, operands, term.element)

    def apply(self, formula: Callable[..., Operation | SSAValue], *operands: Term) -> Term:
        """The term for a formula of scalar ops."""
        elements = Block(arg_types=[each.element for each in operands]).args
        known: dict[SSAValue, Term] = dict(zip(elements, operands, strict=True))

        def term(value: SSAValue) -> Term:
            if value not in known:
                op: Any = value.owner
                known[value] = self.like(op, *map(term, op.operands))
            return known[value]

        return term(SSAValue.get(formula(*elements)))

    def number(self, value: float, element: Attribute) -> Term:
        return self.like(arith.ConstantOp(number_attr(value, element)))

    def spread(self, term: Term, like: Term) -> Term:
        """The same all along another term's indices."""
        return self._node(Function(None), (term, like), term.element)

    def opened(self, term: Term) -> Term:
        """A tensor as what its map makes it of, past any copies. Other terms stay as they are."""
        if term not in self._opened:
            body = self._body(term)
            self._opened[term] = term if body is None else self.opened(body)
        return self._opened[term]

    def forget_maps(self) -> None:
        """After some have got other operands."""
        self._opened.clear()

    def _body(self, term: Term) -> Term | None:
        op = fusable_map(term.head.value) if isinstance(term.head, Access) else None
        if not op or not is_pure(op) or len(op.body.block.ops) > _LONGEST_BODY:
            return None
        operands = map(self.of, op.accesses_under(term.indices))
        known: dict[SSAValue, Term] = dict(zip(op.body.block.args, operands, strict=True))

        def look_up(scalar: SSAValue) -> Term:
            if scalar in known:
                return known[scalar]
            if isinstance(scalar.owner, arith.ConstantOp):
                return self.like(scalar.owner)
            return self.leaf(scalar, scalar.type, ())

        for each in list(op.body.block.ops)[:-1]:
            known[each.results[0]] = self.like(each, *map(look_up, each.operands))
        return look_up(yielded(op.body)[0])

    def replaced(self, term: Term, new: Callable[[Term], Term | None]) -> Term:
        """With the outermost of its parts for which `new` gives a term replaced by that."""
        done: dict[Term, Term] = {}

        def visit(part: Term) -> Term:
            if part not in done:
                is_leaf = not part.operands
                done[part] = new(part) or (
                    part if is_leaf else self.again(part, *map(visit, part.operands))
                )
            return done[part]

        return visit(term)


class Factor(NamedTuple):
    term: Term
    divides: bool = False


def times(terms: Terms, value: Term, *factors: Factor) -> Term:
    for term, divides in factors:
        value = terms.apply(arith.DivfOp if divides else arith.MulfOp, value, term)
    return value


class TermBuilder(GraphBuilder):
    """Writes each step of a term as a map, once. `given` has the tensor for any leaf."""

    def __init__(self, given: Callable[[Term], Access] = lambda leaf: leaf.head) -> None:
        super().__init__()
        self.given, self.built = given, dict[Term, Access]()

    def tensor(self, term: Term) -> Access:
        if term not in self.built:
            is_leaf = not isinstance(term.head, Function) and not term.is_scalar
            self.built[term] = self.given(term) if is_leaf else self._map(term)
        return self.built[term]

    def _map(self, term: Term) -> Access:
        inputs = [each for each in term.operands if not each.is_scalar]

        def body(*elements: SSAValue) -> SSAValue:
            given = iter(elements)
            return scalar_of(
                term, [scalar_of(x) if x.is_scalar else next(given) for x in term.operands]
            )

        name = term.op.name.partition(".")[2].removesuffix("f") if term.op else "spread"
        return self.add(name, MapOp(list(map(self.tensor, inputs)), term.indices, body))


def scalar_of(term: Term, operands: list[SSAValue] | None = None) -> SSAValue:
    if isinstance(term.head, SSAValue):
        return term.head
    operands = list(map(scalar_of, term.operands)) if operands is None else operands
    if term.op is None:
        return operands[0]
    properties = dict(term.head.properties)
    return term.op.create(
        operands=operands, result_types=[term.element], properties=properties
    ).results[0]
