"""From `tile` to `tt`: each kernel becomes a program, and what is around them stays on the host."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import cf, func, scf
from xdsl.dialects.builtin import f32
from xdsl.ir import Block, Operation, Region
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph, tile, tt
from ...dialects.function import Mark, has_mark, is_writable, memories_written, memory_of
from ...dialects.graph.arithmetic import SCALAR_OPS
from ...dialects.graph.memory import Writes
from ...dialects.nesting import inner_ops
from ...dialects.scope import free_values
from ...dialects.tt.hardware import CHIPS, FIDELITIES
from ...errors import Error
from ..base import FunctionPass
from ..cleanup import erase_unused
from .base import refuse
from .builder import Builder
from .indexing import Access, Indexing, reads_argument, tensor_of
from .integers import require_supported
from .statements import KernelLowering

_HOST_STATEMENTS = (
    *(graph.AllocOp, graph.BindOp, graph.WorkersOp, graph.ExtentOp, tile.KernelOp),
    *(scf.ForOp, scf.IfOp, scf.YieldOp, cf.AssertOp, func.ReturnOp),
)


def _host_ops(around: Operation) -> list[Operation]:
    ops: list[Operation] = []
    for op in inner_ops(around):
        ops += [op] if isinstance(op, tile.KernelOp) else [op, *_host_ops(op)]
    return ops


def _require_own_memory(function: func.FuncOp) -> None:
    """Host arrays go to the device one by one, so a write to one does not show in another."""
    shared = [
        (op, root)
        for op in function.walk()
        if isinstance(op, Access) and has_mark(root := graph.root_of(tensor_of(op)), Mark.MAY_ALIAS)
    ]
    for number, (write, written) in enumerate(shared):
        loops = [
            op for op in function.walk() if isinstance(op, scf.ForOp) and op.is_ancestor(write)
        ]
        for position, (op, root) in enumerate(shared if isinstance(write, Writes) else ()):
            follows = position > number or any(loop.is_ancestor(op) for loop in loops)
            if follows and root is not written:
                refuse(op, "its array overlaps another that has been written")


def _require_unchanged(kernel: tile.KernelOp, indexing: Indexing) -> None:
    """The host has no floats. A kernel reads again those that it uses, and computes on them."""
    pending, seen = free_values(kernel), set[object]()
    while pending:
        op = (value := pending.pop()).owner
        if op in seen or not isinstance(op, SCALAR_OPS) or indexing.is_scalar(value):
            continue
        seen.add(op)
        pending += op.operands
        if isinstance(op, graph.ReadOp) and op.parent:
            last, between = op.parent.find_ancestor_op_in_block(kernel), op
            while between is not last and (between := between.next_op):
                is_ordered = between is kernel and not kernel.grid
                if memory_of(op.tensor) in memories_written(between) and not is_ordered:
                    refuse(op, "the element is overwritten before its last use")


def _require_host(op: Operation, indexing: Indexing) -> None:
    if isinstance(op, _HOST_STATEMENTS) or op.name == "arith.constant":
        return
    if not isinstance(op, SCALAR_OPS):
        refuse(op, "it has no such op")
    if reads_argument(op) and op.results[0].type == f32:
        users = {use.operation for use in op.results[0].uses}
        if all(tile.enclosing_kernel(user) for user in users):
            return
    if not indexing.is_scalar(op.results[0]):
        refuse(op, "a size, an index or a condition cannot depend on floats")
    if not isinstance(op, graph.ReadOp):
        require_supported(op)
    elif op.valid or is_writable(op.tensor) or op.tensor is not graph.root_of(op.tensor):
        refuse(op, "the host reads integers only from whole inputs, and with no condition")


@dataclass(frozen=True)
class TileToTt(FunctionPass):
    """Lower each kernel to a program with one kernel, whose grid has no cores yet."""

    name = "tile-to-tt"

    chip: str = "any"
    fidelity: str = "HiFi4"
    f32_accumulation: bool = True

    def run(self, function: func.FuncOp) -> None:
        for option, value, choices in (
            ("chip", self.chip, CHIPS),
            ("fidelity", self.fidelity, FIDELITIES),
        ):
            if value not in choices:
                raise Error(f"{self.name}: {option} is {' or '.join(choices)}, not '{value}'")
        settings = tt.Settings(self.chip, self.fidelity, "f32" if self.f32_accumulation else "bf16")
        _require_own_memory(function)
        for op in _host_ops(function):
            if isinstance(op, graph.WriteOp):
                Rewriter.insert_op(kernel := tile.KernelOp(Region(Block())), InsertPoint.before(op))
                op.detach()
                kernel.body.block.add_op(op)
                kernel.location = op.location
            elif not isinstance(op, (*_HOST_STATEMENTS, *SCALAR_OPS, graph.ViewOp)):
                refuse(op, "it has no such op")
        indexing, lowered = Indexing(), {op.parent_op() for op in tt.programs(function)}
        for kernel in [op for op in tile.kernels(function) if op not in lowered]:
            _require_unchanged(kernel, indexing)
            host = Builder()
            program = KernelLowering(kernel, host, settings).program()
            launch = tile.KernelOp(Region(Block([program])))
            program.location = launch.location = kernel.location
            Rewriter.inline_block(host.close(), InsertPoint.before(kernel))
            Rewriter.replace_op(kernel, launch, safe_erase=False)
        erase_unused(function)
        for op in reversed(_host_ops(function)):
            if not isinstance(op, graph.ViewOp):
                _require_host(op, indexing)
