"""Going through a block of imperative code, for any language that has loops and arrays."""

from __future__ import annotations

from abc import ABC, abstractmethod

from xdsl.dialects import arith, cf, scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import IsTerminator

from ..dialects import graph, tile
from ..dialects.graph.arithmetic import SCALAR_OPS
from ..dialects.scope import free_symbols, free_values
from .scalars import ScalarPrinter


def kernel_parameters(kernel: tile.KernelOp) -> tuple[list[str], list[SSAValue]]:
    """The symbols and the values to pass. Constants and extents are printed where they are used."""
    values = free_values(kernel)
    named = [op.symbol.data for value in values if isinstance(op := value.owner, graph.ExtentOp)]
    symbols = dict.fromkeys([*free_symbols(kernel), *named])
    inlined = (arith.ConstantOp, graph.ExtentOp)
    return list(symbols), [value for value in values if not isinstance(value.owner, inlined)]


class StatementEmitter(ABC):
    def __init__(self, scalars: ScalarPrinter) -> None:
        self.scalars, self.names, self.out = scalars, scalars.names, scalars.out
        self.text = scalars.text

    def block(self, block: Block) -> None:
        for op in block.ops:
            if not op.has_trait(IsTerminator):
                self.statement(op)

    def statement(self, op: Operation) -> None:
        match op:
            case graph.AllocOp():
                self.alloc(op)
            case graph.ViewOp():
                self.view(op)
            case graph.WriteOp():
                self.write(op)
            case graph.AtomicOp():
                self.atomic(op)
            case graph.BindOp():
                self.bind(op)
            case cf.AssertOp():
                self.check(op)
            case scf.ForOp():
                self.counted_loop(op)
            case scf.WhileOp():
                self.while_loop(op)
            case scf.IfOp():
                self.branch(op)
            case tile.KernelOp():
                self.kernel(op)
            case _:
                assert isinstance(op, (*SCALAR_OPS, graph.WorkersOp)), op.name
                self.scalars.statement(op)

    @abstractmethod
    def alloc(self, op: graph.AllocOp) -> None: ...

    @abstractmethod
    def view(self, op: graph.ViewOp) -> None: ...

    @abstractmethod
    def write(self, op: graph.WriteOp) -> None: ...

    @abstractmethod
    def atomic(self, op: graph.AtomicOp) -> None: ...

    @abstractmethod
    def bind(self, op: graph.BindOp) -> None: ...

    @abstractmethod
    def check(self, op: cf.AssertOp) -> None: ...

    @abstractmethod
    def counted_loop(self, op: scf.ForOp) -> None: ...

    @abstractmethod
    def while_loop(self, op: scf.WhileOp) -> None: ...

    @abstractmethod
    def branch(self, op: scf.IfOp) -> None: ...

    @abstractmethod
    def kernel(self, op: tile.KernelOp) -> None: ...


def has_else(op: scf.IfOp) -> bool:
    return any(len(block.ops) > 1 for block in op.false_region.blocks)


def loop_condition(op: scf.WhileOp) -> SSAValue:
    last = op.before_region.block.last_op
    assert isinstance(last, scf.ConditionOp)
    return last.condition
