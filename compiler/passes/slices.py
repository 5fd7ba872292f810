"""Requests for slices of an op's results, and which of them one evaluation can serve."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic

from xdsl.ir import OpResult, SSAValue

from ..dialects.graph import FoldOp, IndexedOp
from ..dialects.graph.indexed import Axis


@dataclass
class Evaluation(Generic[Axis]):
    """One computation of an op: a slice for each result index, and the requests that it serves."""

    op: IndexedOp
    axes: dict[str, Axis] = field(default_factory=dict)
    requests: list[int] = field(default_factory=list)
    asked: set[int] = field(default_factory=set)

    @property
    def results(self) -> list[int]:
        """The numbers of the results that have to be computed."""
        return self.op.with_dependencies(self.asked) if isinstance(self.op, FoldOp) else [0]


def merge_requests(
    op: IndexedOp, requests: Iterable[tuple[SSAValue, Sequence[Axis]]]
) -> list[Evaluation[Axis]]:
    evaluations: list[Evaluation[Axis]] = []
    for number, (value, axes) in enumerate(requests):
        assert isinstance(value, OpResult)
        bound = op.bind(value, axes)
        for evaluation in evaluations:
            if all(evaluation.axes.get(index, axis) is axis for index, axis in bound.items()):
                break
        else:
            evaluations.append(evaluation := Evaluation[Axis](op))
        evaluation.axes.update(bound)
        evaluation.requests.append(number)
        evaluation.asked.add(value.index)
    return evaluations
