"""Cutting a region where it repeats itself, so that equal layers are lowered once."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch.fx import Node

from .costs import elements, is_cheap, pairs_among
from .nodes import behind, examples, is_item, is_light, is_mutation

_DEAR_OPS, _CHEAP_OPS = 4, 128
"""A piece has so many of either, since nothing is fused across a cut."""
_NARROWED = 4
"""It computes so many times the elements that it hands on."""
_SPREAD, _MOST_REPEATED = 16, 64


class Piece(NamedTuple):
    inputs: list[Node]
    nodes: list[Node]
    results: list[Node]
    """Those of the region, and those that a later piece reads."""


def _kind(node: Node) -> Hashable:
    return node.target, *(str(x.shape) for x in examples(node) if isinstance(x, torch.Tensor))


def _longest_repeat(kinds: np.ndarray) -> tuple[int, int, int]:
    """A period, and the start and the stop of the run in which it spares the most."""
    most, best = 0, (0, 0, 0)
    for period in range(1, len(kinds) // 2 + 1):
        ends = np.flatnonzero(np.r_[True, kinds[period:] != kinds[:-period], True])
        longest = int(np.argmax(lengths := np.diff(ends) - 1))
        if (length := int(lengths[longest])) > most and length >= period:
            most, best = length, (period, int(ends[longest]), int(ends[longest]) + length + period)
    return best


class _Ops:
    """The nodes that do work, in order."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.ops = [x for x in nodes if not (is_light(x) or is_item(x) or is_mutation(x))]
        numbers: dict[Hashable, int] = {}
        self.kinds = np.array([numbers.setdefault(_kind(x), len(numbers)) for x in self.ops])
        place, last = {op: number for number, op in enumerate(self.ops)}, dict[Node, int]()
        for node in reversed(nodes):
            last[node] = max((place.get(x, last.get(x, 0)) for x in node.users), default=0)
        self.last = [last[op] for op in self.ops]
        self.sizes = [elements(op) or sum(map(elements, op.users)) for op in self.ops]

    def _handed_on(self, cut: int, period: int) -> int:
        before = range(max(cut - period, 0), cut)
        return sum(self.sizes[number] for number in before if self.last[number] >= cut)

    def cuts(self, first: int, stop: int) -> Iterator[int]:
        period, start, end = _longest_repeat(self.kinds[first:stop])
        if not period:
            return
        start, end = first + start, first + end
        dear = sum(not is_cheap(op) for op in self.ops[start : start + period])
        step = period * min(-(-_CHEAP_OPS // period), -(-_DEAR_OPS // dear) if dear else _CHEAP_OPS)
        if end - start < 2 * step:
            return
        phases = range(start + step, start + step + period)
        phase = min(phases, key=lambda cut: self._handed_on(cut, step))
        own = range(phase - step, end + 1, step)
        is_narrow = _NARROWED * self._handed_on(phase, step) <= sum(self.sizes[start:][:step])
        yield from self.cuts(first, start)
        yield from own if is_narrow and own[2:] else ()
        yield from self.cuts(end, stop)


def _repeated(nodes: Sequence[Node]) -> set[Node]:
    """What each piece computes for itself: views, pairs, and masks that spread small tensors."""
    pairs, found = pairs_among(nodes), dict[Node, int]()
    sources: dict[Node, int] = {}
    for node in nodes:
        inputs = node.all_input_nodes
        read = sum(sources.get(each, elements(each)) for each in inputs)
        sources[node] = min(read, elements(node)) if is_cheap(node) else elements(node)
        depth = max((found.get(each, 0) for each in inputs), default=0) + (not is_light(node))
        is_spread = is_cheap(node) and _SPREAD * read <= elements(node)
        if is_light(node) or ((is_spread or node in pairs) and depth <= _MOST_REPEATED):
            found[node] = depth
    return set(found)


def pieces_of(whole: Piece) -> list[Piece]:
    ops = _Ops(whole.nodes)
    edges = sorted({0, *ops.cuts(0, len(ops.ops)), len(ops.ops)})
    if len(edges) < 3:
        return [whole]
    home = {op: n for n, (a, b) in enumerate(pairwise(edges)) for op in ops.ops[a:b]}
    for node in (each for each in whole.nodes if each not in home):
        home[node] = max((home.get(each, 0) for each in node.all_input_nodes), default=0)
    repeated, pieces = _repeated(whole.nodes), list[Piece]()
    order = {node: number for number, node in enumerate((*whole.inputs, *whole.nodes))}
    wanted, writes = set(whole.results), [node for node in whole.nodes if is_mutation(node)]
    earliest = {write: home[write] for write in writes}
    for number in reversed(range(len(edges) - 1)):

        def is_inside(node: Node, number: int = number) -> bool:
            return node in repeated or home.get(node) == number

        roots = [node for node in wanted if home.get(node) == number]
        due = [write for write, at in earliest.items() if at == number]
        needed = set(
            behind([*roots, *(x for each in due for x in each.all_input_nodes)], is_inside)
        )
        # Memory is written in the last piece that reads it.
        while late := [x for x in earliest if x.args[0] in needed and x not in due]:
            due += late
            needed |= set(behind((x for each in late for x in each.all_input_nodes), is_inside))
        earliest = {write: at for write, at in earliest.items() if write not in due}
        inputs = sorted((node for node in needed if not is_inside(node)), key=order.__getitem__)
        inside = sorted([*filter(is_inside, needed), *due], key=order.__getitem__)
        pieces.append(Piece(inputs, inside, sorted(roots, key=order.__getitem__)))
        wanted |= set(inputs)
    return [piece for piece in reversed(pieces) if piece.nodes]
