"""Bodies that keep an extreme, and what came with it, such as its position.

Such a body only compares the new element with the total, and so it does one of a few things. It is
tried on each way that the two can compare, which finds it however it is spelled.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from enum import Enum, auto
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, i1
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.hints import isa

from ...dialects.graph import Monoid
from ...dialects.graph.arithmetic import constant_value, predicate_of
from .reductions import Reduction

_LARGER = (arith.MaximumfOp, arith.MaxnumfOp, arith.MaxSIOp)
_SMALLER = (arith.MinimumfOp, arith.MinnumfOp, arith.MinSIOp)
_SKIP_NAN = (arith.MaxnumfOp, arith.MinnumfOp)
_LOGIC = {arith.AndIOp: bool.__and__, arith.OrIOp: bool.__or__, arith.XOrIOp: bool.__xor__}
_ORDERS = {
    "eq": float.__eq__,
    "ne": float.__ne__,
    "lt": float.__lt__,
    "le": float.__le__,
    "gt": float.__gt__,
    "ge": float.__ge__,
}
_NAN = float("nan")

_Samples = Mapping[SSAValue, float]
"""Numbers that stand for all those that compare alike."""


class Keep(Enum):
    """Which of two payloads a step keeps."""

    FIRST = (False, False)
    LAST = (True, True)
    LEAST = (True, False)
    GREATEST = (False, True)


class Nan(Enum):
    SKIPPED = auto()
    WINS = auto()
    STOPS = auto()
    """The extreme becomes NaN, and the payload stays that of the elements before."""


class Extreme(NamedTuple):
    monoid: Monoid
    element: SSAValue
    total: SSAValue
    takes_nan: bool = False
    leaves_nan: bool = False
    """Whether a number replaces a total that is NaN."""

    @property
    def reduction(self) -> Reduction:
        is_max, is_float = self.monoid is Monoid.MAX, isa(self.total.type, AnyFloat)

        def merge(total: SSAValue, new: SSAValue) -> Operation:
            if self.leaves_nan:
                return (arith.MaxnumfOp if is_max else arith.MinnumfOp)(total, new)
            if self.takes_nan or not is_float:
                return self.monoid.op(total.type)(total, new)
            return arith.SelectOp(arith.CmpfOp(new, total, "ogt" if is_max else "olt"), new, total)

        return Reduction(self.monoid, (self.element,), merge, is_float and not self.takes_nan)


class Payload(NamedTuple):
    """A result that takes `value` from the step that has the extreme."""

    extreme: Extreme
    value: SSAValue
    ties: Keep
    nan: Nan | None = None
    """None for integers."""
    nan_ties: Keep = Keep.FIRST


def _holds(op: arith.CmpfOp | arith.CmpiOp, a: float, b: float) -> bool | None:
    name = predicate_of(op)
    if isinstance(op, arith.CmpiOp):
        order = _ORDERS.get(name.removeprefix("s"))
        return order(a, b) if order else None
    is_unordered = a != a or b != b
    if name in ("ord", "uno"):
        return is_unordered == (name == "uno")
    if name[1:] not in _ORDERS:
        return None
    return name[0] == "u" if is_unordered else _ORDERS[name[1:]](a, b)


def _takes_second(op: Operation, a: float, b: float) -> bool:
    if a != a or b != b:
        return (a != a) == isinstance(op, _SKIP_NAN)
    return b > a if isinstance(op, _LARGER) else b < a


class Selections:
    """`running` has the totals of a body, and all that depends on them."""

    def __init__(self, body: Block, running: Collection[SSAValue]) -> None:
        self.body, self.running = body, running

    def _offered(self, new: SSAValue, total: SSAValue) -> SSAValue | None:
        """The one value of this step's that `new` may be, if it is otherwise `total`."""
        choices = {new}
        for op in reversed(self.body.ops):
            is_choice = isinstance(op, (arith.SelectOp, *_LARGER, *_SMALLER))
            if is_choice and op.results[0] in choices and op.results[0] in self.running:
                choices.remove(op.results[0])
                choices.update(op.operands[-2:])
        others = choices - {total}
        offered = others.pop() if len(others) == 1 else None
        return None if offered in self.running or total.type == i1 else offered

    def _outcome(self, wanted: SSAValue, *pairs: _Samples) -> SSAValue | None:
        """Which of the sampled values it is. Only those of one pair can be compared."""
        same = {value: value for pair in pairs for value in pair}
        truths: dict[SSAValue, bool | None] = {}

        def truth(value: SSAValue) -> bool | None:
            number = constant_value(value) if value.type == i1 else None
            return truths.get(value) if number is None else bool(number)

        def numbers(op: Operation) -> list[float]:
            both = [same.get(operand) for operand in op.operands]
            found = ([pair[x] for x in both if x is not None and x in pair] for pair in pairs)
            return next((each for each in found if len(each) == 2), [])

        for op in self.body.ops:
            if not op.results or (result := op.results[0]) in same:
                continue
            chosen = None
            if isinstance(op, arith.CmpfOp | arith.CmpiOp) and (compared := numbers(op)):
                truths[result] = _holds(op, *compared)
            elif logic := _LOGIC.get(type(op)):  # pyright: ignore[reportArgumentType]
                a, b = map(truth, op.operands)
                truths[result] = None if a is None or b is None else logic(a, b)
            elif isinstance(op, arith.SelectOp) and (holds := truth(op.cond)) is not None:
                chosen = op.lhs if holds else op.rhs
            elif isinstance(op, (*_LARGER, *_SMALLER)) and (compared := numbers(op)):
                chosen = op.operands[_takes_second(op, *compared)]
            if chosen and chosen in same:
                same[result] = same[chosen]
            elif chosen:
                truths[result] = truth(chosen)
        return same.get(wanted)

    def extreme(self, new: SSAValue, total: SSAValue) -> Extreme | None:
        if not (element := self._offered(new, total)):
            return None
        cases = [(1.0, 0.0), (0.0, 1.0), (0.0, 0.0)]
        cases += [(_NAN, 0.0), (0.0, _NAN), (_NAN, _NAN)] * isa(total.type, AnyFloat)
        outcomes = [self._outcome(new, {element: a, total: b}) for a, b in cases]
        takes_larger, takes_smaller, _, *with_nan = (each is element for each in outcomes)
        # A total that both takes a NaN and leaves it starts afresh there.
        if None in outcomes or takes_larger == takes_smaller or with_nan[:2] == [True, True]:
            return None
        return Extreme(Monoid.MAX if takes_larger else Monoid.MIN, element, total, *with_nan[:2])

    def payload(
        self, new: SSAValue, total: SSAValue, extreme: Extreme, may_start_at_nan: bool
    ) -> Payload | None:
        if not (value := self._offered(new, total)) or value is extreme.element:
            return None

        def kept(element: float, so_far: float) -> Keep | None:
            pair = {extreme.element: element, extreme.total: so_far}
            # Two floats may also be unordered, so nothing is made of their comparisons.
            own = [
                [{value: n}, {total: 0.0}]
                if isa(total.type, AnyFloat)
                else [{value: n, total: 0.0}]
                for n in (-1.0, 1.0)
            ]
            outcomes = [self._outcome(new, pair, *each) for each in own]
            return None if None in outcomes else Keep(tuple(x is value for x in outcomes))

        better, ties = 1.0 if extreme.monoid is Monoid.MAX else -1.0, kept(0.0, 0.0)
        if not ties or (kept(better, 0.0), kept(-better, 0.0)) != (Keep.LAST, Keep.FIRST):
            return None
        if not isa(extreme.total.type, AnyFloat):
            return Payload(extreme, value, ties)
        at_nan, after_nan, nan_ties = kept(_NAN, 0.0), kept(0.0, _NAN), kept(_NAN, _NAN)
        is_stuck = after_nan is nan_ties is Keep.FIRST and not extreme.leaves_nan
        if not extreme.takes_nan:
            is_skipped = at_nan is Keep.FIRST and (is_stuck or not may_start_at_nan)
            return Payload(extreme, value, ties, Nan.SKIPPED) if is_skipped else None
        if (at_nan, after_nan) == (Keep.LAST, Keep.FIRST) and nan_ties:
            return Payload(extreme, value, ties, Nan.WINS, nan_ties)
        is_stopped = at_nan is Keep.FIRST and is_stuck
        return Payload(extreme, value, ties, Nan.STOPS) if is_stopped else None
