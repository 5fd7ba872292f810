"""The rounds of a plan, each forward and back: a rank's own work, a gather, and a ring.

Where every rank holds a tensor whole, each holds a term of its cotangent, and their sum is that.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from math import prod
from typing import Any, NamedTuple

import torch

from ...passes.rounds import BEFORE, EARLIER, LATER
from ...runtime.parameters import Parameter
from .messages import Tensors, padded
from .stages import Geometry, Stage, add_to, dtype_of, widened

Span = tuple[int, int]
"""From one rank's part to before another's."""
Tape = dict[Any, Any]
"""What a round keeps for its backward: tensors, in lists and dicts."""


class Message(NamedTuple):
    pattern: str
    names: list[str]
    steps: int
    sent: int
    """The bytes that leave this rank in all the steps. A collective counts as a ring of ranks."""


def summed(parameter: Parameter, geometry: Geometry, laps: int) -> Message:
    """Of the terms of a cotangent: one lap for a rank's own share, and two for all of it."""
    count, size = geometry.ranks.size, _bytes(parameter, geometry, geometry.ranks.rank, least=4)
    sent = (count - 1) * size if laps == 1 else 2 * (count - 1) * size // count
    return Message("reduce-scatter" if laps == 1 else "all-reduce", [f"d{parameter.name}"], 1, sent)


def _bytes(parameter: Parameter, geometry: Geometry, owner: int, least: int = 1) -> int:
    return prod(geometry.held_shape(parameter, owner)) * max(parameter.dtype.itemsize, least)


class OwnRound:
    """It sends nothing."""

    def __init__(
        self,
        stage: Stage,
        merge: Stage | None,
        is_sum: bool,
        geometry: Geometry,
        active: Collection[str],
    ) -> None:
        self.stage, self.merge, self._is_sum = stage, merge, is_sum
        self._geometry, self._ranks = geometry, geometry.ranks
        self._summary = [each for each in stage.outputs if not each.name.endswith(BEFORE)]
        self._active = [each for each in self._summary if each.name in active and stage.wanted]

    @property
    def stages(self) -> list[Stage]:
        return [self.stage, *filter(None, [self.merge])]

    def derive(self) -> None:
        for stage in self.stages[: 1 if self._is_sum else None]:
            stage.derive()

    def forward(self, values: Mapping[str, Any], tape: Tape) -> Tensors:
        outputs, tape["held"] = self.stage.forward(self.stage.arguments(values))
        return outputs

    def backward(self, values: Mapping[str, Any], tape: Tape, cotangents: Tensors) -> Tensors:
        return self.stage.backward(self.stage.arguments(values), cotangents, tape.get("held", ()))[
            0
        ]

    def messages(self) -> list[Message]:
        return []

    def backward_messages(self) -> list[Message]:
        return []


class _MergingRound(OwnRound):
    @property
    def _merges(self) -> list[tuple[Span, Span]]:
        """Neighbours only, the earlier first, since `combine` need not commute."""
        raise NotImplementedError

    def _halves(self, earlier: Tensors, later: Tensors) -> Tensors:
        return {
            n + end: x
            for end, half in ((EARLIER, earlier), (LATER, later))
            for n, x in half.items()
        }

    def _merge_ready(
        self, summaries: dict[Span, Tensors], values: Mapping[str, Any], tape: Tape
    ) -> None:
        assert self.merge
        for earlier, later in self._merges:
            if earlier in summaries and later in summaries:
                halves = self._halves(summaries.pop(earlier), summaries.pop(later))
                summaries[earlier[0], later[1]] = self.merge.run(
                    self.merge.arguments({**values, **halves})
                )
                if self._active and not self._is_sum:
                    tape[earlier, later] = halves

    def _unmerge(
        self, values: Mapping[str, Any], tape: Tape, cotangents: dict[Span, Tensors]
    ) -> Tensors:
        """Leaves each part's cotangents, and gives those of anything else that `combine` reads."""
        assert self.merge
        others = Tensors()
        for earlier, later in reversed(self._merges):
            arguments = self.merge.arguments({**values, **tape[earlier, later]})
            found, _ = self.merge.backward(arguments, cotangents.pop((earlier[0], later[1]), {}))
            for span, end in ((earlier, EARLIER), (later, LATER)):
                half = {x.removesuffix(end): found.pop(x) for x in list(found) if x.endswith(end)}
                add_to(cotangents.setdefault(span, {}), half)
            add_to(others, found)
        return others

    def _filled(self, cotangents: Tensors) -> Tensors:
        """With zeros for those that are missing, so that all ranks send alike."""
        shape, device = self._geometry.shape, self._geometry.device
        return {
            x.name: widened(
                cotangents[x.name]
                if x.name in cotangents
                else torch.zeros(shape(x, 0), dtype=dtype_of(x), device=device)
            )
            for x in self._active
        }


class Gather(_MergingRound):
    """Each rank summarises its own part. For a scan, it also gets the summary of those before."""

    @property
    def _merges(self) -> list[tuple[Span, Span]]:
        return [((0, n), (n, n + 1)) for n in range(1, self._ranks.size)]

    def forward(self, values: Mapping[str, Any], tape: Tape) -> Tensors:
        outputs, summaries = super().forward(values, tape), dict[Span, Tensors]()
        own = {each.name: outputs[each.name] for each in self._summary}
        for rank, summary in enumerate(self._ranks.gather(own)):
            if rank and rank == self._ranks.rank:
                outputs |= {name + BEFORE: x for name, x in summaries[0, rank].items()}
            summaries[rank, rank + 1] = summary
            self._merge_ready(summaries, values, tape)
        return outputs | summaries[0, self._ranks.size]

    def backward(self, values: Mapping[str, Any], tape: Tape, cotangents: Tensors) -> Tensors:
        rank, count, gradients = self._ranks.rank, self._ranks.size, Tensors()
        names = [each.name for each in self._active]
        whole = {x: cotangents[x] for x in names if x in cotangents}
        before = {x: cotangents[x + BEFORE] for x in names if x + BEFORE in cotangents}
        if not whole and not before:
            return {}
        if self._is_sum:
            own = {name: self._ranks.total(x) for name, x in self._filled(whole).items()}
        else:
            spans = {(0, count): whole, (0, rank): before}
            gradients = self._unmerge(values, tape, spans)
            terms = [self._filled(spans.get((n, n + 1), {})) for n in range(count)]
            own = {name: self._ranks.own_total([each[name] for each in terms]) for name in names}
        add_to(gradients, super().backward(values, tape, own))
        return gradients

    def messages(self) -> list[Message]:
        size = sum(padded(_bytes(each, self._geometry, 0)) for each in self._summary)
        names = [each.name for each in self._summary]
        return [Message("all-gather", names, 1, (self._ranks.size - 1) * size)]

    def backward_messages(self) -> list[Message]:
        return [summed(each, self._geometry, 2 if self._is_sum else 1) for each in self._active]


class Ring(_MergingRound):
    """A rank keeps its rows, and each part of the reduced axis visits it."""

    @property
    def _owners(self) -> list[int]:
        return [(self._ranks.rank - step) % self._ranks.size for step in range(self._ranks.size)]

    @property
    def _merges(self) -> list[tuple[Span, Span]]:
        edge, count = self._ranks.rank + 1, self._ranks.size
        found = [
            ((n - 1, n), (n, end))
            for start, end in ((0, edge), (edge, count))
            for n in range(end - 1, start, -1)
        ]
        return found + [((0, edge), (edge, count))] * (edge < count)

    def _pass_on(self, blocks: Tensors, owner: int) -> Any:
        following, travellers = (owner - 1) % self._ranks.size, self.stage.travellers
        shapes = {name: self._geometry.held_shape(travellers[name], following) for name in blocks}
        return self._ranks.pass_on(blocks, shapes)

    def _visits(self, values: Mapping[str, Any]) -> Iterator[tuple[int, list[Any]]]:
        """The next blocks are on their way while the caller works on these."""
        blocks, owners = {name: values[name] for name in self.stage.travellers}, self._owners
        for owner in owners:
            arrival = self._pass_on(blocks, owner) if owner != owners[-1] else dict
            yield owner, self.stage.arguments(values, owner, blocks)
            blocks = arrival()

    def forward(self, values: Mapping[str, Any], tape: Tape) -> Tensors:
        summaries: dict[Span, Tensors] = {}
        for owner, arguments in self._visits(values):
            summaries[owner, owner + 1] = self.stage.run(arguments)
            del arguments
            self._merge_ready(summaries, values, tape)
        return summaries[0, self._ranks.size]

    def backward(self, values: Mapping[str, Any], tape: Tape, cotangents: Tensors) -> Tensors:
        """A block's gradient follows it one step behind, and its last step takes it home."""
        whole = {x.name: cotangents[x.name] for x in self._active if x.name in cotangents}
        if not whole:
            return {}
        spans = {(0, self._ranks.size): whole}
        gradients, arrival = {} if self._is_sum else self._unmerge(values, tape, spans), dict
        for owner, arguments in self._visits(values):
            seeds = whole if self._is_sum else self._filled(spans.pop((owner, owner + 1)))
            own, visiting = self.stage.backward(arguments, seeds, visitor=owner)
            add_to(gradients, own)
            add_to(visiting, arrival())
            arrival = self._pass_on({name: widened(x) for name, x in visiting.items()}, owner)
            del arguments, own, visiting
        add_to(gradients, arrival())
        return gradients

    def messages(self) -> list[Message]:
        owners, travellers = self._owners[:-1], self.stage.travellers
        sent = sum(_bytes(x, self._geometry, n) for x in travellers.values() for n in owners)
        return [Message("ring", list(travellers), len(owners), sent)] if travellers else []

    def backward_messages(self) -> list[Message]:
        if not self._active:
            return []
        wanted = {self.stage.inputs[number].name for number in self.stage.wanted}
        followers = [x for name, x in self.stage.travellers.items() if name in wanted]
        sent = sum(_bytes(x, self._geometry, n, least=4) for x in followers for n in self._owners)
        back = Message("ring", [f"d{x.name}" for x in followers], self._ranks.size, sent)
        return self.messages() + [back] * bool(followers)


ROUNDS = {"own": OwnRound, "gather": Gather, "scan": Gather, "ring": Ring}
