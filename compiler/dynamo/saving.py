"""What the forward of a training graph keeps. Pairs never are, so attention takes linear memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch._functorch import partitioners
from torch._functorch._aot_autograd.descriptors import InputMutationAOTOutput
from torch.fx import Graph, GraphModule, Node
from torch.utils._pytree import arg_tree_leaves

from .costs import decides_by_a_window, elements, is_cheap, pairs_among
from .nodes import behind, example, is_light, is_mutation, is_random, viewed
from .reassociation import reassociate


def _ancestors(nodes: Sequence[Any]) -> set[Node]:
    return set(behind(each for each in nodes if isinstance(each, Node)))


def _written_after(graph: Graph) -> set[Node]:
    """The inputs whose new values the forward returns, for torch to write."""
    outputs = graph.output_node().meta.get("desc", ())
    changed = [x.mutated_input for x in outputs if isinstance(x, InputMutationAOTOutput)]
    return {x for x in graph.find_nodes(op="placeholder") if x.meta.get("desc") in changed}


def partition(joint: GraphModule, _: Any, *, num_fwd_outputs: int, **options: Any) -> Any:
    """The forward and the backward, which repeats maps and reads the rest."""
    if partitioners.has_recomputable_ops(joint):  # Or one checkpoint would reach into the last.
        joint = partitioners.cleanup_recompute_tags(joint, is_default_partition=False)
    outputs = arg_tree_leaves(*joint.graph.output_node().args)[:num_fwd_outputs]
    reassociate(joint.graph, _ancestors(outputs))
    nodes = list(joint.graph.nodes)
    results = arg_tree_leaves(*nodes[-1].args)
    late = {x for x in nodes if x.op == "placeholder" and "tangents" in str(x.target)}
    for node in nodes:
        is_late = not late.isdisjoint(node.all_input_nodes) or partitioners._must_be_in_backward(
            node
        )
        late.update([node] * is_late)
    effects = [x for x in nodes if x not in late and x.op == "call_function" and x.is_impure()]
    inputs = [x for x in nodes if x.op == "placeholder" and x not in late]
    is_early = _ancestors([*results[:num_fwd_outputs], *effects, *inputs])
    written = {node.args[0] for node in effects if is_mutation(node)} | _written_after(joint.graph)
    pairs = pairs_among([node for node in nodes if node in is_early])
    reads: dict[Node, frozenset[Node]] = {}
    """What must be saved, to have each node of the forward."""
    for node in (each for each in nodes if each in is_early):
        own = frozenset().union(*(reads[each] for each in node.all_input_nodes))
        large = [x for x in own if x.op != "placeholder" and elements(x) >= elements(node) > 0]
        is_repeated = node in pairs or (is_cheap(node) and (is_light(node) or len(large) < 2))
        is_repeated &= not (node in pairs and decides_by_a_window(node, pairs[node]))
        is_repeated |= partitioners.must_recompute(node) and not is_random(node)
        is_repeated &= written.isdisjoint(map(viewed, node.all_input_nodes)) or is_light(node)
        is_whole = isinstance(example(node), torch.Tensor | torch.SymInt | torch.SymFloat)
        is_saved = is_whole and (not is_repeated or isinstance(example(node), torch.SymInt))
        reads[node] = frozenset([node]) if is_saved and node.op != "get_attr" else own
    backward = (
        _ancestors([*results[num_fwd_outputs:], *(x for x in late if is_mutation(x))]) - is_early
    )
    needed = [*(x for node in backward for x in node.all_input_nodes), *results[num_fwd_outputs:]]
    saved = frozenset().union(*(reads.get(node, ()) for node in needed))
    tensors = [x for x in nodes if x in saved and isinstance(example(x), torch.Tensor)]
    sizes = [x for x in nodes if x in saved and not isinstance(example(x), torch.Tensor)]
    forward, rest = partitioners._extract_fwd_bwd_modules(
        joint, tensors, sizes, num_fwd_outputs=num_fwd_outputs
    )
    return forward, partitioners.reordering_to_mimic_autograd_engine(rest)
