"""Which nodes of an ATen graph cost less to compute again than to store."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import torch
from torch.fx import Node

from .aten import TABLE
from .aten.table import aten, prims
from .nodes import example, hint, is_light

PRODUCTS = aten.mm.default, aten.bmm.default
_MOVES = aten._to_copy, aten.cat, aten.full, aten.full_like, aten.scalar_tensor, aten.arange
_PRIMITIVES = prims.iota, prims.convert_element_type
_SHALLOW, _DWARFED, _LONG = 256, 4, 4096


def _length(size: Any) -> int:
    """A size that is left open may become long."""
    return max(hint(size), _LONG) if isinstance(size, torch.SymInt) else size


def elements(node: Node) -> int:
    value = example(node)
    return prod(map(_length, value.shape)) if isinstance(value, torch.Tensor) else 0


def is_cheap(node: Node) -> bool:
    """Whether each element takes a few steps."""
    is_pointwise = torch.Tag.pointwise in getattr(node.target, "tags", ())
    is_known = is_pointwise or getattr(node.target, "overloadpacket", None) in _MOVES + _PRIMITIVES
    return is_light(node) or (is_known and node.target in TABLE)


def pairs_among(nodes: Sequence[Node]) -> dict[Node, int]:
    """The shallow products that dwarf their factors, and the maps of those.

    Each comes with the number of pairs that it is made of.
    """
    found: dict[Node, int] = {}
    for node in nodes:
        inputs = node.all_input_nodes
        behind = [found[each] for each in inputs if each in found]
        if node.target in PRODUCTS and not behind:
            is_shallow = _length(example(inputs[0]).shape[-1]) <= _SHALLOW
            is_pairs = is_shallow and elements(node) >= _DWARFED * sum(map(elements, inputs))
        else:
            is_pairs = is_cheap(node) and bool(behind)
        if is_pairs:
            found[node] = max(behind, default=elements(node))
    return found


def decides_by_a_window(node: Node, pairs: int) -> bool:
    """Whether it compares a small part of some pairs. Alone, that part may round otherwise."""
    is_comparison = getattr(example(node), "dtype", None) is torch.bool and not is_light(node)
    return is_comparison and elements(node) * _DWARFED <= pairs
