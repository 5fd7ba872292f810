"""Placements for DTensors that kernels take, beside torch's `Shard` and `Replicate`."""

from __future__ import annotations

from numbers import Integral
from typing import Any

from .errors import Error, is_positive_integer
from .torch.distributed.layouts import Split

__all__ = ["striped"]


def striped(dim: int, stripes: int = 32) -> Any:
    """Cuts an axis into `stripes` pieces, and gives each rank a run of every piece.

    Under a causal mask the ranks then have nearly equal work.
    """
    if not isinstance(dim, Integral) or dim < 0:
        raise Error(f"dim must be an axis counted from 0, not {dim!r}")
    if not is_positive_integer(stripes):
        raise Error(f"stripes must be a positive integer, not {stripes!r}")
    return Split(int(dim), int(stripes)).placement
