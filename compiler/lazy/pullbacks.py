"""A call to a kernel or an op, as a part of the history of its outputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..frontends.lazy.history import History
from ..frontends.lazy.storage import Node
from ..runtime.rules import Rule
from .base import TensorBase
from .dtypes import kind_of
from .realize import realize


class Output(NamedTuple):
    call: Pullback
    number: int


class Pullback:
    """What it reads again is among the operands of each output's history, which may let go of it.

    Those are reads, and so cost a copy only if their memory is overwritten.
    """

    def __init__(self, rule: Rule, inputs: Sequence[Any], count: int) -> None:
        self._rule, self._count = rule, count
        self._kind = type(inputs[rule.wanted[0]])
        self._others = {n: x for n, x in enumerate(inputs) if not isinstance(x, TensorBase)}
        self._arity = len(inputs)

    @property
    def outputs(self) -> list[Output]:
        return [Output(self, number) for number in range(self._count)]

    def gradients(self, output: History, cotangents: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        """Each wanted input's history, with its gradient."""
        histories = [each for each in output.operands if isinstance(each, History)]
        reads = [each for each in output.operands[1:] if isinstance(each, Node)]
        # A write that waits on one moves it to a copy as it runs.
        realize(
            [x.detail.storage for x in reads] + [x._storage for x in cotangents if x is not None]
        )
        tensors = (self._kind._of(x.detail.storage, x.detail.view)._alias() for x in reads)
        inputs = [
            self._others[n] if n in self._others else next(tensors) for n in range(self._arity)
        ]
        return zip(histories, self._rule.backward(inputs, list(tensors), cotangents), strict=True)


def differentiated(rule: Rule, inputs: Sequence[Any]) -> Sequence[Any]:
    histories = [inputs[number]._history() for number in rule.wanted]
    realize([each._storage for each in inputs if isinstance(each, TensorBase)])
    given = [each._alias() if isinstance(each, TensorBase) else each for each in inputs]
    results, saved = rule.forward(given)
    outputs = [x if x._view.covers(x._storage.shape) else x._copy() for x in results]
    realize([each._storage for each in (*outputs, *saved)])
    held = (*given, *(outputs[number] for number in rule.kept), *saved)
    reads = [each._reading(each._view) for each in held if isinstance(each, TensorBase)]
    call = Pullback(rule, inputs, len(outputs))
    values = [each._reading(each._view) for each in outputs]
    for tensor, value, origin in zip(outputs, values, call.outputs, strict=True):
        if kind_of(tensor.dtype) == 2:
            tensor._storage.history = History(value, (value, *histories, *reads), origin)
    return outputs
