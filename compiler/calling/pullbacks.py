"""`Kernel.vjp`: gradients for arrays whose library has none."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..errors import BadTypeError, Error, counted
from ..runtime import arrays
from ..runtime.rules import Rule
from ..runtime.torch_tensors import untraced
from .gradients import refuse_gradient

CUT = "which would not flow through vjp"


def holds_floats(value: Any, role: str) -> bool:
    dtype = arrays.any_memory(value, role).dtype
    return dtype.kind == "f" or dtype in arrays.ELEMENTS


class Pullback:
    """Takes a cotangent or None for each output, and gives each input's gradient or None."""

    def __init__(
        self, rule: Rule, inputs: Sequence[Any], outputs: Sequence[Any], saved: Any
    ) -> None:
        """The inputs must be its own. The outputs are the user's to change."""
        self._rule, self._inputs = rule, inputs
        self._held = [*(arrays.snapshot(outputs[n]) for n in rule.kept), *saved]
        views = [arrays.any_memory(each, "an output") for each in outputs]
        self._outputs = [(view.shape, view.dtype) for view in views]

    def __call__(self, *cotangents: Any) -> tuple[Any, ...]:
        return untraced(Pullback._gradients)(self, cotangents)

    def _gradients(self, cotangents: Sequence[Any]) -> tuple[Any, ...]:
        if len(cotangents) != (count := len(self._outputs)):
            raise Error(
                f"the pullback takes {counted(count, 'cotangent')}, one for each output, "
                f"but got {len(cotangents)}"
            )
        read = [self._read(number, value) for number, value in enumerate(cotangents)]
        if all(each is None for each in read):
            raise Error("the pullback needs a cotangent for at least one output of floats")
        found = self._rule.backward(self._inputs, self._held, read) if self._rule.wanted else ()
        gradients = dict(zip(self._rule.wanted, found, strict=True))
        return tuple(map(gradients.get, range(len(self._inputs))))

    def _read(self, number: int, value: Any) -> Any:
        role, (shape, dtype) = f"cotangent {number}", self._outputs[number]
        if value is None:
            return None
        if dtype not in arrays.ELEMENTS:
            raise BadTypeError(f"{role} must be None, since output {number} is {dtype}")
        refuse_gradient(role, value, CUT)
        array = arrays.memory(value, role)
        if array.shape != shape:
            raise Error(f"{role} has shape {array.shape}, but output {number} has {shape}")
        return arrays.readable(array, dtype)
