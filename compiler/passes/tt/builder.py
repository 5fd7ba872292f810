"""Building a kernel's control flow, and the integer arithmetic that drives it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import IndexType, LocationAttr, UnknownLoc, f32, i1
from xdsl.ir import Block, Operation, Region, SSAValue

from ...dialects import graph, tt
from ...dialects.folding import FOLDS
from ...dialects.graph.arithmetic import FOLD_NAMES, number_attr

Scalar = int | SSAValue
"""An `index`, or a condition. Python's numbers are constants."""
_Op = TypeVar("_Op", bound=Operation)

_NEUTRAL = {arith.AddiOp: 0, arith.SubiOp: 0, arith.MuliOp: 1, arith.FloorDivSIOp: 1}


@dataclass
class Scope:
    block: Block
    known: dict[Hashable, Any] = field(default_factory=dict)
    """What has been built here, and so need not be built again here or further in."""
    awaited: list[SSAValue] = field(default_factory=list)
    """Buffers whose front block is popped after its last use here."""


class Builder:
    """Arithmetic is folded, shared, and put in the outermost scope that has its operands."""

    def __init__(self) -> None:
        self.scopes = [Scope(Block())]
        self.location: LocationAttr = UnknownLoc()
        self._depths: dict[SSAValue, int] = {}

    @property
    def block(self) -> Block:
        return self.scopes[-1].block

    def add(self, op: _Op, name: str | None = None, depth: int = -1) -> _Op:
        self.scopes[depth].block.add_op(op)
        op.location = self.location
        for result in op.results:
            result.name_hint = name
            self._depths[result] = depth % len(self.scopes)
        return op

    def remembered(self, key: Hashable, build: Callable[[], Any]) -> Any:
        for scope in self.scopes:
            if key in scope.known:
                return scope.known[key]
        self.scopes[-1].known[key] = built = build()
        return built

    def hoisted(self, make: Callable[..., Operation], *operands: Scalar, key: Hashable = ()) -> Any:
        """`make` and `key` must tell the op from any other of the same operands."""
        values = list(map(self.value, operands))
        depth = max((self._depths.get(value, 0) for value in values), default=0)
        known, key = self.scopes[depth].known, (key or make, *values)
        if key not in known:
            known[key] = self.add(make(*values), depth=depth)
        return next(iter(known[key].results), None)

    def value(self, scalar: float | SSAValue) -> SSAValue:
        if isinstance(scalar, SSAValue):
            return scalar
        kind = {bool: i1, float: f32}.get(type(scalar), IndexType())
        value = self.hoisted(lambda: arith.ConstantOp(number_attr(scalar, kind)), key=repr(scalar))
        if type(scalar) is int and scalar >= 0:
            value.name_hint = f"c{scalar}"
        return value

    def extent(self, extent: graph.Extent) -> Scalar:
        if isinstance(extent, int):
            return extent
        value = self.hoisted(lambda: graph.ExtentOp(extent), key=("extent", extent))
        return named(value, extent)

    def binary(self, kind: Any, a: Scalar, b: Scalar) -> Scalar:
        if isinstance(a, int) and isinstance(b, int):
            return FOLDS[FOLD_NAMES[kind]](a, b)
        if isinstance(a, int) and kind in (arith.AddiOp, arith.MuliOp):
            a, b = b, a
        if isinstance(b, int) and b == _NEUTRAL.get(kind):
            return a
        return 0 if kind is arith.MuliOp and b == 0 else self.hoisted(kind, a, b)

    def plus(self, a: Scalar, b: Scalar) -> Scalar:
        return self.binary(arith.AddiOp, a, b)

    def minus(self, a: Scalar, b: Scalar) -> Scalar:
        return self.binary(arith.SubiOp, a, b)

    def times(self, a: Scalar, b: Scalar) -> Scalar:
        return self.binary(arith.MuliOp, a, b)

    def over(self, a: Scalar, b: Scalar) -> Scalar:
        return self.binary(arith.FloorDivSIOp, a, b)

    def ceil_over(self, a: Scalar, b: int) -> Scalar:
        return self.over(self.plus(a, b - 1), b)

    def least(self, a: Scalar, b: Scalar) -> Scalar:
        return self.binary(arith.MinSIOp, a, b)

    def most(self, a: Scalar, b: Scalar) -> Scalar:
        return self.binary(arith.MaxSIOp, a, b)

    def magnitude(self, a: Scalar) -> Scalar:
        return self.most(a, self.minus(0, a))

    def negated(self, condition: Scalar) -> Scalar:
        op = condition.owner if isinstance(condition, SSAValue) else None
        if isinstance(op, arith.XOrIOp) and op.rhs is self.value(True):
            return op.lhs
        return self.binary(arith.XOrIOp, condition, True)

    def compare(self, predicate: str, a: Scalar, b: Scalar) -> Scalar:
        if isinstance(a, int) and isinstance(b, int):
            return getattr(operator, predicate.removeprefix("s"))(a, b)
        return self.hoisted(lambda x, y: arith.CmpiOp(x, y, predicate), a, b, key=predicate)

    def select(self, condition: Scalar, a: Scalar, b: Scalar) -> Scalar:
        if isinstance(condition, int):
            return a if condition else b
        return self.hoisted(arith.SelectOp, condition, a, b)

    def check(self, index: Scalar, extent: Scalar) -> None:
        if not (isinstance(index, int) and isinstance(extent, int) and 0 <= index < extent):
            operands = self.value(index), self.value(extent)
            self.remembered(("check", *operands), lambda: self.add(tt.CheckOp(*operands)))

    def limit(self, magnitude: Scalar, most: int, message: str) -> None:
        """Refuse a call in which a number outgrows what the device holds it in."""
        if (fits := self.compare("sle", magnitude, most)) is not True:
            self.hoisted(lambda condition: cf.AssertOp(condition, message), fits, key=message)

    @contextmanager
    def scope(self, make: Callable[[Region], Operation], indices: int = 0) -> Iterator[Any]:
        block, location = Block(arg_types=[IndexType()] * indices), self.location
        self._depths |= dict.fromkeys(block.args, len(self.scopes))
        self.scopes.append(Scope(block))
        yield block.args
        self.close()
        self.location = location
        self.add(make(Region(block)))

    def close(self) -> Block:
        scope = self.scopes.pop()
        order = {op: number for number, op in enumerate(scope.block.ops)}
        for buffer in scope.awaited:
            uses = (scope.block.find_ancestor_op_in_block(use.operation) for use in buffer.uses)
            last = max(filter(None, uses), key=order.__getitem__)
            scope.block.insert_op_after(tt.PopOp(buffer), last)
        return scope.block

    @contextmanager
    def loop(self, first: Scalar, stop: Scalar, step: Scalar, name: str | None) -> Iterator[Scalar]:
        if all(isinstance(n, int) for n in (first, stop, step)) and first < stop <= first + step:  # pyright: ignore[reportOperatorIssue]
            yield first
            return
        bounds = list(map(self.value, (first, stop, step)))
        with self.scope(lambda body: tt.ForOp(bounds, body), 1) as (position,):
            yield named(position, name)

    @contextmanager
    def when(self, condition: Scalar) -> Iterator[None]:
        if condition is True:
            yield
            return
        value = self.value(condition)
        with self.scope(lambda body: tt.IfOp(value, body)):
            yield


def named(scalar: Scalar, name: str | None) -> Scalar:
    if isinstance(scalar, SSAValue) and not scalar.name_hint and name:
        scalar.name_hint = name if SSAValue.is_valid_name(name) else None
    return scalar
