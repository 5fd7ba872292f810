"""Gathers, scatters, buffers and atomics."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from xdsl.dialects import arith, scf
from xdsl.ir import SSAValue

from ....dialects import graph
from ....dialects.graph.scalar import Formula
from ...common.dtypes import BOOL
from ...common.formulas import binary_formula, widened
from ...common.refusal import Refusal
from .. import indexing, pointwise
from ..builder import Builder
from ..definitions import Builtin
from ..values import Record, Tensor, View, shape_of
from .registry import builtin, dtype_argument
from .shapes import shape_argument

_ORDERS = ("relaxed", "acquire", "release", "acq_rel")
_UPDATES = {"add": "+", "max": "maximum", "min": "minimum", "and_": "&", "or_": "|", "xor": "^"}


@builtin("gather")
def _gather(b: Builder, source: Any, index: Any, valid: Any = True, fill: Any = 0) -> Any:
    source = source if isinstance(source, View) else pointwise.tensor(b, source)
    return indexing.read(b, source, indexing.terms_of(b, source, index), valid, fill)


@builtin("mutable_load")
def _mutable_load(b: Builder, target: Any, index: Any) -> Any:
    return _gather(b, target, index)


@builtin("store")
def _store(b: Builder, target: Any, index: Any, value: Any) -> None:
    view = indexing.writable(b, target)
    indexing.write(b, view, indexing.terms_of(b, view, index), value)


@builtin("scatter_unique")
def _scatter_unique(b: Builder, destination: Any, index: Any, value: Any) -> None:
    _store(b, destination, index, value)


@builtin("scatter_reduce")
def _scatter_reduce(b: Builder, destination: Any, index: Any, value: Any, combine: Any) -> None:
    """Only inside a parallel loop must it be atomic."""
    if not isinstance(combine, Builtin) or combine.name != "add":
        raise Refusal("combine must be I.add")
    if any(scope.is_parallel for scope in b.scope.outwards()):
        _update("+", b, destination, index, value, "relaxed")
        return
    view = indexing.writable(b, destination)
    add = binary_formula("+", view.dtype)

    def update(at: Sequence[SSAValue], element: SSAValue) -> None:
        total = add(b.emit(graph.ReadOp(view.value, at)), element)
        b.add(graph.WriteOp(view.value, at, SSAValue.get(total)))

    indexing.for_each_element(b, view, indexing.terms_of(b, view, index), [value], update)


@builtin("assume_in_bounds")
def _assume_in_bounds(b: Builder, index: Any, view: Any, axis: Any) -> None:
    """Every access is checked all the same."""


@builtin("buffer")
def _buffer(b: Builder, shape: Any, dtype: Any, init: Any = None) -> View:
    buffer = b.buffer(dtype_argument(b, dtype), shape_argument(b, shape))
    if init is not None:
        indexing.write(b, buffer, indexing.whole(buffer), init)
    return buffer


@builtin("histogram")
def _histogram(b: Builder, values: Any, bins: Any, valid: Any, count_dtype: Any) -> Tensor:
    values, valid = pointwise.tensor(b, values), pointwise.with_dtype(b, valid, BOOL, "valid")
    counts = _buffer(b, (bins,), count_dtype, 0)
    with indexing.loops_over(b, pointwise.broadcast_shape(b, values.shape, shape_of(valid))) as at:
        is_counted = pointwise.scalar(b, indexing.element_at(b, valid, at))
        with b.nested() as scope:
            slot = [pointwise.size(b, indexing.element_at(b, values, at))]
            indexing.write(
                b, counts, slot, pointwise.binary(b, "+", indexing.read(b, counts, slot), 1)
            )
        b.add(scf.IfOp(b.value(is_counted), [], scope.region(scf.YieldOp())))
    return pointwise.tensor(b, counts)


def _atomically(
    b: Builder,
    target: Any,
    index: Any,
    values: Sequence[Any],
    formula: Formula,
    order: Any,
    allowed: Sequence[str] = _ORDERS,
) -> Any:
    """The formula takes the old element, then the values. Every order gets the strongest."""
    if not isinstance(order, str) or order not in allowed:
        raise Refusal(f"order must be one of {', '.join(map(repr, allowed))}")
    view = indexing.writable(b, target)

    def update(at: Sequence[SSAValue], *elements: SSAValue) -> Any:
        op = graph.AtomicOp(view.value, at, lambda old: formula(old, *elements))
        return b.scalar(view.dtype, op)

    return indexing.for_each_element(b, view, indexing.terms_of(b, view, index), values, update)


def _update(operator: str, b: Builder, target: Any, index: Any, value: Any, order: Any) -> Any:
    formula = binary_formula(operator, indexing.writable(b, target).dtype)
    return _atomically(b, target, index, [value], formula, order)


for _name, _operator in _UPDATES.items():
    builtin(f"atomic.{_name}")(partial(_update, _operator))


@builtin("atomic.exchange")
def _exchange(b: Builder, target: Any, index: Any, value: Any, order: Any) -> Any:
    return _atomically(b, target, index, [value], lambda old, new: new, order)


@builtin("atomic.load")
def _load(b: Builder, target: Any, index: Any, order: Any) -> Any:
    return _atomically(b, target, index, [], lambda old: old, order, ("relaxed", "acquire"))


@builtin("atomic.store")
def _atomic_store(b: Builder, target: Any, index: Any, value: Any, order: Any) -> None:
    _atomically(b, target, index, [value], lambda old, new: new, order, ("relaxed", "release"))


@builtin("atomic.compare_exchange")
def _compare_exchange(
    b: Builder, target: Any, index: Any, expected: Any, desired: Any, order: Any
) -> Record:
    dtype = indexing.writable(b, target).dtype
    expected = pointwise.operand(b, expected)
    is_equal, choose = binary_formula("==", dtype), widened(dtype, arith.SelectOp)

    def formula(old: SSAValue, expected: SSAValue, desired: SSAValue) -> Any:
        return choose(SSAValue.get(is_equal(old, expected)), desired, old)

    old = _atomically(b, target, index, [expected, desired], formula, order)
    return Record({"old_value": old, "success": pointwise.binary(b, "==", old, expected)})
