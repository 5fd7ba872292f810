"""From DTensors to what this rank holds of them, and back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from torch.distributed.tensor import DTensor, Replicate

from ...errors import BadTypeError, Error
from ...runtime import arrays
from .layouts import Layout, Split
from .spreads import Placed


def common_mesh(values: Mapping[str, Any]) -> Any:
    (first, mesh), *others = (
        (n, x.device_mesh) for n, x in values.items() if isinstance(x, DTensor)
    )
    for name, other in others:
        if other != mesh:
            raise Error(f"{name} is on {other}, but {first} is on {mesh}")
    if mesh.get_coordinate() is None:
        raise Error(f"this rank is not in the mesh of {first}")
    return mesh


def placed(value: Any, mesh: Any, name: str) -> Placed:
    """What is no DTensor counts as the same on every rank."""
    if not isinstance(value, DTensor):
        return Placed(arrays.any_memory(value, name).shape, (None,) * mesh.ndim)
    splits = tuple(Split.of(each, value.ndim, name) for each in value.placements)
    return Placed(tuple(value.shape), splits)


def held(value: Any, where: Placed, mesh: Any, name: str) -> Any:
    """Gradients flow through it."""
    if isinstance(value, arrays.Deferred):
        raise BadTypeError(f"{name} is a lazy tensor, which cannot stand beside a DTensor")
    if not isinstance(value, DTensor):
        is_plain = arrays.is_torch(value) or not where.shape
        return (
            value
            if is_plain
            else arrays.to_torch(arrays.view(value, name).copy()).to(mesh.device_type)
        )
    local, shape = value.to_local(), list(where.shape)
    for dimension, split in enumerate(where.splits):
        if split:
            layout = Layout(shape[split.axis], mesh.size(dimension), split.stripes)
            shape[split.axis] = layout.size(mesh.get_local_rank(dimension))
    if list(local.shape) != shape:
        raise Error(
            f"this rank holds {tuple(local.shape)} of {name}, but its shape {where.shape} and its "
            f"placements {value.placements} give it {tuple(shape)}"
        )
    return local.wait() if hasattr(local, "wait") else local  # pyright: ignore[reportAttributeAccessIssue]


def placements_of(where: Placed) -> tuple[Any, ...]:
    return tuple(split.placement if split else Replicate() for split in where.splits)


def joined(local: torch.Tensor, where: Placed, mesh: Any) -> DTensor:
    whole = torch.empty(where.shape, device="meta")
    return DTensor.from_local(
        local, mesh, placements_of(where), shape=whole.shape, stride=whole.stride()
    )
