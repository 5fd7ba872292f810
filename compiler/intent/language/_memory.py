"""Memory and scatters. An `index` into memory is a subscript: one term, or a tuple of them."""

from typing import Any as _Any

from ._declaring import _function, _group


@_function
def gather(source: _Any, index: _Any, valid: _Any = True, fill: _Any = 0) -> _Any:
    """`source[index]`, but `fill` where `valid` is false. There nothing is read or checked."""


@_function
def buffer(shape: _Any, dtype: _Any, init: _Any = None) -> _Any:
    """Memory of the kernel's own, which is read and written like a parameter."""


@_function
def mutable_load(target: _Any, index: _Any) -> _Any:
    """`target[index]`."""


@_function
def store(target: _Any, index: _Any, value: _Any) -> None:
    """`target[index] = value`."""


@_function
def scatter_unique(destination: _Any, index: _Any, value: _Any) -> None:
    """`destination[index] = value`, for positions that all differ."""


@_function
def scatter_reduce(destination: _Any, index: _Any, value: _Any, combine: _Any) -> None:
    """Add to memory at positions that may repeat, atomically in a parallel loop.

    `combine` is `I.add`.
    """


@_function
def assume_in_bounds(index: _Any, view: _Any, axis: _Any) -> None:
    """Changes nothing: every access is checked all the same."""


@_function
def scatter(value: _Any, axis: _Any, index: _Any, src: _Any) -> _Any:
    """As torch's, a new tensor. Of several values for one element, the last stays."""


@_function
def scatter_add(value: _Any, axis: _Any, index: _Any, src: _Any) -> _Any:
    """As torch's, a new tensor, with `src` added at `index` along an axis."""


@_function
def index_add(value: _Any, axis: _Any, index: _Any, source: _Any, alpha: _Any = 1) -> _Any:
    """A new tensor, with `alpha` times slice `i` of `source` added to slice `index[i]`."""


@_group
class atomic:
    """Indivisible accesses to elements of memory.

    All are sequentially consistent. `order` is "relaxed", "acquire", "release" or "acq_rel". An
    update gives the old value.
    """

    @staticmethod
    def add(target: _Any, index: _Any, value: _Any, order: str) -> _Any:
        """Add to the element."""

    @staticmethod
    def max(target: _Any, index: _Any, value: _Any, order: str) -> _Any:
        """Keep the greater."""

    @staticmethod
    def min(target: _Any, index: _Any, value: _Any, order: str) -> _Any:
        """Keep the lesser."""

    @staticmethod
    def and_(target: _Any, index: _Any, value: _Any, order: str) -> _Any:
        """Keep the bits that both have."""

    @staticmethod
    def or_(target: _Any, index: _Any, value: _Any, order: str) -> _Any:
        """Keep the bits that either has."""

    @staticmethod
    def xor(target: _Any, index: _Any, value: _Any, order: str) -> _Any:
        """Flip the bits that `value` has."""

    @staticmethod
    def exchange(target: _Any, index: _Any, value: _Any, order: str) -> _Any:
        """Replace the element."""

    @staticmethod
    def compare_exchange(
        target: _Any, index: _Any, expected: _Any, desired: _Any, order: str
    ) -> _Any:
        """Replace the element if it is as expected.

        It gives a record of `old_value` and `success`.
        """

    @staticmethod
    def load(target: _Any, index: _Any, order: str) -> _Any:
        """Read the element. The order is "relaxed" or "acquire"."""

    @staticmethod
    def store(target: _Any, index: _Any, value: _Any, order: str) -> None:
        """Write the element, and give nothing. The order is "relaxed" or "release"."""
