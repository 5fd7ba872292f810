"""A view of memory as operations on the whole storage's value, which a gradient can follow."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, NamedTuple

from ..frontends.lazy.variables import Size, is_one
from ..frontends.lazy.views import Shape, View, count_of, real_axes


class _Cut(NamedTuple):
    """What a view takes of one axis, and which of its own axes that is."""

    size: Size
    start: Size
    length: Size = 1
    step: int = 1
    axis: int | None = None

    @property
    def is_all(self) -> bool:
        return self.step == 1 and self.length == self.size


def _cuts_of(shape: Shape, view: View) -> list[_Cut] | None:
    strides: tuple[Any, ...] = View.whole(shape).strides
    rest, cuts = view.offset, list[_Cut]()
    for size, stride in zip(shape, strides, strict=True):
        start, rest = divmod(rest, stride) if rest and not is_one(size) else (0, rest)
        cuts.append(_Cut(size, start))
    for axis in view.varying:
        stride, length = view.strides[axis], view.shape[axis]
        own = next((n for n in real_axes(shape) if strides[n] <= abs(stride)), None)
        if own is None or cuts[own].axis is not None or stride % strides[own]:
            return None
        size, start, step = shape[own], cuts[own].start, int(stride // strides[own])
        if not 0 <= start + (length - 1) * step < size:
            return None
        cuts[own] = _Cut(size, start, length, step, axis)
    return cuts


def _cuts(shape: Shape, view: View) -> list[_Cut] | None:
    """Along the value's own axes, or else along those that the view's strides would give it."""
    if (cuts := _cuts_of(shape, view)) is not None:
        return cuts
    strides = sorted((abs(view.strides[axis]) for axis in view.varying), reverse=True)
    pairs = list[Any](pairwise([count_of(shape), *strides, 1]))
    if any(not inner or outer % inner for outer, inner in pairs):
        return None
    return _cuts_of(tuple(outer // inner for outer, inner in pairs), view)


def _positions(whole: Any, view: View) -> Any:
    rank = len(view.shape)
    terms = (whole._along(n, rank, view.shape[n]) * view.strides[n] for n in range(rank))
    return sum(terms, view.offset)


def viewed(whole: Any, view: View) -> Any:
    """What the view would show if memory held this tensor."""
    if view == whole._view:
        return whole
    if 0 in view.shape:
        return whole.flatten()[:0].reshape(view.shape)
    if (cuts := _cuts(whole.shape, view)) is None:
        return whole.flatten()[_positions(whole, view)]
    part = whole.reshape([cut.size for cut in cuts])
    for number, cut in enumerate(cuts):
        part = part if cut.is_all else part._sliced(number, cut.start, cut.length, cut.step)
    places = {cut.axis: number for number, cut in enumerate(cuts)}
    part = part._arranged(map(places.get, range(len(view.shape))))
    return part if len(view.varying) == len(real_axes(view.shape)) else part.expand(view.shape)


def updated(whole: Any, view: View, value: Any) -> Any:
    """What memory that held this tensor would hold after a write to the view."""
    if 0 in view.shape:
        return whole
    cuts = _cuts(whole.shape, view)
    if cuts is None or any(cut.step != 1 for cut in cuts):
        flat = whole.flatten()._scattered([0], [_positions(whole, view)], value, is_added=False)
        return flat.reshape(whole.shape)
    part = value._arranged(cut.axis for cut in cuts)
    margins = [(cut.start, cut.size - cut.start - cut.length) for cut in cuts]
    inside, old = part.ones_like(bool).pad(margins), whole.reshape([cut.size for cut in cuts])
    return inside.where(part.pad(margins), old).reshape(whole.shape)
