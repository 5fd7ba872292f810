"""An arg-sort as a merge sort of each row, whose runs keep only as many as are asked for."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass
from functools import reduce

from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ...dialects import graph
from ...dialects.graph import TensorType, tensor_type
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.locations import locate
from ...errors import Error
from ..builders import ceil_div
from ..machines import machine_of
from .lowering import Replacement

_MOST_LEVELS = 48


def _is_greater(a: SSAValue, b: SSAValue) -> Operation:
    if a.type not in FLOAT_TYPES:
        return arith.CmpiOp(a, b, "sgt")
    return arith.AndIOp(arith.CmpfOp(a, b, "ugt"), arith.CmpfOp(b, b, "oeq"))


def _least(*values: SSAValue | Operation) -> SSAValue | Operation:
    return reduce(arith.MinSIOp, values)


class _Sorter:
    """Keys and their positions go back and forth between the two rows of a buffer."""

    def __init__(self, new: Replacement, op: graph.ArgsortOp) -> None:
        shape, element = tensor_type(op.source).data
        self.new, self.op, extent = new, op, shape[op.axis.data]
        self.length, self.count = new.add(index(extent)), new.add(index(op.count))
        self.keys = new.add(graph.AllocOp(TensorType.of((2, extent), element)), "keys")
        self.places = new.add(graph.AllocOp(TensorType.of((2, extent), IndexType())), "places")
        self.side = self._cell(index(0), "side")

    def _cell(self, first: SSAValue, name: str) -> SSAValue:
        cell = self.new.add(graph.AllocOp(TensorType.of((), IndexType())), name)
        self.write(cell, [], first)
        return cell

    def write(self, memory: SSAValue, at: list[SSAValue], value: SSAValue | Operation) -> None:
        self.new.block.add_op(
            graph.WriteOp(memory, list(map(self.new.add, at)), self.new.add(value))
        )

    def _merge(self, low: SSAValue, width: SSAValue, here: SSAValue, there: SSAValue) -> None:
        add, length = self.new.add, self.length
        middle, kept = add(_least(arith.AddiOp(low, width), length)), add(_least(width, self.count))
        left_end = add(_least(arith.AddiOp(low, kept), length))
        right_end = add(_least(arith.AddiOp(middle, kept), length))
        total = arith.AddiOp(arith.SubiOp(left_end, low), arith.SubiOp(right_end, middle))
        last, cursor = add(arith.SubiOp(length, index(1))), self._cell(low, "cursor")
        with self.new.counting(add(_least(total, self.count)), "t") as t:
            to, left = add(arith.AddiOp(low, t)), add(graph.ReadOp(cursor))
            right = add(arith.AddiOp(middle, arith.SubiOp(to, left)))
            a, b = (
                add(graph.ReadOp(self.keys, [here, add(_least(x, last))])) for x in (left, right)
            )
            is_better = _is_greater(b, a) if self.op.descending else _is_greater(a, b)
            has_right = arith.CmpiOp(right, right_end, "slt")
            is_left_done = arith.CmpiOp(left, left_end, "sge")
            takes_right = add(arith.AndIOp(has_right, arith.OrIOp(is_left_done, is_better)))
            taken = add(arith.SelectOp(takes_right, right, left))
            self.write(self.keys, [there, to], arith.SelectOp(takes_right, b, a))
            self.write(self.places, [there, to], graph.ReadOp(self.places, [here, taken]))
            self.write(cursor, [], arith.SelectOp(takes_right, left, arith.AddiOp(left, index(1))))

    def sort(self) -> None:
        new, add = self.new, self.new.add
        with new.counting(index(_MOST_LEVELS), "level") as level:
            width = add(arith.ShLIOp(index(1), level), "width")
            with new.only_if(arith.CmpiOp(width, self.length, "slt")):
                here, both = add(graph.ReadOp(self.side)), add(arith.AddiOp(width, width))
                there = add(arith.SubiOp(index(1), here))
                with new.counting(add(ceil_div(self.length, both)), "run") as run:
                    self._merge(add(arith.MuliOp(run, both), "low"), width, here, there)
                self.write(self.side, [], there)


@dataclass
class LowerArgsort(RewritePattern):
    target: str

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.ArgsortOp, rewriter: PatternRewriter, /) -> None:
        if not machine_of(self.target).stores_integers:
            problem = f"the {self.target} target cannot run {op.name}: it cannot store integers"
            raise Error(problem, locate(op))
        new, shape, axis = Replacement(op, rewriter), tensor_type(op.source).shape, op.axis.data
        if op.count != shape[axis]:
            has_enough = new.add(arith.CmpiOp(index(op.count), index(shape[axis]), "sle"))
            new.block.add_op(
                cf.AssertOp(has_enough, "the axis has fewer elements than are asked for")
            )
        results = new.add(graph.AllocOp(op.result.type))
        with ExitStack() as loops:
            others = [*shape[:axis], *shape[axis + 1 :]]
            # On a device, all of a parallel loop is one launch.
            grid = [loops.enter_context(new.parallel(n, "row")) for n in others or [1]]
            row = grid[: len(others)]
            sorter = _Sorter(new, op)
            with new.counting(sorter.length, "t") as t:
                key = graph.ReadOp(op.source, [*row[:axis], t, *row[axis:]])
                sorter.write(sorter.keys, [index(0), t], key)
                sorter.write(sorter.places, [index(0), t], t)
            sorter.sort()
            with new.counting(sorter.count, "t") as t:
                place = graph.ReadOp(sorter.places, [graph.ReadOp(sorter.side).result, t])
                sorter.write(results, [*row[:axis], t, *row[axis:]], place)
        new.finish(new.add(graph.LoadOp(results)))
