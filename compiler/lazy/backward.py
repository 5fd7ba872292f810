"""From a history to the gradients of its leaves. The `gradient` pass takes the derivatives.

A call to a kernel is a program of its own, so a history is differentiated in stages between calls.
"""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..dialects.recursion import reachable
from ..errors import Error
from ..frontends.lazy.history import History, Leaf
from ..frontends.lazy.storage import Gradient, Node, Storage, caller, locate_site
from .pullbacks import Output, Pullback
from .realize import realize
from .tracing import forbid_replay, tracing

_RELEASED = (
    "this gradient can no longer be computed: since its value was, a tensor with requires_grad has "
    "been written, or a jitted call has used the graph up. Compute the value again, and detach "
    "what is carried from step to step"
)


def _operands(history: History) -> list[History]:
    return [each for each in history.operands if isinstance(each, History)]


def _ancestors(
    roots: Iterable[History], is_end: Callable[[History], bool] = lambda _: False
) -> list[History]:
    """Each after its operands."""
    found = reachable(roots, lambda history: () if is_end(history) else _operands(history))
    return sorted(found, key=lambda each: each.born)


def _remade(history: History, nodes: Mapping[History, Node]) -> Node:
    """No tensor has it, so it never becomes a read, which would cut the gradient."""
    operands = [nodes[x] if isinstance(x, History) else x for x in history.operands]
    node = Node(history.kind, history.detail, history.dtype, history.shape, operands, history.sizes)
    node.site, node.born = history.site, history.born
    return node


def _value(source: History) -> Node:
    node = source.operands[0]
    assert isinstance(node, Node)
    return node


class Backward:
    """The cotangents are tensors, which wait like any other."""

    def __init__(self, root: History, kind: Any) -> None:
        self._root, self._kind = root, kind
        self.histories = _ancestors([root])
        if any(each.is_released for each in self.histories):
            raise Error(_RELEASED, locate_site(caller()))
        if (trace := tracing.get()) and self.histories[0].born < trace.began:
            forbid_replay()
        origins = {each.origin: each for each in self.histories if each.origin}
        self.leaves = [each for each in origins if isinstance(each, Leaf)]
        self._calls = {x.call: history for x, history in origins.items() if isinstance(x, Output)}
        self._births = [history.born for history in self._calls.values()]
        self._cotangents: dict[Any, Any] = {}
        """By history, or by its origin if it has one."""
        self.value: Node | None = None
        """The root's, as the backward computes it on the way."""
        # A loop that asks for no value must not make one function of all its steps.
        waiting = [_value(origins[leaf]).detail.storage for leaf in self.leaves]
        realize([*waiting, *(x.grad._storage for x in self.leaves if x.grad is not None)])

    def _stage_of(self, history: History) -> int:
        return bisect(self._births, history.born)

    def _add(self, history: History, cotangent: Any) -> None:
        key = history.origin or history
        earlier = self._cotangents.get(key)
        self._cotangents[key] = cotangent if earlier is None else earlier + cotangent

    def _crossing(self) -> dict[History, Node]:
        """The values that later stages read, from one run of the forward and not one for each."""
        crossing = dict.fromkeys(
            operand
            for history in self.histories
            for operand in (() if history.origin else _operands(history))
            if not operand.origin and self._stage_of(operand) < self._stage_of(history)
        )
        nodes: dict[History, Node] = {}
        for history in _ancestors(crossing, lambda each: bool(each.origin)):
            nodes[history] = _value(history) if history.origin else _remade(history, nodes)
        realize([Storage(x.shape, x.dtype).define(nodes[x]) for x in crossing])
        return {history: nodes[history] for history in crossing}

    def _differentiate(self, roots: list[History], crossing: Mapping[History, Node]) -> None:
        stage = self._stage_of(roots[0])

        def is_variable(history: History) -> bool:
            return bool(history.origin) or self._stage_of(history) < stage

        nodes, held = dict[History, Node](), dict[Node, None]()
        variables: dict[Any, tuple[History, Node]] = {}
        for history in _ancestors(roots, is_variable):
            if not is_variable(history):
                nodes[history] = _remade(history, nodes)
                held |= dict.fromkeys(x for x in history.operands if isinstance(x, Node))
                continue
            value = _value(history) if history.origin else crossing[history]
            # Reads of one leaf are one step. Those of shared memory each have their own copy.
            is_leaf = isinstance(history.origin, Leaf)
            if (key := value.detail.storage if is_leaf else history) not in variables:
                variables[key] = history, value.copy("leaf" if is_leaf else len(variables))
            nodes[history] = variables[key][1]
        seeds = [self._cotangents.pop(root)._read() for root in roots]
        gradient = Gradient(
            [nodes[root] for root in roots],
            seeds,
            [node for _, node in variables.values()],
            [x for x in held if x.operands and x.dtype.kind not in "biu"],
        )
        for number, (history, _) in enumerate(variables.values(), len(roots)):
            self._add(history, self._kind._computed(gradient.result(number)))
        if self._root in roots:
            self.value = gradient.result(roots.index(self._root)).track(self._root)

    def gradients(self, seed: Any) -> dict[Leaf, Any]:
        self._add(self._root, seed)
        crossing, stages = self._crossing(), defaultdict[int, list[History]](list)
        for history in self.histories:
            stages[self._stage_of(history)].append(history)
        calls: list[Pullback | None] = [None, *self._calls]
        for stage, call in reversed(list(enumerate(calls))):
            if roots := [each for each in stages[stage] if each in self._cotangents]:
                self._differentiate(roots, crossing)
            if call:
                cotangents = [self._cotangents.pop(each, None) for each in call.outputs]
                for history, gradient in call.gradients(self._calls[call], cotangents):
                    self._add(history, gradient)
        return {leaf: self._cotangents[leaf] for leaf in self.leaves if not leaf.is_frozen}
