"""How results change when a row statistic is shifted or scaled, which is often known at once.

If nothing changes in the end, as with a softmax's maximum, the statistic has no cotangent. If sums
over pairs are only scaled, as by its divisor, Euler's rule gives the cotangent from those sums,
with no pass over the pairs: a result F of degree k in c gives k dF F / c.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from heapq import heappop, heappush
from math import isinf, log
from typing import NamedTuple

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import f32
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import graph
from ...dialects.graph import Access, Indices, MapOp, Monoid
from ...dialects.graph.arithmetic import PURE_SCALAR_OPS, constant_value, predicate_of
from ...dialects.graph.scalar import uniform_value
from ..base import is_sum, users
from ..windows import Window
from .activity import element_of
from .unfolding import operands_of, step_of

Operand = Access | SSAValue
Rate = Mapping[frozenset[tuple[Hashable, int]], float]
"""A polynomial, in powers of values that do not change."""
_NUMBER = frozenset[tuple[Hashable, int]]()
_SAME = (arith.ExtFOp, arith.TruncFOp)
_EXTREMES = (arith.MaximumfOp, arith.MinimumfOp, arith.MaxnumfOp, arith.MinnumfOp)
_BASES = {math.ExpOp: 1, math.Exp2Op: log(2)}


class _UnknownError(Exception):
    """A value changes in some other way."""


class Change(NamedTuple):
    """v + rate t, or v exp(rate t), where t has an element for each of the statistic's."""

    is_scaled: bool
    rate: Rate

    def times(self, number: float, value: Hashable = None, power: int = 0) -> Change:
        def raised(term: frozenset[tuple[Hashable, int]]) -> frozenset[tuple[Hashable, int]]:
            powers = Counter(dict(term))
            powers[value] += power
            return frozenset((x, n) for x, n in powers.items() if n)

        return self._replace(rate={raised(x): n * number for x, n in self.rate.items()})


class Shortcut(NamedTuple):
    """What a sum's cotangent gives to a statistic."""

    statistic: SSAValue
    axes: tuple[int, ...]
    """The sum's axis for each of the statistic's."""
    change: Change
    is_divided: bool

    @property
    def degree(self) -> float:
        return self.change.rate[_NUMBER]


def value_of(operand: Operand) -> SSAValue:
    return operand.value if isinstance(operand, Access) else operand


def _number(operand: Operand) -> float | None:
    value = _original(value_of(operand))
    return uniform_value(op.body) if isinstance(op := value.owner, MapOp) else constant_value(value)


def elementwise(op: Operation | Block) -> tuple[Operation | None, list[Operand]] | None:
    """The step and its operands, of a split map or a scalar op. With no step it copies."""
    if isinstance(op, MapOp):
        return (step := step_of(op)), operands_of(op, step)
    if isinstance(op, graph.ReadOp) and not op.indices and not op.valid:
        return None, [Access(op.tensor, ())]
    return (op, list(op.operands)) if isinstance(op, PURE_SCALAR_OPS) else None


def _original(value: SSAValue) -> SSAValue:
    """Past any copies."""
    step, operands = elementwise(value.owner) or (None, [])
    return _original(value_of(operands[0])) if operands and not step else value


def _made_by(value: SSAValue) -> tuple[Operation | None, list[Operand]]:
    return elementwise(_original(value).owner) or (None, [])


def _is_weight(value: SSAValue) -> bool:
    return type(_made_by(value)[0]) in _BASES


def _is_positive(value: SSAValue) -> bool:
    """In exact arithmetic, and for finite inputs."""
    op = _original(value).owner
    if isinstance(op, graph.ReduceOp) and op.monoid is Monoid.ADD:
        return _is_positive(op.inputs[0])
    step, operands = _made_by(value)
    adds = isinstance(step, arith.AddfOp) and all(_is_positive(value_of(x)) for x in operands)
    return adds or _is_weight(value)


def _guarded(operands: Sequence[Operand]) -> int | None:
    """The choice of a select that is a sum of weights, if the other only stands in for 0.

    Where that acts, each weight is 0 whatever the statistic is.
    """
    test, compared = _made_by(value_of(operands[0]))
    if not isinstance(test, arith.CmpfOp) or _number(compared[1]) != 0:
        return None
    choice = {"eq": 2, "le": 2, "ne": 1, "gt": 1}.get(predicate_of(test)[1:])
    total = _original(value_of(compared[0]))
    is_same = choice and _original(value_of(operands[choice])) is total
    return choice if is_same and _is_positive(total) and not _is_weight(total) else None


class _Trial:
    """Follows one change through the ops of a block."""

    def __init__(self, block: Block, order: Mapping[Operation, int], statistic: SSAValue) -> None:
        self.block, self.order, self.statistic = block, order, statistic
        self.changes: dict[SSAValue, tuple[Change, tuple[int, ...]]] = {}
        self.ends: dict[SSAValue, tuple[Change, tuple[int, ...]]] = {}
        self._rounding = 2**-21 if element_of(statistic) == f32 else 2**-50
        self._names: Indices = ()

    def _sum(self, *changes: Change | None) -> Change:
        given, rate = list(filter(None, changes)), dict[frozenset[tuple[Hashable, int]], float]()
        for term in dict.fromkeys(term for each in given for term in each.rate):
            parts = [each.rate.get(term, 0) for each in given]
            if abs(sum(parts)) > self._rounding * max(map(abs, parts)):
                rate[term] = sum(parts)
        return Change(given[0].is_scaled, rate)

    def _common(self, changes: Sequence[Change | None], operands: Sequence[Operand]) -> Change:
        """That of all the operands. Nothing scales a zero, or shifts an infinity."""
        first = next(filter(None, changes))
        for change, number in zip(changes, map(_number, operands), strict=True):
            if change is None:
                is_alike = number is not None and (
                    number == 0 if first.is_scaled else isinf(number)
                )
            else:
                is_alike = change.is_scaled == first.is_scaled
                is_alike &= not self._sum(first, change.times(-1)).rate
            if not is_alike:
                raise _UnknownError
        return first

    def _stretched(self, shift: Change, factor: Operand, power: int) -> Change:
        if (number := _number(factor)) and not isinf(number):
            return shift.times(number**power)
        indices = factor.indices if isinstance(factor, Access) else ()
        if not set(indices) <= set(self._names):
            raise _UnknownError
        return shift.times(1, (value_of(factor), *map(self._names.index, indices)), power)

    def _product(
        self, changes: Sequence[Change | None], operands: Sequence[Operand], power: int = 1
    ) -> Change:
        a, b = changes
        if all(each.is_scaled for each in changes if each):
            return self._sum(a, b and b.times(power))
        if a and not b:
            return self._stretched(a, operands[1], power)
        if b and not a and power == 1:
            return self._stretched(b, operands[0], 1)
        raise _UnknownError

    def _of_step(
        self, step: Operation | None, changes: list[Change | None], operands: list[Operand]
    ) -> Change | None:
        first, given = changes[0], list(filter(None, changes))
        if not given or step is None or isinstance(step, _SAME):
            return first
        is_scaled = given[0].is_scaled
        if isinstance(step, arith.MulfOp | arith.DivfOp):
            return self._product(changes, operands, 1 if isinstance(step, arith.MulfOp) else -1)
        if isinstance(step, arith.AddfOp | arith.SubfOp) and not any(x.is_scaled for x in given):
            sign = 1 if isinstance(step, arith.AddfOp) else -1
            return self._sum(first, changes[1] and changes[1].times(sign))
        if isinstance(step, (arith.AddfOp, arith.SubfOp, *_EXTREMES)):
            return self._common(changes, operands)
        if isinstance(step, arith.SelectOp):
            if choice := _guarded(operands):
                return changes[choice]
            return self._common(changes[1:], operands[1:])
        if first and isinstance(step, arith.NegfOp):
            return first if is_scaled else first.times(-1)
        if first and not is_scaled and (base := _BASES.get(type(step))):  # pyright: ignore
            return first.times(base)._replace(is_scaled=True)
        if first and is_scaled and isinstance(step, math.LogOp | math.SqrtOp | math.AbsFOp):
            power = 0.5 if isinstance(step, math.SqrtOp) else 1
            return first.times(power)._replace(is_scaled=not isinstance(step, math.LogOp))
        raise _UnknownError

    def _change_of(self, operand: Operand) -> Change | None:
        if (value := value_of(operand)) not in self.changes:
            return None
        change, axes = self.changes[value]
        names = tuple(operand.indices[axis] for axis in axes) if isinstance(operand, Access) else ()
        if self._names and names != self._names:
            raise _UnknownError
        self._names = names
        return change

    def _of_gather(self, op: graph.GatherOp) -> Change:
        change, axes = self.changes[op.source]
        self._names = tuple(op.subscripts[axis].plain for axis in axes)
        shape = graph.tensor_type(op.source).shape
        if op.padded or op.guard or not all(Window.of(op).is_whole(n, shape) for n in axes):
            raise _UnknownError
        return change

    def _follow(self, op: Operation) -> tuple[Change, tuple[int, ...]] | None:
        self._names = ()
        if found := elementwise(op):
            change = self._of_step(found[0], list(map(self._change_of, found[1])), found[1])
        elif isinstance(op, graph.GatherOp):
            change = self._of_gather(op)
        elif isinstance(op, graph.ReduceOp | graph.ContractOp):
            changes = list(map(self._change_of, op.accesses))
            is_scaled = all(each.is_scaled for each in changes if each)
            if op.monoid is Monoid.MUL or (op.monoid is Monoid.ADD and not is_scaled):
                raise _UnknownError
            change = self._sum(*changes)
        else:
            raise _UnknownError
        kept = op.kept if isinstance(op, graph.IndexedOp) else ()
        if not change or not change.rate:
            return None
        if not set(self._names) <= set(kept):
            raise _UnknownError
        return change, tuple(map(kept.index, self._names))

    def succeeds(
        self, is_scaled: bool, first: Iterable[Operation], goes_on: Callable[[SSAValue], bool]
    ) -> bool:
        """From these uses of the statistic, until nothing changes but values that end it."""
        own = Change(is_scaled, {_NUMBER: 1}), tuple(range(_rank(self.statistic)))
        waiting, seen = list[tuple[int, Operation]](), set[Operation | None]()

        def reach(readers: Iterable[Operation]) -> None:
            for op in set(map(self.block.find_ancestor_op_in_block, readers)) - seen:
                seen.add(op)
                if op and op in self.order:
                    heappush(waiting, (self.order[op], op))

        reach(first)
        readers = set(seen)
        try:
            while waiting:
                _, op = heappop(waiting)
                self.changes.pop(self.statistic, None)
                self.changes |= {self.statistic: own} if op in readers else {}
                if (result := self._follow(op)) and goes_on(op.results[0]):
                    self.changes[op.results[0]] = result
                    reach(users(op.results[0]))
                elif result:
                    self.ends[op.results[0]] = result
        except _UnknownError:
            return False
        return True


def _rank(value: SSAValue) -> int:
    return len(value.type.shape) if isinstance(value.type, graph.TensorType) else 0


def _inverse_of(value: SSAValue) -> SSAValue | None:
    """What a number was divided by to give it."""
    step, operands = elementwise(op := value.owner) or (None, [])
    if not isinstance(step, arith.DivfOp) or not _number(operands[0]):
        return None
    divisor = value_of(operands[1])
    is_alike = not isinstance(op, MapOp) or operands[1] == Access(divisor, op.kept)
    return divisor if is_alike else None


class Symmetries:
    """Those among the ops of one block that cotangents go through. Its maps are split."""

    def __init__(
        self,
        ops: Sequence[Operation],
        active: Container[SSAValue],
        is_pairs: Callable[[SSAValue], bool],
    ) -> None:
        self.cancelled: set[SSAValue] = set()
        self.bypassed: set[tuple[Operation, SSAValue]] = set()
        """The uses whose part of a cotangent comes by shortcuts."""
        self.shortcuts: dict[SSAValue, list[Shortcut]] = defaultdict(list)
        self.order = {op: number for number, op in enumerate(ops)}
        steps = [op for op in ops if op.results and op.results[0] in active]
        extremes: dict[SSAValue, None] = {}
        for op in steps:
            _, operands = elementwise(op) or (None, [])
            alike = (x for x in map(value_of, operands) if _rank(x) == _rank(op.results[0]))
            is_extreme = isinstance(op, graph.ReduceOp) and op.monoid in (Monoid.MAX, Monoid.MIN)
            if is_extreme or any(each in extremes for each in alike):
                extremes[op.results[0]] = None
        for value in extremes:
            if self._trial(value).succeeds(False, users(value), lambda _: True):
                self.cancelled.add(value)
        for op in steps:
            if isinstance(op, MapOp) and is_pairs(op.outputs[0]):
                self._bypass(op, active)

    def _trial(self, statistic: SSAValue) -> _Trial:
        block = next(iter(self.order)).parent
        assert block
        return _Trial(block, self.order, statistic)

    def _bypass(self, op: MapOp, active: Container[SSAValue]) -> None:
        step = step_of(op)
        for position, operand in enumerate(operands_of(op, step)):
            value = value_of(operand)
            if value not in active or value in self.cancelled or _rank(value) == len(op.kept):
                continue
            # Euler's rule divides by the statistic, so a reciprocal stands for its divisor.
            inverse = _inverse_of(value) if isinstance(step, arith.MulfOp) else None
            is_scaled = bool(inverse) or (isinstance(step, arith.DivfOp) and position == 1)
            if not is_scaled and not isinstance(step, arith.AddfOp | arith.SubfOp):
                continue
            trial = self._trial(value)
            if not trial.succeeds(is_scaled, [op], lambda x: not is_sum(x)):
                continue
            if all(set(change.rate) == {_NUMBER} for change, _ in trial.ends.values()):
                self.bypassed.add((op, value))
                for end, (change, axes) in trial.ends.items():
                    own = change.times(-1) if inverse else change
                    self.shortcuts[end].append(Shortcut(inverse or value, axes, own, is_scaled))
