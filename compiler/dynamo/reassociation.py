"""A sum over pairs in the backward, as a sum over a product that the forward has made.

`sum_j A[i, j] (G Vᵀ)[i, j]` is `sum_e G[i, e] (A V)[i, e]`, which spares a pass over the pairs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable
from typing import Any

import torch
from torch.fx import Graph, Node
from torch.fx.experimental.symbolic_shapes import statically_known_true, sym_eq
from torch.fx.node import map_arg

from .aten.movement import SAME
from .aten.table import aten
from .costs import PRODUCTS
from .nodes import example

_RESHAPES = aten.view, aten._unsafe_view, aten.expand, *SAME
_MOST_STEPS = 64


def _is_same(a: Any, b: Any) -> bool:
    return statically_known_true(sym_eq(a, b))


def _is_alike(a: Node, b: Node) -> bool:
    """Whether they have as many matrices, of one shape."""
    x, y = example(a), example(b)
    return _is_same((x.numel(), *x.shape[-2:]), (y.numel(), *y.shape[-2:]))


def _packet(node: Node) -> Any:
    return getattr(node.target, "overloadpacket", None)


def _matrices(node: Node) -> tuple[Node, bool]:
    """What a node only regroups the matrices of, and whether it transposes them."""
    is_turned = False
    while _packet(node) in (*_RESHAPES, aten.permute, aten._to_copy):
        source, rank = node.all_input_nodes[0], example(node).ndim
        if _packet(node) is aten.permute:
            if node.args[1] != [*range(rank - 2), rank - 1, rank - 2]:
                break
            is_turned = not is_turned
        elif not _is_alike(node, source) or _rounds_down(node, source):
            break
        node = source
    return node, is_turned


def _rounds_down(node: Node, source: Node) -> bool:
    return example(source).dtype != example(node).dtype and not example(node).is_floating_point()


def _factors(product: Node) -> Counter[Hashable]:
    """Each is a number, or what `_matrices` gives."""
    found, pending = Counter[Hashable](), list[Any]([product])
    for _ in range(_MOST_STEPS):
        if not pending:
            return found
        if not isinstance(factor := pending.pop(), Node):
            found[factor] += 1
        elif not isinstance(example(factor), torch.Tensor) or not _is_alike(factor, product):
            found[factor, None] += 1
        elif (own := _matrices(factor))[0].target is aten.mul.Tensor and not own[1]:
            pending += own[0].args
        else:
            found[own] += 1
    return Counter([product])


def _add(graph: Graph, op: Any, *arguments: Any) -> Node:
    node = graph.call_function(op, arguments)
    with example(arguments[0]).fake_mode:
        node.meta["val"] = op(*map_arg(arguments, example))
    return node


def _row_sums(graph: Graph, total: Node, left: Node, right: Node) -> Node:
    """In the shape and dtype of `total`."""
    like, shape = example(total), example(total).shape
    wide = (
        _add(graph, torch.ops.prims.convert_element_type.default, x, like.dtype)
        for x in (left, right)
    )
    sums = _add(graph, aten.sum.dim_IntList, _add(graph, aten.mul.Tensor, *wide), [-1])
    return _add(graph, aten.view.default, sums, list(graph.materialize_symints(shape)))


def reassociate(graph: Graph, forward: Container[Node]) -> None:
    products = [x for x in graph.nodes if x in forward and x.target in PRODUCTS]
    sums = graph.find_nodes(op="call_function", target=aten.sum.dim_IntList)
    for total in (each for each in sums if each not in forward):
        terms: Any = total.args[0]
        if example(terms).ndim < 2 or total.args[1] not in ([-1], [example(terms).ndim - 1]):
            continue
        factors = _factors(terms)
        for factor in (x for x in factors if isinstance(x, tuple) and x[1] is False):
            if (late := factor[0]).target not in PRODUCTS or not _is_alike(late, terms):
                continue
            seed, (values, is_turned) = late.args[0], _matrices(late.args[1])
            shared = (
                x for x in products if _matrices(x.all_input_nodes[-1]) == (values, not is_turned)
            )
            rest = factors - Counter[Hashable]([factor])
            same = (x for x in shared if _is_same(example(x).shape, example(seed).shape))
            if early := next((x for x in same if _factors(x.all_input_nodes[0]) == rest), None):
                with graph.inserting_before(total):
                    total.replace_all_uses_with(_row_sums(graph, total, seed, early))
                break
