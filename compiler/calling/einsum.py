"""`kopt.einsum`: check the arguments, plan the steps, and go through them either way."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..compiling.cache import compiler
from ..compiling.options import Options
from ..compiling.programs import ModuleProgram
from ..dialects.sparse_patterns import block_letters, stored_axes
from ..errors import BadTypeError, Error, counted
from ..frontends.sparse.layouts import Layout
from ..frontends.sparse.memo import Memo
from ..frontends.sparse.orders import read_order
from ..frontends.sparse.shapes import Checker, Operand
from ..frontends.sparse.steps import Step, plan_steps
from ..frontends.sparse.syntax import Einsum, parse_einsum
from ..runtime import arrays
from ..runtime.arrays import Array, Shape
from ..runtime.settings import find_target
from ..targets import Target
from .einsum_steps import Steps
from .functions import Function
from .gradients import differentiated, needing_gradients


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


def _unstretched(tensor: Operand, shape: Shape, sizes: Mapping[str, int]) -> tuple[Operand, Shape]:
    """Without the axes of size 1 that stand for longer ones, and which those are."""
    axes = stored_axes(tensor.pattern)
    dropped = tuple(n for n, x in enumerate(axes) if x.islower() and shape[n] != sizes[x])
    pattern = "".join(x for x in tensor.pattern if x not in [axes[n] for n in dropped])
    return Operand(pattern, tensor.layout), dropped


def _views(operands: Sequence[Any]) -> list[Array]:
    return [arrays.memory(value, f"operand {number}") for number, value in enumerate(operands)]


def _outline(operand: Any) -> Array:
    """An array with the whole shape and the dtype of a DTensor, and no memory."""
    if not arrays.is_distributed(operand):
        return arrays.memory(operand, "an operand")
    dtype = arrays.memory(operand.to_local(), "an operand").dtype
    return np.broadcast_to(np.zeros((), dtype), operand.shape)


@lru_cache(256)
def _as_one_function(target: Target, *program: Any) -> Function:
    return Function(
        ModuleProgram(lambda: compiler().to_dense(*program), repr(program)), Options(target)
    )


@dataclass
class _Plan:
    """One call, and its `Rule`. The values that it goes through are numbered as in a `Step`."""

    order: Sequence[Step]
    steps: Steps
    stretched: Sequence[Shape]
    dtype: np.dtype
    wanted: Sequence[int]
    kept: Sequence[int] = ()

    @property
    def _working(self) -> np.dtype:
        is_half = self.dtype in arrays.ELEMENTS and self.dtype.itemsize == 2
        return np.dtype(np.float32) if is_half else self.dtype

    def _read(self, views: Sequence[Array]) -> list[Array]:
        values, dtype = list[Array](), self.dtype
        for view, axes in zip(views, self.stretched, strict=True):
            stays = (
                dtype in arrays.ELEMENTS
                and view.dtype in arrays.ELEMENTS
                and view.itemsize <= dtype.itemsize
            )
            values.append(
                arrays.readable(view.squeeze(axes), view.dtype if stays else self._working)
            )
        return values

    def results(self, views: Sequence[Array]) -> list[Array]:
        """That of each step."""
        values = self._read(views)
        for step in self.order:
            dtype = self.dtype if step is self.order[-1] else self._working
            values.append(self.steps.run(step.tensors, [values[n] for n in step.sources], dtype))
        return values[len(views) :]

    def run_split(self, text: str, operands: Sequence[Any]) -> Any:
        """Where a step makes pairs, only the step after it says what must travel."""
        if self.dtype not in arrays.ELEMENTS:
            raise BadTypeError(f"an einsum of DTensors takes floats, not {self.dtype}")
        axes = tuple(
            tuple(None if n in stretched else x for n, x in enumerate(tensor.pattern))
            for tensor, stretched in zip(self.steps.checked.tensors, self.stretched, strict=False)
        )
        steps = tuple((step.sources, step.tensors[-1].pattern) for step in self.order)
        kernel = _as_one_function(
            self.steps.target, text, axes, steps, arrays.ELEMENTS[self._working]
        )
        working, dtype = (
            getattr(sys.modules["torch"], x.name) for x in (self._working, self.dtype)
        )
        wide = (
            x.to(working) if arrays.is_torch(x) else np.asarray(x, self._working) for x in operands
        )
        return kernel(*wide).to(dtype)

    def forward(self, inputs: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        *early, last = (arrays.like(inputs, each) for each in self.results(_views(inputs)))
        return [last], early

    def backward(
        self, inputs: Sequence[Any], held: Sequence[Any], cotangents: Sequence[Any]
    ) -> Sequence[Any]:
        """Each value is the source of one step, so no gradient is a sum."""
        values = self._read(views := _views(inputs)) + _views(held)
        steps, needed = list(enumerate(self.order, len(inputs))), set(self.wanted)
        for number, step in steps:
            if needed.intersection(step.sources):
                needed.add(number)
        found = {len(values): arrays.memory(cotangents[0], "the cotangent")}
        for number, step in reversed(steps):
            sources, cotangent = [values[n] for n in step.sources], found.pop(number, None)
            for place, source in enumerate(step.sources):
                if cotangent is not None and source in needed:
                    found[source] = self.steps.gradient(step.tensors, sources, place, cotangent)
        return [
            arrays.like(inputs, arrays.readable(found[n], views[n].dtype)).reshape(views[n].shape)
            for n in self.wanted
        ]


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
    is_split = any(map(arrays.is_distributed, operands))
    if is_split and (layouts or blocks):
        einsum.fail(0, "this split cannot be served: only a dense einsum takes DTensors")
    views = list(map(_outline, operands)) if is_split else _views(operands)
    read = _layouts(einsum, layouts)
    checked = Checker(einsum, [view.shape for view in views], read, blocks)
    unstretched = [
        _unstretched(tensor, view.shape, checked.sizes)
        for tensor, view in zip(checked.tensors, views, strict=False)
    ]
    tensors, memo = [tensor for tensor, _ in unstretched], Memo([layouts[key] for key in read])
    try:
        steps = plan_steps(tensors, checked.tensors[-1], checked.sizes, order, memo)
    except MemoryError:
        raise Error(f"out of memory for the layout of an intermediate of '{text}'") from None
    stretched, dtype = [axes for _, axes in unstretched], _result_dtype(operands, views)
    plan = _Plan(steps, Steps(checked, chosen, memo), stretched, dtype, needing_gradients(operands))
    if is_split:
        return plan.run_split(text, operands)
    if plan.wanted:
        return differentiated(plan, operands)[0]
    return arrays.like(operands, plan.results(views)[-1])
