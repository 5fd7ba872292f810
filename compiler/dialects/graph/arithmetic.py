"""The scalar ops that kopt compiles, their types, and the monoids that reductions use."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from math import inf
from typing import Any, ClassVar

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import (
    AnyFloat,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    StringAttr,
    f32,
    i1,
)
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ..assembly import require
from ..directives import Known, Word
from .attributes import ARITHMETIC_TYPES, ELEMENT_BYTES, FLOAT_TYPES, INTEGER_TYPES
from .memory import ReadOp

NumberAttr = FloatAttr | IntegerAttr


@irdl_op_definition
class ExtentOp(IRDLOperation):
    """The run-time size of a symbol, as an `index`: `%size = graph.extent n`."""

    name = "graph.extent"

    symbol = prop_def(StringAttr)
    result = result_def(IndexType)

    traits = traits_def(Pure())
    assembly_format = "custom<Word>($symbol) attr-dict"
    custom_directives = (Word,)

    def __init__(self, symbol: str) -> None:
        super().__init__(properties={"symbol": StringAttr(symbol)}, result_types=[IndexType()])


@irdl_op_definition
class SpecialOp(IRDLOperation):
    """A function that the `math` dialect lacks: `%y = graph.special lgamma %x`.

    The others are `erfc` and `i0`.
    """

    name = "graph.special"

    FUNCTIONS: ClassVar = ("erfc", "i0", "lgamma")
    T: ClassVar = VarConstraint("T", AnyAttr())

    function = prop_def(StringAttr)
    operand = operand_def(T)
    result = result_def(T)

    traits = traits_def(Pure())
    assembly_format = "custom<Word>($function) $operand attr-dict custom<Known>(type(operands))"
    custom_directives = (Known, Word)

    def __init__(self, function: str, operand: SSAValue) -> None:
        super().__init__(
            operands=[operand],
            properties={"function": StringAttr(function)},
            result_types=[operand.type],
        )

    def verify_(self) -> None:
        require(self.function.data in self.FUNCTIONS, f"expected {', '.join(self.FUNCTIONS)}")


def limits_of(element: Attribute) -> np.finfo[Any]:
    """Of f32 or f64."""
    return np.finfo(np.float32 if element == f32 else np.float64)


class Monoid(Enum):
    """An associative, commutative operation with an identity. `max` and `min` keep NaN."""

    ADD = "add"
    MUL = "mul"
    MAX = "max"
    MIN = "min"

    def identity(self, element: Attribute) -> float:
        most = inf if element in FLOAT_TYPES else 2 ** (8 * ELEMENT_BYTES[element] - 1) - 1
        return {"add": 0, "mul": 1, "max": -most - 1, "min": most}[self.value]

    def op(self, element: Attribute) -> Any:
        """Integers are taken as signed."""
        return {
            "add": (arith.AddiOp, arith.AddfOp),
            "mul": (arith.MuliOp, arith.MulfOp),
            "max": (arith.MaxSIOp, arith.MaximumfOp),
            "min": (arith.MinSIOp, arith.MinimumfOp),
        }[self.value][element in FLOAT_TYPES]

    @staticmethod
    def named(name: str) -> Monoid:
        names = [monoid.value for monoid in Monoid]
        require(name in names, f"expected one of {', '.join(names)}, got '{name}'")
        return Monoid(name)


UNARY_FLOAT = (
    *(arith.NegfOp, math.AbsFOp, math.ExpOp, math.LogOp, math.SqrtOp, math.TanhOp, math.AsinOp),
    *(math.CosOp, math.ErfOp, math.Exp2Op, math.FloorOp, math.Log1pOp, math.SinOp),
)
BINARY_FLOAT = (
    *(arith.AddfOp, arith.MulfOp, arith.MaximumfOp, arith.MinimumfOp, arith.SubfOp, arith.DivfOp),
    *(math.PowFOp, arith.MaxnumfOp, arith.MinnumfOp),
)
BINARY_INTEGER = (
    *(arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.FloorDivSIOp, arith.DivUIOp, math.IPowIOp),
    *(arith.MaxSIOp, arith.MinSIOp, arith.MaxUIOp, arith.MinUIOp),
    *(arith.ShLIOp, arith.ShRSIOp, arith.ShRUIOp),
)
_BITWISE = (arith.AndIOp, arith.OrIOp, arith.XOrIOp)
FOLD_NAMES: dict[type[Operation], str] = {
    arith.AddiOp: "+",
    arith.SubiOp: "-",
    arith.MuliOp: "*",
    arith.FloorDivSIOp: "//",
    arith.AndIOp: "&",
    arith.OrIOp: "|",
    arith.XOrIOp: "^",
    arith.MinSIOp: "min",
    arith.MaxSIOp: "max",
}
"""The ops that sizes and positions are computed with, and the name of each in `FOLDS`."""

_FLOATS, _INTEGERS, _BITS = ARITHMETIC_TYPES, INTEGER_TYPES, (i1, *INTEGER_TYPES)
_SIGNATURES: dict[type[Operation], tuple[Sequence[Attribute], Sequence[Attribute]]] = {
    **dict.fromkeys((*UNARY_FLOAT, *BINARY_FLOAT, SpecialOp), (_FLOATS, _FLOATS)),
    **dict.fromkeys(BINARY_INTEGER, (_INTEGERS, _INTEGERS)),
    **dict.fromkeys(_BITWISE, (_BITS, _BITS)),
    **dict.fromkeys((arith.ExtSIOp, arith.TruncIOp, arith.IndexCastOp), (_INTEGERS, _INTEGERS)),
    **dict.fromkeys((arith.FPToSIOp, arith.FPToUIOp), (_FLOATS, _INTEGERS)),
    arith.BitcastOp: (FLOAT_TYPES + _INTEGERS, FLOAT_TYPES + _INTEGERS),
    arith.CmpfOp: (_FLOATS, (i1,)),
    arith.CmpiOp: (_INTEGERS, (i1,)),
    arith.ConstantOp: ((), _FLOATS + _BITS),
    arith.ExtFOp: (FLOAT_TYPES, _FLOATS),
    arith.ExtUIOp: (_BITS, _INTEGERS),
    arith.SelectOp: (_FLOATS + _BITS, _FLOATS + _BITS),
    arith.SIToFPOp: (_INTEGERS, _FLOATS),
    arith.TruncFOp: (_FLOATS, FLOAT_TYPES),
    arith.UIToFPOp: (_BITS, _FLOATS),
    ExtentOp: ((), _INTEGERS),
}
"""The operand and result types of each. Every target prints all of them."""

PURE_SCALAR_OPS = tuple(_SIGNATURES)
SCALAR_OPS = (*PURE_SCALAR_OPS, ReadOp)


def verify_scalar_types(op: Operation) -> None:
    for values, allowed in zip(
        (op.operands, op.results), _SIGNATURES.get(type(op), ()), strict=False
    ):
        for value in values:
            if value.type not in allowed:
                names = ", ".join(map(str, allowed))
                raise VerifyException(f"{op.name} works on {names} here, not {value.type}")


def number_attr(value: float, element: Attribute) -> NumberAttr:
    if isa(element, AnyFloat):
        return FloatAttr(float(value), element)
    if not isinstance(element, IntegerType | IndexType):
        raise VerifyException(f"expected a number's type, got {element}")
    return IntegerAttr(int(value), element)


def constant(value: float, element: Attribute) -> SSAValue:
    return arith.ConstantOp(number_attr(value, element)).result


def constant_value(value: SSAValue) -> float | None:
    if isinstance(op := value.owner, arith.ConstantOp) and isinstance(op.value, NumberAttr):
        return bool(op.value.value.data) if value.type == i1 else op.value.value.data
    return None


def rounds(region: Region) -> bool:
    """Whether to repeat a region can add up rounding errors, which to pick and compare cannot."""
    exact = (arith.MaximumfOp, arith.MinimumfOp, arith.MaxnumfOp, arith.MinnumfOp, arith.NegfOp)
    return any(
        isinstance(op, (*UNARY_FLOAT, *BINARY_FLOAT, SpecialOp)) and not isinstance(op, exact)
        for op in region.walk()
    )


def is_math_function(op: Operation) -> bool:
    return op.dialect_name() == math.Math.name


def may_flush(op: math.ExpOp | math.Exp2Op) -> bool:
    """Whether it may be approximate, and give 0 for a subnormal result."""
    return FastMathFlag.APPROX_FUNC in op.fastmath.data


def predicate_of(op: arith.CmpfOp | arith.CmpiOp) -> str:
    """As it is written, such as `oeq` or `slt`."""
    is_float = isinstance(op, arith.CmpfOp)
    names = arith.CMPF_COMPARISON_OPERATIONS if is_float else arith.CMPI_COMPARISON_OPERATIONS
    return names[op.predicate.value.data]


def extent_value(extent: int | str) -> SSAValue:
    return constant(extent, IndexType()) if isinstance(extent, int) else ExtentOp(extent).result
