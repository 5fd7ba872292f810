"""Cutting a graph into regions for kopt, with what it lacks left to torch between them."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from .nodes import (
    behind,
    example,
    is_item,
    is_light,
    is_mutation,
    is_random,
    is_size,
    is_supported,
    is_view,
    viewed,
)
from .pieces import Piece
from .regions import Region


class Stages:
    """torch has the even stages, and kopt the odd ones. A light node is repeated in each."""

    def __init__(self, module: GraphModule) -> None:
        self.module, self.nodes = module, list(module.graph.nodes)
        self.ours: set[Node] = set()
        self.stage: dict[Node, int] = {}
        latest = 0
        for node in self.nodes:
            inputs = node.all_input_nodes
            if inputs[0] in self.ours if is_item(node) else is_supported(node):
                self.ours.add(node)
            after = max((self.stage[each] for each in inputs), default=0)
            if node in self.ours and (is_light(node) or is_item(node)):
                self.stage[node] = after
            elif node in self.ours:
                self.stage[node] = after | 1
            else:
                is_op = node.op == "call_function" and not is_item(node)
                self.stage[node] = max(after + after % 2, latest if is_op else 0)
                latest = self.stage[node] if is_op else latest
        last = max((self.stage[x] for x in self.nodes if x.op != "output"), default=0) | 1
        # A region cannot tell that a view of torch's shares memory, so such a write follows it.
        shared = {viewed(x) for x in self.nodes if is_view(x) and x not in self.ours}
        for node in filter(is_mutation, self.nodes):
            self.stage[node] = last + (2 * (node.args[0] in shared) if node in self.ours else 3)

    @property
    def lacking(self) -> list[str]:
        """The ops that compute in torch. Random numbers are drawn there so as to be eager's."""
        theirs = (x for x in self.nodes if x.op == "call_function" and x not in self.ours)
        computing = (x for x in theirs if not (is_item(x) or is_view(x) or is_random(x)))
        tensors = (x for x in computing if any(map(_has_tensors, (x, *x.all_input_nodes))))
        return sorted({str(node.target) for node in tensors if not _only_checks(node)})

    def _is_repeatable(self, node: Node) -> bool:
        """By torch. The size of a tensor inside a region is not worth storing that tensor for."""
        return node in self.ours and is_light(node) and not (is_size(node) and self.stage[node] % 2)

    def _region(self, stage: int, results: list[Node]) -> Piece:
        def is_inside(node: Node) -> bool:
            return node in self.ours and (is_light(node) or self.stage[node] == stage)

        writes = [
            x for x in self.nodes if is_mutation(x) and x in self.ours and self.stage[x] == stage
        ]
        needed = set(behind([*results, *writes], is_inside))
        inputs = [node for node in self.nodes if node in needed and not is_inside(node)]
        inside = [node for node in self.nodes if node in needed and is_inside(node)]
        return Piece(inputs, inside, results)

    def regions(self, **options: Any) -> dict[int, Region]:
        results: dict[int, dict[Node, None]] = defaultdict(dict)

        def ask(nodes: Iterable[Node]) -> None:
            for node in behind(nodes, self._is_repeatable):
                if node in self.ours and not self._is_repeatable(node) and not is_mutation(node):
                    results[self.stage[node]][node] = None

        ask(x for node in self.nodes if node not in self.ours for x in node.all_input_nodes)
        regions: dict[int, Region] = {}
        for stage in range(max(self.stage.values()) | 1, 0, -2):
            if (whole := self._region(stage, list(results[stage]))).nodes:
                regions[stage] = Region(whole, **options)
                ask(whole.inputs)
        return regions

    def joined(self, regions: dict[int, Region]) -> GraphModule:
        """The graph that calls them."""
        graph, values = Graph(), dict[Node, Node]()

        def value_of(node: Node) -> Node:
            if is_mutation(node) and node in self.ours:
                return value_of(node.all_input_nodes[0])
            if node not in values:
                values[node] = graph.node_copy(node, value_of)
            return values[node]

        *theirs, end = (node for node in self.nodes if node not in self.ours)
        for stage in range(max(self.stage.values()) + 1):
            for node in (each for each in theirs if self.stage[each] == stage):
                value_of(node)
            if region := regions.get(stage):
                call = graph.call_function(region.run, tuple(map(value_of, region.inputs)))
                for number, node in enumerate(region.results):
                    values[node] = graph.call_function(operator.getitem, (call, number))
        value_of(end)
        return GraphModule(self.module, graph)


def _has_tensors(node: Node) -> bool:
    return isinstance(example(node), torch.Tensor | tuple | list)


def _only_checks(node: Node) -> bool:
    return str(node.target).startswith(("aten._assert", "aten.sym_"))
