"""A call whose arguments are split over a mesh, as a `Rule` on what this rank holds of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_flatten, tree_unflatten

from ...errors import Error
from ...passes.rounds import EARLIER, LATER
from ...runtime.arrays import Shape
from ...runtime.parameters import Slot, SlotSizes
from ...runtime.rounds import Course, Distribution
from ...runtime.shapes import Extent
from ...runtime.signatures import Printed
from .layouts import Layout, Split
from .messages import Ranks, Tensors
from .rounds import ROUNDS, Message, OwnRound, Tape, summed
from .stages import Geometry, Stage, add_to, widened

_UNSERVED = "this split cannot be served"


class Placed(NamedTuple):
    """A tensor's whole shape, and its split along each dimension of the mesh."""

    shape: Shape
    splits: tuple[Split | None, ...]


Planner = Callable[..., Distribution]
"""Takes a function or None for the kernel's, its split axes, and its wanted and given arguments."""


class Spread:
    """Parameters go by their numbers. It takes those that are given, and gives those written.

    It sees to one dimension of the mesh. If more are split, it sends nothing along its own, and its
    one function is a `Spread` over the others.
    """

    kept: Sequence[int] = ()
    needs_forward = True

    def __init__(
        self,
        plan: Planner,
        load: Callable[[Printed], Any],
        mesh: Any,
        given: Mapping[int, Placed],
        wanted: tuple[int, ...],
        function: Printed | None = None,
    ) -> None:
        self._mesh, self._given, self._load = mesh, given, load
        self.wanted = tuple(map(list(given).index, wanted))
        dimensions = [n for n in range(mesh.ndim) if any(x.splits[n] for x in given.values())]
        for self._dimension in dimensions or [0]:
            splits = {n: split for n, x in given.items() if (split := x.splits[self._dimension])}
            self._plan = plan(
                function, tuple((n, x.axis) for n, x in splits.items()), wanted, tuple(given)
            )
            if not dimensions[1:] or not self._plan.course.rounds:
                break
        else:
            problem = "it needs messages along several dimensions of the mesh, and kopt takes one"
            raise Error(f"{_UNSERVED}: {problem}", self._plan.signature.location)
        self.slots = Slot.all_of(self._plan.signature)
        self.interface = [slot.parameter for slot in self.slots]
        self._geometry = self._measure(splits)  # pyright: ignore[reportPossiblyUnboundVariable]
        self._rounds = self._rounds_of(self._plan.course, self._plan.active)
        self._shortcut = self._plan.shortcut and self._rounds_of(self._plan.shortcut, ())
        self._inner = self._spread_further(plan) if dimensions[1:] else None
        self._layout: Any = None
        for each in self._rounds:
            each.derive()

    def _measure(self, splits: Mapping[int, Split]) -> Geometry:
        plan, mesh, where = self._plan, self._mesh, self._plan.signature.location
        bound = SlotSizes((self.slots[n], each.shape) for n, each in self._given.items())
        sizes: dict[Extent, int] = {
            extent: size
            for slot, extents in zip(self.slots, plan.extents, strict=True)
            for extent, size in zip(extents, bound.shape_of(slot), strict=True)
        }
        ranks = Ranks(None, 0, 1)
        if splits:
            along = self._dimension
            ranks = Ranks(mesh.get_group(along), mesh.get_local_rank(along), mesh.size(along))
        stripes: dict[Extent, int] = {}
        for number, split in splits.items():
            if stripes.setdefault(plan.extents[number][split.axis], split.stripes) != split.stripes:
                problem = f"{plan.names[number]} is in other stripes than an input before it"
                raise Error(f"{_UNSERVED}: {problem}", where)
        layouts, usual = dict[Extent, Layout](), next(iter(stripes.values()), 1)
        for extent, _ in plan.symbols.values():
            if isinstance(extent, str) and extent not in sizes:
                raise Error(f"{_UNSERVED}: no argument's shape gives the length of {extent}", where)
            layouts[extent] = Layout(
                int(sizes.get(extent, extent)), ranks.size, stripes.get(extent, usual)
            )
        for extent, location in plan.in_order:
            if layouts[extent].stripes > 1:
                problem = (
                    "this takes the positions in their order, so it needs Shard, and not stripes"
                )
                raise Error(f"{_UNSERVED}: {problem}", location or where)
        for loop, axis, step, per in plan.paces:
            if any(
                layouts[loop].ends(n, step) != layouts[axis].ends(n, per) for n in range(ranks.size)
            ):
                lengths = f"{layouts[loop].length} steps and an axis of {layouts[axis].length}"
                raise Error(
                    f"{_UNSERVED}: a loop of {lengths} are not cut at the same places", where
                )
        axes = {plan.names[number]: split.axis for number, split in splits.items()}
        return Geometry(ranks, torch.device(mesh.device_type), sizes, plan.symbols, layouts, axes)

    def _stage(self, function: Printed, active: Sequence[str]) -> Stage:
        stage = Stage(self._load(function), self._geometry, active)
        for each in stage.outputs:
            own = (n for n, extent in enumerate(each.shape) if extent in self._plan.symbols)
            self._geometry.axes.update(
                (each.name + end, n) for n in own for end in ("", EARLIER, LATER)
            )
        return stage

    def _rounds_of(self, course: Course, active: Sequence[str]) -> list[OwnRound]:
        stage = partial(self._stage, active=active)
        return [
            ROUNDS[kind](stage(own), merge and stage(merge), is_sum, self._geometry, active)
            for kind, own, merge, is_sum in [*course.rounds, ("own", course.finish, None, True)]
        ]

    def _spread_further(self, plan: Planner) -> Spread:
        stage, geometry = self._rounds[-1].stage, self._geometry
        others = {self._plan.names[n]: each.splits for n, each in self._given.items()}
        given: dict[int, Placed] = {}
        for number, each in enumerate(stage.inputs):
            splits = list[Split | None](others.get(each.name) or [None] * self._mesh.ndim)
            splits[self._dimension] = None
            if any(split and each.shape[split.axis] in geometry.symbols for split in splits):
                problem = f"an axis of {each.name} is split along two dimensions of the mesh"
                raise Error(f"{_UNSERVED}: {problem}", self._plan.signature.location)
            given[number] = Placed(geometry.shape(each, 0), tuple(splits))
        stage.kernel = Spread(
            plan, self._load, self._mesh, given, stage.wanted, self._plan.course.finish
        )
        return stage.kernel

    @property
    def results(self) -> list[Placed]:
        outputs, geometry = self._rounds[-1].stage.outputs, self._geometry
        inner = self._inner.results if self._inner else None
        found: dict[str, Placed] = {}
        for number, each in enumerate(outputs):
            splits = list(inner[number].splits if inner else [None] * self._mesh.ndim)
            shape = list(geometry.shape(each, 0))
            for axis, extent in enumerate(each.shape):
                if part := geometry.part(extent, 0):
                    splits[self._dimension], shape[axis] = (
                        Split(axis, part[0].stripes),
                        part[0].length,
                    )
            found[each.name] = Placed(tuple(shape), tuple(splits))
        return [found[name] for name in self._plan.results]

    def _named(self, inputs: Sequence[Any]) -> dict[str, Any]:
        return {self._plan.names[n]: x for n, x in zip(self._given, inputs, strict=True)}

    def run(self, *inputs: Any) -> tuple[Any, ...]:
        return tuple(self.forward(inputs)[0])

    def _rule(self, *_: Any) -> Spread:
        return self

    def forward(self, inputs: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        values, made = self._named(inputs), Tensors()
        tapes = [Tape() for _ in self._shortcut or self._rounds]
        for each, tape in zip(self._shortcut or self._rounds, tapes, strict=True):
            made |= each.forward(values | made, tape)
        outputs = [made.pop(name) for name in self._plan.results]
        read = {x.name for each in self._rounds for stage in each.stages for x in stage.inputs}
        kept = {name: x for name, x in made.items() if name in read}
        saved, self._layout = tree_flatten(
            (kept, [{}] * len(self._rounds) if self._shortcut else tapes)
        )
        return outputs, saved

    def backward(
        self, inputs: Sequence[Any], held: Sequence[Any], cotangents: Sequence[Any]
    ) -> Sequence[Any]:
        (kept, tapes), geometry = tree_unflatten(held, self._layout), self._geometry
        values, totals = self._named(inputs) | kept, Tensors()
        for name, cotangent in zip(self._plan.results, cotangents, strict=True):
            if cotangent is not None:
                is_own = name in geometry.axes or not geometry.ranks.rank
                totals[name] = cotangent if is_own else torch.zeros_like(cotangent)
        for each, tape in zip(self._rounds[::-1], tapes[::-1], strict=True):
            seeds = {x.name: totals.pop(x.name) for x in each.stage.outputs if x.name in totals}
            add_to(totals, each.backward(values, tape, seeds))
        gradients: list[torch.Tensor] = []
        for name, value in (list(values.items())[number] for number in self.wanted):
            total = totals.pop(name) if name in totals else torch.zeros_like(value)
            total = total if name in geometry.axes else geometry.ranks.total(widened(total))
            gradients.append(total.to(value.dtype))
        return gradients

    def messages(self) -> tuple[list[Message], list[Message]]:
        """Those of the call, and of its backward."""
        forward, backward = self._inner.messages() if self._inner else ([], [])
        forward += [x for each in self._shortcut or self._rounds for x in each.messages()]
        backward += [x for each in self._rounds[::-1] for x in each.backward_messages()]
        for number in (list(self._given)[place] for place in self.wanted):
            if self._plan.names[number] not in self._geometry.axes:
                whole = self.interface[number]
                whole = type(whole)(whole.name, "in", whole.dtype, self._given[number].shape)
                backward.append(summed(whole, self._geometry, 2))
        return [x for x in forward if x.sent], [x for x in backward if x.sent]

    def calls(self) -> Iterator[tuple[Any, list[Any]]]:
        """Each function of the forward, with arguments of the sizes that this rank's part gives."""
        if self._inner:
            yield from self._inner.calls()
            return
        for each in self._shortcut or self._rounds:
            yield from ((stage.kernel, stage.blanks()) for stage in each.stages)
