"""Packed products. Each is the formula that decodes its operands, and then a plain product."""

from typing import Any as _Any

from ._declaring import _format, _function, _group


@_function
def scaled_matmul(
    lhs: _Any,
    lhs_scale: _Any,
    rhs: _Any,
    rhs_scale: _Any,
    *,
    lhs_format: _Any,
    rhs_format: _Any,
    group_size: _Any,
    acc_dtype: _Any,
) -> _Any:
    """A product of small floats: `[M, G, bytes]`, `[M, G]`, `[G, bytes, N]` and `[N, G]`.

    Each of the `G` groups is multiplied by its scale, which is a float, or a `u8` in `I.e8m0`.
    """


@_function
def scaled_contract(
    lhs: _Any,
    lhs_scale: _Any,
    rhs: _Any,
    rhs_scale: _Any,
    lhs_format: _Any,
    rhs_format: _Any,
    lhs_group_size: _Any,
    rhs_group_size: _Any,
    reduce: _Any,
    batch: _Any = (),
    acc_dtype: _Any = None,
) -> _Any:
    """`I.scaled_matmul`, with equal group sizes, `reduce=((1, 0), (2, 1))` and no batch.

    `acc_dtype` must be given.
    """


e4m3 = _format("e4m3", "The format of an `f8e4m3fn`, or of its bits as `u8`.")

e2m1 = _format(
    "e2m1",
    "Two in a `u8`, the earlier in the low half: a sign bit, and 0, 0.5, 1, 1.5, 2, 3, 4 or 6.",
)

e8m0 = _format("e8m0", "A `u8` for `2 ** (code - 127)`. 255 is NaN.")


@_function
def sparse_matmul(
    compressed: _Any, metadata: _Any, rhs: _Any, *, format: _Any, acc_dtype: _Any
) -> _Any:
    """A product of `[M, K / 2]`, the places of its elements in their groups, and `[K, N]`.

    The metadata's extents are checked, and its values are not. An element that is left out is a
    zero, so an infinity that it meets gives NaN.
    """


@_function
def sparse_contract(
    compressed: _Any,
    metadata: _Any,
    dense_rhs: _Any,
    format: _Any,
    reduce: _Any,
    batch: _Any = (),
    acc_dtype: _Any = None,
) -> _Any:
    """`I.sparse_matmul` for any ranks, with the pairs of `I.contract`.

    `acc_dtype` must be given.
    """


@_function
def sparse_contract_2to4(compressed_lhs: _Any, metadata: _Any, rhs: _Any, acc_dtype: _Any) -> _Any:
    """`I.sparse_matmul` in the format `I.sparse.two_of_four`."""


@_group
class sparse:
    """The formats of a sparse product. `logical_extent` is the axis's length with its zeros."""

    @staticmethod
    def one_of_two(compression_axis: _Any, logical_extent: _Any) -> _Any:
        """One element of each pair. The metadata has a 0 or 1 for each pair."""

    @staticmethod
    def two_of_four(compression_axis: _Any, logical_extent: _Any) -> _Any:
        """Two of each four.

        The metadata is `I.record(first=, second=)`, with `0 <= first < second < 4`.
        """


@_function
def quantize(values: _Any, *, format: _Any) -> _Any:
    """Finite `f32[G, 256]` as records of `I.quant.q8_k`. A gradient through it is refused."""


@_function
def quantized_dot(
    lhs: _Any, rhs: _Any, *, lhs_format: _Any, rhs_format: _Any, acc_dtype: _Any
) -> _Any:
    """The `f32` product of records of `I.quant.q4_k` with as many of `I.quant.q8_k`.

    The sums within a record are exact integers.
    """


@_group
class quant:
    """GGML's records of 256 elements."""

    q4_k = _format("quant.q4_k", "Q4_K, as `u8[G, 144]`.")

    q8_k = _format("quant.q8_k", "Q8_K, as `u8[G, 292]`.")
