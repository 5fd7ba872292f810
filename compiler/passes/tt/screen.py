"""Refuse what a Tensix plainly cannot do, while each op still has its line of the user's text."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import f64, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import graph, tt
from ...dialects.graph.arithmetic import PURE_SCALAR_OPS
from ...dialects.graph.memory import Writes
from ..base import FunctionPass
from .base import refuse
from .indexing import element_of, is_integer
from .integers import require_supported


def _element(value: SSAValue) -> Attribute:
    return value.type.element if isinstance(value.type, graph.TensorType) else element_of(value)


def _screen(op: Operation) -> None:
    values = (*op.operands, *op.results)
    if f64 in map(_element, values) and not isinstance(op, graph.AllocOp | graph.ViewOp):
        refuse(op, "it has no f64")
    if isinstance(op, scf.WhileOp | graph.AtomicOp):
        refuse(op, "it has no such op")
    if isinstance(op, graph.SpecialOp) and op.function.data != "erfc":
        refuse(op, f"the vector unit has no {op.function.data}")
    if isinstance(op, arith.FPToSIOp | arith.FPToUIOp | arith.BitcastOp):
        refuse(op, "the vector unit has no such function")
    is_masked = isinstance(op, graph.GatherOp) and (op.padded or op.guard)
    if is_masked or (isinstance(op, graph.ReadOp) and op.valid):
        refuse(op, "a read cannot have a condition")
    if isinstance(op, Writes) and tt.is_table(op.destination):
        refuse(op, "it cannot store integers")
    if isinstance(op, graph.ReduceOp | graph.ContractOp) and tt.is_table(op.results[0]):
        refuse(op, "it cannot reduce integers")
    is_integral = all(is_integer(value) or value.type == i1 for value in values)
    if isinstance(op, PURE_SCALAR_OPS) and op.operands and is_integral:
        require_supported(op)


@dataclass(frozen=True)
class Screen(FunctionPass):
    """Refuse the ops and types that the target lacks, before tiling loses their lines."""

    name = "tt-screen"

    def run(self, function: FuncOp) -> None:
        for op in function.body.walk():
            _screen(op)
