"""A run of ATen's ops as one program of lazy tensors, which is launched on torch's memory."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import count
from math import prod
from typing import Any

import numpy as np
import torch
from torch.fx import Node

from ..compiling.jobs import Job
from ..frontends.lazy.plans import Plan
from ..frontends.lazy.storage import Storage
from ..frontends.lazy.variables import Bindings, value_of
from ..frontends.lazy.views import Shape, count_of
from ..lazy.launches import Launch, job_for
from ..lazy.tensor import Tensor
from ..runtime import arrays
from ..runtime.settings import find_target, target_settings, thread_count
from ..runtime.shortcuts import REMEMBERED_SHAPES
from ..targets import Target
from ..targets.addresses import address
from .aten.table import DTYPES, Reshaped, forced, reshaped
from .nodes import evaluate, example, hint, in_memory, is_item, is_mutation
from .sizes import Sizes

_RECORDINGS = 32
_KINDS = {ours: theirs for theirs, ours in DTYPES.items()}


def _strides_like(like: torch.Tensor, shape: Shape) -> list[Any]:
    """With the axes in memory as eager has them."""
    strides: list[Any] = [0] * len(shape)
    total: Any = 1
    for axis in sorted(range(len(shape)), key=lambda axis: (hint(like.stride(axis)), -axis)):
        is_fixed = type(stride := like.stride(axis)) is int and type(total) is int
        strides[axis] = stride if is_fixed and (stride or like.shape[axis] == 1) else total
        total = strides[axis] * shape[axis] if like.shape[axis] != 1 else total
    return strides


def _is_statistic(node: Node) -> bool:
    """Whether it is smaller than what it comes of, apart from the factors of a product."""

    def elements(each: Node) -> int:
        value = example(each)
        return prod(map(hint, value.shape)) if isinstance(value, torch.Tensor) else 0

    source = node.all_input_nodes[0] if is_item(node) else node
    return elements(node) * 16 <= max(map(elements, source.all_input_nodes), default=0) and (
        hint(example(node).shape[-1]) == 1 if example(node).ndim else True
    )


class _Recording:
    """A region's program, for the calls whose sizes fit."""

    def __init__(self, region: Region, given: Sequence[Any], target: Target) -> None:
        self.sizes = Sizes(list(map(example, region.inputs)), given)
        self.outputs: dict[Node, Any] = {}
        """For each result its shape and strides, or a size."""
        self.tensors: dict[Any, int] = {}
        """Where each storage stands among a call's inputs and results."""
        with self.sizes.noting():
            plan = self._traced(region, given)
        self.arguments = [(storage.dtype, storage.number) for storage, _ in plan.arguments]
        written = dict.fromkeys([*plan.versions, *plan.kept.values()])
        self.temporaries = [storage for storage in written if storage not in self.tensors]
        """The values that the plan puts in memory of its own accord."""
        self.tensors |= dict(zip(self.temporaries, count(len(given) + len(region.results))))
        self.places = [self.tensors.get(storage) for storage, _ in plan.arguments]
        self.launch = Launch(plan, target) if plan.steps else None
        self.job: Callable[[], Job] = partial(job_for, plan, target)

    def _traced(self, region: Region, given: Sequence[Any]) -> Plan:
        values: dict[Node, Any] = {}
        for number, (node, sizes) in enumerate(zip(region.inputs, self.sizes.lent, strict=True)):
            values[node] = sizes
            if isinstance(given[number], torch.Tensor):
                values[node] = in_memory(given[number].dtype, *sizes)
                self.tensors[values[node]._storage] = number
        places = {node: len(given) + number for number, node in enumerate(region.results)}
        for node in region.nodes:
            if not is_mutation(node):
                values[node] = evaluate(node, values.__getitem__)
            if node in places:
                values[node] = self._stored(node, values[node], places[node])
        writes = [node.args[:2] for node in region.nodes if is_mutation(node)]
        for memory, value in [(values[x], forced(values[y])._copy()) for x, y in writes]:  # pyright: ignore
            forced(memory).assign(value._as(memory.dtype))
        return Plan({storage: storage.version for storage in self.tensors})

    def _stored(self, node: Node, value: Any, place: int) -> Any:
        """What its readers are to read: a statistic stays in the pass that makes it."""
        if not isinstance(value, Tensor | Reshaped):
            self.outputs[node] = value
            return value
        self.outputs[node] = value.shape, (strides := _strides_like(example(node), value.shape))
        memory = in_memory(example(node).dtype, value.shape, strides)
        self.tensors[memory._storage] = place
        if isinstance(value, Reshaped) and memory._view.reshaped(value.base.shape):
            memory.reshape(value.base.shape).assign(value.base)
        else:
            memory.assign(forced(value))
        if _is_statistic(node):
            return value
        if isinstance(value, Reshaped) and memory._view.reshaped(value.base.shape):
            return reshaped(memory.reshape(value.base.shape), value.shape)
        return memory

    def bound(self, region: Region, bindings: Bindings, threads: int) -> Callable[..., list[Any]]:
        def maker(node: Node) -> Callable[[], Any]:
            if not isinstance(like := example(node), torch.Tensor):
                return partial(int, value_of(self.outputs[node], bindings))
            shape, strides = ([value_of(n, bindings) for n in each] for each in self.outputs[node])
            return partial(
                torch.empty_strided, shape, strides, dtype=like.dtype, device=like.device
            )

        def temporary(storage: Storage) -> Callable[[], Any]:
            length = value_of(count_of(storage.shape), bindings)
            return partial(torch.empty, length, dtype=_KINDS[storage.dtype], device=region.device)

        makers = [*map(maker, region.results), *map(temporary, self.temporaries)]
        run = self._runner(self.launch, bindings, threads) if self.launch else lambda _: None

        def call(*given: Any) -> list[Any]:
            results = [make() for make in makers]
            run((*given, *results))
            return results[: len(region.results)]

        return call

    def _runner(self, launch: Launch, bindings: Bindings, threads: int) -> Callable[[Any], None]:
        views = [view.at(bindings) for view in launch.views]
        with np.errstate(over="ignore"):
            numbers = [
                np.array([value_of(number, bindings)], dtype) if place is None else None
                for place, (dtype, number) in zip(self.places, self.arguments, strict=True)
            ]
        if not (native := launch.on_addresses(views, threads)):

            def operands(values: Sequence[Any]) -> list[Any]:
                return [
                    view.onto(number) if number is not None else _window(values[place or 0], view)
                    for view, place, number in zip(views, self.places, numbers, strict=True)
                ]

            return lambda values: launch.on_arrays(views, threads, operands(values))
        used = list(dict.fromkeys(place for place in self.places if place is not None))
        order = {place: number for number, place in enumerate(used)}
        which = np.array([len(used) if at is None else order[at] for at in self.places])
        offsets = np.array(
            [
                view.offset * dtype.itemsize if number is None else address(number)
                for view, (dtype, _), number in zip(views, self.arguments, numbers, strict=True)
            ],
            np.int64,
        )

        def run(values: Sequence[Any], kept_alive: object = numbers) -> None:
            starts = np.array([*[values[place].data_ptr() for place in used], 0], np.int64)
            native((starts[which] + offsets).tobytes())

        return run


def _window(tensor: torch.Tensor, view: Any) -> Any:
    """torch has no negative strides, so the view is cut from the tensor's flat memory."""
    length = 1 + sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
    flat = arrays.memory(
        tensor.detach().as_strided((length * bool(tensor.numel()),), (1,)), "a tensor"
    )
    if isinstance(flat, np.ndarray):
        return view.onto(flat)
    start = tensor.storage_offset() + view.offset
    return arrays.memory(tensor.detach().as_strided(view.shape, view.strides, start), "a tensor")


class Region:
    def __init__(
        self,
        inputs: list[Node],
        nodes: list[Node],
        results: list[Node],
        on_new: Callable[[Callable[[], Job], Callable[[], Any]], Any],
    ) -> None:
        """`on_new` gets each new program's job, and a function to call that builds it."""
        self.inputs, self.nodes, self.results, self._on_new = inputs, nodes, results, on_new
        kinds = [isinstance(example(node), torch.Tensor) for node in inputs]
        self._tensors = [number for number, is_tensor in enumerate(kinds) if is_tensor]
        self._numbers = [number for number, is_tensor in enumerate(kinds) if not is_tensor]
        self._varying = [
            number
            for number in self._tensors
            if any(type(size) is not int for size in example(inputs[number]).shape)
        ]
        cards = (
            x.device for x in map(example, (*inputs, *results)) if getattr(x, "is_cuda", False)
        )
        self.device = next(cards, torch.device("cpu"))
        self._recordings: list[tuple[Hashable, _Recording]] = []
        self._calls: dict[Hashable, Callable[..., list[Any]]] = {}

        def run(*given: Any) -> list[Any]:
            key = (
                (threads := thread_count()),
                (settings := target_settings()),
                *[given[number].stride() for number in self._tensors],
                *[given[number].shape for number in self._varying],
                *[given[number] for number in self._numbers],
            )
            if not (call := self._calls.get(key)):
                if len(self._calls) >= REMEMBERED_SHAPES:
                    self._calls.clear()
                call = self._calls[key] = self._call_for(given, settings, threads)
            return call(*given)

        self.run = run

    def _call_for(self, given: Sequence[Any], settings: Hashable, threads: int) -> Any:
        for own, recording in self._recordings:
            if own == settings and (bindings := recording.sizes.match(given)) is not None:
                return recording.bound(self, bindings, threads)
        target = find_target(None)
        if self.device.type == "cuda" and target.is_default:
            target = find_target("triton")
        recording = _Recording(self, given, target)
        self._recordings = [(settings, recording), *self._recordings][:_RECORDINGS]
        build = partial(recording.bound, self, {}, threads)
        return self._on_new(recording.job, build) if recording.launch else build()
