"""An operator's forward and backward as two hidden operators, for torch to trace.

What the forward saves lies in one buffer of bytes. Its size is an argument, so a graph stays right
whichever kernel its operator turns out to call.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple, Protocol

import torch

from ..compiling.outputs import Declared
from ..errors import Error
from . import autograd

_ALIGNMENT = 64
_STATISTICS = 4


# Inductor would drop a `clone`, and save for the backward the tensor that is then written.
_copy = torch.library.custom_op(
    "kopt::copy", lambda x: x.clone(), mutates_args=(), schema="(Tensor x) -> Tensor"
)
_copy.register_fake(lambda x: x.clone())
_copy.register_autograd(lambda context, cotangent: cotangent)


class Outline(NamedTuple):
    """What is known of a call while its sizes may be symbolic."""

    outputs: Sequence[Any]
    """Empty tensors, for the results and for the final contents of what is written."""
    updated: Sequence[tuple[int, int]]
    """For each argument that is written, its place among the outputs and among the arguments."""
    kept: Sequence[int]
    room: Any


class Source(Protocol):
    """Where an operator's derivative comes from."""

    def gives_floats(self) -> bool: ...

    def outline(self, arguments: Sequence[Any], wanted: Sequence[int]) -> Outline: ...

    def select(
        self, arguments: Sequence[Any], wanted: Sequence[int]
    ) -> tuple[Any, Sequence[Any], Sequence[int]]:
        """A kernel's rule, its inputs, and each wanted argument's place among its gradients."""
        ...


def empty_beside(arguments: Sequence[Any], declared: Sequence[Declared]) -> list[Any]:
    devices = (each.device for each in arguments if torch.is_tensor(each))
    device = next((each for each in devices if each.type != "cpu"), "cpu")
    return [
        torch.empty(shape, dtype=getattr(torch, dtype.name), device=device)
        for shape, dtype in declared
    ]


def _starts(saved: Sequence[Declared]) -> list[Any]:
    """Where each lies in the buffer, and then the buffer's size."""
    sizes = (prod(shape) * dtype.itemsize + _ALIGNMENT - 1 for shape, dtype in saved)
    return [0, *accumulate(size // _ALIGNMENT * _ALIGNMENT for size in sizes)]


def _within(buffer: Any, saved: Sequence[Declared]) -> list[Any] | None:
    """A view for each, unless there is no room."""
    *starts, end = _starts(saved)
    if end > len(buffer):
        return None
    return [
        buffer[start : start + prod(shape) * dtype.itemsize]
        .view(getattr(torch, dtype.name))
        .view(shape)
        for start, (shape, dtype) in zip(starts, saved, strict=True)
    ]


def _room_for(output: Any) -> Any:
    """Enough for the output before it is rounded, and for a few statistics of each row."""
    count = output.numel() + _STATISTICS * prod(output.shape[:-1])
    return count * max(output.dtype.itemsize, 4) + (1 + _STATISTICS) * _ALIGNMENT


@dataclass
class OfKernel:
    kernel: Any

    def gives_floats(self) -> bool:
        return self.kernel._gives_floats

    def outline(self, arguments: Sequence[Any], wanted: Sequence[int]) -> Outline:
        rule = self.kernel._rule(arguments, tuple(wanted))
        outputs, saved = rule.declared(arguments)
        return Outline(
            empty_beside(arguments, outputs), rule.updated, rule.kept, _starts(saved)[-1]
        )

    def select(
        self, arguments: Sequence[Any], wanted: Sequence[int]
    ) -> tuple[Any, Sequence[Any], Sequence[int]]:
        return self.kernel._rule(arguments, tuple(wanted)), arguments, range(len(wanted))


@dataclass
class OfFunction:
    """One that hands its tensors as they are to one kernel, and returns its results of floats.

    It cannot run on symbolic sizes, so what that kernel saves is not known while torch traces.
    If it finds no room, the backward runs the forward again.
    """

    run: Callable[..., Any]
    empty_outputs: Callable[..., Any]

    def gives_floats(self) -> bool:
        return True

    def outline(self, arguments: Sequence[Any], wanted: Sequence[int]) -> Outline:
        empty = self.empty_outputs(*arguments)
        outputs = list(empty) if isinstance(empty, tuple) else [empty]
        return Outline(outputs, (), range(len(outputs)), sum(map(_room_for, outputs)))

    def select(
        self, arguments: Sequence[Any], wanted: Sequence[int]
    ) -> tuple[Any, Sequence[Any], Sequence[int]]:
        marked = [
            x.detach().requires_grad_(number in wanted) if torch.is_tensor(x) else x
            for number, x in enumerate(arguments)
        ]
        rule, inputs = autograd.first_call(lambda: self.run(*marked))
        places = {id(inputs[number]): place for place, number in enumerate(rule.wanted)}
        if len(rule.wanted) != len(wanted) or any(id(marked[n]) not in places for n in wanted):
            raise Error(
                "under tracing, an operator must hand its tensors to one kernel as they are"
            )
        return rule, inputs, [places[id(marked[number])] for number in wanted]


class HiddenOperators:
    def __init__(self, name: str, kinds: Sequence[str], source: Source) -> None:
        self.source = source
        declared = ", ".join(f"{kind.replace('!', '')} x{n}" for n, kind in enumerate(kinds))
        own = f"kopt::{name.replace('::', '__')}"
        self.forward = torch.library.custom_op(
            f"{own}__forward",
            self._forward,
            mutates_args=(),
            schema=f"(int[] wanted, SymInt room, {declared}) -> Tensor[]",
        )
        self.forward.register_fake(self._empty_outputs)
        lists = "int[] wanted, Tensor?[] outputs, Tensor?[] cotangents"
        self.backward = torch.library.custom_op(
            f"{own}__backward",
            self._backward,
            mutates_args=(),
            schema=f"({lists}, Tensor saved, {declared}) -> Tensor[]",
        )
        self.backward.register_fake(self._empty_gradients)

    def __call__(self, arguments: Sequence[Any], wanted: Sequence[int]) -> list[Any]:
        """The operator's results, and its writes, as autograd follows them."""
        outline, inputs = self.source.outline(arguments, wanted), list(arguments)
        for _, at in outline.updated:
            autograd.check_writable(arguments[at], f"input {at}")
            inputs[at] = _copy(arguments[at])
        rule = _Traced(self, wanted, outline.kept, outline.room)
        outputs = dict(enumerate(autograd.differentiated(rule, inputs)))
        for place, at in outline.updated:
            arguments[at].copy_(outputs.pop(place))
        return list(outputs.values())

    def _forward(self, wanted: list[int], room: int, *arguments: Any) -> list[Any]:
        rule, inputs, _ = self.source.select(arguments, wanted)
        outputs, saved = rule.forward(inputs)
        buffer = outputs[0].new_empty(room, dtype=torch.uint8)
        for view, each in zip(_within(buffer, rule.declared(inputs)[1]) or (), saved, strict=False):
            view.copy_(each)
        return [*(each.contiguous() for each in outputs), buffer]

    def _empty_outputs(self, wanted: list[int], room: Any, *arguments: Any) -> list[Any]:
        outputs = self.source.outline(arguments, wanted).outputs
        return [*outputs, outputs[0].new_empty(room, dtype=torch.uint8)]

    def _backward(
        self, wanted: list[int], outputs: Any, cotangents: Any, buffer: Any, *arguments: Any
    ) -> list[Any]:
        rule, inputs, places = self.source.select(arguments, wanted)
        if (saved := _within(buffer, rule.declared(inputs)[1])) is None:
            outputs, saved = rule.forward(inputs)
        gradients = rule.backward(inputs, [*(outputs[n] for n in rule.kept), *saved], cotangents)
        return [gradients[at].to(arguments[n].device) for at, n in zip(places, wanted, strict=True)]

    def _empty_gradients(
        self, wanted: list[int], outputs: Any, cotangents: Any, buffer: Any, *arguments: Any
    ) -> list[Any]:
        return [arguments[number].new_empty(arguments[number].shape) for number in wanted]


@dataclass
class _Traced:
    """The `Rule` of one call."""

    operators: HiddenOperators
    wanted: Sequence[int]
    kept: Sequence[int]
    room: Any

    def forward(self, inputs: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        *outputs, buffer = self.operators.forward(self.wanted, self.room, *inputs)
        return outputs, [buffer]

    def backward(
        self, inputs: Sequence[Any], held: Sequence[Any], cotangents: Sequence[Any]
    ) -> Sequence[Any]:
        kept = dict(zip(self.kept, held, strict=False))
        outputs = list(map(kept.get, range(len(cotangents))))
        return self.operators.backward(self.wanted, outputs, list(cotangents), held[-1], *inputs)
