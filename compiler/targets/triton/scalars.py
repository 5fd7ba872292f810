"""Scalar ops in Triton, where one expression serves for a number and for a whole tile."""

from __future__ import annotations

from collections.abc import Sequence
from math import copysign, e, isfinite, log2

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IndexType, f32, i1, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import graph
from ...dialects.graph import ELEMENT_BYTES
from ...dialects.graph.arithmetic import constant_value, may_flush, predicate_of
from ...dialects.graph.attributes import FLOAT_TYPES, INTEGER_TYPES
from ..scalars import ScalarPrinter, grouped
from .memory import Memory
from .text import PythonWriter, dtype_of

_FUNCTIONS: dict[type[Operation], str] = {
    **{op: f"tl.{op.name.partition('.')[2]}" for op in math.Math.operations},
    **{op: f"libdevice.{op.name[5:]}" for op in (math.TanhOp, math.AsinOp, math.Log1pOp)},
    **dict.fromkeys((arith.MaxnumfOp, arith.MaxSIOp, arith.MaxUIOp), "tl.maximum"),
    **dict.fromkeys((arith.MinnumfOp, arith.MinSIOp, arith.MinUIOp), "tl.minimum"),
    arith.FloorDivSIOp: "floor_divide",
    arith.MaximumfOp: "maximum",
    arith.MinimumfOp: "minimum",
    arith.SelectOp: "tl.where",
    math.AbsFOp: "tl.abs",
    math.FloorOp: "round_down",
    math.IPowIOp: "integer_power",
    math.PowFOp: "libdevice.pow",
}
_SPECIAL = {"erfc": "erfc", "i0": "cyl_bessel_i0", "lgamma": "lgamma"}
_SHIFTS = {arith.ShLIOp: "<<", arith.ShRSIOp: ">>", arith.ShRUIOp: ">>"}
_UNSIGNED_RESULT = (arith.MaxUIOp, arith.MinUIOp, arith.DivUIOp, arith.ShRUIOp)
_READ_UNSIGNED = (*_UNSIGNED_RESULT, arith.ExtUIOp, arith.UIToFPOp)
_TAKES_NO_NUMBER = (*_READ_UNSIGNED, *_SHIFTS, arith.FloorDivSIOp, math.IPowIOp, math.PowFOp)
_LEAST_NORMAL, _LARGEST = 2.0**-126, float(np.finfo(np.float32).max)


def unsigned_dtype(element: Attribute) -> str:
    return f"tl.uint{8 * ELEMENT_BYTES[element]}"


def number(value: float, of: Attribute) -> str:
    if of not in FLOAT_TYPES:
        return str(bool(value) if of == i1 else int(value))
    if not isfinite(value):
        return f'float("{value}")'
    short = float(str(np.float32(value))) if of == f32 else float(value)
    # The largest f32's short form is beyond it, and Triton 3.6 would compute with that in f64.
    return repr(short if abs(short) <= _LARGEST else float(value))


def typed(value: float, of: Attribute) -> str:
    if of in FLOAT_TYPES and value == 0 and copysign(1, value) < 0:  # Triton would drop the sign.
        bits = f"tl.full((), {2 ** (8 * ELEMENT_BYTES[of] - 1)}, {unsigned_dtype(of)})"
        return f"{bits}.to({dtype_of(of)}, bitcast=True)"
    return f"tl.full((), {number(value, of)}, {dtype_of(of)})"


def _is_read_as_typed(value: float, of: Attribute) -> bool:
    """Whether Triton gives a Python number this type, or one that widens to it unchanged."""
    if of == f32:
        return not isfinite(value) or abs(value) >= _LEAST_NORMAL or repr(float(value)) == "0.0"
    return of == i1 or (of in (i32, i64, IndexType()) and abs(value) < 2**31)


class TritonScalars(ScalarPrinter):
    workers = "workers"
    out: PythonWriter

    def __init__(self, memory: Memory) -> None:
        super().__init__(memory.names, memory.out, memory.sites)
        self.memory = memory

    def literal(self, value: float, of: Attribute) -> str:
        return number(value, of) if _is_read_as_typed(value, of) else typed(value, of)

    def tensor(self, value: SSAValue, text: str | None = None) -> str:
        """Text that has the value's type, even if the value is a constant."""
        constant = constant_value(value)
        return text or self.text(value) if constant is None else typed(constant, value.type)

    def expression(self, op: Operation, operands: list[str]) -> str:
        if isinstance(op, arith.XOrIOp) and op.rhs.type == i1 and constant_value(op.rhs):
            return self.negate(grouped(self.tensor(op.lhs, operands[0])))
        if _needs_types(op):
            operands = list(map(self.tensor, op.operands, operands))
        if isinstance(op, arith.DivfOp) and op.lhs.type == f32:  # `/` is two places out.
            return f"tl.div_rn({', '.join(operands)})"
        return super().expression(op, operands)

    def unsigned(self, operand: str, of: Attribute) -> str:
        return operand if of == i1 else f"{grouped(operand)}.to({unsigned_dtype(of)})"

    def call(self, op: Operation, operands: Sequence[str]) -> str:
        source, result = op.operands[0].type, op.results[0].type
        if isinstance(op, _READ_UNSIGNED):
            operands = [self.unsigned(operand, source) for operand in operands]
        if isinstance(op, graph.SpecialOp):
            return f"libdevice.{_SPECIAL[op.function.data]}({operands[0]})"
        if isinstance(op, math.SqrtOp) and result == f32:
            return f"tl.sqrt_rn({operands[0]})"
        if isinstance(op, math.ExpOp) and result == f32 and may_flush(op):
            # `tl.exp` is this and three more instructions, which keep subnormal results.
            return f"tl.exp2({grouped(operands[0])} * {log2(e)})"
        if isinstance(op, arith.BitcastOp):
            return f"{grouped(operands[0])}.to({dtype_of(result)}, bitcast=True)"
        if type(op) in _SHIFTS:
            text = f"{grouped(operands[0])} {_SHIFTS[type(op)]} {grouped(operands[1])}"
        elif isinstance(op, arith.DivUIOp):
            text = f"{operands[0]} // nonzero({operands[1]})"
        elif type(op) in _FUNCTIONS:
            text = f"{_FUNCTIONS[type(op)]}({', '.join(operands)})"
        elif isinstance(op, arith.FPToUIOp):
            return f"{self.unsigned(operands[0], result)}.to({dtype_of(result)})"
        elif source in INTEGER_TYPES and dtype_of(source) == dtype_of(result):
            return operands[0]
        else:
            return f"{grouped(operands[0])}.to({dtype_of(result)})"
        is_unsigned = isinstance(op, _UNSIGNED_RESULT)
        return f"{grouped(text)}.to({dtype_of(result)})" if is_unsigned else text

    def read(self, op: graph.ReadOp, indices: Sequence[str], guard: Sequence[str]) -> str:
        if not op.valid:
            return self.memory.read(op, indices, None)
        is_valid = self.tensor(op.valid, guard[0])
        return f"tl.where({is_valid}, {self.memory.read(op, indices, is_valid)}, {guard[1]})"

    def negate(self, condition: str) -> str:
        return f"~{condition}"

    def define(self, name: str, of: Attribute, expression: str) -> None:
        self.out.offer(name, expression)


def _needs_types(op: Operation) -> bool:
    """A Python number takes its type from the other operand, so one of them must have it."""
    is_constant = [constant_value(value) is not None for value in op.operands]
    if isinstance(op, arith.SelectOp):
        return is_constant[0] or all(is_constant[1:])
    if isinstance(op, arith.CmpiOp):
        predicate = predicate_of(op)
        return predicate.startswith("u") or all(is_constant)
    return isinstance(op, _TAKES_NO_NUMBER) or all(is_constant)
