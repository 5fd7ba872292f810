"""Print the imperative code in a kernel: loops, branches, buffers, views and single elements."""

from __future__ import annotations

from xdsl.dialects import arith, cf, scf
from xdsl.dialects.builtin import f32, f64, i1, i32, i64
from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.graph.scalar import yielded
from ...passes.base import is_over_chunks, is_redone
from ...passes.separate_host import is_number
from ..python import as_tuple
from ..scalars import grouped
from ..statements import StatementEmitter, has_else, loop_condition
from .barriers import Barriers
from .memory import Memory, Pointer, Variable, row_major
from .registers import is_variable, variable_shape
from .scalars import TritonScalars, typed, unsigned_dtype
from .sizes import has_bound
from .text import PythonWriter, dtype_of, product

_ATOMICS = {
    **dict.fromkeys((arith.AddfOp, arith.AddiOp), "add"),
    arith.MaxSIOp: "max",
    arith.MinSIOp: "min",
    arith.AndIOp: "and",
    arith.OrIOp: "or",
    arith.XOrIOp: "xor",
}


def _as_instruction(op: graph.AtomicOp) -> tuple[str, SSAValue] | None:
    """The name and the operand of the one instruction that does an update, if there is one."""
    update, old = yielded(op.body)[0].owner, op.body.block.args[0]
    if type(update) not in _ATOMICS or op.old.type not in (f32, f64, i32, i64):
        return None
    assert isinstance(update, Operation)
    others = [value for value in update.operands if value is not old]
    is_outside = len(others) == 1 and not op.is_ancestor(others[0].owner)
    return (_ATOMICS[type(update)], others[0]) if is_outside else None


class TritonStatements(StatementEmitter):
    scalars: TritonScalars
    out: PythonWriter

    def __init__(self, root: tile.KernelOp, memory: Memory) -> None:
        super().__init__(TritonScalars(memory))
        self.memory = memory
        self.capacities: dict[graph.AllocOp, str] = {}
        """The parameter that has each program's share of a buffer, in elements."""
        self.barriers = Barriers(root, lambda tensor: not is_variable(tensor))

    def statement(self, op: Operation) -> None:
        if op in self.barriers.before:
            self.out.line("tl.debug_barrier()")
        self.dispatch(op)

    def dispatch(self, op: Operation) -> None:
        if isinstance(op, graph.ReadOp) and is_number(op.tensor) and not op.valid:
            self.names[op.result] = self.memory.tensors[op.tensor].name
        else:
            super().statement(op)

    def range(self, loop: Operation, *bounds: str) -> str:
        """Triton would load ahead of the stores that the loads must see."""
        options = ["num_stages=1"] * self.barriers.are_inside(loop)
        # Addresses and masks that it hoisted would take the registers of the state.
        options += ["disable_licm=True"] * (is_over_chunks(loop) or is_redone(loop))
        return f"{'tl.' * bool(options)}range({', '.join([*bounds, *options])})"

    def alloc(self, op: graph.AllocOp) -> None:
        shape, element = op.buffer.type.data
        name = self.names[op.buffer]
        if (blocks := variable_shape(op.buffer)) is not None:
            self.memory.tensors[op.buffer] = Variable(name)
            zeros = f"tl.zeros({as_tuple(blocks)}, {dtype_of(element)})"
            self.out.line(f"{name} = {zeros if blocks else typed(0, element)}")
            return
        extents = [self.names[extent] for extent in shape]
        self.capacities[op] = capacity = self.names.fresh(f"{name}_capacity")
        own = self.out.offer(
            self.names.fresh(f"{name}_ptr"), f"{name} + tl.program_id(0) * {capacity}"
        )
        fits = None
        if not all(has_bound(extent, op) for extent in shape):
            fits = self.names.fresh("fits")
            size = f"{product(extents)}, {capacity} + 1"
            self.out.line(f"{fits} = is_inside(fault, {len(self.memory.sites) + 1}, {size})")
            self.memory.require(fits)
        self.memory.tensors[op.buffer] = Pointer(own, row_major(extents), fits)

    def view(self, op: graph.ViewOp) -> None:
        self.memory.view(op, self.text)

    def write(self, op: graph.WriteOp) -> None:
        value = self.scalars.tensor(op.value)
        if isinstance(variable := self.memory.tensors[op.tensor], Variable):
            self.out.line(f"{variable.name} = {value}")
        else:
            address, mask = self.memory.element(op, list(map(self.text, op.indices)))
            self.memory.store(address, value, mask)

    def _updated(self, op: graph.AtomicOp) -> str:
        text = self.scalars.body(op.body, [self.names[op.old]])
        return self.scalars.tensor(yielded(op.body)[0], text)

    def atomic(self, op: graph.AtomicOp) -> None:
        old, element = self.names[op.old], op.old.type
        if isinstance(variable := self.memory.tensors[op.tensor], Variable):
            self.out.line(f"{old} = {variable.name}")
            self.out.line(f"{variable.name} = {self._updated(op)}")
            return
        address, mask = self.memory.element(op, list(map(self.text, op.indices)))
        mask = self.memory.writable(mask)
        if instruction := _as_instruction(op):
            arguments = [
                address,
                self.scalars.tensor(instruction[1]),
                *[f"mask={mask}"] * bool(mask),
            ]
            self.out.line(f"{old} = tl.atomic_{instruction[0]}({', '.join(arguments)})")
            return
        at, is_due = self.names.fresh("at"), self.names.fresh("is_due")
        self.out.line(f"{at} = {address}")
        self.out.line(f"{old} = {typed(0, element)}")
        self.out.line(f"{is_due} = {mask or typed(True, i1)}")
        with self.out.block(f"while {is_due}:"):
            reading = " != 0" if element == i1 else f".to({dtype_of(element)}, bitcast=True)"
            self.out.line(f"{old} = load_once({at}, {unsigned_dtype(element)}){reading}")
            values = [old, grouped(self._updated(op))]
            swapped = ", ".join(f"{each}.to(tl.int8)" if element == i1 else each for each in values)
            self.out.line(
                f"{is_due} = ~compare_and_swap({at}, {swapped}, {unsigned_dtype(element)})"
            )

    def bind(self, op: graph.BindOp) -> None:
        largest = op.largest if op.limit else f"2**{op.largest.bit_length() - 1}"
        size = f"tl.minimum(tl.maximum({self.scalars.tensor(op.size)}, 0), {largest})"
        self.out.offer(self.names[op.symbol.data], size)

    def check(self, op: cf.AssertOp) -> None:
        holds = self.scalars.tensor(op.arg)
        flag = f"fault + {2 * self.memory.sites[op] + 1}"
        self.memory.store(flag, "1", f"~{grouped(holds)}")
        self.memory.require(holds)

    def counted_loop(self, op: scf.ForOp) -> None:
        counter, position = self.names.fresh("step"), self.names[op.body.block.args[0]]
        with self.out.block(f"for {counter} in {self.range(op, *map(self.text, (op.lb, op.ub)))}:"):
            self.out.offer(position, f"tl.cast({counter}, tl.int64)")
            self.block(op.body.block)

    def while_loop(self, op: scf.WhileOp) -> None:
        goes_on = self.names.fresh("goes_on")
        self.out.line(f"{goes_on} = {typed(True, i1)}")
        with self.out.block(f"while {goes_on}:"):
            self.block(op.before_region.block)
            condition = self.memory.writable(self.scalars.tensor(loop_condition(op)))
            self.out.line(f"{goes_on} = {condition}")
            with self.out.block(f"if {goes_on}:"):
                self.block(op.after_region.block)

    def branch(self, op: scf.IfOp) -> None:
        with self.out.block(f"if {self.scalars.tensor(op.cond)}:"):
            self.block(op.true_region.block)
        if has_else(op):
            with self.out.block("else:"):
                self.block(op.false_region.block)
