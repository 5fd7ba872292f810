"""`kopt.einsum`: check the arguments, then run each step with its tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiling.cache import compiler
from ..compiling.options import Options
from ..compiling.programs import (
    ModuleProgram,
)
from ..dialects.sparse_patterns import Expression, block_letters, looped_letters, stored_axes
from ..errors import BadTypeError, Error, counted
from ..frontends.sparse.layouts import Layout
from ..frontends.sparse.memo import Memo
from ..frontends.sparse.merging import merged
from ..frontends.sparse.orders import read_order
from ..frontends.sparse.shapes import Checker, Operand
from ..frontends.sparse.steps import Step, plan_steps
from ..frontends.sparse.syntax import Einsum, parse_einsum
from ..frontends.sparse.tables import build_tables
from ..passes.machines import machine_of
from ..runtime import arrays
from ..runtime.arrays import Array
from ..runtime.settings import find_target, target_for, thread_count
from ..targets import Target
from .procedures import Procedure

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

_TASKS_PER_WORKER = 8
_FEW_AXES = 4
"""With no more, to look for axes that are as one would cost more than it saves."""
_ELEMENTS = {dtype: name for name, dtype in arrays.DTYPES.items() if name != "index"}


def read_layout(value: Any, role: str) -> Layout:
    return Layout.of(arrays.view(value, role), role)


def _layouts(einsum: Einsum, given: Mapping[Any, Any]) -> dict[str, Layout]:
    keys = {
        pattern.text for pattern in (*einsum.operands, einsum.result) if block_letters(pattern.text)
    }
    return {
        key: read_layout(given[key], f"the layout '{key}'")
        for key in keys
        if given.get(key) is not None
    }


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, np.generic)


def _result_dtype(operands: Sequence[Any], views: Sequence[Array]) -> np.dtype:
    """NumPy's, except that a Python number does not widen floats, and bf16 mixes as f32 does."""
    typed = [view for x, view in zip(operands, views, strict=True) if not _is_number(x)]
    has_floats = any(view.dtype.kind not in "biu" for view in typed)
    dtypes = {view.dtype.newbyteorder("=") for view in (typed if has_floats else views)}
    if len(dtypes) > 1:
        dtypes = {np.dtype(np.float32) if d == arrays.DTYPES["bf16"] else d for d in dtypes}
    dtype = np.result_type(*dtypes)
    return dtype if dtype.itemsize <= 8 else np.dtype(np.float64)


def _unstretched(tensor: Operand, array: Array, sizes: Mapping[str, int]) -> tuple[Operand, Array]:
    """Without the axes of size 1 that stand for longer ones."""
    axes = stored_axes(tensor.pattern)
    dropped = tuple(n for n, x in enumerate(axes) if x.islower() and array.shape[n] != sizes[x])
    pattern = "".join(x for x in tensor.pattern if x not in [axes[n] for n in dropped])
    return Operand(pattern, tensor.layout), array.squeeze(dropped)


@lru_cache(256)
def _kernel(
    expression: Expression, blocks: tuple[int, ...], elements: tuple[str, ...], target: Target
) -> Procedure:
    def build() -> ModuleOp:
        return compiler().to_sparse(
            expression, dict(zip(expression.blocked, blocks, strict=True)), elements
        )

    return Procedure(ModuleProgram(build, repr((expression, blocks, elements))), Options(target))


def _tables(
    expression: Expression, step: Step, sizes: Mapping[str, int], target: Target, memo: Memo
) -> Sequence[Array]:
    if not expression.blocked:
        return ()
    loops = prod(sizes[letter] for letter in looped_letters(expression))
    if expression.panel and expression.panel[1] not in expression.blocked:
        loops *= -(-sizes[expression.panel[1]] // machine_of(target.name).panel)
    pieces = -(-_TASKS_PER_WORKER * target.workers(thread_count()) // max(1, loops))
    layouts = tuple(tensor.layout for tensor in step.tensors)
    return memo.get(build_tables, expression, layouts, pieces)


def _run(
    step: Step,
    sources: Sequence[Array],
    dtype: np.dtype,
    checked: Checker,
    target: Target,
    memo: Memo,
) -> Array:
    expression = Expression(tuple(tensor.pattern for tensor in step.tensors))
    shape = step.tensors[-1].shape(checked.sizes, checked.blocks)
    try:
        result = arrays.empty_beside(sources, shape, dtype)
        tables = _tables(expression, step, checked.sizes, target_for(sources, target), memo)
    except MemoryError:
        raise Error(f"out of memory for '{expression}', whose result has shape {shape}") from None
    views: list[Any] = list(map(arrays.signless, (*sources, result)))
    has_many_axes = max(map(len, expression.patterns)) > _FEW_AXES and not expression.blocked
    if has_many_axes and all(isinstance(each, np.ndarray) and each.size for each in views):
        patterns, views = merged(expression.patterns, views)
        expression = Expression(patterns)
    *inputs, output = views
    elements = tuple(_ELEMENTS[array.dtype] for array in (*inputs, output))
    blocks = tuple(checked.blocks[letter] for letter in expression.blocked)
    _kernel(expression, blocks, elements, target)(*inputs, *tables, out=output)
    return result


def run_einsum(
    text: str,
    operands: Sequence[Any],
    layouts: Mapping[Any, Any],
    blocks: Mapping[Any, Any],
    optimize: Any,
    target: str | None,
) -> Any:
    for name, value in (("layouts", layouts), ("blocks", blocks)):
        if not isinstance(value, Mapping):
            raise BadTypeError(f"{name} must be a dict, not {type(value).__name__}")
    einsum, chosen = parse_einsum(text, is_dense=not layouts and not blocks), find_target(target)
    if len(operands) != (count := len(einsum.operands)):
        at = einsum.operands[min(len(operands), count - 1)].at
        einsum.fail(at, f"the einsum takes {counted(count, 'operand')}, got {len(operands)}")
    order = read_order(optimize, count)
    views = [arrays.memory(value, f"operand {number}") for number, value in enumerate(operands)]
    read = _layouts(einsum, layouts)
    checked = Checker(einsum, [view.shape for view in views], read, blocks)
    dtype = _result_dtype(operands, views)
    working = np.dtype(np.float32) if dtype in arrays.ELEMENTS and dtype.itemsize == 2 else dtype
    tensors, values = list[Operand](), list[Array]()
    for tensor, view in zip(checked.tensors, views, strict=False):
        tensor, view = _unstretched(tensor, view, checked.sizes)
        stays = (
            dtype in arrays.ELEMENTS
            and view.dtype in arrays.ELEMENTS
            and view.itemsize <= dtype.itemsize
        )
        tensors.append(tensor)
        values.append(arrays.readable(view, view.dtype if stays else working))
    memo = Memo([layouts[key] for key in read])
    try:
        *early, last = plan_steps(tensors, checked.tensors[-1], checked.sizes, order, memo)
    except MemoryError:
        raise Error(f"out of memory for the layout of an intermediate of '{text}'") from None
    for step in (*early, last):
        of_step = dtype if step is last else working
        values.append(
            _run(step, [values[number] for number in step.sources], of_step, checked, chosen, memo)
        )
    return arrays.like(operands, values[-1])
