"""Which sums can share one pass with an earlier reduction: the legality of `stream-reductions`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple

from xdsl.dialects import arith, math
from xdsl.ir import Operation, SSAValue

from ..dialects.effects import is_pure
from ..dialects.graph import (
    Access,
    ContractOp,
    Indices,
    Loop,
    MapOp,
    Monoid,
    Place,
    ReduceOp,
    Schedule,
)
from ..dialects.graph.arithmetic import constant_value
from ..dialects.graph.attributes import ARITHMETIC_TYPES
from ..dialects.graph.scalar import Formula, yielded
from ..dialects.scope import free_values
from .base import fresh_name, fusable_map

_MAX_FACTORS = 32


@dataclass(frozen=True)
class Factor:
    access: Access
    divides: bool = False
    is_weight: bool = False
    """Whether this stands for exp(access - max(access)), or for a sum's own terms."""


class Shift(NamedTuple):
    """The c of exp(x - c), with the formula that gives exp(m - c) from m and c."""

    access: Access
    formula: Formula


@dataclass
class DependentSum:
    """A sum as a product of factors. Indices are those of the leading reduction."""

    op: ReduceOp | ContractOp
    sides: list[list[Factor]] = field(default_factory=list)
    """For each operand, the factors that stay in the sum. The first never divides."""
    moved_out: list[Factor] = field(default_factory=list)
    shift: Shift | None = None
    names: dict[str, str] = field(default_factory=dict)

    @property
    def indices(self) -> Indices:
        return tuple(self.names[index] for index in self.op.result.indices)

    @property
    def schedule(self) -> Schedule:
        written = self.op.schedule
        loops = written.loops and tuple(Loop(self.names[i], size) for i, size in written.loops)
        return Schedule(written.place, loops=loops)

    def rename(self, names: dict[str, str]) -> None:
        def renamed(access: Access) -> Access:
            return Access(access.value, tuple(names[index] for index in access.indices))

        self.names = names
        for factors in (*self.sides, self.moved_out):
            factors[:] = [replace(factor, access=renamed(factor.access)) for factor in factors]
        if self.shift:
            self.shift = self.shift._replace(access=renamed(self.shift.access))


def _reorderable_with(op: Operation) -> Iterator[Operation]:
    """The unbroken run of pure ops that an op stands in."""
    while op.prev_op and is_pure(op.prev_op):
        op = op.prev_op
    following: Operation | None = op
    while following and is_pure(following):
        yield following
        following = following.next_op


def _nan_guard(leader: ReduceOp) -> MapOp | None:
    """The map maxnum(x, -inf), through which a maximum passes over the NaNs of x."""
    op = fusable_map(leader.inputs[0])
    if leader.monoid is not Monoid.MAX or op is None or len(op.inputs) != 1:
        return None
    last = yielded(op.body)[0].owner
    is_guard = isinstance(last, arith.MaxnumfOp) and constant_value(last.rhs) == -inf
    return op if is_guard and last.lhs is op.body.block.args[0] else None  # pyright: ignore[reportAttributeAccessIssue]


def source_of(leader: ReduceOp) -> Access:
    """The x of max(x). A NaN in it spoils each sum, whichever maximum shifts the weights."""
    guard, operand = _nan_guard(leader), leader.accesses[0]
    return guard.accesses_under(operand.indices)[0] if guard else operand


def find_companions(leader: ReduceOp, sums: list[DependentSum]) -> list[ReduceOp]:
    """Other reductions along the same axes, each of a map of the leader's source and no more."""
    source, found = source_of(leader), list[ReduceOp]()
    merged = {leader, *(total.op for total in sums)}
    needed = {factor.access.value for total in sums for side in total.sides for factor in side}
    for op in reversed(list(_reorderable_with(leader))):
        if not needed.isdisjoint(op.results):
            needed.update(free_values(op))  # The fold reads it, and so cannot give it.
            continue
        if not isinstance(op, ReduceOp) or op in merged or op.schedule != Schedule():
            continue
        each = fusable_map(op.inputs[0])
        if (
            each
            and op.result.indices == leader.result.indices
            and op.result.element == leader.result.element
            and each.accesses_under(op.accesses[0].indices) == [source]
            and all(constant_value(x) is not None for x in free_values(each)[1:])
        ):
            found.insert(0, op)
    return found


def find_dependent_sums(leader: ReduceOp) -> list[DependentSum]:
    """The sums that can be computed in the same pass as a maximum, or as a sum of a map."""
    is_useful = leader.monoid is Monoid.MAX or (
        leader.monoid is Monoid.ADD and isinstance(leader.inputs[0].owner, MapOp)
    )
    is_float = leader.result.element in ARITHMETIC_TYPES
    if not is_useful or not is_float or leader.schedule.place is Place.KERNEL:
        return []
    sums: list[DependentSum] = []
    dependent: set[SSAValue] = set(leader.results)
    taken = set(leader.extents)
    for op in _reorderable_with(leader):
        is_sum = isinstance(op, ReduceOp | ContractOp) and op.monoid is Monoid.ADD
        total = None
        if is_sum and op is not leader:
            assert isinstance(op, ReduceOp | ContractOp)
            total = _Matcher(leader, dependent, DependentSum(op)).match(taken)
        if total:
            sums.append(total)
            if total.op.schedule.place is Place.KERNEL:
                break
        if total or not dependent.isdisjoint(free_values(op)):
            dependent.update(op.results)
    return sums


@dataclass
class _Matcher:
    leader: ReduceOp
    dependent: set[SSAValue]
    total: DependentSum

    def match(self, taken: set[str]) -> DependentSum | None:
        total = self.total
        for operand in total.op.accesses:
            side = self._factorise(operand)
            if side is None or (side and side[0].divides):
                return None
            if side:
                total.sides.append(side)
        anchor = self._anchor()
        if anchor is None or not self._keeps_range():
            return None
        names = dict(zip(anchor.indices, source_of(self.leader).indices, strict=True))
        summed = total.op.reduced
        if any(
            (ours in summed) != (theirs in self.leader.reduced) for ours, theirs in names.items()
        ):
            return None
        inside = {i for side in total.sides for factor in side for i in factor.access.indices}
        if inside != set(total.op.extents):
            return None
        total.rename({i: names.get(i) or fresh_name(i, taken) for i in total.op.extents})
        return total

    def _anchor(self) -> Access | None:
        """The factor that is the leader's own operand, which ties the two ops' indices."""
        for side in self.total.sides:
            for position, factor in enumerate(side):
                is_own = factor.access.value is self.leader.inputs[0] and not factor.divides
                if factor.is_weight or (self.leader.monoid is Monoid.ADD and is_own):
                    side.insert(0, replace(side.pop(position), is_weight=True))
                    return factor.access
        return None

    def _keeps_range(self) -> bool:
        """Bounded weights keep one more factor in range. Two may need what was moved out."""
        others = [x for side in self.total.sides for x in side if not x.is_weight]
        moved = [(x.divides, type(x.access.value.owner)) for x in self.total.moved_out]
        return len(others) < 2 or moved in ([], [(True, ReduceOp)])

    def _is_constant(self, access: Access) -> bool:
        return set(access.indices).isdisjoint(self.total.op.reduced)

    def _factorise(self, operand: Access) -> list[Factor] | None:
        """The factors that stay in the sum, or None if one depends on the leader in another way."""
        staying: list[Factor] = []
        pending = [Factor(operand)]
        for _ in range(_MAX_FACTORS):
            if not pending:
                return sorted(staying, key=lambda factor: (not factor.is_weight, factor.divides))
            factor = pending.pop(0)
            op = fusable_map(factor.access.value)
            function = op and op.function
            if factor.access.value not in self.dependent:
                staying.append(factor)
            elif self._is_constant(factor.access):
                self.total.moved_out.append(factor)
            elif op and isinstance(function, arith.MulfOp | arith.DivfOp) and not factor.divides:
                left, right = op.accesses_under(factor.access.indices)
                pending += [Factor(left), Factor(right, isinstance(function, arith.DivfOp))]
            elif op and isinstance(function, math.ExpOp) and not factor.divides:
                if not (weight := self._weight(op.accesses_under(factor.access.indices)[0])):
                    return None
                staying.append(weight)
            else:
                return None
        return None

    def _weight(self, exponent: Access) -> Factor | None:
        """Match x - c, x + c or c + x, where x is what the leader takes the maximum of."""
        op = fusable_map(exponent.value)
        if self.leader.monoid is not Monoid.MAX or self.total.shift or op is None:
            return None
        function = op.function
        if not isinstance(function, arith.SubfOp | arith.AddfOp):
            return None
        x, c = op.accesses_under(exponent.indices)
        source = source_of(self.leader).value
        if isinstance(function, arith.AddfOp) and c.value is source:
            x, c = c, x
        if x.value is not source or not self._is_constant(c):
            return None
        self.total.shift = Shift(c, lambda m, c: math.ExpOp(type(function)(m, c)))
        return Factor(x, is_weight=True)
