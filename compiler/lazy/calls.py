"""A jitted function's calls to kernels and ops, which a replay makes again on plain arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..calling.interception import ShapeRule, recorder
from ..calling.kernel import Kernel
from ..frontends.lazy.storage import Storage
from ..frontends.lazy.variables import Bindings, Bound, value_of
from ..frontends.lazy.views import View
from .realize import realize
from .scripts import Script
from .tensor import Tensor
from .tracing import Trace
from .trees import leaves_of, map_leaves

_UNCHANGING = (Tensor, Bound, Kernel, int, float, str, np.number, np.bool_, type(None))


@dataclass(frozen=True)
class _Operand:
    number: int


@dataclass(eq=False)
class Call:
    function: Callable[..., Any]
    arguments: Any
    """The positional and the keyword ones, with an `_Operand` for each tensor."""
    views: list[View]
    made: list[int]
    """Which of the results are new."""

    def summary(self, bindings: Bindings) -> Any:
        def describe(leaf: Any) -> Any:
            return leaf if isinstance(leaf, Kernel) else repr(value_of(leaf, bindings))

        return self.function, map_leaves(describe, self.arguments)

    def write_guards(self, script: Script, bindings: Bindings, threads: int) -> None:
        """The callee picks its own variant."""

    def write(
        self, script: Script, memories: Sequence[str], bindings: Bindings, threads: int
    ) -> None:
        def spelled(leaf: Any) -> str:
            if type(leaf) is not _Operand:
                return script.value(leaf)
            return script.array(self.views[leaf.number], memories[leaf.number])

        positional, keywords = (script.tree(each, spelled) for each in self.arguments)
        call = f"{script.constant(self.function)}(*{positional}, **{keywords})"
        if not self.made:
            script.line(call)
            return
        script.line(f"results = {script.constant(leaves_of)}({call})")
        for number, memory in zip(self.made, memories[len(self.views) :], strict=True):
            script.line(f"{memory} = results[{number}].reshape(-1)")
        script.line("del results")


def record_call(
    trace: Trace,
    function: Callable[..., Any],
    shapes: ShapeRule,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    given = leaves_of(call := (arguments, keywords))
    tensors = [leaf for leaf in given if isinstance(leaf, Tensor)]
    if not tensors or not all(isinstance(leaf, _UNCHANGING) for leaf in given):
        trace.can_replay = False
    storages = [tensor._storage for tensor in tensors]
    realize(storages)
    trace.save(storages)
    versions = [storage.done for storage in storages]
    positional, named = map_leaves(lambda leaf: value_of(leaf, {}), call)
    token, trace.is_in_call = recorder.set(None), True
    try:
        result = function(*positional, **named)
    except BaseException:
        trace.can_replay = False  # It may have written something, and the caller may go on.
        raise
    finally:
        recorder.reset(token)
        trace.is_in_call = False
    if not trace.can_replay:
        return result
    trace.written |= {s: None for s, old in zip(storages, versions, strict=True) if s.done != old}
    results = leaves_of(result)
    made = [
        n for n, x in enumerate(results) if isinstance(x, Tensor) and x._storage not in storages
    ]
    for number, shape in zip(made, shapes(*arguments, **keywords) if made else (), strict=True):
        tensor = results[number]  # Its sizes are numbers, and must follow the variables.
        tensor._storage = Storage(tuple(shape), tensor.dtype, tensor._storage.memory)
        tensor._view = View.whole(tuple(shape))
    operands = map(_Operand, range(len(tensors)))
    template = map_leaves(lambda x: next(operands) if isinstance(x, Tensor) else x, call)
    recorded = Call(function, template, [tensor._view for tensor in tensors], made)
    trace.actions.append((recorded, [*storages, *(results[n]._storage for n in made)]))
    return result
