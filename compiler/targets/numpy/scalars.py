"""Scalar ops in NumPy, where one expression serves for a number and for a whole tile."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IndexType, bf16, f16, f32, f64, i1
from xdsl.ir import Attribute, Operation

from ...dialects import graph
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.graph.attributes import FLOAT_TYPES, INTEGER_TYPES
from ..python import as_tuple
from ..scalars import ScalarPrinter

DTYPES: dict[Attribute, str] = {
    f16: "np.float16",
    bf16: "ml_dtypes.bfloat16",
    f32: "np.float32",
    f64: "np.float64",
    i1: "np.bool_",
    **{element: f"np.int{8 * ELEMENT_BYTES[element]}" for element in INTEGER_TYPES},
}
_FUNCTIONS: dict[type[Operation], str] = {
    **{op: f"np.{op.name.partition('.')[2]}" for op in math.Math.operations},
    **dict.fromkeys((arith.MaximumfOp, arith.MaxSIOp, arith.MaxUIOp), "np.maximum"),
    **dict.fromkeys((arith.MinimumfOp, arith.MinSIOp, arith.MinUIOp), "np.minimum"),
    **dict.fromkeys((arith.FloorDivSIOp, arith.DivUIOp), "np.floor_divide"),
    **dict.fromkeys((arith.ShRSIOp, arith.ShRUIOp), "np.right_shift"),
    arith.MaxnumfOp: "np.fmax",
    arith.MinnumfOp: "np.fmin",
    arith.SelectOp: "np.where",
    arith.ShLIOp: "np.left_shift",
    math.AbsFOp: "np.abs",
    math.AsinOp: "np.arcsin",
    math.IPowIOp: "integer_power",
    math.PowFOp: "np.power",
}
_READ_UNSIGNED = (
    *(arith.MaxUIOp, arith.MinUIOp, arith.DivUIOp, arith.ShRUIOp, arith.ExtUIOp, arith.UIToFPOp),
)


class NumpyScalars(ScalarPrinter):
    workers = "1"

    def literal(self, value: float, of: Attribute) -> str:
        if of == i1:
            return "np.True_" if value else "np.False_"
        if of == IndexType() and abs(value) < 2**32:
            return str(value)
        text = str(np.float32(value) if of == f32 else value)
        text = text.replace("inf", "np.inf").replace("nan", "np.nan")
        return f"{DTYPES[of]}({text})"

    def infix(self, op: Operation, operator: str, operands: Sequence[str]) -> str:
        if operator == "*" and op.results[0].type == IndexType():
            return f"np.multiply({', '.join(operands)})"  # A Python int would grow, and not wrap.
        return super().infix(op, operator, operands)

    def unsigned(self, operand: str, of: Attribute) -> str:
        return f"convert({operand}, {DTYPES[of].replace('int', 'uint')})"

    def call(self, op: Operation, operands: Sequence[str]) -> str:
        source, result = op.operands[0].type, op.results[0].type
        if isinstance(op, graph.SpecialOp | math.ErfOp):
            name = op.function.data if isinstance(op, graph.SpecialOp) else "erf"
            return f"special({'bessel_i0' if name == 'i0' else f'math.{name}'}, {operands[0]})"
        if isinstance(op, arith.BitcastOp):
            return f"np.asarray({operands[0]}).view({DTYPES[result]})[()]"
        if isinstance(op, _READ_UNSIGNED):
            operands = [self.unsigned(operand, source) for operand in operands]
        text = f"{_FUNCTIONS[type(op)]}({', '.join(operands)})" if type(op) in _FUNCTIONS else None
        if text and not isinstance(op, _READ_UNSIGNED):
            return text
        if isinstance(op, arith.FPToUIOp):
            text = self.unsigned(operands[0], result)
        if (source, result) == (f64, bf16):  # Older releases of ml_dtypes round twice, through f32.
            text = f"to_odd({operands[0]})"
        is_float = source in FLOAT_TYPES and result in FLOAT_TYPES
        return f"{'np.asarray' if is_float else 'convert'}({text or operands[0]}, {DTYPES[result]})"

    def element(self, op: graph.ElementOp, indices: Sequence[str]) -> str:
        tensor = self.names[op.tensor]
        if not indices:
            return f"{tensor}[()]"
        return f"{tensor}[checked({self.sites[op]}, {tensor}, {', '.join(indices)})]"

    def read(self, op: graph.ReadOp, indices: Sequence[str], guard: Sequence[str]) -> str:
        if not guard:
            return self.element(op, indices)
        site, tensor = self.sites.get(op), self.names[op.tensor]
        return f"gather({site}, {tensor}, {as_tuple(indices)}, {', '.join(guard)})"

    def negate(self, condition: str) -> str:
        return f"np.logical_not{condition}"

    def define(self, name: str, of: Attribute, expression: str) -> None:
        self.out.line(f"{name} = {expression}")
