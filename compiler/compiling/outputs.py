"""The shapes and dtypes of a kernel's outputs, from inputs whose sizes may be symbolic."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ..errors import Error
from ..runtime import arrays
from ..runtime.shapes import bound_sizes, size_of, unknown_in
from .jobs import Job

Declared = tuple[Sequence[Any], np.dtype]
"""A shape and a dtype."""


@lru_cache(256)
def _lowered(kernel: Any, types: Any) -> Any:
    program = kernel._program
    key = program.key and f"{types} {program.key}"
    return Job(partial(program.module, types), key, kernel._options).variant().interface


def returns_floats(kernel: Any) -> bool:
    """Of a program that returns its results, in its general form."""
    outputs = _lowered(kernel, None).outputs
    return any(arrays.DTYPES[each.element] in arrays.ELEMENTS for each in outputs)


def _declarations(
    kernel: Any, shapes: Sequence[Sequence[Any]], elements: Sequence[str | None]
) -> tuple[list[Sequence[Any]], list[Declared]]:
    if parameters := getattr(kernel, "interface", None):
        outputs: list[Declared] = [(p.shape, p.dtype) for p in parameters if p.role == "out"]
        return [p.shape for p in parameters if p.role != "out"], outputs
    lowered = _lowered(kernel, kernel._program.input_types(shapes, elements))
    outputs = [(each.shape, arrays.DTYPES[each.element]) for each in lowered.outputs]
    return [each.shape for each in lowered.inputs], outputs


def infer_outputs(kernel: Any, inputs: Sequence[Any]) -> list[Declared]:
    """Only the inputs' `shape` and `dtype` are read. The call itself checks that sizes agree."""
    shapes = [tuple(getattr(value, "shape", ())) for value in inputs]
    names = [str(getattr(value, "dtype", "")).removeprefix("torch.") for value in inputs]
    floats = {dtype.name: element for dtype, element in arrays.ELEMENTS.items()}
    declared, outputs = _declarations(kernel, shapes, list(map(floats.get, names)))
    for number, (extents, shape) in enumerate(zip(declared, shapes, strict=True)):
        if len(extents) != len(shape):
            raise Error(f"input {number} has shape {shape}, but is declared as {tuple(extents)}")
    sizes = bound_sizes(declared, shapes)
    for extents, _ in outputs:
        if unknown := unknown_in(extents, sizes):
            raise Error(f"an output has the extent {unknown}, which no input gives")
    return [
        (tuple(size_of(n, sizes, "an output") for n in extents), dtype)
        for extents, dtype in outputs
    ]


def output_shapes(kernel: Any, *inputs: Any, out: None = None) -> list[Sequence[Any]]:
    """The `ShapeRule` of `Kernel.run`."""
    return [shape for shape, _ in infer_outputs(kernel, inputs)]
