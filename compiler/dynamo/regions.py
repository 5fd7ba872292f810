"""A run of ATen's ops as programs of lazy tensors, which are launched on torch's memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.fx import Node

from ..compiling.jobs import Job
from ..frontends.lazy.plans import Plan
from ..frontends.lazy.storage import Storage
from ..frontends.lazy.variables import Bindings, value_of
from ..frontends.lazy.views import View, count_of
from ..lazy.launches import Launch, in_one_call, job_for
from ..runtime import arrays
from ..runtime.settings import find_target, target_for, target_settings, thread_count
from ..runtime.shortcuts import REMEMBERED_SHAPES
from ..targets import Target
from ..targets.addresses import address
from .aten.table import DTYPES
from .nodes import example
from .pieces import Piece, pieces_of
from .sizes import Sizes
from .tracing import Layout, Trace

_RECORDINGS = 32
_KINDS = {ours: theirs for theirs, ours in DTYPES.items()}


class _Argument(NamedTuple):
    dtype: np.dtype
    place: int | None
    """Where its tensor stands among a call's inputs, results and temporaries."""
    number: Any


class _Recording:
    """A region's programs, for the calls whose sizes fit."""

    def __init__(self, region: Region, given: Sequence[Any], target: Target) -> None:
        self.region, self.sizes = region, Sizes(list(map(example, region.inputs)), given)
        self.known: dict[Node, Any] = {
            node: Layout(*sizes) if isinstance(sizes, tuple) else sizes
            for node, sizes in zip(region.inputs, self.sizes.lent, strict=True)
        }
        self.temporaries: list[Storage] = []
        self.launches: list[Launch] = []
        self.arguments: list[list[_Argument]] = []
        self._jobs: dict[Hashable, Callable[[], Job]] = {}
        with self.sizes.noting():
            for plan, places in self._traced():
                self.launches.append(launch := Launch(plan, target))
                self._jobs.setdefault(launch.summary({}), partial(job_for, plan, target))
                own = (_Argument(x.dtype, places.get(x), x.number) for x, _ in plan.arguments)
                self.arguments.append(list(own))

    def jobs(self) -> Iterator[Job]:
        """Those of its distinct programs."""
        return (job() for job in self._jobs.values())

    def _traced(self) -> Iterator[tuple[Plan, dict[Storage, int]]]:
        """A temporary serves again after the last piece that reads it."""
        pieces, free = self.region.pieces, defaultdict[Hashable, list[int]](list)
        places = {node: n for n, node in enumerate((*self.region.inputs, *self.region.results))}
        last, first = {x: each for each in pieces for x in each.inputs}, len(places)

        def kind(storage: Storage) -> Hashable:
            return storage.dtype, getattr(length := count_of(storage.shape), "form", length)

        def temporary(storage: Storage) -> int:
            if not free[kind(storage)]:
                free[kind(storage)].append(first + len(self.temporaries))
                self.temporaries.append(storage)
            return free[kind(storage)].pop()

        for piece in pieces:
            trace, own = Trace(piece, self.known), dict[Storage, int]()
            plan = trace.plan
            for storage in dict.fromkeys([*trace.memories, *plan.versions, *plan.kept.values()]):
                node = trace.memories.get(storage)
                own[storage] = places[node] if node in places else temporary(storage)
                places |= {node: own[storage]} if node else {}
            for storage, place in own.items():
                if place >= first and last.get(trace.memories.get(storage), piece) is piece:  # pyright: ignore
                    free[kind(storage)].append(place)
            yield from [(plan, own)] * bool(plan.steps)

    def bound(self, bindings: Bindings, threads: int) -> Callable[..., list[Any]]:
        def maker(node: Node) -> Callable[[], Any]:
            if not isinstance(like := example(node), torch.Tensor):
                return partial(int, value_of(self.known[node], bindings))
            shape, strides = ([value_of(n, bindings) for n in each] for each in self.known[node])
            return partial(
                torch.empty_strided, shape, strides, dtype=like.dtype, device=like.device
            )

        def temporary(storage: Storage) -> Callable[[], Any]:
            length, device = value_of(count_of(storage.shape), bindings), self.region.device
            return partial(torch.empty, length, dtype=_KINDS[storage.dtype], device=device)

        makers = [*map(maker, self.region.results), *map(temporary, self.temporaries)]
        count = len(self.region.results)
        run = self._runner(bindings, threads) if self.launches else lambda _: None

        def call(*given: Any) -> list[Any]:
            results = [make() for make in makers]
            run((*given, *results))
            return results[:count]

        return call

    def _runner(self, bindings: Bindings, threads: int) -> Callable[[Any], None]:
        views = [[view.at(bindings) for view in launch.views] for launch in self.launches]

        def with_number(x: _Argument) -> _Argument:
            with np.errstate(over="ignore"):
                is_number = x.place is None
                return x._replace(
                    number=is_number and np.array([value_of(x.number, bindings)], x.dtype)
                )

        operands = [
            list(zip(own, map(with_number, arguments), strict=True))
            for own, arguments in zip(views, self.arguments, strict=True)
        ]
        if native := in_one_call(self.launches, views, threads):
            return _on_addresses(native, [each for own in operands for each in own])

        def run(values: Sequence[Any]) -> None:
            for launch, own, pairs in zip(self.launches, views, operands, strict=True):
                given = [
                    view.onto(x.number) if x.place is None else _window(values[x.place], view)
                    for view, x in pairs
                ]
                launch.on_arrays(own, threads, given)

        return run


def _on_addresses(
    native: Callable[[bytes], None], operands: Sequence[tuple[View, _Argument]]
) -> Callable[[Any], None]:
    used = list(dict.fromkeys(x.place for _, x in operands if x.place is not None))
    order = {place: number for number, place in enumerate((*used, None))}
    which = np.array([order[x.place] for _, x in operands])
    offsets = np.array(
        [
            address(x.number) if x.place is None else v.offset * x.dtype.itemsize
            for v, x in operands
        ],
        np.int64,
    )

    def run(values: Sequence[Any], kept_alive: object = operands) -> None:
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
        self, whole: Piece, on_new: Callable[[Iterator[Job], Callable[[], Any]], Any]
    ) -> None:
        """`on_new` gets the jobs of each new recording, and a function to call that builds it."""
        inputs, results = self.inputs, self.results = whole.inputs, whole.results
        self.pieces, self._on_new = pieces_of(whole), on_new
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
                return recording.bound(bindings, threads)
        target = target_for(
            arrays.on_devices([torch.empty(0, device=self.device)]), find_target(None)
        )
        recording = _Recording(self, given, target)
        self._recordings = [(settings, recording), *self._recordings][:_RECORDINGS]
        return self._on_new(recording.jobs(), partial(recording.bound, {}, threads))
