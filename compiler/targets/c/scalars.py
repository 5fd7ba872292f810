"""Scalar bodies in C. They are branch-free, so that the loop around them vectorises."""

from __future__ import annotations

from collections.abc import Sequence
from math import isinf, isnan

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import bf16, f16, f32, f64
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Operation

from ...dialects.graph import Monoid
from ..scalars import ScalarPrinter
from ..writer import Names, Writer
from .support import C_TYPES

_HELPERS = {arith.MaximumfOp: "maximum", arith.MinimumfOp: "minimum", arith.SelectOp: "select"}
_LIBM = {
    math.AbsFOp: "fabs",
    math.ExpOp: "exp",
    math.LogOp: "log",
    math.PowFOp: "pow",
    math.SqrtOp: "sqrt",
    math.TanhOp: "tanh",
}


def merge_function(monoid: Monoid, element: Attribute) -> str:
    if monoid.op in _HELPERS:
        return f"kopt_{_HELPERS[monoid.op]}_{element.name}"
    return f"KOPT_{monoid.name}"


class CScalars(ScalarPrinter):
    def __init__(self, names: Names, out: Writer) -> None:
        super().__init__(names)
        self.out = out

    def literal(self, value: float, of: Attribute) -> str:
        if of not in (f32, f64):
            return str(int(value if C_TYPES[of] == "int64_t" else bool(value)))
        suffix = "f" if of == f32 else ""
        if isnan(value):
            return f'__builtin_nan{suffix}("")'
        if isinf(value):
            return f"{'-' if value < 0 else ''}__builtin_inf{suffix}()"
        return f"{np.float32(value)!s}f" if of == f32 else repr(float(value))

    def call(self, op: Operation, operands: Sequence[str]) -> str:
        arguments, result = ", ".join(operands), op.results[0].type
        if type(op) in _HELPERS:
            return f"kopt_{_HELPERS[type(op)]}_{result.name}({arguments})"
        if isinstance(op, math.ExpOp) and result == f32:
            may_flush = FastMathFlag.APPROX_FUNC in op.fastmath.data
            return f"kopt_exp{'_flushing' if may_flush else ''}({arguments})"
        if isinstance(op, math.LogOp) and result == f32:
            return f"kopt_log({arguments})"
        if type(op) in _LIBM:
            return f"__builtin_{_LIBM[type(op)]}{'f' if result == f32 else ''}({arguments})"
        if isinstance(op, arith.UIToFPOp):  # As a select, it is one masking instruction.
            return f"kopt_select_{result.name}({arguments}, 1, 0)"
        if result in (f16, bf16):
            return f"kopt_to_{result.name}({arguments})"
        if (source := op.operands[0].type) in (f16, bf16):
            arguments = f"kopt_from_{source.name}({arguments})"
        return f"({C_TYPES[result]})({arguments})"

    def negate(self, condition: str) -> str:
        return f"!{condition}"

    def define(self, name: str, of: Attribute, expression: str) -> None:
        self.out.line(f"const {C_TYPES[of]} {name} = {expression};")
