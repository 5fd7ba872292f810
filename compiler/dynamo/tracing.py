"""A piece of an ATen graph as a plan of lazy tensors, over memory that a launch will name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from math import prod
from typing import Any, NamedTuple

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from ..frontends.lazy.plans import Plan
from ..frontends.lazy.storage import Storage
from ..frontends.lazy.views import Shape
from ..lazy.tensor import Tensor
from .aten.movement import IN_PLACE
from .aten.table import Reshaped, base_of, forced, reshaped
from .nodes import evaluate, example, hint, in_memory, is_item, is_mutation
from .pieces import Piece


class Layout(NamedTuple):
    shape: Shape
    strides: Shape


def _strides_like(like: torch.Tensor, shape: Shape) -> Shape:
    """With the axes in memory as eager has them."""
    strides: list[Any] = [0] * len(shape)
    total: Any = 1
    for axis in sorted(range(len(shape)), key=lambda axis: (hint(like.stride(axis)), -axis)):
        is_fixed = type(stride := like.stride(axis)) is int and type(total) is int
        strides[axis] = stride if is_fixed and (stride or like.shape[axis] == 1) else total
        total = strides[axis] * shape[axis] if like.shape[axis] != 1 else total
    return tuple(strides)


def _is_statistic(node: Node) -> bool:
    """Whether it has one number for each row of what it comes of."""
    shape, source = example(node).shape, node.all_input_nodes[0] if is_item(node) else node
    inputs = (x for x in map(example, source.all_input_nodes) if isinstance(x, torch.Tensor))
    largest = max((prod(map(hint, each.shape)) for each in inputs), default=0)
    return 16 * prod(map(hint, shape)) <= largest and (not shape or hint(shape[-1]) == 1)


def _storage_of(value: Any) -> Storage | None:
    tensor = base_of(value)
    return tensor._storage if isinstance(tensor, Tensor) else None


class Trace:
    def __init__(self, piece: Piece, known: dict[Node, Any]) -> None:
        """`known` has a layout or a size for each input, and gets one for each result."""
        self.memories: dict[Storage, Node] = {}
        self._known, self._values, self._equal = known, dict[Node, Any](), dict[Hashable, Any]()
        self._waiting = Counter(x for node in piece.nodes for x in node.all_input_nodes)
        self._writes = {x.args[1]: x for x in piece.nodes if is_mutation(x)}
        for node in piece.inputs:
            is_tensor = isinstance(known[node], Layout)
            self._values[node] = self._memory(node) if is_tensor else known[node]
        results, writes = set(piece.results), [x for x in piece.nodes if is_mutation(x)]
        for node in (each for each in piece.nodes if not is_mutation(each)):
            self._waiting.subtract(node.all_input_nodes)
            if write := self._written_in_place(node):
                writes.remove(write)
            else:
                self._values[node] = self._evaluated(node)
            if node in results:
                self._values[node] = self._stored(node, self._values[node])
        pairs = (map_arg(write.args[:2], self._values.__getitem__) for write in writes)
        for memory, value in [(forced(x), forced(y)._copy()) for x, y in pairs]:  # pyright: ignore
            memory.assign(value._as(memory.dtype))
        self.plan = Plan({storage: storage.version for storage in self.memories})

    def _memory(self, node: Node) -> Tensor:
        tensor = in_memory(example(node).dtype, *self._known[node])
        self.memories[tensor._storage] = node
        return tensor

    def _evaluated(self, node: Node) -> Any:
        """Equal nodes share a value. A plan would not merge those that have sizes."""
        operands = map_arg((node.args, node.kwargs), lambda x: ("value", id(self._values[x])))
        if (key := (node.target, repr(operands))) not in self._equal:
            kept_alive = [self._values[each] for each in node.all_input_nodes]
            self._equal[key] = evaluate(node, self._values.__getitem__), kept_alive
        return self._equal[key][0]

    def _written_in_place(self, node: Node) -> Node | None:
        """Change only a part of an input, if that is where the node ends. Gives the write."""
        write: Any = self._writes.get(node)
        change: Callable[..., bool] | None = IN_PLACE.get(node.target)
        if not write or not change or node.args[0] is not (target := write.args[0]):
            return None
        own = _storage_of(self._values[target])
        waiting = (x for x, count in self._waiting.items() if count > (x is target))
        items: list[Any] = [self._values.get(each) for each in waiting]
        parts = (x for each in items for x in (each if type(each) in (tuple, list) else [each]))
        if own is None or own in map(_storage_of, parts):
            return None
        arguments: Any = map_arg(node.args, lambda x: forced(self._values[x]))
        if not change(*arguments, **map_arg(node.kwargs, self._values.__getitem__)):
            return None
        self._values[node] = self._values[target]._alias()
        return write

    def _stored(self, node: Node, value: Any) -> Any:
        """What its readers are to read: a statistic stays in the pass that makes it."""
        if not isinstance(value, Tensor | Reshaped):
            self._known[node] = value
            return value
        self._known[node] = Layout(value.shape, _strides_like(example(node), value.shape))
        stored = memory = self._memory(node)
        if isinstance(value, Reshaped) and memory._view.reshaped(value.base.shape):
            stored = reshaped(memory.reshape(value.base.shape).assign(value.base), value.shape)
        else:
            memory.assign(forced(value))
        return value if _is_statistic(node) else stored
