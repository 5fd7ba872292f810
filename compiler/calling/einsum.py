"""`kopt.einsum`: check the arguments, plan the steps, and go through them either way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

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
from .einsum_steps import Steps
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
    views = _views(operands)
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
    if plan.wanted:
        return differentiated(plan, operands)[0]
    return arrays.like(operands, plan.results(views)[-1])
