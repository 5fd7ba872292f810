"""Products of small floats that have a scale for each group of terms."""

from __future__ import annotations

from typing import Any, NamedTuple

from ....dialects.graph.scalar import Formula
from ...common.dtypes import DTYPES, F32, U8, DType
from ...common.refusal import Refusal
from ...common.small_floats import from_e2m1, from_e4m3, from_e8m0
from .. import pointwise
from ..builder import Builder
from ..values import Tensor
from .products import axis_pairs, contracted
from .reductions import in_dtype, working_dtype
from .registry import builtin, dtype_argument, format_argument
from .shapes import nibbles, reshaped


class _Format(NamedTuple):
    decoded: Formula
    per_byte: int = 1
    carriers: tuple[DType, ...] = (U8,)


_FORMATS = {
    "e2m1": _Format(from_e2m1, per_byte=2),
    "e4m3": _Format(from_e4m3, carriers=(DTYPES["f8e4m3fn"], U8)),
    "e8m0": _Format(from_e8m0),
}


def _decoded(b: Builder, formula: Formula, codes: Tensor) -> Tensor:
    return pointwise.tensor(b, pointwise.apply(b, formula, F32, (codes, codes.dtype)))


def _elements(b: Builder, role: str, codes: Tensor, format: Any, group_size: int) -> Tensor:
    """The last axis of `codes` has the bytes of one group."""
    form = _FORMATS[format_argument(b, format, *_FORMATS)]
    if codes.dtype not in form.carriers:
        carriers = " or ".join(map(str, form.carriers))
        raise Refusal(f"{role} must be {carriers} to hold {format}, not {codes.dtype}")
    if codes.shape[-1] * form.per_byte != group_size:
        raise Refusal(
            f"a group of {group_size} in {format} has {group_size / form.per_byte:g} bytes, "
            f"but those of {role} have the shape {b.spell(codes.shape[-1:])}"
        )
    if form.per_byte == 2:
        codes = reshaped(b, nibbles(b, codes), (*codes.shape[:-1], group_size))
    return _decoded(b, form.decoded, codes)


def _scaled(b: Builder, role: str, elements: Tensor, scale: Any, dtype: DType) -> Tensor:
    scale = pointwise.tensor(b, scale)
    if scale.shape != elements.shape[:2] or not (scale.dtype.is_float or scale.dtype == U8):
        raise Refusal(
            f"{role} must be floats, or u8 for I.e8m0, of the shape "
            f"{b.spell(elements.shape[:2])}, not {b.describe(scale)}"
        )
    scale = in_dtype(b, _decoded(b, from_e8m0, scale) if scale.dtype == U8 else scale, dtype)
    return pointwise.binary(b, "*", in_dtype(b, elements, dtype), scale.arranged([0, 1, None]))


def _carriers(b: Builder, lhs: Any, rhs: Any) -> tuple[Tensor, Tensor]:
    left, right = pointwise.tensor(b, lhs), pointwise.tensor(b, rhs)
    if len(left.shape) != 3 or len(right.shape) != 3 or left.shape[1] != right.shape[0]:
        raise Refusal(
            "expected the shapes [M, groups, bytes] and [groups, bytes, N], "
            f"got {b.spell(left.shape)} and {b.spell(right.shape)}"
        )
    return left, right


@builtin("scaled_matmul")
def _scaled_matmul(
    b: Builder,
    lhs: Any,
    lhs_scale: Any,
    rhs: Any,
    rhs_scale: Any,
    *,
    lhs_format: Any,
    rhs_format: Any,
    group_size: Any,
    acc_dtype: Any,
) -> Tensor:
    if type(group_size) is not int or group_size < 1:
        raise Refusal(
            f"a group size is a positive compile-time integer, not {b.describe(group_size)}"
        )
    if not (dtype := dtype_argument(b, acc_dtype)).is_float:
        raise Refusal(f"a scaled product is summed in floats, not {dtype}")
    (left, right), working = _carriers(b, lhs, rhs), working_dtype(dtype)
    left = _elements(b, "lhs", left, lhs_format, group_size)
    right = _elements(b, "rhs", right.arranged([2, 0, 1]), rhs_format, group_size)
    left = _scaled(b, "lhs_scale", left, lhs_scale, working)
    right = _scaled(b, "rhs_scale", right, rhs_scale, working)
    return contracted(b, (left, "igk"), (right, "jgk"), "ij", dtype)


@builtin("scaled_contract")
def _scaled_contract(
    b: Builder,
    lhs: Any,
    lhs_scale: Any,
    rhs: Any,
    rhs_scale: Any,
    lhs_format: Any,
    rhs_format: Any,
    lhs_group_size: Any,
    rhs_group_size: Any,
    reduce: Any,
    batch: Any = (),
    acc_dtype: Any = None,
) -> Tensor:
    left, right = _carriers(b, lhs, rhs)
    if axis_pairs(b, left, right, reduce, batch) != [(1, 0), (2, 1)] or batch:
        raise Refusal("a scaled product has reduce=((1, 0), (2, 1)) and no batch: use I.transpose")
    if lhs_group_size != rhs_group_size:
        raise Refusal("the two sides must have one group size")
    return _scaled_matmul(
        b,
        *(left, lhs_scale, right, rhs_scale),
        lhs_format=lhs_format,
        rhs_format=rhs_format,
        group_size=lhs_group_size,
        acc_dtype=acc_dtype,
    )
