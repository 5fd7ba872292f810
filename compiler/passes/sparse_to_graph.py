"""From `sparse` to `graph`: each block of the result is one contraction of gathered blocks.

The terms of a group become one more summed index, along which each operand is gathered by the
table. What is left is dense work, for the same passes as any other.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import bf16, f32, f64, i1, i32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, sparse
from ..dialects.graph import Access, Affine, Cut, Extent, Place, Schedule, tensor_type
from ..dialects.graph.arithmetic import constant
from ..dialects.graph.arithmetic import extent_value as index
from ..dialects.graph.attributes import ACCUMULATOR_TYPES, FLOAT_TYPES
from ..dialects.graph.formulas import converted
from ..dialects.graph.scalar import identity
from ..dialects.sparse_patterns import LIVE, as_written, looped_letters, stored_axes
from .base import FunctionPass, fresh_name, symbols_around
from .builders import BlockBuilder, ceil_div
from .cleanup import erase_unused
from .machines import Machine, machine_of

_TERM = "term"


def _converted(x: SSAValue, element: Attribute) -> SSAValue | Operation:
    """As NumPy converts, for which a bool is 0 or 1."""
    if element == i1 and x.type != i1:
        return arith.CmpiOp(x, constant(0, x.type), "ne")
    return converted(x, element, is_unsigned=x.type == i1)


@dataclass
class _Tensor:
    """What is left of an operand or of the result, with a letter for each axis."""

    value: SSAValue
    axes: str

    @property
    def indices(self) -> graph.Indices:
        return tuple(as_written(self.axes.lower()))


class _Lowering(BlockBuilder):
    def __init__(self, op: sparse.EinsumOp, machine: Machine) -> None:
        super().__init__()
        self.machine = machine
        self.op, self.expression, self.blocks = op, op.expression, op.blocks
        self.symbols = symbols_around(op)
        patterns = map(stored_axes, self.expression.patterns)
        self.tensors = list(map(_Tensor, (*op.inputs, op.output), patterns))
        elements = [tensor_type(tensor.value).element for tensor in self.tensors]
        self.working = elements[0] if elements[0] in ACCUMULATOR_TYPES else i32
        if elements[0] in FLOAT_TYPES:
            self.working = f64 if f64 in elements else f32

    def bind(self, stem: str, size: Operation, limit: int | None = None) -> str:
        symbol = fresh_name(stem, self.symbols)
        self.block.add_op(graph.BindOp(symbol, self.add(size), limit))
        return symbol

    def read(self, table: SSAValue, row: SSAValue, column: int, name: str) -> SSAValue:
        return self.add(graph.ReadOp(table, [row, index(column)]), name)

    def extent(self, letter: str) -> Extent:
        tensor = next(tensor for tensor in self.tensors if letter in tensor.axes)
        return tensor_type(tensor.value).shape[tensor.axes.index(letter)]

    def narrow(self, cuts: Mapping[str, Cut], *tensors: _Tensor) -> None:
        """Replace tensors, by default all, with windows. A cut letter counts as upper-case."""
        for tensor in tensors or self.tensors:
            own = [cuts.get(letter) for letter in tensor.axes]
            if any(own):
                tensor.value = self.add(graph.ViewOp(tensor.value, own), tensor.value.name_hint)
                tensor.axes = "".join(
                    letter if cut is None else letter.upper() * len(cut.runs)
                    for letter, cut in zip(tensor.axes, own, strict=True)
                )

    def enter_group(self, group: SSAValue, *tensors: _Tensor) -> None:
        for column, key in enumerate(self.expression.group_columns, start=2):
            at = self.read(self.op.tables[1], group, column, "block")
            if isinstance(key, str):
                start = self.add(arith.MuliOp(at, index(self.blocks[key])), key)
                self.narrow({key: Cut.of(start, self.blocks[key])}, *tensors)
            elif not tensors:
                self.narrow({LIVE: Cut(at)}, self.tensors[key])

    def lower(self) -> None:
        if not self.blocks:
            self.multiply({})
            return
        tasks, groups, _ = self.op.tables
        with ExitStack() as loops:
            for letter in looped_letters(self.expression):
                self.narrow(
                    {letter: Cut(loops.enter_context(self.parallel(self.extent(letter), letter)))}
                )
            panel = self.expression.panel
            if panel and panel[1] not in self.blocks:
                self.enter_strips(panel[1], loops)
            task = loops.enter_context(self.parallel(tensor_type(tasks).shape[0], "task"))
            first, stop = self.read(tasks, task, 0, "first"), self.read(tasks, task, 1, "stop")
            if panel and self.machine.copies_panels:
                self.copy_panel(self.tensors[panel[0]], panel[1], first)
            with self.counting(stop, "group", first) as group:
                self.enter_group(group)
                self.multiply(
                    self.term_columns(*(self.read(groups, group, n, "term") for n in (0, 1)))
                )

    def enter_strips(self, letter: str, loops: ExitStack) -> None:
        length, width = self.add(index(self.extent(letter))), self.machine.panel
        strips = self.bind("strips", ceil_div(length, index(width)))
        strip = loops.enter_context(self.parallel(strips, "strip"))
        start = self.add(arith.MuliOp(strip, index(width)), letter)
        self.narrow({letter: Cut.of(start, self.bind("width", arith.SubiOp(length, start), width))})

    def copy_panel(self, tensor: _Tensor, lanes: str, first_group: SSAValue) -> None:
        self.enter_group(first_group, tensor)
        source = Access(tensor.value, tensor.indices)
        tensor.axes = "".join(sorted(tensor.axes, key=lambda letter: letter.lower() == lanes))
        # A bf16 costs next to nothing to widen later, and a product may take it as it is.
        element = bf16 if tensor_type(tensor.value).element == bf16 else self.working
        copy = graph.MapOp([source], tensor.indices, lambda x: _converted(x, element))
        copy.set_schedule(Schedule(Place.KERNEL))
        tensor.value = self.add(copy, "panel")

    def term_columns(self, first: SSAValue, stop: SSAValue) -> dict[str | int, Access]:
        terms = Cut.of(first, self.bind("terms", arith.SubiOp(stop, first)))
        return {
            key: Access(
                self.add(graph.ViewOp(self.op.tables[2], [terms, Cut(index(column))])), (_TERM,)
            )
            for column, key in enumerate(self.expression.term_columns)
        }

    def factor(self, number: int, columns: Mapping[str | int, Access]) -> Access:
        """An operand in the working type: for each term, the block that the table names."""
        tensor = self.tensors[number]
        letters = tuple(dict.fromkeys(x for x in tensor.indices if x != LIVE))
        if not columns and len(letters) == len(tensor.axes):
            source = Access(tensor.value, letters)
            return self.mapped([source], letters, lambda x: _converted(x, self.working))
        shape = dict(zip(tensor.indices, tensor_type(tensor.value).shape, strict=True))
        subscripts: list[Affine] = []
        for letter, name in zip(tensor.axes, tensor.indices, strict=True):
            at = Affine.of(columns[number] if letter == LIVE else name)
            if letter in columns:
                at += Affine.of(columns[letter]) * Affine.size(self.blocks[letter])
            subscripts.append(at)
        extents = {x.indices[0]: tensor_type(x.value).shape[0] for x in columns.values()}
        extents |= {letter: self.blocks.get(letter, shape[letter]) for letter in letters}
        blocks = graph.GatherOp(tensor.value, subscripts, tuple(extents), extents)
        self.add(blocks, "blocks")
        return self.mapped([blocks.result], blocks.kept, lambda x: _converted(x, self.working))

    def mapped(
        self, sources: list[Access], indices: graph.Indices, formula: graph.scalar.Formula
    ) -> Access:
        self.add(op := graph.MapOp(sources, indices, formula), "blocks")
        return op.result

    def multiply(self, columns: Mapping[str | int, Access]) -> None:
        factors = [self.factor(number, columns) for number in range(len(self.op.inputs))]
        result = self.tensors[-1]
        kept = result.indices
        if set(kept).issuperset(index for factor in factors for index in factor.indices):
            times = graph.Monoid.MUL.op(self.working) if factors[1:] else identity
            op = graph.MapOp(factors, kept, times)
        elif factors[1:]:
            op = graph.ContractOp(factors[0], factors[1], kept)
        else:
            op = graph.ReduceOp(graph.Monoid.ADD, factors[0], kept)
        self.add(op, "total")
        element = tensor_type(result.value).element
        total = self.mapped([op.result], kept, lambda x: _converted(x, element))
        copy = graph.MapOp([total], kept, identity)
        panel = self.expression.panel if self.blocks else None
        copy.set_schedule(Schedule(Place.KERNEL, lanes=panel and panel[1]))
        self.block.add_op(graph.StoreOp(self.add(copy), result.value))


@dataclass(frozen=True)
class SparseToGraph(FunctionPass):
    """Lower each block-sparse einsum to loops over its table, around a dense contraction."""

    name = "sparse-to-graph"

    target: str = "c"

    def run(self, function: FuncOp) -> None:
        for op in [op for op in function.walk() if isinstance(op, sparse.EinsumOp)]:
            lowering = _Lowering(op, machine_of(self.target))
            lowering.lower()
            for each in lowering.block.walk():
                each.location = op.location
            Rewriter.inline_block(lowering.block, InsertPoint.before(op))
            Rewriter.erase_op(op)
            erase_unused(function)
