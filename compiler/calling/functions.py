"""Calling a program that returns its results, as one of einsum strings does."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np

from ..compiling.jobs import Job, Variants
from ..compiling.options import Options
from ..compiling.outputs import returns_floats
from ..compiling.programs import InputType, Program, derivation, read_input, view_inputs
from ..errors import BadTypeError, Error, check_arity, counted
from ..runtime import arrays
from ..runtime.arrays import Array, Shape
from ..runtime.settings import target_for, thread_count
from ..runtime.shortcuts import REMEMBERED_SHAPES, Passed, Route
from ..runtime.signatures import Printed
from ..runtime.variants import Sizes, Variant
from ..targets import Target
from ..tuning.trials import Tuning
from .derived import Derived
from .gradients import (
    OVERWRITTEN,
    differentiated,
    needing_gradients,
    overwrite,
    refuse_gradient,
    refuse_overlaps,
)
from .kernel import Kernel, Numbered, enough_memory
from .procedures import DerivedProcedure


class Function(Kernel):
    def __init__(self, program: Program, options: Options, tuning: Tuning | None = None) -> None:
        super().__init__(program, options, tuning)
        self._variants = cache(self._variants_for)
        self._types = lru_cache(REMEMBERED_SHAPES)(program.input_types)
        self._sizes = lru_cache(REMEMBERED_SHAPES)(self._sized)

    def _choose(self, inputs: Sequence[Any]) -> tuple[Variant, Sequence[Shape]]:
        types, views = self._read(inputs)
        return self._fit(types, views)[0], [view.shape for view in views]

    def _run(self, values: tuple[Any, ...], split: int | None) -> tuple[Any, Route]:
        inputs, outputs = self._split(values, split)
        types, views = self._read(inputs)
        variant, sizes = self._fit(types, views)
        dtypes = [arrays.DTYPES[buffer.element] for buffer in variant.interface.outputs]
        given = [
            self._check_output(n, x, sizes.outputs[n], dtypes[n]) for n, x in enumerate(outputs)
        ]
        if not all(arrays.is_beside(array, views) for array in given):
            raise BadTypeError("the outputs must be on the same device as the inputs")
        # A kernel reads its inputs while it writes, so it fills only arrays that are its alone.
        is_direct = given and all(_is_exclusive(array, views + given) for array in given)
        for output in outputs:
            arrays.will_write(output)
        with enough_memory(sizes.outputs, sizes):
            results = (
                given
                if is_direct
                else [
                    arrays.empty_beside(views, *each)
                    for each in zip(sizes.outputs, dtypes, strict=True)
                ]
            )
            tensors = [
                Passed(view, n, take_number=partial(_take_number, self._program, n, each.element))
                for n, (view, each) in enumerate(zip(views, types, strict=True))
            ]
            for number, result in enumerate(results, len(views)):
                tensors.append(Passed(result, number if given else None, is_written=True))
            route = self._launch(variant, sizes, tensors, range(len(views), len(tensors)))
        for output, array, result in zip(outputs, given, results, strict=False):
            arrays.store(output, array, result)
        if not outputs:
            outputs = tuple(arrays.like(inputs, result) for result in results)
        return arrays.none_one_or_tuple(outputs), route

    @cached_property
    def _gives_floats(self) -> bool:
        return not self._program.has_signature or returns_floats(self)

    def _run_with_gradients(self, values: tuple[Any, ...], split: int | None) -> Any:
        inputs, outputs = self._split(values, split)
        names = [f"output {number}" for number in range(len(outputs))]
        for name, output in zip(names, outputs, strict=True):
            refuse_gradient(name, output, OVERWRITTEN)
        results = differentiated(self._rule(inputs, needing_gradients(inputs)), inputs)
        if outputs:
            named = {f"input {n}": x for n, x in enumerate(view_inputs(self._program, inputs))}
            for number, name in enumerate(names):
                result = arrays.memory(results[number], name)
                named[name] = self._check_output(
                    number, outputs[number], result.shape, result.dtype
                )
            refuse_overlaps(named, names)
            overwrite(list(zip(names, outputs, results, strict=True)))
        return arrays.none_one_or_tuple(outputs or results)

    def _input_types(self, inputs: Sequence[Any]) -> tuple[InputType, ...]:
        check_arity(len(inputs), self._program.arity, self._program.locate_input)
        outlines = [arrays.outline(value, f"input {n}") for n, value in enumerate(inputs)]
        shapes, elements = tuple(s for s, _ in outlines), tuple(e for _, e in outlines)
        is_hashable = all(type(size) is int for shape in shapes for size in shape)
        return (self._types if is_hashable else self._program.input_types)(shapes, elements)

    def _derive(
        self, types: tuple[InputType, ...], target: Target, wanted: tuple[int, ...]
    ) -> Derived:
        derive = partial(derivation, self._program, types, target)
        roles = ["in"] * len(types) + ["out"] * self._program.output_count
        convert = partial(_converted, self._program, types)
        return Derived(derive, self._load, roles, wanted, convert)

    def _load(self, function: Printed) -> Kernel:
        return DerivedProcedure.of(self, function)

    def _numbered(self, values: Sequence[Any], split: int | None) -> Numbered:
        inputs, outputs = self._split(tuple(values), split)
        types, count = self._input_types(inputs), self._program.output_count
        names = [
            *(f"input {n}" for n in range(len(inputs))),
            *(f"output {n}" for n in range(count)),
        ]
        for name, output in zip(names[len(inputs) :], outputs, strict=False):
            refuse_gradient(name, output, OVERWRITTEN)
        return Numbered(types, dict(enumerate(values)), names, range(len(inputs), len(names)))

    def _as_declared(self, types: Sequence[InputType], number: int, value: Any) -> Any:
        if number >= len(types):
            return value
        if arrays.needs_gradient(value) and types[number].is_float:
            return value.to(
                getattr(sys.modules["torch"], arrays.DTYPES[types[number].element].name)
            )
        return _converted(self._program, types, number, value)

    def _split(
        self, values: tuple[Any, ...], split: int | None
    ) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        arity, count = self._program.arity, self._program.output_count
        if split is None:
            split = arity if len(values) == arity + count else len(values)
            if split < len(values) and not self._program.has_signature:
                problem = f"the program takes {counted(arity, 'input')}, got {len(values)}"
                where = self._program.locate_input(arity - 1)
                raise Error(f"{problem} (outputs must be passed as out=)", where)
        elif len(values) - split != count:
            raise Error(f"the program has {counted(count, 'output')}, got {len(values) - split}")
        return values[:split], values[split:]

    def _read(self, inputs: Sequence[Any]) -> tuple[tuple[InputType, ...], list[Array]]:
        views = view_inputs(self._program, inputs)
        shapes = tuple(view.shape for view in views)
        types = self._types(shapes, tuple(map(arrays.own_element, inputs, views)))
        return types, [
            read_input(self._program, number, view, each.element)
            for number, (view, each) in enumerate(zip(views, types, strict=True))
        ]

    def _fit(self, types: tuple[InputType, ...], views: list[Array]) -> tuple[Variant, Sizes]:
        target = target_for(views, self._options.target)
        variants = self._variants(types, tuple(map(arrays.unit_stride_axis, views)), target)
        return self._sizes(variants, tuple(view.shape for view in views), thread_count())

    def _variants_for(
        self, types: tuple[InputType, ...], unit_axes: tuple[int | None, ...], target: Target
    ) -> Variants:
        options = replace(self._options, target=target)
        key = self._program.key and f"{types} {self._program.key}"
        module = partial(self._program.module, types)
        return Variants(Job(module, key, options, unit_axes))

    def _check_output(self, number: int, output: Any, shape: Shape, dtype: np.dtype) -> Array:
        role = f"output {number}"
        hint = f" (the program takes {counted(self._program.arity, 'input')})"
        where = self._program.locate_input(self._program.arity - 1)
        if not arrays.is_array(output):
            kind = type(output).__name__
            raise BadTypeError(f"{role} must be a NumPy or torch array, not {kind}{hint}", where)
        array = arrays.memory(output, role)
        if array.shape != shape:
            raise Error(f"{role} has shape {array.shape}, but the result has {shape}{hint}", where)
        if array.dtype != dtype:
            raise BadTypeError(f"{role} is {array.dtype}, but the result is {dtype}{hint}", where)
        if problem := arrays.write_problem(output, array):
            raise Error(f"{role} {problem}{hint}", where)
        return array


def _take_number(program: Program, number: int, element: str, value: Any) -> Any:
    if type(value) is float and (dtype := arrays.DTYPES[element]) in arrays.ELEMENTS:
        return arrays.converted(value, dtype)
    return read_input(program, number, arrays.view(value, f"input {number}"), element)


def _converted(program: Program, types: Sequence[InputType], number: int, value: Any) -> Any:
    """An input as a procedure takes it: with exactly the declared dtype."""
    declared, role = types[number], f"input {number}"
    if type(value) is float and declared.is_float:
        return value
    if (dtype := arrays.dtype_of(value)) is not None and dtype == arrays.DTYPES[declared.element]:
        return value
    array = read_input(program, number, arrays.memory(value, role), declared.element)
    return arrays.like([value], array)


def _is_exclusive(array: Array, everything: list[Array]) -> bool:
    overlapping = sum(other is array or arrays.overlap(array, other) for other in everything)
    return arrays.is_row_major(array) and overlapping == 1
