"""Scalar ops in C. They are branch-free, so that the loop around them vectorises."""

from __future__ import annotations

from collections.abc import Sequence
from math import isinf, isnan
from typing import TypeGuard

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IndexType, bf16, f16, f32, f64, i1, i64
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Operation, Region, SSAValue

from ...dialects import graph, tile
from ...dialects.graph import ELEMENT_BYTES, Monoid, tensor_type
from ...dialects.graph.arithmetic import BINARY_INTEGER, constant_value, is_math_function, may_flush
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.graph.scalar import yielded
from ..scalars import ScalarPrinter, grouped
from .storage import times
from .support import C_TYPES, unsigned_type
from .tensors import strides_of

_HELPERS: dict[type[Operation], str] = {
    **{op: op.name.partition(".")[2] for op in BINARY_INTEGER},
    **dict.fromkeys((arith.MaximumfOp, arith.MaxSIOp), "maximum"),
    **dict.fromkeys((arith.MinimumfOp, arith.MinSIOp), "minimum"),
    arith.MaxnumfOp: "maxnum",
    arith.MinnumfOp: "minnum",
    arith.SelectOp: "select",
}
_BUILTINS = {"absf": "fabs", "floor": "floor", "sqrt": "sqrt", "lgamma": "lgamma"}
"""All but `lgamma` are instructions. kopt has its own of the rest, since calls do not vectorise."""


def merge_function(monoid: Monoid, element: Attribute) -> str:
    if monoid in (Monoid.ADD, Monoid.MUL):
        return f"KOPT_{monoid.name}"
    return f"kopt_{_HELPERS[monoid.op(element)]}_{element}"


def _function(name: str, element: Attribute, arguments: str) -> str:
    if name in _BUILTINS:
        return f"__builtin_{_BUILTINS[name]}{'f' * (element == f32)}({arguments})"
    return f"kopt_{name}{'_f64' * (element == f64)}({arguments})"


def _power(op: math.PowFOp, base: str, exponent: str) -> str:
    """Some powers are one correctly rounded operation."""
    x = grouped(base)
    simple: dict[float | None, str] = {1: x, 2: f"({x} * {x})", -1: f"(1 / {x})"}
    general = _function("pow", op.result.type, f"{base}, {exponent}")
    return simple.get(constant_value(op.rhs), general)


class CScalars(ScalarPrinter):
    workers = "threads"

    def literal(self, value: float, of: Attribute) -> str:
        if of not in FLOAT_TYPES:
            is_wide = of == i64 or (of == IndexType() and abs(value) >= 2**15)
            # C reads the least number as the negation of one that needs a wider type.
            if (bits := 8 * ELEMENT_BYTES[of]) >= 32 and value == -(2 ** (bits - 1)):
                return f"INT{bits}_MIN"
            return f"{int(value)}{'LL' * is_wide}"
        suffix = "f" if of == f32 else ""
        if isnan(value):
            return f'__builtin_nan{suffix}("")'
        if isinf(value):
            return f"{'-' if value < 0 else ''}__builtin_inf{suffix}()"
        return f"{np.float32(value)!s}f" if of == f32 else repr(float(value))

    def is_fused(self, op: object) -> TypeGuard[Operation]:
        if not isinstance(op, arith.MulfOp) or FastMathFlag.ALLOW_CONTRACT not in op.fastmath.data:
            return False
        total, is_in_body = (
            op.result.get_user_of_unique_use(),
            isinstance(op.parent_op(), tile.BodyOp),
        )
        return is_in_body and isinstance(total, arith.AddfOp) and total.lhs is op.result

    def infix(self, op: Operation, operator: str, operands: Sequence[str]) -> str:
        if operands[2:]:
            return f"KOPT_FMA_{op.results[0].type}({', '.join(operands)})"
        text, result = super().infix(op, operator, operands), op.results[0].type
        is_promoted = ELEMENT_BYTES[result] < 4 and result != i1
        return f"({C_TYPES[result]})({text})" if is_promoted else text

    def unsigned(self, operand: str, of: Attribute) -> str:
        return f"({unsigned_type(of)}){grouped(operand)}"

    def call(self, op: Operation, operands: Sequence[str]) -> str:
        arguments, result = ", ".join(operands), op.results[0].type
        if type(op) in _HELPERS:
            return f"kopt_{_HELPERS[type(op)]}_{result}({arguments})"
        if isinstance(op, graph.SpecialOp):
            return _function(op.function.data, result, arguments)
        if isinstance(op, math.PowFOp):
            return _power(op, *operands)
        if isinstance(op, math.ExpOp | math.Exp2Op) and result == f32:
            return f"kopt_{op.name.partition('.')[2]}{'_flushing' * may_flush(op)}({arguments})"
        if is_math_function(op):
            return _function(op.name.partition(".")[2], result, arguments)
        return self._cast(op, arguments, op.operands[0].type, result)

    def _cast(self, op: Operation, operand: str, source: Attribute, result: Attribute) -> str:
        if isinstance(op, arith.BitcastOp):
            return f"KOPT_BITCAST({C_TYPES[result]}, {C_TYPES[source]}, {operand})"
        if source == i1:  # As a select, it is one masking instruction.
            return f"kopt_select_{result}({operand}, 1, 0)"
        if result in (f16, bf16):
            single = operand if source == f32 else f"kopt_round_to_odd({operand})"
            return f"kopt_to_{result}({single})"
        if source in (f16, bf16):
            operand = f"kopt_from_{source}({operand})"
        if isinstance(op, arith.FPToSIOp | arith.FPToUIOp):
            wide, count = f64 if source == f64 else f32, 2 ** (8 * ELEMENT_BYTES[result])
            least = -count // 2 if isinstance(op, arith.FPToSIOp) else 0
            bounds = ", ".join(self.literal(n, wide) for n in (least, least + count))
            operand = f"kopt_within_{wide}({operand}, {bounds})"
        if isinstance(op, arith.ExtUIOp | arith.UIToFPOp | arith.FPToUIOp):
            operand = self.unsigned(operand, result if source in FLOAT_TYPES else source)
        return f"({C_TYPES[result]})({operand})"

    def _all_but_last(self, body: Region, elements: Sequence[str]) -> list[str]:
        """Like `body`, but it gives the operands of the last step."""
        known: dict[SSAValue, str] = dict(zip(body.block.args, elements, strict=True))
        last = yielded(body)[0].owner
        assert isinstance(last, Operation)
        ops = [op for op in body.block.ops if op.results and op is not last]
        self.write(ops, known, last.operands[0])
        return [known.get(operand) or self.text(operand) for operand in last.operands]

    def narrow_body(self, body: Region, elements: Sequence[str]) -> str:
        """Without its last step, which widens."""
        return self._all_but_last(body, elements)[0]

    def merged(self, op: tile.ReduceOp, total: str, elements: Sequence[str]) -> str:
        """A total with one more term."""
        last, element = yielded(op.body)[0].owner, tile.element(op.result)
        is_own = isinstance(last, arith.MulfOp) and last.parent is op.body.block
        if is_own and op.monoid is Monoid.ADD and FastMathFlag.ALLOW_CONTRACT in last.fastmath.data:  # pyright: ignore[reportAttributeAccessIssue]
            return (
                f"KOPT_FMA_{element}({', '.join(self._all_but_last(op.body, elements))}, {total})"
            )
        return f"{merge_function(op.monoid, element)}({total}, {self.body(op.body, elements)})"

    def element(self, op: graph.ElementOp, indices: Sequence[str], valid: str | None = None) -> str:
        """Write the checks of an element's indices, and give the element."""
        shape = tensor_type(op.tensor).shape
        for index, extent in zip(indices, shape, strict=False):
            check = f"KOPT_CHECK({self.sites[op]}, {index}, {self.names[extent]});"
            self.out.line(f"if ({valid}) {check}" if valid else check)
        terms = map(times, map(grouped, indices), strides_of(op.tensor, self.names))
        return f"{self.names[op.tensor]}[{' + '.join(terms) or 0}]"

    def read(self, op: graph.ReadOp, indices: Sequence[str], guard: Sequence[str]) -> str:
        if not guard:
            return self.element(op, indices)
        valid, fill = guard
        return f"{grouped(valid)} ? {self.element(op, indices, valid)} : {fill}"

    def negate(self, condition: str) -> str:
        return f"!{condition}"

    def define(self, name: str, of: Attribute, expression: str) -> None:
        self.out.line(f"const {C_TYPES[of]} {name} = {expression};")
