"""s[i, t[i]] -> max(select(j == t[i], s[i, j], -inf)), which has the bits of all of s."""

from __future__ import annotations

from math import inf
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from ...dialects import graph
from ...dialects.graph import Access, Affine, GatherOp, Monoid, tensor_type
from ...dialects.graph.arithmetic import constant
from ..base import fresh_name
from ..sizes import Sizes
from ..windows import Window, WindowBuilder


def _along(window: Window, subscript: Affine) -> Window:
    """One subscript alone, with the axes that it has."""
    used = window._replace(subscripts=(subscript,)).used
    return Window((subscript,), {name: window.extents[name] for name in used})


class Picking(NamedTuple):
    """A gather that is as long as some axes of its source, and takes one position of each other."""

    whole: Window
    places: dict[str, Affine]
    """The position along each axis that only `whole` has."""

    @staticmethod
    def of(op: GatherOp, sizes: Sizes) -> Picking | None:
        window, taken, subscripts = Window.of(op), set(op.kept), list[Affine]()
        extents, places = dict[str, graph.Extent](), dict[str, Affine]()
        for subscript, extent in zip(window.subscripts, tensor_type(op.source).shape, strict=True):
            own = _along(window, subscript).extents
            is_new, lengths = bool(own) and extents.keys().isdisjoint(own), list(own.values())
            if is_new and (
                lengths == [extent] or sizes.product(lengths, op) >= sizes.of(extent, op)
            ):
                extents |= own
                subscripts.append(subscript)
            else:
                name = fresh_name("among", taken)
                extents[name], places[name] = extent, subscript
                subscripts.append(Affine.of(name))
        is_once = op.parent is op.source.owner.parent
        if op.padded or not (is_once and places and extents.keys() >= set(op.kept)):
            return None
        return Picking(Window(tuple(subscripts), extents), places)

    def picked(self, new: WindowBuilder, whole: SSAValue, op: GatherOp) -> SSAValue:
        def only_at(x: SSAValue, position: SSAValue, wanted: SSAValue) -> arith.SelectOp:
            return arith.SelectOp(arith.CmpiOp(position, wanted, "eq"), x, constant(-inf, x.type))

        values, window = Access(whole, self.whole.indices), Window.of(op)
        for name, subscript in self.places.items():
            positions = new.add(graph.IotaOp(self.whole.extents[name]))
            # A gather of the positions checks its range, as the one that it replaces did.
            place = _along(window, subscript).gather(positions)
            place.location = op.location
            operands = [values, Access(positions, (name,)), Access(new.add(place), place.kept)]
            values = Access(new.add(graph.MapOp(operands, values.indices, only_at)), values.indices)
        return new.add(graph.ReduceOp(Monoid.MAX, values, op.kept))
