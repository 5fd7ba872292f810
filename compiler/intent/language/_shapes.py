"""Domains and shapes. An item of a shape is an integer, a domain, or an extent's text."""

from typing import Any as _Any

from ._declaring import _function


@_function
def domain(start: _Any, stop: _Any, step: _Any = 1) -> _Any:
    """The coordinates from `start` to before `stop`, to loop over or to subscript with.

    The step must be 1.
    """


@_function
def parallel(domain: _Any) -> _Any:
    """For a `for` loop whose iterations run in any order. A tuple of domains gives tuples."""


@_function
def indices(region: _Any) -> _Any:
    """A domain's coordinates, as a tensor of `index`."""


@_function
def end(region: _Any) -> _Any:
    """The coordinate after a domain's last."""


@_function
def ragged(outer: _Any, members: _Any, offsets: _Any, indices: _Any = None) -> _Any:
    """Rows of different lengths: `rows[i]` is the domain from `offsets[i]` to `offsets[i + 1]`.

    `rows.outer` is the domain of the rows, and `members` that of all their elements. `indices` is a
    table for `I.members`.
    """


@_function
def members(region: _Any) -> _Any:
    """What a ragged row's `indices` hold at its coordinates, or with no table the coordinates."""


@_function
def zeros(shape: _Any, dtype: _Any) -> _Any:
    """A tensor of zeros."""


@_function
def full(shape: _Any, fill: _Any, dtype: _Any) -> _Any:
    """A tensor that has one scalar everywhere."""


@_function
def record(**fields: _Any) -> _Any:
    """A value with named fields, which are read as attributes."""


@_function
def reshape(value: _Any, shape: _Any) -> _Any:
    """The same elements in row-major order. One extent may be `...`, and is inferred."""


@_function
def transpose(value: _Any, permutation: _Any = None) -> _Any:
    """The axes in this order, or else reversed."""


@_function
def join(lhs: _Any, rhs: _Any) -> _Any:
    """The two side by side, on a new last axis of 2."""
