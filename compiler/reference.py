"""The oracle: `graph` evaluated as written, with whole-array NumPy in float64.

It shares no code with the targets, nor with any pass after `ein-to-graph`. It builds every
intermediate in full, so it is for small inputs.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, i1
from xdsl.ir import Block, Operation, SSAValue

from .api import ProgramLike, as_program
from .dialects import graph
from .dialects.text import locate
from .errors import Error
from .passes.ein_to_graph import EinToGraph
from .runtime import arrays
from .runtime.programs import bind_extents, sole_function, view_inputs

__all__ = ["evaluate"]

_SCALAR: dict[str, Callable[..., Any]] = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.negf": np.negative,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.andi": np.logical_and,
    "arith.ori": np.logical_or,
    "arith.xori": np.logical_xor,
    "arith.select": np.where,
    "math.absf": np.abs,
    "math.exp": np.exp,
    "math.log": np.log,
    "math.powf": np.power,
    "math.sqrt": np.sqrt,
    "math.tanh": np.tanh,
    **dict.fromkeys(("arith.extf", "arith.truncf", "arith.uitofp"), np.float64),
}


def _compare_floats(predicate: str, a: Any, b: Any) -> Any:
    is_unordered = np.isnan(a) | np.isnan(b)
    whole = {"false": False, "true": True, "ord": ~is_unordered, "uno": is_unordered}
    if predicate in whole:
        return whole[predicate]
    return np.where(is_unordered, predicate[0] == "u", getattr(operator, predicate[1:])(a, b))


def _arranged(array: Any, indices: Sequence[str], order: Sequence[str]) -> np.ndarray:
    array = np.transpose(array, [indices.index(index) for index in order if index in indices])
    return np.expand_dims(array, [n for n, index in enumerate(order) if index not in indices])


class _Evaluator:
    def __init__(self, sizes: Mapping[str, int], chunk: int) -> None:
        self.sizes, self.chunk = sizes, chunk

    def block(self, block: Block, arguments: Sequence[Any]) -> list[Any]:
        values: dict[SSAValue, Any] = dict(zip(block.args, arguments, strict=True))
        *ops, last = block.ops
        for op in ops:
            results = self._op(op, [values[operand] for operand in op.operands])
            values.update(zip(op.results, results, strict=True))
        return [values[operand] for operand in last.operands]

    def _op(self, op: Operation, operands: list[Any]) -> list[Any]:
        if isinstance(op, graph.FoldOp):
            return self._fold(op, operands)
        if isinstance(op, graph.IndexedOp):
            return [self._indexed(op, operands)]
        return [self._scalar(op, operands)]

    def _scalar(self, op: Operation, operands: list[Any]) -> Any:
        if isinstance(op, arith.ConstantOp):
            assert isinstance(op.value, FloatAttr | IntegerAttr)
            return bool(op.value.value.data) if op.result.type == i1 else op.value.value.data
        if isinstance(op, graph.ExtentOp):
            return self.sizes[op.symbol.data]
        if isinstance(op, arith.CmpfOp):
            predicate = arith.CMPF_COMPARISON_OPERATIONS[op.predicate.value.data]
            return _compare_floats(predicate, *operands)
        if isinstance(op, arith.CmpiOp):
            predicate = arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]
            return getattr(operator, predicate[-2:])(*operands)
        if op.name not in _SCALAR:
            raise Error(f"the reference evaluates ein and graph, not {op.name}", locate(op))
        return _SCALAR[op.name](*operands)

    def _indexed(self, op: graph.IndexedOp, operands: list[Any]) -> Any:
        order = (*op.kept, *op.reduced)
        indices = op.input_indices.data
        arranged = [_arranged(*operand, order) for operand in zip(operands, indices, strict=True)]
        if isinstance(op, graph.MapOp):
            (elements,) = self.block(op.body.block, arranged)
            shape = np.broadcast_shapes(*(array.shape for array in arranged))
            return np.broadcast_to(elements, shape).astype(np.float64)
        assert isinstance(op, graph.ReduceOp | graph.ContractOp)
        terms = arranged[0] * arranged[1] if isinstance(op, graph.ContractOp) else arranged[0]
        axes = tuple(range(len(op.kept), len(order)))
        merge: Any = _SCALAR[op.monoid.op.name]
        return merge.reduce(terms, axis=axes, initial=op.monoid.identity)

    def _fold(self, op: graph.FoldOp, operands: list[Any]) -> list[Any]:
        sources = list(zip(operands, op.input_indices.data, strict=True))
        sizes = {i: n for array, names in sources for i, n in zip(names, array.shape, strict=True)}
        summary = [
            np.full([sizes[index] for index in indices], start.value.data)
            for indices, start in zip(op.output_indices.data, op.identities, strict=True)
        ]
        for first in range(0, sizes[op.axis.data], self.chunk):
            cut = {op.axis.data: slice(first, first + self.chunk)}
            parts = [
                array[tuple(cut.get(i, slice(None)) for i in names)] for array, names in sources
            ]
            summary = self.block(op.combine.block, summary + self.block(op.summarize.block, parts))
        return summary


def evaluate(program: ProgramLike, *inputs: Any, chunk: int = 7) -> Any:
    """The float64 result of a `Component` or of IR: one array, or a tuple of several.

    Folds are cut into slices of `chunk` elements.
    """
    if chunk < 1:
        raise Error(f"chunk must be at least 1, not {chunk}")
    source = as_program(program)
    views = view_inputs(source, inputs)
    shapes = [view.shape for view in views]
    function = sole_function(source.module(source.input_types(shapes, [None] * len(views))))
    EinToGraph().run(function)
    declared = [graph.tensor_type(argument).shape for argument in function.args]
    evaluator = _Evaluator(bind_extents(source, declared, shapes), chunk)
    with np.errstate(all="ignore"):
        results = evaluator.block(function.body.block, [arrays.readable(v, "f64") for v in views])
    return np.array(results[0]) if len(results) == 1 else tuple(map(np.array, results))
