"""What printing a program as C++ and as Python share: its parameters, and integer arithmetic."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...dialects import graph, tt
from ...dialects.graph.arithmetic import constant_value
from ...dialects.scope import free_symbols, free_values
from ..scalars import INTEGER_INFIX
from ..writer import Names, Writer

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


class Parameters(NamedTuple):
    """What a launch passes to each of a program's kernels, in order."""

    tensors: list[SSAValue]
    scalars: list[SSAValue | str]
    """Values from the host, and the symbols of extents."""

    @staticmethod
    def of(program: tt.ProgramOp) -> Parameters:
        values = [value for value in free_values(program) if constant_value(value) is None]
        tensors = [value for value in values if isinstance(value.type, graph.TensorType)]
        scalars = [*free_symbols(program), *(key_of(v) for v in values if v not in tensors)]
        return Parameters(tensors, list(dict.fromkeys(scalars)))


def key_of(value: SSAValue) -> SSAValue | str:
    return value.owner.symbol.data if isinstance(value.owner, graph.ExtentOp) else value


class Printer(ABC):
    CALLS: ClassVar[Mapping[type[Operation], str]]
    """The text of the scalar ops that are no operators, whose operands need no brackets."""

    def __init__(self, out: Writer, names: Names) -> None:
        self.out, self.names = out, names

    @abstractmethod
    def literal(self, number: float) -> str: ...

    @abstractmethod
    def define(self, value: SSAValue, text: str) -> None: ...

    @abstractmethod
    def statement(self, op: Operation) -> None: ...

    def text(self, value: SSAValue | graph.Extent) -> str:
        if not isinstance(value, SSAValue):
            return self.names[value]
        if (number := constant_value(value)) is not None:
            return self.literal(number)
        if self._is_inlined(value):
            assert isinstance(value.owner, Operation)
            text = self._formula(value.owner)
            return text if type(value.owner) in self.CALLS else f"({text})"
        return self.names[key_of(value)]

    def bare(self, value: SSAValue | int) -> str:
        """The text of a value that stands alone, and so needs no brackets."""
        if isinstance(value, OpResult) and self._is_inlined(value):
            return self._formula(value.op)
        return self.text(value)

    def _is_formula(self, op: object) -> bool:
        return type(op) in self.CALLS or type(op) in INTEGER_INFIX or isinstance(op, arith.CmpiOp)

    def _is_inlined(self, value: SSAValue) -> bool:
        """A nameless step with one user, in the same block, is printed there."""
        op, user = value.owner, value.get_user_of_unique_use()
        is_passing = user is not None and user.parent is op.parent and not value.name_hint
        return is_passing and self._is_formula(op) and not isinstance(user, tt.ProgramOp)

    def _formula(self, op: Operation) -> str:
        if type(op) in self.CALLS:
            return self.CALLS[type(op)].format(*map(self.bare, op.operands))
        a, b = map(self.text, op.operands)
        is_comparison = isinstance(op, arith.CmpiOp)
        sign = _COMPARISONS[op.predicate.value.data] if is_comparison else INTEGER_INFIX[type(op)]
        return f"{a} {sign} {b}"

    def block(self, block: Block) -> None:
        for op in block.ops:
            if self._is_formula(op):
                if not self._is_inlined(op.results[0]):
                    self.define(op.results[0], self._formula(op))
            elif not isinstance(op, arith.ConstantOp | graph.ExtentOp):
                self.statement(op)
