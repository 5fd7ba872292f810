"""Running one step of an einsum with its tables, or the gradient of one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiling.cache import compiler
from ..compiling.options import Options
from ..compiling.programs import ModuleProgram
from ..dialects.sparse_patterns import Expression, looped_letters
from ..errors import Error
from ..frontends.sparse.memo import Memo
from ..frontends.sparse.merging import merged
from ..frontends.sparse.shapes import Checker, Operand
from ..frontends.sparse.tables import build_tables
from ..passes.machines import machine_of
from ..runtime import arrays
from ..runtime.arrays import Array
from ..runtime.settings import target_for, thread_count
from ..targets import Target
from .procedures import Procedure

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

_TASKS_PER_WORKER = 8
_FEW_AXES = 4
"""With no more, to look for axes that are as one would cost more than it saves."""
_ELEMENTS = {dtype: name for name, dtype in arrays.DTYPES.items() if name != "index"}


@lru_cache(256)
def _compiled(
    expression: Expression, blocks: tuple[int, ...], elements: tuple[str, ...], target: Target
) -> Procedure:
    def build() -> ModuleOp:
        return compiler().to_sparse(
            expression, dict(zip(expression.blocked, blocks, strict=True)), elements
        )

    return Procedure(ModuleProgram(build, repr((expression, blocks, elements))), Options(target))


@dataclass
class Steps:
    """Those of one call. A step's `tensors` are its one or two sources, and then its result."""

    checked: Checker
    target: Target
    memo: Memo

    def run(self, tensors: Sequence[Operand], sources: Sequence[Array], dtype: np.dtype) -> Array:
        expression = Expression(tuple(tensor.pattern for tensor in tensors))
        shape = tensors[-1].shape(self.checked.sizes, self.checked.blocks)
        try:
            result = arrays.empty_beside(sources, shape, dtype)
            tables = self._tables(expression, tensors, sources)
        except MemoryError:
            problem = f"out of memory for '{expression}', whose result has shape {shape}"
            raise Error(problem) from None
        views: list[Any] = list(map(arrays.signless, (*sources, result)))
        has_many_axes = max(map(len, expression.patterns)) > _FEW_AXES and not expression.blocked
        if has_many_axes and all(isinstance(each, np.ndarray) and each.size for each in views):
            patterns, views = merged(expression.patterns, views)
            expression = Expression(patterns)
        self._kernel(expression, views)(*views[:-1], *tables, out=views[-1])
        return result

    def gradient(
        self, tensors: Sequence[Operand], sources: Sequence[Array], number: int, cotangent: Array
    ) -> Array:
        """That of one source: the step in which it and the result change places, if it has one."""
        own, others = tensors[number], [n for n in range(len(sources)) if n != number]
        factors = [tensors[-1], *(tensors[n] for n in others)]
        known = set("".join(each.pattern for each in factors).lower())
        if len(known.intersection(own.pattern.lower())) == len(own.pattern):
            values = [cotangent, *(sources[n] for n in others)]
            return self.run([*factors, own], values, sources[number].dtype)
        # No einsum writes a diagonal, or repeats a value along a letter of its own.
        expression = Expression(tuple(tensor.pattern for tensor in tensors))
        inputs = [*sources, *self._tables(expression, tensors, sources)]
        rule = self._kernel(expression, [*sources, cotangent])._rule(inputs, (number,))
        held: list[Any] = []
        if rule.needs_forward:
            outputs, saved = rule.forward([*inputs, cotangent])
            held = [*(outputs[n] for n in rule.kept), *saved]
        return arrays.memory(rule.backward(inputs, held, [cotangent])[0], "a gradient")

    def _kernel(self, expression: Expression, views: Sequence[Array]) -> Procedure:
        elements = tuple(_ELEMENTS[array.dtype] for array in views)
        blocks = tuple(self.checked.blocks[letter] for letter in expression.blocked)
        return _compiled(expression, blocks, elements, self.target)

    def _tables(
        self, expression: Expression, tensors: Sequence[Operand], sources: Sequence[Array]
    ) -> Sequence[Array]:
        target, sizes = target_for(sources, self.target), self.checked.sizes
        if not expression.blocked:
            return ()
        loops = prod(sizes[letter] for letter in looped_letters(expression))
        if expression.panel and expression.panel[1] not in expression.blocked:
            loops *= -(-sizes[expression.panel[1]] // machine_of(target.name).panel)
        pieces = -(-_TASKS_PER_WORKER * target.workers(thread_count()) // max(1, loops))
        layouts = tuple(tensor.layout for tensor in tensors)
        return self.memo.get(build_tables, expression, layouts, pieces)
