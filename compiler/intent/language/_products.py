"""Products and windows. `acc_dtype` is the result's dtype, and sums have at least 32 bits."""

from typing import Any as _Any

from ._declaring import _for_each_rank, _function


@_function
def matmul(
    lhs: _Any,
    rhs: _Any,
    *,
    acc_dtype: _Any,
    transpose_lhs: bool = False,
    transpose_rhs: bool = False,
) -> _Any:
    """`[..., M, K]` times `[..., K, N]`. The leading axes broadcast."""


@_function
def matvec(matrix: _Any, vector: _Any, *, acc_dtype: _Any, transpose: bool = False) -> _Any:
    """`[..., M, K]` times `[..., K]`."""


@_function
def vecmat(vector: _Any, matrix: _Any, *, acc_dtype: _Any, transpose: bool = False) -> _Any:
    """`[..., K]` times `[..., K, N]`."""


@_function
def dot(lhs: _Any, rhs: _Any, *, acc_dtype: _Any) -> _Any:
    """The sum of the products of two vectors."""


@_function
def outer(lhs: _Any, rhs: _Any) -> _Any:
    """The matrix of the products of two vectors."""


@_function
def contract(lhs: _Any, rhs: _Any, reduce: _Any, acc_dtype: _Any, batch: _Any = ()) -> _Any:
    """A product, summed over the pairs `(axis of lhs, axis of rhs)` in `reduce`.

    The pairs in `batch` are matched and kept. The result has the remaining axes of `lhs`, and then
    those that only `rhs` has.
    """


@_function
def einsum(text: str, /, *operands: _Any, acc_dtype: _Any = None) -> _Any:
    """As NumPy's and torch's. By default the result has the operands' dtype."""


def _convolution(
    value: _Any,
    weight: _Any,
    bias: _Any = None,
    stride: _Any = 1,
    padding: _Any = 0,
    dilation: _Any = 1,
    groups: _Any = 1,
    *,
    acc_dtype: _Any = None,
) -> _Any:
    """As torch's: `value` is ([batch,] channels, ...), and `weight` (filters, channels / groups,
    ...).

    Strides, padding and dilation are compile-time integers.
    """


def _max_pool(
    value: _Any,
    kernel_size: _Any,
    stride: _Any = None,
    padding: _Any = 0,
    dilation: _Any = 1,
    ceil_mode: bool = False,
) -> _Any:
    """The maximum of each window of the last axes, as torch's.

    Its sizes are compile-time integers.
    """


def _average_pool(
    value: _Any,
    kernel_size: _Any,
    stride: _Any = None,
    padding: _Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> _Any:
    """The mean of each window of the last axes, as torch's. Its sizes are compile-time integers."""


conv1d, conv2d, conv3d = _for_each_rank("conv", _convolution)
max_pool1d, max_pool2d, max_pool3d = _for_each_rank("max_pool", _max_pool)
avg_pool1d, avg_pool2d, avg_pool3d = _for_each_rank("avg_pool", _average_pool)
