"""What the passes to `tt` share."""

from __future__ import annotations

from abc import abstractmethod
from typing import NoReturn

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ...dialects import tt
from ...dialects.locations import locate
from ...dialects.scope import definer
from ...errors import Error
from ..base import FunctionPass


def refuse(what: Operation | SSAValue, reason: str) -> NoReturn:
    op = what if isinstance(what, Operation) else definer(what)
    assert op
    raise Error(f"the tenstorrent target cannot run {op.name}: {reason}", locate(op))


class ProgramPass(FunctionPass):
    def run(self, function: FuncOp) -> None:
        for program in tt.programs(function):
            if not program.ready:
                self.run_on(program)

    @abstractmethod
    def run_on(self, program: tt.ProgramOp) -> None: ...


def computing_kernel(program: tt.ProgramOp) -> tt.KernelOp:
    kernels = program.kernels
    return kernels.get(tt.Role.COMPUTE) or kernels[tt.Role.WHOLE]
