"""What the forward of a training graph keeps. Pairs never are, so attention takes linear memory."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import torch
from torch._functorch import partitioners
from torch.fx import GraphModule, Node
from torch.utils._pytree import arg_tree_leaves

from .aten import TABLE
from .aten.table import aten
from .nodes import example, hint, is_light, is_mutation

_PRODUCTS = aten.mm.default, aten.bmm.default
_SHALLOW, _DWARFED, _LONG = 256, 4, 4096


def _length(size: Any) -> int:
    """A size that is left open may become long."""
    return max(hint(size), _LONG) if isinstance(size, torch.SymInt) else size


def _elements(node: Node) -> int:
    value = example(node)
    return prod(map(_length, value.shape)) if isinstance(value, torch.Tensor) else 0


def _is_cheap(node: Node) -> bool:
    """Whether each element takes a few steps."""
    is_pointwise = torch.Tag.pointwise in getattr(node.target, "tags", ())
    moves = (aten._to_copy, aten.cat, aten.full, aten.full_like, aten.scalar_tensor, aten.arange)
    is_known = is_pointwise or getattr(node.target, "overloadpacket", None) in moves
    return is_light(node) or (is_known and node.target in TABLE)


def _pairs(forward: Sequence[Node]) -> set[Node]:
    found: set[Node] = set()
    for node in forward:
        inputs = node.all_input_nodes
        if node.target in _PRODUCTS and found.isdisjoint(inputs):
            is_shallow = _length(example(inputs[0]).shape[-1]) <= _SHALLOW
            is_pairs = is_shallow and _elements(node) >= _DWARFED * sum(map(_elements, inputs))
        else:
            is_pairs = _is_cheap(node) and not found.isdisjoint(inputs)
        found.update([node] * is_pairs)
    return found


def _ancestors(nodes: Sequence[Any]) -> set[Node]:
    found = {each for each in nodes if isinstance(each, Node)}
    for node in (pending := list(found)):
        pending += (new := set(node.all_input_nodes) - found)
        found |= new
    return found


def partition(joint: GraphModule, _: Any, *, num_fwd_outputs: int, **options: Any) -> Any:
    """The forward and the backward, which repeats maps and reads the rest."""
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
    written = {node.args[0] for node in effects if is_mutation(node)}
    pairs = _pairs([node for node in nodes if node in is_early])
    reads: dict[Node, frozenset[Node]] = {}
    """What must be saved, to have each node of the forward."""
    for node in (each for each in nodes if each in is_early):
        own = frozenset().union(*(reads[each] for each in node.all_input_nodes))
        large = [x for x in own if x.op != "placeholder" and _elements(x) >= _elements(node) > 0]
        is_repeated = node in pairs or (_is_cheap(node) and (is_light(node) or len(large) < 2))
        is_repeated &= written.isdisjoint(node.all_input_nodes) or is_light(node)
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
    return partitioners._extract_fwd_bwd_modules(
        joint, tensors, sizes, num_fwd_outputs=num_fwd_outputs
    )
