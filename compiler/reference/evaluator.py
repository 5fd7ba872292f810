"""Running `graph`, `intent` and `scf` ops one after another, each as its definition says."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from xdsl.dialects import cf, scf
from xdsl.ir import Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from ..dialects import graph
from ..dialects.graph import Extent, tensor_type
from ..dialects.graph.arithmetic import PURE_SCALAR_OPS
from ..dialects.graph.scalar import yielded
from ..dialects.locations import locate
from ..errors import Error
from .movement import check_range, moved, window
from .scalars import FUNCTIONS, dtype_of, evaluate_scalar


def _arranged(array: Any, indices: Sequence[str], order: Sequence[str]) -> np.ndarray:
    array = np.transpose(array, [indices.index(index) for index in order if index in indices])
    return np.expand_dims(array, [n for n, index in enumerate(order) if index not in indices])


class Evaluator:
    def __init__(self, sizes: Mapping[str, int], chunk: int) -> None:
        self.sizes, self.chunk = dict(sizes), chunk
        self.values: dict[SSAValue, Any] = {}

    def size(self, extent: Extent) -> int:
        return self.sizes[extent] if isinstance(extent, str) else extent

    def region(self, region: Region, *arguments: Any) -> list[Any]:
        for block in region.blocks:
            self.values.update(zip(block.args, arguments, strict=True))
            for op in block.ops:
                operands = [self.values[operand] for operand in op.operands]
                if op.has_trait(IsTerminator):
                    return operands
                self.values.update(zip(op.results, self._op(op, operands) or (), strict=True))
        return []

    def _op(self, op: Operation, operands: list[Any]) -> Sequence[Any] | None:
        match op:
            case graph.FoldOp():
                return self._fold(op, operands)
            case graph.ChunkedOp():
                return self._scan(op)
            case graph.GatherOp():
                return [self._gather(op)]
            case graph.IndexedOp():
                return [self._indexed(op, operands)]
            case graph.ElementOp():
                return self._element(op)
            case graph.CutOp():
                return [self._view(op)]
            case graph.Composite():
                return [op.evaluate(*operands)]
            case graph.Movement():
                shape = list(map(self.size, tensor_type(op.results[0]).shape))
                return [moved(op, operands, shape)]
            case graph.AllocOp():
                shape, element = op.buffer.type.data
                return [np.zeros(list(map(self.size, shape)), dtype_of(element))]
            case graph.ExtentOp():
                return [np.int64(self.sizes[op.symbol.data])]
            case graph.WorkersOp():
                return [np.int64(1)]
            case _ if isinstance(op, PURE_SCALAR_OPS):
                return [evaluate_scalar(op, operands)]
            case _:
                return self._statement(op, operands)

    def _statement(self, op: Operation, operands: list[Any]) -> None:
        match op:
            case graph.StoreOp():
                operands[1][...] = operands[0]
            case graph.BindOp():
                size = max(0, int(operands[0]))
                self.sizes[op.symbol.data] = min(size, op.limit.data) if op.limit else size
            case graph.ParallelOp():
                for position in np.arange(self.size(op.extent)):
                    self.region(op.body, position)
            case scf.ForOp():
                for position in np.arange(operands[0], operands[1]):
                    self.region(op.body, position)
            case scf.WhileOp():
                while self.region(op.before_region)[0]:
                    self.region(op.after_region)
            case scf.IfOp():
                self.region(op.true_region if operands[0] else op.false_region)
            case cf.AssertOp():
                if not operands[0]:
                    raise Error(op.msg.data, locate(op))
            case _:
                raise Error(f"the reference evaluates ein and graph, not {op.name}", locate(op))

    def _view(self, op: graph.CutOp) -> np.ndarray:
        array = self.values[op.source]
        for axis, cut in reversed(list(enumerate(op.cuts))):
            if cut:
                runs = [(self.size(count), self.size(step)) for count, step in cut.runs]
                array = window(op, array, axis, int(self.values[cut.start]), runs)
        return array

    def _positions(self, op: graph.IndexedOp, subscripts: Sequence[Any]) -> list[np.ndarray]:
        """The value of each subscript, all over an op's indices."""
        order = (*op.kept, *op.reduced)
        shape = [self.size(op.extents[index]) for index in order]

        def value(x: Any) -> Any:
            if isinstance(x, graph.Access):
                return _arranged(self.values[x.value], x.indices, order)
            return 1 if x is None else _arranged(np.arange(shape[order.index(x)]), [x], order)

        def total(subscript: graph.Affine) -> Any:
            terms = subscript.terms.items()
            return sum(value(x) * n * prod(map(self.size, symbols)) for (x, symbols), n in terms)

        return [np.broadcast_to(total(graph.Affine.of(each)), shape) for each in subscripts]

    def _gather(self, op: graph.GatherOp) -> np.ndarray:
        source, positions = self.values[op.source], self._positions(op, op.subscripts)
        (valid,) = self._positions(op, [op.guard or graph.Affine.size(1)])
        valid = valid != 0
        for at, size in zip(positions, source.shape, strict=True) if op.padded else ():
            valid = valid & (at >= 0) & (at < size)
        check_range(op, live := [at[valid] for at in positions], source.shape)
        result = np.zeros(np.shape(valid), source.dtype)
        result[valid] = source[tuple(live)]
        return result

    def _operand(self, op: graph.IndexedOp, array: Any, terms: Sequence[Any]) -> np.ndarray:
        if op.is_plain:
            return _arranged(array, terms, (*op.kept, *op.reduced))
        *positions, zeros = self._positions(op, [*terms, graph.Affine({})])
        check_range(op, positions, array.shape)
        return np.broadcast_to(array[tuple(positions)], zeros.shape)

    def _element(self, op: graph.ElementOp) -> list[Any]:
        array, indices = self.values[op.tensor], [self.values[index] for index in op.indices]
        if isinstance(op, graph.ReadOp) and op.valid and op.fill:
            *indices, valid, fill = np.broadcast_arrays(
                *indices, self.values[op.valid], self.values[op.fill]
            )
            check_range(op, live := [index[valid] for index in indices], array.shape)
            result = fill.copy()
            result[valid] = array[tuple(live)]
            return [result]
        check_range(op, indices, array.shape)
        old = np.array(array[tuple(indices)])
        if isinstance(op, graph.WriteOp):
            array[tuple(indices)] = self.values[op.value]
            return []
        if isinstance(op, graph.AtomicOp):
            (array[tuple(indices)],) = self.region(op.body, old)
        return [old]

    def _indexed(self, op: graph.IndexedOp, operands: list[Any]) -> Any:
        if isinstance(op, graph.IotaOp):
            return np.arange(self.size(op.extents["i"]), dtype=np.int64)
        if isinstance(op, graph.LoadOp):
            return operands[0].copy()
        order = (*op.kept, *op.reduced)
        indices = op.input_indices.data
        arranged = [self._operand(op, *operand) for operand in zip(operands, indices, strict=True)]
        if isinstance(op, graph.MapOp):
            whole = np.broadcast_arrays(*arranged)
            (elements,) = self.region(op.body, *whole)
            return np.array(np.broadcast_to(elements, [self.size(op.extents[i]) for i in order]))
        assert isinstance(op, graph.ReduceOp | graph.ContractOp)
        terms = arranged[0] * arranged[1] if isinstance(op, graph.ContractOp) else arranged[0]
        terms = np.asarray(terms, order="C")  # NumPy sums in pairs only along memory.
        axes, element = tuple(range(len(op.kept), len(order))), op.result.element
        merge: Any = FUNCTIONS[op.monoid.op(element).name.partition(".")[2]]
        return merge.reduce(
            terms, axis=axes, dtype=terms.dtype, initial=op.monoid.identity(element)
        )

    def _fold(self, op: graph.FoldOp, operands: list[Any]) -> list[Any]:
        sources = list(zip(operands, op.input_indices.data, strict=True))
        summary = [
            np.full(list(map(self.size, result.type.shape)), start.value.data, dtype_of(start.type))
            for result, start in zip(op.outputs, op.identities, strict=True)
        ]
        length, step = self.size(op.extents[op.axis.data]), 1 if op.each else self.chunk
        for first in range(0, length, step):
            self.sizes[op.chunk.data] = min(step, length - first)
            cut = {op.axis.data: slice(first, first + step)}
            parts = [x[tuple(cut.get(i, slice(None)) for i in names)] for x, names in sources]
            summary = self.region(op.combine, *summary, *self.region(op.summarize, *parts))
        return summary

    def _scan(self, op: graph.ChunkedOp) -> list[Any]:
        summarize, combine, *scanning = op.stages
        summary, initial = ([self.values[x] for x in each] for each in (op.identity, op.initial))
        length, symbol = self.size(op.extent), op.chunk.data
        outputs = [
            np.zeros(list(map(self.size, output.type.shape)), dtype_of(output.type.element))
            for output in op.outputs[: op.emitted_count]
        ]
        chunk = min(self.chunk, op.limit.data) if op.limit else self.chunk
        for first in range(0, length, chunk):
            self.sizes[symbol] = min(chunk, length - first)
            taken = slice(first, first + chunk)
            parts = [self.values[x][(*[slice(None)] * axis, taken)] for x, axis in op.cut_sources]
            if scanning:
                apply, emit = scanning
                emitted = self.region(emit, *parts, *self.region(apply, *summary, *initial))
                for output, value, part in zip(outputs, yielded(emit), emitted, strict=False):
                    output[(*[slice(None)] * tensor_type(value).shape.index(symbol), taken)] = part
            summary = self.region(combine, *summary, *self.region(summarize, *parts))
        return outputs + (self.region(scanning[0], *summary, *initial) if scanning else summary)
