"""GGML's records of 256 elements: making those of Q8_K, and multiplying them by those of Q4_K.

Q8_K is an f32 scale, 256 i8, and the i16 sum of every 16. Q4_K is two f16 scales, for each run of
32 a factor and an offset of 6 bits, and 256 elements of 4 bits. All are little-endian.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from ....dialects.graph import ConcatOp, Monoid
from ....dialects.graph.arithmetic import constant
from ....dialects.graph.formulas import nearest_even
from ...common.dtypes import DTYPES, F32, I32, U8, U32, DType
from ...common.refusal import Refusal
from ...common.small_floats import without_gradient
from .. import indexing, pointwise
from ..builder import Builder
from ..indexing import Range
from ..pointwise import binary
from ..values import Tensor
from .elementary import bitcast
from .products import contracted
from .reductions import in_dtype, reduced
from .registry import builtin, dtype_argument, format_argument
from .shapes import nibbles, reshaped

_ELEMENTS, _Q4_BYTES, _Q8_BYTES = 256, 144, 292
_I8, _I16, _F16 = (DTYPES[name] for name in ("i8", "i16", "f16"))


def _rows(b: Builder, role: str, value: Any, dtype: DType, width: int) -> Tensor:
    if (value := pointwise.tensor(b, value)).dtype != dtype or value.shape[1:] != (width,):
        raise Refusal(f"{role} must be {dtype}[records, {width}], not {b.describe(value)}")
    return value


def _split(b: Builder, rows: Tensor, *shape: int) -> Tensor:
    return reshaped(b, rows, (rows.shape[0], *shape))


def _side_by_side(b: Builder, parts: Sequence[Tensor]) -> Tensor:
    dtype, count = parts[0].dtype, parts[0].shape[0]
    width = sum(part.shape[1] for part in parts)
    values = [pointwise.laid_out(b, part, dtype, part.shape).value for part in parts]
    op = ConcatOp(values, int(count != 1), b.extent(width))
    return Tensor.in_order(dtype, (count, width), b.emit(op))


def _as_bytes(b: Builder, rows: Tensor) -> Tensor:
    word, size = DTYPES[f"u{rows.dtype.bits}"], rows.dtype.bits // 8
    shifts = binary(b, "*", in_dtype(b, pointwise.positions(b, size), word), 8)
    shifted = binary(b, ">>", bitcast(b, rows, word).arranged([0, 1, None]), shifts)
    return reshaped(b, in_dtype(b, shifted, U8), (rows.shape[0], rows.shape[1] * size))


def _field(b: Builder, records: Tensor, start: int, count: int, dtype: DType = U8) -> Tensor:
    """`count` numbers of each record, from the byte `start` on."""
    word, size = DTYPES[f"u{dtype.bits}"], dtype.bits // 8

    def part(byte: int) -> Tensor:
        terms = indexing.along(records, 1, Range(start + byte, count, size))
        bits = in_dtype(b, indexing.read(b, records, terms), word)
        return binary(b, "<<", bits, 8 * byte) if byte else bits

    return bitcast(b, reduce(partial(binary, b, "|"), map(part, range(size))), dtype)


def _rounded(b: Builder, value: Tensor) -> Tensor:
    """A record's bits depend on this rounding, so even an evaluation in f64 must make it."""
    return bitcast(b, bitcast(b, value, U32), F32)


def _over(numerator: float, x: SSAValue) -> Operation:
    """A record of zeros has the scale 0."""
    zero = constant(0, x.type)
    quotient = without_gradient(arith.DivfOp(constant(numerator, x.type), x), "I.quantize")
    return arith.SelectOp(arith.CmpfOp(x, zero, "oeq"), zero, quotient)


@builtin("quantize")
def _quantize(b: Builder, values: Any, *, format: Any) -> Tensor:
    format_argument(b, format, "quant.q8_k")
    values = _rows(b, "values", values, F32, _ELEMENTS)

    def each(formula: Any, value: Any) -> Tensor:
        return pointwise.tensor(b, pointwise.apply(b, formula, F32, (value, F32)))

    high, low = (reduced(b, x, values, [1]).arranged([0, None]) for x in (Monoid.MAX, Monoid.MIN))
    peak = pointwise.select(b, binary(b, ">", high, pointwise.negative(b, low)), high, low)
    inverse = _rounded(b, each(partial(_over, -127), peak))
    steps = in_dtype(b, each(nearest_even, _rounded(b, binary(b, "*", values, inverse))), I32)
    sums = reduced(b, Monoid.ADD, _split(b, steps, 16, 16), [2])
    scale = _as_bytes(b, each(partial(_over, 1), inverse))
    return _side_by_side(b, [scale, in_dtype(b, steps, U8), _as_bytes(b, in_dtype(b, sums, _I16))])


def _six_bits(b: Builder, records: Tensor, which: int) -> Tensor:
    """The 8 factors, or for 1 the offsets. The last four have their top bits above the first's."""
    own, shared = _field(b, records, 4 + 4 * which, 4), _field(b, records, 12, 4)
    low = binary(b, ">>", shared, 4) if which else binary(b, "&", shared, 15)
    last = binary(b, "|", low, binary(b, "<<", binary(b, ">>", own, 6), 4))
    return in_dtype(b, _side_by_side(b, [binary(b, "&", own, 63), last]), I32).arranged(
        [0, 1, None]
    )


def _runs(b: Builder, records: Tensor) -> Tensor:
    """32 bytes hold one run in their low halves, and the next in their high ones."""
    halves = nibbles(b, _split(b, _field(b, records, 16, 128), 4, 32))
    return in_dtype(b, _split(b, halves.arranged([0, 1, 3, 2]), 8, 32), I32)


@builtin("quantized_dot")
def _quantized_dot(
    b: Builder, lhs: Any, rhs: Any, *, lhs_format: Any, rhs_format: Any, acc_dtype: Any
) -> Tensor:
    format_argument(b, lhs_format, "quant.q4_k")
    format_argument(b, rhs_format, "quant.q8_k")
    if dtype_argument(b, acc_dtype) != F32:
        raise Refusal(f"a quantised product is summed in f32, not {acc_dtype}")
    left, right = _rows(b, "lhs", lhs, U8, _Q4_BYTES), _rows(b, "rhs", rhs, U8, _Q8_BYTES)
    if left.shape[0] != right.shape[0]:
        shapes = f"{b.spell(left.shape)} and {b.spell(right.shape)}"
        raise Refusal(f"cannot multiply {shapes}: the counts of records must be provably equal")

    def scale(records: Tensor, start: int, dtype: DType) -> Tensor:
        return in_dtype(b, _field(b, records, start, 1, dtype), F32).arranged([0])

    weights = binary(b, "*", _runs(b, left), _six_bits(b, left, 0))
    steps = in_dtype(b, _split(b, _field(b, right, 4, _ELEMENTS, _I8), 8, 32), I32)
    products = contracted(b, (weights, "grk"), (steps, "grk"), "g", I32)
    sums = in_dtype(b, _split(b, _field(b, right, 4 + _ELEMENTS, 16, _I16), 8, 2), I32)
    offsets = reduced(b, Monoid.ADD, binary(b, "*", sums, _six_bits(b, left, 1)), [1, 2])
    added = binary(b, "*", scale(left, 0, _F16), in_dtype(b, products, F32))
    taken = binary(b, "*", scale(left, 2, _F16), in_dtype(b, offsets, F32))
    terms = binary(b, "*", scale(right, 0, F32), binary(b, "-", added, taken))
    return reduced(b, Monoid.ADD, terms, [0])
