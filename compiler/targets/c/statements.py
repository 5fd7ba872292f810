"""Print imperative code as C: loops, branches, buffers, views and single elements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from math import prod

from xdsl.dialects import cf, scf
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation

from ...dialects import graph, tile
from ...dialects.function import is_writable, return_op
from ...dialects.graph import ELEMENT_BYTES, tensor_type
from ..describe import buffer_of
from ..faults import site_numbers
from ..statements import StatementEmitter, has_else, loop_condition
from ..writer import Names, Writer
from .effort import iteration_cost
from .scalars import CScalars
from .storage import times
from .support import STORED_TYPES
from .tensors import strides_of

_STACK_BYTES = 512


def _stack_elements(op: graph.AllocOp) -> int | None:
    tensor = op.buffer.type
    sizes = [extent for extent in tensor.shape if isinstance(extent, int)]
    is_small = prod(sizes) * ELEMENT_BYTES[tensor.element] <= _STACK_BYTES
    return max(1, prod(sizes)) if is_small and len(sizes) == len(tensor.shape) else None


def _growing(around: Operation, placed: set[Operation]) -> list[Operation]:
    allocs = (op for op in around.walk() if isinstance(op, graph.AllocOp))
    return [op for op in allocs if op not in placed and not _stack_elements(op)]


@dataclass
class Resources:
    """What the entry point, or one kernel, has numbers for."""

    sites: dict[Operation, int]
    growing: dict[Operation, int]
    """The buffers that are neither in the arena nor on the stack."""
    is_placed: set[Operation]
    """The buffers that the entry point has from its caller or from the arena."""

    @staticmethod
    def of(function: FuncOp) -> Resources:
        allocs = [op for op in function.walk() if isinstance(op, graph.AllocOp)]
        returned = return_op(function).arguments
        placed: set[Operation] = {x for x in allocs if x.slot is not None or x.buffer in returned}
        growing = [op for op in _growing(function, placed) if not tile.enclosing_kernel(op)]
        return Resources(site_numbers(function), {x: n for n, x in enumerate(growing)}, placed)

    def inside(self, kernel: tile.KernelOp) -> Resources:
        """Kernels count from the same start, so that equal ones are printed alike."""
        growing = enumerate(_growing(kernel, self.is_placed), len(self.growing))
        return Resources(site_numbers(kernel), {x: n for n, x in growing}, self.is_placed)


class CStatements(StatementEmitter):
    scalars: CScalars

    def __init__(self, resources: Resources, names: Names, out: Writer) -> None:
        super().__init__(CScalars(names, out, resources.sites))
        self.resources = resources

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """A function's body, which a failed check or an interrupt leaves at once."""
        self.out.line("int64_t fuel KOPT_UNUSED = KOPT_FUEL;")
        yield
        self.out.line("failed: KOPT_UNUSED;")

    def poll(self, *blocks: Block) -> None:
        """At the start of a loop's body."""
        self.out.line(f"KOPT_POLL({sum(map(iteration_cost, blocks))});")

    def alloc(self, op: graph.AllocOp) -> None:
        if op in self.resources.is_placed:
            return
        tensor, name = op.buffer.type, self.names[op.buffer]
        kind = STORED_TYPES[tensor.element]
        if elements := _stack_elements(op):
            aligned = "_Alignas(64) " * bool(tensor.shape)  # A product reads it as vectors.
            self.out.line(f"{aligned}{kind} {name}[{elements}] = {{0}};")
            return
        size = " * ".join(
            [f"{ELEMENT_BYTES[tensor.element]}.0", *(self.names[n] for n in tensor.shape)]
        )
        slot = f"(kopt_buffer *)own + {self.resources.growing[op]}"
        self.out.line(f"{kind} *const {name} = kopt_reserve({slot}, {size});")
        self.out.line(f"if (!{name}) KOPT_FAIL(KOPT_NO_MEMORY, 0, 0);")

    def check_window(
        self,
        op: Operation,
        start: str,
        reaches: Sequence[Sequence[tuple[str, str]]],
        extent: graph.Extent,
    ) -> None:
        """Check a start, and each end that some counts and steps lead to from it."""
        ends = [
            reduce(lambda at, run: f"kopt_last({at}, {run[0]}, {run[1]})", runs, start)
            for runs in reaches
        ]
        site, size = self.resources.sites[op], self.names[extent]
        checks = " ".join(f"KOPT_CHECK({site}, {at}, {size});" for at in (start, *ends))
        counts = dict.fromkeys(count for runs in reaches for count, _ in runs)
        # Compilers warn of a number other than 0 or 1 beside `&&`.
        is_filled = " && ".join(n for n in counts if not (n.isdigit() and int(n)))
        self.out.line(f"if ({is_filled}) {{ {checks} }}" if is_filled else checks)

    def view(self, op: graph.ViewOp) -> None:
        source, name = tensor_type(op.source), self.names[op.result]
        strides, terms = strides_of(op.source, self.names), [self.names[op.source]]
        for cut, extent, stride in zip(op.cuts, source.shape, strides, strict=True):
            if cut is None:
                continue
            start = self.text(cut.start)
            runs = [[(self.names[n], self.names[by]) for n, by in each] for each in cut.reaches]
            self.check_window(op, start, runs, extent)
            terms.append(times(start, stride))
        qualifier = "" if is_writable(op.source) else "const "
        self.out.line(
            f"{qualifier}{STORED_TYPES[source.element]} *const {name} = {' + '.join(terms)};"
        )
        own = strides_of(op.result, self.names)
        for axis in buffer_of(op.result).strided_axes:
            outer, step = op.kept_axes[axis]
            self.out.line(
                f"const int64_t {own[axis]} = {times(str(strides[outer]), self.names[step])};"
            )

    def write(self, op: graph.WriteOp) -> None:
        element = self.scalars.element(op, list(map(self.text, op.indices)))
        self.out.line(f"{element} = {self.text(op.value)};")

    def atomic(self, op: graph.AtomicOp) -> None:
        element = self.scalars.element(op, list(map(self.text, op.indices)))
        kind, old = STORED_TYPES[op.old.type], self.names[op.old]
        self.out.line(f"{kind} *const {old}_at = &{element}, {old}, {old}_next;")
        self.out.line(f"__atomic_load({old}_at, &{old}, __ATOMIC_SEQ_CST);")
        order = "__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST"
        exchange = f"__atomic_compare_exchange({old}_at, &{old}, &{old}_next, 0, {order})"
        with self.out.block("do {", f"}} while (!{exchange});"):
            self.out.line(f"{old}_next = {self.scalars.body(op.body, [old])};")

    def bind(self, op: graph.BindOp) -> None:
        size = f"kopt_max(0, kopt_min({self.text(op.size)}, {op.largest}))"
        self.out.line(f"const int64_t {self.names[op.symbol.data]} = {size};")

    def check(self, op: cf.AssertOp) -> None:
        self.out.line(f"if (!{self.text(op.arg)}) KOPT_FAIL({self.resources.sites[op]}, 0, 0);")

    def counted_loop(self, op: scf.ForOp) -> None:
        i, start, stop = self.names[op.body.block.args[0]], self.text(op.lb), self.text(op.ub)
        with self.out.block(f"for (int64_t {i} = {start}; {i} < {stop}; {i}++) {{", "}"):
            self.poll(op.body.block)
            self.block(op.body.block)

    def while_loop(self, op: scf.WhileOp) -> None:
        with self.out.block("for (;;) {", "}"):
            self.poll(op.before_region.block, op.after_region.block)
            self.block(op.before_region.block)
            self.out.line(f"if (!{self.text(loop_condition(op))}) break;")
            self.block(op.after_region.block)

    def branch(self, op: scf.IfOp) -> None:
        with self.out.block(f"if ({self.text(op.cond)}) {{", None if has_else(op) else "}"):
            self.block(op.true_region.block)
        if has_else(op):
            with self.out.block("} else {", "}"):
                self.block(op.false_region.block)
