"""Leave the host only what launching needs: buffers, sizes, and the loops around kernels.

A device's memory is far from the host, so every other statement moves into a kernel.
"""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial, reduce

from xdsl.dialects import arith, cf, scf
from xdsl.dialects.builtin import IndexType, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.effects import is_pure
from ..dialects.function import is_writable
from ..dialects.graph.arithmetic import FOLD_NAMES, predicate_of
from ..dialects.graph.attributes import INTEGER_TYPES
from ..dialects.nesting import inner_blocks, inner_ops
from ..dialects.recursion import recursively
from ..dialects.scope import free_values
from .base import REDO, FunctionPass, tensor_ops, users
from .cleanup import erase_unused
from .sizes import ONE, Amount, Sizes

_CONTROL = (scf.ForOp, scf.IfOp, scf.WhileOp)
_SMALL_STEP = 2**17
_COUNTING = (
    *FOLD_NAMES,
    *(arith.SelectOp, arith.CmpiOp, arith.IndexCastOp),
    *(arith.ConstantOp, graph.ExtentOp, graph.WorkersOp),
)


def is_number(tensor: SSAValue) -> bool:
    """Whether a tensor is an argument that a launch passes by value."""
    is_scalar = isinstance(tensor, BlockArgument) and not graph.tensor_type(tensor).shape
    return is_scalar and not is_writable(tensor)


def host_computes(op: Operation) -> bool:
    """Whether an op is arithmetic on sizes, which needs no memory if its operands need none."""
    if isinstance(op, graph.ReadOp):
        return is_number(op.tensor) and not op.valid and op.result.type in (i1, *INTEGER_TYPES)
    if isinstance(op, arith.CmpiOp):
        return not predicate_of(op).startswith("u")
    return isinstance(op, _COUNTING) and op.results[0].type in (IndexType(), i1)


def _launches(op: Operation) -> bool:
    return any(isinstance(each, tile.KernelOp) and each.grid for each in op.walk())


def _is_effect(op: Operation) -> bool:
    if isinstance(op, _CONTROL):
        return not _launches(op)
    accesses = (graph.ReadOp, graph.WriteOp, graph.AtomicOp, cf.AssertOp)
    return isinstance(op, accesses) and not is_pure(op)


def _host_operands(op: Operation) -> range:
    is_host = isinstance(op, graph.BindOp | scf.ConditionOp) or (
        isinstance(op, _CONTROL) and _launches(op)
    )
    return range(len(op.operands) if is_host else 0)


def _cell_for(value: SSAValue, before: Operation) -> SSAValue:
    cell = graph.AllocOp(graph.TensorType.of((), value.type))
    Rewriter.insert_op(cell, InsertPoint.before(before))
    cell.buffer.name_hint = value.name_hint
    return cell.buffer


class _Separator:
    def __init__(self) -> None:
        self.fetched: set[Operation] = set()
        """The reads by which the host waits for a value from the device."""
        self.on_host: dict[SSAValue, bool] = {}
        self.cells: dict[SSAValue, SSAValue] = {}
        """Where one kernel leaves a value for the others."""

    def _is_on_host(self, value: SSAValue) -> Generator[SSAValue, bool, bool]:
        op = value.owner
        if not isinstance(op, Operation) or op in self.fetched:
            return True
        for operand in op.operands:
            if not (yield operand):
                return False
        return host_computes(op)

    def _fetch(self, op: Operation, position: int) -> None:
        value = op.operands[position]
        cell = _cell_for(value, op)
        read = graph.ReadOp(cell)
        Rewriter.insert_op([graph.WriteOp(cell, [], value), read], InsertPoint.before(op))
        self.fetched.add(read)
        op.operands[position], read.result.name_hint = read.result, value.name_hint

    def gather_effects(self, block: Block) -> None:
        """Make a kernel with no grid of each run of statements that touch memory."""
        for op in list(block.ops):
            for position in _host_operands(op):
                if not recursively(self._is_on_host, op.operands[position], self.on_host):
                    self._fetch(op, position)
        kernel: tile.KernelOp | None = None
        for op in list(block.ops):
            if _is_effect(op) and op not in self.fetched:
                if kernel:
                    kernel.detach()
                kernel = kernel or tile.KernelOp(Region(Block()))
                Rewriter.insert_op(kernel, InsertPoint.before(op))
                op.detach()
                kernel.body.block.add_op(op)
            elif not is_pure(op) and not isinstance(op, graph.AllocOp):
                kernel = None
                for inner in inner_blocks(op) if isinstance(op, _CONTROL) else ():
                    self.gather_effects(inner)

    def _cell(self, value: SSAValue, maker: Operation, home: tile.KernelOp) -> SSAValue:
        if value not in self.cells:
            self.cells[value] = cell = _cell_for(value, home)
            Rewriter.insert_op(graph.WriteOp(cell, [], value), InsertPoint.after(maker))
        return self.cells[value]

    def close(self, kernel: tile.KernelOp) -> None:
        """Compute inside a kernel the scalars and views that it uses."""
        copies: dict[SSAValue, SSAValue] = {}

        def inside(before: Operation, value: SSAValue) -> Generator[SSAValue, SSAValue, SSAValue]:
            op = value.owner
            if not isinstance(op, Operation) or isinstance(op, graph.AllocOp):
                return value
            if kernel.is_ancestor(op) or op in self.fetched:
                return value
            if home := tile.enclosing_kernel(op):
                copy = graph.ReadOp(self._cell(value, op, home))
            else:
                operands: dict[SSAValue, SSAValue] = {}
                for each in op.operands:
                    operands[each] = yield each
                copy = op.clone(operands)
            Rewriter.insert_op(copy, InsertPoint.before(before))
            copy.results[0].name_hint = value.name_hint
            return copy.results[0]

        for statement in list(kernel.body.block.ops):
            step = partial(inside, statement)
            given = {value: recursively(step, value, copies) for value in free_values(statement)}
            for op in statement.walk():
                op.operands = [given.get(value, value) for value in op.operands]


def _largest_step(op: Operation, sizes: Sizes) -> Amount:
    """The most positions that the loops over spans in an op go through."""
    inner = [_largest_step(each, sizes) for each in inner_ops(op) if each.regions]
    most = reduce(lambda a, b: a.apply("max", b), dict.fromkeys(inner), ONE)
    spans = op.grid if isinstance(op, tile.KernelOp) else ()
    spans = [op.span] if isinstance(op, tile.ForOp) and not op.within else spans
    return most * sizes.product((tile.span_of(span).extent for span in spans), op)


def _enclose(op: Operation) -> None:
    Rewriter.insert_op(kernel := tile.KernelOp(Region(Block())), InsertPoint.before(op))
    op.detach()
    kernel.body.block.add_op(op)


def _enclose_small_loops(block: Block, sizes: Sizes) -> None:
    """Where launching a step's kernels would take longer than they run, one program does all."""
    for op in [op for op in block.ops if isinstance(op, _CONTROL) and _launches(op)]:
        if isinstance(op, scf.IfOp) or not _largest_step(op, sizes) <= _SMALL_STEP:
            for inner in inner_blocks(op):
                _enclose_small_loops(inner, sizes)
        else:
            _enclose(op)


def _guard(kernel: tile.KernelOp, like: scf.IfOp) -> None:
    steps = list(kernel.body.block.ops)
    for step in steps:
        step.detach()
    inner = tile.KernelOp(Region(Block(steps)))  # Ops on tiles and spans cannot stand in a branch.
    own = scf.IfOp(like.cond, [], Region(Block([inner, scf.YieldOp()])))
    own.attributes.update(like.attributes)
    kernel.body.block.add_op(own)


def _sink(branch: scf.IfOp) -> None:
    """Each kernel in it tests the condition itself, so that the host need not wait for that.

    If they hand each other values outside memory, one program does all.
    """
    ops = list(branch.true_region.block.ops)[:-1]
    if not all(is_pure(op) or isinstance(op, graph.AllocOp) for op in ops if op.results):
        _enclose(branch)
        return
    for op in ops:
        op.detach()
        if not (op.results or isinstance(op, graph.BindOp)):
            op = op if isinstance(op, tile.KernelOp) else tile.KernelOp(Region(Block([op])))
            _guard(op, branch)
        Rewriter.insert_op(op, InsertPoint.before(branch))
    Rewriter.erase_op(branch)


def _keep_scalars_inside(kernel: tile.KernelOp) -> None:
    """A scalar buffer that only one single program uses needs no memory."""
    for value in free_values(kernel):
        op = value.owner
        is_scalar = isinstance(op, graph.AllocOp) and not op.buffer.type.shape
        if is_scalar and op.parent is kernel.parent and all(map(kernel.is_ancestor, users(value))):
            assert isinstance(op, Operation)
            op.detach()
            Rewriter.insert_op(op, InsertPoint.at_start(kernel.body.block))


@dataclass(frozen=True)
class SeparateHost(FunctionPass):
    """Move every statement that touches memory into a kernel, and leave the host the sizes."""

    name = "separate-host"

    def run(self, function: FuncOp) -> None:
        if tensor_ops(function) or any(
            isinstance(op, graph.ParallelOp | graph.ChunkedOp) for op in function.walk()
        ):
            return
        for op in list(function.body.block.ops):
            if isinstance(op, scf.IfOp) and REDO in op.attributes and _launches(op):
                _sink(op)
        _enclose_small_loops(function.body.block, Sizes(function))
        separator = _Separator()
        separator.gather_effects(function.body.block)
        for kernel in list(tile.kernels(function)):
            separator.close(kernel)
        erase_unused(function)
        for kernel in tile.kernels(function):
            if not kernel.grid:
                _keep_scalars_inside(kernel)
