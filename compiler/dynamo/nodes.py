"""What kind of thing each node of an ATen graph is, and its value as a lazy tensor."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from ..dialects.recursion import reachable
from ..errors import Error
from ..frontends.lazy import storage
from ..frontends.lazy.storage import Site, Storage
from ..frontends.lazy.views import View
from ..lazy.tensor import Tensor
from .aten import TABLE
from .aten.elementwise import NUMBERS, UNSET
from .aten.table import DTYPES, Reshaped, UnsupportedError, aten, base_of, forced

_FRAME = re.compile(r'File "(.*)", line (\d+)')
_USUAL = 8
"""Stands for a size that only the data will give."""


def example(node: Node) -> Any:
    return node.meta.get("val")


def examples(node: Node) -> list[Any]:
    value = example(node)
    return list(value) if isinstance(value, tuple | list) else [value]


def hint(size: Any) -> Any:
    """Without a guard on it."""
    if not isinstance(size, torch.SymInt | torch.SymFloat | torch.SymBool):
        return size
    return _USUAL if size.node.hint is None else size.node.hint


def is_size(node: Node) -> bool:
    return node.target in NUMBERS and isinstance(example(node), int | torch.SymInt)


def is_item(node: Node) -> bool:
    return node.target is operator.getitem


def is_view(node: Node) -> bool:
    if is_item(node):
        return is_view(node.all_input_nodes[0])
    return getattr(node.target, "is_view", False) or node.target is aten._unsafe_view.default


def viewed(node: Node) -> Node:
    """The node whose memory it lies in."""
    while is_view(node):
        node = node.all_input_nodes[0]
    return node


def is_light(node: Node) -> bool:
    """Whether it moves no data, so that both torch and kopt can have it for nothing."""
    return is_view(node) or is_size(node) or node.target in UNSET


def is_mutation(node: Node) -> bool:
    return node.target is aten.copy_.default


def is_random(node: Node) -> bool:
    tags = getattr(node.target, "tags", ())
    return torch.Tag.nondeterministic_seeded in tags and node.target not in TABLE


def behind(nodes: Iterable[Node], passes: Callable[[Node], bool] = bool) -> Iterator[Node]:
    """These, and all that they need through the nodes that pass."""
    return reachable(nodes, lambda node: node.all_input_nodes if passes(node) else ())


def site_of(node: Node) -> Site | None:
    """The innermost line outside torch."""
    frames = _FRAME.findall(node.meta.get("stack_trace") or "")
    own = [each for each in frames if not each[0].startswith(torch.__path__[0])] or frames
    return (own[-1][0], int(own[-1][1])) if own else None


def in_memory(dtype: torch.dtype, shape: Any, strides: Any) -> Tensor:
    """A tensor over memory that a launch will name."""
    last = sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return Tensor._of(Storage((last + 1,), DTYPES[dtype]), View.of(tuple(shape), strides, 0))


def _as_declared(value: Any, like: Any) -> Any:
    if isinstance(like, tuple | list):
        return tuple(_as_declared(*each) for each in zip(value, like, strict=True))
    if isinstance(value, Reshaped):
        base = value.base._as(DTYPES[like.dtype])
        return value if base is value.base else Reshaped(base, value.shape)
    return value._as(DTYPES[like.dtype]) if value is not None and like is not None else None


def _parts(value: Any) -> Iterator[Tensor]:
    for each in value if type(value) is tuple else [value]:
        yield from [base_of(each)] * (each is not None)


def _point_at(site: Site, value: Any, since: int) -> None:
    pending = [node for each in _parts(value) if (node := each._defined())]
    while pending:
        if (node := pending.pop()).born > since and node.site != site:
            node.site = site
            pending += node.operands


def evaluate(node: Node, value_of: Callable[[Node], Any]) -> Any:
    arguments: Any = map_arg(node.args, value_of)
    if is_item(node):
        return arguments[0][arguments[1]]
    if is_size(node):
        return NUMBERS[node.target](*arguments)
    (formula, defers, is_placed), since = TABLE[node.target], next(storage.clock)
    first = next(each for each in examples(node) if each is not None)
    given = arguments if defers else map(forced, arguments)
    named = {name: forced(each) for name, each in map_arg(node.kwargs, value_of).items()}
    named |= {"on_gpu": first.is_cuda} if is_placed else {}
    value = _as_declared(formula(DTYPES[first.dtype], *given, **named), example(node))
    if site := site_of(node):
        _point_at(site, value, since)
    return value


def _is_plain(value: Any) -> bool:
    if not isinstance(value, torch.Tensor):
        return value is None or isinstance(value, int | float | torch.SymInt | torch.SymFloat)
    is_dense = value.layout == torch.strided and not value.is_neg() and not value.is_nested
    return is_dense and value.dtype in DTYPES and value.device.type in ("cpu", "cuda")


def _stand_in(node: Node) -> Any:
    if not isinstance(value := example(node), torch.Tensor):
        return hint(value)
    return in_memory(value.dtype, list(map(hint, value.shape)), list(map(hint, value.stride())))


def _has_its_shape(value: Any, like: Any) -> bool:
    if isinstance(like, tuple | list):
        return all(_has_its_shape(*each) for each in zip(value, like, strict=True))
    return like is None or (value is not None and value.shape == tuple(map(hint, like.shape)))


def is_supported(node: Node) -> bool:
    """By a trial of its formula."""
    values = [x for each in (node, *node.all_input_nodes) for x in examples(each)]
    devices = {x.device for x in values if isinstance(x, torch.Tensor) and (x.ndim or x.is_cuda)}
    if node.op != "call_function" or not all(map(_is_plain, values)) or len(devices) > 1:
        return False
    if is_size(node) or is_mutation(node):
        return True
    if node.target not in TABLE or not any(isinstance(x, torch.Tensor) for x in examples(node)):
        return False
    try:
        return _has_its_shape(evaluate(node, _stand_in), example(node))
    except (UnsupportedError, Error):
        return False
