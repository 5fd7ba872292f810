"""A `Rule` as one node of torch's autograd."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import torch

from ..errors import Error
from ..runtime import torch_tensors
from ..runtime.rules import Rule

_is_selecting = ContextVar("is_selecting", default=False)


class KoptCall(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rule: Rule, *inputs: Any) -> Any:
        outputs, saved = rule.forward(inputs)
        context.rule = rule
        context.others = [None if isinstance(x, torch.Tensor) else x for x in inputs]
        context.save_for_backward(
            *[x if isinstance(x, torch.Tensor) else None for x in inputs],
            *[outputs[number] for number in rule.kept],
            *saved,
        )
        context.set_materialize_grads(False)
        return tuple(outputs)

    @staticmethod
    def backward(context: Any, *cotangents: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        rule, tensors, count = context.rule, context.saved_tensors, len(context.others)
        inputs = [x if x is not None else y for x, y in zip(tensors, context.others, strict=False)]
        dense, gradients = list(map(_dense, cotangents)), [None] * count
        if any(each is not None for each in dense):
            if torch.is_grad_enabled():
                found = KoptGradient.apply(
                    rule, count, len(tensors), *inputs, *tensors[count:], *dense
                )
            else:
                found = rule.backward(inputs, tensors[count:], dense)
            for number, gradient in zip(rule.wanted, found, strict=True):  # pyright: ignore
                gradients[number] = gradient
        return None, *gradients


class KoptGradient(torch.autograd.Function):
    """Under `create_graph`, gradients must depend on all that they come from, if only to refuse."""

    @staticmethod
    def forward(context: Any, rule: Rule, first: int, second: int, *values: Any) -> Any:
        return tuple(rule.backward(values[:first], values[first:second], values[second:]))

    @staticmethod
    def backward(context: Any, *cotangents: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        raise Error("kopt does not compute second derivatives: detach the first")


def _dense(cotangent: Any) -> Any:
    if cotangent is None or cotangent._is_zerotensor():
        return None
    return cotangent if cotangent.layout is torch.strided else cotangent.to_dense()


def differentiated(rule: Rule, inputs: Sequence[Any]) -> Sequence[Any]:
    if _is_selecting.get():
        raise _Selected(rule, inputs)
    if torch_tensors.mode_reader()() is None:
        _refuse_transforms(inputs)
    return KoptCall.apply(rule, *inputs)  # pyright: ignore[reportReturnType]


class _Selected(Exception):
    """Stops a function at its call to a kernel."""


def first_call(function: Callable[[], object]) -> tuple[Any, Sequence[Any]]:
    """The rule and the inputs of the function's first call that needs a gradient. It is not run."""
    token = _is_selecting.set(True)
    try:
        with torch.enable_grad():
            function()
    except _Selected as selected:
        return selected.args
    finally:
        _is_selecting.reset(token)
    raise Error("no kernel was called on a tensor that needs a gradient")


def _refuse_transforms(inputs: Sequence[Any]) -> None:
    """Inside the node these would no longer show."""
    if torch._C._are_functorch_transforms_active():
        raise Error(
            "an input needs a gradient under a transform of torch.func, which kopt does not "
            "compute: use backward() or torch.autograd.grad() outside of it"
        )
    for number, value in enumerate(inputs):
        if isinstance(value, torch.Tensor):
            torch_tensors.refuse_tangent(value, f"input {number}")


def check_writable(tensor: Any, name: str) -> None:
    base = tensor if tensor._base is None else tensor._base
    if tensor.requires_grad and (tensor.is_leaf or base.is_leaf):
        raise Error(
            f"{name} is written, but is a leaf that needs a gradient, or a view of one: "
            "pass a clone, or run under torch.no_grad()"
        )
