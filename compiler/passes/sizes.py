"""Decisions by the sizes of a typical call, which a function may carry as attributes.

Each decision is noted as a guard, and the code that comes of it serves every call that agrees.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import count

from xdsl.dialects import arith
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IntegerAttr, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ..dialects import graph
from ..dialects.assembly import require
from ..dialects.folding import FOLDS
from ..dialects.function import return_op
from ..dialects.graph import Access, Extent, tensor_type
from ..dialects.graph.arithmetic import FOLD_NAMES, constant_value, predicate_of
from ..dialects.nesting import ops_around
from ..dialects.scope import binding_of
from .base import NARROW, products_behind
from .guards import Call, Formula, asked

_SHAPES, _WORKERS = "kopt.typical_shapes", "kopt.typical_workers"
_MOST_STEPS = 200
"""In the formula of one extent, where a scalar counts as often as it is used."""
_OUTGROWN = 2
"""A temporary may have this many times the elements of all inputs and outputs."""
_CACHED, _DWARFED, _FEW_PRODUCTS = 2**18, 4, 2


def parallel_extents(op: Operation) -> list[Extent]:
    """Those of the parallel loops around an op."""
    return [each.extent for each in ops_around(op) if isinstance(each, graph.ParallelOp)]


def set_typical_call(function: FuncOp, call: Call | None) -> None:
    function.attributes.pop(_SHAPES, None)
    function.attributes.pop(_WORKERS, None)
    if call:
        shapes = [DenseArrayBase.from_list(i64, list(shape)) for shape in call.shapes]
        function.attributes |= {_SHAPES: ArrayAttr(shapes), _WORKERS: IntegerAttr(call.workers, 64)}


def _typical_call(function: FuncOp) -> Call | None:
    shapes, workers = function.attributes.get(_SHAPES), function.attributes.get(_WORKERS)
    if not isinstance(shapes, ArrayAttr):
        return None
    listed = [[int(n) for n in x.get_values()] for x in shapes if isinstance(x, DenseArrayBase)]
    ranks = [len(tensor_type(value).shape) for value in function.args]
    require(list(map(len, listed)) == ranks, f"{_SHAPES} needs the shape of each argument")
    return Call(listed, workers.value.data if isinstance(workers, IntegerAttr) else 1)


@dataclass(frozen=True)
class Amount:
    """A number that follows from a call's sizes. With no typical call, its value may be None."""

    formula: Formula
    value: int | None

    def apply(self, name: str, other: Amount | int) -> Amount:
        other = other if isinstance(other, Amount) else Amount(other, other)
        if name == "+" and 0 in (self.formula, other.formula):
            return other if self.formula == 0 else self
        if name == "*" and 0 in (self.formula, other.formula):
            return ZERO
        if name == "*" and 1 in (self.formula, other.formula):
            return other if self.formula == 1 else self
        if self.value is None or other.value is None:
            return Amount((name, self.formula, other.formula), None)
        value = FOLDS[name](self.value, other.value)
        is_fixed = isinstance(self.formula, int) and isinstance(other.formula, int)
        return Amount(value if is_fixed else (name, self.formula, other.formula), value)

    def __add__(self, other: Amount | int) -> Amount:
        return self.apply("+", other)

    def __mul__(self, other: Amount | int) -> Amount:
        return self.apply("*", other)

    __and__ = __mul__

    def __le__(self, other: Amount | int) -> Amount:
        return self.apply("<=", other)

    def __ge__(self, other: Amount | int) -> Amount:
        return (other if isinstance(other, Amount) else Amount(other, other)) <= self

    def __gt__(self, other: Amount | int) -> Amount:
        return (self <= other) <= 0

    def tiles(self, size: int) -> Amount:
        return (self + (size - 1)).apply("//", size)

    def decide(self, unknown: int = 0) -> int:
        """The value, which calls must share from now on."""
        if self.value is None:
            return unknown
        if (guards := asked.get()) is not None and not isinstance(self.formula, int):
            guards[self.formula] = self.value
        return self.value

    def __bool__(self) -> bool:
        return bool(self.decide())


ZERO, ONE = Amount(0, 0), Amount(1, 1)


class Sizes:
    def __init__(self, function: FuncOp) -> None:
        self._function, self._call = function, _typical_call(function)
        self._symbols: dict[Extent, Amount] = {}
        for value in reversed(function.args):
            for axis, extent in enumerate(tensor_type(value).shape):
                self._symbols[extent] = self._amount(("size", value.index, axis))
        self._bound: dict[graph.BindOp, Amount | None] = {}
        self.has_call = self._call is not None
        self.workers = self._amount(("workers",))

    def _amount(self, formula: Formula) -> Amount:
        return Amount(formula, self._call.value(formula) if self._call else None)

    def of(self, extent: Extent, op: Operation) -> Amount:
        """An extent that depends on data or on a position counts as large as it may be."""
        if isinstance(extent, int):
            return Amount(extent, extent)
        if extent in self._symbols:
            return self._symbols[extent]
        bind, longest = binding_of(extent, op), self._amount(("longest",))
        size = self._given_by(bind) if bind else None
        if size is not None:
            size = size.apply("max", 0)
        if bind and bind.limit:
            limit = Amount(bind.largest, bind.largest)
            return limit if size is None or size.value is None else size.apply("min", limit)
        return longest if size is None else size

    def is_known(self, extent: Extent, op: Operation) -> bool:
        """Whether it follows from the arguments' sizes alone."""
        bind = binding_of(extent, op) if isinstance(extent, str) else None
        is_given = isinstance(extent, int) or extent in self._symbols
        return is_given or bool(bind and self._given_by(bind) is not None)

    def _given_by(self, bind: graph.BindOp) -> Amount | None:
        if bind not in self._bound:
            self._bound[bind] = self._computed(bind.size, bind, count())
        return self._bound[bind]

    def _computed(self, size: SSAValue, around: Operation, steps: Iterator[int]) -> Amount | None:
        op = size.owner
        if (number := constant_value(size)) is not None:
            return Amount(int(number), int(number))
        if isinstance(op, graph.ExtentOp):
            is_known = self.is_known(op.symbol.data, around)
            return self.of(op.symbol.data, around) if is_known else None
        if isinstance(op, graph.WorkersOp):
            return self.workers
        is_test = isinstance(op, arith.CmpiOp) and predicate_of(op) == "sle"
        is_arithmetic = is_test or type(op) in FOLD_NAMES or isinstance(op, arith.SelectOp)
        if not isinstance(op, Operation) or not is_arithmetic or next(steps) > _MOST_STEPS:
            return None
        operands = [
            x for each in op.operands if (x := self._computed(each, around, steps)) is not None
        ]
        if len(operands) < len(op.operands):
            return None
        if isinstance(op, arith.SelectOp):
            holds, chosen, otherwise = operands
            return holds * chosen + (holds <= 0) * otherwise
        return operands[0].apply("<=" if is_test else FOLD_NAMES[type(op)], operands[1])

    def product(self, extents: Iterable[Extent], op: Operation) -> Amount:
        return reduce(Amount.__mul__, (self.of(n, op) for n in sorted(extents, key=str)), ONE)

    @cached_property
    def _results(self) -> list[tuple[Extent, ...]]:
        return [tensor_type(value).shape for value in return_op(self._function).arguments]

    @cached_property
    def _outer_shapes(self) -> list[Counter[Extent]]:
        arguments = (tensor_type(value).shape for value in self._function.args)
        return [Counter(x) for x in dict.fromkeys((*arguments, *self._results)) if 0 not in x]

    @cached_property
    def allowance(self) -> Amount:
        """The elements that a temporary may have."""
        outputs = (self.product(shape, self._function) for shape in self._results)
        return sum(outputs, self._amount(("elements",))) * _OUTGROWN

    def is_pairs(self, shape: Iterable[Extent], op: Operation) -> bool:
        """Whether two of these extents can be long, and no argument has all, with the loops'."""
        own = Counter(n for n in shape if n != 1)
        binds = (binding_of(n, op) if isinstance(n, str) else None for n in own.elements())
        long = sum(not (bind and bind.limit) for bind in binds)
        own.update(n for n in parallel_extents(op) if n != 1 and self.has_call)
        return long > 1 and not any(own <= outer for outer in self._outer_shapes)

    def _dwarfs_its_factors(self, tensor: SSAValue, op: Operation) -> Amount:
        """Whether it comes of shallow products, which cost less to repeat than to fetch."""
        products, own = products_behind(tensor), self.product(tensor_type(tensor).shape, op)
        holds = ONE if 0 < len(products) <= _FEW_PRODUCTS else ZERO
        for each in products:
            depth = self.product(map(each.extents.__getitem__, each.reduced), op)
            factors = sum((self.product(tensor_type(x).shape, op) for x in each.inputs), ZERO)
            holds &= (depth <= NARROW) & (own >= factors * _DWARFED)
        return holds

    def outgrows(self, tensor: SSAValue, op: Operation) -> bool:
        """Whether it must never be stored. With no typical call, it is enough that it could be.

        One that no cache holds counts for all the iterations of the parallel loops around it.
        """
        if not self.is_pairs(shape := tensor_type(tensor).shape, op):
            return False
        own, copies = self.product(shape, op), self.product(parallel_extents(op), op)
        is_cheap = self._dwarfs_its_factors(tensor, op)
        is_many = is_cheap if copies is ONE else is_cheap + (own * copies > self.allowance)
        return bool(((own > self.allowance) + (own >= _CACHED) * is_many > 0).decide(1))

    def dearest_first(
        self, sources: Iterable[Access], shared: Container[SSAValue], op: Operation
    ) -> list[Access]:
        """Those that are shared. A mask may stand before the pairs that it hides."""
        found = [each for each in sources if each.value in shared]
        return sorted(found, key=lambda x: not self.outgrows(x.value, op)) if found[1:] else found
