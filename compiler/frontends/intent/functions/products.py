"""Products of tensors. Each is one `graph.contract`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....dialects.graph import Access, ContractOp
from ...common.dtypes import BOOL, DType
from ...common.polynomials import Size
from ...common.refusal import Refusal
from .. import pointwise
from ..builder import Builder
from ..values import Tensor
from .reductions import in_dtype, working_dtype
from .registry import axes_argument, builtin, dtype_argument, flag_argument

Named = tuple[Tensor, Sequence[str]]


def product_dtype(b: Builder, factors: Sequence[pointwise.Operand], acc_dtype: Any) -> DType:
    """That of the result, which without an `acc_dtype` is the factors' own."""
    own = pointwise.common_dtype(b, factors)
    if BOOL in (own, dtype := own if acc_dtype is None else dtype_argument(b, acc_dtype)):
        raise Refusal("a product does not work on bool: use I.cast")
    return dtype


def contracted(
    b: Builder, left: Named, right: Named, kept: Sequence[str], acc_dtype: Any
) -> Tensor:
    dtype = product_dtype(b, [left[0], right[0]], dtype_argument(b, acc_dtype))
    sizes: dict[str, Size] = {}
    for value, names in (left, right):
        for name, size in zip(names, value.shape, strict=True):
            known = sizes.setdefault(name, size)
            if known != size and (name not in kept or 1 not in (known, size)):
                shapes = " and ".join(b.spell(side.shape) for side, _ in (left, right))
                raise Refusal(f"cannot multiply {shapes}: paired extents must be provably equal")
            sizes[name] = size if known == 1 else known
    working = working_dtype(dtype)
    sides = [(in_dtype(b, value, working), list(names)) for value, names in (left, right)]
    if all(size == 1 for name, size in sizes.items() if name not in kept):
        factors = (x.arranged([n.index(k) if k in n else None for k in kept]) for x, n in sides)
        result = pointwise.binary(b, "*", *factors)
    else:
        first, second = (Access(value.value, value.indices(names)) for value, names in sides)
        op = ContractOp(first, second, tuple(name for name in kept if sizes[name] != 1))
        result = Tensor.in_order(working, [sizes[name] for name in kept], b.emit(op))
    return in_dtype(b, result, dtype)


def _batched(b: Builder, value: Any, last: str, is_transposed: Any = False) -> Named:
    """Batch axes are named from the last, so that they broadcast."""
    value = pointwise.tensor(b, value)
    if (batch := len(value.shape) - len(last)) < 0:
        raise Refusal(f"expected rank {len(last)} or more, got {b.describe(value)}")
    names = last[::-1] if flag_argument(b, is_transposed) else last
    return value, [*(f"b{axis}" for axis in reversed(range(batch))), *names]


def _over_k(b: Builder, left: Named, right: Named, last: str, acc_dtype: Any) -> Tensor:
    batch = max(([name for name in names if name[0] == "b"] for _, names in (left, right)), key=len)
    return contracted(b, left, right, [*batch, *last], acc_dtype)


@builtin("matmul")
def _matmul(
    b: Builder,
    lhs: Any,
    rhs: Any,
    *,
    acc_dtype: Any,
    transpose_lhs: Any = False,
    transpose_rhs: Any = False,
) -> Tensor:
    left, right = _batched(b, lhs, "ik", transpose_lhs), _batched(b, rhs, "kj", transpose_rhs)
    return _over_k(b, left, right, "ij", acc_dtype)


@builtin("matvec")
def _matvec(
    b: Builder, matrix: Any, vector: Any, *, acc_dtype: Any, transpose: Any = False
) -> Tensor:
    return _over_k(
        b, _batched(b, matrix, "ik", transpose), _batched(b, vector, "k"), "i", acc_dtype
    )


@builtin("vecmat")
def _vecmat(
    b: Builder, vector: Any, matrix: Any, *, acc_dtype: Any, transpose: Any = False
) -> Tensor:
    return _over_k(
        b, _batched(b, vector, "k"), _batched(b, matrix, "kj", transpose), "j", acc_dtype
    )


def _vector(b: Builder, value: Any) -> Tensor:
    if len((value := pointwise.tensor(b, value)).shape) != 1:
        raise Refusal(f"expected rank 1, got {b.describe(value)}")
    return value


@builtin("dot")
def _dot(b: Builder, lhs: Any, rhs: Any, *, acc_dtype: Any) -> Tensor:
    return contracted(b, (_vector(b, lhs), "k"), (_vector(b, rhs), "k"), "", acc_dtype)


@builtin("outer")
def _outer(b: Builder, lhs: Any, rhs: Any) -> Any:
    return pointwise.binary(b, "*", _vector(b, lhs).arranged([0, None]), _vector(b, rhs))


def axis_pairs(
    b: Builder, left: Tensor, right: Tensor, reduce: Any, batch: Any
) -> list[tuple[int, int]]:
    """The summed pairs, and then those of the batch."""
    is_listed = isinstance(reduce, tuple) and isinstance(batch, tuple) and reduce
    if not is_listed or not all(
        isinstance(pair, tuple) and len(pair) == 2 for pair in reduce + batch
    ):
        raise Refusal("reduce and batch list pairs of axes, and reduce at least one")
    ours, theirs = (
        axes_argument(b, axes, len(side.shape))
        for axes, side in zip(zip(*reduce, *batch, strict=True), (left, right), strict=True)
    )
    return list(zip(ours, theirs, strict=True))


@builtin("contract")
def contract(
    b: Builder, lhs: Any, rhs: Any, reduce: Any, acc_dtype: Any, batch: Any = ()
) -> Tensor:
    left, right = pointwise.tensor(b, lhs), pointwise.tensor(b, rhs)
    pairs = axis_pairs(b, left, right, reduce, batch)
    left_names = [f"i{axis}" for axis in range(len(left.shape))]
    paired = {their: left_names[our] for our, their in pairs}
    right_names = [paired.get(axis, f"j{axis}") for axis in range(len(right.shape))]
    summed = {left_names[axis] for axis, _ in pairs[: len(reduce)]}
    kept = [name for name in dict.fromkeys(left_names + right_names) if name not in summed]
    return contracted(b, (left, left_names), (right, right_names), kept, acc_dtype)
