"""All that passes between ranks, in torch's collectives."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
import torch.distributed as dist

Tensors = dict[str, torch.Tensor]
_ALIGNMENT = 8


def _bytes(tensor: torch.Tensor) -> torch.Tensor:
    """No back end takes every dtype. For a dense tensor it is a view."""
    dense = tensor.detach().resolve_neg().contiguous()
    return dense.as_strided([dense.numel()], [1]).view(torch.uint8)


def padded(size: int) -> int:
    """Of one tensor in a gather, so that the next can be read where it lies."""
    return size + -size % _ALIGNMENT


class Ranks(NamedTuple):
    """Those along one dimension of a mesh."""

    group: Any
    rank: int
    size: int

    def pass_on(
        self, blocks: Tensors, shapes: Mapping[str, Sequence[int]]
    ) -> Callable[[], Tensors]:
        """Start to send to the next rank, and to receive from the last. Gives what waits."""
        if self.size == 1:
            return lambda: blocks
        new = {name: block.new_empty(shapes[name]) for name, block in blocks.items()}
        last, following = (self.rank - 1) % self.size, (self.rank + 1) % self.size
        transfers = [
            dist.P2POp(move, _bytes(tensor), group=self.group, group_peer=peer)
            for move, tensors, peer in ((dist.isend, blocks, following), (dist.irecv, new, last))
            for tensor in tensors.values()
            if tensor.numel()
        ]
        requests = dist.batch_isend_irecv(transfers) if transfers else []

        def wait() -> Tensors:
            while requests:
                requests.pop(0).wait()
            transfers.clear()
            return {name: new.pop(name) for name in list(new)}

        return wait

    def gather(self, summary: Tensors) -> list[Tensors]:
        """Each rank's, in one message."""
        places, size = dict[str, slice](), 0
        for name, each in summary.items():
            places[name], size = slice(size, size + each.nbytes), size + padded(each.nbytes)
        if self.size == 1 or not size:
            return [summary] * self.size
        own = next(iter(summary.values())).new_zeros(size, dtype=torch.uint8)
        for name, each in summary.items():
            own[places[name]] = _bytes(each)
        rows = [torch.empty_like(own) for _ in range(self.size)]
        dist.all_gather(rows, own, self.group)
        return [
            {name: row[places[name]].view(x.dtype).view(x.shape) for name, x in summary.items()}
            for row in rows
        ]

    def total(self, term: torch.Tensor) -> torch.Tensor:
        if self.size > 1 and term.numel():
            dist.all_reduce(
                term := term.clone(memory_format=torch.contiguous_format), group=self.group
            )
        return term

    def own_total(self, terms: Sequence[torch.Tensor]) -> torch.Tensor:
        """Each rank has a term for each rank, and gets the sum of those for itself."""
        if self.size == 1 or not terms[0].numel():
            return terms[self.rank]
        total = terms[0].new_empty(terms[0].numel())
        dist.reduce_scatter(total, [x.contiguous().view(-1) for x in terms], group=self.group)
        return total.view(terms[0].shape)
