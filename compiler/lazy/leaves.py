"""What a jitted call must know of gradients. A leaf's `grad` is like one more argument."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

from ..frontends.lazy.history import Leaf
from ..frontends.lazy.storage import Storage
from .tensor import Tensor


def role_of(tensor: Tensor) -> Hashable:
    """Equal for tensors that take the same part in gradients."""
    storage = tensor._storage
    if not (storage.history or storage.leaf):
        return tensor._is_detached
    leaf = storage.leaf and (storage.leaf.shape, storage.leaf.is_frozen)
    return tensor._is_detached, leaf, type(storage.history), storage.has_graph


class Leaves:
    def __init__(
        self, tensors: Iterable[Tensor], arguments: Mapping[Storage, int], captured: set[Storage]
    ) -> None:
        """Those among the tensors that a call can get at."""
        self.all: list[Leaf] = list(
            dict.fromkeys(leaf for tensor in tensors if (leaf := tensor._storage.leaf))
        )
        slots, self.labels = dict(arguments), list[Hashable]()
        for grad in (leaf.grad for leaf in self.all):
            if grad is None:
                self.labels.append(None)
                continue
            storage = grad._storage
            slot = slots.setdefault(storage, len(slots))
            layout = grad._view.at({}), storage.size
            alias = storage if storage in captured else None
            self.labels.append((type(grad), slot, layout, alias, role_of(grad)))
        self.storages = list(slots)
        """The arguments', and then the gradients'."""
