"""Reductions, scans and sorts. Whatever takes `axis=` also takes `dim=`."""

from typing import Any as _Any

from ._declaring import _function, _group


@_group
class reduce:
    """Merge the elements along an axis, or a tuple of axes, in any order.

    `value` is a tensor, or a tuple or record of them. `combine(a, b, *combine_operands)` must be
    associative and commutative. `acc_dtype` casts the elements first.
    """

    def __new__(
        cls,
        value: _Any,
        axis: _Any,
        identity: _Any,
        combine: _Any,
        combine_operands: _Any = (),
        acc_dtype: _Any = None,
    ) -> _Any: ...

    @staticmethod
    def sum(value: _Any, axis: _Any, acc_dtype: _Any = None) -> _Any:
        """The sum, in `acc_dtype`, or else in at least 32 bits.

        One of `bool` needs an `acc_dtype`.
        """

    @staticmethod
    def max(value: _Any, axis: _Any, acc_dtype: _Any = None) -> _Any:
        """The greatest element, or NaN if there is one."""

    @staticmethod
    def min(value: _Any, axis: _Any, acc_dtype: _Any = None) -> _Any:
        """The least element, or NaN if there is one."""

    @staticmethod
    def any(value: _Any, axis: _Any) -> _Any:
        """Whether some element of a `bool` tensor holds."""

    @staticmethod
    def all(value: _Any, axis: _Any) -> _Any:
        """Whether every element of a `bool` tensor holds."""


@_group
class arg_reduce:
    """Extremes along one axis, with their positions. NaN wins, and then the lowest position."""

    @staticmethod
    def max(value: _Any, axis: _Any, acc_dtype: _Any = None) -> _Any:
        """The greatest element, and its `index`."""

    @staticmethod
    def min(value: _Any, axis: _Any, acc_dtype: _Any = None) -> _Any:
        """The least element, and its `index`."""


@_function
def logsumexp(value: _Any, axis: _Any, acc_dtype: _Any = None) -> _Any:
    """`log(sum(exp(value)))`, without overflow."""


@_function
def histogram(values: _Any, bins: _Any, valid: _Any, count_dtype: _Any) -> _Any:
    """How often each integer from 0 to below `bins` is among the `values` where `valid` holds."""


@_function
def cumsum(
    value: _Any, axis: _Any, inclusive: bool = True, reverse: bool = False, acc_dtype: _Any = None
) -> _Any:
    """The running sum, in the dtype that `I.reduce.sum` gives."""


@_function
def cummax(
    value: _Any, axis: _Any, inclusive: bool = True, reverse: bool = False, acc_dtype: _Any = None
) -> _Any:
    """The running maximum."""


@_function
def scan(
    value: _Any,
    axis: _Any,
    identity: _Any,
    combine: _Any,
    combine_operands: _Any = (),
    inclusive: bool | None = None,
    reverse: bool = False,
    acc_dtype: _Any = None,
) -> _Any:
    """Each element merged with all before it, or with `reverse` all after it.

    `combine(earlier, later, *combine_operands)` must be associative. `inclusive` must be given, and
    says whether the element itself counts.
    """


@_function
def region_fold(
    source: _Any, axis: _Any, summarize: _Any, combine: _Any, identity: _Any, operands: _Any = ()
) -> _Any:
    """Cut an axis of a tensor, or of a tuple of them, into slices, and give the summary of all.

    `summarize(*slices, *operands)` gives a summary with the type of `identity`. `combine(earlier,
    later)` merges two, and must be associative.
    """


@_function
def region_scan(
    source: _Any,
    axis: _Any,
    summarize: _Any,
    combine: _Any,
    identity: _Any,
    initial_state: _Any,
    apply: _Any,
    emit: _Any,
    operands: _Any = (),
) -> _Any:
    """As `I.region_fold`, with a state.

    It gives the slices' outputs, joined, and the last state. `apply(summary, state)` gives the
    state after some slices, and `emit(*slices, state, *operands)` their outputs from the state
    before them.
    """


@_function
def argsort(value: _Any, axis: _Any = -1, descending: bool = False, stable: bool = True) -> _Any:
    """The positions that sort an axis.

    NaN is the greatest, and equal elements always keep their order.
    """


@_function
def sort(value: _Any, axis: _Any = -1, descending: bool = False, stable: bool = True) -> _Any:
    """The sorted values, and their positions from `I.argsort`."""


@_function
def topk(value: _Any, k: _Any, axis: _Any = -1, largest: bool = True, sorted: bool = True) -> _Any:
    """The `k` greatest or least values, always in order, and their positions."""
