"""Calling a program whose text holds the values of its last arguments, as a model's file does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..compiling.programs import with_weights
from ..errors import Error
from ..runtime.variants import Plan
from .functions import Function

if TYPE_CHECKING:
    from ..explain.explanation import Explanation


class FunctionWithWeights(Function):
    def plan(self, *inputs: Any) -> Plan:
        return super().plan(*with_weights(self._program, inputs))

    def explain(self, *inputs: Any) -> Explanation:
        return super().explain(*inputs and with_weights(self._program, inputs))

    def as_torch_op(self, name: str | None = None) -> Any:
        raise Error("a torch operator cannot hold weights: export the model with them as arguments")

    def run(self, *arguments: Any, out: Any = None) -> Any:
        arity = self._program.arity - len(self._program.weights)
        if out is None and len(arguments) == arity + self._program.output_count:
            arguments, out = arguments[:arity], arguments[arity:]
        return super().run(*with_weights(self._program, arguments), out=out)

    __call__ = run

    def vjp(self, *inputs: Any) -> tuple[Any, Any]:
        outputs, pullback = super().vjp(*with_weights(self._program, inputs))
        return outputs, lambda *cotangents: pullback(*cotangents)[: len(inputs)]
