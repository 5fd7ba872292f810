"""The oracle: `graph` evaluated as written, with whole-array NumPy in float64.

It shares no code with the targets, nor with any pass after those into `graph`. It builds every
intermediate in full, so it is for small inputs.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.func import FuncOp

from ..api import ProgramLike, as_program
from ..compiling.lowering import sole_function
from ..compiling.programs import (
    ModuleProgram,
    Program,
    read_input,
    refuse_clash,
    view_inputs,
    with_weights,
)
from ..dialects.float8s import ENCODINGS
from ..dialects.graph import tensor_type
from ..errors import BadTypeError, Error, counted
from ..passes.ein_to_graph import EinToGraph
from ..passes.linalg_to_graph import LinalgToGraph
from ..runtime import arrays
from ..runtime.parameters import Slot, SlotSizes
from ..runtime.shapes import bound_sizes
from .evaluator import Evaluator
from .scalars import dtype_of

__all__ = ["evaluate"]


def _widened(function: FuncOp, views: Sequence[arrays.Array]) -> list[np.ndarray]:
    on_host = [view for view in views if isinstance(view, np.ndarray)]
    if len(on_host) < len(views):
        raise BadTypeError("the reference evaluates on the host: move the inputs to the CPU")
    elements = (tensor_type(argument).element for argument in function.args)
    pairs = zip(map(arrays.as_codes, on_host), elements, strict=True)
    return [view.astype(dtype_of(element)) for view, element in pairs]


def _results(source: Program, inputs: Sequence[Any], chunk: int) -> list[np.ndarray]:
    views = view_inputs(source, with_weights(source, inputs))
    shapes = [view.shape for view in views]
    types = source.input_types(shapes, [None] * len(views))
    for number, (_, element) in enumerate(types):
        if arrays.DTYPES[element] not in arrays.ELEMENTS:
            views[number] = read_input(source, number, views[number], element)
    function = sole_function(source.module(types))
    LinalgToGraph().run(function)
    EinToGraph().run(function)
    declared = [tensor_type(argument).shape for argument in function.args]
    evaluator = Evaluator(bound_sizes(declared, shapes, partial(refuse_clash, source)), chunk)
    return list(map(np.array, evaluator.region(function.body, *_widened(function, views))))


def _as_declared(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype in ENCODINGS:
        return array.view(dtype).astype(np.float64)
    return array if dtype in arrays.ELEMENTS else array.view(dtype)


def _written(source: ModuleProgram, inputs: Sequence[Any], chunk: int) -> list[np.ndarray]:
    function, slots = sole_function(source.module()), Slot.all_of(source.signature)
    read = [slot for slot in slots if slot.role != "out"]
    if len(inputs) != len(read):
        raise Error(f"the kernel takes {counted(len(read), 'input')}, got {len(inputs)}")
    taken = {slot: slot.take(value) for slot, value in zip(read, inputs, strict=True)}
    symbols = SlotSizes((slot, view.shape) for slot, view in taken.items())
    views = [taken[s] if s in taken else np.zeros(symbols.shape_of(s), s.dtype) for s in slots]
    declared = [tensor_type(argument).shape for argument in function.args]
    sizes = bound_sizes(declared, [view.shape for view in views])
    Evaluator(sizes, chunk).region(function.body, *(memory := _widened(function, views)))
    return [
        _as_declared(array, slot.dtype)
        for slot, array in zip(slots, memory, strict=True)
        if slot.is_written
    ]


def evaluate(
    program: ProgramLike,
    *inputs: Any,
    chunk: int = 7,
    constexprs: Mapping[str, object] | None = None,
) -> Any:
    """The result of any program, with floats in float64: one array, or a tuple of several.

    Folds and scans are cut into slices of `chunk` elements. The results of an Intent kernel are
    its `Out` and `InOut` parameters, in order; the caller's arrays stay as they are.
    """
    if chunk < 1:
        raise Error(f"chunk must be at least 1, not {chunk}")
    source = as_program(program, constexprs)
    with np.errstate(all="ignore"):
        if isinstance(source, ModuleProgram) and not source.output_count:
            results = _written(source, inputs, chunk)
        else:
            results = _results(source, inputs, chunk)
    return arrays.none_one_or_tuple(results)
