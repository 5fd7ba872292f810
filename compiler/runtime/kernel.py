"""A compiled program: checking a call's arguments, choosing a variant, and launching it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from ..dialects.text import print_module
from ..errors import BadTypeError, Error, counted
from ..passes.pipelines import Observer
from ..targets import Target
from . import arrays
from .programs import InputType, Program, Shape, view_inputs
from .settings import thread_count
from .variant import Sizes, Variant

_REMEMBERED_SHAPES = 256


@dataclass(frozen=True)
class Plan:
    """What one call does."""

    kernels: int
    """How many kernels it launches."""
    scratch_bytes: int
    """The memory that it needs besides inputs and outputs: temporaries, and each worker's tiles."""


@cache
def _physical_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


class Kernel:
    """A compiled program, from `kopt.compile`. It takes inputs of any sizes and strides."""

    def __init__(self, program: Program, target: Target, observer: Observer | None = None) -> None:
        self._program, self._target, self._observer = program, target, observer
        self._variant = cache(self._lower)
        self._types = lru_cache(_REMEMBERED_SHAPES)(program.input_types)
        self._sizes = lru_cache(_REMEMBERED_SHAPES)(
            lambda variant, shapes: variant.sizes(program, shapes)
        )

    @property
    def target(self) -> str:
        return self._target.name

    @cached_property
    def source(self) -> str:
        """Standalone source for the target, right for all sizes."""
        return Variant(self._program.module(), self._target).source.text

    @property
    def mlir(self) -> str:
        """The program as IR, before any pass. `kopt.compile` takes it back."""
        return print_module(self._program.module())

    def plan(self, *inputs: Any) -> Plan:
        """Describe a call with these inputs, without building or running anything."""
        variant, sizes, _ = self._prepare(inputs)
        workers = thread_count() if self._target.is_threaded else 1
        scratch = sizes.arena_bytes + workers * variant.source.worker_bytes
        return Plan(variant.interface.kernels, scratch)

    def run(self, *arguments: Any, out: Any = None) -> Any:
        """Compute the outputs: one array, or a tuple of several, of the inputs' kind.

        Arrays for the outputs may be given as `out`, or after the inputs. They are returned.
        """
        inputs, outputs = self._split(arguments, out)
        variant, sizes, views = self._prepare(inputs)
        if (
            outputs
            and out is None
            and not self._program.has_signature
            and variant.has_lookalike_output
        ):
            raise Error(
                f"the program takes {counted(len(inputs), 'input')}, got {len(arguments)} "
                "(an output that is shaped like an input must be passed as out=)",
                self._program.locate_input(len(inputs) - 1),
            )
        dtypes = [arrays.DTYPES[buffer.element] for buffer in variant.interface.outputs]
        given = [
            self._check_output(n, x, sizes.outputs[n], dtypes[n]) for n, x in enumerate(outputs)
        ]
        # A kernel reads its inputs while it writes, so it fills only arrays that are its alone.
        is_direct = given and all(_is_exclusive(array, views + given) for array in given)
        try:
            if sizes.arena_bytes > _physical_memory():
                raise MemoryError
            results = given if is_direct else _allocate(sizes.outputs, dtypes)
            variant.launch(thread_count(), sizes.extents, views, results)
        except MemoryError:
            raise Error(
                f"out of memory for outputs of shapes {sizes.outputs} "
                f"and {sizes.arena_bytes:,} bytes of temporaries"
            ) from None
        for output, array, result in zip(outputs, given, results, strict=False):
            if array is not result:
                array[...] = result
            arrays.note_written(output)
        if not outputs:
            is_torch = any(map(arrays.is_torch, inputs))
            outputs = tuple(map(arrays.to_torch, results) if is_torch else results)
        return outputs[0] if len(outputs) == 1 else outputs

    __call__ = run

    def _split(
        self, arguments: tuple[Any, ...], out: Any
    ) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        arity, count = self._program.arity, self._program.output_count
        if out is None:
            has_outputs = len(arguments) == arity + count
            return (arguments[:arity], arguments[arity:]) if has_outputs else (arguments, ())
        outputs = tuple(out) if isinstance(out, list | tuple) else (out,)
        if len(outputs) != count:
            raise Error(f"the program has {counted(count, 'output')}, got {len(outputs)}")
        return arguments, outputs

    def _prepare(self, inputs: Sequence[Any]) -> tuple[Variant, Sizes, list[np.ndarray]]:
        views = view_inputs(self._program, inputs)
        shapes = tuple(view.shape for view in views)
        types = self._types(shapes, tuple(map(arrays.own_element, inputs, views)))
        views = [arrays.readable(view, t.element) for view, t in zip(views, types, strict=True)]
        variant = self._variant(types, tuple(map(arrays.unit_stride_axis, views)))
        return variant, self._sizes(variant, shapes), views

    def _lower(self, types: tuple[InputType, ...], unit_axes: tuple[int | None, ...]) -> Variant:
        return Variant(self._program.module(types), self._target, unit_axes, self._observer)

    def _check_output(self, number: int, output: Any, shape: Shape, dtype: np.dtype) -> np.ndarray:
        role = f"output {number}"
        hint = f" (the program takes {counted(self._program.arity, 'input')})"
        where = self._program.locate_input(self._program.arity - 1)
        if not isinstance(output, np.ndarray) and not arrays.is_torch(output):
            kind = type(output).__name__
            raise BadTypeError(f"{role} must be a NumPy or torch array, not {kind}{hint}", where)
        array = arrays.view(output, role)
        if array.shape != shape:
            raise Error(f"{role} has shape {array.shape}, but the result has {shape}{hint}", where)
        if array.dtype != dtype:
            raise BadTypeError(f"{role} is {array.dtype}, but the result is {dtype}{hint}", where)
        is_repeated = array.size and any(
            n > 1 and not s for n, s in zip(shape, array.strides, strict=True)
        )
        if not array.flags.writeable or is_repeated:
            raise Error(f"{role} is read-only, or is broadcast{hint}", where)
        return array


def _is_exclusive(array: np.ndarray, everything: list[np.ndarray]) -> bool:
    overlapping = sum(other is array or np.may_share_memory(array, other) for other in everything)
    return array.flags.c_contiguous and array.flags.aligned and overlapping == 1


def _allocate(shapes: Sequence[Shape], dtypes: Sequence[np.dtype]) -> list[np.ndarray]:
    try:
        return list(map(arrays.empty, shapes, dtypes))
    except ValueError:  # NumPy's word for a size that no memory could hold.
        raise MemoryError from None
