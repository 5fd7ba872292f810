"""Scalar ops as functions of the vector unit, where everything is a float and truth is 1."""

from __future__ import annotations

from math import log

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import bf16, f64, i1
from xdsl.ir import Operation

from ...dialects import graph
from ...dialects.graph.arithmetic import may_flush, predicate_of
from .base import refuse
from .expressions import Expression, Number, call
from .indexing import CASTS
from .integers import PREDICATES, require_supported

_FUNCTIONS: dict[type[Operation], str] = {
    arith.AddfOp: "add",
    arith.SubfOp: "sub",
    arith.MulfOp: "mul",
    arith.DivfOp: "div",
    arith.MaximumfOp: "max",
    arith.MinimumfOp: "min",
    arith.NegfOp: "negative",
    math.AbsFOp: "abs",
    math.FloorOp: "floor",
    math.SqrtOp: "sqrt",
    math.PowFOp: "pow",
    math.ExpOp: "exp",
    math.Exp2Op: "exp2",
    math.LogOp: "log",
    math.Log1pOp: "log1p",
    math.TanhOp: "tanh",
    math.ErfOp: "erf",
    math.SinOp: "sin",
    math.CosOp: "cos",
    math.AsinOp: "asin",
    arith.AddiOp: "add",
    arith.SubiOp: "sub",
    arith.MuliOp: "mul",
    arith.MaxSIOp: "max",
    arith.MinSIOp: "min",
    arith.SelectOp: "where",
}
_LOGIC: dict[type[Operation], str] = {arith.AndIOp: "mul", arith.OrIOp: "max", arith.XOrIOp: "ne"}
_OPPOSITES = {"ugt": "le", "uge": "lt", "ult": "ge", "ule": "gt"}


def _not(condition: Expression) -> Expression:
    return call("eq", condition, Number(0.0))


def _compared(predicate: str, a: Expression, b: Expression) -> Expression:
    match predicate:
        case "false" | "true":
            return Number(float(predicate == "true"))
        case "one":
            return call("max", call("lt", a, b), call("gt", a, b))
        case "ord":
            return call("mul", call("eq", a, a), call("eq", b, b))
        case "ueq" | "uno":
            return _not(_compared("one" if predicate == "ueq" else "ord", a, b))
    if predicate in _OPPOSITES:
        return _not(call(_OPPOSITES[predicate], a, b))
    return call(predicate[1:], a, b)


def formula(op: Operation, *operands: Expression) -> Expression:
    if any(value.type == f64 for value in (*op.operands, *op.results)):
        refuse(op, "it has no f64")
    match op:
        case arith.ExtFOp() | arith.SIToFPOp():
            return operands[0]
        case arith.UIToFPOp() if op.input.type == i1:
            return operands[0]
        case arith.TruncFOp():
            return call("round_bf16" if op.result.type == bf16 else "round_f16", *operands)
        case arith.CmpfOp():
            return _compared(predicate_of(op), *operands)
        case arith.CmpiOp():
            require_supported(op)
            return call(PREDICATES[op.predicate.value.data].removeprefix("s"), *operands)
        case arith.MaxnumfOp() | arith.MinnumfOp():
            a, b = operands
            a, b = call("where", call("eq", a, a), a, b), call("where", call("eq", b, b), b, a)
            return call("max" if isinstance(op, arith.MaxnumfOp) else "min", a, b)
        case math.Exp2Op() if may_flush(op):
            return call("exp", call("mul", *operands, Number(log(2))))
        case graph.SpecialOp() if op.function.data == "erfc":
            return call("erfc", *operands)
    if isinstance(op, CASTS):
        require_supported(op)
        return operands[0]
    if type(op) in _LOGIC and op.results[0].type == i1:
        return call(_LOGIC[type(op)], *operands)
    if type(op) not in _FUNCTIONS:
        refuse(op, "the vector unit has no such function")
    if isinstance(op, arith.SignlessIntegerBinaryOperation):
        require_supported(op)
    return call(_FUNCTIONS[type(op)], *operands)
