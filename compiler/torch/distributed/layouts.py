"""Which positions of an axis each rank holds, as torch's placements deal them out."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch.distributed.tensor import Placement, Shard
from torch.distributed.tensor.placement_types import _StridedShard

from ...errors import Error


class Split(NamedTuple):
    """An axis is cut into `stripes` pieces, and each rank has a run of each."""

    axis: int
    stripes: int

    @staticmethod
    def of(placement: Any, rank: int, name: str) -> Split | None:
        if isinstance(placement, _StridedShard):
            return Split(placement.dim % rank, int(placement.split_factor))
        if type(placement) is Shard:
            return Split(placement.dim % rank, 1)
        if not placement.is_replicate():
            raise Error(f"{name} is placed as {placement}: redistribute it to Shard or Replicate")
        return None

    @property
    def placement(self) -> Placement:
        is_striped = self.stripes > 1
        return (
            _StridedShard(self.axis, split_factor=self.stripes) if is_striped else Shard(self.axis)
        )


def _chunk(whole: range, count: int, number: int) -> range:
    """As `torch.chunk` cuts: the last are short, or empty."""
    size = -(-len(whole) // count)
    return whole[number * size : (number + 1) * size]


class Layout(NamedTuple):
    length: int
    ranks: int
    stripes: int

    def runs(self, rank: int) -> list[range]:
        pieces = (_chunk(range(self.length), self.stripes, n) for n in range(self.stripes))
        return [run for piece in pieces if (run := _chunk(piece, self.ranks, rank))]

    def size(self, rank: int) -> int:
        return sum(map(len, self.runs(rank)))

    def positions(self, rank: int, device: torch.device) -> torch.Tensor:
        runs = self.runs(rank) or [range(0)]
        return torch.cat([torch.arange(run.start, run.stop, device=device) for run in runs])

    def subscript(self, rank: int, device: torch.device) -> slice | torch.Tensor:
        """Where a rank's part is one run, it is a view."""
        first, *others = self.runs(rank) or [range(0)]
        return self.positions(rank, device) if others else slice(first.start, first.stop)

    def ends(self, rank: int, factor: int) -> list[tuple[int, int]]:
        return [(run.start * factor, run.stop * factor) for run in self.runs(rank)]
